//! `PRINTF`: the common conversions of Java's `Formatter`.

use tidelink_runtime::{Error, Result};

use crate::SqlType::{self, *};
use crate::cast::first_chars;
use crate::decimal::{divide_rounding, pow10, shortest_digits};
use crate::functions::Call;
use crate::functions::binding::Binding;
use crate::functions::pattern::Pattern;
use crate::text::{Writer, printer, put};

#[derive(Clone)]
enum Item {
    Text(String),
    Value(Conversion),
}

#[derive(Clone)]
struct Conversion {
    /// Counts from the first argument after the format.
    index: usize,
    flags: String,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

pub(super) fn bind(b: Binding) -> Result<Call> {
    let (format, types) = (Pattern::new(&b, 0, "", parse)?, b.params.clone());
    b.lenient(SqlType::STRING, move |rows| {
        let printers: Vec<Writer> =
            types.iter().enumerate().map(|(arg, ty)| printer(rows.array(arg), ty)).collect();
        let (mut format, mut value) = (format.reader(rows), String::new());
        rows.to_texts(|row, out| {
            if rows.is_null(0, row) {
                return Ok(false);
            }
            let Some(items) = format.at(row)? else { return Ok(false) };
            Ok(items.iter().all(|item| match item {
                Item::Text(text) => {
                    out.push_str(text);
                    true
                }
                Item::Value(conversion) => printers.get(conversion.index).is_some_and(|print| {
                    let arg = conversion.index;
                    value.clear();
                    print(row & rows.mask(arg), &mut value);
                    let ty = if rows.is_null(arg, row) { &Null } else { &types[arg] };
                    conversion.write(&value, ty, out).is_some()
                }),
            }))
        })
    })
}

/// Takes a number from the start of `text`.
fn number(text: &mut &str) -> Option<usize> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let number: u16 = digits.parse().ok()?;
    *text = rest;
    Some(number.into())
}

/// The items of a format, or `None` if it is malformed.
fn parse(mut format: &str) -> Result<Option<Vec<Item>>> {
    let (mut items, mut unnumbered) = (Vec::new(), 1..);
    while let Some((text, mut rest)) = format.split_once('%') {
        items.push(Item::Text(text.into()));
        let mut numbered = rest;
        let index = number(&mut numbered).filter(|index| *index > 0 && numbered.starts_with('$'));
        if index.is_some() {
            rest = &numbered[1..];
        }
        let (flags, mut rest) =
            rest.split_at(rest.bytes().take_while(|b| b"-+ 0,(#<".contains(b)).count());
        let width = number(&mut rest).unwrap_or(0);
        let precision = rest.strip_prefix('.').and_then(|digits| {
            rest = digits;
            number(&mut rest)
        });
        let mut rest = rest.chars();
        items.push(match rest.next() {
            Some('%') => Item::Text("%".into()),
            Some('n') => Item::Text("\n".into()),
            Some(letter) if "gGaAhHtT".contains(letter) || flags.contains(['(', '#', '<']) => {
                return Err(Error::unsupported(format_args!("`%{flags}{letter}` in PRINTF")));
            }
            Some(letter) if "sSbBcCdxXofeE".contains(letter) => {
                let index = index.or_else(|| unnumbered.next()).unwrap_or_default();
                Item::Value(Conversion { index, flags: flags.into(), width, precision, letter })
            }
            _ => return Ok(None),
        });
        format = rest.as_str();
    }
    items.push(Item::Text(format.into()));
    Ok(Some(items))
}

impl Conversion {
    /// Converts a value of type `ty` that prints as `value`, or gives `None` if its type is wrong.
    fn write(&self, value: &str, ty: &SqlType, out: &mut String) -> Option<()> {
        let start = out.len();
        let cut = |text| first_chars(text, self.precision.unwrap_or(usize::MAX));
        match (self.letter.to_ascii_lowercase(), ty) {
            ('b', Null) => out.push_str(cut("false")),
            ('s', _) | (_, Null) | ('b', Boolean) => out.push_str(cut(value)),
            ('b', _) => out.push_str(cut("true")),
            ('c', TinyInt | SmallInt | Int) => out.push(char::from_u32(value.parse().ok()?)?),
            ('d', _) if ty.is_integer() => out.push_str(value),
            (letter @ ('x' | 'o'), _) if ty.is_integer() => {
                let unused_bits = 64 - 8 * ty.arrow().primitive_width()?;
                let bits = value.parse::<i64>().ok()? as u64 & (u64::MAX >> unused_bits);
                if letter == 'x' { put!(out, "{bits:x}") } else { put!(out, "{bits:o}") }
            }
            (letter @ ('f' | 'e'), Float | Double) => {
                let number = if *ty == Float {
                    value.parse::<f32>().ok()?.into()
                } else {
                    value.parse().ok()?
                };
                write_rounded(number, self.precision.unwrap_or(6), letter == 'e', out)
                    .unwrap_or_else(|| out.push_str(value));
            }
            _ => return None,
        }
        if self.letter.is_ascii_uppercase() {
            out[start..].make_ascii_uppercase();
        }
        self.apply_flags(start, out);
        Some(())
    }

    /// Groups, signs and pads what follows `start`.
    fn apply_flags(&self, start: usize, out: &mut String) {
        if let Some(sign) = self.flags.chars().find(|flag| "+ ".contains(*flag))
            && !out[start..].starts_with('-')
        {
            out.insert(start, sign);
        }
        let digits = start + usize::from(out[start..].starts_with(['-', '+', ' ']));
        if self.flags.contains(',') {
            let whole = out[digits..].bytes().take_while(u8::is_ascii_digit).count();
            (3..whole).step_by(3).for_each(|from_end| out.insert(digits + whole - from_end, ','));
        }
        let (at, pad) = match () {
            () if self.flags.contains('-') => (out.len(), ' '),
            () if self.flags.contains('0') => (digits, '0'),
            () => (start, ' '),
        };
        (out[start..].chars().count()..self.width).for_each(|_| out.insert(at, pad));
    }
}

/// Rounds the shortest digits of a finite number half up, as Java does, and appends them.
fn write_rounded(number: f64, decimals: usize, scientific: bool, out: &mut String) -> Option<()> {
    let (mut digits, scale) = shortest_digits(number.abs(), &mut String::new())?;
    let magnitude = digits.checked_ilog10().unwrap_or(0) as i32;
    let mut exponent = if scientific { magnitude - scale } else { 0 };
    let dropped = scale + exponent - decimals as i32;
    if dropped > 0 {
        digits = divide_rounding(digits, pow10(dropped.min(38) as u8));
        if scientific && digits.checked_ilog10() > Some(decimals as u32) {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
    }
    let zeros = super::count(-dropped);
    let width = (decimals + 1).saturating_sub(zeros);
    put!(
        out,
        "{}{digits:0width$}{:0<zeros$}",
        if number.is_sign_negative() { "-" } else { "" },
        ""
    );
    if decimals > 0 {
        out.insert(out.len() - decimals, '.');
    }
    if scientific {
        put!(out, "e{exponent:+03}");
    }
    Some(())
}
