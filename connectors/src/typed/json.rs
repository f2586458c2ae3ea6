//! One JSON value per line.

use serde::Serialize;
use serde::de::DeserializeOwned;
use tidelink_runtime::{Error, Result};

use super::encoder::Encoder;
use super::parser::Record;
use crate::decode::explain::{excerpt, shortened};

pub(super) fn read<T: DeserializeOwned>(record: Record<'_>) -> Result<T> {
    serde_json::from_str(record.text).map_err(|error| explain(record.text, &error))
}

pub(super) fn write<T: Serialize>(record: &T, encoder: &mut Encoder) -> Result<()> {
    serde_json::to_writer(&mut encoder.bytes, record).map_err(cannot_write)?;
    encoder.bytes.push(b'\n');
    Ok(())
}

fn cannot_write(cause: serde_json::Error) -> Error {
    Error::failed(format_args!("cannot write a record as JSON: {cause}"))
}

fn explain(line: &str, cause: &serde_json::Error) -> Error {
    // Its own count of lines begins anew with each record.
    let (message, place) = (cause.to_string(), format!(" at line 1 column {}", cause.column()));
    let message = shortened(message.strip_suffix(&place).unwrap_or(&message));
    let error = match line.char_indices().take_while(|(at, _)| *at < cause.column()).count() {
        0 => Error::failed(format_args!("{message} in {}", excerpt(line.as_bytes()))),
        column => Error::failed(format_args!(
            "column {column}: {message} in {}",
            excerpt(line.as_bytes())
        )),
    };
    if cause.is_eof() || message == "trailing characters" || line.trim_start().starts_with("[{") {
        error.with_hint("each record must have a line of its own, as `jq -c` writes them")
    } else {
        error
    }
}
