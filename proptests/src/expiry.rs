//! Entries whose time to live is over leave the checkpoints, also when no more input comes.

use std::time::Duration;

use tidelink_runtime::state::{MapState, StateRef, Ttl};
use tidelink_runtime::{
    Context, Exchange, JobConfig, JobGraph, NodeOptions, Operator, Options, Result, Simulation,
};

use crate::input::{Reading, Row, Table};
use crate::source::Feed;
use crate::typed::{Rows, keys, read};

/// More than a sweep looks at in one call.
const KEYS: usize = 10_000;

const TTL: Ttl = Ttl { duration: Duration::from_millis(300), renewed_by_reads: false };

struct Filler(MapState<u8, String>);

impl Operator for Filler {
    type In = Rows;
    type Out = Rows;

    fn process(&mut self, _: usize, _: Rows, context: &mut Context<'_, Rows>) -> Result<()> {
        self.0.select(&keys(0..KEYS as i64), context.now())?;
        (0..KEYS).for_each(|at| self.0.insert(at, 1, "x".repeat(30)));
        Ok(())
    }

    fn on_wake(&mut self, context: &mut Context<'_, Rows>) -> Result<()> {
        self.0.expire(context.now())?.into_iter().for_each(|next| context.wake_at(next));
        Ok(())
    }

    fn state(&mut self) -> Vec<StateRef<'_>> {
        vec![self.0.as_state()]
    }
}

#[test]
fn expired_entries_leave_the_checkpoints() {
    let splits = vec![vec![Row::default()]];
    let table = Table { splits, delay: 0, reading: Reading::Polled, burst: 1, pause: 1 << 40 };
    let mut graph = JobGraph::default();
    let input = read(&mut graph, &[Feed::new(table)]);
    graph.operator(NodeOptions::named("filler"), vec![(input, Exchange::Forward)], |setup| {
        Ok(Filler(setup.map_state("texts", Some(TTL))?))
    });
    for backend in ["hashmap"].into_iter().chain(cfg!(feature = "rocksdb").then_some("rocksdb")) {
        for incremental in ["false", "true"] {
            let mut options = Options::default();
            options.set("execution.checkpointing.interval", "50 ms", None);
            options.set("execution.checkpointing.incremental", incremental, None);
            options.set("state.backend.type", backend, None);
            let config = JobConfig::read(&mut options, 1).unwrap();
            let mut simulation = Simulation::new(&graph, &config, 1, 0);
            let mut reaches = |is_wanted: fn(u64) -> bool| {
                (0..100_000).any(|_| {
                    simulation.step().unwrap() && is_wanted(simulation.counters().checkpoint_bytes)
                })
            };
            assert!(reaches(|bytes| bytes > 30 * KEYS as u64), "{backend} {incremental}");
            assert!(reaches(|bytes| bytes < 200), "{backend} {incremental}");
        }
    }
}
