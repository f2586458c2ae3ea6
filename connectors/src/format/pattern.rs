//! Dates and times in a spelling that the table declares, such as `dd/MM/yyyy`.
//!
//! A pattern only rearranges a value into the standard spelling, whose reader then checks it.

use std::sync::Arc;

use tidelink_runtime::{Options, Result};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// A value is rearranged into this, or into its date or its time.
const STANDARD: [u8; 29] = *b"0000-00-00 00:00:00.000000000";

const EXPECTED: &str = "a pattern of yyyy, MM, MMM, dd, HH, hh, a, mm, ss and SSS \
    that gives a whole date or time, such as 'dd/MM/yyyy HH:mm'";

/// The patterns of one table.
#[derive(Clone, Default)]
pub(super) struct Patterns {
    pub(super) date: Option<Arc<Pattern>>,
    pub(super) time: Option<Arc<Pattern>>,
    pub(super) timestamp: Option<Arc<Pattern>>,
    /// One of the options that are set.
    option: Option<String>,
}

impl Patterns {
    pub(super) fn new(format: &str, options: &mut Options) -> Result<Self> {
        let mut option = None;
        let mut read = |kind: &str, needs_date| {
            let key = format!("{format}.{kind}-pattern");
            let pattern = options.parsed(&key, EXPECTED, |text| Pattern::new(text, needs_date))?;
            if pattern.is_some() {
                option = Some(key);
            }
            Result::Ok(pattern.map(Arc::new))
        };
        let (date, time) = (read("date", true)?, read("time", false)?);
        Ok(Self { date, time, timestamp: read("timestamp", true)?, option })
    }

    /// Patterns are only read.
    pub(super) fn unwritable(&self) -> Option<String> {
        self.option.as_ref().map(|key| format!("writing with '{key}'"))
    }
}

#[derive(Debug)]
pub(super) struct Pattern(Vec<Part>);

#[derive(Debug)]
enum Part {
    Literal(char),
    /// Digits that go to `at..at + width` of [`STANDARD`]. There must be `least` of them.
    Number {
        at: usize,
        width: usize,
        least: usize,
    },
    Fraction,
    MonthName,
    HalfOfDay,
}

impl Pattern {
    fn new(text: &str, needs_date: bool) -> Option<Self> {
        let (mut parts, mut letters, mut is_quoted) = (Vec::new(), String::new(), false);
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            if character == '\'' {
                is_quoted = !is_quoted;
                continue;
            }
            if is_quoted || !character.is_ascii_alphabetic() {
                parts.push(Part::Literal(character));
                continue;
            }
            let least = 1 + std::iter::from_fn(|| characters.next_if_eq(&character)).count();
            let number = |at| Part::Number { at, width: 2, least };
            parts.push(match (character, least) {
                ('y', 4) => Part::Number { at: 0, width: 4, least },
                ('M', 1 | 2) => number(5),
                ('M', 3 | 4) => Part::MonthName,
                ('d', 1 | 2) => number(8),
                ('H' | 'h', 1 | 2) => number(11),
                ('m', 1 | 2) => number(14),
                ('s', 1 | 2) => number(17),
                ('S', ..=9) => Part::Fraction,
                ('a', 1) => Part::HalfOfDay,
                _ => return None,
            });
            if letters.contains(character) {
                return None;
            }
            letters.push(character);
        }
        let has = |letter| letters.contains(letter);
        let has_hour = has('H') || has('h');
        let is_whole = if needs_date { has('y') && has('M') && has('d') } else { has_hour };
        let is_clear = has('h') == has('a') && !(has('H') && has('h')) && (has_hour || !has('m'));
        (is_whole && is_clear && !is_quoted).then_some(Self(parts))
    }

    /// Gives `None` if `text` does not follow the pattern.
    pub(super) fn rearrange(&self, mut text: &[u8]) -> Option<[u8; 29]> {
        let (mut out, mut is_afternoon) = (STANDARD, None);
        let digits = |text: &[u8], most| {
            text.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count()
        };
        let letters = |text: &[u8]| text.iter().take_while(|b| b.is_ascii_alphabetic()).count();
        for part in &self.0 {
            let length = match *part {
                Part::Literal(character) => {
                    let is_there = text.starts_with(character.encode_utf8(&mut [0; 4]).as_bytes());
                    is_there.then_some(character.len_utf8())?
                }
                Part::Number { at, width, least } => {
                    let count = Some(digits(text, width)).filter(|&count| count >= least)?;
                    out[at + width - count..at + width].copy_from_slice(&text[..count]);
                    count
                }
                Part::Fraction => {
                    let count = Some(digits(text, 9)).filter(|&count| count > 0)?;
                    out[20..20 + count].copy_from_slice(&text[..count]);
                    count
                }
                Part::MonthName => {
                    let word = &text[..letters(text)];
                    let is_named = |name: &&str| {
                        [&name[..3], name].iter().any(|n| word.eq_ignore_ascii_case(n.as_bytes()))
                    };
                    put(MONTHS.iter().position(is_named)? as u8 + 1, &mut out[5..7]);
                    word.len()
                }
                Part::HalfOfDay => {
                    let is_half = |half: &[u8]| {
                        text.get(..2).is_some_and(|word| word.eq_ignore_ascii_case(half))
                    };
                    is_afternoon = Some(is_half(b"pm"));
                    (is_half(b"am") || is_half(b"pm")).then_some(2)?
                }
            };
            text = &text[length..];
        }
        if let Some(is_afternoon) = is_afternoon {
            let hour = Some(get(&out[11..13])).filter(|hour| (1..=12).contains(hour))?;
            put(hour as u8 % 12 + 12 * u8::from(is_afternoon), &mut out[11..13]);
        }
        text.is_empty().then_some(out)
    }
}

fn get(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'))
}

fn put(number: u8, out: &mut [u8]) {
    out.copy_from_slice(&[b'0' + number / 10, b'0' + number % 10]);
}

#[cfg(test)]
mod tests {
    use tidelink_table::SqlType::{Date, Time, Timestamp};

    use crate::testing::{TestTable, assert_mentions};

    #[test]
    fn reads_declared_spellings_strictly() {
        let table = TestTable::new(&[Date, Time(0), Timestamp(3)])
            .with("format", "csv")
            .with("csv.date-pattern", "d MMM yyyy")
            .with("csv.time-pattern", "h:mm a")
            .with("csv.timestamp-pattern", "yyyyMMdd'T'HH:mm:ss.SSS");
        assert_eq!(
            table.rows("5 Mar 2024,12:05 AM,20240305T10:20:30.25\n29 february 2024,1:00 pm,19691231T23:59:59.999"),
            ["2024-03-05, 00:05, 2024-03-05T10:20:30.250", "2024-02-29, 13:00, 1969-12-31T23:59:59.999"]
        );
        for bad in ["5 Mar 24", "32 Mar 2024", "5 Marx 2024", "5 Mar 2024 x", "2024-03-05"] {
            let error = table.reading(&[0]).error(format!("{bad},,"));
            assert_mentions(&error, &[bad, "'csv.date-pattern'"]);
        }
        for bad in ["dd/MM/yy", "dd/mm/yyyy", "yyyy-MM", "yyyy-MM-dd hh", "yyyy-MM-dd'"] {
            assert_mentions(&table.with("csv.date-pattern", bad).error(""), &["a pattern of"]);
        }
        let json = TestTable::new(&[Date]).with("format", "json");
        let json = json.with("json.date-pattern", "M/d/yyyy");
        assert_eq!(json.rows(r#"{"a":"3/5/2024"}"#), ["2024-03-05"]);
    }
}
