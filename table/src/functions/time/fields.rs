//! `EXTRACT` and its shorthands.

use tidelink_runtime::{Error, Result};

use super::{day_of_year, week_containing, weekday};
use crate::SqlType::*;
use crate::calendar::{MILLIS_PER_DAY, Moment, Readings, civil_from_days};
use crate::functions::Call;
use crate::functions::binding::{Binding, Function, function};
use crate::kernel::with_integer;

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function(
        "EXTRACT",
        "keyword, temporal | keyword, interval",
        "`EXTRACT(field FROM t)`: `MILLENNIUM`, `CENTURY`, `DECADE`, `YEAR`, `ISOYEAR`, `QUARTER`, `MONTH`, \
         `WEEK`, `DAY`, `DOY`, `DOW`, `ISODOW`, `HOUR`, `MINUTE`, `SECOND`, `MILLISECOND`, `MICROSECOND`, \
         `NANOSECOND` or `EPOCH`.",
        |b| {
            let field = b.keyword(0)?;
            extract(b, field, 1)
        },
    ),
    function(
        "YEAR, QUARTER, MONTH, WEEK, DAYOFYEAR, DAYOFMONTH, DAYOFWEEK, HOUR, MINUTE, SECOND",
        "temporal | interval",
        "That field. Weeks are ISO weeks, and Sunday is day 1.",
        |b| {
            let field = b.name;
            extract(b, field, 0)
        },
    ),
];

fn extract(b: Binding, field: &str, arg: usize) -> Result<Call> {
    let ty = b.ty(arg);
    let no_field = || Error::invalid(format_args!("{ty} has no field `{field}`"));
    if matches!(ty, IntervalMonths | IntervalMillis) {
        let (unit, cycle) = match (&ty, field) {
            (IntervalMonths, "YEAR") => (12, i128::MAX),
            (IntervalMonths, "MONTH") => (1, 12),
            (IntervalMillis, "DAY" | "DAYOFMONTH") => (MILLIS_PER_DAY.into(), i128::MAX),
            (IntervalMillis, "HOUR") => (3_600_000, 24),
            (IntervalMillis, "MINUTE") => (60_000, 60),
            (IntervalMillis, "SECOND") => (1_000, 60),
            (IntervalMillis, "MILLISECOND") => (1, 1_000),
            _ => return Err(no_field()),
        };
        return with_integer!(ty, T => b.strict(BigInt, move |rows| {
            let values = rows.numbers::<T>(arg);
            rows.to_numbers(|row| Ok(Some((i128::from(values.at(row)) / unit % cycle) as i64)))
        }));
    }
    let of_date = || date_field(field).filter(|_| !matches!(ty, Time(_)));
    let (read, zone) = (time_field(field).or_else(of_date).ok_or_else(no_field)?, b.session.zone);
    b.strict(BigInt, move |rows| {
        let readings = Readings::new(rows, arg, &ty, zone);
        rows.finish((0..rows.len()).map(|row| read(readings.at(row & rows.mask(arg)))).collect())
    })
}

fn time_field(name: &str) -> Option<fn(Moment) -> i64> {
    Some(match name {
        "HOUR" => |at| (at.second_of_day() / 3600).into(),
        "MINUTE" => |at| (at.second_of_day() / 60 % 60).into(),
        "SECOND" => |at| (at.second_of_day() % 60).into(),
        "MILLISECOND" => |at| (at.nanos / 1_000_000).into(),
        "MICROSECOND" => |at| (at.nanos / 1_000).into(),
        "NANOSECOND" => |at| at.nanos.into(),
        "EPOCH" => |at| at.seconds,
        _ => return None,
    })
}

fn date_field(name: &str) -> Option<fn(Moment) -> i64> {
    fn year(at: Moment) -> i64 {
        civil_from_days(at.days()).0
    }
    fn iso_weekday(at: Moment) -> i64 {
        weekday(at.days() - 1) + 1
    }
    fn iso_week(at: Moment) -> (i64, i64) {
        let thursday = at.days() - iso_weekday(at) + 4;
        week_containing(thursday)
    }
    Some(match name {
        "MILLENNIUM" => |at| (year(at) + 999) / 1000,
        "CENTURY" => |at| (year(at) + 99) / 100,
        "DECADE" => |at| year(at) / 10,
        "YEAR" => year,
        "ISOYEAR" => |at| iso_week(at).0,
        "QUARTER" => |at| civil_from_days(at.days()).1.div_ceil(3).into(),
        "MONTH" => |at| civil_from_days(at.days()).1.into(),
        "WEEK" => |at| iso_week(at).1,
        "DAY" | "DAYOFMONTH" => |at| civil_from_days(at.days()).2.into(),
        "DOY" | "DAYOFYEAR" => |at| day_of_year(at.days()),
        "DOW" | "DAYOFWEEK" => |at| weekday(at.days()) + 1,
        "ISODOW" => iso_weekday,
        _ => return None,
    })
}
