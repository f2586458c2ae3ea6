//! Reads the header and the records of one file or connection at a time.

use tidelink_runtime::Result;

use super::row::{Cutter, Row};
use super::{CsvOptions, Fields, hints};
use crate::decode::{Preamble, Stop};
use crate::typed::parser::{Record, Take, first_line};

pub(in crate::typed) struct CsvParser {
    options: CsvOptions,
    /// What the record type's fields go by, if it is a struct.
    names: &'static [&'static str],
    cutter: Cutter,
    header: Option<Row>,
    row: Row,
}

impl CsvParser {
    pub(in crate::typed) fn new(
        options: CsvOptions,
        names: &'static [&'static str],
    ) -> Result<Self> {
        options.check()?;
        let cutter = Cutter::new(options.delimiter);
        Ok(Self { options, names, cutter, header: None, row: Row::default() })
    }

    pub(in crate::typed) fn read_one(
        &mut self,
        rest: &[u8],
        is_first: bool,
        is_last: bool,
        take: Take<'_>,
    ) -> Result<Option<usize>> {
        if let [b'\n' | b'\r', ..] = rest {
            return Ok(first_line(rest, is_last).map(|(_, length)| length));
        }
        let Some(length) = self.cut(rest, is_last)? else { return Ok(None) };
        let (row, header) = (&self.row, self.header.as_ref());
        let may_be_header = is_first && header.is_none();
        let outcome = match header {
            Some(header) => hints::check_against_header(row, header),
            None if is_first => hints::check_is_no_header(row, self.names),
            None => Ok(()),
        };
        let record = Record { text: &row.written, fields: Some(Fields::new(row, header)) };
        match outcome.and_then(|()| take(record)) {
            Ok(()) => Ok(Some(length)),
            // A line of spaces is blank, unless it can be a record.
            Err(_) if row.len() == 1 && row.written.trim_ascii().is_empty() => Ok(Some(length)),
            Err(error) => {
                let error = if may_be_header { hints::suspect_header(error, row) } else { error };
                let line = header.unwrap_or(row).written.as_bytes();
                Err(hints::suspect_delimiter(error, line, self.options.delimiter))
            }
        }
    }

    fn cut(&mut self, rest: &[u8], is_last: bool) -> Result<Option<usize>> {
        self.cutter.cut(rest, is_last, self.header.as_ref(), &mut self.row).map_err(|error| {
            let line = first_line(rest, true).map_or(rest, |(line, _)| line);
            hints::suspect_delimiter(error, line, self.options.delimiter)
        })
    }

    fn read_header(&mut self, rest: &[u8], is_last: bool) -> Result<Option<usize>> {
        let Some(length) = self.cut(rest, is_last)? else { return Ok(None) };
        hints::check_header(&self.row, self.names).map_err(|error| {
            hints::suspect_delimiter(error, self.row.written.as_bytes(), self.options.delimiter)
        })?;
        self.header = Some(self.row.clone());
        Ok(Some(length))
    }
}

/// Blank lines belong to the preamble even without a header, so that the first record is known as such
/// wherever chunks are cut.
impl Preamble for CsvParser {
    fn read_preamble(&mut self, bytes: &[u8], mut at: usize, is_last: bool) -> Result<usize, Stop> {
        self.header = None;
        while at < bytes.len() || !is_last {
            let rest = &bytes[at..];
            if !self.options.has_header && !matches!(rest, [] | [b'\n' | b'\r', ..]) {
                break;
            }
            let (line, length) = first_line(rest, is_last).ok_or(Stop::Incomplete(at))?;
            if !line.trim_ascii().is_empty() {
                let length = self.read_header(rest, is_last).map_err(|e| Stop::Bad(at, e))?;
                return Ok(at + length.ok_or(Stop::Incomplete(at))?);
            }
            at += length;
        }
        Ok(at)
    }
}
