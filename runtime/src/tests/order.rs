//! An ordered operator sees what one thread would, whatever the schedule.

use super::input::{Input, Kind, Row};
use super::probe::{by_key, options, probe, probe_with};
use super::simulate;
use crate::{Exchange, JobGraph};

/// The model: always read one row from the first of the splits whose watermark is lowest.
fn read_sequentially(inputs: &[Input]) -> Vec<Row> {
    let mut splits: Vec<&[Row]> =
        inputs.iter().flat_map(|input| input.splits.iter().map(Vec::as_slice)).collect();
    std::iter::from_fn(|| {
        let unfinished = splits.iter_mut().filter(|split| !split.is_empty());
        unfinished.min_by_key(|split| split[0].read_under)?.split_off_first().copied()
    })
    .collect()
}

#[test]
fn an_ordered_operator_sees_the_sequence_of_a_sequential_reader() {
    for (seed, workers) in (0..60).zip((1..=5).cycle()) {
        let inputs = [
            Input::generate(seed, &[120, 0, 1, 60]),
            Input::generate(seed + 100, &[80, 150, 0]),
            Input::generate(seed + 200, &[100]),
        ];
        let mut graph = JobGraph::default();
        let [files, stream, file] = [(0, Kind::Chunked), (1, Kind::Polled), (2, Kind::Chunked)]
            .map(|(input, kind)| inputs[input].source(&mut graph, kind, true, true));
        let (shuffled, _) = probe(&mut graph, files.union(&stream), Exchange::Rebalance);
        let both = vec![(shuffled, by_key()), (file, by_key())];
        let (keyed, by_instance) = probe_with(&mut graph, options(None, true), both);
        let (_, merged) =
            probe_with(&mut graph, options(Some(1), true), vec![(keyed, Exchange::Global)]);
        simulate(&graph, workers, seed);

        let (model, merged) = (read_sequentially(&inputs), merged.take());
        let expected: Vec<_> = model.iter().map(|row| (row.id, Some(row.read_under))).collect();
        let got: Vec<_> = merged.at(0).map(|it| (it.row.id, it.keyed_under)).collect();
        assert!(got == expected, "seed {seed} on {workers} workers");
        let by_instance = by_instance.take();
        for instance in 0..workers {
            let its_share = merged.at(0).filter(|it| it.row.sent.instance == instance);
            let ids = by_instance.at(instance).map(|it| it.row.id);
            assert!(ids.eq(its_share.map(|it| it.row.id)), "seed {seed}, instance {instance}");
        }
    }
}

#[test]
fn a_live_ordered_source_keeps_the_order_of_each_split() {
    for (seed, kind) in (0..20).zip([Kind::Chunked, Kind::Polled].into_iter().cycle()) {
        let (input, mut graph) = (Input::generate(seed, &[100; 5]), JobGraph::default());
        let rows = input.source(&mut graph, kind, false, true);
        let (_, log) = probe(&mut graph, rows, Exchange::Global);
        simulate(&graph, 3, seed);
        let seen = log.take();
        for split in input.splits.iter() {
            let arrived = seen.at(0).map(|it| it.row).filter(|row| split.contains(row));
            assert!(arrived.eq(split.iter().copied()), "seed {seed}, {kind:?}");
        }
    }
}
