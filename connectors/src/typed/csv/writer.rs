//! Writes records as CSV, and learns the header from the first.

use std::cell::RefCell;
use std::io;

use serde::Serialize;
use tidelink_runtime::{Error, Result};

use super::CsvOptions;
use crate::typed::encoder::Encoder;

pub(in crate::typed) fn write<T: Serialize>(record: &T, encoder: &mut Encoder) -> Result<()> {
    let writer = encoder.csv.as_mut().expect("a CSV encoder has a writer");
    writer.write(&|csv| csv.serialize(record), &mut encoder.bytes)
}

/// A `csv::Writer` lends out what it writes to only immutably.
#[derive(Default)]
struct Buffer(RefCell<Vec<u8>>);

impl io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.get_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

type Serialise<'a> = &'a dyn Fn(&mut csv::Writer<Buffer>) -> csv::Result<()>;

pub(in crate::typed) struct CsvWriter {
    options: CsvOptions,
    records: csv::Writer<Buffer>,
    /// Empty until the first record, and without `has_header`.
    header: String,
}

impl CsvWriter {
    pub(in crate::typed) fn new(options: CsvOptions) -> Result<Self> {
        options.check()?;
        Ok(Self { options, records: writer(options.delimiter, false), header: String::new() })
    }

    pub(in crate::typed) fn header(&self) -> &str {
        &self.header
    }

    fn write(&mut self, record: Serialise<'_>, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        append(&mut self.records, record, out)?;
        if self.options.has_header && self.header.is_empty() {
            let mut both = Vec::new();
            append(&mut writer(self.options.delimiter, true), record, &mut both)?;
            let header = both.strip_suffix(&out[start..]).filter(|header| !header.is_empty());
            let header = header.ok_or_else(|| {
                Error::invalid("cannot write a CSV header: the record's fields have no names")
                    .with_hint("write a struct, or leave out `CsvOptions::header`")
            })?;
            self.header = String::from_utf8_lossy(header).into_owned();
        }
        Ok(())
    }
}

fn writer(delimiter: u8, has_header: bool) -> csv::Writer<Buffer> {
    let mut builder = csv::WriterBuilder::new();
    builder.delimiter(delimiter).has_headers(has_header).from_writer(Buffer::default())
}

fn append(csv: &mut csv::Writer<Buffer>, record: Serialise<'_>, out: &mut Vec<u8>) -> Result<()> {
    record(csv).and_then(|()| Ok(csv.flush()?)).map_err(|error| {
        let cause = match error.kind() {
            csv::ErrorKind::UnequalLengths { expected_len, len, .. } => {
                format!("it has {len} fields, and those before it have {expected_len}")
            }
            csv::ErrorKind::Serialize(cause) if cause.starts_with("serializing maps") => {
                "it holds a map or a flattened struct".to_owned()
            }
            csv::ErrorKind::Serialize(cause) => cause.clone(),
            _ => error.to_string(),
        };
        Error::failed(format_args!("cannot write a record as CSV: {cause}"))
            .with_hint("`Format::json` holds records of any shape")
    })?;
    out.append(&mut csv.get_ref().0.borrow_mut());
    Ok(())
}
