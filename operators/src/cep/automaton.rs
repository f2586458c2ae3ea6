//! A compiled pattern, and how events and timers drive it.
//!
//! Any timer of a key handles all that is due by the watermark. So a key needs timers only for its
//! earliest waiting event and its earliest deadline, and each firing sets those that come next.

use tidelink_runtime::{Error, Millis, Result};

use super::compile::compile;
use super::condition::Condition;
use super::graph::Graph;
use super::pattern::Pattern;
use super::progress::{Progress, Waiting};
use super::skip::Skip;
use super::view::Match;

/// What surrounds an [`Automaton`] while it works on one key.
pub trait Host<T> {
    /// The current watermark; in a timer, the one that fired it. In processing time, the clock.
    fn watermark(&self) -> Millis;

    /// Asks for a call for this key when `time`, which lies ahead, is reached. Setting a time twice
    /// may give one call or two.
    fn set_timer(&mut self, time: Millis) -> Result<()>;

    /// Takes a match, stamped with the event or watermark that released it.
    fn matched(&mut self, found: Match<'_, T>, timestamp: Millis) -> Result<()>;

    /// Takes a partial match, stamped with the time at which its bound ran out.
    fn timed_out(&mut self, partial: Match<'_, T>, timestamp: Millis) -> Result<()>;

    /// Takes an event that came at or behind the watermark.
    fn late(&mut self, event: T, timestamp: Millis) -> Result<()>;
}

/// A compiled [`Pattern`], shared by all keys.
///
/// In event time call [`on_event`](Self::on_event) and [`on_timer`](Self::on_timer). In processing
/// time call [`on_arrival`](Self::on_arrival) and [`on_clock`](Self::on_clock). After an error the
/// key's [`Progress`] is half updated, and must be neither used nor stored.
pub struct Automaton<T> {
    pub(super) graph: Graph,
    pub(super) conditions: Vec<Condition<T>>,
    pub(super) within: Option<Millis>,
    /// Whether any run can time out.
    pub(super) timed: bool,
    pub(super) skip: Option<Skip>,
    pub(super) max_partial_matches: usize,
    fingerprint: u32,
}

impl<T> Automaton<T> {
    /// Compiles `pattern`, or says why it is invalid.
    pub fn compile(pattern: &Pattern<T>) -> Result<Self> {
        let Pattern { outline, conditions, mistake } = pattern;
        if let Some(mistake) = mistake {
            return Err(mistake.clone());
        }
        if outline.max_partial_matches == Some(0) {
            return Err(Error::invalid("`max_partial_matches` must be at least 1"));
        }
        let graph = compile(outline)?;
        Ok(Self {
            conditions: conditions.clone(),
            within: outline.within,
            timed: outline.within.is_some() || graph.states.iter().any(|it| it.patience.is_some()),
            skip: Skip::resolve(&outline.skip, &outline.steps, &graph.names)?,
            max_partial_matches: outline
                .max_partial_matches
                .unwrap_or(Pattern::<T>::DEFAULT_MAX_PARTIAL_MATCHES),
            fingerprint: graph.fingerprint(),
            graph,
        })
    }

    /// Puts an event aside until the watermark reaches it, unless it is late.
    pub fn on_event(
        &self,
        progress: &mut Progress<T>,
        event: T,
        timestamp: Millis,
        host: &mut dyn Host<T>,
    ) -> Result<()> {
        if timestamp <= host.watermark() {
            return host.late(event, timestamp);
        }
        // The event at the front has a timer, which also serves all later ones.
        if progress.waiting.front().is_none_or(|front| timestamp < front) {
            host.set_timer(timestamp)?;
        }
        progress.waiting.push(event, timestamp);
        Ok(())
    }

    /// Matches all events up to the watermark, not only up to `time`, and times out what is due.
    pub fn on_timer(
        &self,
        progress: &mut Progress<T>,
        time: Millis,
        host: &mut dyn Host<T>,
    ) -> Result<()> {
        self.claim(progress)?;
        let now = host.watermark().max(time);
        let front = progress.waiting.front();
        let mut reached = None;
        for Waiting { event, timestamp } in progress.waiting.take_due(now) {
            // Nothing times out between events of one time, not even a run that has just moved to
            // a step whose bound is over.
            if reached.replace(timestamp) != Some(timestamp) {
                self.expire(progress, timestamp, host)?;
            }
            self.consume(progress, event, timestamp, host)?;
        }
        self.expire(progress, now, host)?;
        if let Some(next) = progress.waiting.front().filter(|next| Some(*next) != front) {
            host.set_timer(next)?;
        }
        self.next_alarm(progress, now).map_or(Ok(()), |alarm| host.set_timer(alarm))
    }

    /// Matches an event at once, at the time of the host's clock.
    pub fn on_arrival(
        &self,
        progress: &mut Progress<T>,
        event: T,
        host: &mut dyn Host<T>,
    ) -> Result<()> {
        self.claim(progress)?;
        let now = host.watermark();
        self.expire(progress, now, host)?;
        self.consume(progress, event, now, host)?;
        self.wind_clock(progress, now, host)
    }

    /// Times out what is due by the host's clock.
    pub fn on_clock(
        &self,
        progress: &mut Progress<T>,
        time: Millis,
        host: &mut dyn Host<T>,
    ) -> Result<()> {
        self.claim(progress)?;
        let now = host.watermark().max(time);
        self.expire(progress, now, host)?;
        self.wind_clock(progress, now, host)
    }

    /// As in Flink, a processing-time timer is set one millisecond after the deadline.
    fn wind_clock(
        &self,
        progress: &mut Progress<T>,
        now: Millis,
        host: &mut dyn Host<T>,
    ) -> Result<()> {
        let alarm = self.next_alarm(progress, now);
        alarm.map_or(Ok(()), |alarm| host.set_timer(alarm.max(now).saturating_add(1)))
    }

    /// The earliest deadline, unless a timer will fire by then anyway.
    fn next_alarm(&self, progress: &mut Progress<T>, now: Millis) -> Option<Millis> {
        if !self.timed {
            return None;
        }
        progress.alarm = progress.alarm.filter(|alarm| *alarm > now);
        let deadlines =
            progress.runs.0.iter().filter_map(|run| self.deadline(run, &progress.trail));
        let earliest = deadlines.min()?;
        if progress.alarm.is_some_and(|alarm| alarm <= earliest) {
            return None;
        }
        progress.alarm = Some(earliest);
        progress.alarm
    }

    /// Makes sure that the runs in `progress` are this pattern's.
    fn claim(&self, progress: &mut Progress<T>) -> Result<()> {
        if progress.fingerprint != self.fingerprint && !progress.trail.is_empty() {
            return Err(Error::invalid("the restored partial matches are of a different pattern")
                .with_hint("only conditions, time bounds and the skip strategy may change"));
        }
        progress.fingerprint = self.fingerprint;
        Ok(())
    }
}
