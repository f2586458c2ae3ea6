//! Processing time and snapshots, under the test harness's clock.

use tidelink::cep::Pattern;
use tidelink::prelude::*;

use crate::millis;

type Harness<O> = TestHarness<u32, O>;

fn at<O: tidelink::Data>(harness: &mut Harness<O>, time: Millis, records: &[u32]) -> Vec<O> {
    harness.set_processing_time(time).unwrap();
    records.iter().for_each(|record| harness.process_element(*record, 5).unwrap());
    harness.take_output()
}

fn contents<Kind: Fits<u32, R>, R: Trigger<u32>>(
    windows: tidelink::WindowedStream<(), u32, Kind, R>,
) -> DataStream<(Millis, Vec<u32>)> {
    windows.process(|context, records, out| out.collect((context.window().start, records.to_vec())))
}

#[test]
fn a_tumbling_window_fires_once_at_its_last_millisecond() {
    let mut harness = Harness::new(|input| {
        contents(input.window_all(TumblingProcessingTimeWindows::of(millis(10))))
    })
    .unwrap();
    assert_eq!(at(&mut harness, 3, &[1, 2]), []);
    assert_eq!(at(&mut harness, 8, &[3]), []);
    assert_eq!(at(&mut harness, 9, &[4]), [(0, vec![1, 2, 3])]);
    assert_eq!(
        at(&mut harness, 25, &[5]),
        [(10, vec![4])],
        "no record joins a window that has fired"
    );
    harness.end_input().unwrap();
    assert_eq!(harness.take_output(), [], "as in Flink, the end of input does not move the clock");
}

#[test]
fn sliding_and_session_windows_follow_the_clock_through_a_restore() {
    let both = |input: DataStream<u32>| {
        let sliding =
            contents(input.window_all(SlidingProcessingTimeWindows::of(millis(20), millis(10))));
        sliding
            .union(&contents(input.window_all(ProcessingTimeSessionWindows::with_gap(millis(30)))))
    };
    let mut first = Harness::new(both).unwrap();
    assert_eq!(at(&mut first, 12, &[1]), []);
    assert_eq!(at(&mut first, 21, &[2]), [(0, vec![1])]);
    let snapshot = first.snapshot().unwrap();
    for mut harness in [
        Harness::restore(&snapshot, both).unwrap(),
        first,
        Harness::restore(&snapshot, both).unwrap(),
    ] {
        assert_eq!(at(&mut harness, 49, &[]), [(10, vec![1, 2]), (20, vec![2])]);
        assert_eq!(at(&mut harness, 50, &[]), [(12, vec![1, 2])]);
    }
}

#[test]
fn the_clock_can_fire_an_event_time_window_early() {
    let mut harness = Harness::new(|input| {
        let trigger =
            AnyOf(EventTimeTrigger::create(), ContinuousProcessingTimeTrigger::of(millis(100)));
        contents(input.window_all(TumblingEventTimeWindows::of(millis(10))).trigger(trigger))
    })
    .unwrap();
    assert_eq!(at(&mut harness, 1030, &[1]), []);
    assert_eq!(at(&mut harness, 1100, &[2]), [(0, vec![1])]);
    harness.process_watermark(9).unwrap();
    assert_eq!(harness.take_timestamped_output(), [((0, vec![1, 2]), Some(9))]);
    assert_eq!(at(&mut harness, 2000, &[]), [], "its timers go with the window");
}

/// Emits a key's first record while that is remembered, and 0 when the key has been quiet for 50 ms.
struct Remember {
    first: ValueState<u32>,
    alarm: ValueState<Millis>,
}

impl KeyedProcessFunction for Remember {
    type Key = ();
    type In = u32;
    type Out = u32;

    fn process_element(
        &mut self,
        record: u32,
        context: &mut KeyedContext<'_, ()>,
        out: &mut Collector<u32>,
    ) -> FnResult {
        match self.first.value(context) {
            Some(first) => out.collect(*first),
            None => self.first.update(context, record),
        }
        self.alarm
            .take(context)
            .into_iter()
            .for_each(|time| context.delete_processing_time_timer(time));
        let time = context.current_processing_time() + 50;
        self.alarm.update(context, time);
        context.register_processing_time_timer(time);
        Ok(())
    }

    fn on_timer(
        &mut self,
        _: Millis,
        context: &mut KeyedContext<'_, ()>,
        out: &mut Collector<u32>,
    ) -> FnResult {
        assert_eq!(
            (context.time_domain(), context.timestamp()),
            (Some(TimeDomain::ProcessingTime), None)
        );
        out.collect(0);
        Ok(())
    }
}

#[test]
fn state_expires_and_timers_can_be_moved() {
    let mut harness = Harness::new(|input| {
        input.key_by(|_| ()).process(|open| {
            let first = open.value_state(StateDescriptor::new("first").with_ttl(millis(60)))?;
            Ok(Remember { first, alarm: open.value_state("alarm")? })
        })
    })
    .unwrap();
    assert_eq!(at(&mut harness, 0, &[1, 2]), [1]);
    assert_eq!(at(&mut harness, 40, &[3]), [1]);
    assert_eq!(at(&mut harness, 80, &[4, 5]), [4]);
    assert_eq!(at(&mut harness, 130, &[]), [0]);
}

#[test]
fn ingestion_time_fires_windows_without_another_record() {
    let mut harness = Harness::new(|input| {
        let stamped = input.assign_timestamps_and_watermarks(WatermarkStrategy::ingestion_time());
        contents(stamped.window_all(TumblingEventTimeWindows::of(millis(1000))))
    })
    .unwrap();
    assert_eq!(at(&mut harness, 1200, &[1, 2]), []);
    assert_eq!(at(&mut harness, 1999, &[]), []);
    assert_eq!(at(&mut harness, 2300, &[3]), [(1000, vec![1, 2])]);
}

#[test]
fn a_pattern_can_be_bounded_by_the_clock() {
    let mut harness = Harness::new(|input| {
        let pattern =
            Pattern::begin("low").where_(|n| *n < 10).followed_by("high").where_(|n| *n >= 10);
        input
            .key_by(|_| ())
            .pattern(pattern.within(millis(100)))
            .in_processing_time()
            .process_with_timeouts(
                |found, _, out| {
                    out.collect(found.first("low").unwrap() + found.first("high").unwrap())
                },
                |partial, _, out| out.extend(partial.first("low").copied()),
            )
    })
    .unwrap();
    assert_eq!(at(&mut harness, 10, &[1, 20, 2]), [21]);
    assert_eq!(at(&mut harness, 200, &[30]), [2]);
}

#[test]
fn an_async_call_that_takes_too_long_falls_back_or_fails() {
    let call = || {
        AsyncCall::new(millis(100), |n: u32| async move {
            if n == 0 { std::future::pending().await } else { Ok(n) }
        })
    };
    let mut ordered = Harness::new(|input| input.ordered_wait(call().on_timeout(|_| 99))).unwrap();
    assert!(at(&mut ordered, 10, &[1, 0, 2]) == [1] && at(&mut ordered, 110, &[]) == [99, 2]);
    let mut unordered = Harness::new(|input| input.unordered_wait(call()).name("lookup")).unwrap();
    assert_eq!(at(&mut unordered, 10, &[1, 0, 2]), [1, 2]);
    let error = unordered.set_processing_time(110).unwrap_err();
    assert_eq!(error.message(), "lookup: a call has not answered within 100 ms");
}
