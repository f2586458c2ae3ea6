//! Runs the job on Apache Flink. `experiments/flink/TumblingCount.java` says what Flink is charged.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::{Digest, Job};
use crate::Result;

const VERSION: &str = "2.3.0";
const SOURCE: &str = include_str!("../../flink/TumblingCount.java");

/// The last lets the job tell the JIT's threads from its own.
const JVM_FLAGS: &str = "-Xms4g -Xmx4g -XX:+UseParallelGC -XX:+UseTransparentHugePages -XX:-UsePerfData \
    -XX:MetaspaceSize=512m -XX:-UseDynamicNumberOfCompilerThreads";

pub struct Flink {
    home: PathBuf,
    classes: TempDir,
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot start {name}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{name} has failed with {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// Installs Flink with pip in the user's cache, unless it is there.
fn cached() -> Result<PathBuf> {
    let cache = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache =
        cache.or(std::env::home_dir().map(|home| home.join(".cache"))).ok_or("set FLINK_HOME")?;
    let folder = cache.join(format!("tidelink-tools/flink-{VERSION}"));
    if !folder.exists() {
        eprintln!("installing Flink {VERSION} in {}", folder.display());
        let unfinished = folder.with_extension("unfinished");
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--upgrade", "--no-deps", "--target"])
            .arg(&unfinished);
        output(pip.args(
            ["apache-flink-libraries", "apache-flink"].map(|name| format!("{name}=={VERSION}")),
        ))?;
        std::fs::rename(unfinished, &folder)?;
    }
    Ok(folder.join("pyflink"))
}

impl Flink {
    /// Finds Flink, in `FLINK_HOME` if that is set, and compiles the job.
    pub fn install() -> Result<Self> {
        let home = std::env::var_os("FLINK_HOME").map_or_else(cached, |home| Ok(home.into()))?;
        let flink = Self { home, classes: TempDir::new()? };
        let source = flink.classes.path().join("TumblingCount.java");
        std::fs::write(&source, SOURCE)?;
        let lints = ["-Xlint:all,-path,-processing", "-Werror"];
        output(Command::new("javac").args(lints).arg("-cp").arg(flink.class_path()?).arg(source))?;
        Ok(flink)
    }

    fn class_path(&self) -> Result<std::ffi::OsString> {
        Ok(std::env::join_paths([self.classes.path(), &self.home.join("lib/*")])?)
    }

    /// The CPU seconds that it is charged, and its results.
    pub fn run(&self, Job { events, keys, window, workers }: Job) -> Result<(f64, Digest)> {
        let mut java = Command::new("java");
        java.args(JVM_FLAGS.split(' ')).arg("-cp").arg(self.class_path()?).arg("TumblingCount");
        let line = output(
            java.args([events, keys, window as u64, workers as u64].map(|n| n.to_string())),
        )?;
        let field = |name: &str| {
            let value = line
                .split_whitespace()
                .find_map(|field| field.strip_prefix(name)?.strip_prefix('='));
            value.ok_or_else(|| format!("Flink's answer has no {name}: {line}"))
        };
        let digest = Digest {
            rows: field("rows")?.parse()?,
            total: field("total")?.parse()?,
            checksum: field("checksum")?.parse()?,
        };
        Ok((field("cpu")?.parse()?, digest))
    }
}
