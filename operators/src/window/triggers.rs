//! Flink's triggers.

use std::marker::PhantomData;
use std::time::Duration;

use tidelink_runtime::{Error, Millis, Result, millis};

use super::assigners::check_length;
use super::{Clock, MergingTrigger, Trigger, TriggerContext, TriggerResult};
use crate::stream::{Data, TimeDomain};

fn fire_if(fires: bool) -> TriggerResult {
    TriggerResult::of(fires, false)
}

/// Whether the watermark has passed the end of a window that `C` ends.
fn has_ended<C: Clock>(context: &TriggerContext<'_>) -> bool {
    C::DOMAIN == TimeDomain::EventTime
        && context.window.max_timestamp() <= context.current_watermark()
}

/// Fires when its clock reaches the window's last millisecond. In event time it also fires for each
/// record that allowed lateness lets in after that.
#[derive(Clone, Copy, Debug)]
pub struct EndOfWindowTrigger<C>(PhantomData<C>);

impl<C: Clock> EndOfWindowTrigger<C> {
    /// Makes it.
    pub fn create() -> Self {
        Self(PhantomData)
    }

    fn await_end(context: &mut TriggerContext<'_>) -> TriggerResult {
        if has_ended::<C>(context) {
            return TriggerResult::Fire;
        }
        context.register(C::DOMAIN, context.window.max_timestamp());
        TriggerResult::Continue
    }

    fn is_end(domain: TimeDomain, time: Millis, context: &TriggerContext<'_>) -> bool {
        domain == C::DOMAIN && time == context.window.max_timestamp()
    }
}

impl<T, C: Clock> Trigger<T> for EndOfWindowTrigger<C> {
    type State = ();

    fn on_element(&self, _: &T, (): &mut (), context: &mut TriggerContext<'_>) -> TriggerResult {
        Self::await_end(context)
    }

    fn on_event_time(
        &self,
        time: Millis,
        (): &mut (),
        context: &mut TriggerContext<'_>,
    ) -> TriggerResult {
        fire_if(Self::is_end(TimeDomain::EventTime, time, context))
    }

    fn on_processing_time(
        &self,
        time: Millis,
        (): &mut (),
        context: &mut TriggerContext<'_>,
    ) -> TriggerResult {
        fire_if(Self::is_end(TimeDomain::ProcessingTime, time, context))
    }
}

impl<T, C: Clock> MergingTrigger<T> for EndOfWindowTrigger<C> {
    fn on_merge(&self, _: Vec<()>, context: &mut TriggerContext<'_>) {
        Self::await_end(context);
    }
}

/// Fires at every multiple of an interval after the window's first record, and at the window's end.
#[derive(Clone, Copy, Debug)]
pub struct ContinuousTrigger<C> {
    interval: Millis,
    clock: PhantomData<C>,
}

impl<C: Clock> ContinuousTrigger<C> {
    /// Fires every `interval`.
    pub fn of(interval: Duration) -> Self {
        Self { interval: millis(interval), clock: PhantomData }
    }

    fn schedule(&self, after: Millis, next: &mut Option<Millis>, context: &mut TriggerContext<'_>) {
        let mut time = after.wrapping_add(self.interval);
        // A window in the other clock has no end that this one could reach.
        if context.cleanup.is_none_or(|(domain, _)| domain == C::DOMAIN) {
            time = time.min(context.window.max_timestamp());
        }
        // At the end of input a window without an end in event time would fire for ever.
        let is_endless = context.cleanup.is_none_or(|(domain, _)| domain != C::DOMAIN);
        if is_endless
            && C::DOMAIN == TimeDomain::EventTime
            && context.times.watermark == Millis::MAX
        {
            if after == Millis::MAX {
                return;
            }
            time = Millis::MAX;
        }
        *next = Some(time);
        context.register(C::DOMAIN, time);
    }

    fn on_timer(
        &self,
        (domain, time): (TimeDomain, Millis),
        next: &mut Option<Millis>,
        context: &mut TriggerContext<'_>,
    ) -> TriggerResult {
        if EndOfWindowTrigger::<C>::is_end(domain, time, context) {
            return TriggerResult::Fire;
        }
        if domain != C::DOMAIN || *next != Some(time) {
            return TriggerResult::Continue;
        }
        self.schedule(time, next, context);
        TriggerResult::Fire
    }
}

impl<T, C: Clock> Trigger<T> for ContinuousTrigger<C> {
    /// When it fires next.
    type State = Option<Millis>;

    fn on_element(
        &self,
        _: &T,
        next: &mut Option<Millis>,
        context: &mut TriggerContext<'_>,
    ) -> TriggerResult {
        let time = match C::DOMAIN {
            TimeDomain::EventTime if EndOfWindowTrigger::<C>::await_end(context).is_fire() => {
                return TriggerResult::Fire;
            }
            TimeDomain::EventTime => context.times.timestamp,
            TimeDomain::ProcessingTime => context.times.now,
        };
        if next.is_none() {
            self.schedule(time - time % self.interval, next, context);
        }
        TriggerResult::Continue
    }

