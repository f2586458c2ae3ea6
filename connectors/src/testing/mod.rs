//! What the tests of several modules share.

#[cfg(feature = "table")]
mod table;

use proptest::test_runner::{Config, RngSeed};
use tidelink_runtime::Result;
use tidelink_runtime::source::{ChunkRange, ChunkedSource};

#[cfg(feature = "table")]
pub(crate) use self::table::{TestTable, array, map, row};

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Reads `source` as the runtime does: in chunks of `step` bytes, with wrong guesses redone.
pub(crate) fn read_chunks<B>(source: &dyn ChunkedSource<B>, step: usize) -> Result<Vec<B>> {
    let (mut reader, mut batches) = (source.reader()?, Vec::new());
    for split in source.discover()? {
        let mut next = 0;
        while split.is_stream() && next < split.length {
            let range = ChunkRange { start: next, end: next + step as u64, exact: true };
            let chunk = reader.read(&split, range);
            batches.push(chunk.records?);
            next = chunk.end;
        }
        for start in (0..split.length).step_by(step).take_while(|_| !split.is_stream()) {
            let end = split.length.min(start + step as u64);
            if next >= end {
                continue;
            }
            let mut chunk = reader.read(&split, ChunkRange { start, end, exact: start == 0 });
            if chunk.begin != next {
                chunk = reader.read(&split, ChunkRange { start: next, end, exact: true });
            }
            assert_eq!(chunk.begin, next);
            batches.push(chunk.records?);
            next = chunk.end;
        }
        assert_eq!(next, split.length);
    }
    Ok(batches)
}

/// Asserts that `text` contains each of `parts`.
#[track_caller]
pub(crate) fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
