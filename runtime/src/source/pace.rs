//! Sizes a source's batches by how fast they are consumed.
//!
//! A barrier queues behind the batches that credits let into the dataflow. If each holds about ten
//! milliseconds of work, a checkpoint stays short however slow the sink is. But a slow network looks
//! like a slow sink, and smaller batches only make it slower: so a cut that costs throughput is undone.

use crate::Millis;
use crate::dataflow::WorkerScope;

const BATCH_MILLIS: u64 = 10;

/// The rate is measured over this many batches of each reader, far more than credits take up at once,
/// or else over this time.
const WINDOW_BATCHES: u64 = 64;
const WINDOW_MILLIS: Millis = 500;

pub(super) struct Pace {
    size: u64,
    least: u64,
    most: u64,
    readers: u64,
    window_start: Millis,
    batches: u64,
    amount: u64,
    /// The size and the rate before the last window, if the size was cut for it.
    before_cut: Option<(u64, u64)>,
}

impl Pace {
    /// Sizes of up to `most` bytes or rows. Without periodic checkpoints they are always `most`.
    pub fn new(worker: &WorkerScope, most: u64, readers: usize) -> Self {
        let is_paced = worker.config.checkpoints.interval.is_some();
        let (size, least) =
            if is_paced { (most.div_ceil(128), most.div_ceil(4096)) } else { (most, most) };
        Self::between(size, least, most, readers as u64, worker.clock.now().as_millis() as Millis)
    }

    fn between(size: u64, least: u64, most: u64, readers: u64, window_start: Millis) -> Self {
        Self { size, least, most, readers, window_start, batches: 0, amount: 0, before_cut: None }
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
            self.size = self.next_size(fitting).clamp(self.least, self.most);
            (self.window_start, self.batches, self.amount) = (now, 0, 0);
        }
    }

    /// `fitting` is what one reader has just got through in a batch's time.
    fn next_size(&mut self, fitting: u64) -> u64 {
        match self.before_cut.take() {
            // The rate fell by more than the square root of the cut, so it follows the size.
            Some((size, rate))
                if u128::from(fitting).pow(2) * u128::from(size)
                    < u128::from(rate).pow(2) * u128::from(self.size) =>
            {
                2 * size
            }
            _ if fitting < self.size / 2 && self.size > self.least => {
                self.before_cut = Some((self.size, fitting));
                fitting
            }
            _ => fitting.clamp(self.size, 4 * self.size),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The mean size of the later batches, when one of a given size takes `millis`.
    fn settled_size(millis: impl Fn(u64) -> u64) -> u64 {
        let (mut pace, mut now) = (Pace::between(8 << 10, 256, 1 << 20, 1, 0), 0);
        let mut emit = |_| {
            let size = pace.size();
            now += millis(size) as Millis;
            pace.emitted(size, now);
            size
        };
        (0..2000).map(&mut emit).collect::<Vec<_>>()[1000..].iter().sum::<u64>() / 1000
    }

    #[test]
    fn batches_shrink_for_a_slow_sink_but_not_for_a_slow_network() {
        assert_eq!(settled_size(|_| 1), 1 << 20);
        assert!((500..=2000).contains(&settled_size(|size| size / 100)));
        assert!(settled_size(|_| 50) > 1 << 18);
    }
}
