//! The settings that the runtime reads.

use std::time::Duration;

use crate::state::KeyGroups;
use crate::{Error, Options, Result};

/// How a job runs. Nothing here changes a deterministic job's answer.
#[derive(Clone, Debug)]
pub struct JobConfig {
    /// An exchange joins batches until they have this many records.
    pub(crate) batch_size: usize,
    /// How long it waits for them. With `None` only a barrier ends the wait.
    pub(crate) buffer_timeout: Option<Duration>,
    pub(crate) key_groups: KeyGroups,
    pub(crate) epoch_interval: Duration,
    /// How much of a split a worker parses at a time.
    pub(crate) chunk_bytes: u64,
    /// How long a process waits for its peers to connect.
    pub(crate) connect_timeout: Duration,
    /// After how much silence a peer counts as dead.
    pub(crate) heartbeat_timeout: Duration,
}

impl JobConfig {
    /// Reads the runtime's keys from `options`, for a job on `workers` workers in all.
    pub fn read(options: &mut Options, workers: usize) -> Result<Self> {
        let positive = |options: &mut Options, key: &str| match options.duration(key)? {
            Some(Duration::ZERO) => {
                Err(Error::invalid(format_args!("option '{key}' must not be 0"))
                    .at(options.place(key)))
            }
            duration => Ok(duration),
        };
        let mut buffer_timeout = Some(Duration::from_millis(100));
        for key in ["execution.buffer-timeout", "execution.buffer-timeout.interval"] {
            buffer_timeout = match options.text(key).as_deref().map(str::trim) {
                None => buffer_timeout,
                Some("-1" | "-1 ms" | "-1ms") => None,
                Some(_) => options.duration(key)?,
            };
        }
        if options.flag("execution.buffer-timeout.enabled")? == Some(false) {
            buffer_timeout = None;
        }
        Ok(Self {
            batch_size: options
                .number("tidelink.exchange.batch-size", 1..=1 << 20)?
                .unwrap_or(1024),
            buffer_timeout,
            key_groups: key_groups(options, workers)?,
            epoch_interval: positive(options, "tidelink.epoch-interval")?
                .unwrap_or(Duration::from_secs(1)),
            chunk_bytes: options
                .number("tidelink.source.chunk-bytes", 1..=1 << 28)?
                .unwrap_or(1 << 20),
            connect_timeout: positive(options, "tidelink.connect-timeout")?
                .unwrap_or(Duration::from_secs(60)),
            heartbeat_timeout: positive(options, "heartbeat.timeout")?
                .unwrap_or(Duration::from_secs(5)),
        })
    }
}

fn key_groups(options: &mut Options, workers: usize) -> Result<KeyGroups> {
    const KEY: &str = "pipeline.max-parallelism";
    match options.number(KEY, -1..=i64::from(KeyGroups::MOST))? {
        None | Some(-1) => Ok(KeyGroups::for_workers(workers)),
        Some(groups) if groups >= workers as i64 => Ok(KeyGroups(groups as u32)),
        Some(groups) => Err(Error::invalid(format_args!(
            "option '{KEY}' is {groups}, which is less than the job's {workers} workers"
        ))
        .at(options.place(KEY))),
    }
}
