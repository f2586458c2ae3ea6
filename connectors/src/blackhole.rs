//! The `blackhole` connector, which discards rows.

use std::sync::Arc;

use tidelink_runtime::{Instance, Options, Result, RunId, Sink, SinkWriter};
use tidelink_table::{Changes, Connector, TableShape, TableSink};

pub(crate) struct Blackhole;

impl Connector for Blackhole {
    fn name(&self) -> &'static str {
        "blackhole"
    }

    fn sink(&self, _: &TableShape, _: &mut Options) -> Result<TableSink> {
        Ok(TableSink::of_changes(Arc::new(Self)))
    }
}

impl Sink<Changes> for Blackhole {
    fn open(&self, _: Instance, _: RunId) -> Result<Box<dyn SinkWriter<Changes>>> {
        Ok(Box::new(Self))
    }
}

impl SinkWriter<Changes> for Blackhole {
    fn write(&mut self, _: Changes) -> Result<()> {
        Ok(())
    }
}
