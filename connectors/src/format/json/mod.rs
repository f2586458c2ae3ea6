//! The `json` format: each line holds an object, or an array of objects.

mod syntax;
#[cfg(test)]
mod tests;
mod values;
mod write;

use arrow::array::ArrayRef;
use tidelink_runtime::{Error, Options, Result};
use tidelink_table::{Changes, Column, SqlType, TableShape, text};

use self::syntax::{Cursor, Syntax};
use self::values::{Fault, ObjectReader, Rules};
use self::write::Encoder;
use super::explain::{self, excerpt};
use super::scalar::Spelling;
use super::spell::Style;
use super::temporal::Standard;
use super::{Decoder, Format, Input, Stop, is_utf8};
use crate::column::ColumnBuilder;

#[derive(Clone)]
pub(super) struct Json {
    /// The types of the needed columns.
    types: Vec<SqlType>,
    object: ObjectReader,
    ignore_errors: bool,
    /// All the table's columns.
    columns: Vec<Column>,
    encoder: Encoder,
}

impl Json {
    pub(super) fn new(
        table: &TableShape,
        projection: &[usize],
        options: &mut Options,
    ) -> Result<Self> {
        let standards = [("SQL", Standard::Sql), ("ISO-8601", Standard::Iso)];
        let standard =
            options.choice("json.timestamp-format.standard", &standards)?.unwrap_or(Standard::Sql);
        let rules = Rules {
            spelling: Spelling::Json(standard),
            ignore_errors: options.flag("json.ignore-parse-errors")?.unwrap_or(false),
            fail_on_missing: options.flag("json.fail-on-missing-field")?.unwrap_or(false),
        };
        if rules.ignore_errors && rules.fail_on_missing {
            return Err(Error::invalid(
                "'json.fail-on-missing-field' and 'json.ignore-parse-errors' cannot both be true",
            )
            .at(options.place("json.fail-on-missing-field")));
        }
        // No map has a NULL key here, and no answer depends on which of its parsers Flink uses.
        options.choice("json.map-null-key.mode", &[("FAIL", ()), ("DROP", ()), ("LITERAL", ())])?;
        options.text("json.map-null-key.literal");
        options.flag("json.decode.json-parser.enabled")?;
        let is_plain = options.flag("json.encode.decimal-as-plain-number")?.unwrap_or(false);
        let encoder = Encoder {
            style: Style { standard, is_plain },
            omits_nulls: options.flag("json.encode.ignore-null-fields")?.unwrap_or(false),
        };

        let members = table.columns.iter().enumerate().map(|(index, column)| {
            (column.name.as_str(), projection.contains(&index).then_some(&column.ty))
        });
        Ok(Self {
            types: projection.iter().map(|&index| table.columns[index].ty.clone()).collect(),
            object: ObjectReader::new(members, rules, 0)
                .map_err(|error| error.at(options.place("format")))?,
            ignore_errors: rules.ignore_errors,
            columns: table.columns.clone(),
            encoder,
        })
    }

    /// Adds the rows of one line to `columns`, and counts them in `rows`.
    fn read_line(
        &mut self,
        cursor: &mut Cursor<'_>,
        rows: &mut usize,
        columns: &mut [ColumnBuilder],
    ) -> Result<(), Fault> {
        let mut read_object = |cursor: &mut Cursor<'_>| {
            if cursor.peek() != b'{' {
                return Err(Fault::Syntax(Syntax::Object));
            }
            self.object.read(cursor, *rows, columns)?;
            *rows += 1;
            Ok(())
        };
        match cursor.peek() {
            b'\n' => {}
            b'[' => cursor.items(b']', read_object)?,
            _ => read_object(cursor)?,
        }
        // Flink ignores the rest of the line. That is no way to lose a second object unasked.
        cursor.eat(b',');
        if cursor.peek() == b'{' { Err(Syntax::EndOfLine.into()) } else { Ok(()) }
    }
}

impl Format for Json {
    fn decoder(&self) -> Box<dyn Decoder<Changes>> {
        Box::new(self.clone())
    }

    fn lines<'a>(&'a self, columns: &'a [ArrayRef]) -> text::Writer<'a> {
        self.encoder.lines(&self.columns, columns)
    }

    fn inner_line_break(&self) -> u8 {
        b' '
    }
}

impl Decoder<Changes> for Json {
    fn decode(&mut self, input: Input) -> Result<(Changes, usize), Stop> {
        let Input { bytes, starts, is_last, .. } = input;
        let line_end = |from: usize| memchr::memchr(b'\n', &bytes[from..]).map(|at| from + at);
        let mut end = starts.start;
        if !starts.is_empty() {
            end = match line_end(starts.end - 1) {
                Some(newline) => newline + 1,
                None if is_last => bytes.len(),
                None => {
                    let last_line = memchr::memrchr(b'\n', &bytes).map_or(0, |newline| newline + 1);
                    return Err(Stop::Incomplete(last_line));
                }
            };
        }

        let all_utf8 = is_utf8(&bytes[starts.start..end]);

        let mut columns: Vec<_> = self.types.iter().map(ColumnBuilder::new).collect();
        let (mut start, mut rows, mut scratch) = (starts.start, 0, Vec::new());
        while start < end {
            let stop = line_end(start).unwrap_or(end);
            let line = &bytes[start..stop];
            let mut cursor = Cursor { bytes: &bytes[..stop], at: start, scratch: &mut scratch };
            let outcome = if all_utf8 || is_utf8(line) {
                self.read_line(&mut cursor, &mut rows, &mut columns)
            } else {
                Err(Fault::Value(explain::not_utf8(line)))
            };
            match outcome {
                Ok(()) => {}
                Err(_) if self.ignore_errors => {
                    columns.iter_mut().for_each(|column| column.truncate(rows))
                }
                Err(Fault::Value(error)) => return Err(Stop::Bad(start, error)),
                Err(Fault::Syntax(expected)) => {
                    return Err(Stop::Bad(start, bad_syntax(line, cursor.at - start, expected)));
                }
            }
            start = stop + 1;
        }
        // SAFETY: inputs are short enough and stay unchanged. Each line was checked for UTF-8, its
        // values are cut at ASCII bytes, and escapes become whole characters.
        let changes = unsafe { ColumnBuilder::finish(columns, rows, bytes) };
        Ok((changes.map_err(|error| Stop::Bad(end, error))?, end))
    }
}

/// Explains that `expected` should have stood at byte `at` of `line`.
fn bad_syntax(line: &[u8], at: usize, expected: Syntax) -> Error {
    let (before, rest) = line.split_at(at);
    let character = String::from_utf8_lossy(before).chars().count() + 1;
    let found = if rest.is_empty() { "the end of the line".to_owned() } else { excerpt(rest) };
    let hint = if rest.is_empty() || expected == Syntax::EndOfLine {
        "each object must have a line of its own, as `jq -c` writes them"
    } else {
        "with 'json.ignore-parse-errors' = 'true' such a line is skipped"
    };
    Error::failed(format_args!(
        "invalid JSON at character {character}: expected {} but found {found}",
        expected.describe()
    ))
    .with_hint(hint)
}
