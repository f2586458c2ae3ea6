//! Formats, which turn bytes into rows and know nothing of where the bytes come from.
//!
//! Every format here begins its records at the start of a line, though a record may span several.

mod csv;
mod explain;
mod json;
mod numbers;
mod scalar;
mod search;
mod temporal;

use std::ops::Range;
use std::sync::Arc;

use tidelink_runtime::{Error, Options, Result};
use tidelink_table::{Changes, TableShape};

/// The most bytes of one record.
pub(crate) const MAX_RECORD: usize = 64 << 20;

/// A format, set up for the needed columns of one table.
pub(crate) trait Format: Send + Sync {
    /// Makes a decoder for one thread.
    fn decoder(&self) -> Box<dyn Decoder>;

    /// Where the line after the first line break in `bytes` begins, if they show that.
    fn next_line(&self, bytes: &[u8]) -> Option<usize> {
        memchr::memchr(b'\n', bytes).map(|newline| newline + 1)
    }
}

/// Decodes inputs, each independently of the others.
pub(crate) trait Decoder {
    /// Decodes the records that begin in `input.starts`, and tells where the next one begins.
    fn decode(&mut self, input: Input) -> Result<(Changes, usize), Stop>;
}

/// A piece of a file, or a whole message.
pub(crate) struct Input {
    /// Less than 2 GiB. Text columns take this buffer over instead of copying from it.
    pub(crate) bytes: Vec<u8>,
    /// Where the wanted records begin. One begins at the range's start.
    pub(crate) starts: Range<usize>,
    /// Whether no record comes before these.
    pub(crate) is_first: bool,
    /// Whether no bytes follow these.
    pub(crate) is_last: bool,
}

/// Why an input gave no rows.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The record that begins at this offset goes on past the input.
    Incomplete(usize),
    /// The first bad record has its fault at this offset.
    Bad(usize, Error),
}

/// Sets up the format that the option `format` names.
pub(crate) fn from_options(
    table: &TableShape,
    projection: &[usize],
    options: &mut Options,
) -> Result<Arc<dyn Format>> {
    match options.required("format")?.as_str() {
        "csv" => Ok(Arc::new(csv::Csv::new(table, projection, options)?)),
        "json" => Ok(Arc::new(json::Json::new(table, projection, options)?)),
        other => Err(Error::unsupported(format_args!("format '{other}'"))
            .with_hint("the formats are 'csv' and 'json'")
            .at(options.place("format"))),
    }
}

fn is_utf8(bytes: &[u8]) -> bool {
    simdutf8::basic::from_utf8(bytes).is_ok()
}
