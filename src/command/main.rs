//! The `tidelink` command. Results go to stdout, and everything else to stderr.

mod args;
mod diagnostic;
mod progress;
mod results;
mod signals;
mod sql;
mod summary;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match args::Command::parse() {
        args::Command::Sql(args) => sql::run(&args),
    }
}
