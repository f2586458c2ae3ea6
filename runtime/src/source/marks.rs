//! A split's watermark, which advances record by record, and the order keys that follow from it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Batch, Millis, OrderKey, Result};

/// Gives records their event time as they are read, before any filter.
pub trait EventTime<B>: Send + Sync {
    /// Returns the same records, perhaps with more fields, and their times.
    fn assign(&self, batch: B) -> Result<(B, Marks)>;
}

/// The times of a batch, one of each kind per record.
#[derive(Default)]
pub struct Marks {
    /// The record's event time.
    pub timestamps: Vec<Millis>,
    /// The watermark that follows the record, if it is higher than the one before.
    pub watermarks: Vec<Millis>,
}

impl Marks {
    pub(super) fn of<B>(event_time: &Option<Arc<dyn EventTime<B>>>, batch: B) -> Result<(B, Self)> {
        match event_time {
            Some(event_time) => event_time.assign(batch),
            None => Ok((batch, Self::default())),
        }
    }

    pub(super) fn highest_watermark(&self) -> Millis {
        self.watermarks.iter().copied().max().unwrap_or(Millis::MIN)
    }

    /// The watermark under which each record is read. It never ends.
    fn read_under(&self, first: Millis) -> impl Iterator<Item = Millis> {
        let candidates = self.watermarks.iter().copied().chain(std::iter::repeat(Millis::MIN));
        candidates.scan(first, |current, next| Some(std::mem::replace(current, next.max(*current))))
    }
}

/// Which batches of a source carry order keys.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum KeyPolicy {
    Never,
    /// Those with a record at or behind its watermark, since no other record can be late.
    WhenBehind,
    Always,
}

/// How far a split has been read.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize, Deserialize)]
pub(super) struct Position {
    pub split: u32,
    pub watermark: Millis,
    pub rows: u64,
}

impl Position {
    pub fn start(split: u32, watermark: Millis) -> Self {
        Self { split, watermark, rows: 0 }
    }

    pub fn advance(&mut self, rows: usize, highest_watermark: Millis) {
        self.rows += rows as u64;
        self.watermark = self.watermark.max(highest_watermark);
    }

    /// What the split promises of its remaining records. Unless all have keys it is only the
    /// watermark, so that the frontier moves no more often than it must.
    pub fn bound(&self, node: usize, policy: KeyPolicy) -> OrderKey {
        match policy {
            KeyPolicy::Always => OrderKey::read(self.watermark, node, self.split, self.rows),
            _ => OrderKey::watermark(self.watermark),
        }
    }

    /// Gives keys to `batch`, which was read from here on, if `policy` asks for them.
    pub fn key<B: Batch>(&self, batch: &mut B, marks: &Marks, node: usize, policy: KeyPolicy) {
        let is_behind = |(&timestamp, watermark): (&Millis, Millis)| timestamp <= watermark;
        let wanted = match policy {
            KeyPolicy::Never => false,
            KeyPolicy::WhenBehind => {
                marks.timestamps.iter().zip(marks.read_under(self.watermark)).any(is_behind)
            }
            KeyPolicy::Always => true,
        };
        if wanted {
            let mut watermarks = marks.read_under(self.watermark);
            let key =
                |row| OrderKey::read(watermarks.next().unwrap_or_default(), node, self.split, row);
            batch.set_order((self.rows..self.rows + batch.len() as u64).map(key).collect());
        }
    }
}
