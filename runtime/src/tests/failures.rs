//! A failure on one worker ends a real job with its cause, and never looks like the end of input.

use std::sync::Arc;
use std::time::Duration;

use super::config;
use super::input::{Input, Kind, Rows};
use super::probe::{by_key, probe};
use crate::{
    Context, Error, ErrorKind, Firing, Job, JobGraph, Layout, Millis, NodeOptions, Operator, Result,
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    Setup,
    Batch,
    LastFiring,
}

/// Its second instance fails.
struct Fragile {
    fails_at: Option<Moment>,
    fail: fn() -> Result<()>,
}

impl Fragile {
    fn reach(&self, moment: Moment) -> Result<()> {
        if self.fails_at == Some(moment) { (self.fail)() } else { Ok(()) }
    }
}

impl Operator for Fragile {
    type In = Rows;
    type Out = Rows;

    fn process(&mut self, _: usize, batch: Rows, context: &mut Context<'_, Rows>) -> Result<()> {
        self.reach(Moment::Batch)?;
        context.emit(batch)
    }

    fn on_time(&mut self, context: &mut Context<'_, Rows>) -> Result<Firing> {
        if context.watermark() == Millis::MAX {
            self.reach(Moment::LastFiring)?;
        }
        Ok(Firing::Done)
    }
}

/// Fails jobs at every moment, and gives their causes.
fn causes(fail: fn() -> Result<()>) -> impl Iterator<Item = Error> {
    let moments = [Moment::Setup, Moment::Batch, Moment::LastFiring];
    (0..30).zip(moments.into_iter().cycle()).map(move |(seed, moment)| {
        let mut graph = JobGraph::default();
        let rows = Input::generate(seed, &[200, 200]).live(&mut graph, Kind::Chunked);
        let rows =
            graph.operator(NodeOptions::named("fragile"), vec![(rows, by_key())], move |it| {
                let fragile =
                    Fragile { fails_at: (it.instance().index == 1).then_some(moment), fail };
                fragile.reach(Moment::Setup).map(|()| fragile)
            });
        let (_, downstream) = probe(&mut graph, rows, by_key());
        let layout = Layout::local(3).unwrap();
        let mut job = Job::start(graph, config(&[], 3), layout, Arc::new(|_| ())).unwrap();
        let outcome = (0..120).find_map(|_| job.wait_for(Duration::from_secs(1)));
        let watermarks = downstream.take().watermarks;
        assert!(watermarks.iter().all(|&(_, watermark)| watermark < Millis::MAX), "{moment:?}");
        outcome.expect("the job hangs").unwrap_err()
    })
}

#[test]
fn an_error_is_the_cause() {
    for cause in causes(|| Err(Error::failed("the disk is full"))) {
        assert_eq!((cause.kind(), cause.message()), (ErrorKind::Failed, "the disk is full"));
    }
}

#[test]
fn a_panic_is_the_cause() {
    for cause in causes(|| panic!("a bug")) {
        assert_eq!(
            (cause.kind(), cause.message()),
            (ErrorKind::Internal, "worker 1 panicked: a bug")
        );
    }
}
