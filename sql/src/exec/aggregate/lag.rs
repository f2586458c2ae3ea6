//! `LAG`. Its frame has no start, so no row is taken back.

use std::collections::VecDeque;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use tidelink_runtime::Result;
use tidelink_runtime::state::{Columns, KeyBuf, Packed, Slot};
use tidelink_table::row;

use super::bag::{self, decode_values};
use super::{Accumulator, Input};

pub(super) struct Lag {
    /// The value of the current row, and of at most `offset` before it.
    recent: Vec<VecDeque<KeyBuf>>,
    offset: usize,
    ty: DataType,
}

impl Lag {
    pub fn new(offset: usize, ty: DataType) -> Self {
        Self { recent: Vec::new(), offset, ty }
    }

    fn push(&mut self, slot: usize, value: &[u8]) {
        let recent = &mut self.recent[slot];
        if recent.len() > self.offset {
            recent.pop_front();
        }
        recent.push_back(KeyBuf::from_slice(value));
    }

    fn result(&self, slot: usize) -> &[u8] {
        let recent = &self.recent[slot];
        if recent.len() > self.offset { &recent[0] } else { row::ENCODED_NULL }
    }
}

impl Columns for Lag {
    fn grow(&mut self, slots: usize) {
        self.recent.grow(slots);
    }

    fn reset(&mut self, slots: &[Slot]) {
        self.recent.reset(slots);
    }
}

impl Accumulator for Lag {
    fn update(&mut self, input: Input<'_>) -> Result<()> {
        self.running(input).map(drop)
    }

    fn running(&mut self, input: Input<'_>) -> Result<ArrayRef> {
        let (values, mut results) =
            (row::encode(input.args, input.slots.len())?, Packed::default());
        for (&slot, value) in input.slots.iter().zip(values.iter()) {
            self.push(slot as usize, value);
            results.push(self.result(slot as usize));
        }
        decode_values(results.iter().map(Some), &self.ty)
    }

    fn export(&self, slots: &[Slot]) -> Result<ArrayRef> {
        let groups = slots.iter().map(|&slot| &self.recent[slot as usize]);
        Ok(bag::export(groups.map(|recent| recent.iter().map(|value| (&value[..], 1)))))
    }

    fn merge(&mut self, slots: &[Slot], exported: &ArrayRef) -> Result<()> {
        bag::import(slots, exported).for_each(|(slot, value, _)| self.push(slot, value));
        Ok(())
    }

    fn finish(&self, slots: &[Slot]) -> Result<ArrayRef> {
        decode_values(slots.iter().map(|&slot| Some(self.result(slot as usize))), &self.ty)
    }
}
