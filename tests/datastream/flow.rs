//! Backpressure, and records of all shapes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use tidelink::prelude::*;

use crate::{PATIENCE, timed, wait_until, workers};

/// Sets this many timers for its one record.
const TIMERS: u64 = 200_000;

struct Burst(Arc<AtomicU64>);

impl KeyedProcessFunction for Burst {
    type Key = ();
    type In = Millis;
    type Out = Millis;

    fn process_element(
        &mut self,
        _: Millis,
        context: &mut KeyedContext<'_, ()>,
        _: &mut Collector<Millis>,
    ) -> FnResult {
        (0..TIMERS).for_each(|time| context.register_event_time_timer(time as Millis));
        Ok(())
    }

    fn on_timer(
        &mut self,
        time: Millis,
        _: &mut KeyedContext<'_, ()>,
        out: &mut Collector<Millis>,
    ) -> FnResult {
        self.0.fetch_add(1, SeqCst);
        out.collect(time);
        Ok(())
    }
}

#[test]
fn a_burst_of_timers_waits_for_a_slow_reader() {
    let (env, fired) = (workers(1), Arc::new(AtomicU64::new(0)));
    let noted = Arc::clone(&fired);
    let keyed =
        timed(&env.set("pipeline.deterministic", false).from_collection([0])).key_by(|_| ());
    let times = keyed.process(move |_| Ok(Burst(Arc::clone(&noted)))).to_channel(1);
    let job = env.execute_async().unwrap();
    for time in 0..TIMERS {
        assert_eq!(times.recv_timeout(PATIENCE), Ok(time as Millis));
        assert!(fired.load(SeqCst) < time + 20_000, "{fired:?} at {time}");
    }
    job.wait().unwrap();
}

#[test]
fn a_job_ends_when_its_reader_has_gone() {
    let env = workers(2);
    let numbers = env.source(Generator::unbounded(|n| n)).to_channel(10);
    let mut job = env.execute_async().unwrap();
    numbers.recv_timeout(PATIENCE).unwrap();
    drop(numbers);
    assert_eq!(
        job.wait_for(PATIENCE).unwrap().unwrap_err().kind(),
        tidelink::ErrorKind::OutputClosed
    );
}

#[test]
fn a_generator_gives_each_number_once_from_any_number_of_splits() {
    for splits in [1, 2, 5] {
        let numbers = workers(3).source(Generator::new(20_000, |n| n).with_splits(splits));
        assert!(crate::sorted(numbers.execute_and_collect().unwrap()).into_iter().eq(0..20_000));
    }
}

#[test]
fn a_generator_with_a_rate_is_never_ahead_of_it() {
    let (env, started) = (workers(2), std::time::Instant::now());
    env.source(Generator::unbounded(|n| n).with_rate(500.0)).sink(tidelink::sink::DiscardingSink);
    let job = env.execute_async().unwrap();
    wait_until(|| job.counters().rows_read >= 50);
    assert!(u128::from(job.counters().rows_read) <= started.elapsed().as_millis() / 2 + 2);
}

#[test]
fn a_slow_reader_of_committed_records_holds_the_source_back() {
    let env = workers(1);
    let numbers = env
        .enable_checkpointing(crate::millis(5))
        .source(Generator::unbounded(|n| n))
        .to_channel(1);
    let job = env.execute_async().unwrap();
    numbers.recv_timeout(PATIENCE).unwrap();
    let mut read = Vec::new();
    wait_until(|| {
        read.push(job.counters().rows_read);
        read.ends_with(&[read[read.len() - 1]; 100])
    });
}

/// Each timer sets another that is due at once.
struct Restless;

impl KeyedProcessFunction for Restless {
    type Key = ();
    type In = u32;
    type Out = u32;

    fn process_element(
        &mut self,
        record: u32,
        context: &mut KeyedContext<'_, ()>,
        out: &mut Collector<u32>,
    ) -> FnResult {
        out.collect(record);
        self.on_timer(0, context, out)
    }

    fn on_timer(
        &mut self,
        _: Millis,
        context: &mut KeyedContext<'_, ()>,
        _: &mut Collector<u32>,
    ) -> FnResult {
        context.register_processing_time_timer(0);
        Ok(())
    }
}

#[test]
fn timers_that_never_rest_starve_no_record() {
    let records = workers(1).from_iter(0..20_000).key_by(|_| ()).process(|_| Ok(Restless));
    assert_eq!(records.execute_and_collect().unwrap().len(), 20_000);
}
