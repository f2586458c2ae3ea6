//! An operator that records all that it is told, and passes its rows on.

use std::sync::{Arc, Mutex};

use super::input::{Postmark, Row, Rows};
use crate::state::{Keys, Packed};
use crate::{
    Context, Epoch, Exchange, Firing, JobGraph, Millis, NodeOptions, Operator, Result, Stream,
};

/// How many keys [`by_key`] spreads rows over.
pub const KEYS: u64 = 23;

pub fn by_key() -> Exchange<Rows> {
    Exchange::Hash(Arc::new(|batch: &Rows| {
        let mut keys = Packed::default();
        batch.items.iter().for_each(|row| keys.push(&(row.id % KEYS).to_le_bytes()));
        Ok(Keys::from(keys).into_hashes())
    }))
}

/// A row as it reached an instance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrival {
    pub row: Row,
    pub instance: usize,
    pub epoch: Epoch,
    pub watermark: Millis,
    /// The watermark of the row's order key.
    pub keyed_under: Option<Millis>,
    pub now: Millis,
}

/// What all instances of a probe saw, in the order in which they did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Seen {
    pub arrivals: Vec<Arrival>,
    /// The instance and the watermark of each `on_time`.
    pub watermarks: Vec<(usize, Millis)>,
}

impl Seen {
    pub fn sorted_ids(&self) -> Vec<u64> {
        let mut ids: Vec<_> = self.arrivals.iter().map(|arrival| arrival.row.id).collect();
        ids.sort_unstable();
        ids
    }

    pub fn at(&self, instance: usize) -> impl Iterator<Item = &Arrival> {
        self.arrivals.iter().filter(move |arrival| arrival.instance == instance)
    }
}

#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Seen>>);

impl Log {
    pub fn take(&self) -> Seen {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

pub fn options(parallelism: Option<usize>, ordered: bool) -> NodeOptions {
    NodeOptions { parallelism, ordered, ..NodeOptions::named("probe") }
}

/// Adds an unordered probe on all workers.
pub fn probe(
    graph: &mut JobGraph,
    input: Stream<Rows>,
    exchange: Exchange<Rows>,
) -> (Stream<Rows>, Log) {
    probe_with(graph, options(None, false), vec![(input, exchange)])
}

pub fn probe_with(
    graph: &mut JobGraph,
    options: NodeOptions,
    inputs: Vec<(Stream<Rows>, Exchange<Rows>)>,
) -> (Stream<Rows>, Log) {
    let log = Log::default();
    let shared = log.clone();
    let stream = graph.operator(options, inputs, move |setup| {
        let next = Postmark { instance: setup.instance().index, ..Postmark::default() };
        Ok(Probe { log: shared.clone(), next })
    });
    (stream, log)
}

struct Probe {
    log: Log,
    next: Postmark,
}

impl Operator for Probe {
    type In = Rows;
    type Out = Rows;

    fn process(
        &mut self,
        _: usize,
        mut batch: Rows,
        context: &mut Context<'_, Rows>,
    ) -> Result<()> {
        for (index, row) in batch.items.iter_mut().enumerate() {
            self.log.0.lock().unwrap().arrivals.push(Arrival {
                row: *row,
                instance: self.next.instance,
                epoch: self.next.epoch,
                watermark: context.watermark(),
                keyed_under: batch.order.keys().map(|keys| keys[index].watermark),
                now: context.now(),
            });
            row.sent = self.next;
            self.next.serial += 1;
        }
        context.emit(batch)
    }

    fn on_time(&mut self, context: &mut Context<'_, Rows>) -> Result<Firing> {
        self.log.0.lock().unwrap().watermarks.push((self.next.instance, context.watermark()));
        Ok(Firing::Done)
    }

    fn end_epoch(&mut self) -> Result<()> {
        self.next.epoch += 1;
        Ok(())
    }
}
