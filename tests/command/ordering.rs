//! Top-N, `OVER` and `ORDER BY` at sizes that make them pause, and what they refuse.

use crate::changelog::{appended, retracted};
use crate::process::{Ended, Launch, csv, sql};

/// Inserts `query` into a table of two numbers. It reads `t`, whose `n` counts up to `rows` while `ts`
/// counts down, so that no row is due before the end.
fn run(rows: u32, query: &str) -> Ended {
    sql(&format!(
        "CREATE TABLE t (n BIGINT, ts AS TO_TIMESTAMP_LTZ(1000000 - n, 3),
           WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE) WITH ('connector' = 'datagen',
           'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '{rows}',
           'rows-per-second' = '1000000', 'scan.parallelism' = '1');
         CREATE TABLE pairs (a BIGINT, b BIGINT) WITH ('connector' = 'print');
         INSERT INTO pairs {query}"
    ))
    .run()
}

#[test]
fn a_top_n_that_changes_with_every_row_loses_none() {
    let top = "SELECT n FROM t ORDER BY n DESC LIMIT 400";
    let ended = run(1500, &format!("SELECT FIRST_VALUE(n), SUM(n) FROM ({top})")).succeeded();
    assert_eq!(
        retracted(&ended.stdout).unwrap(),
        [format!("1101, {}", (1101..=1500).sum::<u32>())]
    );
}

#[test]
fn many_rows_that_come_due_at_once_stay_in_order() {
    let query = "SELECT n, SUM(n) OVER (ORDER BY ts ROWS 1 PRECEDING) FROM t ORDER BY ts";
    let ended = run(20_000, query).succeeded();
    let row = |n: u32| format!("{n}, {}", if n == 20_000 { n } else { 2 * n + 1 });
    assert!(appended(&ended.stdout).unwrap().into_iter().eq((1..=20_000).rev().map(row)));
}

#[test]
fn mistakes_are_named() {
    for (query, message) in [
        ("SELECT n, n FROM t ORDER BY 3 LIMIT 1", "ORDER BY 3 needs a position from 1 to 2"),
        ("SELECT n, n FROM t LIMIT -1", "LIMIT needs a constant whole number"),
        ("SELECT n, n FROM t OFFSET 1 ROWS", "OFFSET needs LIMIT or FETCH"),
        ("SELECT DISTINCT n, n FROM t ORDER BY ts LIMIT 1", "only what is selected"),
        ("SELECT n, SUM(n) OVER w FROM t", "unknown window `w`"),
        ("SELECT n, SUM(n) OVER w FROM t WINDOW w AS (w ORDER BY ts)", "unknown window `w`"),
        (
            "SELECT n, SUM(n) OVER (w ROWS 1 PRECEDING) FROM t WINDOW w AS (ORDER BY ts)",
            "named window",
        ),
        (
            "SELECT n, SUM(LAG(n) OVER (ORDER BY ts)) OVER (ORDER BY ts) FROM t",
            "inside another OVER",
        ),
        ("SELECT n, LAG(n, n) OVER (ORDER BY ts) FROM t", "the offset of LAG needs a constant"),
        ("SELECT n, NTILE(2) OVER (ORDER BY ts) FROM t", "NTILE with OVER"),
        ("SELECT n, ROW_NUMBER() OVER (ORDER BY n DESC) FROM t", "needs a constant upper limit"),
        ("SELECT /*+ STATE_TTL('t' = 'soon') */ n, COUNT(*) FROM t GROUP BY n", "soon"),
    ] {
        run(1, query).failed_with(message);
    }
}

#[test]
fn a_sink_that_only_appends_names_what_updates() {
    for (query, cause) in [
        ("SELECT n FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY n) <= 2", "Top-N"),
        (
            "SELECT n FROM t QUALIFY ROW_NUMBER() OVER (ORDER BY PROCTIME() DESC) = 1",
            "deduplication",
        ),
        ("SELECT n FROM t ORDER BY n LIMIT 2", "LIMIT"),
        ("SELECT SUM(n) OVER (ORDER BY n) FROM t", "OVER by an ordinary column"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let script = format!(
            "CREATE VIEW t (n) AS VALUES (1); CREATE TABLE numbers (n INT) WITH ({});
             INSERT INTO numbers {query}",
            csv(folder.path())
        );
        sql(&script).run().failed_with(&format!("the query's {cause} updates its rows"));
    }
}
