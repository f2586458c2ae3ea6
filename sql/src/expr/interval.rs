//! Interval literals, such as `INTERVAL '1 02:03' DAY TO MINUTE`.

use sqlparser::ast::{self, DateTimeField};
use tidelink_runtime::{Error, Result};
use tidelink_table::SqlType;

use super::Typed;

/// A field of an interval: its unit, its size in months or milliseconds, and what precedes it.
type Field = (DateTimeField, i64, char);

const DAY: i64 = 86_400_000;

/// The runs of fields from which one literal takes some that are next to each other.
const RUNS: [(SqlType, &[Field]); 4] = [
    (SqlType::IntervalMonths, &[(DateTimeField::Year, 12, ' '), (DateTimeField::Month, 1, '-')]),
    (SqlType::IntervalMonths, &[(DateTimeField::Quarter, 3, ' ')]),
    (SqlType::IntervalMillis, &[(DateTimeField::Week(None), 7 * DAY, ' ')]),
    (
        SqlType::IntervalMillis,
        &[
            (DateTimeField::Day, DAY, ' '),
            (DateTimeField::Hour, 3_600_000, ' '),
            (DateTimeField::Minute, 60_000, ':'),
            (DateTimeField::Second, 1000, ':'),
        ],
    ),
];

/// The interval that `text` means in the units of `interval`.
pub(super) fn literal(text: &str, interval: &ast::Interval) -> Result<Typed> {
    let invalid = || Error::invalid(format_args!("{interval} is not a valid interval"));
    let (ty, fields) = fields(interval).ok_or_else(invalid)?;
    let text = text.trim();
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let size = size(unsigned, fields).ok_or_else(invalid)?;
    let (unit, unit_size, _) = &fields[0];
    let digits = u64::from((size / unit_size).checked_ilog10().unwrap_or(0)) + 1;
    let precision = interval.leading_precision.unwrap_or(2);
    if digits > precision {
        return Err(Error::invalid(format!(
            "'{text}' has too many digits for {unit}({precision})"
        ))
        .with_hint(format_args!("write {unit}({digits})")));
    }
    let size = if text.starts_with('-') { -size } else { size };
    Ok(match ty {
        SqlType::IntervalMonths => Typed::literal(i32::try_from(size).map_err(|_| invalid())?, ty),
        _ => Typed::literal(size, ty),
    })
}

fn fields(interval: &ast::Interval) -> Option<(SqlType, &'static [Field])> {
    let first = interval.leading_field.as_ref()?;
    let last = interval.last_field.as_ref().unwrap_or(first);
    RUNS.into_iter().find_map(|(ty, run)| {
        let position = |unit| run.iter().position(|(other, ..)| other == unit);
        let fields = run.get(position(first)?..=position(last)?)?;
        (!fields.is_empty()).then_some((ty, fields))
    })
}

fn size(text: &str, fields: &[Field]) -> Option<i64> {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let number = |text: &str| text.parse::<i64>().ok().filter(|_| is_digits(text));
    let (mut rest, mut size) = match text.split_once('.') {
        Some((whole, fraction)) if fields.last()?.0 == DateTimeField::Second => {
            (whole, number(&format!("{fraction:0<3.3}")).filter(|_| is_digits(fraction))?)
        }
        _ => (text, 0),
    };
    for pair in fields.windows(2).rev() {
        let [(_, larger, _), (_, unit, separator)] = pair else { return None };
        let (before, count) = rest.rsplit_once(*separator)?;
        size += number(count).filter(|count| *count < larger / unit)? * unit;
        rest = before;
    }
    number(rest)?.checked_mul(fields.first()?.1)?.checked_add(size)
}
