//! Cuts one record into fields, and refuses bad quoting.

use csv_core::ReadRecordResult;
use tidelink_runtime::{Error, Result};

use crate::decode::explain::{self, excerpt};
use crate::typed::parser::{utf8, without_line_break};

/// The fields of a record.
#[derive(Clone, Default)]
pub(super) struct Row {
    /// The record as it was written, without its last line break.
    pub(super) written: String,
    /// The fields without their quotes, end to end.
    values: String,
    ends: Vec<usize>,
}

impl Row {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        Some(&self.values[index.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).filter_map(|index| self.get(index))
    }
}

/// Names the column at `index`.
pub(super) fn column(header: Option<&Row>, index: usize) -> String {
    match header.and_then(|header| header.get(index)) {
        Some(name) => explain::column(index, &explain::shortened(name)),
        None => format!("column {}", index + 1),
    }
}

pub(super) struct Cutter {
    core: csv_core::Reader,
    /// What `core` writes to. Only the start of each is in use.
    values: Vec<u8>,
    ends: Vec<usize>,
}

impl Cutter {
    pub(super) fn new(delimiter: u8) -> Self {
        let core = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        Self { core, values: vec![0; 256], ends: vec![0; 16] }
    }

    /// Fills `row` from the start of `rest`, which is no empty line, and tells the record's length if it
    /// ends there.
    pub(super) fn cut(
        &mut self,
        rest: &[u8],
        is_last: bool,
        header: Option<&Row>,
        row: &mut Row,
    ) -> Result<Option<usize>> {
        let Some((length, count)) = self.unquote(rest, is_last) else { return Ok(None) };
        let (record, ends) = (&rest[..length], &self.ends[..count]);
        let values = &self.values[..ends.last().copied().unwrap_or_default()];
        let fields = || {
            let starts = [0].into_iter().chain(ends.iter().copied());
            starts.zip(ends).map(|(start, &end)| &values[start..end])
        };
        let written = without_line_break(record);
        if let Some((index, cause)) = bad_quoting(record, fields()) {
            return Err(Error::failed(format_args!("{cause} in {}", excerpt(written)))
                .context(column(header, index))
                .with_hint("a quoted field ends in a quote, and a quote inside it is doubled"));
        }
        let (written, values) = match utf8(written).and_then(|text| Ok((text, utf8(values)?))) {
            Ok(texts) => texts,
            Err(error) => {
                let mut errors = fields().enumerate().filter_map(|(index, field)| {
                    Some(utf8(field).err()?.context(column(header, index)))
                });
                return Err(errors.next().unwrap_or(error));
            }
        };
        written.clone_into(&mut row.written);
        values.clone_into(&mut row.values);
        ends.clone_into(&mut row.ends);
        Ok(Some(length))
    }

    /// Fills the buffers, and tells the record's length and how many fields it has.
    fn unquote(&mut self, rest: &[u8], is_last: bool) -> Option<(usize, usize)> {
        self.core.reset();
        // A fresh reader would drop a byte-order mark, which here is data. An empty line ends that.
        self.core.read_record(b"\n", &mut self.values, &mut self.ends);
        let (mut length, mut filled, mut count) = (0, 0, 0);
        loop {
            // The reader takes an empty input for the end of the text.
            if length == rest.len() && !is_last {
                return None;
            }
            let (values, ends) = (&mut self.values[filled..], &mut self.ends[count..]);
            let (outcome, read, written, ended) =
                self.core.read_record(&rest[length..], values, ends);
            (length, filled, count) = (length + read, filled + written, count + ended);
            match outcome {
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull => self.values.resize(2 * self.values.len(), 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                ReadRecordResult::Record | ReadRecordResult::End => break,
            }
        }
        match (rest[..length].last(), rest.get(length)) {
            (Some(b'\r'), Some(b'\n')) => Some((length + 1, count)),
            (Some(b'\r'), None) if !is_last => None,
            _ => Some((length, count)),
        }
    }
}

/// Finds a field that begins with a quote in `record`, but is not just its value in quotes.
fn bad_quoting<'a>(
    record: &[u8],
    values: impl Iterator<Item = &'a [u8]>,
) -> Option<(usize, &'static str)> {
    let mut at = 0;
    for (index, value) in values.enumerate() {
        if record.get(at) != Some(&b'"') {
            at += value.len() + 1;
            continue;
        }
        at += 1;
        for &byte in value {
            let spelling = if byte == b'"' { b"\"\"" } else { &[byte][..] };
            if !record.get(at..).is_some_and(|rest| rest.starts_with(spelling)) {
                return Some((index, "text follows the closing quote"));
            }
            at += spelling.len();
        }
        if record.get(at) != Some(&b'"') {
            return Some((index, "a quote is never closed"));
        }
        at += 2;
    }
    None
}
