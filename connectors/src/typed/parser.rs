//! Cuts text into records, without knowing their type.

use tidelink_runtime::{Error, Result};

use super::csv::{CsvParser, Fields};
use super::format::Syntax;
use crate::decode::{Input, LineEnds, Preamble, Stop, explain};

pub(super) const LINE_ENDS: LineEnds = LineEnds::Any;

/// One record, which is yet to get its type.
pub(super) struct Record<'a> {
    /// Without the last line break.
    pub(super) text: &'a str,
    /// Set if the format is CSV.
    pub(super) fields: Option<Fields<'a>>,
}

/// Gives a record its type, and keeps it.
pub(super) type Take<'a> = &'a mut dyn FnMut(Record<'_>) -> Result<()>;

pub(super) enum Parser {
    Lines { skips_blank: bool },
    Csv(Box<CsvParser>),
}

impl Parser {
    pub(super) fn new(syntax: Syntax) -> Result<Self> {
        Ok(match syntax {
            Syntax::Lines => Self::Lines { skips_blank: false },
            Syntax::Json => Self::Lines { skips_blank: true },
            Syntax::Csv(options, names) => Self::Csv(Box::new(CsvParser::new(options, names)?)),
        })
    }

    /// Reads the record or blank line at the start of `rest`, and tells its length if it ends there.
    pub(super) fn read_one(
        &mut self,
        rest: &[u8],
        is_first: bool,
        is_last: bool,
        take: Take<'_>,
    ) -> Result<Option<usize>> {
        match self {
            Self::Csv(csv) => csv.read_one(rest, is_first, is_last, take),
            Self::Lines { skips_blank } => {
                let Some((line, length)) = first_line(rest, is_last) else { return Ok(None) };
                if !(*skips_blank && line.trim_ascii().is_empty()) {
                    take(Record { text: utf8(line)?, fields: None })?;
                }
                Ok(Some(length))
            }
        }
    }

    /// Reads the records that begin in `input.starts`, and tells where the next one begins.
    pub(super) fn read_all(&mut self, input: &Input, take: Take<'_>) -> Result<usize, Stop> {
        let mut at = input.starts.start;
        while at < input.starts.end {
            let is_first = input.is_first && at == input.starts.start;
            let length = self.read_one(&input.bytes[at..], is_first, input.is_last, take);
            at += length.map_err(|error| Stop::Bad(at, error))?.ok_or(Stop::Incomplete(at))?;
        }
        Ok(at)
    }

    pub(super) fn preamble(&mut self) -> Option<&mut dyn Preamble> {
        match self {
            Self::Lines { .. } => None,
            Self::Csv(csv) => Some(&mut **csv),
        }
    }
}

/// The first line without its line break, and its length with it.
pub(super) fn first_line(rest: &[u8], is_last: bool) -> Option<(&[u8], usize)> {
    let length = LINE_ENDS.next_line(rest).or(is_last.then_some(rest.len()))?;
    Some((without_line_break(&rest[..length]), length))
}

pub(super) fn without_line_break(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

pub(super) fn utf8(bytes: &[u8]) -> Result<&str, Error> {
    simdutf8::basic::from_utf8(bytes).map_err(|_| explain::not_utf8(bytes))
}
