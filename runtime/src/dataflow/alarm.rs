//! Activates operators at times of the job's clock.
//!
//! Timely's `activate_after` reads the system clock and can neither cancel nor deduplicate, so each
//! operator has alarms of its own, which the worker's loop checks before each step.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::Wake;
use std::time::Duration;

use timely::scheduling::{Activator, SyncActivator};

/// All alarms of one worker.
#[derive(Default)]
pub(crate) struct Alarms(RefCell<Vec<Waker>>);

/// One operator's alarm.
#[derive(Clone)]
pub(crate) struct Waker(Rc<Alarm>);

struct Alarm {
    set_for: Cell<Option<Duration>>,
    rung: Cell<bool>,
    activator: Activator,
}

impl Alarms {
    pub fn add(&self, activator: Activator) -> Waker {
        let waker = Waker(Rc::new(Alarm { set_for: None.into(), rung: false.into(), activator }));
        self.0.borrow_mut().push(waker.clone());
        waker
    }

    /// Activates every operator, without ringing.
    pub fn activate_all(&self) {
        self.0.borrow().iter().for_each(|waker| waker.0.activator.activate());
    }

    /// Rings the alarms that are due, and returns the time of the next one.
    pub fn ring(&self, now: Duration) -> Option<Duration> {
        let alarms = self.0.borrow();
        for waker in alarms.iter().filter(|waker| waker.0.set_for.get().is_some_and(|at| at <= now))
        {
            waker.0.set_for.set(None);
            waker.wake();
        }
        alarms.iter().filter_map(|waker| waker.0.set_for.get()).min()
    }
}

impl PartialEq for Waker {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Waker {
    /// Rings now.
    pub fn wake(&self) {
        self.0.rung.set(true);
        self.0.activator.activate();
    }

    /// Rings at `time`, unless it is set for earlier.
    pub fn wake_at(&self, time: Duration) {
        self.0.set_for.set(Some(self.0.set_for.get().map_or(time, |at| at.min(time))));
    }

    /// Whether it has rung since the last call.
    pub fn take_rung(&self) -> bool {
        self.0.rung.take()
    }
}

/// An alarm that any thread can ring.
pub(crate) struct Bell {
    rings: AtomicU64,
    activator: SyncActivator,
}

impl Bell {
    pub fn new(activator: SyncActivator) -> Arc<Self> {
        Arc::new(Self { rings: 0.into(), activator })
    }

    /// Whether it has rung since the last call with this count.
    pub fn has_rung(&self, heard: &mut u64) -> bool {
        let rings = self.rings.load(Ordering::SeqCst);
        std::mem::replace(heard, rings) != rings
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.rings.fetch_add(1, Ordering::SeqCst);
        // This fails only if the worker has ended.
        let _ = self.activator.activate();
    }
}
