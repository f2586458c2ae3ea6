//! Runs all workers of a job on the calling thread, in an order that a seed decides.
//!
//! The real driver, exchanges and progress tracking run; only the clock and the links are simulated.
//! The seed picks which worker steps next, how fast time passes, which workers share a process, and
//! which links stall for a while. The same seed gives the same run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use timely::communication::allocator::ProcessBuilder;
use timely::communication::{Allocator, Hooks};

use crate::job::{Clock, Control, Environment, JobWorker, Stop, Transport};
use crate::{Counters, Error, JobConfig, JobGraph, Result};

/// A job under a seeded schedule. Dropping it at any step is a crash of all its workers.
pub struct Simulation {
    /// Those that have not ended.
    workers: Vec<JobWorker>,
    world: Arc<World>,
    control: Arc<Control>,
    random: fastrand::Rng,
    /// A worker that is not stepped for now, as if its thread were descheduled.
    paused: usize,
}

struct World {
    micros: AtomicU64,
    threads_per_process: usize,
    /// Which links are stalled: a bit for each, by sender and receiver modulo 8.
    stalled: AtomicU64,
}

impl Clock for World {
    fn now(&self) -> Duration {
        Duration::from_micros(self.micros.load(Relaxed))
    }
}

impl Transport for World {
    fn shares_memory(&self, sender: usize, receiver: usize) -> bool {
        sender / self.threads_per_process == receiver / self.threads_per_process
    }

    fn is_open(&self, sender: usize, receiver: usize) -> bool {
        self.stalled.load(Relaxed) >> (sender % 8 * 8 + receiver % 8) & 1 == 0
    }
}

impl Simulation {
    /// Sets up `graph` on `workers` workers. The clock starts at 0.
    pub fn new(graph: &JobGraph, config: &JobConfig, workers: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let threads_per_process = random.usize(1..=workers);
        let world = Arc::new(World { micros: 0.into(), threads_per_process, stalled: 0.into() });
        let control = Arc::new(Control::default());
        let environment = Environment {
            config: config.clone(),
            control: Arc::clone(&control),
            clock: Arc::clone(&world) as _,
            transport: Arc::clone(&world) as _,
        };
        let start = |allocator| JobWorker::new(graph, allocator, environment.clone());
        let workers = allocators(workers).into_iter().map(start).collect();
        Self { workers, world, control, random, paused: usize::MAX }
    }

    /// Steps one worker. Returns whether the job goes on.
    pub fn step(&mut self) -> Result<bool> {
        let random = &mut self.random;
        self.world.micros.fetch_add(random.u64(..2_000), Relaxed);
        if random.u8(..32) == 0 {
            self.world.stalled.store(random.u64(..) & random.u64(..) & random.u64(..), Relaxed);
            self.paused = random.usize(..=2 * self.workers.len());
        }
        if let Some(next) = random.choice(0..self.workers.len()).filter(|&next| next != self.paused)
            && !self.workers[next].step(false)
        {
            self.workers.remove(next);
        }
        match self.control.cause() {
            Some(Stop::Failed(error)) => Err(error),
            _ => Ok(!self.workers.is_empty()),
        }
    }

    /// Steps until the job ends. If that takes more than `most_steps`, it counts as hung.
    pub fn run(&mut self, most_steps: usize) -> Result<Counters> {
        for _ in 0..most_steps {
            if !self.step()? {
                return Ok(self.counters());
            }
        }
        Err(Error::internal(format_args!("the job has not ended after {most_steps} steps")))
    }

    /// The job's figures so far.
    pub fn counters(&self) -> Counters {
        self.control.metrics.total()
    }
}

/// Timely's builders wait for each other, so each is built on a thread of its own and brought back.
fn allocators(workers: usize) -> Vec<Allocator> {
    struct Whole(Allocator);
    // SAFETY: an allocator is not `Send` because of its `Rc`s. In a new one, every clone of those lies
    // inside it, so they all change threads together, and the thread that built them has ended.
    unsafe impl Send for Whole {}

    let Hooks { refill, spill, .. } = Hooks::default();
    let builders = ProcessBuilder::new_typed_vector(workers, refill, spill).into_iter();
    let threads: Vec<_> = builders
        .map(|builder| thread::spawn(|| Whole(Allocator::Process(builder.build()))))
        .collect();
    threads.into_iter().map(|thread| thread.join().expect("building does not panic").0).collect()
}
