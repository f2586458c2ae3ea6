//! `COUNT` and `SUM`.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, StructArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{ArrowNativeTypeOp, DataType, Field, Fields, Int64Type};
use tidelink_runtime::Result;
use tidelink_runtime::state::{Columns, Slot};
use tidelink_table::MAX_PRECISION;
use tidelink_table::row::{native_array, native_values};

use super::{Accumulator, Input, gather, sign};

#[derive(Default)]
pub(super) struct Count(Vec<i64>);

impl Count {
    pub fn get(&self, slot: Slot) -> i64 {
        self.0[slot as usize]
    }
}

impl Columns for Count {
    fn grow(&mut self, slots: usize) {
        self.0.grow(slots);
    }

    fn reset(&mut self, slots: &[Slot]) {
        self.0.reset(slots);
    }
}

impl Accumulator for Count {
    fn update(&mut self, input: Input<'_>) -> Result<()> {
        let counts = &mut self.0[..];
        input.for_each(|_, slot, adds| counts[slot] += sign(adds));
        Ok(())
    }

    fn running(&mut self, input: Input<'_>) -> Result<ArrayRef> {
        let counts = input.rows().map(|(_, slot, adds)| {
            self.0[slot] += adds.map_or(0, sign);
            self.0[slot]
        });
        Ok(Arc::new(Int64Array::from_iter_values(counts)))
    }

    fn export(&self, slots: &[Slot]) -> Result<ArrayRef> {
        self.finish(slots)
    }

    fn merge(&mut self, slots: &[Slot], exported: &ArrayRef) -> Result<()> {
        for (&slot, count) in slots.iter().zip(exported.as_primitive::<Int64Type>().values()) {
            self.0[slot as usize] += count;
        }
        Ok(())
    }

    fn finish(&self, slots: &[Slot]) -> Result<ArrayRef> {
        Ok(Arc::new(Int64Array::from(gather(&self.0, slots))))
    }
}

/// Integers wrap, as in Flink. The count tells an empty sum, which is NULL, from zero.
struct Sum<T> {
    sums: Vec<T>,
    counts: Count,
    ty: DataType,
    exported_fields: Fields,
    /// A `DECIMAL` with too many digits is NULL.
    fits: fn(T) -> bool,
}

pub(super) fn sum(ty: DataType) -> Box<dyn Accumulator> {
    fn of<T: ArrowNativeTypeOp>(ty: DataType, fits: fn(T) -> bool) -> Box<dyn Accumulator> {
        let fields =
            [Field::new("sum", ty.clone(), true), Field::new("count", DataType::Int64, true)];
        let exported_fields = fields.into_iter().collect();
        Box::new(Sum { sums: Vec::new(), counts: Count::default(), ty, exported_fields, fits })
    }
    match ty {
        DataType::Float32 => of::<f32>(ty, |_| true),
        DataType::Float64 => of::<f64>(ty, |_| true),
        DataType::Decimal128(..) => {
            of::<i128>(ty, |sum| sum.unsigned_abs() < 10u128.pow(MAX_PRECISION.into()))
        }
        _ => of::<i64>(ty, |_| true),
    }
}

impl<T: ArrowNativeTypeOp> Columns for Sum<T> {
    fn grow(&mut self, slots: usize) {
        self.sums.grow(slots);
        self.counts.grow(slots);
    }

    fn reset(&mut self, slots: &[Slot]) {
        self.sums.reset(slots);
        self.counts.reset(slots);
    }
}

impl<T: ArrowNativeTypeOp> Accumulator for Sum<T> {
    fn update(&mut self, input: Input<'_>) -> Result<()> {
        let values = native_values::<T>(&input.args[0]);
        let (sums, counts) = (&mut self.sums[..], &mut self.counts.0[..]);
        input.for_each(|row, slot, adds| {
            let sum = sums[slot];
            sums[slot] =
                if adds { sum.add_wrapping(values[row]) } else { sum.sub_wrapping(values[row]) };
            counts[slot] += sign(adds);
        });
        Ok(())
    }

    fn running(&mut self, input: Input<'_>) -> Result<ArrayRef> {
        let values = native_values::<T>(&input.args[0]);
        let (mut sums, mut valid) = (Vec::with_capacity(values.len()), Vec::new());
        for (row, slot, adds) in input.rows() {
            let (sum, count) = (&mut self.sums[slot], &mut self.counts.0[slot]);
            *count += adds.map_or(0, sign);
            *sum = match adds {
                // An empty sum keeps no rounding error, whether or not its state is dropped now.
                _ if *count == 0 => T::ZERO,
                Some(true) => sum.add_wrapping(values[row]),
                Some(false) => sum.sub_wrapping(values[row]),
                None => *sum,
            };
            sums.push(*sum);
            valid.push(*count != 0 && (self.fits)(*sum));
        }
        native_array(&self.ty, sums, Some(valid.into()))
    }

    fn export(&self, slots: &[Slot]) -> Result<ArrayRef> {
        let sums = native_array(&self.ty, gather(&self.sums, slots), None)?;
        let columns = vec![sums, self.counts.export(slots)?];
        Ok(Arc::new(StructArray::new(self.exported_fields.clone(), columns, None)))
    }

    fn merge(&mut self, slots: &[Slot], exported: &ArrayRef) -> Result<()> {
        let columns = exported.as_struct().columns();
        for (&slot, &sum) in slots.iter().zip(&native_values::<T>(&columns[0])) {
            self.sums[slot as usize] = self.sums[slot as usize].add_wrapping(sum);
        }
        self.counts.merge(slots, &columns[1])
    }

    fn finish(&self, slots: &[Slot]) -> Result<ArrayRef> {
        let sums = gather(&self.sums, slots);
        let is_valid = |(&slot, &sum)| self.counts.get(slot) != 0 && (self.fits)(sum);
        let valid: NullBuffer = slots.iter().zip(&sums).map(is_valid).collect();
        native_array(&self.ty, sums, Some(valid))
    }
}
