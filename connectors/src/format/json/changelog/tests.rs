use tidelink_table::SqlType::{self, Int};

use crate::testing::{TestTable, assert_mentions};

fn table(format: &str) -> TestTable {
    TestTable::new(&[Int, SqlType::STRING]).with("format", format)
}

#[test]
fn each_row_of_a_canal_update_has_its_own_changed_fields() {
    let event = r#"{"type":"UPDATE","data":[{"a":1,"b":"x"},{"a":2,"b":"y"}],"old":[{"a":null},{"b":"w"}]}"#;
    assert_eq!(table("canal-json").rows(event), ["null, x", "1, x", "2, w", "2, y"]);
    assert_eq!(table("canal-json").reading(&[]).rows(event).len(), 4);
}

#[test]
fn debezium_metadata_goes_with_both_halves_of_an_update() {
    let event = r#"{"op":"u","before":{"a":1},"after":{"a":2},"ts_ms":2000,"source":{"db":"shop","ts_ms":1000}}"#;
    let keys = [
        "source.database",
        "schema",
        "file.name",
        "source.timestamp",
        "source.table",
        "ingestion-timestamp",
    ];
    let table = table("debezium-json").with_metadata(&keys).reading(&[0, 2, 3, 4, 5, 6, 7]);
    let rows = |schema: &str| {
        ["1", "2"].map(|a| {
            format!("{a}, shop, {schema}, data, 1970-01-01T00:00:01Z, null, 1970-01-01T00:00:02Z")
        })
    };
    assert_eq!(table.rows(event), rows("null"));
    let message = format!(r#"{{"schema": {{"type": "struct"}}, "payload": {event}}}"#);
    let wrapped = table.with("debezium-json.schema-include", "true");
    assert_eq!(wrapped.rows(&message), rows(r#"{"type":"struct"}"#));
    assert_mentions(&table.error(&message), &["'debezium-json.schema-include'"]);
    assert_mentions(&wrapped.error(event), &["'debezium-json.schema-include'"]);
}

#[test]
fn canal_metadata_goes_with_each_row() {
    let event = r#"{"type":"INSERT","data":[{"a":1},{"a":2}],"table":"t","pkNames":["a"],"sqlType":{"a":4},"es":1000}"#;
    let keys = ["table", "pk-names", "sql-type", "event-timestamp", "database"];
    let table = table("canal-json").with_metadata(&keys).reading(&[0, 2, 3, 4, 5, 6]);
    let row = |a| format!("{a}, t, [a], {{a=4}}, 1970-01-01T00:00:01Z, null");
    assert_eq!(table.rows(event), [row(1), row(2)]);
}

#[test]
fn a_bad_event_is_blamed_by_its_line() {
    let good = "{\"op\":\"c\",\"after\":{\"a\":1}}\n\n".repeat(50);
    for (bad, cause) in [
        (r#"{"op":"t"}"#, "`op` is 't'"),
        (r#"{"op":"d"}"#, "REPLICA IDENTITY"),
        (r#"{"op":"c","after":{"a":"x"}}"#, "field `after`: field `a`: cannot read 'x' as INT"),
        ("{]", "'debezium-json.ignore-parse-errors'"),
    ] {
        let (table, content) = (table("debezium-json"), format!("{good}{bad}\n{good}"));
        for step in [64, 1 << 20] {
            let error = table.read_in_steps(content.as_bytes(), step).unwrap_err();
            assert_mentions(&error, &["data, line 101: ", cause]);
        }
        assert_eq!(table.with("source.bad-record-policy", "skip").rows(&content).len(), 100);
    }
}
