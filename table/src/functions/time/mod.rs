//! Dates, times and timestamps. A `TIMESTAMP_LTZ` is read on the session's wall clock.

pub(super) mod arithmetic;
pub(super) mod clock;
pub(super) mod conversion;
pub(super) mod fields;
mod format;
mod layout;
mod parse;
pub(super) mod pattern;

use tidelink_runtime::{Error, Result};

pub(super) use self::arithmetic::{round_to_unit, shift};
use super::binding::Binding;
use crate::calendar::MILLIS_PER_DAY;

/// A unit of time.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Millis(i64),
    Months(i32),
}

impl Unit {
    const WEEK: Self = Self::Millis(7 * MILLIS_PER_DAY);

    /// The unit that the argument `arg` names.
    fn of(b: &Binding, arg: usize) -> Result<Self> {
        let name = b.keyword(arg)?;
        Ok(match name {
            "MILLISECOND" => Self::Millis(1),
            "SECOND" => Self::Millis(1_000),
            "MINUTE" => Self::Millis(60_000),
            "HOUR" => Self::Millis(3_600_000),
            "DAY" => Self::Millis(MILLIS_PER_DAY),
            "WEEK" => Self::WEEK,
            "MONTH" => Self::Months(1),
            "QUARTER" => Self::Months(3),
            "YEAR" => Self::Months(12),
            "DECADE" => Self::Months(120),
            "CENTURY" => Self::Months(1_200),
            "MILLENNIUM" => Self::Months(12_000),
            _ => return Err(Error::invalid(format_args!("{} has no unit `{name}`", b.name))),
        })
    }
}

/// The days since the last Sunday, for a count of days since 1970.
fn weekday(days: i64) -> i64 {
    (days + 4).rem_euclid(7)
}

/// The day of the year, from 1.
fn day_of_year(days: i64) -> i64 {
    days - crate::calendar::first_of_month(crate::calendar::civil_from_days(days).0, 1) + 1
}

/// The year and the number of the week that contains `day`, a day which decides the week's year.
fn week_containing(day: i64) -> (i64, i64) {
    (crate::calendar::civil_from_days(day).0, (day_of_year(day) - 1) / 7 + 1)
}
