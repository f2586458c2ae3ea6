//! Stops all threads of a process for the first cause that any of them meets.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::{self, Thread};

use serde::{Deserialize, Serialize};

use crate::{Error, Metrics};

/// Why a job ends early.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Stop {
    Cancelled,
    Failed(Error),
}

#[derive(Default)]
pub(crate) struct Control {
    pub metrics: Metrics,
    stopped: AtomicBool,
    cause: OnceLock<Stop>,
    listeners: Mutex<Vec<Thread>>,
}

impl Control {
    /// Stops the job. Only the first cause is kept: later ones are its consequences.
    pub fn stop(&self, cause: Stop) {
        self.cause.get_or_init(|| cause);
        self.stopped.store(true, Ordering::SeqCst);
        self.wake_listeners();
    }

    pub fn fail(&self, error: Error) {
        self.stop(Stop::Failed(error));
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::SeqCst)
    }

    pub fn cause(&self) -> Option<Stop> {
        self.cause.get().cloned()
    }

    /// Has the calling thread unparked when the job stops.
    pub fn listen(&self) {
        self.listeners.lock().unwrap_or_else(PoisonError::into_inner).push(thread::current());
    }

    fn wake_listeners(&self) {
        self.listeners
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .for_each(Thread::unpark);
    }
}
