//! Words for bad CSV, with the likely cause where it can be recognised.

use std::ops::Range;

use tidelink_runtime::Error;

use super::Csv;
use super::record::Fault;
use crate::format::Input;
use crate::format::explain::{self, excerpt};
use crate::format::scalar::Spelling;

const HEADER: &str = "this looks like a header line: set 'csv.header' = 'true' to match columns \
    by name, or 'csv.skip-lines' = '1' to match them by position";

/// The usual spellings of a missing value.
const NULLS: [&str; 9] = ["", "null", "na", "n/a", "#n/a", "\\n", "nan", "none", "-"];

fn first_line(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len())]
}

fn place(csv: &Csv, column: usize) -> String {
    match csv.columns.get(column) {
        Some(known) => explain::column(column, &known.name),
        None => format!("column {}", column + 1),
    }
}

/// A common delimiter, other than the table's, that cuts `line` into enough fields.
pub(super) fn other_delimiter(csv: &Csv, line: &[u8]) -> Option<char> {
    let needed = csv.columns.len().max(2) - 1;
    let fits = |&delimiter: &u8| {
        delimiter != csv.dialect.delimiter && memchr::memchr_iter(delimiter, line).count() >= needed
    };
    b"\t;|,\x01".iter().copied().find(fits).map(char::from)
}

pub(super) fn delimiter_hint(csv: &Csv, line: &[u8]) -> Option<String> {
    let delimiter = match other_delimiter(csv, line)? {
        '\x01' => "\\u0001".to_owned(),
        delimiter => delimiter.escape_debug().to_string(),
    };
    Some(format!(
        "if '{delimiter}' separates the fields, set 'csv.field-delimiter' = '{delimiter}'"
    ))
}

/// Explains the record at the start of `rest`, which has the wrong number of fields.
pub(super) fn bad_width(csv: &Csv, fields: usize, rest: &[u8]) -> Error {
    let (line, columns) = (first_line(rest), csv.columns.len());
    let hint = delimiter_hint(csv, line).unwrap_or_else(|| {
        match line {
            [b'#', ..] => "to skip comments set 'csv.allow-comments' = 'true'",
            [b'{', ..] => "this looks like JSON, for which set 'format' = 'json'",
            _ if fields > columns => {
                "quote values that hold the delimiter, declare the other columns, \
                 or set 'csv.ignore-trailing-unmappable' = 'true'"
            }
            _ if csv.dialect.fail_on_missing_fields => "'csv.fail-on-missing-columns' is set",
            _ => "skip titles with 'csv.skip-lines', and totals with 'source.bad-record-policy' = 'skip'; \
                  with 'csv.ignore-parse-errors' = 'true' missing fields are NULL",
        }
        .to_owned()
    });
    Error::failed(format_args!(
        "expected {columns} field{} but found {fields} in {}",
        if columns == 1 { "" } else { "s" },
        excerpt(line)
    ))
    .with_hint(hint)
}

/// Explains the record at the start of `rest`, whose field for `column` is badly quoted.
pub(super) fn bad_quoting(csv: &Csv, fault: Fault, column: usize, rest: &[u8]) -> Error {
    let line = first_line(rest);
    let cause = match fault {
        Fault::TextAfterQuote => "text follows the closing quote",
        Fault::EscapeAtEnd => "the input ends after an escape character",
        Fault::UnclosedQuote | Fault::Incomplete => "a quote is never closed",
    };
    let hint = delimiter_hint(csv, line).unwrap_or_else(|| {
        "double a quote inside quotes, or set 'csv.escape-character' or 'csv.disable-quote-character'"
            .to_owned()
    });
    Error::failed(format_args!("{}: {cause} in {}", place(csv, column), excerpt(line)))
        .with_hint(hint)
}

/// Explains the value at `bad`, which does not suit its column.
pub(super) fn bad_value(csv: &Csv, column: usize, input: &Input, bad: Range<usize>) -> Error {
    let (declared, value) = (&csv.columns[column], &input.bytes[bad.clone()]);
    let Ok(text) = str::from_utf8(value) else {
        return explain::not_utf8(value).context(place(csv, column));
    };
    let error = explain::bad_value(value, &declared.ty, Spelling::Csv).context(place(csv, column));
    let line = first_line(&input.bytes[input.starts.start..]);
    let is_name = |field: &[u8]| {
        field.iter().find(|byte| byte.is_ascii_alphanumeric()).is_none_or(u8::is_ascii_alphabetic)
    };
    let in_line_of_names = input.is_first
        && bad.start < input.starts.start + line.len()
        && line.split(|&byte| byte == csv.dialect.delimiter).all(is_name);
    let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
    let before = input.bytes[..bad.start].rsplit(is_break).next().unwrap_or_default();
    let mut own_line = before.iter().chain(first_line(&input.bytes[bad.start..]));
    if csv.columns.len() > 1 && own_line.all(|&byte| byte == csv.dialect.delimiter) {
        error
            .with_hint("a row of empty fields is left out with 'source.bad-record-policy' = 'skip'")
    } else if NULLS.contains(&text.trim().to_lowercase().as_str()) {
        error.with_hint(format_args!("if it stands for NULL, set 'csv.null-literal' = '{text}'"))
    } else if text.starts_with('#') && column == 0 {
        error.with_hint("to skip comments set 'csv.allow-comments' = 'true'")
    } else if csv.dialect.header == Some(true) && text.trim().eq_ignore_ascii_case(&declared.name) {
        error.with_hint("a repeated header is left out with 'source.bad-record-policy' = 'skip'")
    } else if csv.dialect.header != Some(true)
        && (text.trim().eq_ignore_ascii_case(&declared.name) || in_line_of_names)
    {
        error.with_hint(HEADER)
    } else if error.hint().is_none() {
        error.with_hint(
            "with 'csv.ignore-parse-errors' = 'true' a bad value is NULL, \
             and 'source.bad-record-policy' = 'skip' leaves out its row",
        )
    } else {
        error
    }
}
