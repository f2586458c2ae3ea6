//! `tidelink sql`: plans a script, and runs its jobs in turn.

use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use tidelink_runtime::{Error, ErrorKind, Job, Layout, Outcome, Result};
use tidelink_sql::{PlannedJob, Planner};

use crate::args::SqlArgs;
use crate::diagnostic::{printable, render, say};
use crate::progress::Progress;
use crate::results;
use crate::summary::summary;

/// How often signals and progress are looked at.
const TICK: Duration = Duration::from_millis(100);

pub fn run(args: &SqlArgs) -> ExitCode {
    let mut text = String::new();
    let outcome = args.script.text().and_then(|script| {
        text = script;
        run_script(args, &text)
    });
    match outcome {
        Ok(code) => code,
        Err(error) if error.kind() == ErrorKind::OutputClosed => ExitCode::SUCCESS,
        Err(error) => {
            say(render(&error, &args.script.name(), &text));
            ExitCode::FAILURE
        }
    }
}

fn run_script(args: &SqlArgs, text: &str) -> Result<ExitCode> {
    let layout_for = args.workers.layouts()?;
    layout_for(args.workers.threads.unwrap_or(1))?;
    let planner = Planner {
        connectors: tidelink_connectors::builtin(),
        settings: args.settings.iter().cloned().collect(),
        threads: args.workers.threads,
        processes: args.workers.processes,
        results: &results::sink,
    };
    let script = planner.plan(text)?;
    let layouts: Vec<_> =
        script.jobs.iter().map(|job| layout_for(job.threads)).collect::<Result<_>>()?;
    if !script.ignored.is_empty() {
        let ignored: Vec<_> = script.ignored.iter().map(|name| printable(name)).collect();
        say(format_args!(
            "note: accepted without effect, since they only tune Flink: {}",
            ignored.join(", ")
        ));
    }
    if script.jobs.is_empty() {
        say("note: the script has no INSERT and no query, so nothing was run");
    }
    let signal = Arc::new(AtomicUsize::new(0));
    for number in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)
            .map_err(Error::internal)?;
    }
    for (job, layout) in script.jobs.into_iter().zip(layouts) {
        let outcome = run_job(job, layout, &signal)?;
        // Shells report a process that a signal ended as 128 plus its number.
        match (signal.load(Ordering::Relaxed), outcome) {
            (0, Outcome::Finished) => {}
            (0, Outcome::Cancelled) => return Ok(ExitCode::from(128 + SIGINT as u8)),
            (number, _) => return Ok(ExitCode::from(128 + number as u8)),
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn run_job(planned: PlannedJob, layout: Layout, signal: &AtomicUsize) -> Result<Outcome> {
    let (started, mut progress) = (Instant::now(), Progress::start());
    let mut job = Job::start(planned.graph, planned.config, layout, Arc::new(|line| say(line)))?;
    let outcome = loop {
        if let Some(outcome) = job.wait_for(TICK) {
            break outcome?;
        }
        if signal.load(Ordering::Relaxed) != 0 {
            job.cancel();
        }
        progress.update(&job.counters());
    };
    let name = printable(&planned.name);
    say(summary(&name, outcome, started.elapsed(), &job.counters(), &planned.watermark_delays));
    Ok(outcome)
}
