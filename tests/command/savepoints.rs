//! Signals that take savepoints, and which jobs a savepoint fits.

use std::fs;
use std::io::{self, Read};

use crate::durable::{BACKENDS, Home, JOB};
use crate::process::{Launch, wait_until};
use crate::sales::{SALES, savepoint_in, stop, totals};

/// A home whose job was stopped with round 1 open, and the setting that restores it.
fn stopped() -> (Home, String) {
    let home = Home::with_sales();
    let ended = stop(home.begin(&mut home.start(SALES, 2)));
    (home, format!("-Dexecution.state-recovery.path={}", savepoint_in(&ended.stderr)))
}

#[test]
fn sigterm_and_ctrl_c_stop_with_a_savepoint_and_commit_what_it_covers() {
    // No file rolls, so only the stop can commit.
    let script = SALES.replace("'4 kb'", "'1 gb'").replace("'1 ms'", "'1 h'");
    for signal in [libc::SIGTERM, libc::SIGINT] {
        let home = Home::with_sales();
        let job = home.start(&script, 2).start();
        wait_until(|| !home.names("totals").is_empty(), || job.stderr.text());
        assert!(home.committed("totals").is_empty());
        job.signal(signal);
        let ended = job.finish().succeeded().said("totals: stopped after");
        let savepoint = savepoint_in(&ended.stderr);
        assert!(savepoint.starts_with(home.path("state/savepoints").to_str().unwrap()));
        assert!(home.names(savepoint).contains(&"_metadata".to_owned()));
        home.assert_holds("totals", &totals(0..=0));
    }
}

#[test]
fn drain_fires_the_open_windows_first() {
    let home = Home::with_sales();
    stop(home.begin(home.start(SALES, 2).arg("--drain")));
    home.assert_holds("totals", &totals(0..=1));
}

#[test]
fn a_second_signal_cancels_a_stop_that_hangs() {
    let script = "
        CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1');
        SELECT n, REPEAT('x', 1000000) FROM t";
    let (home, (mut output, writer)) = (Home::new(), io::pipe().unwrap());
    let job = home.start(script, 1).stdout(writer).start();
    // The rest of the row does not fit into the pipe, so no barrier passes the sink.
    output.read_exact(&mut [0]).unwrap();
    job.signal(libc::SIGTERM);
    job.stderr.wait_for("a second signal cancels the job");
    job.signal(libc::SIGINT);
    job.finish().exited_with(143).said("cancelled after");
}

#[test]
fn sigusr1_takes_a_savepoint_that_commits_nothing() {
    let home = Home::with_sales();
    let job = home.start(SALES, 1).arg("-Dexecution.checkpointing.interval=1h").start();
    wait_until(|| !home.names("totals").is_empty(), || job.stderr.text());
    // The second shows that the job goes on, and that the first is over.
    for count in [1, 2] {
        job.signal(libc::SIGUSR1);
        job.stderr.wait_until(|text| text.matches("savepoint: ").count() == count);
    }
    let killed = job.kill();
    assert!(home.committed("totals").is_empty());
    let path = format!("-Dexecution.state-recovery.path={}", savepoint_in(&killed.stderr));
    home.conclude(home.start(SALES, 2).arg(path), 2).said(" 2,000 rows read");
}

#[test]
fn sigusr1_without_a_folder_says_so_and_the_job_goes_on() {
    let home = Home::with_sales();
    let job = home.begin(home.bare(SALES, 1).arg("-Dexecution.checkpointing.interval=20ms"));
    job.signal(libc::SIGUSR1);
    job.stderr.wait_for("no savepoint: the job has no folder for savepoints");
    home.sell(2);
    home.wait_for_round(2, &job);
    job.interrupt();
}

#[test]
fn a_moved_savepoint_restores_on_the_other_backend_at_another_worker_count() {
    let layouts = BACKENDS.iter().zip(BACKENDS.iter().rev()).zip([(1, 3), (3, 2)]);
    for ((from, to), (before, after)) in layouts {
        let home = Home::with_sales();
        let backend = |name| format!("-Dstate.backend.type={name}");
        let ended = stop(home.begin(home.start(SALES, before).arg(backend(from))));
        fs::rename(savepoint_in(&ended.stderr), home.path("moved")).unwrap();
        fs::remove_dir_all(home.path("state")).unwrap();
        let settings = [backend(to), "-Dexecution.state-recovery.path=moved".to_owned()];
        home.conclude(home.start(SALES, after).args(settings), 2).said(" 2,000 rows read");
    }
}

#[test]
fn state_that_no_operator_claims_is_an_error_unless_allowed() {
    let ((home, path), other) = (stopped(), SALES.replace("'10' SECOND", "'5' SECOND"));
    let allow = "execution.state-recovery.ignore-unclaimed-state";
    home.start(&other, 2).arg(&path).run().failed_with("which this job does not have").said(allow);

    let job = home.start(&other, 2).args([path, format!("-D{allow}=true")]).start();
    home.sell(2);
    home.sell(3);
    home.wait_for_round(2, &job);
    stop(job);
    // The source kept its position, and round 1 went with the old window's state.
    home.assert_holds("totals", &[totals(0..=0), totals(2..=2)].concat());
}

#[test]
fn a_changed_aggregate_is_refused() {
    let (home, path) = stopped();
    home.start(&SALES.replace("SUM(", "MAX("), 2)
        .arg(path)
        .run()
        .failed_with("does not fit this job")
        .said("SUM(amount)")
        .said("MAX(amount)");
}

#[test]
fn the_maximum_parallelism_cannot_change() {
    let (home, path) = stopped();
    let mut command = home.start(SALES, 2);
    command.args([&path, "-Dpipeline.max-parallelism=64"]);
    command.run().failed_with("the maximum parallelism 128");
}

#[test]
fn the_keys_of_flink_1_work_as_well() {
    let home = Home::with_sales();
    let command = |script: &str| {
        let mut command = home.bare(script, 2);
        command.args([
            "-Dexecution.checkpointing.interval=20ms",
            "-Dstate.checkpoint-storage=filesystem",
            "-Dstate.checkpoints.dir=state",
            "-Dstate.checkpoints.num-retained=2",
            "-Dstate.savepoints.dir=saved",
            "-Dstate.backend=hashmap",
            "-Dstate.backend.incremental=false",
            "-Drestart-strategy=none",
        ]);
        command
    };
    let ended = stop(home.begin(&mut command(SALES)));
    assert!(!ended.stderr.contains("without effect"), "{}", ended.stderr);
    let savepoint = savepoint_in(&ended.stderr);
    assert!(savepoint.starts_with(home.path("saved").to_str().unwrap()), "{savepoint}");
    assert_eq!(home.entries(JOB).len(), 1 + 2);

    home.sell_badly(2);
    let failed = command(&SALES.replace("'10' SECOND", "'5' SECOND"))
        .arg(format!("-Dexecution.savepoint.path={savepoint}"))
        .arg("-Dexecution.savepoint.ignore-unclaimed-state=true")
        .run()
        .said(&format!("restoring {savepoint}"))
        .failed_with("cannot read 'x'");
    assert!(!failed.stderr.contains("restarts"), "{}", failed.stderr);
}
