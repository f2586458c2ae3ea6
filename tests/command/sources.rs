//! Whole jobs over files, folders and unbounded sources, on threads and on processes.

use std::fs;

use crate::changelog::{changes, rows, upserted};
use crate::cluster::{Pair, printed};
use crate::process::{BINARY, Launch, captured, csv, publish, sql, tidelink, wait_until};

pub const FLIGHTS: &str = "examples/flights.sql";

fn field(row: &str, position: usize) -> u64 {
    row.split(", ").nth(position).unwrap().parse().unwrap()
}

/// A timestamp `seconds` into a day.
fn time(seconds: u64) -> String {
    format!("2024-01-01 {:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

#[test]
fn the_example_counts_every_flight() {
    let ended = tidelink().args(["-f", FLIGHTS]).run().succeeded().said(", 0 dropped as late");
    let hours = rows(&ended.stdout);
    let flights = fs::read_to_string("tests/conformance/data/flights.csv").unwrap();
    assert_eq!(hours.iter().map(|row| field(row, 2)).sum::<u64>(), flights.lines().count() as u64);
    assert_eq!(hours[0], "2013-01-01T05:00, EWR, 2, 0, -1.0, 2");
}

#[test]
fn flights_give_the_same_rows_on_one_thread_and_on_two_processes() {
    let example = fs::read_to_string(FLIGHTS).unwrap();
    // With the short delay, both runs must also drop the same rows as late.
    for (delay, late) in [("'24' HOUR", 0), ("'1' HOUR", 324)] {
        let script = example.replace("'24' HOUR", delay);
        let summary = format!("12,208 rows read, {late} dropped as late");
        let alone = tidelink().args(["-w", "1", "-e", &script]).run().succeeded().said(&summary);
        let in_chunks = format!("SET 'tidelink.source.chunk-bytes' = '20000';\n{script}");
        let pair = Pair::on_free_ports();
        let parts = pair
            .start(&in_chunks)
            .map(|process| process.finish().succeeded().said(&summary).stdout);
        // A query's rows are gathered in the first process, in an order that never varies.
        assert_eq!(parts, [alone.stdout, String::new()]);
    }
}

/// Runs `query` on two processes until `is_complete` accepts their output. Its view `events` joins
/// a file, with 100 rows for each of 10 keys, to an endless stream of the same keys.
fn run_over_file_and_stream(query: &str, is_complete: impl Fn(&str) -> bool) {
    let (pair, file) = (Pair::on_free_ports(), tempfile::NamedTempFile::new().unwrap());
    let lines: String = (0..1000).map(|row| format!("{},{}\n", row % 10, time(row))).collect();
    fs::write(&file, lines).unwrap();
    let processes = pair.start(&format!(
        "SET 'tidelink.source.chunk-bytes' = '1000';
         CREATE TABLE stored (k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ({});
         CREATE TABLE live (k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH (
           'connector' = 'datagen', 'rows-per-second' = '200',
           'fields.k.min' = '0', 'fields.k.max' = '9');
         CREATE VIEW events AS
           SELECT k, ts, 1 AS from_file, 0 AS from_stream FROM stored
           UNION ALL SELECT k, ts, 0, 1 FROM live;
         {query}",
        csv(file.path())
    ));
    wait_until(|| is_complete(&printed(&processes)), || printed(&processes));
    let [first, second] = processes;
    first.interrupt().said("cancelled after");
    second.finish().exited_with(130);
}

#[test]
fn a_file_and_an_unbounded_source_feed_one_aggregate_across_processes() {
    let query = "SELECT k, SUM(from_file), SUM(from_stream) FROM events GROUP BY k";
    run_over_file_and_stream(query, |output| {
        let keys = upserted(output, &[0]);
        keys.len() == 10 && keys.iter().all(|row| field(row, 1) == 100 && field(row, 2) > 0)
    });
}

#[test]
fn a_finished_file_does_not_hold_back_the_windows_of_an_unbounded_source() {
    let query = "SELECT SUM(from_file), SUM(from_stream)
                 FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' SECOND))
                 GROUP BY k, window_start, window_end";
    run_over_file_and_stream(query, |output| {
        let total = |position| changes(output).map(|(_, row)| field(row, position)).sum::<u64>();
        total(0) == 1000 && total(1) > 0
    });
}

#[test]
fn five_thousand_files_are_read_with_few_descriptors_and_no_row_late() {
    let folder = tempfile::tempdir().unwrap();
    for file in 0..5000 {
        // Names say nothing about times, and every file spans the whole period.
        let start = file * 7919 % 5000;
        let lines: String = (0..3).map(|row| time(start + row * 5000) + "\n").collect();
        fs::write(folder.path().join(format!("{file:04}.csv")), lines).unwrap();
    }
    let script = format!(
        "CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ({});
         SELECT COUNT(*) FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
         GROUP BY window_start, window_end",
        csv(folder.path())
    );
    for deterministic in [true, false] {
        let ended = captured("sh")
            .args(["-c", "ulimit -n 256 && exec \"$@\"", "sh", BINARY, "sql", "-w3", "-e", &script])
            .arg(format!("-Dpipeline.deterministic={deterministic}"))
            .run()
            .succeeded()
            .said("15,000 rows read, 0 dropped as late");
        assert_eq!(rows(&ended.stdout), ["60"; 250]);
    }
}

#[test]
fn a_watched_folder_gives_each_new_file_once() {
    let folder = tempfile::tempdir().unwrap();
    publish(folder.path(), "m.csv", "first\n");
    let job = sql(&format!(
        "CREATE TABLE t (word STRING) WITH ({}, 'source.monitor-interval' = '20 ms');
         SELECT word FROM t",
        csv(folder.path())
    ))
    .start();
    job.stdout.wait_for("+I[first]");
    for (name, word) in [("z.csv", "second"), ("a.csv", "third")] {
        publish(folder.path(), name, word);
        job.stdout.wait_for(word);
    }
    assert_eq!(rows(&job.interrupt().stdout), ["first", "second", "third"]);
}

#[test]
fn processing_time_windows_fire_while_no_row_arrives() {
    let folder = tempfile::tempdir().unwrap();
    publish(folder.path(), "1.csv", "1\n2\n3\n");
    for window in [
        "TUMBLE(TABLE t, DESCRIPTOR(arrived), INTERVAL '1' SECOND)",
        "SESSION(TABLE t, DESCRIPTOR(arrived), INTERVAL '1' SECOND)",
    ] {
        let job = sql(&format!(
            "CREATE TABLE t (n INT, arrived AS PROCTIME())
             WITH ({}, 'source.monitor-interval' = '1 h');
             SELECT SUM(n) FROM TABLE({window}) GROUP BY window_start, window_end",
            csv(folder.path())
        ))
        .start();
        job.stdout.wait_until(|text| changes(text).map(|(_, row)| field(row, 0)).sum::<u64>() == 6);
        job.interrupt();
    }
}
