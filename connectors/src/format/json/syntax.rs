//! Reads the tokens of one line of JSON, and skips or rewrites whole values.

use std::ops::Range;

use crate::decode::search::find_any;
use crate::format::numbers;

/// How deep arrays and objects may be nested.
pub(super) const MAX_DEPTH: usize = 128;

/// What should have stood at the cursor.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Syntax {
    Value,
    Object,
    Key,
    Colon,
    CommaOrBrace,
    CommaOrBracket,
    ClosingQuote,
    Escape,
    EndOfLine,
    LessNesting,
}

impl Syntax {
    pub(super) fn describe(self) -> String {
        let expected = match self {
            Self::Value => "a value",
            Self::Object => "an object",
            Self::Key => "a name in double quotes",
            Self::Colon => "':'",
            Self::CommaOrBrace => "',' or '}'",
            Self::CommaOrBracket => "',' or ']'",
            Self::ClosingQuote => "a closing quote",
            Self::Escape => "an escape such as \\n or \\u00e9",
            Self::EndOfLine => "the end of the line",
            Self::LessNesting => return format!("at most {MAX_DEPTH} levels of nesting"),
        };
        expected.to_owned()
    }
}

/// A place in a line.
pub(super) struct Cursor<'a> {
    /// The input, up to the end of the line.
    pub(super) bytes: &'a [u8],
    pub(super) at: usize,
    /// Holds the last string that had escapes.
    pub(super) scratch: &'a mut Vec<u8>,
}

/// The text of a string, number or literal.
#[derive(Clone)]
pub(super) enum Text {
    /// It stands in the input as it is.
    Plain(Range<usize>),
    /// It is in the cursor's scratch space.
    Unescaped,
}

/// A short name as it is usually written, `"name":`, which one comparison recognises.
#[derive(Clone, Copy)]
pub(super) struct ShortKey {
    bytes: u128,
    mask: u128,
    length: usize,
}

impl ShortKey {
    pub(super) fn new(name: &str) -> Option<Self> {
        let mut key = Vec::new();
        write_string(name.as_bytes(), &mut key);
        key.push(b':');
        let mut bytes = [0; 16];
        bytes.get_mut(..key.len())?.copy_from_slice(&key);
        let mask = u128::MAX >> (128 - 8 * key.len());
        Some(Self { bytes: u128::from_le_bytes(bytes), mask, length: key.len() })
    }
}

