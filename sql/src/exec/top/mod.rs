//! Top-N without a window, and with it keeping the last row, `ORDER BY ... LIMIT`, and `OVER` by an
//! ordinary column.
//!
//! What has been emitted for a partition always amounts to the first rows of its ranking. So a change
//! is the difference between two listings, and nothing else needs to be remembered.

mod first;
mod ranking;
mod revisions;

use std::sync::Arc;

use arrow::compute::SortOptions;
use arrow::datatypes::DataType;
use hashbrown::HashMap;
use tidelink_runtime::state::{KeyedState, Namespace, Schema, Slot, StateRef};
use tidelink_runtime::{
    Batch, Context, Firing, JobGraph, Millis, NodeOptions, Operator, OrderKey, Result, Setup,
    Stream,
};
use tidelink_table::{Changes, row, take_columns};

pub(crate) use first::FirstRows;
pub(crate) use ranking::Rules;

use self::ranking::{Entry, Long, Ranking, Rankings, Short};
use self::revisions::{Revision, Revisions};
use super::aggregate::Aggregation;
use super::expiry::Expiry;
use super::{by_key, keys_of};

/// The rest of a batch waits once the listings of its revisions take this much.
const BURST_BYTES: usize = 4 << 20;

/// Gives the kept columns, then the running aggregates, then the row number.
#[derive(Clone)]
pub(crate) struct TopSpec {
    pub keys: Vec<usize>,
    pub sorted_by: Vec<usize>,
    pub orders: Vec<SortOptions>,
    pub kept: Vec<usize>,
    /// Of the kept columns.
    pub types: Vec<DataType>,
    pub schema: Schema,
    /// Its limit is at least 1.
    pub rules: Rules,
    pub numbered: bool,
    /// Whether a sink may know the rows by another key than their place.
    pub input_has_key: bool,
    pub running: Option<Running>,
    /// Whether each row's changes are given, and not only what a batch amounts to.
    pub row_by_row: bool,
    pub ttl: Option<Millis>,
}

/// Aggregates of the kept columns, over the rows from the first place up to each row.
#[derive(Clone)]
pub(crate) struct Running {
    pub aggregation: Arc<Aggregation>,
    /// Whether the later rows that tie count too.
    pub includes_peers: bool,
}

impl TopSpec {
    pub fn add_to(
        self,
        graph: &mut JobGraph,
        options: NodeOptions,
        input: Stream<Changes>,
    ) -> Stream<Changes> {
        let inputs = vec![(input, by_key(self.keys.clone()))];
        if self.rules.retracts || self.rules.limit > Short::LONGEST {
            graph.operator(options, inputs, move |setup| TopN::<Long>::new(self.clone(), setup))
        } else {
            graph.operator(options, inputs, move |setup| TopN::<Short>::new(self.clone(), setup))
        }
    }
}

struct TopN<R> {
    spec: TopSpec,
    rankings: KeyedState<Rankings<R>>,
    expiry: Expiry,
    /// The rows of a batch that wait for room in the outputs, and a key that none is below.
    unfinished: Option<(Changes, OrderKey)>,
}

impl<R: Ranking> TopN<R> {
    fn new(spec: TopSpec, setup: &mut Setup) -> Result<Self> {
        let rules = spec.rules;
        let columns = move || Rankings { all: Vec::new(), rules };
        Ok(Self {
            rankings: setup.keyed_state("rankings", spec.schema.clone(), columns)?,
            expiry: Expiry::new(spec.ttl, &spec.schema.key, setup)?,
            spec,
            unfinished: None,
        })
    }

