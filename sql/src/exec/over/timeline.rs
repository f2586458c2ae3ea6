//! The rows of one key: first those that were emitted and are still in the frame, then those that wait.
//!
//! A row is *due* at the first watermark that reaches its time and is above the one under which it
//! was read. Whether a later row is late follows from these times alone, and never from what has been
//! emitted so far. So the answer does not depend on how often the operator hears of its watermark.

use std::collections::VecDeque;

use tidelink_runtime::state::{Columns, Packed, Slot, StoredColumns};
use tidelink_runtime::{Error, Millis, Result};

use crate::exec::aggregate::Accumulators;

/// When a row or a clearing takes effect, and its own time.
#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub(super) struct Moment {
    pub due: Millis,
    pub time: Millis,
}

impl Moment {
    const NEVER: Self = Self { due: Millis::MIN, time: Millis::MIN };

    pub fn new(time: Millis, watermark: Millis) -> Self {
        Self { due: time.max(watermark.saturating_add(1)), time }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub moment: Moment,
    /// When the frame was last forgotten before this row came. Rows that differ here share no frame.
    pub cleared: Millis,
    start: usize,
    length: usize,
}

pub(super) struct Timeline {
    /// Ascending, and in the order of arrival where equal.
    entries: VecDeque<Entry>,
    /// The encoded rows, among remains of those that are gone.
    bytes: Vec<u8>,
    live_bytes: usize,
    /// How many of the entries are in the frame.
    pub framed: usize,
    /// The last row that was emitted.
    emitted: Moment,
    /// When a frame of time that gets no more rows is forgotten, and when that last happened.
    clearing: Moment,
    cleared: Millis,
    /// Clearings that were put off. Flink's timers for them still fire, and make older rows late.
    put_off: Vec<Moment>,
}

impl Default for Timeline {
    fn default() -> Self {
        Self {
            entries: VecDeque::new(),
            bytes: Vec::new(),
            live_bytes: 0,
            framed: 0,
            emitted: Moment::NEVER,
            clearing: Moment::NEVER,
            cleared: Millis::MIN,
            put_off: Vec::new(),
        }
    }
}

impl Timeline {
    pub fn row(&self, entry: Entry) -> &[u8] {
        &self.bytes[entry.start..][..entry.length]
    }

    /// Adds a row that waits. Returns whether it is the next.
    pub fn insert(&mut self, moment: Moment, row: &[u8]) -> bool {
        if self.bytes.len() > 2 * self.live_bytes {
            self.compact();
        }
        let position = match self.entries.back() {
            Some(last) if last.moment > moment => {
                self.entries.partition_point(|entry| entry.moment <= moment).max(self.framed)
            }
            _ => self.entries.len(),
        };
        let (cleared, start, length) = (self.cleared, self.bytes.len(), row.len());
        self.entries.insert(position, Entry { moment, cleared, start, length });
        self.bytes.extend_from_slice(row);
        self.live_bytes += row.len();
        position == self.framed
    }

    fn compact(&mut self) {
        if self.entries.is_empty() {
            return self.bytes.clear();
        }
        let mut bytes = Vec::with_capacity(2 * self.live_bytes);
        for entry in &mut self.entries {
            let start = std::mem::replace(&mut entry.start, bytes.len());
            bytes.extend_from_slice(&self.bytes[start..][..entry.length]);
        }
        self.bytes = bytes;
    }

    pub fn oldest(&self) -> Option<Entry> {
        self.entries.front().copied()
    }

    /// The first row that waits.
    pub fn next(&self) -> Option<Entry> {
        self.entries.get(self.framed).copied()
    }

    /// Moves the first row that waits into the frame.
    pub fn advance(&mut self) {
        self.emitted = self.entries[self.framed].moment;
        self.framed += 1;
    }

    pub fn drop_oldest(&mut self) {
        self.live_bytes -= self.entries.pop_front().map_or(0, |entry| entry.length);
        self.framed = self.framed.saturating_sub(1);
    }

    /// Frees the memory of a timeline without rows.
    pub fn shrink(&mut self) {
        (self.entries, self.bytes) = Default::default();
    }

    /// Whether it has never had a row.
    pub fn is_unused(&self) -> bool {
        self.entries.is_empty() && !self.has_emitted()
    }

    pub fn has_emitted(&self) -> bool {
        self.emitted != Moment::NEVER
    }

