//! What an operator's author writes: a plain struct that takes batches and hears time advance.
//!
//! The driver does the rest. It calls an [`Operator`] in this order:
//!
//! ```text
//! job   = epoch+
//! epoch = (process | on_time | on_wake)* end_epoch state?
//! ```
//!
//! All batches of an epoch come before any of the next, each sender's in the order sent. Before
//! `end_epoch`, `on_time` has finished for the current watermark. The last watermark is
//! `Millis::MAX`. After an error nothing is called again.

use std::marker::PhantomData;
use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::batch::{AnyBatch, unerase};
use crate::dataflow::{Ports, Waker, WorkerScope};
use crate::state::{
    KeyedState, ListState, Redistribution, Schema, StateRef, StateSetup, StoredColumns, Timers,
};
use crate::{Batch, Cut, Instance, Metrics, Millis, OrderKey, Prepared, Result};

/// A stateless transformation. It is fused into the operator that feeds it.
pub trait Step: 'static {
    /// What it takes.
    type In: Batch;
    /// What it gives.
    type Out: Batch;

    /// Transforms one batch. Outputs keep the order keys of the records that caused them.
    fn apply(&mut self, batch: Self::In) -> Result<Self::Out>;
}

/// Whether an operator has emitted all that is due.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Firing {
    /// It has.
    Done,
    /// It stopped because [`Context::is_full`], and is to be called again when there is room.
    Paused,
}

/// One instance of an operator that has state or reads time.
pub trait Operator: 'static {
    /// What it takes.
    type In: Batch;
    /// What it gives.
    type Out: Batch;

    /// Handles a batch from input number `input`.
    fn process(
        &mut self,
        input: usize,
        batch: Self::In,
        context: &mut Context<'_, Self::Out>,
    ) -> Result<()>;

    /// Emits what is due at [`Context::watermark`]. This is called even when the outputs are full,
    /// because a barrier must get past an operator that has nothing to fire.
    fn on_time(&mut self, _context: &mut Context<'_, Self::Out>) -> Result<Firing> {
        Ok(Firing::Done)
    }

    /// Called at the start, and then when the time given to [`Context::wake_at`] has come and the
    /// outputs have room.
    fn on_wake(&mut self, _context: &mut Context<'_, Self::Out>) -> Result<()> {
        Ok(())
    }

    /// A barrier has arrived on all inputs.
    fn end_epoch(&mut self) -> Result<()> {
        Ok(())
    }

    /// Lends every state that the operator made with its [`Setup`], for a snapshot. Whatever it must
    /// remember through a failure has to be in them now.
    fn state(&mut self) -> Vec<StateRef<'_>> {
        Vec::new()
    }

    /// The least key that the operator may still emit, whatever its input does. It never falls.
    fn hold(&self) -> OrderKey {
        OrderKey::END
    }
}

/// An operator's view of time, and its way to emit.
pub struct Context<'a, B> {
    ports: &'a mut Ports,
    out: PhantomData<fn(B)>,
}

impl<'a, B: Batch> Context<'a, B> {
    pub(crate) fn new(ports: &'a mut Ports) -> Self {
        Self { ports, out: PhantomData }
    }

    /// Sends a batch downstream. This never blocks and never refuses.
    pub fn emit(&mut self, batch: B) -> Result<()> {
        self.ports.outputs.emit(Box::new(batch))
    }

    /// Whether a receiver is behind. A burst of output should then pause.
    pub fn is_full(&self) -> bool {
        self.ports.outputs.is_full()
    }

    /// The least watermark of the inputs.
    pub fn watermark(&self) -> Millis {
        self.ports.bound.watermark
    }

    /// Processing time.
    pub fn now(&self) -> Millis {
        self.ports.worker.clock.now().as_millis() as Millis
    }

    /// Asks for [`Operator::on_wake`] at a processing time. Only the earliest request is kept.
    pub fn wake_at(&mut self, time: Millis) {
        self.ports.waker.wake_at(Duration::from_millis(time.max(0) as u64));
    }

