//! Runs a job graph on threads and processes.

mod config;
mod control;
mod metrics;
mod run;
mod seams;
mod worker;

pub use config::JobConfig;
pub(crate) use control::{Control, Stop};
pub use metrics::{Counters, Metrics};
pub use run::{Job, Notify, Outcome};
pub(crate) use seams::{Clock, Transport};
pub(crate) use worker::{Environment, JobWorker};
