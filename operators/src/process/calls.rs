//! The typed front of the process operator: a function, its records in hand and its collector.

use std::vec;

use tidelink_runtime::state::Keys;
use tidelink_runtime::{Context, Millis, Result};

use super::context::{KeyTimers, TimerChange};
use super::{KeyedContext, ProcessContext};
use crate::stream::{
    Collector, Data, Elements, FnResult, Key, KeySelector, Outputs, Stamps, TimeDomain, Wiring,
    decode_key, encode_keys,
};

/// The context of a record, which has a key if its input has.
pub enum Call<'a, K> {
    /// It has.
    Keyed(KeyedContext<'a, K>),
    /// It has not.
    Unkeyed(ProcessContext<'a>),
}

impl<'a, K> Call<'a, K> {
    pub(crate) fn keyed(self) -> KeyedContext<'a, K> {
        match self {
            Self::Keyed(context) => context,
            Self::Unkeyed(_) => unreachable!("the plan gives a keyed function a key selector"),
        }
    }

    pub(super) fn unkeyed(self) -> ProcessContext<'a> {
        match self {
            Self::Keyed(context) => context.inner,
            Self::Unkeyed(context) => context,
        }
    }
}

/// What [`super::Process`] calls: any of the users' functions, a window or a join.
pub trait Logic: 'static {
    /// The key of its first input, or `()`.
    type Key: Key;
    /// What it takes, on all inputs.
    type In: Data;
    /// What it emits.
    type Out: Data;

    /// Handles a record.
    fn on_element(
        &mut self,
        value: Self::In,
        call: Call<'_, Self::Key>,
        out: &mut Collector<Self::Out>,
    ) -> FnResult;

    /// Reads into the processor's cache what the next records will need. Fetching for many keys in one
    /// tight loop overlaps waits that the calls would take one by one.
    fn look_ahead(&self, _context: &mut ProcessContext<'_>) {}

    /// Handles a timer.
    fn on_timer(
        &mut self,
        _time: Millis,
        _context: &mut KeyedContext<'_, Self::Key>,
        _out: &mut Collector<Self::Out>,
    ) -> FnResult {
        Ok(())
    }

    /// Called when all inputs have ended and all event-time timers have fired.
    fn end_input(
        &mut self,
        _context: &mut ProcessContext<'_>,
        _out: &mut Collector<Self::Out>,
    ) -> FnResult {
        Ok(())
    }

    /// Called once, last.
    fn close(&mut self) -> FnResult {
        Ok(())
    }
}

/// A [`KeyedContext`] that lacks only its key.
pub(super) struct Scope<'a> {
    pub context: ProcessContext<'a>,
    pub row: usize,
    pub timers: &'a mut Vec<TimerChange>,
}

impl<'a> Scope<'a> {
    fn of<K>(self, key: &'a K, firing: Option<TimeDomain>) -> KeyedContext<'a, K> {
        let Self { context, row, timers } = self;
        KeyedContext { inner: context, key, row, timers: KeyTimers(timers), firing }
    }
}

/// [`Typed`] without its types.
pub(super) trait Calls {
    /// Takes a batch in hand, and returns its stamps.
    fn load(&mut self, input: usize, batch: Elements) -> Stamps;
    /// The keys of the next `count` records in hand, or none if their input has none.
    fn next_keys(&self, count: usize) -> Result<Keys>;
    fn look_ahead(&self, context: &mut ProcessContext<'_>);
    fn on_next_element(&mut self, scope: Scope<'_>) -> FnResult;
    fn on_timer(&mut self, timer: (TimeDomain, Millis), key: &[u8], scope: Scope<'_>) -> FnResult;
    fn outputs(&mut self) -> &mut Outputs;
    fn flush(&mut self, context: &mut Context<'_, Elements>) -> Result<()>;
    fn end_input(&mut self, context: &mut ProcessContext<'_>) -> FnResult;
    fn close(&mut self) -> FnResult;
}

pub(super) struct Typed<L: Logic> {
    logic: L,
    selector: Option<KeySelector<L::Key, L::In>>,
    values: vec::IntoIter<L::In>,
    keys: vec::IntoIter<L::Key>,
    out: Collector<L::Out>,
}

impl<L: Logic> Typed<L> {
    pub fn new(logic: L, selector: Option<KeySelector<L::Key, L::In>>, wiring: &Wiring) -> Self {
        let (values, keys) = Default::default();
        Self { logic, selector, values, keys, out: Collector::new(wiring) }
    }
}

impl<L: Logic> Calls for Typed<L> {
    fn load(&mut self, input: usize, batch: Elements) -> Stamps {
        let (values, stamps) = batch.into_parts();
        let selector = self.selector.as_ref().filter(|_| input == 0);
        self.keys = selector.map(|selector| selector.keys(&values)).unwrap_or_default().into_iter();
        self.values = values.into_iter();
        stamps
    }

    fn next_keys(&self, count: usize) -> Result<Keys> {
        encode_keys(self.keys.as_slice().iter().take(count))
    }

    fn look_ahead(&self, context: &mut ProcessContext<'_>) {
        self.logic.look_ahead(context);
    }

    fn on_next_element(&mut self, scope: Scope<'_>) -> FnResult {
        let (Some(value), key) = (self.values.next(), self.keys.next()) else { return Ok(()) };
        let call = match &key {
            Some(key) => Call::Keyed(scope.of(key, None)),
            None => Call::Unkeyed(scope.context),
        };
        self.logic.on_element(value, call, &mut self.out)
    }

    fn on_timer(&mut self, timer: (TimeDomain, Millis), key: &[u8], scope: Scope<'_>) -> FnResult {
        let key = decode_key(key)?;
        self.logic.on_timer(timer.1, &mut scope.of(&key, Some(timer.0)), &mut self.out)
    }

    fn outputs(&mut self) -> &mut Outputs {
        &mut self.out.outputs
    }

    fn flush(&mut self, context: &mut Context<'_, Elements>) -> Result<()> {
        self.out.flush(context)
    }

    fn end_input(&mut self, context: &mut ProcessContext<'_>) -> FnResult {
        self.logic.end_input(context, &mut self.out)
    }

    fn close(&mut self) -> FnResult {
        self.logic.close()
    }
}