    fn on_event_time(
        &self,
        time: Millis,
        next: &mut Option<Millis>,
        context: &mut TriggerContext<'_>,
    ) -> TriggerResult {
        self.on_timer((TimeDomain::EventTime, time), next, context)
    }

    fn on_processing_time(
        &self,
        time: Millis,
        next: &mut Option<Millis>,
        context: &mut TriggerContext<'_>,
    ) -> TriggerResult {
        self.on_timer((TimeDomain::ProcessingTime, time), next, context)
    }

    fn check(&self) -> Result<()> {
        check_length("a continuous trigger's interval", self.interval)
    }
}

impl<T, C: Clock> MergingTrigger<T> for ContinuousTrigger<C> {
    fn on_merge(
        &self,
        states: Vec<Option<Millis>>,
        context: &mut TriggerContext<'_>,
    ) -> Option<Millis> {
        states.into_iter().flatten().min().inspect(|next| context.register(C::DOMAIN, *next))
    }
}

/// Fires for every so many records, and not at the window's end.
#[derive(Clone, Copy, Debug)]
pub struct CountTrigger(u64);

impl CountTrigger {
    /// Fires for every `count` records.
    pub fn of(count: u64) -> Self {
        Self(count)
    }
}

impl<T> Trigger<T> for CountTrigger {
    /// The records since it last fired.
    type State = u64;

    fn on_element(&self, _: &T, count: &mut u64, _: &mut TriggerContext<'_>) -> TriggerResult {
        *count += 1;
        if *count < self.0 {
            return TriggerResult::Continue;
        }
        *count = 0;
        TriggerResult::Fire
    }

    fn is_initial(&self, count: &u64) -> bool {
        *count == 0
    }

    fn check(&self) -> Result<()> {
        if self.0 == 0 {
            Err(Error::invalid("a count of records must be at least 1"))
        } else {
            Ok(())
        }
    }
}

impl<T> MergingTrigger<T> for CountTrigger {
    fn on_merge(&self, counts: Vec<u64>, _: &mut TriggerContext<'_>) -> u64 {
        counts.into_iter().sum()
    }
}

/// Fires for a record that differs enough from the one that last fired, or at first from the window's
/// first. It cannot serve session windows.
#[derive(Clone, Copy, Debug)]
pub struct DeltaTrigger<F> {
    threshold: f64,
    delta: F,
}

impl<F> DeltaTrigger<F> {
    /// Fires when `delta` of the earlier record and the new one is greater than `threshold`.
    pub fn of<T>(threshold: f64, delta: F) -> Self
    where
        F: Fn(&T, &T) -> f64,
    {
        Self { threshold, delta }
    }
}

impl<T: Data, F: Fn(&T, &T) -> f64 + Send + Sync + 'static> Trigger<T> for DeltaTrigger<F> {
    /// The record to compare with. The tuple keeps a record that is `None` apart from no record.
    type State = Option<(T,)>;

    fn on_element(
        &self,
        record: &T,
        last: &mut Self::State,
        _: &mut TriggerContext<'_>,
    ) -> TriggerResult {
        let fires =
            last.as_ref().is_some_and(|(last,)| (self.delta)(last, record) > self.threshold);
        if fires || last.is_none() {
            *last = Some((record.clone(),));
        }
        fire_if(fires)
    }
}

/// Fires for each record that marks the end of something.
#[derive(Clone, Copy, Debug)]
pub struct PunctuationTrigger<F>(F);

impl<F> PunctuationTrigger<F> {
    /// Fires for the records for which `is_mark` is true.
    pub fn of<T>(is_mark: F) -> Self
    where
        F: Fn(&T) -> bool,
    {
        Self(is_mark)
    }
}

impl<T, F: Fn(&T) -> bool + Send + Sync + 'static> Trigger<T> for PunctuationTrigger<F> {
    type State = ();

    fn on_element(&self, record: &T, (): &mut (), _: &mut TriggerContext<'_>) -> TriggerResult {
        fire_if((self.0)(record))
    }
}

impl<T, F: Fn(&T) -> bool + Send + Sync + 'static> MergingTrigger<T> for PunctuationTrigger<F> {
    fn on_merge(&self, _: Vec<()>, _: &mut TriggerContext<'_>) {}
}

/// Never fires. It is the default of global windows.
#[derive(Clone, Copy, Debug)]
pub struct NeverTrigger;

impl<T> Trigger<T> for NeverTrigger {
    type State = ();

    fn on_element(&self, _: &T, (): &mut (), _: &mut TriggerContext<'_>) -> TriggerResult {
        TriggerResult::Continue
    }
}

impl<T> MergingTrigger<T> for NeverTrigger {
    fn on_merge(&self, _: Vec<()>, _: &mut TriggerContext<'_>) {}
}
