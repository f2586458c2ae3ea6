//! What a job takes from the world, so that a simulation can stand in for it.

use std::time::{Duration, Instant, SystemTime};

/// The source of processing time and of all timeouts inside a dataflow.
pub(crate) trait Clock: Send + Sync {
    /// The time since 1970. It never goes back.
    fn now(&self) -> Duration;
}

/// The links between workers.
pub(crate) trait Transport: Send + Sync {
    /// Whether a batch can pass without being encoded.
    fn shares_memory(&self, sender: usize, receiver: usize) -> bool;

    /// Whether batches get through just now.
    fn is_open(&self, _sender: usize, _receiver: usize) -> bool {
        true
    }
}

/// Reads the wall clock once and then counts on, so that setting it cannot turn timers back.
pub(super) struct SystemClock {
    started: Instant,
    wall_time_at_start: Duration,
}

impl SystemClock {
    pub fn start() -> Self {
        let wall_time_at_start = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { started: Instant::now(), wall_time_at_start }
    }
}

impl Clock for SystemClock {
    fn now(&self) -> Duration {
        self.wall_time_at_start + self.started.elapsed()
    }
}

/// Processes with the same number of threads each.
pub(super) struct Processes {
    pub threads: usize,
}

impl Transport for Processes {
    fn shares_memory(&self, sender: usize, receiver: usize) -> bool {
        sender / self.threads == receiver / self.threads
    }
}
