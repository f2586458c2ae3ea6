//! Checkpoints on disk: damage, lack of room, and what is kept and deleted. Also the memory limit.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::durable::{Home, JOB};
use crate::process::{Launch, wait_until};
use crate::sales::{SALES, savepoint_in, stop, totals};

/// Every checkpoint writes the whole state, which for one worker is one file.
const FULL: &str = "-Dexecution.checkpointing.incremental=false";

const NO_RESTARTS: &str = "-Drestart-strategy.type=none";

fn entry(home: &Home, number: u64) -> PathBuf {
    home.path(&format!("{JOB}/chk-{number:010}"))
}

/// The files in `data` beside a manifest that it names.
fn files_of(home: &Home, manifest: &Path) -> Vec<PathBuf> {
    let (bytes, data) = (fs::read(manifest).unwrap(), manifest.with_file_name("data"));
    // MessagePack puts a short text's length before it.
    let is_named = |name: &&String| {
        let text = [&[0xa0 + name.len() as u8], name.as_bytes()].concat();
        bytes.windows(text.len()).any(|window| window == text)
    };
    home.names(&data).iter().filter(is_named).map(|name| data.join(name)).collect()
}

/// Flips a bit of `file`, cuts it short and empties it. Each time `command` must name it and fail.
#[track_caller]
fn assert_damage_is_named(file: &Path, mut command: Command) {
    let whole = fs::read(file).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&flipped[..], &whole[..whole.len() - 1], &[]] {
        fs::write(file, damaged).unwrap();
        command.run().failed_with(&format!("{} is damaged", file.display()));
    }
    fs::write(file, whole).unwrap();
}

/// Runs `command` while `files` are away. It must fail with `message`.
#[track_caller]
fn assert_loss_is_named(files: &[PathBuf], mut command: Command, message: &str) {
    let contents: Vec<_> = files.iter().map(|file| fs::read(file).unwrap()).collect();
    files.iter().for_each(|file| fs::remove_file(file).unwrap());
    command.run().failed_with(message);
    files.iter().zip(contents).for_each(|(file, bytes)| fs::write(file, bytes).unwrap());
}

#[test]
fn a_damaged_checkpoint_is_named_and_nothing_runs_until_it_is_repaired() {
    let home = Home::with_sales();
    home.begin(home.start(SALES, 1).arg(FULL)).kill();
    home.sell(2);
    // The kill may have come before the previous checkpoint was deleted.
    let manifests: Vec<_> = home.entries(JOB)[1..].iter().map(|&n| entry(&home, n)).collect();
    let newest = manifests.last().unwrap();
    let (data, resume) = (files_of(&home, newest), || home.resume(SALES, 2));

    let lost = format!("{} had a checkpoint, which is missing", home.path(JOB).display());
    assert_loss_is_named(&manifests, resume(), &lost);
    assert_damage_is_named(newest, resume());
    assert_damage_is_named(&data[0], resume());
    assert_loss_is_named(&data[..1], resume(), &format!("{} is missing", data[0].display()));

    assert_eq!(home.committed("totals").len(), totals(0..=0).len());
    home.conclude(&mut resume(), 2);
}

#[test]
fn a_damaged_savepoint_is_named_and_nothing_runs_until_it_is_repaired() {
    let home = Home::with_sales();
    let ended = stop(home.begin(&mut home.start(SALES, 1)));
    home.sell(2);
    let savepoint = savepoint_in(&ended.stderr);
    let manifest = [Path::new(savepoint).join("_metadata")];
    let data = files_of(&home, &manifest[0]);
    let by_path = || {
        let mut command = home.bare(SALES, 2);
        command.arg(format!("-Dexecution.state-recovery.path={savepoint}"));
        command
    };
    let commands: [&dyn Fn() -> Command; 2] = [&by_path, &|| home.resume(SALES, 2)];
    for command in commands {
        assert_damage_is_named(&manifest[0], command());
        assert_damage_is_named(&data[0], command());
        let lost = format!("there is no savepoint or checkpoint at {savepoint}");
        assert_loss_is_named(&manifest, command(), &lost);
        assert_loss_is_named(&data[..1], command(), &format!("{} is missing", data[0].display()));
    }
    home.assert_holds("totals", &totals(0..=0));
    home.conclude(&mut home.resume(SALES, 2), 2);
}

/// Lets no file grow beyond `bytes`, as if the disk were full.
fn limit_files(command: &mut Command, bytes: libc::rlim_t) -> &mut Command {
    let limit = move || {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the pointers are to a live local, and ignoring a signal installs no handler.
        let status = unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit);
            limit.rlim_cur = bytes;
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit)
        };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    };
    // SAFETY: the closure only makes system calls, so it may run between fork and exec.
    unsafe { command.pre_exec(limit) }
}

/// A round's output fits into a file of this size, and its state does not.
const TOO_LITTLE: libc::rlim_t = 16 << 10;

