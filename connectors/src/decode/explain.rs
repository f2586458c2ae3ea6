//! Words for bad input, whatever it is read into.

use tidelink_runtime::Error;

use super::MAX_RECORD;

/// The start of `bytes`, in quotes and on one line.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    const MOST: usize = 80;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * MOST + 1)]);
    let mut shown = String::from("'");
    for (count, character) in text.chars().enumerate() {
        match character {
            _ if count == MOST => return shown + "...'",
            _ if character.is_control() => shown.extend(character.escape_debug()),
            _ => shown.push(character),
        }
    }
    shown + "'"
}

/// Names the column at `index`.
pub(crate) fn column(index: usize, name: &str) -> String {
    format!("column {} (`{name}`)", index + 1)
}

/// Says that `value` is not UTF-8.
pub(crate) fn not_utf8(value: &[u8]) -> Error {
    Error::failed(format_args!("{} is not valid UTF-8", excerpt(value))).with_hint(
        "for a table of files set 'source.charset', for example to 'windows-1252', \
        or convert the input with `iconv -f WINDOWS-1252 -t UTF-8`",
    )
}

/// The error for a record of more than [`MAX_RECORD`] bytes.
pub(crate) fn too_long() -> Error {
    Error::failed(format_args!("the record is longer than the limit of {} MiB", MAX_RECORD >> 20))
}

/// The error for a record whose last line break has not come after [`MAX_RECORD`] bytes.
pub(crate) fn unended() -> Error {
    too_long().with_hint("is a line break or a closing quote missing?")
}

/// A message of serde's, which may quote a whole value, at a length that can be read.
pub(crate) fn shortened(message: &str) -> String {
    const KEPT: usize = 120;
    if message.len() <= 3 * KEPT {
        return message.to_owned();
    }
    let start = &message[..message.floor_char_boundary(KEPT)];
    format!("{start}...{}", &message[message.ceil_char_boundary(message.len() - KEPT)..])
}
