//! `GROUP BY` without a window. Each batch gives at most one change for each group that it touched,
//! unless the consumer's answer depends on the changes in between.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::compute::interleave;
use hashbrown::HashMap;
use tidelink_runtime::state::{Field, KeyedState, Namespace, Slot, StateRef};
use tidelink_runtime::{Batch, Context, Error, Millis, Operator, Result, Setup};
use tidelink_table::{Changes, RowKind, row, take_columns};

use super::aggregate::{Accumulators, Aggregation};
use super::expiry::Expiry;
use super::keys_of;

const BEFORE: usize = 0;
const AFTER: usize = 1;

/// `BEFORE` or `AFTER`, and a position among those results.
type Origin = (usize, usize);

#[derive(Clone)]
pub(crate) struct GroupSpec {
    pub keys: Vec<usize>,
    pub key_fields: Vec<Field>,
    pub aggregation: Arc<Aggregation>,
    /// Whether each row's changes are given, and not only what a batch amounts to.
    pub row_by_row: bool,
    pub ttl: Option<Millis>,
}

/// Gives the keys and then the aggregates.
pub(crate) struct GroupAggregate {
    spec: GroupSpec,
    groups: KeyedState<Accumulators>,
    expiry: Expiry,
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
    pub fn new(spec: GroupSpec, setup: &mut Setup) -> Result<Self> {
        let (schema, aggregation) =
            (spec.aggregation.schema(&spec.key_fields)?, Arc::clone(&spec.aggregation));
        Ok(Self {
            groups: setup.keyed_state("groups", schema, move || Accumulators::new(&aggregation))?,
            expiry: Expiry::new(spec.ttl, &spec.key_fields, setup)?,
            spec,
        })
    }

    /// Leaves out what is taken back from a group that has expired.
    fn without_orphans(&mut self, batch: Changes) -> Result<Changes> {
        let keys = keys_of(&batch, &self.spec.keys)?;
        let (mut slots, accumulators) = self.groups.entries(Namespace::default(), &keys)?;
        let kept: BooleanArray =
            rows_after(accumulators, &slots, &batch).map(|rows| Some(rows >= 0)).collect();
        slots.retain(|&slot| !accumulators.has_rows(slot));
        self.groups.remove(Namespace::default(), &slots)?;
        batch.filter(&kept)
    }
}

/// How many rows the group of each row will have just after it. A group that has none stays so
/// when a row is taken back, and gives -1.
fn rows_after(
    accumulators: &Accumulators,
    slots: &[Slot],
    batch: &Changes,
) -> impl Iterator<Item = i64> {
    let mut counts: HashMap<Slot, i64> = HashMap::new();
    slots.iter().enumerate().map(move |(row, &slot)| {
        let count = counts.entry(slot).or_insert_with(|| accumulators.rows(slot));
        *count = (*count).max(0) + if batch.kind(row).adds() { 1 } else { -1 };
        *count
    })
}

/// The distinct `slots`, and the last row of each, in the order of those rows.
pub(super) fn touched(slots: &[Slot]) -> (Vec<Slot>, Vec<u32>) {
    let last_rows: HashMap<Slot, u32> = slots.iter().copied().zip(0..).collect();
    let mut touched: Vec<_> = last_rows.into_iter().collect();
    touched.sort_unstable_by_key(|&(_, row)| row);
    touched.into_iter().unzip()
}

/// For each row, where the result of its group just before it is. `groups` are those before the batch.
fn predecessors(slots: &[Slot], groups: &[Slot]) -> Vec<Origin> {
    let mut latest: HashMap<Slot, Origin> =
        groups.iter().enumerate().map(|(group, &slot)| (slot, (BEFORE, group))).collect();
    slots.iter().enumerate().filter_map(|(row, &slot)| latest.insert(slot, (AFTER, row))).collect()
}

/// The changes that lead to each result `AFTER` from its predecessor, each as its kind, its origin and
/// the position of that result. With `repeats`, an update is given even if it changes nothing.
fn changes(
    results: [&Results; 2],
    predecessors: &[Origin],
    repeats: bool,
) -> Result<Vec<(RowKind, Origin, usize)>> {
    let encode = |side: usize| row::encode(&results[side].columns, results[side].exist.len());
    let (encoded, mut changes) = ([encode(BEFORE)?, encode(AFTER)?], Vec::new());
    for (position, &old) in predecessors.iter().enumerate() {
        let (new, mut give) =
            ((AFTER, position), |kind, origin| changes.push((kind, origin, position)));
        match (results[old.0].exist[old.1], results[AFTER].exist[position]) {
            (false, true) => give(RowKind::Insert, new),
            (true, false) => give(RowKind::Delete, old),
            (true, true)
                if repeats || encoded[old.0].get(old.1) != encoded[AFTER].get(position) =>
            {
                give(RowKind::UpdateBefore, old);
                give(RowKind::UpdateAfter, new);
            }
            _ => {}
        }
    }
    Ok(changes)
}

impl Operator for GroupAggregate {
    type In = Changes;
    type Out = Changes;

    fn process(
        &mut self,
        _: usize,
        mut batch: Changes,
        context: &mut Context<'_, Changes>,
    ) -> Result<()> {
        self.expiry.sweep(&mut self.groups, context)?;
        if self.expiry.is_on() && self.spec.aggregation.retracts {
            batch = self.without_orphans(batch)?;
        }
        let keys = keys_of(&batch, &self.spec.keys)?;
        let (slots, accumulators) = self.groups.entries(Namespace::default(), &keys)?;
        let (mut groups, last_rows) = touched(&slots);
        self.expiry.renew(&keys, last_rows.iter().map(|&row| row as usize), context)?;
        let before = Results::of(accumulators, &groups)?;
        let (after, predecessors, rows) = if self.spec.row_by_row {
            let exist = rows_after(accumulators, &slots, &batch).map(|rows| rows > 0).collect();
            let after = Results { exist, columns: accumulators.running(&slots, &batch)? };
            (after, predecessors(&slots, &groups), (0..slots.len() as u32).collect())
        } else {
            accumulators.absorb(&slots, &batch)?;
            let predecessors = (0..groups.len()).map(|group| (BEFORE, group)).collect();
            (Results::of(accumulators, &groups)?, predecessors, last_rows)
        };
        groups.retain(|&slot| !accumulators.has_rows(slot));
        self.groups.remove(Namespace::default(), &groups)?;

        // Under a TTL, updates that change nothing keep the state downstream alive.
        let changes = changes([&before, &after], &predecessors, self.expiry.is_on())?;
        let causes: Vec<u32> = changes.iter().map(|&(_, _, position)| rows[position]).collect();
        let (kinds, origins): (Vec<_>, Vec<_>) =
            changes.into_iter().map(|(kind, origin, _)| (kind, origin)).unzip();
        let mut columns = take_columns(&batch.select(&self.spec.keys), &causes)?;
        for (old, new) in before.columns.iter().zip(&after.columns) {
            columns.push(interleave(&[old, new], &origins).map_err(Error::internal)?);
        }
        let mut output = Changes::of_kinds(columns, kinds);
        output.set_order(batch.order().pick(causes.iter().map(|&row| row as usize)));
        context.emit(output)
    }

    fn on_wake(&mut self, context: &mut Context<'_, Changes>) -> Result<()> {
        self.expiry.sweep(&mut self.groups, context)
    }

    fn state(&mut self) -> Vec<StateRef<'_>> {
        self.expiry.states_with([self.groups.as_state()])
    }
}
