//! Comma-separated values.
//!
//! `csv-core` cuts the fields and `csv` writes them. Both read whatever they can: an open quote runs to
//! the end of the input, and fields that are left over are dropped. So the quoting is checked here, and
//! the fields reach serde through a deserializer of our own, which also knows the column of any fault.

mod fields;
mod hints;
mod parser;
mod row;
mod writer;

use tidelink_runtime::{Error, Result};

pub(super) use self::fields::{Fields, field_names, read};
pub(super) use self::parser::CsvParser;
pub(super) use self::writer::{CsvWriter, write};

/// The dialect of [`Format::csv_with`](super::Format::csv_with). By default it has commas and no header.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct CsvOptions {
    has_header: bool,
    delimiter: u8,
}

impl Default for CsvOptions {
    fn default() -> Self {
        Self { has_header: false, delimiter: b',' }
    }
}

impl CsvOptions {
    /// The first record of each file or connection names the columns.
    ///
    /// A struct's fields are then read by their exact names, in any order. Other columns are skipped,
    /// and an `Option` whose column is absent is `None`. A tuple is still read by position. Writing a
    /// header takes a struct without nested ones.
    #[must_use]
    pub fn header(self) -> Self {
        Self { has_header: true, ..self }
    }

    /// Separates fields by `delimiter`, such as `b';'` or `b'\t'`.
    ///
    /// The job fails unless it is an ASCII character other than the double quote and the line breaks.
    #[must_use]
    pub fn delimiter(self, delimiter: u8) -> Self {
        Self { delimiter, ..self }
    }

    fn check(self) -> Result<()> {
        if self.delimiter.is_ascii() && !b"\"\r\n".contains(&self.delimiter) {
            return Ok(());
        }
        let delimiter = self.delimiter.escape_ascii();
        Err(Error::invalid(format_args!("b'{delimiter}' cannot be the delimiter of CSV"))
            .with_hint("choose an ASCII character other than the double quote and the line breaks"))
    }
}
