//! Neither a barrier nor a watermark overtakes a row.

use super::input::{Input, Kind};
use super::probe::{Arrival, Seen, by_key, options, probe, probe_with};
use super::simulate;
use crate::{Exchange, JobGraph, Millis};

/// Runs two sources of unequal length through paths of unequal length into one operator, and
/// returns what that saw.
fn run(seed: u64, workers: usize) -> Seen {
    let inputs = [Input::generate(seed, &[150, 20, 90]), Input::generate(seed + 1, &[40, 200])];
    let deterministic = seed.is_multiple_of(3);
    let mut graph = JobGraph::default();
    let files = inputs[0].source(&mut graph, Kind::Chunked, deterministic, false);
    let (files, _) = probe(&mut graph, files, Exchange::Forward);
    let stream = inputs[1].source(&mut graph, Kind::Polled, deterministic, false);
    let (stream, _) = probe(&mut graph, stream, Exchange::Rebalance);
    let (stream, _) = probe(&mut graph, stream, by_key());
    let both = vec![(files, by_key()), (stream, Exchange::Rebalance)];
    let (_, log) = probe_with(&mut graph, options(None, false), both);
    simulate(&graph, workers, seed);
    let seen = log.take();
    assert_eq!(seen.sorted_ids(), [inputs[0].ids(), inputs[1].ids()].concat(), "seed {seed}");
    seen
}

fn runs() -> impl Iterator<Item = (u64, usize, Seen)> {
    (0..40).zip((1..=4).cycle()).map(|(seed, workers)| (seed, workers, run(seed, workers)))
}

#[test]
fn a_row_arrives_in_the_epoch_in_which_it_was_sent() {
    let mut last_epoch = 0;
    for (seed, _, seen) in runs() {
        for Arrival { row, epoch, .. } in seen.arrivals {
            assert_eq!(row.sent.epoch, epoch, "seed {seed}: {row:?}");
            last_epoch = last_epoch.max(epoch);
        }
    }
    assert!(last_epoch > 5, "barriers fell between the rows");
}

#[test]
fn the_watermark_rises_to_the_end_and_never_passes_a_row() {
    let mut under_a_watermark = 0;
    for (seed, workers, seen) in runs() {
        for Arrival { row, watermark, .. } in seen.arrivals {
            assert!(watermark <= row.read_under, "seed {seed}: {watermark} passed {row:?}");
            under_a_watermark += usize::from(watermark > Millis::MIN);
        }
        for instance in 0..workers {
            let told: Vec<_> =
                seen.watermarks.iter().filter(|it| it.0 == instance).map(|it| it.1).collect();
            assert!(told.is_sorted_by(|a, b| a < b), "seed {seed}: {told:?}");
            assert_eq!(told.last(), Some(&Millis::MAX), "seed {seed}");
        }
    }
    assert!(under_a_watermark > 5000, "watermarks moved while rows flowed");
}

#[test]
fn a_deterministic_source_tells_under_which_watermark_a_late_row_was_read() {
    let mut late = 0;
    for seed in (0..30).step_by(3) {
        for Arrival { row, keyed_under, .. } in run(seed, 3).arrivals {
            if row.time <= row.read_under {
                assert_eq!(keyed_under, Some(row.read_under), "seed {seed}: {row:?}");
                late += 1;
            }
        }
    }
    assert!(late > 100);
}

#[test]
fn the_same_seed_gives_the_same_run() {
    for seed in 0..10 {
        assert!(run(seed, 3) == run(seed, 3), "seed {seed}");
    }
}
