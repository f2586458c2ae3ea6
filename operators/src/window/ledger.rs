//! The timers of one key's windows.
//!
//! The operator's timers know only a time and a key. So each key lists which window is due when, and
//! keeps one of the operator's timers at or before the first of them.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use tidelink_runtime::Millis;

use super::Window;
use crate::process::KeyTimers;
use crate::stream::TimeDomain;

#[derive(Default, Serialize, Deserialize)]
struct Queue {
    /// Ascending. It may still name a window that has merged into another or was removed.
    due: VecDeque<(Millis, Window)>,
    armed: Option<Millis>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    event_time: Queue,
    processing_time: Queue,
    /// Whether the operator's timers may be out of line. Most records change none.
    #[serde(skip)]
    has_changed: bool,
}

impl Ledger {
    fn queue(&mut self, domain: TimeDomain) -> &mut Queue {
        self.has_changed = true;
        match domain {
            TimeDomain::EventTime => &mut self.event_time,
            TimeDomain::ProcessingTime => &mut self.processing_time,
        }
    }

    pub fn set(&mut self, domain: TimeDomain, time: Millis, window: Window) {
        let due = &mut self.queue(domain).due;
        if let Err(at) = due.binary_search(&(time, window)) {
            due.insert(at, (time, window));
        }
    }

    pub fn delete(&mut self, domain: TimeDomain, time: Millis, window: Window) {
        let due = &mut self.queue(domain).due;
        if let Ok(at) = due.binary_search(&(time, window)) {
            due.remove(at);
        }
    }

    /// Notes that the operator's timer has fired.
    pub fn disarm(&mut self, domain: TimeDomain) {
        self.queue(domain).armed = None;
    }

    pub fn pop_due(&mut self, domain: TimeDomain, time: Millis) -> Option<(Millis, Window)> {
        self.queue(domain).due.pop_front_if(|(due, _)| *due <= time)
    }

    pub fn is_empty(&self) -> bool {
        self.event_time.due.is_empty() && self.processing_time.due.is_empty()
    }

    pub fn clear(&mut self) {
        self.queue(TimeDomain::EventTime).due.clear();
        self.queue(TimeDomain::ProcessingTime).due.clear();
    }

    /// Brings the operator's timers in line with the list.
    pub fn arm(&mut self, timers: &mut KeyTimers<'_>) {
        if !self.has_changed {
            return;
        }
        for domain in [TimeDomain::EventTime, TimeDomain::ProcessingTime] {
            let Queue { due, armed } = self.queue(domain);
            timers.arm(domain, armed, due.front().map(|(time, _)| *time));
        }
        self.has_changed = false;
    }
}
