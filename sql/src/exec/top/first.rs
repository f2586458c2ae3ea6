//! The first rows of each key to arrive: `LIMIT`, and deduplication by processing time.
//!
//! No later row can displace them, so it only appends, and remembers no more than a count.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use tidelink_runtime::state::{Field, KeyedState, Namespace, Schema, StateRef};
use tidelink_runtime::{Context, Millis, Operator, Result, Setup};
use tidelink_table::Changes;

use crate::exec::expiry::Expiry;
use crate::exec::{appended, keys_of};

/// Gives the input's columns and the row number.
pub(crate) struct FirstRows {
    keys: Vec<usize>,
    limit: u64,
    counts: KeyedState<Vec<u64>>,
    expiry: Expiry,
}

impl FirstRows {
    pub fn new(
        (keys, key_fields): (Vec<usize>, &[Field]),
        limit: usize,
        ttl: Option<Millis>,
        setup: &mut Setup,
    ) -> Result<Self> {
        let schema = Schema { key: key_fields.to_vec(), ..Schema::serde() };
        Ok(Self {
            keys,
            limit: limit as u64,
            counts: setup.keyed_state("counts", schema, Vec::new)?,
            expiry: Expiry::new(ttl, key_fields, setup)?,
        })
    }
}

impl Operator for FirstRows {
    type In = Changes;
    type Out = Changes;

    fn process(
        &mut self,
        _: usize,
        batch: Changes,
        context: &mut Context<'_, Changes>,
    ) -> Result<()> {
        self.expiry.sweep(&mut self.counts, context)?;
        let keys = keys_of(&batch, &self.keys)?;
        let (slots, counts) = self.counts.entries(Namespace::default(), &keys)?;
        let (mut rows, mut numbers) = (Vec::new(), Vec::new());
        for (slot, row) in slots.into_iter().zip(0..) {
            let count = &mut counts[slot as usize];
            if *count < self.limit {
                *count += 1;
                rows.push(row);
                numbers.push(*count as i64);
            }
        }
        // A duplicate is only read, and so does not keep its key alive.
        self.expiry.renew(&keys, rows.iter().map(|&row| row as usize), context)?;
        let numbers: ArrayRef = Arc::new(Int64Array::from(numbers));
        context.emit(appended(batch.take(&rows)?, [numbers]))
    }

    fn on_wake(&mut self, context: &mut Context<'_, Changes>) -> Result<()> {
        self.expiry.sweep(&mut self.counts, context)
    }

    fn state(&mut self) -> Vec<StateRef<'_>> {
        self.expiry.states_with([self.counts.as_state()])
    }
}
