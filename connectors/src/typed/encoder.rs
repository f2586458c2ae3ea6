//! Turns a batch of records into text.

use tidelink_runtime::{Error, Result};

use super::csv::CsvWriter;
use super::format::Syntax;
use super::parser::utf8;

pub(super) struct Encoder {
    /// The batch so far. Each record ends in a line break.
    pub(super) bytes: Vec<u8>,
    /// Set if the format is CSV.
    pub(super) csv: Option<CsvWriter>,
    /// Where each record begins, and where the last one ends.
    bounds: Vec<usize>,
}

/// The text of a batch.
pub(super) struct Encoded<'a> {
    /// What each file or connection begins with.
    pub(super) header: &'a str,
    pub(super) text: &'a str,
    bounds: &'a [usize],
}

impl Encoder {
    pub(super) fn new(syntax: Syntax) -> Result<Self> {
        let csv = match syntax {
            Syntax::Csv(options, _) => Some(CsvWriter::new(options)?),
            Syntax::Lines | Syntax::Json => None,
        };
        Ok(Self { bytes: Vec::new(), csv, bounds: Vec::new() })
    }

    pub(super) fn encode<T>(
        &mut self,
        records: &[T],
        write: fn(&T, &mut Self) -> Result<()>,
    ) -> Result<Encoded<'_>> {
        self.bytes.clear();
        self.bounds.clear();
        self.bounds.push(0);
        for record in records {
            write(record, self)?;
            self.bounds.push(self.bytes.len());
        }
        self.encoded()
    }

    fn encoded(&self) -> Result<Encoded<'_>> {
        let text = utf8(&self.bytes).map_err(|_| {
            Error::failed("cannot write a record: it holds bytes that are not valid UTF-8")
        })?;
        let header = self.csv.as_ref().map_or("", CsvWriter::header);
        Ok(Encoded { header, text, bounds: &self.bounds })
    }
}

impl Encoded<'_> {
    pub(super) fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub(super) fn record(&self, index: usize) -> &str {
        &self.text[self.bounds[index]..self.bounds[index + 1]]
    }
}
