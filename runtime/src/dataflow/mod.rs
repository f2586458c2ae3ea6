//! Turns a job graph into a timely dataflow. Only this module touches capabilities and frontiers.

mod alarm;
mod driver;
mod epochs;
mod gate;
mod input;
mod output;
mod packet;
mod render;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use alarm::Waker;
pub(crate) use driver::Ports;
pub(crate) use render::render;

use crate::JobConfig;
use crate::job::{Clock, Control, Transport};
use crate::source::Alignment;

/// What the operators on one worker share.
pub(crate) struct WorkerScope {
    pub index: usize,
    pub workers: usize,
    pub config: JobConfig,
    pub control: Arc<Control>,
    pub clock: Arc<dyn Clock>,
    pub transport: Arc<dyn Transport>,
    pub alarms: alarm::Alarms,
    /// For each aligned source node, how far its group has come.
    pub alignments: RefCell<HashMap<usize, Rc<Alignment>>>,
}
