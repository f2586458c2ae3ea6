//! Numbers as Java writes and reads them.

use std::fmt::{Display, LowerExp};
use std::str::FromStr;

use crate::decimal::fitting;

/// Appends an integer.
#[inline]
pub fn write_integer(value: impl itoa::Integer, out: &mut String) {
    out.push_str(itoa::Buffer::new().format(value));
}

/// Appends an integer, with zeros in front up to `width` digits.
#[inline]
pub(crate) fn write_padded(value: u64, width: usize, out: &mut String) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value);
    (digits.len()..width).for_each(|_| out.push('0'));
    out.push_str(digits);
}

/// Appends a `FLOAT` or a `DOUBLE` as Java's `toString` does: `1.0`, `0.001`, `1.0E7`.
pub fn write_float<F: Copy + Display + LowerExp + Into<f64>>(value: F, out: &mut String) {
    let wide: f64 = value.into();
    let start = out.len();
    if wide.is_nan() {
        out.push_str("NaN");
    } else if wide.is_infinite() {
        out.push_str(if wide > 0.0 { "Infinity" } else { "-Infinity" });
    } else if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        put!(out, "{value}");
        if !out[start..].contains('.') {
            out.push_str(".0");
        }
    } else {
        put!(out, "{value:e}");
        if !out[start..].contains('.') {
            out.truncate(start);
            put!(out, "{value:.1e}");
        }
        out[start..].make_ascii_uppercase();
    }
}

/// Appends a `DECIMAL` with all the decimals of its scale and no exponent.
pub fn write_decimal(value: i128, scale: u8, out: &mut String) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value.unsigned_abs());
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale.into()));
    if value < 0 {
        out.push('-');
    }
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        (fraction.len()..scale.into()).for_each(|_| out.push('0'));
        out.push_str(fraction);
    }
}

/// Appends a `DECIMAL` as `BigDecimal.toString` does: below 0.000001 it has an exponent.
pub fn write_big_decimal(value: i128, scale: i32, out: &mut String) {
    let decimals = || value.unsigned_abs().checked_ilog10().unwrap_or(0) as i32;
    if (0..=6).contains(&scale) || (7..=decimals() + 6).contains(&scale) {
        return write_decimal(value, scale as u8, out);
    }
    write_decimal(value, decimals() as u8, out);
    put!(out, "E{:+}", decimals() - scale);
}

/// Why text is not a value of a `DECIMAL` type.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum DecimalError {
    /// It is not a number.
    Malformed,
    /// It has too many digits before the point.
    Overflow,
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

/// Reads text such as `-1.5e3` as Java's `BigDecimal` does, and rounds it half away from zero.
pub fn parse_decimal(text: &[u8], precision: u8, scale: u8) -> Result<i128, DecimalError> {
    let (negative, text) = split_sign(text);
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
    let exponent: i32 = match rest {
        _ if whole.is_empty() && fraction.is_empty() => return Err(DecimalError::Malformed),
        [] => 0,
        [b'e' | b'E', exponent @ ..] => {
            let exponent = str::from_utf8(exponent).ok().and_then(|text| text.parse().ok());
            exponent.ok_or(DecimalError::Malformed)?
        }
        _ => return Err(DecimalError::Malformed),
    };
    let Ok(kept) = usize::try_from(whole.len() as i64 + i64::from(exponent) + i64::from(scale))
    else {
        return Ok(0);
    };
    let mut digits = whole.iter().chain(fraction).map(|digit| digit - b'0');
    let mut value: i128 = 0;
    for _ in 0..kept {
        let digit = match digits.next() {
            None if value == 0 => break,
            digit => digit.unwrap_or(0),
        };
        fitting(value, 37).ok_or(DecimalError::Overflow)?;
        value = value * 10 + i128::from(digit);
    }
    value += i128::from(digits.next().is_some_and(|digit| digit >= 5));
    fitting(if negative { -value } else { value }, precision).ok_or(DecimalError::Overflow)
}

/// Reads an integer as a cast does, which cuts off a fraction.
pub(crate) fn parse_integer(text: &str) -> Option<i64> {
    let (negative, text) = split_sign(text.trim_matches(' ').as_bytes());
    let (whole, rest) = split_digits(text);
    let well_formed = match rest {
        [] => !whole.is_empty(),
        [b'.', fraction @ ..] => fraction.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    let append = |value: i64, digit: &u8| value.checked_mul(10)?.checked_sub((digit - b'0').into());
    let negated = whole.iter().try_fold(0, append).filter(|_| well_formed)?;
    if negative { Some(negated) } else { negated.checked_neg() }
}

/// Cuts off spaces and control characters, as Java's `trim` does.
pub(crate) fn java_trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

/// Reads a `FLOAT` or a `DOUBLE` as Java's `parseDouble` does, but for its hexadecimal form.
pub fn parse_float<F: FromStr>(text: &str) -> Option<F> {
    let text = java_trim(text);
    match split_sign(text.as_bytes()).1 {
        b"NaN" | b"Infinity" => text.parse().ok(),
        [b'0'..=b'9' | b'.', ..] => {
            text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text).parse().ok()
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(write: impl Fn(&mut String)) -> String {
        let mut out = String::new();
        write(&mut out);
        out
    }

    #[test]
    fn floats_read_like_javas() {
        let cases = [
            (1.0, "1.0"),
            (-0.0, "-0.0"),
            (1e7, "1.0E7"),
            (1.234e-4, "1.234E-4"),
            (5e-324, "4.9E-324"),
        ];
        for (value, text) in cases {
            assert_eq!(written(|out| write_float(value, out)), text);
            assert_eq!(parse_float::<f64>(text), Some(value));
        }
        assert_eq!(written(|out| write_float(0.1f32, out)), "0.1");
        assert_eq!(parse_float::<f64>("inf"), None);
    }

    #[test]
    fn only_tiny_decimals_print_with_an_exponent() {
        for (value, text) in [(0, "0E-10"), (-1_200, "-1.200E-7"), (10_000, "0.0000010000")] {
            assert_eq!(written(|out| write_big_decimal(value, 10, out)), text);
        }
    }

    #[test]
    fn decimal_text_is_rounded_and_checked() {
        let parse = |text: &str| parse_decimal(text.as_bytes(), 5, 2);
        assert_eq!(parse("-1.005"), Ok(-101));
        assert_eq!(parse(".5e1"), Ok(500));
        assert_eq!(parse("5e-3"), Ok(1));
        assert_eq!(parse("0e999999999"), Ok(0));
        assert_eq!(parse("999.995"), Err(DecimalError::Overflow));
        assert_eq!(parse("1e999999999"), Err(DecimalError::Overflow));
        for text in ["", ".", "-", "1e", "1 ", "1.2.3"] {
            assert_eq!(parse(text), Err(DecimalError::Malformed), "{text}");
        }
    }
}
