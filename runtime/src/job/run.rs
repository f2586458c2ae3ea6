//! Starts a job's threads, and reports how it ended.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use timely::communication::allocator::{AllocatorBuilder, ProcessBuilder};
use timely::communication::{Allocator, Hooks};

use super::seams::{Processes, SystemClock};
use super::{Control, Environment, JobWorker, Stop};
use crate::net::Mesh;
use crate::{Counters, Error, JobConfig, JobGraph, Layout, Result};

/// How long a stopped job's threads get to end. One may be stuck in a sink or a user's function.
const GRACE: Duration = Duration::from_secs(2);

/// Operators may recurse over deeply nested expressions. Only the pages in use cost memory.
const STACK_BYTES: usize = 64 << 20;

/// Takes a line for the user, such as which peer a process is waiting for.
pub type Notify = Arc<dyn Fn(&str) + Send + Sync>;

/// How a job ended, if it did not fail.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Outcome {
    /// All input was read and all results were written.
    Finished,
    /// It was cancelled, in this process or in another.
    Cancelled,
}

/// This process's part of a running job. Dropping it cancels the job.
pub struct Job {
    control: Arc<Control>,
    /// Disconnects when the supervising thread ends.
    ended: Receiver<()>,
    stopped_at: Option<Instant>,
}

impl Job {
    /// Connects to the other processes, if there are any, and runs `graph`, all in the background.
    pub fn start(
        graph: JobGraph,
        config: JobConfig,
        layout: Layout,
        notify: Notify,
    ) -> Result<Self> {
        let control = Arc::new(Control::default());
        let environment = Environment {
            config,
            control: Arc::clone(&control),
            clock: Arc::new(SystemClock::start()),
            transport: Arc::new(Processes { threads: layout.threads() }),
        };
        let (running, ended) = mpsc::channel();
        let supervisor = move || {
            let _running = running;
            if let Err(error) = supervise(graph, &environment, &layout, &notify) {
                environment.control.fail(error);
            }
        };
        thread::Builder::new()
            .name("supervisor".into())
            .stack_size(STACK_BYTES)
            .spawn(supervisor)
            .map_err(cannot_spawn)?;
        Ok(Self { control, ended, stopped_at: None })
    }

    /// The figures of the whole job. Those of other processes are as of their last heartbeat.
    pub fn counters(&self) -> Counters {
        self.control.metrics.total()
    }

    /// Stops the job in all processes, without firing what is pending.
    pub fn cancel(&self) {
        self.control.stop(Stop::Cancelled);
    }

    /// Waits up to `timeout` for the job to end. Returns `None` if it goes on.
    pub fn wait_for(&mut self, timeout: Duration) -> Option<Result<Outcome>> {
        let running = self.ended.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout);
        match self.control.cause() {
            None if running => None,
            None => Some(Ok(Outcome::Finished)),
            Some(_)
                if running
                    && self.stopped_at.get_or_insert_with(Instant::now).elapsed() < GRACE =>
            {
                None
            }
            Some(Stop::Cancelled) => Some(Ok(Outcome::Cancelled)),
            Some(Stop::Failed(error)) => Some(Err(error)),
        }
    }

    /// Waits for the job to end.
    pub fn wait(&mut self) -> Result<Outcome> {
        loop {
            if let Some(outcome) = self.wait_for(GRACE / 4) {
                return outcome;
            }
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.cancel();
    }
}

fn cannot_spawn(error: impl std::fmt::Display) -> Error {
    Error::failed(format_args!("cannot start a thread: {error}"))
}

fn supervise(
    graph: JobGraph,
    environment: &Environment,
    layout: &Layout,
    notify: &Notify,
) -> Result<()> {
    let Hooks { refill, spill, .. } = Hooks::default();
    let local = ProcessBuilder::new_typed_vector(layout.threads(), refill, spill);
    if layout.processes() == 1 {
        return work(
            &graph,
            local.into_iter().map(AllocatorBuilder::Process).collect(),
            environment,
        );
    }
    let Environment { config, control, .. } = environment;
    let (mesh, allocators) =
        Mesh::form(layout, graph.fingerprint(), config, control, notify, local)?;
    if let Err(error) = work(&graph, allocators, environment) {
        control.fail(error);
    }
    mesh.leave();
    Ok(())
}

/// Runs this process's workers to their end.
fn work(
    graph: &JobGraph,
    builders: Vec<AllocatorBuilder>,
    environment: &Environment,
) -> Result<()> {
    let run = |builder| {
        environment.control.listen();
        let allocator = match builder {
            AllocatorBuilder::Thread(_) => Allocator::Thread(Default::default()),
            AllocatorBuilder::Process(builder) => Allocator::Process(builder.build()),
            AllocatorBuilder::Tcp(builder) => Allocator::Tcp(builder.build()),
        };
        let mut worker = JobWorker::new(graph, allocator, environment.clone());
        while worker.step(true) {}
    };
    thread::scope(|scope| {
        let spawn = |(index, builder)| {
            let thread =
                thread::Builder::new().name(format!("worker-{index}")).stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, move || run(builder)).map_err(cannot_spawn)
        };
        let workers: Vec<_> = builders.into_iter().enumerate().map(spawn).collect::<Result<_>>()?;
        let ends: Vec<_> = workers.into_iter().map(|worker| worker.join().is_ok()).collect();
        if ends.contains(&false) {
            Err(Error::internal("a worker panicked as it ended"))
        } else {
            Ok(())
        }
    })
}
