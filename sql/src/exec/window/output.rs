//! Builds the rows of windows that have closed.

use arrow::array::ArrayRef;
use tidelink_runtime::state::Keys;
use tidelink_runtime::{Batch, Context, Millis, Result};
use tidelink_table::{Changes, row};

use super::Windowed;

impl Windowed {
    /// One row for each of `keys`, with its window's bounds and its aggregates.
    pub(super) fn results(
        &self,
        keys: &Keys,
        (starts, ends): (Vec<Millis>, Vec<Millis>),
        aggregates: Vec<ArrayRef>,
        context: &Context<'_, Changes>,
    ) -> Result<Changes> {
        let key = |(&end, &hash)| context.fired_key(self.clock.closing_time(end), hash);
        let order = self.ordered_output.then(|| ends.iter().zip(keys.hashes()).map(key).collect());
        let mut columns = row::decode(keys.packed().iter(), &self.key_types)?;
        columns.extend(self.clock.columns(starts, ends));
        columns.extend(aggregates);
        let mut results = Changes::inserts(columns, keys.packed().len());
        results.set_order(order.unwrap_or_default());
        Ok(results)
    }
}
