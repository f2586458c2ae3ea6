//! Signals, closed pipes, and a reader that does not keep up.

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader};

use crate::process::{Capture, ENDLESS, Launch, Running, sql};
use crate::terminal::terminal;

#[test]
fn a_signal_ends_the_job_with_a_summary_and_skips_the_next() {
    for (signal, code) in [(libc::SIGINT, 130), (libc::SIGTERM, 143)] {
        let job = sql(&format!("{ENDLESS}; SELECT 'next'")).start();
        job.stdout.wait_for("+I[");
        job.signal(signal);
        let ended = job.finish().exited_with(code).said("query: cancelled after");
        assert!(ended.stdout.ends_with("]\n") && !ended.stdout.contains("next"));
    }
}

#[test]
fn a_closed_pipe_ends_the_job_quietly() {
    let (reader, writer) = io::pipe().unwrap();
    let job = sql(ENDLESS).stdout(writer).start();
    assert!(BufReader::new(reader).lines().next().unwrap().unwrap().contains("+I["));
    assert_eq!(job.finish().succeeded().stderr, "");
}

#[test]
fn output_that_cannot_be_written_fails_the_job() {
    if let Ok(full) = File::options().write(true).open("/dev/full") {
        sql(ENDLESS).stdout(full).run().failed_with("cannot write to standard output");
    }
}

/// The number of rows read, from each progress line so far.
fn rows_read(screen: &str) -> Vec<u64> {
    let lines = screen.split("\x1b[?7l").filter_map(|line| line.split_once(" rows read"));
    lines.filter_map(|(count, _)| count.replace(',', "").parse().ok()).collect()
}

/// A job over an endless, unpaced source, whose output nobody reads.
struct Blocked {
    job: Running,
    screen: Capture,
    output: PipeReader,
    /// Where the source came to rest.
    rows: u64,
}

fn block(query: &str) -> Blocked {
    let ((screen, device), (output, writer)) = (terminal(), io::pipe().unwrap());
    let job = sql(&format!(
        "CREATE TABLE t (n BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000');
         {query}"
    ))
    .stdout(writer)
    .stderr(device)
    .start();
    let is_at_rest =
        |text: &str| matches!(rows_read(text)[..], [.., a, b, c] if c > 0 && a == c && b == c);
    let rows = rows_read(&screen.wait_until(is_at_rest)).pop().unwrap();
    Blocked { job, screen, output, rows }
}

#[test]
fn a_source_stops_while_stdout_is_not_read_and_then_goes_on() {
    // The second query has an exchange between the source and the sink.
    for query in ["SELECT n FROM t", "SELECT n, COUNT(*) FROM t GROUP BY n"] {
        let Blocked { job, screen, mut output, rows } = block(query);
        assert!(rows < 1_000_000, "{rows} rows were read for a full pipe");
        std::thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        screen.wait_until(|text| rows_read(text).last() > Some(&(2 * rows)));
        job.interrupt();
    }
}

#[test]
fn ctrl_c_ends_a_job_whose_stdout_is_blocked() {
    let Blocked { job, screen, output: _unread, .. } = block("SELECT n FROM t");
    job.interrupt();
    screen.wait_for("query: cancelled after");
}