    /// The latest time that is due at `watermark`, unless the key was forgotten since.
    pub fn latest(&self, watermark: Millis) -> Option<Millis> {
        let due = self.entries.partition_point(|entry| entry.moment.due <= watermark);
        let last = due.checked_sub(1).map_or(self.emitted, |last| self.entries[last].moment);
        let passed = self.put_off.iter().filter(|moment| moment.due <= watermark);
        passed
            .chain([&last])
            .filter(|moment| moment.due > self.cleared)
            .map(|moment| moment.time)
            .max()
    }

    /// Notes a clearing that has come about by `watermark`.
    pub fn catch_up(&mut self, watermark: Millis) {
        if let Some(due) = self.clearing_due().filter(|due| *due <= watermark) {
            (self.cleared, self.clearing) = (due, Moment::NEVER);
        }
        let passed = self.put_off.partition_point(|moment| moment.due <= watermark);
        self.put_off.drain(..passed.saturating_sub(1));
    }

    /// As in Flink, the clearing is put off in steps, to between 1 and 1.5 `lengths` after a row.
    pub fn put_off_clearing(&mut self, time: Millis, length: Millis, watermark: Millis) {
        if self.clearing.time <= time.saturating_add(length) {
            self.put_off.extend(self.clearing_due().map(|_| self.clearing));
            self.clearing = Moment::new(time.saturating_add(length + length / 2 + 1), watermark);
        }
    }

    pub fn clearing_due(&self) -> Option<Millis> {
        (self.clearing != Moment::NEVER).then_some(self.clearing.due)
    }

    fn write(&self, out: &mut Vec<u8>) {
        let Self { emitted, clearing, .. } = self;
        let counts = [self.entries.len() as i64, self.framed as i64, self.put_off.len() as i64];
        let times = [emitted.due, emitted.time, clearing.due, clearing.time, self.cleared];
        let put_off = self.put_off.iter().flat_map(|moment| [moment.due, moment.time]);
        out.extend(counts.into_iter().chain(times).chain(put_off).flat_map(i64::to_le_bytes));
        for &entry in &self.entries {
            let numbers = [entry.moment.due, entry.moment.time, entry.cleared, entry.length as i64];
            out.extend(numbers.into_iter().flat_map(i64::to_le_bytes));
            out.extend_from_slice(self.row(entry));
        }
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let number =
            |bytes: &mut &[u8]| Some(i64::from_le_bytes(*bytes.split_off(..8)?.first_chunk()?));
        let moment = |bytes: &mut &[u8]| Some(Moment { due: number(bytes)?, time: number(bytes)? });
        let (count, framed, put_off) = (number(bytes)?, number(bytes)?, number(bytes)?);
        let (emitted, clearing, cleared) = (moment(bytes)?, moment(bytes)?, number(bytes)?);
        let put_off = (0..put_off).map(|_| moment(bytes)).collect::<Option<_>>()?;
        let mut timeline = Self { emitted, clearing, cleared, put_off, ..Self::default() };
        for _ in 0..count {
            let (moment, cleared) = (moment(bytes)?, number(bytes)?);
            let (start, length) = (timeline.bytes.len(), number(bytes)? as usize);
            timeline.entries.push_back(Entry { moment, cleared, start, length });
            timeline.bytes.extend_from_slice(bytes.split_off(..length)?);
        }
        (timeline.live_bytes, timeline.framed) = (timeline.bytes.len(), framed as usize);
        (0..=count).contains(&framed).then_some(timeline)
    }
}

/// Each key's timeline, and the aggregates of its frame.
pub(super) struct Timelines {
    pub all: Vec<Timeline>,
    pub accumulators: Accumulators,
}

impl Columns for Timelines {
    fn grow(&mut self, slots: usize) {
        self.all.grow(slots);
        self.accumulators.grow(slots);
    }

    fn reset(&mut self, slots: &[Slot]) {
        self.all.reset(slots);
        self.accumulators.reset(slots);
    }
}

impl StoredColumns for Timelines {
    fn encode(&self, slots: &[Slot]) -> Result<Packed> {
        let (mut bytes, mut offsets) = (Vec::new(), vec![0]);
        for (&slot, accumulators) in slots.iter().zip(self.accumulators.encode(slots)?.iter()) {
            self.all[slot as usize].write(&mut bytes);
            bytes.extend_from_slice(accumulators);
            offsets.push(bytes.len());
        }
        Ok(Packed::new(bytes, offsets))
    }

    fn decode(&mut self, slots: &[Slot], values: &Packed) -> Result<()> {
        let mut accumulators = Packed::default();
        for (&slot, mut value) in slots.iter().zip(values.iter()) {
            self.all[slot as usize] = Timeline::read(&mut value)
                .ok_or_else(|| Error::internal("a stored timeline is malformed"))?;
            accumulators.push(value);
        }
        self.accumulators.decode(slots, &accumulators)
    }
}
