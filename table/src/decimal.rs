//! `DECIMAL` values: an `i128` of digits, whose scale is in the type.

use arrow::datatypes::i256;

use crate::text::{parse_decimal, put};
use crate::{MAX_PRECISION, SqlType};

const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Ten to a power of at most 38.
#[inline]
pub(crate) fn pow10(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent)]
}

/// Ten to a power of at most 76.
pub(crate) fn wide_pow10(exponent: u8) -> i256 {
    let low = exponent.min(MAX_PRECISION);
    i256::from_i128(pow10(low)).wrapping_mul(i256::from_i128(pow10(exponent - low)))
}

/// `value`, if it has at most `precision` digits.
#[inline]
pub(crate) fn fitting(value: i128, precision: u8) -> Option<i128> {
    (value.unsigned_abs() < pow10(precision) as u128).then_some(value)
}

/// The quotient, rounded half away from zero. The divisor is not zero.
#[inline]
pub(crate) fn divide_rounding(dividend: i128, divisor: i128) -> i128 {
    let (a, b) = (dividend.unsigned_abs(), divisor.unsigned_abs());
    let quotient = match (u64::try_from(a), u64::try_from(b)) {
        (Ok(a), Ok(b)) => u128::from(a / b),
        _ => a / b,
    };
    let remainder = a - quotient * b;
    let rounded = (quotient + u128::from(remainder >= b - remainder)) as i128;
    if (dividend < 0) == (divisor < 0) { rounded } else { rounded.wrapping_neg() }
}

/// As [`divide_rounding`], or `None` if the quotient is beyond an `i128`.
pub(crate) fn wide_divide_rounding(dividend: i256, divisor: i256) -> Option<i128> {
    let (a, b) = (dividend.wrapping_abs(), divisor.wrapping_abs());
    let quotient = a.checked_div(b)?;
    let remainder = a - quotient * b;
    let rounded = quotient.to_i128()?.checked_add((remainder >= b - remainder).into())?;
    Some(if dividend.is_negative() == divisor.is_negative() { rounded } else { -rounded })
}

/// A value of scale `from` at another scale, or `None` if it has over `precision` digits there.
#[inline]
pub(crate) fn rescale(value: i128, from: u8, precision: u8, scale: u8) -> Option<i128> {
    let value = match scale.checked_sub(from) {
        Some(0) => value,
        Some(more) => value.checked_mul(pow10(more))?,
        None => divide_rounding(value, pow10(from - scale)),
    };
    fitting(value, precision)
}

/// The double nearest to `digits` at this scale.
pub(crate) fn to_double(digits: i128, scale: i32) -> f64 {
    // Both operands are exact, so the quotient is rounded only once.
    if digits.unsigned_abs() < 1 << 53 && (0..=22).contains(&scale) {
        return digits as i64 as f64 / pow10(scale as u8) as f64;
    }
    let (mut mantissa, mut exponent) = (itoa::Buffer::new(), itoa::Buffer::new());
    let (mut text, mut len) = ([0; 56], 0);
    for part in [mantissa.format(digits), "e", exponent.format(-scale)] {
        text[len..len + part.len()].copy_from_slice(part.as_bytes());
        len += part.len();
    }
    lexical_core::parse(&text[..len]).unwrap_or(f64::NAN)
}

/// The fewest digits that identify a finite double, and their scale, as `BigDecimal.valueOf` has them.
pub(crate) fn shortest_digits(value: impl Into<f64>, scratch: &mut String) -> Option<(i128, i32)> {
    scratch.clear();
    put!(scratch, "{:e}", value.into());
    let (mantissa, exponent) = scratch.split_once('e')?;
    let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as u8);
    let digits = parse_decimal(mantissa.as_bytes(), MAX_PRECISION, decimals).ok()?;
    Some((digits, i32::from(decimals) - exponent.parse::<i32>().ok()?))
}

/// The precision and scale with which an integer or a `DECIMAL` enters decimal arithmetic.
pub(crate) fn shape(ty: &SqlType) -> Option<(u8, u8)> {
    match *ty {
        SqlType::TinyInt => Some((3, 0)),
        SqlType::SmallInt => Some((5, 0)),
        SqlType::Int => Some((10, 0)),
        SqlType::BigInt => Some((19, 0)),
        SqlType::Decimal(precision, scale) => Some((precision, scale)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rescaling_rounds_half_away_from_zero() {
        assert_eq!(rescale(-12_355, 3, 5, 2), Some(-1_236));
        assert_eq!(rescale(12_344, 3, 5, 2), Some(1_234));
        assert_eq!(rescale(999_995, 3, 5, 2), None);
        assert_eq!(rescale(pow10(37), 0, 38, 10), None);
    }

    #[test]
    fn narrow_and_wide_division_agree() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let a = random.i128(..) >> random.u32(1..127);
            let b = (random.i128(..) >> random.u32(1..127)) | 1;
            let wide = wide_divide_rounding(i256::from_i128(a), i256::from_i128(b));
            assert_eq!(Some(divide_rounding(a, b)), wide, "{a} / {b}");
        }
    }
}
