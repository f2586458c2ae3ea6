//! The job as someone who knows timely would write it: an input, an exchange by key, and one operator with a
//! hash map for each open window. It has no checkpoints, no backpressure and no late records.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;
use tidelink::Millis;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Operator;
use timely::dataflow::operators::Probe;
use timely::dataflow::{InputHandle, ProbeHandle};

use super::{DISORDER, Digest, Job, event};
use crate::Result;

const BLOCK: u64 = 8192;

/// How many blocks a worker may be ahead of the slowest, so that it seldom waits and memory stays small.
const LEAD: u64 = 8;

type Events = Vec<(u64, Millis)>;

pub fn run(job: Job) -> Result<Digest> {
    let workers =
        timely::execute(timely::Config::process(job.workers), move |worker| work(worker, job))?;
    let mut all = Digest::default();
    for digest in workers.join() {
        all.merge(digest?);
    }
    Ok(all)
}

fn work(worker: &mut timely::worker::Worker, Job { events, keys, window, workers }: Job) -> Digest {
    // A time is a promise that no earlier event follows.
    let mut input = InputHandle::<u64, CapacityContainerBuilder<Events>>::new();
    let (probe, digest) = (ProbeHandle::new(), Rc::new(Cell::new(Digest::default())));
    let results = Rc::clone(&digest);
    worker.dataflow(|scope| {
        let by_key = Exchange::new(|(key, _): &(u64, Millis)| *key);
        let counts =
            input.to_stream(scope).unary_frontier::<CapacityContainerBuilder<Vec<()>>, _, _, _>(
                by_key,
                "Count",
                |_, _| {
                    let mut open = BTreeMap::<Millis, HashMap<u64, u64>>::new();
                    move |(input, frontier), _| {
                        input.for_each(|_, batch: &mut Events| count(batch, window, &mut open));
                        let is_closed =
                            |start: Millis| !frontier.less_than(&((start + window) as u64));
                        while let Some(entry) =
                            open.first_entry().filter(|entry| is_closed(*entry.key()))
                        {
                            let ((start, counts), mut digest) =
                                (entry.remove_entry(), results.get());
                            counts
                                .into_iter()
                                .for_each(|(key, count)| digest.add(key, start, count));
                            results.set(digest);
                        }
                    }
                },
            );
        counts.probe_with(&probe);
    });
    let (stride, mut batch) = (workers as u64 * BLOCK, Vec::new());
    for first in (worker.index() as u64 * BLOCK..events).step_by(stride as usize) {
        batch.extend((first..events.min(first + BLOCK)).map(|index| event(index, keys)));
        let latest = batch.iter().map(|(_, time)| *time).max().unwrap_or(DISORDER);
        input.send_batch(&mut batch);
        input.advance_to((latest - DISORDER).max(*input.time() as Millis) as u64);
        let behind = input.time().saturating_sub(LEAD * stride / 1000);
        worker.step();
        while probe.less_than(&behind) {
            worker.step_or_park(None);
        }
    }
    drop(input);
    while worker.step_or_park(None) {}
    digest.get()
}

/// Looks a window up once for each run of events in it.
fn count(
    mut events: &[(u64, Millis)],
    window: Millis,
    open: &mut BTreeMap<Millis, HashMap<u64, u64>>,
) {
    while let Some((_, first)) = events.first() {
        let start = first - first % window;
        let (counts, mut taken) = (open.entry(start).or_default(), 0);
        for (key, _) in events.iter().take_while(|(_, time)| (start..start + window).contains(time))
        {
            *counts.entry(*key).or_default() += 1;
            taken += 1;
        }
        events = &events[taken..];
    }
}
