//! Watermarks of several splits and sources, in live jobs too.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver};

use tidelink::WatermarkGenerator;
use tidelink::prelude::*;

use crate::{PATIENCE, millis, own_times, timed, wait_until, workers};

/// The start and the count of each window of 100 ms, as it fires.
fn counts(times: &DataStream<Millis>) -> Receiver<(Millis, u64)> {
    let counts = times.window_all(TumblingEventTimeWindows::of(millis(100))).count();
    counts.map(|((), window, count)| (window.start, count)).to_channel(100)
}

fn live() -> Environment {
    let env = workers(2);
    env.set("pipeline.auto-watermark-interval", 5).set("execution.buffer-timeout", 5);
    env
}

#[test]
fn an_idle_source_stops_holding_the_watermark_and_holds_it_again_when_it_wakes() {
    let folder = tempfile::tempdir().unwrap();
    let (env, (busy, from_busy), (quiet, from_quiet)) = (live(), mpsc::channel(), mpsc::channel());
    let idle = |times: DataStream<Millis>| {
        times.assign_timestamps_and_watermarks(own_times().with_idleness(millis(30)))
    };
    let files =
        env.source(FileSource::new(folder.path(), Format::csv()).monitor_continuously(millis(5)));
    let all = timed(&env.from_channel(from_busy))
        .union(&idle(env.from_channel(from_quiet)))
        .union(&idle(files));
    let fired = counts(&all.union(&idle(env.from_iter(0..0).rebalance())));
    let job = env.execute_async().unwrap();
    [10, 20, 150].into_iter().for_each(|time| busy.send(time).unwrap());
    assert_eq!(fired.recv_timeout(PATIENCE), Ok((0, 2)));
    [30, 160].into_iter().for_each(|time| quiet.send(time).unwrap());
    wait_until(|| job.counters().late_rows == 1);
    busy.send(250).unwrap();
    assert_eq!(fired.recv_timeout(PATIENCE), Ok((100, 2)));
    job.drain().unwrap();
    job.wait().unwrap();
    assert_eq!(fired.iter().collect::<Vec<_>>(), [(200, 1)], "and the channel closes");
}

#[test]
fn an_instance_without_records_can_be_idle_in_mid_pipeline() {
    let (env, (times, receiver)) = (live(), mpsc::channel());
    let first_only = env.from_channel(receiver).global();
    let fired =
        counts(&first_only.assign_timestamps_and_watermarks(own_times().with_idleness(millis(30))));
    let _job = env.execute_async().unwrap();
    [10, 150].into_iter().for_each(|time| times.send(time).unwrap());
    assert_eq!(fired.recv_timeout(PATIENCE), Ok((0, 1)));
}

#[test]
fn alignment_pauses_the_source_that_is_ahead() {
    let (env, (slow, receiver), made) = (live(), mpsc::channel(), Arc::new(AtomicU64::new(0)));
    let aligned = |times: DataStream<Millis>| {
        times.assign_timestamps_and_watermarks(own_times().with_watermark_alignment(millis(1000)))
    };
    let noted = Arc::clone(&made);
    let fast =
        Generator::unbounded(move |n| noted.fetch_max(n, SeqCst).max(n) as Millis).with_splits(1);
    let fired = counts(&aligned(env.source(fast)).union(&aligned(env.from_channel(receiver))));
    let _job = env.execute_async().unwrap();
    for time in [20_000, 50_000] {
        slow.send(time).unwrap();
        while fired.recv_timeout(PATIENCE).unwrap().0 < time - 100 {}
        // It overshoots by at most a batch.
        assert!(made.load(SeqCst) <= time as u64 + 1000 + 8192, "{made:?} at {time}");
    }
}

/// The time of the record before the last.
struct OneBehind;

impl WatermarkGenerator<Millis> for OneBehind {
    type State = Option<Millis>;

    fn on_event(&self, last: &mut Option<Millis>, _: &Millis, time: Millis) -> Option<Millis> {
        last.replace(time)
    }
}

#[test]
fn each_file_has_its_own_watermark_even_after_a_map() {
    let folder = tempfile::tempdir().unwrap();
    for (name, first) in [("a", 0), ("b", 1), ("c", 2)] {
        let times: String = (first..30_000).step_by(3).map(|time| format!("{time}\n")).collect();
        fs::write(folder.path().join(name), times).unwrap();
    }
    for (strategy, deterministic) in [
        (own_times(), true),
        (own_times(), false),
        (WatermarkStrategy::for_generator(OneBehind), true),
    ] {
        let env = workers(3);
        env.set("tidelink.source.chunk-bytes", 1000).set("pipeline.deterministic", deterministic);
        let times = env
            .source(FileSource::new(folder.path(), Format::lines()))
            .try_map(|line| line.parse::<Millis>());
        let times =
            times.assign_timestamps_and_watermarks(strategy.with_timestamp_assigner(|time| *time));
        let sizes = times
            .window_all(TumblingEventTimeWindows::of(millis(100)))
            .process(|_, all, out| out.collect(all.len()));
        assert_eq!(sizes.execute_and_collect().unwrap(), [100; 300]);
    }
}

/// Follows the clock, whatever the records say.
struct ByTheClock;

impl WatermarkGenerator<Millis> for ByTheClock {
    type State = bool;

    fn on_event(&self, has_begun: &mut bool, _: &Millis, _: Millis) -> Option<Millis> {
        *has_begun = true;
        None
    }

    fn on_periodic_emit(&self, has_begun: &mut bool, now: Millis) -> Option<Millis> {
        has_begun.then_some(now)
    }
}

#[test]
fn a_periodic_watermark_needs_no_record() {
    let (env, (times, receiver)) = (live(), mpsc::channel());
    let strategy =
        WatermarkStrategy::for_generator(ByTheClock).with_timestamp_assigner(|time| *time);
    let fired = counts(&env.from_channel(receiver).assign_timestamps_and_watermarks(strategy));
    let _job = env.execute_async().unwrap();
    times.send(110).unwrap();
    assert_eq!(fired.recv_timeout(PATIENCE), Ok((100, 1)));
}

#[test]
fn workers_without_input_do_not_hold_watermarks_that_are_made_after_a_branch() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("times"), "10\n150\n").unwrap();
    let (env, (sender, receiver)) = (live(), mpsc::channel());
    let files =
        env.source(FileSource::new(folder.path(), Format::csv()).monitor_continuously(millis(50)));
    let fired = [env.from_channel(receiver), files].map(|times| {
        times.sink(tidelink::sink::DiscardingSink);
        counts(&timed(&times))
    });
    let _job = env.execute_async().unwrap();
    [10, 150].into_iter().for_each(|time| sender.send(time).unwrap());
    assert_eq!(fired.map(|fired| fired.recv_timeout(PATIENCE)), [Ok((0, 1)); 2]);
}

#[test]
fn a_split_whose_records_are_all_filtered_out_is_idle() {
    let (env, (busy, receiver)) = (live(), mpsc::channel());
    let heartbeats = env.source(Generator::unbounded(|_| 0).with_rate(1e6)).filter(|_| false);
    let heartbeats =
        heartbeats.assign_timestamps_and_watermarks(own_times().with_idleness(millis(30)));
    let fired = counts(&timed(&env.from_channel(receiver)).union(&heartbeats));
    let _job = env.execute_async().unwrap();
    [10, 150].into_iter().for_each(|time| busy.send(time).unwrap());
    assert_eq!(fired.recv_timeout(PATIENCE), Ok((0, 1)));
}