impl Cursor<'_> {
    /// Skips white space, and gives the next byte or else a newline.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> u8 {
        loop {
            match self.bytes.get(self.at) {
                Some(&byte) if byte > b' ' => return byte,
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                byte => return byte.copied().unwrap_or(b'\n'),
            }
        }
    }

    /// Steps over `byte` if it comes next.
    #[inline(always)]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        // Rust 1.95 optimises `at += usize::from(found)` away if the caller branches on `found`.
        if self.peek() != byte {
            return false;
        }
        self.at += 1;
        true
    }

    #[inline(always)]
    pub(super) fn text(&self, text: &Text) -> &[u8] {
        match text {
            Text::Plain(range) => &self.bytes[range.clone()],
            Text::Unescaped => self.scratch,
        }
    }

    /// Calls `each` at every member or element of the object or array that opens here.
    #[inline(always)]
    pub(super) fn items<E: From<Syntax>>(
        &mut self,
        closing: u8,
        mut each: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.at += 1;
        if self.eat(closing) {
            return Ok(());
        }
        loop {
            each(self)?;
            if !self.eat(b',') {
                let expected =
                    if closing == b'}' { Syntax::CommaOrBrace } else { Syntax::CommaOrBracket };
                return if self.eat(closing) { Ok(()) } else { Err(expected.into()) };
            }
        }
    }

    /// Steps over `key` if it is seen to come next.
    #[inline(always)]
    pub(super) fn eat_key(&mut self, key: ShortKey) -> bool {
        self.peek();
        match self.bytes[self.at..].first_chunk() {
            Some(&next) if u128::from_le_bytes(next) & key.mask == key.bytes => {
                self.at += key.length;
                true
            }
            _ => false,
        }
    }

    /// Reads a member's name and the colon after it.
    #[inline(always)]
    pub(super) fn key(&mut self) -> Result<Text, Syntax> {
        if self.peek() != b'"' {
            return Err(Syntax::Key);
        }
        let key = self.string()?;
        if self.eat(b':') { Ok(key) } else { Err(Syntax::Colon) }
    }

    /// Reads a string, a number or a literal.
    #[inline(always)]
    pub(super) fn scalar(&mut self) -> Result<Text, Syntax> {
        let literal: &[u8] = match self.peek() {
            b'"' => return self.string(),
            b't' => b"true",
            b'f' => b"false",
            b'n' => b"null",
            _ => return self.number(),
        };
        if !self.bytes[self.at..].starts_with(literal) {
            return Err(Syntax::Value);
        }
        self.at += literal.len();
        Ok(Text::Plain(self.at - literal.len()..self.at))
    }

    #[inline(always)]
    fn number(&mut self) -> Result<Text, Syntax> {
        let byte = |at: usize| self.bytes.get(at).copied().unwrap_or(b'\n');
        let after_digits = |from: usize| match numbers::count_digits(&self.bytes[from..]) {
            0 => Err(Syntax::Value),
            count => Ok(from + count),
        };
        let first = self.at + usize::from(byte(self.at) == b'-');
        let mut end = after_digits(first)?;
        if byte(first) == b'0' && end > first + 1 {
            return Err(Syntax::Value);
        }
        if byte(end) == b'.' {
            end = after_digits(end + 1)?;
        }
        if matches!(byte(end), b'e' | b'E') {
            end = after_digits(end + 1 + usize::from(matches!(byte(end + 1), b'+' | b'-')))?;
        }
        Ok(Text::Plain(std::mem::replace(&mut self.at, end)..end))
    }

    #[inline(always)]
    fn string(&mut self) -> Result<Text, Syntax> {
        let start = self.at + 1;
        let end = start + find_any(&self.bytes[start..], *b"\"\\");
        if self.bytes.get(end) != Some(&b'"') {
            return self.escaped_string();
        }
        self.at = end + 1;
        Ok(Text::Plain(start..end))
    }

    fn escaped_string(&mut self) -> Result<Text, Syntax> {
        self.scratch.clear();
        self.at += 1;
        loop {
            let rest = &self.bytes[self.at..];
            let (plain, rest) = rest.split_at(find_any(rest, *b"\"\\"));
            self.scratch.extend_from_slice(plain);
            self.at += plain.len();
            let (character, length) = match rest {
                [] => return Err(Syntax::ClosingQuote),
                [b'"', ..] => {
                    self.at += 1;
                    return Ok(Text::Unescaped);
                }
                _ => unescape(rest).ok_or(Syntax::Escape)?,
            };
            self.scratch.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            self.at += length;
        }
    }

    /// Checks the value here, which is inside `depth` others, and steps over it.
    #[inline(always)]
    pub(super) fn skip(&mut self, depth: usize) -> Result<(), Syntax> {
        match self.peek() {
            b'{' | b'[' => self.skip_nested(depth),
            _ => self.scalar().map(drop),
        }
    }

    fn skip_nested(&mut self, depth: usize) -> Result<(), Syntax> {
        if depth >= MAX_DEPTH {
            return Err(Syntax::LessNesting);
        }
        let is_object = self.peek() == b'{';
        self.items(if is_object { b'}' } else { b']' }, |cursor| {
            if is_object {
                cursor.key()?;
            }
            cursor.skip(depth + 1)
        })
    }

    /// Writes the value here, which [`Self::skip`] has accepted, as Flink would: without white space,
    /// with the fewest escapes, and with fractions as Java prints doubles.
    pub(super) fn rewrite(&mut self, end: usize, out: &mut Vec<u8>) -> Result<(), Syntax> {
        while self.at < end {
            let first = self.peek();
            if b"{}[],:".contains(&first) {
                out.push(first);
                self.at += 1;
                continue;
            }
            let token = self.scalar()?;
            let text = self.text(&token);
            match numbers::float::<f64>(text) {
                _ if first == b'"' => write_string(text, out),
                Some(value) if has_fraction(text) => {
                    let mut printed = String::new();
                    tidelink_table::text::write_float(value, &mut printed);
                    out.extend_from_slice(printed.as_bytes());
                }
                _ if text == b"-0" => out.push(b'0'),
                _ => out.extend_from_slice(text),
            }
        }
        Ok(())
    }
}

/// Whether a number is written with a point or an exponent.
pub(super) fn has_fraction(number: &[u8]) -> bool {
    number.iter().any(|byte| b".eE".contains(byte))
}

/// The character for the escape that `text` begins with, and the escape's length.
fn unescape(text: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits
            .iter()
            .try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    };
    let character = match *text.get(1)? {
        b'u' => {
            return Some(match char::decode_utf16([unit(0)?, unit(6).unwrap_or(0)]).next()? {
                Ok(character) => (character, 6 * character.len_utf16()),
                // This is what Java makes of half a surrogate pair.
                Err(_) => ('?', 6),
            });
        }
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        byte @ (b'"' | b'\\' | b'/') => byte.into(),
        _ => return None,
    };
    Some((character, 2))
}

fn write_string(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            0x08 => out.extend(b"\\b"),
            0x0c => out.extend(b"\\f"),
            b'\n' => out.extend(b"\\n"),
            b'\r' => out.extend(b"\\r"),
            b'\t' => out.extend(b"\\t"),
            ..b' ' => out.extend(format!("\\u{byte:04X}").bytes()),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}
