//! What the recorded cases leave out: combined triggers, users' own parts, and the built-in functions.

use tidelink::prelude::*;

use crate::{millis, sorted, timed, workers};

/// The contents of each firing of a global window of these records.
fn firings(trigger: impl Trigger<u32>, records: &[u32]) -> Vec<Vec<u32>> {
    let windows =
        workers(2).from_collection(records.to_vec()).window_all(GlobalWindows).trigger(trigger);
    windows.process(|_, records, out| out.collect(records.to_vec())).execute_and_collect().unwrap()
}

#[test]
fn any_of_fires_for_either_and_all_of_for_both() {
    let (zero, records) = (PunctuationTrigger::of(|n: &u32| *n == 0), [0, 1, 2, 3, 0, 5]);
    let any = PurgingTrigger::of(AnyOf(zero, CountTrigger::of(3)));
    assert_eq!(firings(any, &records), [vec![0], vec![1, 2], vec![3, 0], vec![5]]);
    let all = AllOf(PurgingTrigger::of(zero), CountTrigger::of(2));
    assert_eq!(firings(all, &records), [vec![0, 1], vec![2, 3, 0]]);
}

#[test]
fn a_continuous_trigger_on_a_window_of_the_clock_ends_with_the_input() {
    let windows = timed(&workers(1).from_collection([1]))
        .window_all(ProcessingTimeSessionWindows::with_gap(crate::PATIENCE));
    let counts = windows.trigger(ContinuousEventTimeTrigger::of(millis(10))).count();
    assert_eq!(counts.execute_and_collect().unwrap().len(), 3, "at 10, at its end and at the last");
}

#[test]
fn a_continuous_trigger_on_a_global_window_ends_with_the_input() {
    let windows = timed(&workers(1).from_collection([1, 12, 25])).window_all(GlobalWindows);
    let counts = windows.trigger(ContinuousEventTimeTrigger::of(millis(10))).count();
    assert_eq!(counts.map(|(_, _, count)| count).execute_and_collect().unwrap(), [2, 3, 3, 3]);
}

/// A window from the last power of two to the next.
struct Octaves;

impl WindowAssigner<Millis> for Octaves {
    type Kind = Fixed;
    type DefaultTrigger = EventTimeTrigger;

    fn assign_windows(&self, _: &Millis, time: Millis, windows: &mut Vec<Window>) {
        windows.push(Window { start: 1 << time.ilog2(), end: 2 << time.ilog2() });
    }

    fn default_trigger(&self) -> EventTimeTrigger {
        EventTimeTrigger::create()
    }
}

struct Odd;

impl Evictor<Millis> for Odd {
    fn evict_before(&self, elements: &mut WindowElements<Millis>, _: Window) {
        elements.retain(|all, index| all.timestamp(index).unwrap() % 2 == 0);
    }
}

#[test]
fn an_assigner_and_an_evictor_can_be_the_users_own() {
    let sums = timed(&workers(3).from_iter(1..10)).window_all(Octaves).evictor(Odd).sum(|n| *n);
    let sums = sums.map(|((), window, sum)| (window.start, sum)).execute_and_collect().unwrap();
    assert_eq!(sums, [(1, 0), (2, 2), (4, 10), (8, 8)]);
}

#[test]
fn the_built_in_functions_give_each_key_and_window_its_result() {
    let env = workers(3);
    let keyed = timed(&env.from_collection([1, 2, 5, 7, 8, 11])).key_by(|n| n % 2);
    let windows = || keyed.window(TumblingEventTimeWindows::of(millis(10)));
    let values = |results: DataStream<(Millis, Window, Millis)>| {
        results.map(|(_, _, value)| value).collect()
    };
    let (sums, least, greatest) = (
        values(windows().sum(|n| *n)),
        values(windows().min(|n| *n)),
        values(windows().max(|n| *n)),
    );
    let halves = windows().sum(|n| *n as f64 / 2.0).map(|(_, _, sum)| sum).collect();
    let (nearest, furthest) = (
        windows().min_by(|n| (n - 6).abs()).collect(),
        windows().max_by(|n| (n - 5).abs()).collect(),
    );
    env.execute().unwrap();
    assert_eq!(
        [sums.take(), least.take(), greatest.take()],
        [[10, 13, 11], [2, 1, 11], [8, 7, 11]]
    );
    assert_eq!(halves.take(), [5.0, 6.5, 5.5]);
    assert_eq!([nearest.take(), furthest.take()], [[8, 5, 11], [2, 1, 11]], "the first of equals");
}

/// Enough keys to make the combiner give up, and to fire a window in many rounds. Under the memory limit the
/// accumulators go through the state.
#[test]
fn shared_panes_give_the_results_of_separate_windows() {
    for limit in [None, Some("240 mb")] {
        let env = workers(2);
        limit.into_iter().for_each(|limit| _ = env.set("taskmanager.memory.process.size", limit));
        let keyed = timed(&env.from_iter(0..40_000)).key_by(|n| n * 7919 % 9001);
        let windows = || {
            keyed
                .window(SlidingEventTimeWindows::of(millis(25_000), millis(10_000)).with_offset(-7))
        };
        let (shared, separate) = (
            windows().count().collect(),
            windows().trigger(EventTimeTrigger::create()).count().collect(),
        );
        assert_eq!(env.execution_plan().unwrap().matches("window combiner").count(), 1);
        env.execute().unwrap();
        let shared = sorted(shared.take());
        assert!(shared.len() > 40_000 && shared == sorted(separate.take()));
    }
}

#[test]
fn late_records_are_counted_on_either_path() {
    let env = workers(2);
    let keyed = timed(&env.from_collection([1, 20, 3, 4, 15])).key_by(|_| ());
    keyed.window(TumblingEventTimeWindows::of(millis(10))).count().collect();
    keyed.window(TumblingEventTimeWindows::of(millis(10))).reduce(|a, _| a).collect();
    assert_eq!(env.execute().unwrap().counters.late_rows, 6);
}

#[test]
fn an_interval_join_sets_late_records_aside() {
    const LEFT: OutputTag<Millis> = OutputTag::new("left");
    const RIGHT: OutputTag<Millis> = OutputTag::new("right");
    let env = workers(2);
    let times = timed(&env.from_collection([10, 11, 30, 12, 13, 31]));
    let side = |parity| times.filter(move |n| n % 2 == parity).key_by(|_| ());
    let join = side(0)
        .interval_join(&side(1), 0..2)
        .side_output_left_late_data(LEFT)
        .side_output_right_late_data(RIGHT);
    let pairs =
        join.process(|_, _, times, out| out.collect((times.left_timestamp, times.right_timestamp)));
    let (left, right) = (pairs.side_output(LEFT).collect(), pairs.side_output(RIGHT).collect());
    assert_eq!(pairs.execute_and_collect().unwrap(), [(10, 11), (30, 31)]);
    assert_eq!([left.take(), right.take()], [[12], [13]]);
}
