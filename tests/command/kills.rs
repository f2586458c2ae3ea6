//! `kill -9` at random moments loses and repeats nothing.
//!
//! `TIDELINK_KILLS=200` sets how many kills must hit a running job on each backend, and
//! `TIDELINK_SEED` picks other moments and layouts.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::cluster::Pair;
use crate::durable::{BACKENDS, Home, JOB};
use crate::process::{Launch, Running, wait_until};

const ROWS: u64 = if cfg!(debug_assertions) { 8_000 } else { 100_000 };
const CHUNK_BYTES: u64 = if cfg!(debug_assertions) { 64 << 10 } else { 8 << 10 };
const SLIDE: u64 = 30_000;
const GAP: u64 = 15_000;

/// The key and time of row `n`. Times are up to a second out of order.
fn event(n: u64) -> (u64, u64) {
    (n * n % 2003, 1_000_000 + 10 * n - 31 * n % 997)
}

fn script(reads_file: bool) -> String {
    let time = |millis| {
        format!("ts AS TO_TIMESTAMP_LTZ({millis}, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND")
    };
    let source = if reads_file {
        format!(
            "(n BIGINT, k BIGINT, ms BIGINT, {})
             WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = 'events.csv')",
            time("ms")
        )
    } else {
        let millis = "1000000 + 10 * n - MOD(31 * n, 997)";
        format!(
            "(n BIGINT, k AS MOD(n * n, 2003), ms AS {millis}, {})
             WITH ('connector' = 'datagen', 'rows-per-second' = '{}',
                   'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '{}')",
            time(millis),
            ROWS / 3,
            ROWS - 1
        )
    };
    // Small files roll between checkpoints, so that restores meet both whole and open ones.
    let sink = |name| {
        format!(
            "CREATE TABLE {name} (k BIGINT, earliest BIGINT, c BIGINT, total BIGINT)
             WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '{name}',
                   'sink.rolling-policy.file-size' = '4 kb');"
        )
    };
    format!(
        "SET 'tidelink.source.chunk-bytes' = '{CHUNK_BYTES}';
         SET 'restart-strategy.exponential-delay.initial-backoff' = '10 ms';
         CREATE TABLE events {source}; {} {}
         EXECUTE STATEMENT SET BEGIN
         INSERT INTO hops SELECT k, MIN(ms), COUNT(*), SUM(n)
         FROM HOP(TABLE events, DESCRIPTOR(ts), INTERVAL '30' SECOND, INTERVAL '60' SECOND)
         GROUP BY k, window_start, window_end;
         INSERT INTO sessions SELECT k, MIN(ms), COUNT(*), SUM(n)
         FROM SESSION(TABLE events PARTITION BY k, DESCRIPTOR(ts), INTERVAL '15' SECOND)
         GROUP BY k, window_start, window_end;
         END",
        sink("hops"),
        sink("sessions")
    )
}

/// The rows of `hops` and of `sessions`.
fn model() -> [Vec<String>; 2] {
    let mut keys = BTreeMap::<u64, Vec<(u64, u64)>>::new();
    for n in 0..ROWS {
        let (key, millis) = event(n);
        keys.entry(key).or_default().push((millis, n));
    }
    let (mut hops, mut sessions) = (Vec::new(), Vec::new());
    for (key, mut events) in keys {
        events.sort_unstable();
        let row = |events: &[(u64, u64)]| {
            let total: u64 = events.iter().map(|(_, n)| n).sum();
            format!("{key},{},{},{total}", events[0].0, events.len())
        };
        // Every second window of a hop tiles the time line.
        for shift in [0, SLIDE] {
            let window = |millis| (millis + shift) / (2 * SLIDE);
            hops.extend(events.chunk_by(|a, b| window(a.0) == window(b.0)).map(row));
        }
        sessions.extend(events.chunk_by(|a, b| b.0 - a.0 <= GAP).map(row));
    }
    [hops, sessions]
}

#[derive(Debug, Default)]
struct Tally {
    /// By backend, those that hit a job with results yet to commit.
    kills: BTreeMap<&'static str, u64>,
    /// Those of them that were not the first of their job.
    restarts: u64,
    /// Those of the restarts that had begun to restore a checkpoint.
    restored: u64,
    jobs: u64,
}

struct Killer {
    random: fastrand::Rng,
    wanted: u64,
    model: [Vec<String>; 2],
    starts: usize,
    tally: Tally,
}

impl Killer {
    fn has_enough(&self) -> bool {
        BACKENDS.iter().all(|backend| self.tally.kills.get(backend) >= Some(&self.wanted))
    }

