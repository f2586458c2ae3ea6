//! Sizes a source's batches by how fast they are consumed.
//!
//! A barrier queues behind the batches that credits let into the dataflow. If each holds about ten
//! milliseconds of work, a checkpoint stays short however slow the sink is.

use crate::Millis;
use crate::dataflow::WorkerScope;

const BATCH_MILLIS: u64 = 10;

/// The rate is measured over this many batches of each reader, far more than credits take up at once,
/// or else over this time.
const WINDOW_BATCHES: u64 = 32;
const WINDOW_MILLIS: Millis = 500;

pub(super) struct Pace {
    size: u64,
    least: u64,
    most: u64,
    readers: u64,
    window_start: Millis,
    batches: u64,
    amount: u64,
}

impl Pace {
    /// Sizes of up to `most` bytes or rows. Without periodic checkpoints they are always `most`.
    pub fn new(worker: &WorkerScope, most: u64, readers: usize) -> Self {
        let is_paced = worker.config.checkpoints.interval.is_some();
        let (size, least) =
            if is_paced { (most.div_ceil(128), most.div_ceil(4096)) } else { (most, most) };
        let window_start = worker.clock.now().as_millis() as Millis;
        Self { size, least, most, readers: readers as u64, window_start, batches: 0, amount: 0 }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Notes that a batch of `amount` bytes or rows has left.
    pub fn emitted(&mut self, amount: u64, now: Millis) {
        self.batches += 1;
        self.amount += amount;
        let elapsed = now - self.window_start;
        if self.batches >= WINDOW_BATCHES * self.readers || elapsed >= WINDOW_MILLIS {
            let fitting = self.amount * BATCH_MILLIS / (elapsed.max(1) as u64 * self.readers);
            self.size = fitting.min(4 * self.size).clamp(self.least, self.most);
            (self.window_start, self.batches, self.amount) = (now, 0, 0);
        }
    }
}
