//! Runs a job graph on threads and processes.

mod config;
mod control;
mod handle;
mod metrics;
mod restart;
mod run;
mod seams;
mod worker;

pub use config::JobConfig;
pub(crate) use control::{Control, Stop};
pub use handle::{Job, Notify, Outcome};
pub use metrics::{Counters, Metrics};
pub(crate) use seams::{Background, Clock, Task, Transport};
pub(crate) use worker::{Environment, JobWorker};
