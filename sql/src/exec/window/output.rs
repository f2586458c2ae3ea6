//! Builds the rows of windows that have closed.

use arrow::array::{ArrayRef, BooleanArray};
use tidelink_runtime::state::{Keys, Slot};
use tidelink_runtime::{Batch, Context, Millis, Result};
use tidelink_table::{Changes, row};

use super::Windowed;
use crate::exec::aggregate::Accumulators;

/// The aggregates of some windows.
pub(super) struct Finished {
    aggregates: Vec<ArrayRef>,
    /// Which of them still have rows, if the input takes rows back.
    has_rows: Option<BooleanArray>,
}

impl Windowed {
    pub(super) fn finish(&self, accumulators: &Accumulators, slots: &[Slot]) -> Result<Finished> {
        let has_rows = || slots.iter().map(|&slot| accumulators.has_rows(slot)).collect();
        let has_rows = self.aggregation.retracts.then(has_rows);
        Ok(Finished { aggregates: accumulators.finish(slots)?, has_rows })
    }

    /// One row for each of `keys` that has rows, with its window's bounds and its aggregates.
    pub(super) fn results(
        &self,
        keys: &Keys,
        (starts, ends): (Vec<Millis>, Vec<Millis>),
        Finished { aggregates, has_rows }: Finished,
        context: &Context<'_, Changes>,
    ) -> Result<Changes> {
        let key = |(&end, &hash)| context.fired_key(self.clock.closing_time(end), hash);
        let order = self.ordered_output.then(|| ends.iter().zip(keys.hashes()).map(key).collect());
        let mut columns = row::decode(keys.packed().iter(), &self.key_types)?;
        columns.extend(self.clock.columns(starts, ends));
        columns.extend(aggregates);
        let mut results = Changes::inserts(columns, keys.packed().len());
        results.set_order(order.unwrap_or_default());
        match has_rows {
            Some(has_rows) => results.filter(&has_rows),
            None => Ok(results),
        }
    }
}
