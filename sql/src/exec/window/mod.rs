//! Window table functions and window aggregates.
//!
//! Window bounds are wall-clock readings, as in Flink: for a `TIMESTAMP_LTZ` time attribute a day
//! lasts from one local midnight to the next. [`WindowClock`] relates them to the watermark.

mod aligned;
mod assign;
mod clock;
mod firing;
mod output;
mod session;
mod session_columns;

pub(crate) use aligned::{PaneInput, WindowAggregate};
pub(crate) use assign::{AssignPanes, AssignWindows, DropLate};
pub(crate) use clock::WindowClock;
pub(crate) use firing::{Emit, FiringAggregate};
pub(crate) use session::SessionAggregate;

use std::sync::Arc;

use arrow::datatypes::DataType;
use tidelink_runtime::state::Field;

use super::aggregate::Aggregation;

/// What every windowed aggregate is told. It gives the keys, then the window's start, end and time,
/// then the aggregates.
#[derive(Clone)]
pub(crate) struct Windowed {
    pub keys: Vec<usize>,
    pub key_types: Vec<DataType>,
    pub key_fields: Vec<Field>,
    pub aggregation: Arc<Aggregation>,
    pub clock: WindowClock,
    pub deterministic: bool,
    /// Whether the output needs order keys.
    pub ordered_output: bool,
}
