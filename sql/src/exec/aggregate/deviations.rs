//! The sum of squared deviations from the mean, from which variance and standard deviation follow.
//! Welford's method keeps it accurate where the values are large and close together.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array, Int64Array, StructArray};
use arrow::datatypes::{Field, Float64Type, Int64Type};
use tidelink_runtime::Result;
use tidelink_runtime::state::{Columns, Slot};

use super::{Accumulator, Input, gather};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Moments {
    count: i64,
    mean: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        self.count += 1;
        if self.count > 0 {
            let distance = value - self.mean;
            self.mean += distance / self.count as f64;
            self.squares += distance * (value - self.mean);
        }
    }

    fn retract(&mut self, value: f64) {
        self.count -= 1;
        if self.count > 0 {
            let distance = value - self.mean;
            self.mean -= distance / self.count as f64;
            self.squares -= distance * (value - self.mean);
        } else {
            (self.mean, self.squares) = (0.0, 0.0);
        }
    }

    fn merge(&mut self, other: Self) {
        if self.count == 0 {
            *self = other;
        } else if other.count != 0 {
            let (own, added) = (self.count as f64, other.count as f64);
            let distance = other.mean - self.mean;
            self.count += other.count;
            self.mean += added / (own + added) * distance;
            self.squares =
                self.squares + other.squares + own * added / (own + added) * distance * distance;
        }
    }

    /// Retractions can round the sum below zero. Flink gives NULL then.
    fn result(self) -> Option<f64> {
        (self.count > 0 && (self.squares >= 0.0 || self.squares.is_nan())).then_some(self.squares)
    }
}

#[derive(Default)]
pub(super) struct SquaredDeviations(Vec<Moments>);

impl Columns for SquaredDeviations {
    fn grow(&mut self, slots: usize) {
        self.0.grow(slots);
    }

    fn reset(&mut self, slots: &[Slot]) {
        self.0.reset(slots);
    }
}

impl Accumulator for SquaredDeviations {
    fn update(&mut self, input: Input<'_>) -> Result<()> {
        let values = input.args[0].as_primitive::<Float64Type>().values();
        input.for_each(|row, slot, adds| match adds {
            true => self.0[slot].add(values[row]),
            false => self.0[slot].retract(values[row]),
        });
        Ok(())
    }

    fn export(&self, slots: &[Slot]) -> Result<ArrayRef> {
        let groups = gather(&self.0, slots);
        let floats = |part: fn(&Moments) -> f64| -> ArrayRef {
            Arc::new(Float64Array::from_iter_values(groups.iter().map(part)))
        };
        let counts = Int64Array::from_iter_values(groups.iter().map(|group| group.count));
        let columns = [
            ("count", Arc::new(counts) as ArrayRef),
            ("mean", floats(|group| group.mean)),
            ("squares", floats(|group| group.squares)),
        ];
        let columns = columns.map(|(name, column)| {
            (Arc::new(Field::new(name, column.data_type().clone(), true)), column)
        });
        Ok(Arc::new(StructArray::from(Vec::from(columns))))
    }

    fn merge(&mut self, slots: &[Slot], exported: &ArrayRef) -> Result<()> {
        let columns = exported.as_struct().columns();
        let counts = columns[0].as_primitive::<Int64Type>().values();
        let [means, squares] =
            [1, 2].map(|part| columns[part].as_primitive::<Float64Type>().values());
        for (row, &slot) in slots.iter().enumerate() {
            let other = Moments { count: counts[row], mean: means[row], squares: squares[row] };
            self.0[slot as usize].merge(other);
        }
        Ok(())
    }

    fn finish(&self, slots: &[Slot]) -> Result<ArrayRef> {
        let results = slots.iter().map(|&slot| self.0[slot as usize].result());
        Ok(Arc::new(results.collect::<Float64Array>()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: &[f64]) -> Moments {
        let mut moments = Moments::default();
        values.iter().for_each(|value| moments.add(1e12 + value));
        moments
    }

    #[test]
    fn large_values_keep_their_small_spread() {
        assert_eq!(of(&[1.0, 3.0, 5.0, 7.0]).result(), Some(20.0));
        assert_eq!(of(&[]).result(), None);
    }

    #[test]
    fn merging_and_retracting_agree_with_adding() {
        let mut moments = of(&[]);
        [of(&[1.0, 3.0]), of(&[]), of(&[5.0, 7.0])]
            .into_iter()
            .for_each(|part| moments.merge(part));
        assert_eq!(moments, of(&[1.0, 3.0, 5.0, 7.0]));
        moments.retract(1e12 + 1.0);
        assert_eq!(moments, of(&[3.0, 5.0, 7.0]));
    }
}
