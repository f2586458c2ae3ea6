//! What the keyed operator must answer. Each key's state is one list of facts with their ages.

use std::collections::{BTreeMap, BTreeSet};

use tidelink_runtime::state::Ttl;

use super::keyed::{COMMANDS, digest, timer_time};
use crate::input::Row;

const VALUE: i64 = 0;
const LIST: i64 = 1;
const MAP: i64 = 2;
const SUM: i64 = 3;
const MEAN: i64 = 4;

/// The key, the state, and the place in a list or map.
type Address = (i64, i64, i64);

struct Fact {
    numbers: Vec<i64>,
    touched: i64,
}

#[derive(Default)]
struct Model {
    ttl: Option<Ttl>,
    now: i64,
    facts: BTreeMap<Address, Fact>,
    timers: BTreeSet<(i64, i64)>,
    answers: Vec<Row>,
}

pub fn answers(ttl: Option<Ttl>, input: &[(i64, Row)]) -> Vec<Row> {
    let mut model = Model { ttl, ..Model::default() };
    for (arrival, &(watermark, row)) in (0..).zip(input) {
        model.fire(watermark);
        model.pass_time(watermark.max(0));
        model.obey(row, arrival);
    }
    model.fire(i64::MAX);
    model.answers
}

impl Model {
    fn pass_time(&mut self, now: i64) {
        self.now = now;
        if let Some(ttl) = self.ttl {
            self.facts.retain(|_, fact| now < fact.touched + ttl.duration.as_millis() as i64);
        }
    }

    fn add(&mut self, address: Address, number: i64) {
        let mut numbers = self.facts.remove(&address).map(|fact| fact.numbers).unwrap_or_default();
        numbers.push(number);
        self.facts.insert(address, Fact { numbers, touched: self.now });
    }

    fn read(&mut self, first: Address, last: Address) -> i64 {
        let mut found = Vec::new();
        for (&(_, state, place), fact) in self.facts.range_mut(first..=last) {
            if self.ttl.is_some_and(|ttl| ttl.renewed_by_reads) {
                fact.touched = self.now;
            }
            found.extend((state == MAP && first != last).then_some(place));
            found.push(match state {
                SUM => fact.numbers.iter().sum(),
                MEAN => fact.numbers.iter().sum::<i64>() / fact.numbers.len() as i64,
                _ => *fact.numbers.last().unwrap(),
            });
        }
        digest(found)
    }

    fn read_all(&mut self, k: i64) -> i64 {
        digest((VALUE..=MEAN).map(|state| self.read((k, state, 0), (k, state, i64::MAX))))
    }

    fn obey(&mut self, row: Row, arrival: i64) {
        let Row { k, v, w, .. } = row;
        let (entry, timer) = ((k, MAP, w % 3), (timer_time(row, self.now), k));
        match v % COMMANDS {
            0 => self.add((k, VALUE, 0), w),
            1 | 2 => self.add((k, LIST, arrival), w),
            3 | 4 => self.add(entry, w),
            5 => self.add((k, SUM, 0), w),
            6 => self.add((k, MEAN, 0), w),
            command @ 7..=9 => {
                let v = if command == 9 { self.read_all(k) } else { self.read(entry, entry) };
                self.answers.push(Row { v, s: 0, ..row });
                self.facts.retain(|&address, _| command != 8 || address != entry);
            }
            10 => self.facts.retain(|&(key, state, _), _| (key, state) != (k, w % 5)),
            11 | 12 => self.timers.retain(|&other| other != timer),
            _ => self.timers.extend([timer]),
        }
    }

    fn fire(&mut self, watermark: i64) {
        while let Some(&(ts, k)) = self.timers.first().filter(|(time, _)| *time <= watermark) {
            self.timers.pop_first();
            self.pass_time(ts);
            let v = self.read_all(k);
            self.answers.push(Row { k, v, w: -1, s: 0, ts });
        }
    }
}
