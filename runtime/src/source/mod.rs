//! Sources: the traits that connectors implement, and the operators that run them.

mod alignment;
mod chunked;
mod log;
mod marks;
mod pace;
mod polled;
mod schedule;
mod traits;

use std::sync::Arc;

pub(crate) use alignment::Alignment;
pub use marks::{EventTime, Marks};
pub use traits::{
    Chunk, ChunkRange, ChunkReader, ChunkedSource, Poll, PolledSource, Source, Split, SplitReader,
};

use crate::{Batch, JobGraph, NodeOptions, Stream};

/// How a source is to run.
#[derive(Clone)]
pub struct SourceOptions<B> {
    /// Names the source in messages.
    pub name: String,
    /// On how many workers it reads, if not on all.
    pub parallelism: Option<usize>,
    /// Makes watermarks. Without it the watermark stays at its minimum until the source ends.
    pub event_time: Option<Arc<dyn EventTime<B>>>,
    /// Whether the job must give the same answer on every run. Records at or behind their split's
    /// watermark then get order keys, which tell consumers under which watermark they were read.
    pub deterministic: bool,
    /// Whether something downstream depends on the order of a split's records. In a deterministic
    /// job all records then get order keys; in a live one each split stays on one worker.
    pub ordered: bool,
}

impl<B> SourceOptions<B> {
    fn keys(&self) -> marks::KeyPolicy {
        match (self.deterministic, self.ordered) {
            (true, true) => marks::KeyPolicy::Always,
            (true, false) => marks::KeyPolicy::WhenBehind,
            (false, _) => marks::KeyPolicy::Never,
        }
    }

    /// Whether the source keeps in step with the others, so that few records wait downstream.
    fn aligned(&self) -> bool {
        self.deterministic && (self.ordered || self.event_time.is_some())
    }

    fn node(&self) -> NodeOptions {
        NodeOptions { parallelism: self.parallelism, ..NodeOptions::named(&self.name) }
    }
}

impl JobGraph {
    /// Adds a source.
    pub fn source<B: Batch>(&mut self, source: Source<B>, options: SourceOptions<B>) -> Stream<B> {
        match source {
            Source::Chunked(source) => chunked::add(self, source, options),
            Source::Polled(source) => self.node(options.node(), options.aligned(), move |setup| {
                polled::Poller::new(&*source, &options, setup)
            }),
        }
    }
}
