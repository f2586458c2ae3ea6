//! Writes rows as CSV, with the quotes that Flink's writer sets.

use arrow::array::{Array, ArrayRef, AsArray};
use tidelink_table::text::{self, Writer};
use tidelink_table::{Column, SqlType};

use super::dialect::Dialect;
use crate::format::spell::{Style, or_null};
use crate::format::temporal::Standard;

const STYLE: Style = Style { standard: Standard::Sql, is_plain: false };

/// Longer text, counted in UTF-16 units, is quoted whatever it holds.
const LONGEST_UNQUOTED: usize = 24;

impl Dialect {
    pub(super) fn lines<'a>(&'a self, table: &[Column], columns: &'a [ArrayRef]) -> Writer<'a> {
        let fields: Vec<_> = table
            .iter()
            .zip(columns)
            .map(|(column, values)| self.field(values, &column.ty))
            .collect();
        Box::new(move |row, out| {
            for field in &fields {
                field(row, out);
                out.push(self.delimiter.into());
            }
            out.pop();
            out.push('\n');
        })
    }

    /// The line with the columns' names.
    pub(super) fn header_line(&self, table: &[Column]) -> String {
        let (mut line, between) = (String::new(), char::from(self.delimiter).to_string());
        join(table, &between, &mut line, |column, out| self.write_text(&column.name, out));
        line + "\n"
    }

    fn null(&self) -> &str {
        self.null_literal.as_deref().unwrap_or_default()
    }

    fn field<'a>(&'a self, column: &'a dyn Array, ty: &SqlType) -> Writer<'a> {
        let write: Writer<'a> = match ty {
            SqlType::Boolean => STYLE.writer(column, ty),
            _ if ty.is_numeric() => STYLE.writer(column, ty),
            _ if ty.is_text() => {
                let column = column.as_string_view();
                Box::new(|row, out| self.write_text(column.value(row), out))
            }
            _ => {
                let (write, scratch) = (self.unquoted(column, ty), std::cell::RefCell::default());
                Box::new(move |row, out| {
                    let text: &mut String = &mut scratch.borrow_mut();
                    text.clear();
                    write(row, text);
                    self.write_text(text, out);
                })
            }
        };
        or_null(column, self.null(), write)
    }

    fn unquoted<'a>(&'a self, column: &'a dyn Array, ty: &SqlType) -> Writer<'a> {
        let part =
            |column: &'a ArrayRef, ty| or_null(column, self.null(), STYLE.writer(column, ty));
        let between = self.element_delimiter.as_str();
        match ty {
            SqlType::Array(element) => {
                let column = column.as_list::<i32>();
                let element = part(column.values(), element);
                Box::new(move |row, out| {
                    join(text::entries(column.value_offsets(), row), between, out, &element);
                })
            }
            SqlType::Row(fields) => {
                let parts = column.as_struct().columns().iter().zip(fields.iter());
                let parts: Vec<_> = parts.map(|(column, (_, ty))| part(column, ty)).collect();
                Box::new(move |row, out| join(&parts, between, out, |part, out| part(row, out)))
            }
            _ => STYLE.writer(column, ty),
        }
    }

    /// Quotes text that is long, or has a character that does not sort after the special ones.
    fn write_text(&self, text: &str, out: &mut String) {
        let Some(quote) = self.quote else { return out.push_str(text) };
        let (highest, escape) =
            (self.delimiter.max(quote).max(b'\r'), self.escape.unwrap_or(b'\\'));
        let is_long = text.len() > LONGEST_UNQUOTED
            && (text.len() > 3 * LONGEST_UNQUOTED
                || text.is_ascii()
                || text.encode_utf16().count() > LONGEST_UNQUOTED);
        if !is_long && !text.bytes().any(|byte| byte <= highest || byte == escape) {
            return out.push_str(text);
        }
        out.push(quote.into());
        let mut start = 0;
        // Each of these is doubled, by ending one piece and beginning the next.
        for at in memchr::memchr2_iter(quote, self.escape.unwrap_or(quote), text.as_bytes()) {
            out.push_str(&text[start..=at]);
            start = at;
        }
        out.push_str(&text[start..]);
        out.push(quote.into());
    }
}

fn join<T>(
    items: impl IntoIterator<Item = T>,
    between: &str,
    out: &mut String,
    write: impl Fn(T, &mut String),
) {
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push_str(between);
        }
        write(item, out);
    }
}
