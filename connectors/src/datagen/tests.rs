use tidelink_table::SqlType::{
    self, BigInt, Char, Date, Decimal, Double, Int, Time, Timestamp, TinyInt, VarChar,
};

use super::*;
use crate::testing::{TestTable, array, assert_mentions, map, row};

fn open(table: &TestTable, split: u32, splits: u32) -> Box<dyn SplitReader<Changes>> {
    restore(table, split, splits, None)
}

fn restore(
    table: &TestTable,
    split: u32,
    splits: u32,
    position: Option<&[u8]>,
) -> Box<dyn SplitReader<Changes>> {
    let Source::Polled(source) = table.source(&Datagen).unwrap() else {
        panic!("datagen is polled")
    };
    source.open(split, splits, position).unwrap()
}

/// The rows that are due at `now`, and when more are, unless the split has ended.
fn drain(
    table: &TestTable,
    reader: &mut dyn SplitReader<Changes>,
    now: Millis,
) -> (Vec<String>, Option<Millis>) {
    let mut rows = Vec::new();
    loop {
        match reader.poll(now, usize::MAX).unwrap() {
            Poll::Records(batch) => {
                let shown = table.show(&batch);
                assert!((1..=4096).contains(&shown.len()));
                rows.extend(shown);
            }
            Poll::PendingUntil(next) => return (rows, Some(next)),
            _ => return (rows, None),
        }
    }
}

fn sample(table: &TestTable) -> Vec<String> {
    let table = table.with("number-of-rows", "500");
    drain(&table, open(&table, 0, 1).as_mut(), 86_405_000).0
}

/// The distinct rows, sorted as text.
fn distinct(table: &TestTable) -> Vec<String> {
    sample(table).into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn sequence(table: &TestTable, column: char, start: &str, end: &str) -> TestTable {
    let key = |option| format!("fields.{column}.{option}");
    table.with(&key("kind"), "sequence").with(&key("start"), start).with(&key("end"), end)
}

#[test]
fn the_shortest_sequence_ends_the_table() {
    let table = TestTable::new(&[BigInt, SqlType::STRING]);
    let table = sequence(&sequence(&table, 'a', "-1", "9223372036854775807"), 'b', "5", "9");
    let split = |table: &TestTable, split| drain(table, open(table, split, 2).as_mut(), 0);
    assert_eq!(split(&table, 0), (vec!["-1, 5".into(), "1, 7".into(), "3, 9".into()], None));
    assert_eq!(split(&table.reading(&[0]), 1), (vec!["0".into(), "2".into()], None));
}

#[test]
fn splits_share_the_rate() {
    let table = TestTable::new(&[Int]).with("rows-per-second", "4");
    let mut second = open(&table, 1, 2);
    let mut count = |now| {
        let (rows, next) = drain(&table, second.as_mut(), now);
        (rows.len(), next)
    };
    assert_eq!(count(1000), (0, Some(1250)));
    assert_eq!(count(1250), (1, Some(1750)));
    assert_eq!(count(11_250), (20, Some(11_750)));
}

#[test]
fn a_bounded_table_gives_its_first_second_at_once() {
    let table = TestTable::new(&[Int]).with("number-of-rows", "15000");
    let mut reader = open(&table, 0, 1);
    let (rows, next) = drain(&table, reader.as_mut(), 0);
    assert_eq!((rows.len(), next), (10_000, Some(MIN_PAUSE)));
    let (rows, next) = drain(&table, reader.as_mut(), 500);
    assert_eq!((rows.len(), next), (5000, None));
}

#[test]
fn random_values_follow_their_options() {
    let of = |ty: SqlType, options: &[(&str, &str)]| {
        let table = TestTable::new(&[ty]);
        distinct(
            &options
                .iter()
                .fold(table, |table, (key, value)| table.with(&format!("fields.a.{key}"), value)),
        )
    };
    assert_eq!(of(TinyInt, &[("min", "126"), ("null-rate", "0.5")]), ["126", "127", "null"]);
    assert_eq!(of(Decimal(3, 1), &[("min", "99.8")]), ["99.8", "99.9"]);
    assert_eq!(of(Double, &[("min", "-2.5"), ("max", "-2.5")]), ["-2.5"]);
    assert_eq!(of(Char(1), &[]).concat(), "0123456789abcdef");
    assert_eq!(of(SqlType::STRING, &[])[0].len(), 100);
    let lengths: Vec<_> =
        of(VarChar(9), &[("length", "2"), ("var-len", "true")]).iter().map(String::len).collect();
    assert_eq!((lengths.iter().min(), lengths.iter().max()), (Some(&1), Some(&2)));
    assert_eq!(
        of(Timestamp(6), &[("max-past", "1 ms")]),
        ["1970-01-02T00:00:04.999", "1970-01-02T00:00:05"]
    );
    assert_eq!(of(row(&[Date, Time(0)]), &[]), ["+I[1970-01-02, 00:00:05]"]);
    assert_eq!(
        of(array(Int), &[("length", "2"), ("element.min", "7"), ("element.max", "7")]),
        ["[7, 7]"]
    );
    assert_eq!(
        of(map(Int, Int), &[("key.min", "1"), ("key.max", "1"), ("value.null-rate", "1")]),
        ["{1=null}"]
    );
}

#[test]
fn runs_repeat_whichever_columns_are_read() {
    let table = TestTable::new(&[BigInt, BigInt]);
    let (first, second) = (sample(&table.reading(&[0])), sample(&table.reading(&[1])));
    assert_ne!(first, second);
    let both: Vec<_> = first.iter().zip(second).map(|(a, b)| format!("{a}, {b}")).collect();
    assert_eq!(sample(&table), both);
}

#[test]
fn rows_depend_only_on_their_number() {
    let table = TestTable::new(&[BigInt, VarChar(5)]).with("number-of-rows", "500");
    let all = sample(&table);
    let mut reader = open(&table, 1, 3);
    let Poll::Records(first) = reader.poll(0, 7).unwrap() else { panic!("rows are due") };
    let rest = drain(&table, restore(&table, 1, 3, Some(&reader.position())).as_mut(), 0).0;
    assert_eq!(
        [table.show(&first), rest].concat(),
        Vec::from_iter(all.into_iter().skip(1).step_by(3))
    );
}

#[test]
fn a_restored_reader_goes_on_at_the_rate() {
    let table = TestTable::new(&[Int]).with("rows-per-second", "10");
    let mut reader = restore(&table, 0, 1, Some(&5000_u64.to_le_bytes()));
    assert_eq!(drain(&table, reader.as_mut(), 7).0.len(), 1);
    assert_eq!(drain(&table, reader.as_mut(), 1007).0.len(), 10);
}

#[test]
fn refuses_options_that_make_no_sense() {
    let table = TestTable::new(&[TinyInt, SqlType::STRING]);
    for (table, cause) in [
        (
            table.with("fields.a.min", "5").with("fields.a.max", "4"),
            "must not exceed 'fields.a.max'",
        ),
        (table.with("fields.a.max", "128"), "from -128 to 127"),
        (table.with("fields.a.kind", "sequence"), "'fields.a.start' is required"),
        (table.with("fields.a.length", "3"), "'fields.a.length' is not supported"),
        (table.with("fields.b.length", "2000000000"), "longer than 64 MiB"),
        (table.with("rows-per-second", "0"), "'rows-per-second' must be"),
    ] {
        assert_mentions(&table.source(&Datagen).err().unwrap().to_string(), &[cause]);
    }
}
