//! Formats, which turn bytes into rows and back, and know nothing of where the bytes are kept.

mod csv;
mod explain;
mod json;
mod numbers;
mod raw;
mod scalar;
mod spell;
mod temporal;

use std::sync::Arc;

use arrow::array::ArrayRef;
use tidelink_runtime::{Error, Options, Result};
use tidelink_table::{Changes, SqlType, TableShape, text};

use self::scalar::{Scalar, Spelling};
use self::temporal::Standard;
use crate::column::ColumnBuilder;
use crate::decode::{Decoder, Input, LineEnds, Stop};

/// A format, set up for the needed columns of one table.
pub(crate) trait Format: Send + Sync {
    /// Makes a decoder for one thread.
    fn decoder(&self) -> Box<dyn Decoder<Changes>>;

    /// Writes a row of all the table's `columns`, and a line break.
    fn lines<'a>(&'a self, columns: &'a [ArrayRef]) -> text::Writer<'a>;

    /// What a line break inside a record must become for the decoder.
    fn inner_line_break(&self) -> u8 {
        b'\n'
    }

    /// Which bytes end a line.
    fn line_ends(&self) -> LineEnds {
        LineEnds::Lf
    }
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
        "raw" => Ok(Arc::new(raw::Raw::new(table, projection, options)?)),
        other => Err(Error::unsupported(format_args!("format '{other}'"))
            .with_hint("the formats are 'csv', 'json' and 'raw'")
            .at(options.place("format"))),
    }
}

/// One row with the value that a folder's name spells, or `None` if it is no value of the type.
pub(crate) fn partition_value(text: Option<&str>, ty: &SqlType) -> Option<Changes> {
    let (mut column, bytes) = (ColumnBuilder::new(ty), text.unwrap_or_default().as_bytes());
    match text.map(str::parse::<i32>) {
        None => column.push_null(),
        // Flink names the folder of a date by its number of days.
        Some(Ok(days)) if *ty == SqlType::Date => column.push_integer(days.into()),
        Some(_) => {
            [Spelling::Json(Standard::Iso), Spelling::Csv].into_iter().find_map(|spelling| {
                Scalar::new(ty, spelling)?.push(bytes, 0..bytes.len(), &mut column)
            })?
        }
    }
    // SAFETY: the input is a short `str`, and a text value is the whole of it.
    unsafe { ColumnBuilder::finish(vec![column], 1, bytes.to_vec()) }.ok()
}

fn is_utf8(bytes: &[u8]) -> bool {
    simdutf8::basic::from_utf8(bytes).is_ok()
}
