//! Moving dates, times and timestamps, and the distances between them.

use arrow::array::ArrayRef;
use chrono_tz::Tz;
use tidelink_runtime::Result;

use super::Call;
use super::binding::Binding;
use crate::SqlType::*;
use crate::calendar::{MILLIS_PER_DAY, Readings, out_of_range, ticks_per_second};
use crate::kernel::Rows;

/// Adds `sign` times an interval to the argument `point`.
pub(super) fn shift(mut b: Binding, point: usize, sign: i64) -> Result<Call> {
    let interval = 1 - point;
    if b.params[interval] == IntervalMonths {
        return add_months(b, point, interval, sign as i32);
    }
    if b.params[point] == Date
        && b.literal_integer(interval).is_some_and(|ms| ms % MILLIS_PER_DAY != 0)
    {
        b.params[point] = Timestamp(0);
    }
    add_millis(b, point, interval, sign)
}

/// Adds `step` months for each one of the `i32` argument `count`.
fn add_months(b: Binding, point: usize, count: usize, step: i32) -> Result<Call> {
    let ty = b.ty(point);
    b.strict(ty.clone(), move |rows| {
        // Flink moves an instant in UTC, whatever the session's zone.
        let (points, counts) =
            (Readings::new(rows, point, &ty, Tz::UTC), rows.numbers::<i32>(count));
        rows.to_temporal(&ty, Tz::UTC, |row| {
            Ok(Some(points.at(row).plus_months(counts.at(row).wrapping_mul(step))))
        })
    })
}

/// Adds `step` milliseconds for each one of the `i64` argument `count`.
fn add_millis(b: Binding, point: usize, count: usize, step: i64) -> Result<Call> {
    let ty = b.ty(point);
    if let Timestamp(precision) | TimestampLtz(precision) = ty {
        let step = step * (ticks_per_second(precision) / 1_000);
        return b.strict(ty, move |rows| add_ticks(rows, point, count, step, precision));
    }
    let is_date = ty == Date;
    b.strict(ty, move |rows| {
        let (points, counts) = (rows.numbers::<i32>(point), rows.numbers::<i64>(count));
        rows.to_numbers(|row| {
            let (point, millis) = (i64::from(points.at(row)), counts.at(row).wrapping_mul(step));
            Ok(Some(if is_date {
                point + millis / MILLIS_PER_DAY
            } else {
                (point + millis % MILLIS_PER_DAY).rem_euclid(MILLIS_PER_DAY)
            } as i32))
        })
    })
}

fn add_ticks(
    rows: &Rows,
    point: usize,
    count: usize,
    step: i64,
    precision: u8,
) -> Result<ArrayRef> {
    // Milliseconds wrap in Flink too. The finer units must not wrap earlier than it does.
    if precision <= 3 && (point, count) == (0, 1) {
        return rows.zip(|point: i64, count: i64| point.wrapping_add(count.wrapping_mul(step)));
    }
    let (points, counts) = (rows.numbers::<i64>(point), rows.numbers::<i64>(count));
    rows.to_numbers(|row| {
        let moved = i128::from(points.at(row)) + i128::from(counts.at(row)) * i128::from(step);
        i64::try_from(moved).map(Some).map_err(|_| out_of_range(precision))
    })
}
