//! Cuts one record into fields by the full rules, without changing it.

use std::ops::Range;

use super::dialect::Dialect;
use crate::decode::LineEnds;
use crate::decode::search::find_any;
use crate::format::numbers::trimmed;

/// Why a record could not be cut into fields.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Fault {
    Incomplete,
    UnclosedQuote,
    TextAfterQuote,
    EscapeAtEnd,
}

/// A field as it was written, but without the quotes around it.
pub(super) struct RawField {
    pub(super) range: Range<usize>,
    quote: Option<u8>,
    has_escapes: bool,
}

impl RawField {
    /// Removes the field's escapes in place, and returns where its text is then.
    #[inline]
    pub(super) fn resolve(&self, dialect: &Dialect, bytes: &mut [u8]) -> Range<usize> {
        let mut text = self.range.clone();
        if self.has_escapes {
            text = unescape(bytes, text, self.quote, dialect.escape);
        }
        if dialect.trim_spaces && self.quote.is_none() { trimmed(bytes, text) } else { text }
    }
}

/// Drops each `quote` and `escape` in `range` in favour of the byte after it, which must be in `range`.
pub(super) fn unescape(
    bytes: &mut [u8],
    range: Range<usize>,
    quote: Option<u8>,
    escape: Option<u8>,
) -> Range<usize> {
    let Some(either) = quote.or(escape) else { return range };
    let (mut from, mut to) = (range.start, range.start);
    loop {
        let plain = find_any(&bytes[from..range.end], [either, escape.unwrap_or(either)]);
        bytes.copy_within(from..from + plain, to);
        (from, to) = (from + plain, to + plain);
        if from == range.end {
            return range.start..to;
        }
        bytes[to] = match bytes[from + 1] {
            byte if byte == bytes[from] => byte,
            b'0' => 0,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            byte => byte,
        };
        (from, to) = (from + 2, to + 1);
    }
}

/// A place in the input.
pub(super) struct Cursor<'a> {
    pub(super) dialect: &'a Dialect,
    pub(super) bytes: &'a [u8],
    /// Whether no bytes follow these.
    pub(super) is_last: bool,
    pub(super) at: usize,
}

impl Cursor<'_> {
    /// Reads up to the next record, also after a fault. A line that is skipped gives no fields.
    pub(super) fn record(
        &mut self,
        skip_blank: bool,
        fields: &mut Vec<RawField>,
    ) -> Result<(), Fault> {
        fields.clear();
        let start = self.at;
        self.skip_spaces()?;
        match self.peek()? {
            Some(b'#') if self.dialect.comments => return self.skip_line(),
            None | Some(b'\n' | b'\r') if skip_blank => return self.skip_line(),
            _ if self.dialect.comments => {}
            _ => self.at = start,
        }
        loop {
            fields.push(self.field()?);
            if self.peek()? != Some(self.dialect.delimiter) {
                return self.skip_line();
            }
            self.at += 1;
        }
    }

    /// Gives `None` at the end of the last input.
    fn peek(&self) -> Result<Option<u8>, Fault> {
        match self.bytes.get(self.at) {
            None if !self.is_last => Err(Fault::Incomplete),
            byte => Ok(byte.copied()),
        }
    }

    fn ends_field(&self, byte: u8) -> bool {
        matches!(byte, b'\n' | b'\r') || byte == self.dialect.delimiter
    }

    fn skip_spaces(&mut self) -> Result<(), Fault> {
        while self.peek()?.is_some_and(|byte| byte <= b' ' && !self.ends_field(byte)) {
            self.at += 1;
        }
        Ok(())
    }

    fn skip_line(&mut self) -> Result<(), Fault> {
        let rest = &self.bytes[self.at..];
        self.at += LineEnds::Any
            .next_line(rest)
            .or(self.is_last.then_some(rest.len()))
            .ok_or(Fault::Incomplete)?;
        Ok(())
    }

    /// Reads a field and stops at what ends it.
    #[inline(always)]
    fn field(&mut self) -> Result<RawField, Fault> {
        let Dialect { delimiter, quote, escape, trim_spaces, .. } = *self.dialect;
        if trim_spaces {
            self.skip_spaces()?;
        }
        let first = self.peek()?;
        let quote = quote.filter(|_| first == quote);
        self.at += usize::from(quote.is_some());
        let mut field = RawField { range: self.at..self.at, quote, has_escapes: false };
        loop {
            let rest = &self.bytes[self.at..];
            self.at += match quote {
                Some(quote) => find_any(rest, [quote, escape.unwrap_or(quote)]),
                None => find_any(rest, [delimiter, b'\n', b'\r', escape.unwrap_or(delimiter)]),
            };
            field.range.end = self.at;
            let stop = self.peek()?;
            if stop.is_some() && stop == escape {
                self.at += 1;
                self.peek()?.ok_or(Fault::EscapeAtEnd)?;
            } else if quote.is_some() {
                stop.ok_or(Fault::UnclosedQuote)?;
                self.at += 1;
                if self.peek()? != quote {
                    return self.leave_quotes().map(|()| field);
                }
            } else {
                return Ok(field);
            }
            field.has_escapes = true;
            self.at += 1;
        }
    }

    /// Only spaces may stand between a closing quote and the end of its field.
    fn leave_quotes(&mut self) -> Result<(), Fault> {
        self.skip_spaces()?;
        if self.peek()?.is_none_or(|byte| self.ends_field(byte)) {
            return Ok(());
        }
        self.skip_line()?;
        Err(Fault::TextAfterQuote)
    }
}
