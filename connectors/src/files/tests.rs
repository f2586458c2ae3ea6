//! Files that are compressed or in another charset.

use std::fs;
use std::io::Write;

use tidelink_runtime::source::{ChunkRange, ChunkedSource};
use tidelink_table::SqlType::{self, Int};

use crate::testing::{TestTable, assert_mentions, read_chunks};
use crate::typed::{FileSource, Format};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn table() -> TestTable {
    TestTable::new(&[Int, SqlType::STRING]).with("format", "csv").with("csv.header", "true")
}

fn text(rows: usize) -> String {
    (0..rows).fold("\u{feff}b,a".to_owned(), |text, n| text + &format!("\r\n\"é\n{n}\",{n}"))
}

#[test]
fn a_compressed_file_reads_like_its_text() {
    for pack in [gzip, zstd] {
        for text in [String::new(), text(0), text(1), text(300), text(300) + "\r"] {
            let (front, back) = text.split_at(text.floor_char_boundary(text.len() / 2));
            let joined = [pack(front), pack(back)].concat();
            for step in [1, 61, 1 << 20] {
                assert_eq!(table().read_in_steps(&joined, step).unwrap(), table().rows(&text));
            }
        }
        assert_mentions(&table().error(pack(&(text(300) + "\nx,y"))), &["data, line 602: "]);
    }
}

#[test]
fn every_cut_and_any_damage_is_named() {
    for (packed, kind) in [(gzip(&text(300)), "gzip"), (zstd(&text(300)), "Zstandard")] {
        for length in (4..packed.len()).step_by(13).chain([packed.len() - 1]) {
            assert_mentions(&table().error(&packed[..length]), &[kind, "cut short"]);
        }
        for at in (30..packed.len()).step_by(13) {
            let mut damaged = packed.clone();
            damaged[at] ^= 0x10;
            match table().read_in_steps(&damaged, 100) {
                // Some bits are padding.
                Ok(rows) => assert_eq!(rows, table().rows(text(300))),
                Err(error) => assert_mentions(&error, &["cannot read 'data'", kind]),
            }
        }
    }
}

#[test]
fn streams_take_turns_and_a_new_reader_finds_its_place() {
    let folder = tempfile::tempdir().unwrap();
    for file in 0..40 {
        fs::write(folder.path().join(file.to_string()), [gzip, zstd][file % 2](&text(200)))
            .unwrap();
    }
    let source = table().files(folder.path()).unwrap();
    let (splits, mut reader) = (source.discover().unwrap(), source.reader().unwrap());
    let mut progress = vec![(0, Vec::new()); splits.len()];
    for round in 0..10 {
        if round == 3 {
            reader = source.reader().unwrap();
        }
        for (split, (next, rows)) in splits.iter().zip(&mut progress) {
            if *next < split.length {
                let range = ChunkRange { start: *next, end: *next + 500, exact: true };
                let chunk = reader.read(split, range);
                rows.extend(table().show(&chunk.records.unwrap()));
                *next = chunk.end;
            }
        }
    }
    assert_eq!(progress, vec![(u64::MAX, table().rows(text(200))); splits.len()]);
}

#[test]
fn typed_records_come_from_compressed_files_too() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.gz"), gzip("one\ntwo")).unwrap();
    fs::write(folder.path().join("b.zst"), zstd("three\n")).unwrap();
    let source = FileSource::new(folder.path(), Format::lines());
    assert!(source.discover().unwrap().iter().all(|split| split.is_stream()));
    let lines = read_chunks(&source, 2).unwrap().into_iter().flat_map(|batch| batch.items);
    assert_eq!(lines.collect::<Vec<_>>(), ["one", "two", "three"]);
}

#[test]
fn a_declared_charset_is_converted_and_another_is_named() {
    let wide: Vec<_> = text(3000).encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_mentions(&table().error(&wide), &["'source.charset'"]);
    let declared = table().with("source.charset", "UTF-16");
    assert_eq!(declared.read_in_steps(&wide, 999).unwrap(), table().rows(text(3000)));
    assert_mentions(&declared.error(&wide[..wide.len() - 1]), &["not valid UTF-16"]);

    let western = b"a,b\n1,caf\xe9 \x80\n";
    assert_mentions(&table().error(western), &["line 2", "'source.charset'"]);
    assert_eq!(table().with("source.charset", "windows-1252").rows(western), ["1, café €"]);
}
