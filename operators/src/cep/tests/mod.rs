//! Tests of the automaton through its public methods, on a sequential driver of one key.

mod behaviour;
mod brute_force;
mod refusals;
mod state;

use std::collections::BTreeSet;
use std::time::Duration;

use proptest::test_runner::{Config, RngSeed};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tidelink_runtime::{Millis, Result};

use super::{Automaton, Host, Match, Pattern, Progress};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), ..Config::default() }
}

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// The steps that took something, each with its events.
type Found<T> = Vec<(String, Vec<T>)>;

#[derive(Debug, PartialEq)]
struct Log<T> {
    now: Millis,
    timers: BTreeSet<Millis>,
    matches: Vec<(Millis, Found<T>)>,
    timeouts: Vec<(Millis, Found<T>)>,
    late: Vec<T>,
}

fn owned<T: Clone>(found: Match<'_, T>) -> Found<T> {
    found.steps().map(|(name, events)| (name.to_owned(), events.cloned().collect())).collect()
}

impl<T: Clone> Host<T> for Log<T> {
    fn watermark(&self) -> Millis {
        self.now
    }

    fn set_timer(&mut self, time: Millis) -> Result<()> {
        assert!(time > self.now, "an overdue timer would wait for the next watermark");
        self.timers.insert(time);
        Ok(())
    }

    fn matched(&mut self, found: Match<'_, T>, timestamp: Millis) -> Result<()> {
        for (name, events) in found.steps() {
            assert_eq!(found.get(name).len(), events.len());
        }
        self.matches.push((timestamp, owned(found)));
        Ok(())
    }

    fn timed_out(&mut self, partial: Match<'_, T>, timestamp: Millis) -> Result<()> {
        self.timeouts.push((timestamp, owned(partial)));
        Ok(())
    }

    fn late(&mut self, event: T, _: Millis) -> Result<()> {
        self.late.push(event);
        Ok(())
    }
}

struct Key<T> {
    automaton: Automaton<T>,
    progress: Progress<T>,
    log: Log<T>,
}

impl<T: Clone + Serialize + DeserializeOwned> Key<T> {
    fn new(pattern: &Pattern<T>) -> Self {
        let log = Log {
            now: Millis::MIN,
            timers: BTreeSet::new(),
            matches: Vec::new(),
            timeouts: Vec::new(),
            late: Vec::new(),
        };
        Self { automaton: Automaton::compile(pattern).unwrap(), progress: Progress::default(), log }
    }

    fn event(&mut self, event: T, timestamp: Millis) {
        self.automaton.on_event(&mut self.progress, event, timestamp, &mut self.log).unwrap();
    }

    fn watermark(&mut self, watermark: Millis) -> Result<()> {
        self.log.now = self.log.now.max(watermark);
        while let Some(time) = self.log.timers.first().copied().filter(|t| *t <= self.log.now) {
            self.log.timers.remove(&time);
            self.automaton.on_timer(&mut self.progress, time, &mut self.log)?;
        }
        Ok(())
    }

    /// Feeds one event a millisecond from time 1, each followed by its watermark.
    fn feed(&mut self, events: impl IntoIterator<Item = T>) -> Result<()> {
        (1..).zip(events).try_for_each(|(time, event)| {
            self.event(event, time);
            self.watermark(time)
        })
    }

    /// Replaces the state by what a checkpoint would restore.
    fn restore(&mut self) {
        let stored = rmp_serde::to_vec_named(&self.progress).unwrap();
        self.progress = match self.progress.is_empty() {
            true => Progress::default(),
            false => rmp_serde::from_slice(&stored).unwrap(),
        };
    }
}
