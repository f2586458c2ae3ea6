//! Reads the records that begin in a byte range of a file.
//!
//! A range that is not exact is taken to begin at its first line. The last record may reach past the
//! range, so a little more is read, and more again if that was too little.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::Arc;

use tidelink_runtime::source::{Chunk, ChunkRange, ChunkReader, Split};
use tidelink_runtime::{Error, Result};
use tidelink_table::Changes;

use super::cannot_read;
use crate::format::{Decoder, Format, Input, MAX_RECORD, Stop};

/// How far past its range a reader looks at first.
const FIRST_OVERHANG: usize = 1 << 10;

/// How far it looks on the strength of a guess, which may have mistaken a closing quote for an opening one.
const GUESSED_OVERHANG: usize = 256 << 10;

/// The longest range, which keeps offsets within 32 bits.
const MAX_RANGE: u64 = 1 << 30;

/// Reads begin at a multiple of this. Some processors copy several times slower if the places in the
/// file and in the buffer are aligned differently.
const ALIGNMENT: u64 = 64;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct FileReader {
    format: Arc<dyn Format>,
    decoder: Box<dyn Decoder>,
    /// The only open file.
    file: Option<OpenFile>,
    /// Grows with the longest record so far, so that few chunks are read twice.
    overhang: usize,
}

impl ChunkReader<Changes> for FileReader {
    fn read(&mut self, split: &Split, range: ChunkRange) -> Chunk<Changes> {
        let is_guess = !range.exact && range.start > 0;
        // No chunk ends at 0, so a guess left at that has the range read again.
        let mut begin = if is_guess { 0 } else { range.start };
        match self.records(split, range, is_guess, &mut begin) {
            Ok((records, end)) => Chunk { begin, end, records: Ok(records) },
            Err(error) => Chunk { begin, end: range.end, records: Err(error) },
        }
    }

    fn describe(&mut self, split: &Split, offset: u64) -> String {
        let line =
            OpenFile::new(&split.name).and_then(|file| file.line_at(offset, self.format.as_ref()));
        line.map_or_else(|_| split.name.clone(), |line| format!("{}, line {line}", split.name))
    }
}

impl FileReader {
    pub(super) fn new(format: Arc<dyn Format>) -> Self {
        Self { decoder: format.decoder(), format, file: None, overhang: FIRST_OVERHANG }
    }

    /// The range's records and their end. Sets `begin` if it is a guess that can be stood by.
    fn records(
        &mut self,
        split: &Split,
        range: ChunkRange,
        is_guess: bool,
        begin: &mut u64,
    ) -> Result<(Changes, u64)> {
        if range.end - range.start > MAX_RANGE {
            return Err(Error::internal("a file's chunk is too long"));
        }
        let file = match self.file.take().filter(|file| file.name == split.name) {
            Some(file) => self.file.insert(file),
            None => self.file.insert(OpenFile::new(&split.name)?),
        };
        // The byte before a guessed range tells whether a line begins right at its start.
        let first = range.start - u64::from(is_guess);
        let (base, skipped) = (first - first % ALIGNMENT, (first % ALIGNMENT) as usize);
        let limit = (range.end - base) as usize;
        let most = if is_guess { GUESSED_OVERHANG } else { MAX_RECORD };
        let mut overhang = self.overhang;
        loop {
            let end = split.length.min(range.end + overhang as u64);
            let (bytes, is_last) = (file.bytes(base..end)?, end == split.length);
            let start = if is_guess {
                let line = self.format.next_line(&bytes[skipped..]);
                line.map(|line| skipped + line).or(is_last.then_some(bytes.len()))
            } else if range.start == 0 {
                Some(text_start(&split.name, &bytes)?)
            } else {
                Some(skipped)
            };
            let decoded = start.map_or(Err(Stop::Incomplete(0)), |start| {
                let starts = start..limit.max(start);
                self.decoder.decode(Input { bytes, starts, is_first: range.start == 0, is_last })
            });
            if is_guess
                && let Some(start) = start
                && decoded.is_ok()
            {
                *begin = base + start as u64;
            }
            let (offset, error) = match decoded {
                Ok((records, end)) => return Ok((records, base + end as u64)),
                Err(Stop::Incomplete(_)) if overhang < most => {
                    overhang = most.min(overhang * 4);
                    self.overhang = overhang.min(GUESSED_OVERHANG / 4);
                    continue;
                }
                // Finding the line means reading the file up to here, which no guess is worth.
                Err(_) if is_guess => return Err(Error::internal("a chunk's start was not found")),
                Err(Stop::Incomplete(offset)) => (offset, too_long()),
                Err(Stop::Bad(offset, error)) => (offset, error),
            };
            let line = file.line_at(base + offset as u64, self.format.as_ref())?;
            return Err(error.context(format_args!("{}, line {line}", split.name)));
        }
    }
}

fn too_long() -> Error {
    crate::format::too_long().with_hint("is a line break or a closing quote missing?")
}

/// Where the text begins in a file that starts with `head`. Refuses what is plainly not UTF-8 text.
fn text_start(name: &str, head: &[u8]) -> Result<usize> {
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

struct OpenFile {
    name: String,
    file: File,
}

impl OpenFile {
    fn new(name: &str) -> Result<Self> {
        let file = File::open(name).map_err(|error| cannot_read(name, error))?;
        Ok(Self { name: name.to_owned(), file })
    }

    /// Reads into memory that is not cleared first, which the standard library does only in small steps.
    fn bytes(&self, range: Range<u64>) -> Result<Vec<u8>> {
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
    fn line_at(&self, offset: u64, format: &dyn Format) -> Result<u64> {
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
            bytes.push(b' ');
            let mut rest = &bytes[..];
            while let Some(next) = format.next_line(rest) {
                (line, rest) = (line + 1, &rest[next..]);
            }
        }
        Ok(line)
    }
}
