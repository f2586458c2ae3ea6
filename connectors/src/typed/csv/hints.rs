//! Recognises a wrong dialect.
//!
//! The checks catch what the record's type would let through, since any field is a `String` and any
//! absent column a `None`.

use std::collections::HashSet;

use tidelink_runtime::{Error, Result};

use super::row::Row;
use crate::decode::explain::excerpt;

const DECLARE_HEADER: &str = "if this line is a header, say so with `CsvOptions::header`";

/// Whether two names differ at most in case, spaces and punctuation.
fn are_alike(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    letters(one).eq(letters(other))
}

fn shown(row: &Row) -> String {
    excerpt(row.written.as_bytes())
}

/// Checks that `header` suits a record type whose fields have these `names`, if they have any.
pub(super) fn check_header(header: &Row, names: &[&str]) -> Result<()> {
    let mut columns = HashSet::new();
    for column in header.iter().filter(|column| !column.is_empty()) {
        if !columns.insert(column) && (names.is_empty() || names.contains(&column)) {
            let column = excerpt(column.as_bytes());
            return Err(Error::failed(format_args!("the header has two columns named {column}")));
        }
    }
    for name in names.iter().filter(|name| !columns.contains(*name)) {
        let mut unused = header.iter().filter(|column| !names.contains(column));
        if let Some(column) = unused.find(|column| are_alike(column, name)) {
            let column = excerpt(column.as_bytes());
            return Err(Error::failed(format_args!("the header has {column} but no `{name}`"))
                .with_hint("names must match exactly; `#[serde(rename)]` gives a field another"));
        }
    }
    if !names.is_empty() && !names.iter().any(|name| columns.contains(name)) {
        return Err(Error::failed(format_args!(
            "the header {} names none of the fields `{}`",
            shown(header),
            names.join("`, `")
        ))
        .with_hint("remove titles above the header; if there is no header, do not declare one"));
    }
    Ok(())
}

pub(super) fn check_against_header(row: &Row, header: &Row) -> Result<()> {
    if row.len() != header.len() {
        return Err(bad_width(row, header.len(), "as in the header"));
    }
    if row.len() > 1 && row.iter().eq(header.iter()) {
        return Err(Error::failed(format_args!("the header {} comes again", shown(row)))
            .with_hint("were files joined? Put them in one folder instead"));
    }
    Ok(())
}

/// Refuses a first record that consists mostly of the record type's own field `names`.
pub(super) fn check_is_no_header(row: &Row, names: &[&str]) -> Result<()> {
    let is_named = |name: &&&str| row.iter().any(|field| are_alike(field, name));
    if 2 * names.iter().filter(is_named).count() <= row.len() {
        return Ok(());
    }
    Err(Error::failed(format_args!("{} holds the names of the fields, not values", shown(row)))
        .with_hint(DECLARE_HEADER))
}

/// Says that `row` does not have the `expected` number of fields, and `why` it should.
pub(super) fn bad_width(row: &Row, expected: usize, why: &str) -> Error {
    let error = Error::failed(format_args!(
        "expected {expected} field{}, {why}, but found {} in {}",
        if expected == 1 { "" } else { "s" },
        row.len(),
        shown(row)
    ));
    if row.len() == expected + 1 && row.get(expected) == Some("") {
        error.with_hint("the line ends in a delimiter, which begins one more field")
    } else if row.len() > expected {
        error.with_hint("a value that holds the delimiter must be in quotes")
    } else {
        error
    }
}

/// Adds a hint to the error of a first record, if its fields could all be names.
pub(super) fn suspect_header(error: Error, row: &Row) -> Error {
    let could_be_name = |field: &str| field.trim_start().starts_with(char::is_alphabetic);
    if error.hint().is_none() && row.len() > 1 && row.iter().all(could_be_name) {
        return error.with_hint(DECLARE_HEADER);
    }
    error
}

/// Sets a hint if `line` holds a common delimiter more often than the one in use.
pub(super) fn suspect_delimiter(error: Error, line: &[u8], delimiter: u8) -> Error {
    let count = |byte| memchr::memchr_iter(byte, line).count();
    match b",|;\t".iter().copied().max_by_key(|&other| count(other)) {
        Some(other) if count(other) > count(delimiter) => error.with_hint(format_args!(
            "if '{0}' separates the fields, say so with `CsvOptions::delimiter(b'{0}')`",
            other.escape_ascii()
        )),
        _ => error,
    }
}
