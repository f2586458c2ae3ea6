//! One key's state, which is also its stored form: fields are stored by name, and the empty ones
//! are left out.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use tidelink_runtime::Millis;

use super::runs::Runs;
use super::trail::{Trail, trim};

/// All that an [`Automaton`](super::Automaton) knows about one key.
///
/// It must be stored in a format that names fields, and together with the key's timers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "T: Deserialize<'de>"))]
pub struct Progress<T> {
    #[serde(skip_serializing_if = "Backlog::is_empty")]
    pub(super) waiting: Backlog<T>,
    #[serde(skip_serializing_if = "Trail::is_empty")]
    pub(super) trail: Trail<T>,
    /// The partial matches and the seed, or nothing if the seed would be alone.
    #[serde(skip_serializing_if = "Runs::is_empty")]
    pub(super) runs: Runs,
    /// Matches that wait for earlier partial matches.
    #[serde(skip_serializing_if = "Runs::is_empty")]
    pub(super) held: Runs,
    /// A time for which a timer is set. No run times out before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) alarm: Option<Millis>,
    /// That of the graph whose states and steps the runs refer to.
    pub(super) fingerprint: u32,
}

impl<T> Default for Progress<T> {
    fn default() -> Self {
        Self {
            waiting: Backlog { events: SmallVec::new(), unsorted: false },
            trail: Trail::default(),
            runs: Runs::default(),
            held: Runs::default(),
            alarm: None,
            fingerprint: 0,
        }
    }
}

impl<T> Progress<T> {
    /// Whether nothing is left, so that the key can be forgotten. A timer may still fire for it,
    /// and does nothing.
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.runs.is_empty() && self.held.is_empty()
    }

    /// The partial matches, and the matches held back.
    pub(super) fn open_matches(&self) -> usize {
        self.runs.0.len().saturating_sub(1) + self.held.0.len()
    }

    pub(super) fn tidy(&mut self) {
        if self.runs.earliest().is_some_and(|run| run.is_seed()) {
            self.runs.0.clear();
        }
        self.trail.tidy(self.runs.0.iter_mut().chain(&mut self.held.0));
        trim(&mut self.runs.0);
        trim(&mut self.held.0);
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Waiting<T> {
    pub event: T,
    pub timestamp: Millis,
}

/// Among many keys most have one event waiting at a time, which needs no allocation.
type WaitingEvents<T> = SmallVec<[Waiting<T>; 1]>;

/// Events that wait for the watermark. They are sorted only when some are due, so that disorder
/// costs little on arrival.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Backlog<T> {
    events: WaitingEvents<T>,
    unsorted: bool,
}

impl<T> Backlog<T> {
    fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// The timestamp at the front. It is the earliest, except for events pushed since
    /// [`Self::take_due`].
    pub fn front(&self) -> Option<Millis> {
        self.events.first().map(|waiting| waiting.timestamp)
    }

    pub fn push(&mut self, event: T, timestamp: Millis) {
        self.unsorted |= self.events.last().is_some_and(|last| timestamp < last.timestamp);
        self.events.push(Waiting { event, timestamp });
    }

    /// Removes the events up to `watermark`, in order of time and then of arrival.
    pub fn take_due(&mut self, watermark: Millis) -> WaitingEvents<T> {
        if std::mem::take(&mut self.unsorted) {
            self.events.sort_by_key(|waiting| waiting.timestamp);
        }
        match self.events.partition_point(|waiting| waiting.timestamp <= watermark) {
            all if all == self.events.len() => std::mem::take(&mut self.events),
            some => self.events.drain(..some).collect(),
        }
    }
}
