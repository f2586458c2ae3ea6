//! Reads the records that begin in a byte range of a file.
//!
//! A range that is not exact is taken to begin at its first line. The last record may reach past the
//! range, so a little more is read, and more again if that was too little.

use std::ops::Range;

use encoding_rs::Encoding;
use tidelink_runtime::source::{Chunk, ChunkRange, ChunkReader, Split};
use tidelink_runtime::{Error, Result};

use super::open::{OpenFile, text_start};
use crate::decode::{Decoder, Input, LineEnds, MAX_RECORD, Preamble, Skips, Stop, explain};

/// How far past its range a reader looks at first.
const FIRST_OVERHANG: usize = 1 << 10;

/// How far it looks on the strength of a guess, which may have mistaken a closing quote for an opening one.
const GUESSED_OVERHANG: usize = 256 << 10;

/// The longest range, which keeps offsets within 32 bits.
const MAX_RANGE: u64 = 1 << 30;

/// Reads begin at a multiple of this. Some processors copy several times slower if the places in the
/// file and in the buffer are aligned differently.
const ALIGNMENT: u64 = 64;

/// How many streams a reader keeps while it reads another. Each holds a decompressor and a chunk.
const MAX_PARKED: usize = 32;

/// How much more of a compressed file is checked for damage before a bad record is blamed.
const VERIFIED: u64 = 64 << 20;

pub(crate) struct FileReader<B> {
    decoder: Box<dyn Decoder<B>>,
    ranges: RangeReader,
    /// The only open file, and where its preamble ends.
    file: Option<(OpenFile, u64)>,
    /// What the last chunk left out, at its offsets in the file.
    skips: Skips,
}

impl<B> FileReader<B> {
    /// With a `charset`, all splits must be streams.
    pub(crate) fn new(
        decoder: Box<dyn Decoder<B>>,
        line_ends: LineEnds,
        charset: Option<&'static Encoding>,
    ) -> Self {
        let ranges =
            RangeReader { line_ends, charset, overhang: FIRST_OVERHANG, parked: Vec::new() };
        Self { decoder, ranges, file: None, skips: Skips::default() }
    }

    /// The bad records of the last chunk.
    #[cfg(feature = "table")]
    pub(crate) fn take_skips(&mut self) -> Skips {
        std::mem::take(&mut self.skips)
    }

    /// The range's records and their end. Sets `begin` if it is a guess that can be stood by.
    fn records(&mut self, split: &Split, range: ChunkRange, begin: &mut u64) -> Result<(B, u64)> {
        if let Some((other, _)) = self.file.take_if(|(file, _)| file.name != split.name) {
            self.ranges.park(other);
        }
        let (file, body) = match self.file.take() {
            Some(file) => self.file.insert(file),
            None => self.file.insert(self.ranges.open(split, self.decoder.preamble())?),
        };
        let mut decoded = None;
        let mut decode = |input| Ok(decoded.insert(self.decoder.decode(input)?).1);
        let end = self.ranges.read(file, *body..split.length, range, begin, &mut decode)?;
        let (records, length) = decoded.expect("a range ends where its last input did");
        self.skips = self.decoder.take_skips();
        self.skips.records.iter_mut().for_each(|record| record.offset += end - length as u64);
        if split.is_stream() && end == range.start {
            self.file = None;
            return Ok((records, split.length));
        }
        Ok((records, end))
    }
}

impl<B> ChunkReader<B> for FileReader<B> {
    fn read(&mut self, split: &Split, range: ChunkRange) -> Chunk<B> {
        // No chunk ends at 0, so a guess left at that has the range read again.
        let mut begin = if range.exact { range.start } else { 0 };
        match self.records(split, range, &mut begin) {
            Ok((records, end)) => Chunk::new(begin, end, Ok(records)),
            Err(error) => Chunk::new(begin, range.end, Err(error)),
        }
    }

    fn describe(&mut self, split: &Split, offset: u64) -> String {
        let file = OpenFile::new(split, self.ranges.charset);
        let place = file.and_then(|mut file| self.ranges.place(&mut file, offset));
        place.unwrap_or_else(|_| split.name.clone())
    }
}

/// All of a reader that does not depend on the type of its batches.
struct RangeReader {
    line_ends: LineEnds,
    /// Grows with the longest record so far, so that few chunks are read twice.
    overhang: usize,
    charset: Option<&'static Encoding>,
    /// Streams that are read in part.
    parked: Vec<OpenFile>,
}

impl RangeReader {
    fn place(&self, file: &mut OpenFile, offset: u64) -> Result<String> {
        let line = file.line_at(offset, self.line_ends)?;
        Ok(format!("{}, line {line}", file.name))
    }

