//! Writes a value of a type that has no parts, without any quotes.

use std::cell::RefCell;

use arrow::array::{Array, AsArray};
use arrow::datatypes::TimeUnit;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use tidelink_table::text::{self, Writer, each};
use tidelink_table::{SqlType, time_unit};

use super::temporal::Standard;

const SECONDS_PER_DAY: i64 = 86_400;

/// The options that decide how values are spelt.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub(super) standard: Standard,
    /// Whether a `DECIMAL` keeps its trailing zeros. Otherwise 100.0 becomes `1E+2`.
    pub(super) is_plain: bool,
}

impl Style {
    /// A writer for the values of `column` that are not NULL.
    pub(super) fn writer<'a>(self, column: &'a dyn Array, ty: &SqlType) -> Writer<'a> {
        match *ty {
            SqlType::Decimal(_, scale) if !self.is_plain => {
                each(column, move |value, out| write_stripped(value, scale.into(), out))
            }
            SqlType::Decimal(_, scale) => {
                each(column, move |value, out| text::write_decimal(value, scale, out))
            }
            SqlType::Binary(_) | SqlType::VarBinary(_) => {
                let column = column.as_binary_view();
                Box::new(|row, out| BASE64.encode_string(column.value(row), out))
            }
            SqlType::Time(_) => each(column, |millis: i32, out| {
                write_clock(millis as u32 / 1000, millis as u32 % 1000 * 1_000_000, out);
            }),
            SqlType::Timestamp(precision) | SqlType::TimestampLtz(precision) => {
                let zone = if matches!(ty, SqlType::TimestampLtz(_)) { "Z" } else { "" };
                match time_unit(precision) {
                    TimeUnit::Nanosecond => self.timestamps::<1_000_000_000>(column, zone),
                    TimeUnit::Microsecond => self.timestamps::<1_000_000>(column, zone),
                    _ => self.timestamps::<1000>(column, zone),
                }
            }
            SqlType::IntervalMonths => each::<i32>(column, text::write_integer),
            SqlType::IntervalMillis => each::<i64>(column, text::write_integer),
            _ => text::printer(column, ty),
        }
    }

    fn timestamps<'a, const PER_SECOND: i64>(
        self,
        column: &dyn Array,
        zone: &'a str,
    ) -> Writer<'a> {
        // Neighbouring rows mostly share their date.
        let last = RefCell::new((i64::MIN, String::new()));
        each(column, move |ticks: i64, out| {
            let (seconds, (day, date)) = (ticks.div_euclid(PER_SECOND), &mut *last.borrow_mut());
            if *day != seconds.div_euclid(SECONDS_PER_DAY) {
                *day = seconds.div_euclid(SECONDS_PER_DAY);
                date.clear();
                text::write_date(*day, date);
                date.push(self.standard.separator().into());
            }
            out.push_str(date);
            let nanos = ticks.rem_euclid(PER_SECOND) * (1_000_000_000 / PER_SECOND);
            write_clock(seconds.rem_euclid(SECONDS_PER_DAY) as u32, nanos as u32, out);
            out.push_str(zone);
        })
    }
}

/// Makes `write` write `null` for the rows in which `column` is NULL.
pub(super) fn or_null<'a>(column: &dyn Array, null: &'a str, write: Writer<'a>) -> Writer<'a> {
    let Some(nulls) = column.logical_nulls() else { return write };
    Box::new(move |row, out| if nulls.is_null(row) { out.push_str(null) } else { write(row, out) })
}

/// Appends `10:20:30`, and only the decimals that are needed.
fn write_clock(second: u32, mut nanos: u32, out: &mut String) {
    let digit = |value: u32| b'0' + (value % 10) as u8;
    let [h, m, s] = [second / 3600, second / 60 % 60, second % 60];
    let clock =
        [digit(h / 10), digit(h), b':', digit(m / 10), digit(m), b':', digit(s / 10), digit(s)];
    out.push_str(str::from_utf8(&clock).unwrap_or_default());
    if nanos > 0 {
        out.push('.');
    }
    while nanos > 0 {
        out.push(digit(nanos / 100_000_000).into());
        nanos = nanos % 100_000_000 * 10;
    }
}

/// Appends a decimal as Java's `stripTrailingZeros().toString()` does.
fn write_stripped(mut value: i128, mut scale: i32, out: &mut String) {
    if value == 0 {
        return out.push('0');
    }
    while value % 10 == 0 {
        (value, scale) = (value / 10, scale - 1);
    }
    text::write_big_decimal(value, scale, out);
}
