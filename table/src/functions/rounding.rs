//! Signs and rounding. Each function keeps its argument's kind of number.

use tidelink_runtime::Result;

use super::binding::{Binding, Function, function};
use super::{Call, time};
use crate::MAX_PRECISION;
use crate::SqlType::*;
use crate::decimal::{divide_rounding, fitting, pow10, shortest_digits, to_double};
use crate::kernel::{with_float, with_integer};

pub(super) const FUNCTIONS: &[Function] = &[
    function("ABS", "number | interval", "The absolute value.", |b| match b.ty(0) {
        ty @ Decimal(..) => b.strict(ty, |rows| rows.map(i128::wrapping_abs)),
        ty @ (Float | Double) => with_float!(ty, T => b.strict(ty, |rows| rows.map(T::abs))),
        ty => with_integer!(ty, T => b.strict(ty, |rows| rows.map(T::wrapping_abs))),
    }),
    function("SIGN", "number", "-1, 0 or 1.", |b| match b.ty(0) {
        ty @ Decimal(precision, scale) => b.strict(ty, move |rows| {
            let values = rows.numbers::<i128>(0);
            rows.to_numbers(|row| Ok(fitting(values.at(row).signum() * pow10(scale), precision)))
        }),
        ty @ (Float | Double) => with_float!(ty, T => {
            b.strict(ty, |rows| rows.map(|a: T| if a == 0.0 { a } else { a.signum() }))
        }),
        ty => with_integer!(ty, T => b.strict(ty, |rows| rows.map(T::signum))),
    }),
    function(
        "FLOOR",
        "number | temporal, keyword",
        "Rounds down, to an integer or as `FLOOR(t TO unit)`. Weeks start on Sunday.",
        |b| to_whole(b, false),
    ),
    function("CEIL, CEILING", "number | temporal, keyword", "As `FLOOR`, but up.", |b| {
        to_whole(b, true)
    }),
    function("ROUND", "number, int?", "Rounds to so many decimals, half away from zero.", |b| {
        to_decimals(b, divide_rounding)
    }),
    function("TRUNCATE", "number, int?", "Cuts off after so many decimals.", |b| {
        to_decimals(b, i128::wrapping_div)
    }),
];

fn to_whole(b: Binding, up: bool) -> Result<Call> {
    match b.ty(0) {
        Decimal(precision, scale) => b.strict(Decimal(precision, 0), move |rows| {
            let one = pow10(scale);
            rows.map(|a: i128| a.wrapping_add(if up { one - 1 } else { 0 }).div_euclid(one))
        }),
        ty @ (Float | Double) => with_float!(ty, T => {
            b.strict(ty, move |rows| if up { rows.map(T::ceil) } else { rows.map(T::floor) })
        }),
        ty if ty.is_integer() => b.strict(ty, |rows| Ok(rows.array(0).clone())),
        _ => time::round_to_unit(b, up),
    }
}

/// Divides, and rounds the quotient one way or another.
type Divide = fn(i128, i128) -> i128;

/// Makes the last `count` digits zero, or gives `None` if that carries beyond an `i128`.
fn clear_digits(value: i128, count: i64, divide: Divide) -> Option<i128> {
    match count {
        ..=0 => Some(value),
        1..=38 => divide(value, pow10(count as u8)).checked_mul(pow10(count as u8)),
        _ => Some(0),
    }
}

fn to_decimals(b: Binding, divide: Divide) -> Result<Call> {
    match b.ty(0) {
        Decimal(from_precision, from_scale) => {
            let decimals = if b.args.len() == 1 { Some(0) } else { b.literal_integer(1) };
            let (precision, scale) = match decimals.filter(|n| *n < from_scale.into()) {
                Some(decimals) => {
                    let scale = decimals.max(0) as u8;
                    ((from_precision - from_scale + scale + 1).min(MAX_PRECISION), scale)
                }
                None => (from_precision, from_scale),
            };
            b.strict(Decimal(precision, scale), move |rows| {
                let (values, decimals) = (rows.numbers::<i128>(0), rows.numbers_or(1, 0i32));
                rows.to_numbers(|row| {
                    let count = i64::from(from_scale) - i64::from(decimals.at(row));
                    let value = clear_digits(values.at(row), count, divide);
                    Ok(value
                        .and_then(|value| fitting(value / pow10(from_scale - scale), precision)))
                })
            })
        }
        ty @ (Float | Double) => with_float!(ty, T => b.strict(ty, move |rows| {
            let (values, decimals) = (rows.numbers::<T>(0), rows.numbers_or(1, 0i32));
            let mut scratch = String::new();
            rows.to_numbers(|row| {
                let value = values.at(row);
                let Some((digits, scale)) = shortest_digits(value, &mut scratch) else {
                    return Ok(Some(value));
                };
                let count = i64::from(scale) - i64::from(decimals.at(row));
                Ok(clear_digits(digits, count, divide).map(|digits| to_double(digits, scale) as T))
            })
        })),
        ty => with_integer!(ty, T => b.strict(ty, move |rows| {
            let (values, decimals) = (rows.numbers::<T>(0), rows.numbers_or(1, 0i32));
            rows.to_numbers(|row| {
                let count = -i64::from(decimals.at(row));
                Ok(clear_digits(values.at(row).into(), count, divide).map(|value| value as T))
            })
        })),
    }
}