#[test]
fn a_full_disk_fails_the_checkpoint_and_loses_nothing() {
    let home = Home::with_sales();
    home.begin(&mut home.start(SALES, 1)).kill();
    home.sell(2);
    let tolerant = "-Dexecution.checkpointing.tolerable-failed-checkpoints=2";
    let ended = limit_files(&mut home.resume(SALES, 1), TOO_LITTLE)
        .args([FULL, NO_RESTARTS, tolerant])
        .run()
        .failed_with("error: checkpoint ");
    assert_eq!(ended.stderr.matches("failed: cannot write").count(), 3, "{}", ended.stderr);
    // With no room at all, not even the run's first entry can be written.
    limit_files(&mut home.resume(SALES, 1), 0).arg(NO_RESTARTS).run().failed_with("cannot write");
    assert_eq!(home.committed("totals").len(), totals(0..=0).len());
    home.conclude(&mut home.resume(SALES, 2), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn the_first_checkpoint_after_a_full_disk_commits_what_the_failed_ones_held() {
    let home = Home::with_sales();
    let tolerant = "-Dexecution.checkpointing.tolerable-failed-checkpoints=1000000";
    let job = limit_files(&mut home.start(SALES, 1), TOO_LITTLE).args([FULL, tolerant]).start();
    wait_until(|| !home.names("totals").is_empty(), || job.stderr.text());
    let failures = |text: &str| text.matches("failed: cannot write").count();
    let before = failures(&job.stderr.text());
    job.stderr.wait_until(|text| failures(text) >= before + 3);
    assert!(home.committed("totals").is_empty());

    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointers are null or to a live local. The child is not reaped, so the id is its own.
    let status = unsafe {
        libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit);
        libc::prlimit(job.id(), libc::RLIMIT_FSIZE, &limit, std::ptr::null_mut())
    };
    assert_eq!(status, 0);
    home.wait_for_round(1, &job);
    assert!(!job.kill().stderr.contains("restarts"));
    home.conclude(&mut home.resume(SALES, 2), 2);
}

#[test]
fn clean_up_leaves_the_retained_checkpoints_and_only_their_files() {
    let home = Home::with_sales();
    let job = home.begin(home.start(SALES, 1).arg("-Dexecution.checkpointing.num-retained=4"));
    home.sell(2);
    home.wait_for_round(2, &job);
    let enough = home.last_entry(JOB) + 4;
    wait_until(|| home.last_entry(JOB) >= enough, || job.stderr.text());
    stop(job);

    let last = home.last_entry(JOB);
    assert_eq!(home.entries(JOB), [1, last - 3, last - 2, last - 1, last]);
    let mut named: Vec<_> =
        (last - 3..last).flat_map(|n| files_of(&home, &entry(&home, n))).collect();
    named.sort();
    named.dedup();
    assert_eq!(home.names(format!("{JOB}/data")).len(), named.len());
    let oldest = format!("-Dexecution.state-recovery.path={}", entry(&home, last - 3).display());
    home.conclude(home.start(SALES, 2).arg(oldest), 3);
}

#[test]
fn the_retention_setting_decides_what_a_cancelled_or_failed_job_leaves() {
    for (retention, resumes, is_cancelled, is_kept) in [
        ("RETAIN_ON_CANCELLATION", false, true, true),
        ("DELETE_ON_CANCELLATION", false, true, false),
        ("DELETE_ON_CANCELLATION", false, false, true),
        ("DELETE_ON_CANCELLATION", true, true, true),
        ("NO_EXTERNALIZED_CHECKPOINTS", false, false, false),
        ("NO_EXTERNALIZED_CHECKPOINTS", true, false, true),
    ] {
        let home = Home::with_sales();
        let mut command = if resumes { home.resume(SALES, 1) } else { home.start(SALES, 1) };
        let job = home.begin(command.args([
            &format!("-Dexecution.checkpointing.externalized-checkpoint-retention={retention}"),
            &format!("-Drestart-strategy.fixed-delay.attempts={}", u8::from(is_cancelled)),
            "-Drestart-strategy.fixed-delay.delay=1h",
            "-Drestart-strategy.type=fixed-delay",
        ]));
        home.sell_badly(2);
        if is_cancelled {
            // A job that waits for its restart can take no savepoint, so one signal cancels it.
            job.stderr.wait_for("restarts in");
            job.interrupt();
        } else {
            job.finish().failed_with("cannot read 'x'");
        }
        home.sell(2);
        if is_kept {
            home.conclude(&mut home.resume(SALES, 1), 2);
        } else {
            assert_eq!(home.names(format!("{JOB}/data")), [""; 0]);
            home.resume(SALES, 1).run().failed_with("were deleted");
            let new = home.start("SELECT 1", 1).run().succeeded();
            assert!(!new.stderr.contains("unfinished"), "{}", new.stderr);
        }
    }
}

/// Keeps 60 MB of keys within a limit that leaves 32 MB for state.
fn outgrow_memory(home: &Home, backend: &str) -> Command {
    let script = "
        CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000',
            'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '6000');
        SELECT COUNT(*) FROM t GROUP BY CONCAT(REPEAT('x', 10000), CAST(n AS STRING))";
    let mut command = home.bare(script, 1);
    command.arg("-Dtaskmanager.memory.process.size=160m");
    command.arg(format!("-Dstate.backend.type={backend}"));
    command
}

#[test]
fn state_beyond_the_memory_limit_fails_on_hashmap() {
    outgrow_memory(&Home::new(), "hashmap")
        .run()
        .failed_with("has outgrown 'taskmanager.memory.process.size'")
        .said("'rocksdb'");
}

#[cfg(feature = "rocksdb")]
#[test]
fn state_beyond_the_memory_limit_goes_to_rocksdb_whose_files_go_with_the_job() {
    let home = Home::new();
    let ended = outgrow_memory(&home, "rocksdb").run().succeeded();
    assert_eq!(crate::changelog::rows(&ended.stdout), ["1"; 6000]);
    assert_eq!(home.names(""), [""; 0]);
}

#[cfg(not(feature = "rocksdb"))]
#[test]
fn a_build_without_rocksdb_says_how_to_get_it() {
    outgrow_memory(&Home::new(), "rocksdb")
        .run()
        .failed_with("this build of Tidelink has no RocksDB")
        .said("--features rocksdb");
}
