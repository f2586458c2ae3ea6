//! The exactly-once `filesystem` sink.
//!
//! Writers append to part files with hidden names, and the committer gives them visible ones. A part
//! only grows, is written by one writer, and is published at most once under a name of its own.

mod commit;
mod part;
mod settings;
mod staged;
#[cfg(test)]
mod tests;
mod trigger;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use tidelink_runtime::{Committer, Error, Instance, Result, RunId, Sink, SinkWriter};
use tidelink_table::{Changes, TableSink};

pub(super) use self::settings::Settings;
use super::partitions::Partitioning;
use crate::format::Format;

#[derive(Clone)]
pub(super) struct FileSink {
    pub(super) root: PathBuf,
    pub(super) format: Arc<dyn Format>,
    pub(super) partitioning: Arc<Partitioning>,
    pub(super) settings: Settings,
}

impl FileSink {
    pub(super) fn into_table_sink(self) -> Result<TableSink> {
        let Settings { refusal, trigger, shuffles, .. } = self.settings.clone();
        refusal.map_or(Ok(()), Err)?;
        Ok(TableSink {
            accepts_updates: false,
            needs_watermarks: trigger.is_some_and(|trigger| trigger.needs_watermarks()),
            grouped_by: if shuffles { self.partitioning.positions() } else { Vec::new() },
            sink: Arc::new(self),
        })
    }
}

impl Sink<Changes> for FileSink {
    fn open(&self, instance: Instance, run: RunId) -> Result<Box<dyn SinkWriter<Changes>>> {
        Ok(Box::new(writer::Writer::new(self.clone(), instance, run)?))
    }

    fn committer(&self) -> Option<Box<dyn Committer>> {
        let (root, success_file) = (self.root.clone(), self.settings.success_file.clone());
        Some(Box::new(commit::FileCommitter { root, success_file }))
    }
}

/// Makes a file's content or a folder's entries durable.
fn sync(path: &Path) -> io::Result<()> {
    fs::File::open(path)?.sync_all()
}

fn is_absent(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

fn cannot_write(path: &Path, cause: io::Error) -> Error {
    let error = Error::failed(format_args!("cannot write '{}': {cause}", path.display()));
    match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            error.with_hint("the disk is full; the files that are visible are complete")
        }
        io::ErrorKind::NotFound => {
            error.with_hint("was it removed, or has another run resumed this job?")
        }
        io::ErrorKind::AlreadyExists | io::ErrorKind::NotADirectory => {
            error.with_hint("a table that is written needs a folder as its path")
        }
        _ => error,
    }
}
