//! Sources: the traits that connectors implement, and the operators that run them.

mod traits;

pub use traits::{
    Chunk, ChunkRange, ChunkReader, ChunkedSource, Poll, PolledSource, Source, Split, SplitReader,
};
