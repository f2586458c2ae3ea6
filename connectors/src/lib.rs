//! The connectors that `CREATE TABLE ... WITH ('connector' = ...)` can name, and their formats.

mod blackhole;
mod column;
mod datagen;
mod filesystem;
mod format;
mod print;
mod socket;
#[cfg(test)]
mod testing;

use std::sync::Arc;

use tidelink_table::Connector;

pub use print::{print_sink, write_stdout};

/// All connectors that come with Tidelink.
pub fn builtin() -> Vec<Arc<dyn Connector>> {
    vec![
        Arc::new(blackhole::Blackhole),
        Arc::new(datagen::Datagen),
        Arc::new(filesystem::Filesystem),
        Arc::new(print::Print),
        Arc::new(socket::Socket),
    ]
}
