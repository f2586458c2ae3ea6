//! Tidelink's time, job graph, exchange and state, on timely dataflow.

mod batch;
mod error;
mod options;
mod sink;
pub mod source;
mod time;

pub use batch::{Batch, Order, Records};
pub use error::{Error, ErrorKind, Place, Result};
pub use options::Options;
pub use sink::{Instance, Sink, SinkWriter};
pub use time::{Epoch, Millis, OrderKey};
