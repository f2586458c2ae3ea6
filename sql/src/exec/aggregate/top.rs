//! The best few rows of each group, for window Top-N and window deduplication.

use arrow::array::ArrayRef;
use arrow::compute::SortOptions;
use arrow::datatypes::DataType;
use tidelink_runtime::Result;
use tidelink_runtime::state::{Columns, KeyBuf, Slot};
use tidelink_table::{row, take_columns};

use super::bag::{self, decode_arrays};
use super::{Accumulator, Input};

struct Entry {
    sort_key: KeyBuf,
    row: Vec<u8>,
}

pub(super) struct Top {
    /// Each group's entries, best first.
    entries: Vec<Vec<Entry>>,
    orders: Vec<SortOptions>,
    limit: usize,
    later_wins_ties: bool,
    ty: DataType,
}

impl Top {
    pub fn new(
        orders: Vec<SortOptions>,
        limit: usize,
        later_wins_ties: bool,
        ty: DataType,
    ) -> Self {
        Self { entries: Vec::new(), orders, limit, later_wins_ties, ty }
    }

    /// Where a new row would go, if that is within the limit.
    fn position(&self, slot: usize, sort_key: &[u8]) -> Option<usize> {
        let stays_ahead = |entry: &Entry| match self.later_wins_ties {
            true => *entry.sort_key < *sort_key,
            false => *entry.sort_key <= *sort_key,
        };
        let entries = &self.entries[slot];
        let misses = entries.len() >= self.limit && entries.last().is_none_or(stays_ahead);
        (!misses).then(|| entries.partition_point(stays_ahead))
    }

    fn offer(&mut self, slot: usize, sort_key: &[u8], row: &[u8]) {
        let Some(position) = self.position(slot, sort_key) else { return };
        let entries = &mut self.entries[slot];
        // The entry that drops out lends its allocation.
        let full = entries.len() == self.limit;
        let mut bytes = entries.pop_if(|_| full).map(|entry| entry.row).unwrap_or_default();
        row.clone_into(&mut bytes);
        entries.insert(position, Entry { sort_key: sort_key.into(), row: bytes });
    }
}

impl Columns for Top {
    fn grow(&mut self, slots: usize) {
        self.entries.grow(slots);
    }

    fn reset(&mut self, slots: &[Slot]) {
        self.entries.reset(slots);
    }
}

impl Accumulator for Top {
    fn update(&mut self, input: Input<'_>) -> Result<()> {
        let (sorted_by, rows) = input.args.split_at(self.orders.len());
        let sort_keys = row::encode_sorted(sorted_by, &self.orders, input.slots.len())?;
        // Most rows miss the top, and are never encoded.
        let mut candidates = Vec::new();
        input.for_each(|row, slot, _| {
            candidates.extend(self.position(slot, sort_keys.get(row)).map(|_| row as u32));
        });
        let rows = row::encode(&take_columns(rows, &candidates)?, candidates.len())?;
        for (&candidate, row) in candidates.iter().zip(rows.iter()) {
            let candidate = candidate as usize;
            self.offer(input.slots[candidate] as usize, sort_keys.get(candidate), row);
        }
        Ok(())
    }

    fn export(&self, slots: &[Slot]) -> Result<ArrayRef> {
        let groups = slots.iter().map(|&slot| self.entries[slot as usize].iter());
        Ok(bag::export(groups.map(|entries| {
            entries.flat_map(|entry| [(&entry.sort_key[..], 0), (&entry.row[..], 0)])
        })))
    }

    fn merge(&mut self, slots: &[Slot], exported: &ArrayRef) -> Result<()> {
        let mut parts = bag::import(slots, exported);
        while let Some(((slot, sort_key, _), (_, row, _))) = parts.next().zip(parts.next()) {
            self.offer(slot, sort_key, row);
        }
        Ok(())
    }

    fn finish(&self, slots: &[Slot]) -> Result<ArrayRef> {
        let groups = slots.iter().map(|&slot| self.entries[slot as usize].iter());
        decode_arrays(groups.map(|entries| entries.map(|entry| &entry.row[..])), &self.ty)
    }
}
