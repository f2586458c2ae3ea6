//! Casts from and to text and binary strings.

use std::sync::Arc;

use tidelink_runtime::{Error, Result};

use crate::SqlType::{self, *};
use crate::kernel::{Kernel, Mode, Rows, kernel, with_float, with_integer};
use crate::session::Session;
use crate::text::number::{java_trim, parse_integer};
use crate::text::temporal::{parse_date, parse_time, parse_timestamp};
use crate::text::{cast_writer, parse_decimal, parse_float};

/// The first `count` characters of `text`.
#[inline]
pub(crate) fn first_chars(text: &str, count: usize) -> &str {
    if text.len() <= count {
        return text;
    }
    if text.as_bytes()[..count].is_ascii() {
        return &text[..count];
    }
    text.char_indices().nth(count).map_or(text, |(end, _)| &text[..end])
}

/// Casts anything to `CHAR(length)` or `VARCHAR(length)`.
pub(super) fn to_text(
    from: &SqlType,
    to: &SqlType,
    length: u32,
    session: &Session,
) -> Arc<dyn Kernel> {
    let (length, pads) = (length as usize, matches!(to, Char(_)));
    if from.is_text() && !pads {
        return kernel(Mode::Strict, to, move |rows: &Rows| {
            rows.to_slices(0, |_, text| Ok(Some(first_chars(text, length))))
        });
    }
    let (from, session) = (from.clone(), session.clone());
    kernel(Mode::Strict, to, move |rows: &Rows| {
        let write = cast_writer(rows.array(0), &from, &session);
        rows.to_texts(|row, out| {
            write(row, out);
            out.truncate(first_chars(out, length).len());
            if pads {
                (out.chars().count()..length).for_each(|_| out.push(' '));
            }
            Ok(true)
        })
    })
}

/// Casts text or bytes to `BINARY(length)` or `VARBINARY(length)`.
pub(super) fn to_binary(to: &SqlType, length: u32) -> Arc<dyn Kernel> {
    let (length, pads) = (length as usize, matches!(to, Binary(_)));
    kernel(Mode::Strict, to, move |rows: &Rows| {
        let bytes = rows.bytes(0);
        rows.to_binaries(|row, out| {
            out.extend_from_slice(bytes(row));
            out.resize(if pads { length } else { length.min(out.len()) }, 0);
            Ok(true)
        })
    })
}

/// What becomes of text that is not a value of the target type.
struct Target {
    ty: SqlType,
    null_on_error: bool,
}

impl Target {
    #[inline]
    fn parse<T>(&self, text: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        match parse(text) {
            None if !self.null_on_error => {
                let error = Error::failed(format_args!("cannot cast '{text}' to {}", self.ty));
                Err(error.with_hint("TRY_CAST gives NULL instead"))
            }
            value => Ok(value),
        }
    }
}

/// The cast that parses text, if values of `to` can be parsed.
pub(super) fn from_text(
    to: &SqlType,
    null_on_error: bool,
    session: &Session,
) -> Option<Arc<dyn Kernel>> {
    let (target, zone) = (Target { ty: to.clone(), null_on_error }, session.zone);
    macro_rules! parsing {
        ($build:ident, $parse:expr) => {
            kernel(Mode::Strict, to, move |rows: &Rows| {
                let texts = rows.texts(0);
                rows.$build(|row| target.parse(texts(row), $parse))
            })
        };
    }
    Some(match *to {
        Boolean => parsing!(to_booleans, parse_boolean),
        TinyInt | SmallInt | Int | BigInt => with_integer!(to, T => {
            parsing!(to_numbers, |text| T::try_from(i128::from(parse_integer(text)?)).ok())
        }),
        Float | Double => with_float!(to, T => parsing!(to_numbers, parse_float::<T>)),
        Decimal(precision, scale) => parsing!(to_numbers, |text| {
            parse_decimal(java_trim(text).as_bytes(), precision, scale).ok()
        }),
        Date | Time(_) | Timestamp(_) | TimestampLtz(_) => {
            let parse: fn(&str) -> _ = match to {
                Date => parse_date,
                Time(_) => parse_time,
                _ => parse_timestamp,
            };
            let precision = super::precision(to);
            kernel(Mode::Strict, to, move |rows: &Rows| {
                let texts = rows.texts(0);
                rows.to_temporal(&target.ty, zone, |row| {
                    target.parse(texts(row), |text| Some(parse(text)?.truncated(precision)))
                })
            })
        }
        _ => return None,
    })
}

fn parse_boolean(text: &str) -> Option<bool> {
    let among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(["true", "t", "yes", "y", "1"]) {
        return Some(true);
    }
    among(["false", "f", "no", "n", "0"]).then_some(false)
}
