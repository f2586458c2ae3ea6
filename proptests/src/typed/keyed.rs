//! An operator with timers and each kind of typed state. A row's `v` says what to do with them.
//!
//! The watermark stands in for processing time, so that what expires does not depend on the schedule.

use tidelink_runtime::state::{
    AggregatingState, Aggregator, KeyedListState, Keys, MapState, ReducingState, Schema, StateRef,
    Timers, Ttl, ValueState,
};
use tidelink_runtime::{Context, Firing, Millis, Operator, Result, Setup};

use super::{Rows, keys, numbers};
use crate::input::Row;

pub const COMMANDS: i64 = 15;

/// The time of the timer that a row sets or deletes. It is coarse, so that they often meet.
pub fn timer_time(row: Row, watermark: Millis) -> Millis {
    (row.ts.max(watermark) / 40 + 1 + row.w % 3) * 40
}

/// Depends on every number and on their order.
pub fn digest(numbers: impl IntoIterator<Item = i64>) -> i64 {
    numbers.into_iter().fold(0, |digest, number| (digest * 31 + number + 1) % 1_000_003)
}

struct Mean;

impl Aggregator for Mean {
    type In = i64;
    type Accumulator = (i64, i64);
    type Out = i64;

    fn start(&self) -> (i64, i64) {
        (0, 0)
    }

    fn add(&self, (sum, count): &mut (i64, i64), value: i64) {
        (*sum, *count) = (*sum + value, *count + 1);
    }

    fn result(&self, (sum, count): &(i64, i64)) -> i64 {
        sum / count
    }
}

pub struct Keyed {
    value: ValueState<i64>,
    list: KeyedListState<i64>,
    map: MapState<i64, i64>,
    sum: ReducingState<i64>,
    mean: AggregatingState<Mean>,
    timers: Timers,
}

impl Keyed {
    pub fn new(ttl: Option<Ttl>, setup: &mut Setup) -> Result<Self> {
        Ok(Self {
            value: setup.value_state("value", ttl)?,
            list: setup.keyed_list_state("list", ttl)?,
            map: setup.map_state("map", ttl)?,
            sum: setup.reducing_state("sum", ttl, |sum, value| sum + value)?,
            mean: setup.aggregating_state("mean", ttl, Mean)?,
            timers: setup.timers("timers", Schema::default())?,
        })
    }

    fn select(&mut self, keys: &Keys, now: Millis) -> Result<()> {
        self.value.select(keys, now)?;
        self.list.select(keys, now)?;
        self.map.select(keys, now)?;
        self.sum.select(keys, now)?;
        self.mean.select(keys, now)
    }

    fn read_all(&mut self, at: usize) -> i64 {
        digest([
            digest(self.value.get(at).copied()),
            digest(self.list.iter(at).copied()),
            digest(self.map.iter(at).flat_map(|(key, value)| [*key, *value])),
            digest(self.sum.get(at).copied()),
            digest(self.mean.get(at)),
        ])
    }

    /// Returns the answer, if the command has one.
    fn obey(&mut self, at: usize, row: Row, now: Millis) -> Result<Option<i64>> {
        let Row { k, v, w, .. } = row;
        match v % COMMANDS {
            0 => self.value.set(at, w),
            1 | 2 => self.list.push(at, w),
            3 | 4 => self.map.insert(at, w % 3, w),
            5 => self.sum.add(at, w),
            6 => self.mean.add(at, w),
            7 => return Ok(Some(digest(self.map.get(at, &(w % 3)).copied()))),
            8 => return Ok(Some(digest(self.map.remove(at, &(w % 3))))),
            9 => return Ok(Some(self.read_all(at))),
            10 => match w % 5 {
                0 => self.value.clear(at),
                1 => self.list.clear(at),
                2 => self.map.clear(at),
                3 => self.sum.clear(at),
                _ => self.mean.clear(at),
            },
            11 | 12 => self.timers.delete(timer_time(row, now), &k.to_be_bytes())?,
            _ => self.timers.set(timer_time(row, now), &k.to_be_bytes())?,
        }
        Ok(None)
    }

    fn fire(&mut self, watermark: Millis, answers: &mut Vec<Row>) -> Result<()> {
        while let Some(ts) = self.timers.earliest().filter(|&time| time <= watermark) {
            let (_, due) = self.timers.take_due(ts, 3)?;
            self.select(&due, ts)?;
            for (at, k) in numbers(&due).enumerate() {
                answers.push(Row { k, v: self.read_all(at), w: -1, s: 0, ts });
            }
        }
        Ok(())
    }
}

impl Operator for Keyed {
    type In = Rows;
    type Out = Rows;

    fn process(&mut self, _: usize, batch: Rows, context: &mut Context<'_, Rows>) -> Result<()> {
        let watermarks = batch.order.keys().unwrap().iter().map(|key| key.watermark.max(0));
        let rows: Vec<_> = watermarks.zip(batch.items).collect();
        let mut answers = Vec::new();
        for rows in rows.chunk_by(|a, b| a.0 == b.0) {
            self.fire(rows[0].0, &mut answers)?;
            self.select(&keys(rows.iter().map(|(_, row)| row.k)), rows[0].0)?;
            for (at, &(now, row)) in rows.iter().enumerate() {
                answers.extend(self.obey(at, row, now)?.map(|v| Row { v, s: 0, ..row }));
            }
        }
        context.emit(answers.into())
    }

    fn on_time(&mut self, context: &mut Context<'_, Rows>) -> Result<Firing> {
        let mut answers = Vec::new();
        self.fire(context.watermark(), &mut answers)?;
        context.emit(answers.into()).map(|()| Firing::Done)
    }

    fn state(&mut self) -> Vec<StateRef<'_>> {
        vec![
            self.value.as_state(),
            self.list.as_state(),
            self.map.as_state(),
            self.sum.as_state(),
            self.mean.as_state(),
            self.timers.as_state(),
        ]
    }
}
