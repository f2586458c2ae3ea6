//! The keys of `SET` and `-D`. Each is honoured, or only tunes Flink and is accepted, or is refused.

use tidelink_runtime::{Error, JobConfig, Options, Result};
use tidelink_table::functions::Session;

/// The settings in force for one statement.
pub(crate) struct Settings {
    pub session: Session,
    pub job_name: Option<String>,
    pub parallelism: Option<usize>,
    /// `None` leaves it to whether the sources are bounded.
    pub deterministic: Option<bool>,
    /// Whether an INSERT ends before the next statement begins, even if it is unbounded.
    pub dml_sync: bool,
    pub drops_nulls: bool,
}

impl Settings {
    /// Reads all of `options`, and refuses those that mean nothing here.
    pub fn read(options: &Options) -> Result<Self> {
        let options = &mut options.clone();
        JobConfig::read(options, 1)?;
        for (key, only) in [
            ("execution.runtime-mode", "streaming"),
            ("table.dynamic-table-options.enabled", "true"),
            ("table.exec.legacy-cast-behaviour", "disabled"),
            ("table.exec.source.cdc-events-duplicate", "false"),
            ("table.exec.sink.require-on-conflict", "true"),
            ("table.exec.sink.type-length-enforcer", "ignore"),
            ("table.sql-dialect", "default"),
        ] {
            if let Some(value) =
                options.text(key).filter(|value| !value.trim().eq_ignore_ascii_case(only))
            {
                return Err(
                    Error::unsupported(format_args!("'{key}' = '{value}'")).at(options.place(key))
                );
            }
        }
        for key in ["table.exec.state.ttl", "table.exec.source.idle-timeout"] {
            if options.duration(key)?.is_some_and(|duration| !duration.is_zero()) {
                return Err(
                    Error::unsupported(format_args!("'{key}' other than 0")).at(options.place(key))
                );
            }
        }
        let zone = options.parsed(
            "table.local-time-zone",
            "a time zone such as 'UTC' or 'Europe/Berlin'",
            |name| {
                if name == "default" {
                    Some(Session::system_zone())
                } else {
                    Session::parse_zone(name)
                }
            },
        )?;
        let of_tables = options.number("table.exec.resource.default-parallelism", -1..=1 << 15)?;
        let of_all = options.number("parallelism.default", 1..=1 << 15)?;
        let settings = Self {
            session: Session { zone: zone.unwrap_or_else(Session::system_zone) },
            job_name: options.text("pipeline.name"),
            parallelism: of_tables
                .filter(|&count: &i32| count > 0)
                .map(|count| count as usize)
                .or(of_all),
            deterministic: options.flag("pipeline.deterministic")?,
            dml_sync: options.flag("table.dml-sync")?.unwrap_or(false),
            drops_nulls: options
                .choice("table.exec.sink.not-null-enforcer", &[("ERROR", false), ("DROP", true)])?
                .unwrap_or(false),
        };
        options.refuse_unread("Tidelink")?;
        Ok(settings)
    }
}
