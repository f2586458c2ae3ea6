//! Reads numbers as Java's `parseLong` and `parseDouble` do.

use std::ops::Range;
use std::str::FromStr;

use tidelink_table::text::parse_float;

/// The digit `0` in each byte.
const ZEROS: u64 = 0x3030_3030_3030_3030;

/// Drops what Java's `trim` drops: spaces and control characters.
#[inline(always)]
pub(super) fn trim(text: &[u8]) -> &[u8] {
    match text {
        [b'!'..=255, .., b'!'..=255] => text,
        _ => &text[trimmed(text, 0..text.len())],
    }
}

/// Narrows `range` as [`trim`] would.
pub(super) fn trimmed(input: &[u8], mut range: Range<usize>) -> Range<usize> {
    while range.start < range.end && input[range.start] <= b' ' {
        range.start += 1;
    }
    while range.start < range.end && input[range.end - 1] <= b' ' {
        range.end -= 1;
    }
    range
}

/// Sets a bit in the first byte of `word` that exceeds 9, and none before it.
#[inline(always)]
pub(super) fn non_digits(word: u64) -> u64 {
    (word | word.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080
}

/// How many digits `text` begins with.
#[inline(always)]
pub(super) fn count_digits(text: &[u8]) -> usize {
    match text.first_chunk().map(|&head| non_digits(u64::from_le_bytes(head) ^ ZEROS)) {
        Some(others @ 1..) => others.trailing_zeros() as usize / 8,
        _ => text.iter().take_while(|byte| byte.is_ascii_digit()).count(),
    }
}

/// Reads the `length` digits, from 1 to 8, with which `head` begins.
#[inline(always)]
fn leading_digits(head: [u8; 8], length: usize) -> Option<i64> {
    // The shift drops what follows the number and brings in leading zeros.
    let digits = (u64::from_le_bytes(head) ^ ZEROS) << (64 - 8 * length);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let quads = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (non_digits(digits) == 0).then_some((quads.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
}

/// Reads the integer at `range`. The bytes after it let eight digits be read at once.
#[inline(always)]
pub(super) fn integer(input: &[u8], range: Range<usize>) -> Option<i64> {
    let length = range.end - range.start;
    if (1..=8).contains(&length)
        && let Some(&head) = input[range.start..].first_chunk()
        && let Some(value) = leading_digits(head, length)
    {
        return Some(value);
    }
    any_integer(input, range)
}

fn any_integer(input: &[u8], range: Range<usize>) -> Option<i64> {
    let text = &input[range.clone()];
    let sign = usize::from(text.first() == Some(&b'-'));
    let (digits, onwards) = (&text[sign..], &input[range.start + sign..]);
    let magnitude = || match digits.len() {
        length @ 1..=8 => leading_digits(*onwards.first_chunk()?, length),
        length @ 9..=16 => {
            let high = leading_digits(*digits.first_chunk()?, length - 8)?;
            Some(high * 100_000_000 + leading_digits(*digits.last_chunk()?, 8)?)
        }
        _ => None,
    };
    match magnitude() {
        Some(magnitude) => Some(if sign == 1 { -magnitude } else { magnitude }),
        None => str::from_utf8(trim(text)).ok()?.parse().ok(),
    }
}

/// Reads a `FLOAT` or a `DOUBLE`.
pub(super) fn float<T: FromStr>(text: &[u8]) -> Option<T> {
    parse_float(str::from_utf8(text).ok()?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn integers_agree_with_the_standard_library(
            text in "[ +-]?[0-9]{0,20}[ /:x]?[0-9]?",
            after in "[0-9,]{0,9}",
        ) {
            let input = format!("7{text}{after}");
            let read = integer(input.as_bytes(), 1..1 + text.len());
            prop_assert_eq!(read, text.trim().parse().ok());
        }
    }

    #[test]
    fn floats_are_spelled_as_in_java() {
        let read = |text: &str| float::<f64>(text.as_bytes());
        assert_eq!([" +1e2 ", ".5", "5.", "1.5f"].map(read), [100.0, 0.5, 5.0, 1.5].map(Some));
        assert_eq!(read("-Infinity"), Some(f64::NEG_INFINITY));
        assert!(read("NaN").unwrap().is_nan());
        assert_eq!(["", ".", "inf", "nan", "1,5", "1e"].map(read), [None; 6]);
    }
}
