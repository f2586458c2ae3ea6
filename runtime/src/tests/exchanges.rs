//! Each exchange delivers every row to the right instances, and keeps each channel's order.

use std::collections::{BTreeMap, BTreeSet};

use super::input::{Input, Kind, Rows};
use super::probe::{Arrival, KEYS, Seen, by_key, options, probe_with};
use super::simulate;
use crate::{Exchange, JobGraph};

const WORKERS: usize = 4;

/// Gives `check` what the receivers saw, and how many senders and receivers there were.
fn deliver(exchange: &Exchange<Rows>, check: impl Fn(&Seen, usize, usize)) {
    let shapes = [(1, 1), (1, 3), (3, 1), (2, 4), (4, 2), (3, 3), (4, 3), (4, 4)];
    for (seed, (senders, receivers)) in (0..24).zip(shapes.into_iter().cycle()) {
        let (input, mut graph) = (Input::generate(seed, &[100; WORKERS]), JobGraph::default());
        let rows = input.live(&mut graph, Kind::Polled);
        let (sent, _) =
            probe_with(&mut graph, options(Some(senders), false), vec![(rows, by_key())]);
        let (_, log) =
            probe_with(&mut graph, options(Some(receivers), false), vec![(sent, exchange.clone())]);
        simulate(&graph, WORKERS, seed);

        let seen = log.take();
        let copies = if matches!(exchange, Exchange::Broadcast) { receivers } else { 1 };
        let expected: Vec<_> = input.ids().into_iter().flat_map(|id| vec![id; copies]).collect();
        assert_eq!(seen.sorted_ids(), expected, "seed {seed}");
        let mut last_serials = BTreeMap::new();
        for Arrival { row, instance, .. } in &seen.arrivals {
            let last = last_serials.insert((row.sent.instance, instance), row.sent.serial);
            assert!(last < Some(row.sent.serial), "seed {seed}: {row:?} was overtaken");
        }
        check(&seen, senders, receivers);
    }
}

/// The pairs of sender and receiver that carried a row.
fn channels(seen: &Seen) -> BTreeSet<(usize, usize)> {
    seen.arrivals.iter().map(|arrival| (arrival.row.sent.instance, arrival.instance)).collect()
}

#[test]
fn forward_stays_on_its_worker() {
    deliver(&Exchange::Forward, |seen, senders, receivers| {
        if senders == receivers {
            assert_eq!(channels(seen), (0..senders).map(|index| (index, index)).collect());
        }
    });
}

#[test]
fn hash_gives_each_key_one_owner() {
    deliver(&by_key(), |seen, _, receivers| {
        let owners: BTreeSet<_> =
            seen.arrivals.iter().map(|arrival| (arrival.row.id % KEYS, arrival.instance)).collect();
        assert_eq!(owners.len() as u64, KEYS);
        assert!((0..receivers).all(|instance| seen.at(instance).next().is_some()));
    });
}

#[test]
fn broadcast_reaches_every_instance() {
    deliver(&Exchange::Broadcast, |seen, senders, receivers| {
        assert_eq!(channels(seen).len(), senders * receivers);
    });
}

#[test]
fn rebalance_gives_all_instances_an_even_share() {
    deliver(&Exchange::Rebalance, |seen, senders, receivers| {
        for sender in 0..senders {
            let share =
                |receiver| seen.at(receiver).filter(|it| it.row.sent.instance == sender).count();
            let shares: Vec<_> = (0..receivers).map(share).collect();
            let least = *shares.iter().min().unwrap();
            assert!(least > 0 && shares.iter().all(|&share| share <= least + 1), "{shares:?}");
        }
    });
}

#[test]
fn shuffle_uses_every_channel() {
    deliver(&Exchange::Shuffle, |seen, senders, receivers| {
        assert_eq!(channels(seen).len(), senders * receivers);
    });
}

#[test]
fn rescale_connects_the_larger_side_to_one_neighbour_each() {
    deliver(&Exchange::Rescale, |seen, senders, receivers| {
        let channels = Vec::from_iter(channels(seen));
        assert_eq!(channels.len(), senders.max(receivers));
        assert!(channels.is_sorted_by_key(|&(_, receiver)| receiver));
    });
}

#[test]
fn global_reaches_only_the_first_instance() {
    deliver(&Exchange::Global, |seen, _, _| assert_eq!(seen.at(0).count(), seen.arrivals.len()));
}
