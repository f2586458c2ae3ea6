//! Keyed timers.

use std::collections::BTreeSet;

use super::keys::{KeyBuf, Keys, Packed};
use crate::Millis;

/// A set of times with keys, which come due in the order of time and then key.
pub struct Timers(BTreeSet<(Millis, KeyBuf)>);

impl Timers {
    pub(crate) fn new() -> Self {
        Self(BTreeSet::new())
    }

    /// Sets a timer. Setting it twice changes nothing.
    pub fn set(&mut self, time: Millis, key: &[u8]) {
        self.0.insert((time, KeyBuf::from_slice(key)));
    }

    /// The time of the first timer.
    pub fn earliest(&self) -> Option<Millis> {
        self.0.first().map(|(time, _)| *time)
    }

    /// Removes up to `limit` of the timers at or before `time`, and returns their keys.
    pub fn take_due(&mut self, time: Millis, limit: usize) -> Keys {
        let mut keys = Packed::default();
        while keys.len() < limit
            && self.earliest().is_some_and(|earliest| earliest <= time)
            && let Some((_, key)) = self.0.pop_first()
        {
            keys.push(&key);
        }
        keys.into()
    }
}