    /// Kills and resumes one job until it finishes, and checks its output.
    fn see_through(&mut self, script: &str) {
        let (home, pair) = (Home::new(), Pair::on_free_ports());
        let line = |n| format!("{n},{},{}\n", event(n).0, event(n).1);
        fs::write(home.path("events.csv"), (0..ROWS).map(line).collect::<String>()).unwrap();
        // `None` is a process that is to be started.
        let (mut processes, mut threads) = (Vec::<Option<Running>>::new(), 0);
        while !self.has_enough() {
            self.starts += 1;
            // Half of the time the survivor of a pair waits for the other to come back.
            if processes.iter().all(Option::is_none) || self.random.bool() {
                processes = (0..self.random.usize(1..=2)).map(|_| None).collect();
                threads = (threads + self.random.usize(..2)) % 3 + 1;
            }
            let (before, is_pair) = (home.last_entry(JOB), processes.len() == 2);
            let backend = BACKENDS[self.starts % BACKENDS.len()];
            let mut started = Vec::new();
            for index in 0..processes.len() {
                if processes[index].is_none() {
                    let mut command = home.resume(script, threads);
                    command.arg(format!("-Dstate.backend.type={backend}"));
                    command.arg("-Dexecution.checkpointing.interval=5ms");
                    let mut command = if is_pair { pair.member(index, command) } else { command };
                    processes[index] = Some(command.start());
                    started.push(index);
                }
                if started == [0] {
                    // Process 0 listens once it has made its entry.
                    wait_for_entry(&home, before + 1, &processes);
                }
            }
            // Every fifth kill falls into the recovery, and the others somewhere in a checkpoint's cycle.
            let mut cycle = Duration::from_millis(10);
            if before > 0 && started[0] == 0 && self.starts.is_multiple_of(5) {
                started.truncate(1);
            } else {
                let entry = before + self.random.u64(2..=4);
                wait_for_entry(&home, entry, &processes);
                cycle = wait_for_entry(&home, home.last_entry(JOB) + 1, &processes);
            }
            thread::sleep(cycle.mul_f64(self.random.f64()));
            let victim = processes[self.random.choice(started).unwrap()].take().unwrap().kill();
            if victim.code.is_some() {
                victim.succeeded();
                break;
            }
            assert!(!victim.stderr.contains("panicked"), "{}", victim.stderr);
            if let Some(ended) = processes.iter_mut().find_map(|p| p.take_if(|p| p.has_ended())) {
                ended.finish().succeeded();
                break;
            }
            if home.committed("sessions").len() < self.model[1].len() {
                *self.tally.kills.entry(backend).or_default() += 1;
                self.tally.restarts += u64::from(before > 0);
                self.tally.restored += u64::from(before > 0 && victim.stderr.contains("restoring"));
            }
        }
        drop(processes);
        // Without an interval, the rest is read at full speed.
        home.bare(script, 2)
            .args(["--resume", "-Dexecution.checkpointing.dir=state"])
            .run()
            .succeeded();
        home.assert_holds("hops", &self.model[0]);
        home.assert_holds("sessions", &self.model[1]);
        self.tally.jobs += 1;
    }
}

/// Waits until the job has `entry` or a process has ended, and returns how long that took.
fn wait_for_entry(home: &Home, entry: u64, processes: &[Option<Running>]) -> Duration {
    let started = Instant::now();
    wait_until(
        || home.last_entry(JOB) >= entry || processes.iter().flatten().any(Running::has_ended),
        || format!("no entry {entry} in {:?}", home.names(JOB)),
    );
    started.elapsed()
}

fn kill_repeatedly(reads_file: bool) {
    let variable = |name, default| env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut killer = Killer {
        random: fastrand::Rng::with_seed(2 * variable("TIDELINK_SEED", 0) + u64::from(reads_file)),
        // The two tests share the work.
        wanted: variable("TIDELINK_KILLS", 6u64).div_ceil(2),
        model: model(),
        starts: 0,
        tally: Tally::default(),
    };
    while !killer.has_enough() {
        killer.see_through(&script(reads_file));
    }
    let tally = killer.tally;
    println!("{tally:?}");
    assert!(2 * tally.restored >= tally.restarts, "most restarts began anew: {tally:?}");
}

#[test]
fn windows_over_a_file_are_committed_once() {
    kill_repeatedly(true);
}

#[test]
fn windows_over_a_sequence_are_committed_once() {
    kill_repeatedly(false);
}
