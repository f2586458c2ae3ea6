use std::collections::BTreeMap;

use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Person {
    name: String,
    city: Option<String>,
}

#[track_caller]
fn assert_fails<T>(format: &Format<T>, content: impl AsRef<[u8]>, parts: &[&str])
where
    T: std::fmt::Debug + PartialEq + 'static,
{
    assert_mentions(&read(format, content).unwrap_err(), parts);
}

#[test]
fn untidy_files_read_like_clean_ones() {
    let bids = [bid(1, "a", Some(2.5)), bid(2, "b", None)];
    let json = "{\"id\":1,\"note\":\"a\",\"price\":2.5}\n{\"id\":2,\"note\":\"b\"}\n";
    let samples = [
        (Format::<Bid>::csv(), "1,a,2.5\n2,\"b\",\n"),
        (with_header(), "price,other,id,note\n2.5,x,1,a\n,y,2,\"b\"\n"),
        (Format::json(), json),
    ];
    for (format, clean) in samples {
        for content in [
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.trim_end().to_owned(),
            format!("\n \r\n{}", clean.replace('\n', "\n\n \t\n")),
        ] {
            assert_eq!(read(&format, &content).unwrap(), bids, "{content:?}");
        }
        for content in ["", "\u{feff}", "\r\n\n"] {
            assert_eq!(read(&format, content).unwrap(), []);
        }
    }
    assert_eq!(read(&Format::lines(), "\u{feff}a\r\n\n b").unwrap(), ["a", "", " b"]);
}

#[test]
fn csv_names_the_line_and_the_column() {
    let (plain, named) = (Format::<Bid>::csv(), with_header::<Bid>());
    assert_fails(&plain, "1,\"a\nb\",\nx,a,\n", &["data, line 3: column 1", "'x' as i64"]);
    assert_fails(&named, "id,note,price\n1,a,$2\n", &["line 2: column 3 (`price`)", "'$2'"]);
    assert_fails(&plain, b"1,a,\n2,\xe9,\n", &["line 2: column 2", "UTF-8"]);
    assert_fails(&plain, "1,a\n", &["line 1", "column 3 is missing"]);
    assert_fails(&plain, "1,a,2,\n", &["ends in a delimiter"]);
    assert_fails(&plain, ",a,2\n", &["column 1", "must be an `Option`"]);
    assert_fails(&plain, "1,a,2\n,,\n", &["line 2", "all empty"]);
    assert_fails(&plain, "1,a,2,3\n", &["expected 3 fields", "found 4"]);
    assert_fails(&named, "id,note,price\n1,a\n", &["line 2", "expected 3 fields", "found 2"]);
    assert_fails(&named, "id,price\n1,2\n", &["no column `note`"]);
    assert_fails(&plain, "1,a,\n2,\"b,\n3,c,\n", &["line 2: column 2", "never closed"]);
    assert_fails(&plain, "1,\"a,\n2,\"b\",\n", &["line 1: column 2", "follows the closing quote"]);
}

#[test]
fn csv_of_strings_is_not_misread() {
    let (plain, named) = (Format::<Person>::csv(), with_header::<Person>());
    assert_fails(&plain, "\nName,City\nAda,London\n", &["line 2", "CsvOptions::header"]);
    assert_fails(&plain, "Ada;London\n", &["delimiter(b';')"]);
    assert_fails(&plain, "\"Ada\"\t\"London\"\n", &["delimiter(b'\\t')"]);
    assert_fails(&named, "name;city\nAda;London\n", &["line 1", "delimiter(b';')"]);
    assert_fails(&named, "Ada,London\n", &["names none of the fields `name`, `city`"]);
    assert_fails(&named, "name, City\nAda,London\n", &["' City' but no `city`"]);
    assert_fails(&named, "name,name\na,b\n", &["two columns"]);
    assert_fails(&named, "name,city\na,b\nname,city\n", &["line 3", "comes again"]);
    assert_fails(&Format::<(String, u8)>::csv(), "who,age\nAda,36\n", &["CsvOptions::header"]);
    let quote = Format::<Person>::csv_with(CsvOptions::default().delimiter(b'"'));
    assert_fails(&quote, "a", &["cannot be the delimiter"]);
}

#[test]
fn csv_fills_types_of_many_shapes() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Side {
        Buy,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Endless(Option<Box<Endless>>);

    let nested = Format::<((Side, bool), char, Vec<u8>)>::csv();
    assert_eq!(read(&nested, "Buy,TRUE,é, 1,2").unwrap(), [((Side::Buy, true), 'é', vec![1, 2])]);
    assert_fails(&nested, "Sell,true,x", &["column 1", "unknown variant `Sell`"]);
    assert_eq!(
        read(&Format::<String>::csv(), "\"\"\n\n \n\u{feff}").unwrap(),
        ["", " ", "\u{feff}"]
    );
    assert_eq!(read(&with_header::<(u8, u8)>(), "a,b\n1,2").unwrap(), [(1, 2)]);
    let maps = read(&with_header::<BTreeMap<String, u8>>(), "a,b\n1,2").unwrap();
    assert_eq!(maps, [BTreeMap::from([("a".to_owned(), 1), ("b".to_owned(), 2)])]);
    assert_fails(&Format::<Endless>::csv(), "x", &["nested over 128"]);
}

#[test]
fn json_and_lines_name_the_line() {
    let json = Format::<Bid>::json();
    assert_fails(&json, "\n{\"id\":\"é\"}\n", &["data, line 2: column 9", "expected i64"]);
    assert_fails(&json, "{\n\"id\":1}\n", &["line 1", "a line of its own"]);
    assert_fails(&json, "{\"id\":1}", &["missing field `note`"]);
    assert_fails(&Format::<serde_json::Value>::json(), "[".repeat(500), &["recursion limit"]);
    assert_fails(&Format::lines(), b"a\n\xff\n", &["data, line 2", "UTF-8"]);
}

fn bids() -> impl Strategy<Value = Vec<Bid>> {
    let price = proptest::option::of(proptest::num::f64::NORMAL);
    let note = proptest::collection::vec(
        proptest::sample::select(&['1', ',', '"', '\n', '\r', 'é'][..]),
        0..8,
    );
    let one = (any::<i64>(), note, price);
    proptest::collection::vec(
        one.prop_map(|(id, note, price)| bid(id, &String::from_iter(note), price)),
        0..8,
    )
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn what_is_written_reads_back_in_any_chunks(bids in bids(), step in 1..50usize) {
        let tabs = Format::csv_with(CsvOptions::default().delimiter(b'\t'));
        for format in [Format::csv(), with_header(), tabs, Format::json()] {
            let folder = files::written(&format, &bids);
            prop_assert_eq!(&read_path(folder.path(), &format, step).unwrap(), &bids);
        }
        let lines: Vec<_> = bids.iter().map(|bid| bid.note.replace(['\r', '\n'], "")).collect();
        let folder = files::written(&Format::lines(), &lines);
        prop_assert_eq!(read_path(folder.path(), &Format::lines(), step).unwrap(), lines);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_bytes_give_the_same_outcome_in_any_chunks(
        bytes in proptest::collection::vec(proptest::sample::select(&b"aa11,,\"\"\n\n\r \xff"[..]), 0..16)
    ) {
        let _ = read(&Format::<Vec<String>>::csv(), &bytes);
        let _ = read(&with_header::<Vec<String>>(), &bytes);
        let _ = read(&Format::<serde_json::Value>::json(), &bytes);
        let _ = read(&Format::lines(), &bytes);
    }
}
