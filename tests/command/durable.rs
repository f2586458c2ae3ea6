//! A folder in which checkpointed jobs run: their input, their output and their checkpoints.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::process::tidelink;

/// The backends of this build.
pub const BACKENDS: &[&str] =
    if cfg!(feature = "rocksdb") { &["hashmap", "rocksdb"] } else { &["hashmap"] };

/// The folder of the first job of the first series.
pub const JOB: &str = "state/series-1/job-0";

pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Where `name` is, as messages have it.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    /// Runs `script` here on `threads` threads, with no checkpoint settings.
    pub fn bare(&self, script: &str, threads: usize) -> Command {
        let mut command = tidelink();
        command.current_dir(&self.0).env("TMPDIR", self.0.path());
        command.args(["-w", &threads.to_string(), "-e", script]);
        command
    }

    /// The same with frequent checkpoints, which go to `state`.
    pub fn start(&self, script: &str, threads: usize) -> Command {
        let mut command = self.bare(script, threads);
        command.args([
            "-Dexecution.checkpointing.dir=state",
            "-Dexecution.checkpointing.interval=20ms",
        ]);
        command
    }

    /// The same with `--resume`.
    pub fn resume(&self, script: &str, threads: usize) -> Command {
        let mut command = self.start(script, threads);
        command.arg("--resume");
        command
    }

    /// The names in a folder, sorted. A folder that does not exist has none.
    pub fn names(&self, folder: impl AsRef<Path>) -> Vec<String> {
        let entries = fs::read_dir(self.0.path().join(folder)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The numbers of a job's entries, ascending. Each start and each checkpoint takes the next.
    pub fn entries(&self, job: &str) -> Vec<u64> {
        self.names(job).iter().filter_map(|name| name.strip_prefix("chk-")?.parse().ok()).collect()
    }

    pub fn last_entry(&self, job: &str) -> u64 {
        self.entries(job).pop().unwrap_or(0)
    }

    /// The lines of the visible files in a sink's folder, sorted.
    pub fn committed(&self, folder: &str) -> Vec<String> {
        let mut lines = Vec::new();
        for name in self.names(folder).iter().filter(|name| !name.starts_with('.')) {
            let text = fs::read_to_string(self.0.path().join(folder).join(name)).unwrap();
            assert!(text.ends_with('\n'), "{name} is empty or ends inside a row");
            lines.extend(text.lines().map(str::to_owned));
        }
        lines.sort_unstable();
        lines
    }

    /// Asserts that a sink's folder holds each of `rows` once, and nothing hidden.
    #[track_caller]
    pub fn assert_holds(&self, folder: &str, rows: &[String]) {
        let (got, mut want) = (self.committed(folder), rows.to_vec());
        want.sort_unstable();
        let difference = got.iter().zip(&want).find(|(got, want)| got != want);
        assert_eq!((got.len(), difference), (want.len(), None), "the rows in {folder}");
        let names = self.names(folder);
        assert!(!names.iter().any(|name| name.starts_with('.')), "{names:?}");
    }
}
