//! Some rows that have come due, as the changes that they make to their frames.
//!
//! The rows of all keys are decoded at once, and the accumulators run through them as through any
//! changelog. Each output then picks its own row, and the results after the last row of its frame.

use arrow::array::ArrayRef;
use tidelink_runtime::state::{Packed, Slot};
use tidelink_runtime::{Millis, Result};
use tidelink_table::{Changes, RowKind, row, take_columns};

use super::timeline::{Entry, Timeline};
use super::{Frame, OverSpec, Purpose};
use crate::exec::aggregate::Accumulators;

#[derive(Default)]
pub(super) struct Round {
    rows: Packed,
    kinds: Vec<RowKind>,
    slots: Vec<Slot>,
    /// For each output, the change that is its row, and the one that completes its frame.
    outputs: Vec<u32>,
    ends: Vec<u32>,
}

impl Round {
    pub fn changes(&self) -> usize {
        self.kinds.len()
    }

    pub fn outputs(&self) -> usize {
        self.outputs.len()
    }

    fn push(&mut self, row: &[u8], slot: Slot, kind: RowKind) {
        self.rows.push(row);
        self.slots.push(slot);
        self.kinds.push(kind);
    }

    /// Takes the next row of `timeline` and all that are level with it, if they are due at
    /// `watermark`. Returns when they came due.
    pub fn take_next(
        &mut self,
        (timeline, slot): (&mut Timeline, Slot),
        watermark: Millis,
        spec: &OverSpec,
    ) -> Option<Millis> {
        let Entry { moment, cleared, .. } = timeline.next()?;
        if moment.due > watermark {
            return None;
        }
        let frame = spec.frame();
        let has_left = |timeline: &Timeline, oldest: &Entry| match frame {
            _ if timeline.framed == 0 => false,
            Frame::Rows(Some(preceding)) => timeline.framed as u64 > preceding,
            Frame::Range(Some(length)) => {
                moment.time.saturating_sub(oldest.moment.time) > length || oldest.cleared != cleared
            }
            _ => false,
        };
        while let Some(entry) = timeline.next().filter(|entry| entry.moment == moment) {
            while let Some(oldest) = timeline.oldest().filter(|oldest| has_left(timeline, oldest)) {
                self.push(timeline.row(oldest), slot, RowKind::Delete);
                timeline.drop_oldest();
            }
            self.outputs.push(self.changes() as u32);
            self.push(timeline.row(entry), slot, RowKind::Insert);
            timeline.advance();
            if !frame.is_bounded() {
                timeline.drop_oldest();
            }
            if let Frame::Rows(_) = frame {
                self.ends.push(self.changes() as u32 - 1);
            }
        }
        self.ends.resize(self.outputs.len(), self.changes() as u32 - 1);
        Some(moment.due)
    }

    /// The rows, each followed by its aggregates.
    pub fn finish(mut self, spec: &OverSpec, accumulators: &mut Accumulators) -> Result<Changes> {
        let changes = Changes::of_kinds(row::decode(self.rows.iter(), &spec.types)?, self.kinds);
        let mut results: Vec<ArrayRef> = Vec::new();
        match &spec.purpose {
            Purpose::Aggregate(_) => {
                results = take_columns(&accumulators.running(&self.slots, &changes)?, &self.ends)?;
            }
            Purpose::Sort(columns, orders) if !columns.is_empty() => {
                let keys = row::encode_sorted(&changes.select(columns), orders, self.slots.len())?;
                let ends = &self.ends;
                self.outputs.sort_by_key(|&row| (ends[row as usize], keys.get(row as usize)));
            }
            Purpose::Sort(..) | Purpose::KeepFirst => {}
        }
        let mut columns = take_columns(changes.columns(), &self.outputs)?;
        columns.extend(results);
        Ok(Changes::inserts(columns, self.outputs.len()))
    }
}
