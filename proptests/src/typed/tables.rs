//! One `KeyedState` and one `Timers` against a map and a set. Each row is a command for a range of
//! keys, and gets an answer. The simulator varies how much fits in memory, down to nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use tidelink_runtime::state::{Cursor, KeyedState, Namespace, Schema, StateRef, Timers};
use tidelink_runtime::{Context, Exchange, JobGraph, NodeOptions, Operator, Result};

use super::keyed::digest;
use super::{Rows, keys, numbers, ordered, read, write};
use crate::input::Row;
use crate::sink::Store;
use crate::source::Feed;

enum Command {
    Add(Namespace, Range<i64>),
    Remove(Namespace, Range<i64>),
    Clear(Namespace),
    Scan(Namespace),
    SetTimers(Vec<(i64, i64)>),
    DeleteTimers(Vec<(i64, i64)>),
    TakeTimers { time: i64, limit: usize },
}

fn command(Row { k, v, w, .. }: Row) -> Command {
    let (namespace, keys) = ([(-1, -1), (0, 0), (0, 255)][w as usize % 3], 4 * k..4 * k + v / 6);
    let timers = keys.clone().map(|key| ((key + w) % 5 - 2, key)).collect();
    match v % 13 {
        0..=3 => Command::Add(namespace, keys),
        4 | 5 => Command::Remove(namespace, keys),
        6 => Command::Clear(namespace),
        7 => Command::Scan(namespace),
        8..=10 => Command::SetTimers(timers),
        11 => Command::DeleteTimers(timers),
        _ => Command::TakeTimers { time: k - 2, limit: v as usize / 3 },
    }
}

pub fn model(input: &[(i64, Row)]) -> Vec<Row> {
    let (mut sums, mut timers) = (BTreeMap::<(Namespace, i64), i64>::new(), BTreeSet::new());
    let answer = |&(_, row): &(i64, Row)| {
        let mut found = Vec::new();
        match command(row) {
            Command::Add(namespace, keys) => keys.for_each(|key| {
                let sum = sums.entry((namespace, key)).or_default();
                *sum += row.w;
                found.push(*sum);
            }),
            Command::Remove(namespace, keys) => {
                found.extend(keys.map(|key| sums.remove(&(namespace, key)).unwrap_or(0)));
            }
            Command::Clear(namespace) => sums.retain(|(other, _), _| *other != namespace),
            Command::Scan(namespace) => {
                let entries = sums.iter().filter(|((other, _), _)| *other == namespace);
                found.extend(entries.flat_map(|((_, key), sum)| [*key, *sum]));
            }
            Command::SetTimers(these) => timers.extend(these),
            Command::DeleteTimers(these) => timers.retain(|timer| !these.contains(timer)),
            Command::TakeTimers { time, limit } => {
                let due = timers.extract_if(.., |(due, _)| *due <= time).take(limit);
                found.extend(due.flat_map(|(time, key)| [time, key]));
            }
        }
        Row { v: digest(found), s: timers.first().map_or(99, |(time, _)| *time), ..row }
    };
    input.iter().map(answer).collect()
}

struct Tables {
    sums: KeyedState<Vec<i64>>,
    timers: Timers,
}

impl Tables {
    fn answer(&mut self, row: Row) -> Result<Row> {
        let Self { sums, timers } = self;
        let mut found = Vec::new();
        match command(row) {
            Command::Add(namespace, range) => {
                let (slots, values) = sums.entries(namespace, &keys(range))?;
                for slot in slots {
                    values[slot as usize] += row.w;
                    found.push(values[slot as usize]);
                }
            }
            Command::Remove(namespace, range) => {
                let (slots, values) = sums.entries(namespace, &keys(range))?;
                found.extend(slots.iter().map(|&slot| values[slot as usize]));
                sums.remove(namespace, &slots)?;
            }
            Command::Clear(namespace) => sums.clear(namespace)?,
            Command::Scan(namespace) => {
                let (mut entries, mut cursor) = (Vec::new(), Cursor::default());
                while let Some(page) = sums.scan(namespace, &mut cursor)? {
                    let values = page.slots.iter().map(|&slot| page.columns[slot as usize]);
                    entries.extend(numbers(&page.keys).zip(values).map(|(key, sum)| [key, sum]));
                }
                assert!(entries.is_empty() || sums.namespaces().any(|other| other == namespace));
                entries.sort_unstable();
                found = entries.concat();
            }
            Command::SetTimers(these) => {
                these.iter().try_for_each(|(time, key)| timers.set(*time, &key.to_be_bytes()))?;
            }
            Command::DeleteTimers(these) => {
                these
                    .iter()
                    .try_for_each(|(time, key)| timers.delete(*time, &key.to_be_bytes()))?;
            }
            Command::TakeTimers { time, limit } => {
                let (times, due) = timers.take_due(time, limit)?;
                found.extend(
                    times.into_iter().zip(numbers(&due)).flat_map(|(time, key)| [time, key]),
                );
            }
        }
        Ok(Row { v: digest(found), s: timers.earliest().unwrap_or(99), ..row })
    }
}

impl Operator for Tables {
    type In = Rows;
    type Out = Rows;

    fn process(&mut self, _: usize, batch: Rows, context: &mut Context<'_, Rows>) -> Result<()> {
        let answers: Result<Vec<_>> = batch.items.into_iter().map(|row| self.answer(row)).collect();
        context.emit(answers?.into())
    }

    fn state(&mut self) -> Vec<StateRef<'_>> {
        vec![self.sums.as_state(), self.timers.as_state()]
    }
}

pub fn graph(feeds: &[Arc<Feed>], store: &Store) -> JobGraph {
    let mut graph = JobGraph::default();
    let input = read(&mut graph, feeds);
    let options = NodeOptions { parallelism: Some(1), ..ordered("tables") };
    let answers = graph.operator(options, vec![(input, Exchange::Global)], |setup| {
        Ok(Tables {
            sums: setup.keyed_state("sums", Schema::serde(), Vec::new)?,
            timers: setup.timers("timers", Schema::default())?,
        })
    });
    write(&mut graph, answers, store);
    graph
}
