//! A windowed job over a watched folder, which a test moves on one round at a time.
//!
//! Each round has one sale for each shop, and a window of its own. A round's last row closes the window
//! before it. So once round `n - 1` is committed, a checkpoint holds all of round `n` in an open window.

use std::fs;
use std::ops::RangeInclusive;
use std::process::Command;

use crate::durable::Home;
use crate::process::{Ended, Launch, Running, publish, wait_until};

/// Enough that one worker's state does not fit into a manifest.
const SHOPS: u64 = 2000;

pub const SALES: &str = "
    CREATE TABLE sales (shop BIGINT, amount BIGINT, millis BIGINT, ts AS TO_TIMESTAMP_LTZ(millis, 3),
                        WATERMARK FOR ts AS ts - INTERVAL '5' SECOND)
    WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = 'sales',
          'source.monitor-interval' = '10 ms');
    CREATE TABLE totals (shop BIGINT, amount BIGINT)
    WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = 'totals',
          'sink.rolling-policy.file-size' = '4 kb', 'sink.rolling-policy.check-interval' = '1 ms',
          'sink.rolling-policy.rollover-interval' = '1 ms');
    INSERT INTO totals SELECT shop, SUM(amount)
    FROM TUMBLE(TABLE sales, DESCRIPTOR(ts), INTERVAL '10' SECOND)
    GROUP BY shop, window_start, window_end";

fn sales(rounds: RangeInclusive<u64>) -> String {
    let round = |round: u64| {
        (1..=SHOPS).map(move |shop| {
            format!("{shop},{round},{}\n", 10_000 * round + if shop < SHOPS { 1000 } else { 6000 })
        })
    };
    rounds.flat_map(round).collect()
}

/// The output of `rounds`.
pub fn totals(rounds: RangeInclusive<u64>) -> Vec<String> {
    rounds.flat_map(|round| (1..=SHOPS).map(move |shop| format!("{shop},{round}"))).collect()
}

/// The folder after the first `savepoint: ` in `stderr`.
#[track_caller]
pub fn savepoint_in(stderr: &str) -> &str {
    stderr.lines().find_map(|line| line.strip_prefix("savepoint: ")).expect(stderr)
}

/// Sends SIGTERM, which must stop the job with a savepoint.
#[track_caller]
pub fn stop(job: Running) -> Ended {
    job.signal(libc::SIGTERM);
    job.finish().succeeded().said("savepoint: ")
}

impl Home {
    /// A home whose input has the rounds 0 and 1.
    pub fn with_sales() -> Self {
        let home = Self::new();
        fs::create_dir(home.path("sales")).unwrap();
        publish(&home.path("sales"), "1.csv", &sales(0..=1));
        home
    }

    pub fn sell(&self, round: u64) {
        publish(&self.path("sales"), &format!("{round}.csv"), &sales(round..=round));
    }

    /// Adds a round whose first shop is not a number. [`Home::sell`] repairs it.
    pub fn sell_badly(&self, round: u64) {
        let text = sales(round..=round).replacen('1', "x", 1);
        publish(&self.path("sales"), &format!("{round}.csv"), &text);
    }

    /// Waits until the rounds before `round` are committed.
    #[track_caller]
    pub fn wait_for_round(&self, round: u64, job: &Running) {
        let rows = || self.committed("totals").len() as u64;
        wait_until(|| rows() >= round * SHOPS || job.has_ended(), || job.stderr.text());
        assert_eq!(rows(), round * SHOPS, "{}", job.stderr.text());
    }

    /// Starts `command`, and waits until it has committed round 0.
    #[track_caller]
    pub fn begin(&self, command: &mut Command) -> Running {
        let job = command.start();
        self.wait_for_round(1, &job);
        job
    }

    /// Starts `command`, adds the round `last`, drains the job, and checks all output.
    #[track_caller]
    pub fn conclude(&self, command: &mut Command, last: u64) -> Ended {
        let job = command.arg("--drain").start();
        self.sell(last);
        self.wait_for_round(last, &job);
        let ended = stop(job);
        self.assert_holds("totals", &totals(0..=last));
        ended
    }
}
