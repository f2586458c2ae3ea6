//! One worker of a job, which its owner steps: a thread in a real run, a loop in a simulation.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use timely::WorkerConfig;
use timely::communication::Allocator;
use timely::worker::Worker;

use super::{Clock, Control, Transport};
use crate::dataflow::{WorkerScope, render};
use crate::{Error, ErrorKind, JobConfig, JobGraph};

/// What all workers of a process share.
#[derive(Clone)]
pub(crate) struct Environment {
    pub config: JobConfig,
    pub control: Arc<Control>,
    pub clock: Arc<dyn Clock>,
    pub transport: Arc<dyn Transport>,
}

pub(crate) struct JobWorker {
    timely: Worker,
    scope: Rc<WorkerScope>,
}

impl JobWorker {
    pub fn new(graph: &JobGraph, allocator: Allocator, environment: Environment) -> Self {
        let Environment { config, control, clock, transport } = environment;
        let mut timely = Worker::new(WorkerConfig::default(), allocator, Some(Instant::now()));
        let scope = Rc::new(WorkerScope {
            index: timely.index(),
            workers: timely.peers(),
            config,
            control,
            clock,
            transport,
            alarms: Default::default(),
            alignments: Default::default(),
        });
        guarded(&scope, || render(graph, &mut timely, &scope));
        Self { timely, scope }
    }

    /// Runs each operator that has work once. With none, and `may_park`, waits until one has.
    /// Returns whether the job goes on.
    ///
    /// After a failure timely is never stepped again, so no progress leaves a broken worker.
    pub fn step(&mut self, may_park: bool) -> bool {
        let Self { timely, scope } = self;
        if scope.control.is_stopped() {
            return false;
        }
        let now = scope.clock.now();
        let next_alarm = scope.alarms.ring(now).map(|at| at - now);
        let patience = if may_park { next_alarm } else { Some(Duration::ZERO) };
        guarded(scope, || timely.step_or_park(patience)).unwrap_or(false)
    }
}

/// Turns a panic into the job's failure, or the other workers would wait for this one for ever.
fn guarded<T>(scope: &WorkerScope, work: impl FnOnce() -> T) -> Option<T> {
    let fail = |panic: Box<dyn Any + Send>| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        let message = format_args!("worker {} panicked: {text}", scope.index);
        scope.control.fail(Error::new(ErrorKind::Internal, message));
    };
    catch_unwind(AssertUnwindSafe(work)).map_err(fail).ok()
}
