//! The `filesystem` sink, which deals a table's rows to the part files of their partitions.

mod settings;
#[cfg(test)]
mod tests;
mod trigger;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;

use tidelink_runtime::{Committer, Instance, Result, RunId, Sink, SinkWriter};
use tidelink_table::{Changes, TableSink};

pub(super) use self::settings::Settings;
use super::partitions::Partitioning;
use crate::files::sink::commit::FileCommitter;
use crate::format::Format;

#[derive(Clone)]
pub(super) struct FileSink {
    pub(super) root: PathBuf,
    pub(super) format: Arc<dyn Format>,
    pub(super) partitioning: Arc<Partitioning>,
    /// Whether the format writes updates and deletes.
    pub(super) is_changelog: bool,
    pub(super) settings: Settings,
}

impl FileSink {
    pub(super) fn into_table_sink(self) -> Result<TableSink> {
        let Settings { refusal, trigger, shuffles, .. } = self.settings.clone();
        refusal.map_or(Ok(()), Err)?;
        Ok(TableSink {
            accepts_updates: self.is_changelog,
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
        Some(Box::new(FileCommitter { root, success_file }))
    }
}
