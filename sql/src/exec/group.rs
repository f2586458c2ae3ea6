//! `GROUP BY` without a window. Each batch gives at most one change for each group that it touched.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::compute::interleave;
use hashbrown::HashMap;
use tidelink_runtime::state::{Field, KeyedState, Namespace, Slot, StateRef};
use tidelink_runtime::{Batch, Context, Error, Operator, Result, Setup};
use tidelink_table::{Changes, RowKind, row, take_columns};

use super::aggregate::{Accumulators, Aggregation};
use super::keys_of;

const BEFORE: usize = 0;
const AFTER: usize = 1;

/// `BEFORE` or `AFTER`, and a group.
type Origin = (usize, usize);

/// Gives the keys and then the aggregates.
pub(crate) struct GroupAggregate {
    keys: Vec<usize>,
    groups: KeyedState<Accumulators>,
}

/// The results of some groups at one moment.
struct Results {
    exist: Vec<bool>,
    columns: Vec<ArrayRef>,
}

impl Results {
    fn of(accumulators: &Accumulators, slots: &[Slot]) -> Result<Self> {
        let exist = slots.iter().map(|&slot| accumulators.has_rows(slot)).collect();
        Ok(Self { exist, columns: accumulators.finish(slots)? })
    }
}

impl GroupAggregate {
    pub fn new(
        keys: Vec<usize>,
        key_fields: &[Field],
        aggregation: &Arc<Aggregation>,
        setup: &mut Setup,
    ) -> Result<Self> {
        let (schema, aggregation) = (aggregation.schema(key_fields)?, Arc::clone(aggregation));
        Ok(Self {
            keys,
            groups: setup.keyed_state("groups", schema, move || Accumulators::new(&aggregation))?,
        })
    }
}

/// The distinct `slots`, and the last row of each, in the order of those rows.
fn touched(slots: &[Slot]) -> (Vec<Slot>, Vec<u32>) {
    let last_rows: HashMap<Slot, u32> = slots.iter().copied().zip(0..).collect();
    let mut touched: Vec<_> = last_rows.into_iter().collect();
    touched.sort_unstable_by_key(|&(_, row)| row);
    touched.into_iter().unzip()
}

/// The changes from `before` to `after`, each as its kind, its side and its group.
fn changes(before: &Results, after: &Results) -> Result<(Vec<RowKind>, Vec<Origin>)> {
    let count = before.exist.len();
    let (old, new) = (row::encode(&before.columns, count)?, row::encode(&after.columns, count)?);
    let of_group = |group: usize| {
        let changes: &[_] = match (before.exist[group], after.exist[group]) {
            (false, true) => &[(RowKind::Insert, AFTER)],
            (true, false) => &[(RowKind::Delete, BEFORE)],
            (true, true) if old.get(group) != new.get(group) => {
                &[(RowKind::UpdateBefore, BEFORE), (RowKind::UpdateAfter, AFTER)]
            }
            _ => &[],
        };
        changes.iter().map(move |&(kind, side)| (kind, (side, group)))
    };
    Ok((0..count).flat_map(of_group).unzip())
}

impl Operator for GroupAggregate {
    type In = Changes;
    type Out = Changes;

    fn process(
        &mut self,
        _: usize,
        batch: Changes,
        context: &mut Context<'_, Changes>,
    ) -> Result<()> {
        let keys = keys_of(&batch, &self.keys)?;
        let (slots, accumulators) = self.groups.entries(Namespace::default(), &keys)?;
        let (groups, last_rows) = touched(&slots);
        let before = Results::of(accumulators, &groups)?;
        accumulators.absorb(&slots, &batch)?;
        let after = Results::of(accumulators, &groups)?;
        let emptied = groups.iter().zip(&after.exist).filter(|(_, exists)| !**exists);
        self.groups
            .remove(Namespace::default(), &emptied.map(|(slot, _)| *slot).collect::<Vec<_>>())?;

        let (kinds, origins) = changes(&before, &after)?;
        let causes: Vec<u32> = origins.iter().map(|&(_, group)| last_rows[group]).collect();
        let mut columns = take_columns(&batch.select(&self.keys), &causes)?;
        for (old, new) in before.columns.iter().zip(&after.columns) {
            columns.push(interleave(&[old, new], &origins).map_err(Error::internal)?);
        }
        let mut output = Changes::of_kinds(columns, kinds);
        output.set_order(batch.order().pick(causes.iter().map(|&row| row as usize)));
        context.emit(output)
    }

    fn state(&mut self) -> Vec<StateRef<'_>> {
        vec![self.groups.as_state()]
    }
}
