//! The command line, and the files that it names.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{ArgAction, Args, Parser};
use tidelink_runtime::{Error, Layout, Result};

const MOST_FILE_BYTES: u64 = 16 << 20;

/// Apache Flink's semantics on timely dataflow.
#[derive(Parser)]
#[command(name = "tidelink", version)]
pub enum Command {
    /// Runs a Flink SQL script.
    #[command(disable_help_flag = true, after_help = EXAMPLES)]
    Sql(SqlArgs),
}

const EXAMPLES: &str = "Examples:
  tidelink sql -f job.sql -w 4
  tidelink sql -f job.sql --resume -D execution.checkpointing.interval=10s -D execution.checkpointing.dir=state
  tidelink sql -e \"SELECT UPPER('flink')\"
  tidelink sql -f job.sql -n 2 -p 0 & tidelink sql -f job.sql -n 2 -p 1";

#[derive(Args)]
pub struct SqlArgs {
    #[command(flatten)]
    pub script: ScriptArgs,

    /// Sets one of Flink's configuration keys, as SET does.
    #[arg(short = 'D', value_name = "KEY=VALUE", value_parser = key_value)]
    pub settings: Vec<(String, String)>,

    /// Continues from the newest checkpoint or stop-savepoint in execution.checkpointing.dir.
    #[arg(long)]
    pub resume: bool,

    /// Makes Ctrl-C and SIGTERM fire all windows first, which finishes the job for good.
    #[arg(long)]
    pub drain: bool,

    #[command(flatten)]
    pub workers: WorkerArgs,

    /// Prints this help.
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct ScriptArgs {
    /// The script to run.
    #[arg(short, long)]
    file: Option<PathBuf>,

    /// Statements to run instead of a file.
    #[arg(short, long, value_name = "STATEMENTS", allow_hyphen_values = true)]
    execute: Option<String>,
}

/// Timely's arguments, and the secret.
#[derive(Args)]
pub struct WorkerArgs {
    /// Worker threads in each process [default: parallelism.default, or else the number of cores]
    #[arg(short = 'w', long, value_name = "N")]
    pub threads: Option<usize>,

    /// How many processes run the job.
    #[arg(short = 'n', long, value_name = "N", default_value_t = 1)]
    pub processes: usize,

    /// Which of them this one is, from 0.
    #[arg(short = 'p', long, value_name = "INDEX", default_value_t = 0)]
    pub process: usize,

    /// A file with one host:port for each process [default: 127.0.0.1, from port 2101]
    #[arg(short = 'h', long, value_name = "FILE", requires = "processes")]
    hostfile: Option<PathBuf>,

    /// A file with the secret that all processes share [default: the variable TIDELINK_SECRET]
    #[arg(long, value_name = "FILE")]
    secret_file: Option<PathBuf>,
}

fn key_value(setting: &str) -> Result<(String, String), &'static str> {
    let (key, value) = setting.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

impl ScriptArgs {
    /// Names the script in messages.
    pub fn name(&self) -> String {
        self.file.as_ref().map_or_else(|| "-e".to_owned(), |file| file.display().to_string())
    }

    pub fn text(&self) -> Result<String> {
        self.file.as_deref().map_or_else(|| Ok(self.execute.clone().unwrap_or_default()), read_text)
    }
}

impl WorkerArgs {
    /// Reads the host file and the secret. The result gives the layout for a number of threads.
    pub fn layouts(&self) -> Result<impl Fn(usize) -> Result<Layout>> {
        let hosts = self.hostfile.as_deref().map(read_text).transpose()?;
        let secret = match &self.secret_file {
            Some(file) => Some(read(file)?),
            None => std::env::var_os("TIDELINK_SECRET").map(|secret| secret.into_encoded_bytes()),
        };
        // Editors add a line break, and some a byte-order mark, which a variable would not have.
        let secret =
            secret.map(|secret| secret.strip_prefix(BOM).unwrap_or(&secret).trim_ascii().to_vec());
        if let Some(file) =
            self.secret_file.as_ref().filter(|_| secret.as_ref().is_some_and(Vec::is_empty))
        {
            return Err(Error::invalid(format_args!(
                "the secret file {} is empty",
                file.display()
            )));
        }
        let secret = secret.filter(|secret| !secret.is_empty());
        Ok(move |threads| {
            Layout::cluster(threads, self.process, self.processes, hosts.as_deref(), secret.clone())
        })
    }
}

const BOM: &[u8] = "\u{feff}".as_bytes();

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::invalid(format_args!("cannot read {}: {error}", path.display())))?;
    if bytes.len() as u64 > MOST_FILE_BYTES {
        let limit = MOST_FILE_BYTES >> 20;
        return Err(Error::invalid(format_args!(
            "{} is larger than the limit of {limit} MiB",
            path.display()
        )));
    }
    Ok(bytes)
}

fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(read(path)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        Error::invalid(format_args!("{}, line {line}: the file is not in UTF-8", path.display()))
            .with_hint("save it with the encoding UTF-8")
    })
}
