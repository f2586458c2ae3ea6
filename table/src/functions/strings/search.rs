//! Measuring text, and finding text in it.

use tidelink_runtime::Result;

use super::{count, find, skip_chars};
use crate::SqlType::*;
use crate::functions::Call;
use crate::functions::binding::{Binding, Function, function};

pub(in crate::functions) const FUNCTIONS: &[Function] = &[
    function("CHAR_LENGTH, CHARACTER_LENGTH", "text", "The number of characters.", |b| {
        measure(b, |text| if text.is_ascii() { text.len() } else { text.chars().count() } as i32)
    }),
    function("ASCII", "text", "The first byte, as a signed number, or 0.", |b| {
        measure(b, |text| text.bytes().next().map_or(0, |byte| (byte as i8).into()))
    }),
    function(
        "POSITION, LOCATE",
        "text, text, int?",
        "Where the first is in the second, from a position on, or 0. Written `POSITION(a IN b [FROM n])`.",
        |b| {
            b.strict(Int, |rows| {
                let (needles, texts, starts) =
                    (rows.texts(0), rows.texts(1), rows.numbers_or(2, 1i32));
                rows.to_numbers(|row| {
                    Ok(Some(position(texts(row), needles(row), starts.at(row)).unwrap_or(0)))
                })
            })
        },
    ),
    function(
        "INSTR",
        "text, text, int?, int?",
        "Where the second is in the first, from a position on (backwards if negative), for the n-th time, or 0.",
        |b| {
            b.strict(Int, |rows| {
                let (texts, needles) = (rows.texts(0), rows.texts(1));
                let (starts, times) = (rows.numbers_or(2, 1i32), rows.numbers_or(3, 1i32));
                rows.to_numbers(|row| {
                    Ok(Some(
                        instr(texts(row), needles(row), starts.at(row), times.at(row)).unwrap_or(0),
                    ))
                })
            })
        },
    ),
    function(
        "STARTSWITH",
        "text, text | bytes, bytes",
        "Whether the first starts with the second.",
        |b| affix(b, <[u8]>::starts_with),
    ),
    function(
        "ENDSWITH",
        "text, text | bytes, bytes",
        "Whether the first ends with the second.",
        |b| affix(b, <[u8]>::ends_with),
    ),
];

fn measure(b: Binding, f: impl Fn(&str) -> i32 + Send + Sync + 'static) -> Result<Call> {
    b.strict(Int, move |rows| {
        let texts = rows.texts(0);
        rows.finish((0..rows.len()).map(|row| f(texts(row))).collect())
    })
}

fn affix(b: Binding, test: fn(&[u8], &[u8]) -> bool) -> Result<Call> {
    b.strict(Boolean, move |rows| {
        let (wholes, affixes) = (rows.bytes(0), rows.bytes(1));
        rows.to_booleans(|row| Ok(Some(test(wholes(row), affixes(row)))))
    })
}

fn position(text: &str, needle: &str, start: i32) -> Option<i32> {
    if needle.is_empty() {
        return Some(1);
    }
    let skipped = count(start.saturating_sub(1));
    let rest = skip_chars(text, skipped);
    Some((skipped + rest[..find(rest, needle)?].chars().count() + 1) as i32)
}

fn instr(text: &str, needle: &str, start: i32, times: i32) -> Option<i32> {
    let (earlier, skipped) =
        (usize::try_from(times).ok()?.checked_sub(1)?, start.unsigned_abs().checked_sub(1)?);
    let last = text.chars().count().checked_sub(needle.chars().count())?;
    let candidates = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    let matches = |&offset: &usize| text[offset..].starts_with(needle);
    let offset = if start > 0 {
        candidates.skip(skipped as usize).filter(matches).nth(earlier)?
    } else {
        let too_late = text.chars().count() - last;
        candidates.rev().skip(too_late + skipped as usize).filter(matches).nth(earlier)?
    };
    Some(text[..offset].chars().count() as i32 + 1)
}
