//! The state of a session aggregate.

use std::sync::Arc;

use tidelink_operators::window::{Session, Sessions};
use tidelink_runtime::state::{Columns, Packed, Slot, StoredColumns};
use tidelink_runtime::{Error, Millis, Result};
use tidelink_table::Changes;

use crate::exec::aggregate::{Accumulators, Aggregation};

/// Each key's sessions, whose contents are slots of the accumulators.
pub(super) struct SessionColumns {
    pub sessions: Vec<Sessions<Slot>>,
    pub accumulators: Accumulators,
    pub pool: SlotPool,
}

/// Hands out the accumulators' slots. The first is never handed out: late rows go there.
pub(super) struct SlotPool {
    count: Slot,
    free: Vec<Slot>,
}

pub(super) const DISCARDED: Slot = 0;

impl SlotPool {
    pub fn take(&mut self) -> Slot {
        self.free.pop().unwrap_or_else(|| {
            self.count += 1;
            self.count - 1
        })
    }
}

impl SessionColumns {
    pub fn new(aggregation: &Arc<Aggregation>) -> Self {
        let pool = SlotPool { count: DISCARDED + 1, free: Vec::new() };
        Self { sessions: Vec::new(), accumulators: Accumulators::new(aggregation), pool }
    }

    /// Adds the rows of `batch` that end before `end` to their `targets`, and empties that.
    pub fn absorb(&mut self, targets: &mut Vec<Slot>, batch: &Changes, end: usize) -> Result<()> {
        self.accumulators.grow(self.pool.count as usize);
        self.accumulators.absorb(targets, &batch.slice(end - targets.len(), targets.len()))?;
        self.accumulators.reset(&[DISCARDED]);
        targets.clear();
        Ok(())
    }

    pub fn release(&mut self, contents: &[Slot]) {
        self.accumulators.reset(contents);
        self.pool.free.extend(contents);
    }
}

impl Columns for SessionColumns {
    fn grow(&mut self, slots: usize) {
        self.sessions.grow(slots);
    }

    fn reset(&mut self, slots: &[Slot]) {
        let sessions = slots.iter().flat_map(|&slot| self.sessions[slot as usize].as_slice());
        self.release(&sessions.map(|session| session.contents).collect::<Vec<_>>());
        self.sessions.reset(slots);
    }
}

/// A key's value is a zero byte, and then for each session its start, its end and the length of its
/// accumulators, each in 8 little-endian bytes, followed by the accumulators.
impl StoredColumns for SessionColumns {
    fn encode(&self, slots: &[Slot]) -> Result<Packed> {
        let of_key = |&slot: &Slot| self.sessions[slot as usize].as_slice();
        let contents: Vec<_> =
            slots.iter().flat_map(of_key).map(|session| session.contents).collect();
        let encoded = self.accumulators.encode(&contents)?;
        let (mut encoded, mut values, mut value) = (encoded.iter(), Packed::default(), vec![0]);
        for sessions in slots.iter().map(of_key) {
            value.truncate(1);
            for (session, accumulators) in sessions.iter().zip(&mut encoded) {
                value.extend(
                    [session.start, session.end, accumulators.len() as i64]
                        .into_iter()
                        .flat_map(i64::to_le_bytes),
                );
                value.extend_from_slice(accumulators);
            }
            values.push(&value);
        }
        Ok(values)
    }

    fn decode(&mut self, slots: &[Slot], values: &Packed) -> Result<()> {
        let (mut contents, mut encoded) = (Vec::new(), Packed::default());
        for (&slot, value) in slots.iter().zip(values.iter()) {
            let mut rest = value.get(1..).unwrap_or_default();
            let sessions = std::iter::from_fn(|| {
                let mut number =
                    || Some(Millis::from_le_bytes(*rest.split_off(..8)?.first_chunk()?));
                let (start, end, length) = (number()?, number()?, number()?);
                encoded.push(rest.split_off(..length as usize)?);
                Some(Session { start, end, contents: *contents.push_mut(self.pool.take()) })
            });
            self.sessions[slot as usize] = sessions.collect();
            if !rest.is_empty() {
                return Err(Error::internal("a stored session is malformed"));
            }
        }
        self.accumulators.grow(self.pool.count as usize);
        self.accumulators.decode(&contents, &encoded)
    }
}
