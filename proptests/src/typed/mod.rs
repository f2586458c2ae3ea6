//! Generated jobs of typed operators, which read their rows as commands to their state.

mod hoard;
mod keyed;
mod model;
pub mod tables;

use std::sync::Arc;
use std::time::Duration;

use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use tidelink_runtime::source::{EventTime, Marks, SourceOptions};
use tidelink_runtime::state::{Keys, Packed, Redistribution, Ttl};
use tidelink_runtime::{Exchange, JobGraph, Millis, NodeOptions, Records, Result, Stream};

use crate::input::Row;
use crate::sink::Store;
use crate::source::Feed;

pub type Rows = Records<Row>;

/// Two operators on the same input: one with each kind of keyed state, and one with a list.
#[derive(Clone, Copy, Debug)]
pub struct Program {
    ttl: Option<Ttl>,
    redistribution: Redistribution,
    /// Whether rows wait for their turn before the list, and so are in checkpoints themselves.
    hoards_in_order: bool,
}

pub fn programs() -> impl Strategy<Value = Program> {
    let ttl = (1..200u64, any::<bool>()).prop_map(|(millis, renewed_by_reads)| Ttl {
        duration: Duration::from_millis(millis),
        renewed_by_reads,
    });
    let redistributions =
        select(&[Redistribution::Split, Redistribution::Union, Redistribution::Broadcast][..]);
    (weighted(0.7, ttl), redistributions, any::<bool>()).prop_map(
        |(ttl, redistribution, hoards_in_order)| Program { ttl, redistribution, hoards_in_order },
    )
}

impl Program {
    pub fn graph(self, feeds: &[Arc<Feed>], store: &Store) -> JobGraph {
        let mut graph = JobGraph::default();
        let input = read(&mut graph, feeds);
        let by_key = Exchange::Hash(Arc::new(|batch: &Rows| {
            Ok(keys(batch.items.iter().map(|row| row.k)).into_hashes())
        }));
        let answers =
            graph.operator(ordered("keyed"), vec![(input.clone(), by_key)], move |setup| {
                keyed::Keyed::new(self.ttl, setup)
            });
        let exchange = match self.redistribution {
            Redistribution::Broadcast => Exchange::Broadcast,
            _ => Exchange::Rebalance,
        };
        let options = NodeOptions { ordered: self.hoards_in_order, ..NodeOptions::named("hoard") };
        let copies = graph.operator(options, vec![(input, exchange)], move |setup| {
            hoard::Hoard::new(self.redistribution, setup)
        });
        write(&mut graph, answers.union(&copies), store);
        graph
    }

    pub fn model(self, input: &[(i64, Row)]) -> Vec<Row> {
        model::answers(self.ttl, input)
            .into_iter()
            .chain(input.iter().map(|(_, row)| *row))
            .collect()
    }
}

fn ordered(name: &str) -> NodeOptions {
    NodeOptions { ordered: true, ..NodeOptions::named(name) }
}

pub fn keys(numbers: impl IntoIterator<Item = i64>) -> Keys {
    let mut packed = Packed::default();
    numbers.into_iter().for_each(|number| packed.push(&number.to_be_bytes()));
    packed.into()
}

fn numbers(keys: &Keys) -> impl Iterator<Item = i64> {
    keys.packed().iter().map(|key| i64::from_be_bytes(key.try_into().unwrap()))
}

struct Delay(i64);

impl EventTime<Rows> for Delay {
    fn assign(&self, batch: Rows, _: &mut Vec<u8>, _: Millis) -> Result<(Rows, Marks)> {
        let marks = batch.items.iter().map(|row| (row.ts, row.ts - self.0)).collect();
        Ok((batch, marks))
    }
}

pub fn read(graph: &mut JobGraph, feeds: &[Arc<Feed>]) -> Stream<Rows> {
    let source = |feed: &Arc<Feed>| {
        let options = SourceOptions {
            name: "source".to_owned(),
            parallelism: None,
            event_time: Some(Arc::new(Delay(feed.table.delay))),
            deterministic: true,
            ordered: true,
        };
        graph.source(feed.source(|rows| rows.to_vec().into()), options)
    };
    feeds.iter().map(source).reduce(|all, next| all.union(&next)).unwrap()
}

fn write(graph: &mut JobGraph, stream: Stream<Rows>, store: &Store) {
    let sink = store.sink(|batch: Rows| batch.items.into_iter().map(|row| (row, true)).collect());
    graph.sink(NodeOptions::named("sink"), stream, Exchange::Forward, sink);
}