    /// Keeps `file` if it is a stream. Of too many, the one that is quickest to catch up goes.
    fn park(&mut self, mut file: OpenFile) {
        if file.stream().is_some() {
            self.parked.push(file);
        }
        if self.parked.len() > MAX_PARKED {
            let progress = self.parked.iter_mut().map(|file| file.stream().map(|s| s.progress()));
            let least = progress.enumerate().min_by_key(|(_, progress)| *progress);
            self.parked.swap_remove(least.map_or(0, |(index, _)| index));
        }
    }

    /// Opens a file, and tells where its preamble ends.
    fn open(
        &mut self,
        split: &Split,
        preamble: Option<&mut dyn Preamble>,
    ) -> Result<(OpenFile, u64)> {
        let mut file = match self.parked.iter().position(|file| file.name == split.name) {
            Some(index) => self.parked.swap_remove(index),
            None => OpenFile::new(split, self.charset)?,
        };
        let Some(preamble) = preamble else { return Ok((file, 0)) };
        let mut length = FIRST_OVERHANG;
        loop {
            let bytes = file.head(split.length.min(length as u64))?;
            let is_last = length as u64 >= split.length || bytes.len() < length;
            let start = text_start(&file.name, &bytes)?;
            match preamble.read_preamble(&bytes, start, is_last) {
                Ok(end) => return Ok((file, end as u64)),
                Err(Stop::Incomplete(_)) if length < MAX_RECORD => length *= 4,
                Err(stop) => return Err(self.explain(&mut file, 0, stop)),
            }
        }
    }

    /// Has `decode` take the records of `range` that lie in the file's `body`, and tells their end.
    fn read(
        &mut self,
        file: &mut OpenFile,
        body: Range<u64>,
        mut range: ChunkRange,
        begin: &mut u64,
        decode: &mut dyn FnMut(Input) -> Result<usize, Stop>,
    ) -> Result<u64> {
        if range.end - range.start > MAX_RANGE {
            return Err(Error::internal("a file's chunk is too long"));
        }
        let is_first = range.start <= body.start;
        let is_guess = !range.exact && !is_first;
        if is_first {
            // The preamble belongs to the file's first chunk, however short that is.
            if !range.exact && range.start > 0 {
                *begin = body.start;
            }
            (range.start, range.end) = (body.start, range.end.max(body.start));
        }
        // The byte before a guessed range tells whether a line begins right at its start.
        let first = range.start - u64::from(is_guess);
        let (base, skipped) = (first - first % ALIGNMENT, (first % ALIGNMENT) as usize);
        let limit = (range.end - base) as usize;
        let most = if is_guess { GUESSED_OVERHANG } else { MAX_RECORD };
        let mut overhang = self.overhang;
        loop {
            let end = body.end.min(range.end + overhang as u64);
            let bytes = file.bytes(base..end)?;
            let is_last = end == body.end || (bytes.len() as u64) < end - base;
            if bytes.len() < skipped {
                return Err(super::cannot_read(&file.name, "it has shrunk since the job found it"));
            }
            let start = if is_guess {
                let line = self.line_ends.next_line(&bytes[skipped..]);
                line.map(|line| skipped + line).or(is_last.then_some(bytes.len()))
            } else if range.start == 0 {
                Some(text_start(&file.name, &bytes)?)
            } else {
                Some(skipped)
            };
            let decoded = start.map_or(Err(Stop::Incomplete(0)), |start| {
                let starts = start..limit.min(bytes.len()).max(start);
                decode(Input { bytes, starts, is_first, is_last })
            });
            if is_guess
                && let Some(start) = start
                && decoded.is_ok()
            {
                *begin = base + start as u64;
            }
            match decoded {
                Ok(end) => return Ok(base + end as u64),
                Err(Stop::Incomplete(_)) if overhang < most => {
                    overhang = most.min(overhang * 4);
                    self.overhang = overhang.min(GUESSED_OVERHANG / 4);
                }
                // Finding the line means reading the file up to here, which no guess is worth.
                Err(_) if is_guess => return Err(Error::internal("a chunk's start was not found")),
                Err(stop) => return Err(self.explain(file, base, stop)),
            }
        }
    }

    /// The error for an input that began at `base` and cannot be made any longer.
    fn explain(&self, file: &mut OpenFile, base: u64, stop: Stop) -> Error {
        // Damage garbles records long before a checksum shows it.
        if let Some(Err(damage)) = file.stream().map(|stream| stream.verify(base, VERIFIED)) {
            return damage;
        }
        let (offset, error) = match stop {
            Stop::Incomplete(offset) => (offset, explain::unended()),
            Stop::Bad(offset, error) => (offset, error),
        };
        self.place(file, base + offset as u64).map_or_else(|other| other, |at| error.context(at))
    }
}