    /// The order key for an output that the watermark fires on reaching `time`. Outputs of the same
    /// time are ordered by `rank`, which must not depend on the number of workers.
    pub fn fired_key(&self, time: Millis, rank: u64) -> OrderKey {
        OrderKey::fired(time, self.ports.node, rank)
    }

    /// Sends `note` upstream, to the first instance of the operator on the first input.
    pub(crate) fn reply(&mut self, note: Vec<u8>) {
        self.ports.inputs.reply(note);
    }

    /// The notes that have come from downstream. Each arrival wakes the operator.
    pub(crate) fn take_replies(&mut self) -> Vec<Vec<u8>> {
        self.ports.outputs.take_replies()
    }
}

/// What a factory gets to make one instance of an operator or a step.
pub struct Setup {
    pub(crate) instance: Instance,
    pub(crate) node: usize,
    pub(crate) worker: Rc<WorkerScope>,
    pub(crate) waker: Waker,
    pub(crate) states: StateSetup,
}

impl Setup {
    /// Which instance this is.
    pub fn instance(&self) -> Instance {
        self.instance
    }

    /// The job's counters.
    pub fn metrics(&self) -> Metrics {
        self.worker.control.metrics.clone()
    }

    /// Keyed state, restored if the job is. Its values lie in the columns that `columns` makes.
    /// The operator's input must be partitioned by the hash of the same keys.
    pub fn keyed_state<C: StoredColumns>(
        &mut self,
        name: &str,
        schema: Schema,
        columns: impl Fn() -> C + 'static,
    ) -> Result<KeyedState<C>> {
        KeyedState::open(&mut self.states, name, schema, Box::new(columns))
    }

    /// Keyed timers, restored if the job is. `schema` describes their keys.
    pub fn timers(&mut self, name: &str, schema: Schema) -> Result<Timers> {
        Timers::open(&mut self.states, name, schema)
    }

    /// A list that belongs to this instance, restored if the job is.
    pub fn list_state<T: Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        redistribution: Redistribution,
    ) -> Result<ListState<T>> {
        ListState::open(&mut self.states, name, redistribution)
    }
}

/// [`Operator`] without its types, so that the driver is compiled once.
pub(crate) trait Logic {
    fn process(&mut self, input: usize, batch: AnyBatch, ports: &mut Ports) -> Result<()>;
    fn on_time(&mut self, ports: &mut Ports) -> Result<Firing>;
    fn on_wake(&mut self, ports: &mut Ports) -> Result<()>;
    fn end_epoch(&mut self) -> Result<()>;
    fn state(&mut self) -> Vec<StateRef<'_>>;
    fn hold(&self) -> OrderKey;

    /// Only a sink stages anything.
    fn prepare(&mut self, _cut: Cut) -> Result<Prepared> {
        Ok(Prepared::default())
    }
}

impl<O: Operator> Logic for O {
    fn process(&mut self, input: usize, batch: AnyBatch, ports: &mut Ports) -> Result<()> {
        Operator::process(self, input, unerase(batch), &mut Context::new(ports))
    }

    fn on_time(&mut self, ports: &mut Ports) -> Result<Firing> {
        Operator::on_time(self, &mut Context::new(ports))
    }

    fn on_wake(&mut self, ports: &mut Ports) -> Result<()> {
        Operator::on_wake(self, &mut Context::new(ports))
    }

    fn end_epoch(&mut self) -> Result<()> {
        Operator::end_epoch(self)
    }

    fn state(&mut self) -> Vec<StateRef<'_>> {
        Operator::state(self)
    }

    fn hold(&self) -> OrderKey {
        Operator::hold(self)
    }
}

/// [`Step`] without its types.
pub(crate) type AnyStep = Box<dyn FnMut(AnyBatch) -> Result<AnyBatch>>;
