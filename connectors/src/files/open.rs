//! A text file that is open for reading at any offset.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

use tidelink_runtime::{Error, Result};

use super::cannot_read;
use crate::decode::{BYTE_ORDER_MARK, LineEnds};

/// Where the text begins in a file that starts with `head`. Refuses what is plainly not UTF-8 text.
pub(super) fn text_start(name: &str, head: &[u8]) -> Result<usize> {
    const CONVERT: &str = "convert it to UTF-8, for example with `iconv -f UTF-16 -t UTF-8`";
    const UNPACK: &str = "decompress it first";
    const EXPORT: &str = "export its data as CSV or JSON";
    let (kind, remedy) = match head {
        [0xff, 0xfe, ..]
        | [0xfe, 0xff, ..]
        | [1..=255, 0, 1..=255, 0, 1..=255, 0, ..]
        | [0, 1..=255, 0, 1..=255, 0, 1..=255, ..] => ("UTF-16", CONVERT),
        [0x1f, 0x8b, ..] => ("gzip", UNPACK),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("Zstandard", UNPACK),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => ("xz", UNPACK),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => ("bzip2", UNPACK),
        [b'P', b'K', 3, 4, ..] => ("ZIP or Excel", EXPORT),
        [b'P', b'A', b'R', b'1', 0x15, ..] => ("Parquet", EXPORT),
        _ => return Ok(if head.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 }),
    };
    Err(Error::unsupported(format_args!("reading the {kind} file '{name}'")).with_hint(remedy))
}

pub(super) struct OpenFile {
    pub(super) name: String,
    file: File,
}

impl OpenFile {
    pub(super) fn new(name: &str) -> Result<Self> {
        let file = File::open(name).map_err(|error| cannot_read(name, error))?;
        Ok(Self { name: name.to_owned(), file })
    }

    /// Reads into memory that is not cleared first, which the standard library does only in small steps.
    pub(super) fn bytes(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let length = (range.end - range.start) as usize;
        let mut bytes = Vec::<u8>::with_capacity(length);
        while bytes.len() < length {
            let (filled, descriptor) = (bytes.len(), self.file.as_raw_fd());
            let spare = &mut bytes.spare_capacity_mut()[..length - filled];
            let offset = (range.start + filled as u64) as libc::off_t;
            // SAFETY: the file is open, and the call writes at most `spare.len()` bytes to `spare`.
            match unsafe { libc::pread(descriptor, spare.as_mut_ptr().cast(), spare.len(), offset) }
            {
                // SAFETY: the call has initialised that many more bytes.
                count @ 1.. => unsafe { bytes.set_len(filled + count as usize) },
                0 => return Err(cannot_read(&self.name, "it has shrunk since the job found it")),
                _ => match io::Error::last_os_error() {
                    error if error.kind() == io::ErrorKind::Interrupted => {}
                    error => return Err(cannot_read(&self.name, error)),
                },
            }
        }
        Ok(bytes)
    }

    /// The number, from 1, of the line that holds the byte at `offset`.
    pub(super) fn line_at(&self, offset: u64, line_ends: LineEnds) -> Result<u64> {
        const STEP: u64 = 1 << 20;
        let (mut line, mut start) = (1, 0);
        while start < offset {
            let mut bytes = self.bytes(start..offset.min(start + STEP))?;
            start += bytes.len() as u64;
            // A line break that is cut in two is left to the next step.
            if start < offset && bytes.ends_with(b"\r") {
                bytes.pop();
                start -= 1;
            }
            line += line_ends.count(&bytes);
        }
        Ok(line)
    }
}
