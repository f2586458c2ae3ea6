//! Jobs that wait: for their sink, or for input.

use std::io::{BufRead, BufReader};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::engine::{Engine, numbers};
use crate::files::write_lines;
use crate::{Result, check};

const LINES_PER_SECOND: u32 = 10_000;

/// A file feeds a keyed `print` table through an exchange, and stdout is read slowly.
pub fn backpressure(quick: bool) -> Result<()> {
    let (rows, seconds): (u64, u32) = if quick { (100_000, 1) } else { (20_000_000, 20) };
    let folder = tempfile::tempdir()?;
    write_lines(&folder.path().join("in.csv"), (0..rows).map(|row| format!("{row},{row:032}")))?;
    let script = "
        CREATE TABLE events (n BIGINT, padding STRING) WITH ('connector' = 'filesystem', 'path' = 'in.csv', 'format' = 'csv');
        CREATE TABLE shown (n BIGINT PRIMARY KEY NOT ENFORCED, padding STRING) WITH ('connector' = 'print');
        INSERT INTO shown SELECT * FROM events";
    println!(
        "{rows} rows, of which the sink takes {LINES_PER_SECOND} a second for {seconds} s; 2 workers"
    );
    for settings in
        [&[][..], &["execution.checkpointing.interval=1s", "execution.checkpointing.dir=state"]]
    {
        let mut engine = Engine::start(folder.path(), script, settings)?;
        let mut lines = BufReader::new(engine.take_output()?).lines();
        let (started, mut memory, mut sum) = (Instant::now(), Vec::new(), 0);
        for count in 1..=seconds * LINES_PER_SECOND {
            sum += key(&lines.next().ok_or("the output ended early")??);
            if count % 50 == 0 {
                sleep(
                    (Duration::from_secs(count.into()) / LINES_PER_SECOND)
                        .saturating_sub(started.elapsed()),
                );
            }
            if count % (seconds * LINES_PER_SECOND / 4) == 0 {
                memory.push(engine.resident_mib()?);
            }
        }
        for line in lines {
            sum += key(&line?);
        }
        let report = engine.finish(false)?;
        check("the sum of the keys", sum, rows * (rows - 1) / 2)?;
        print!("resident MiB after each quarter: {memory:?}");
        match report.checkpoints() {
            Ok(checkpoints) => println!(
                "; {} checkpoints, the longest {} ms",
                checkpoints.count, checkpoints.longest_millis
            ),
            Err(_) => println!("; no checkpoints"),
        }
    }
    Ok(())
}

fn key(line: &str) -> u64 {
    line.split_once('[').and_then(|(_, row)| numbers(row.split_once(',')?.0).pop()).unwrap_or(0)
}

/// A windowed aggregate watches an empty folder.
pub fn idle(quick: bool) -> Result<()> {
    let span = Duration::from_millis(if quick { 300 } else { 20_000 });
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("in");
    std::fs::create_dir(&input)?;
    let script = "
        CREATE TABLE events (ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
          WITH ('connector' = 'filesystem', 'path' = 'in', 'format' = 'csv', 'source.monitor-interval' = '100 ms');
        SELECT COUNT(*) FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' SECOND) GROUP BY window_start, window_end";
    let mut engine = Engine::start(folder.path(), script, &[])?;
    let mut lines = BufReader::new(engine.take_output()?).lines();
    // One result shows that the job is up.
    write_lines(&input.join("first"), (1..3).map(|second| format!("2024-01-01 00:00:0{second}")))?;
    check("the first result", lines.next().transpose()?.as_deref(), Some("+I[1]"))?;
    let before = engine.cpu_seconds()?;
    sleep(span);
    let share = (engine.cpu_seconds()? - before) / span.as_secs_f64();
    println!(
        "2 workers, a folder listed every 100 ms, {span:?} without input: {:.2}% of a core",
        100.0 * share
    );
    Ok(())
}