    /// Applies the rows of `batch` until a burst is full. Returns how many those were.
    fn apply(&mut self, batch: &Changes, context: &mut Context<'_, Changes>) -> Result<usize> {
        self.expiry.sweep(&mut self.rankings, context)?;
        let (spec, rules) = (&self.spec, self.spec.rules);
        let keys = keys_of(batch, &spec.keys)?;
        let sort_keys =
            row::encode_sorted(&batch.select(&spec.sorted_by), &spec.orders, batch.len())?;
        let (mut slots, Rankings { all, .. }) =
            self.rankings.entries(Namespace::default(), &keys)?;
        // Most rows miss the top, and are never encoded.
        let admits = |&row: &u32| {
            all[slots[row as usize] as usize].admits(sort_keys.get(row as usize), rules)
        };
        let candidates: Vec<u32> = (0..batch.len() as u32).filter(admits).collect();
        let mut kept = batch.select(&spec.kept);
        if candidates.len() < batch.len() {
            kept = take_columns(&kept, &candidates)?;
        }
        let rows = row::encode(&kept, candidates.len())?;

        let (mut revisions, mut applied) = (Revisions::default(), batch.len());
        let Revisions { listings, list } = &mut revisions;
        let listed = |ranking: &R, listings: &mut Vec<u8>| {
            let start = listings.len();
            ranking.list(rules.limit, listings);
            start..listings.len()
        };
        let mut open: HashMap<Slot, usize> = HashMap::new();
        for (&cause, row) in candidates.iter().zip(rows.iter()) {
            let (cause, slot) = (cause as usize, slots[cause as usize]);
            let (ranking, entry) =
                (&mut all[slot as usize], Entry { sort_key: sort_keys.get(cause), row });
            if !ranking.admits(entry.sort_key, rules) {
                continue;
            }
            let revision = match open.get(&slot) {
                Some(&revision) => &mut list[revision],
                None if listings.len() >= BURST_BYTES => {
                    applied = cause;
                    break;
                }
                None => {
                    open.extend((!spec.row_by_row).then_some((slot, list.len())));
                    let before = listed(ranking, listings);
                    list.push_mut(Revision { before, after: 0..0, cause })
                }
            };
            revision.cause = cause;
            match batch.kind(cause).adds() {
                true => ranking.add(entry, rules),
                false => ranking.retract(entry),
            }
            if spec.row_by_row {
                revision.after = listed(ranking, listings);
            }
        }
        for revision in list.iter_mut().filter(|_| !spec.row_by_row) {
            revision.after = listed(&all[slots[revision.cause] as usize], listings);
        }
        slots.retain(|&slot| all[slot as usize].is_empty());
        self.rankings.remove(Namespace::default(), &slots)?;
        self.expiry.renew(&keys, list.iter().map(|revision| revision.cause), context)?;
        context.emit(revisions.changes(spec, batch.order())?)?;
        Ok(applied)
    }
}

impl<R: Ranking> Operator for TopN<R> {
    type In = Changes;
    type Out = Changes;

    fn process(
        &mut self,
        _: usize,
        batch: Changes,
        context: &mut Context<'_, Changes>,
    ) -> Result<()> {
        let applied = self.apply(&batch, context)?;
        let rest = batch.len() - applied;
        self.unfinished = (rest > 0).then(|| (batch.slice(applied, rest), context.bound()));
        Ok(())
    }

    fn resume(&mut self, context: &mut Context<'_, Changes>) -> Result<Firing> {
        while let Some((batch, hold)) = self.unfinished.take_if(|_| !context.is_full()) {
            let applied = self.apply(&batch, context)?;
            let rest = batch.len() - applied;
            self.unfinished = (rest > 0).then(|| (batch.slice(applied, rest), hold));
        }
        Ok(if self.unfinished.is_some() { Firing::Paused } else { Firing::Done })
    }

    fn before_barrier(&mut self, context: &mut Context<'_, Changes>) -> Result<Firing> {
        self.resume(context)
    }

    fn hold(&self) -> OrderKey {
        self.unfinished.as_ref().map_or(OrderKey::END, |(_, hold)| *hold)
    }

    fn on_wake(&mut self, context: &mut Context<'_, Changes>) -> Result<()> {
        self.expiry.sweep(&mut self.rankings, context)
    }

    fn state(&mut self) -> Vec<StateRef<'_>> {
        self.expiry.states_with([self.rankings.as_state()])
    }
}
