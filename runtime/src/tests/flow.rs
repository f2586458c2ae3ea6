//! Credits bound what is in flight, so a slow operator stops its sources.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::input::{Input, Kind, Rows};
use super::probe::{by_key, probe};
use super::{MOST_STEPS, config};
use crate::{Context, Exchange, Firing, JobGraph, NodeOptions, Operator, Result, Simulation};

/// While it is shut it never finishes a firing, and so takes no input.
#[derive(Clone, Default)]
struct Valve {
    is_open: Arc<AtomicBool>,
    taken: Arc<AtomicU64>,
}

impl Operator for Valve {
    type In = Rows;
    type Out = Rows;

    fn process(&mut self, _: usize, batch: Rows, _: &mut Context<'_, Rows>) -> Result<()> {
        self.taken.fetch_add(batch.items.len() as u64, Relaxed);
        Ok(())
    }

    fn on_time(&mut self, context: &mut Context<'_, Rows>) -> Result<Firing> {
        if self.is_open.load(Relaxed) {
            return Ok(Firing::Done);
        }
        context.wake_at(context.now() + 50);
        Ok(Firing::Paused)
    }
}

#[test]
fn a_slow_operator_stops_the_source_and_loses_nothing() {
    const WORKERS: usize = 3;
    const ROWS: usize = 3000;
    // Two edges of nine channels each hold about nine batches of at most ten rows.
    const MOST_IN_FLIGHT: u64 = 2 * 9 * 9 * 10;
    let settings = [("tidelink.exchange.batch-size", "4"), ("tidelink.source.chunk-bytes", "40")];
    for (seed, kind) in (0..6).zip([Kind::Chunked, Kind::Polled].into_iter().cycle()) {
        let (valve, mut graph) = (Valve::default(), JobGraph::default());
        let rows = Input::generate(seed, &[ROWS; WORKERS]).live(&mut graph, kind);
        let (rows, _) = probe(&mut graph, rows, Exchange::Rebalance);
        let shared = valve.clone();
        graph.operator(NodeOptions::named("valve"), vec![(rows, by_key())], move |_| {
            Ok(shared.clone())
        });
        let mut simulation = Simulation::new(&graph, &config(&settings, WORKERS), WORKERS, seed);
        let mut read_after = |steps| {
            for _ in 0..steps {
                assert!(simulation.step().unwrap());
                let in_flight = simulation.counters().rows_read - valve.taken.load(Relaxed);
                assert!(in_flight <= MOST_IN_FLIGHT, "seed {seed}: {in_flight} rows in flight");
            }
            simulation.counters().rows_read
        };
        let at_rest = read_after(5000);
        assert!(at_rest > 0 && read_after(5000) == at_rest, "seed {seed}");

        valve.is_open.store(true, Relaxed);
        simulation.run(MOST_STEPS).unwrap();
        assert_eq!(valve.taken.load(Relaxed), (ROWS * WORKERS) as u64);
    }
}
