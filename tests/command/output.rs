//! `--output`.

use crate::process::{Launch, sql};

const ROWS: &str = "SELECT * FROM (VALUES (1, 'a,b'), (2, CAST(NULL AS STRING))) AS t (n, text)";

fn output(format: &str, query: &str) -> String {
    sql(query).args(["--output", format]).run().succeeded().stdout
}

#[test]
fn rows_come_as_a_table_csv_or_json() {
    assert!(output("table", ROWS).starts_with(" n | text\n---+------\n 1 | a,b\n"));
    assert_eq!(output("csv", ROWS), "n,text\n1,\"a,b\"\n2,\n");
    assert_eq!(output("json", ROWS), "{\"n\":1,\"text\":\"a,b\"}\n{\"n\":2,\"text\":null}\n");
    assert_eq!(output("csv", &format!("{ROWS} WHERE n > 2")), "n,text\n");
}

#[test]
fn updates_say_what_each_line_does() {
    let count = format!("SELECT COUNT(*) AS total FROM ({ROWS} WHERE n = 1)");
    assert_eq!(output("csv", &count), "op,total\n+I,1\n");
    assert_eq!(output("json", &count), "{\"before\":null,\"after\":{\"total\":1},\"op\":\"c\"}\n");
}
