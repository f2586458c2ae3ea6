//! Files and sockets in whole jobs.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tidelink::prelude::*;

use crate::workers;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Sale {
    item: String,
    price: Option<f64>,
}

/// The lines of all visible files in `folder`.
pub fn lines(folder: &Path) -> Vec<String> {
    let files = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap());
    let visible = files.filter(|file| !file.file_name().to_string_lossy().starts_with('.'));
    let text: String = visible.map(|file| fs::read_to_string(file.path()).unwrap()).collect();
    text.lines().map(str::to_owned).collect()
}

#[test]
fn csv_becomes_json_in_the_files_order() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("sales.csv"), folder.path().join("out"));
    let rows: String = (0..2000).map(|n| format!("{n}.5,\"item\n{n}\"\r\n")).collect();
    fs::write(&input, format!("\u{feff}price,item\r\n{rows},free")).unwrap();
    let env = workers(3);
    let source = FileSource::new(input, Format::<Sale>::csv_with(CsvOptions::default().header()));
    env.set("tidelink.source.chunk-bytes", 500)
        .source(source)
        .sink(FileSink::new(&output, Format::json()))
        .set_parallelism(1);
    env.execute().unwrap();
    let expected = (0..2000).map(|n| format!(r#"{{"item":"item\n{n}","price":{n}.5}}"#));
    assert!(
        lines(&output)
            .into_iter()
            .eq(expected.chain([r#"{"item":"free","price":null}"#.to_owned()]))
    );
}

#[test]
fn a_bad_record_is_named_by_its_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "1\n2\nthree\n").unwrap();
    let error = workers(2)
        .source(FileSource::new(file.path(), Format::<u32>::json()))
        .execute_and_collect()
        .unwrap_err();
    assert!(error.message().contains(", line 3: "), "{error}");
    let numbers = workers(2)
        .source(FileSource::new(file.path(), Format::lines()))
        .try_map(|line| line.parse::<Millis>());
    let error = crate::timed(&numbers).execute_and_collect().unwrap_err();
    assert!(error.message().ends_with(", line 3: map: invalid digit found in string"), "{error}");
}

#[test]
fn lines_go_from_a_socket_to_a_socket() {
    let [input, output] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let (env, port) = (workers(2), |listener: &TcpListener| listener.local_addr().unwrap().port());
    env.source(SocketSource::new("127.0.0.1", port(&input), Format::lines()))
        .map(|line| Sale { price: Some(line.len() as f64), item: line })
        .sink(SocketSink::new("127.0.0.1", port(&output), Format::csv()));
    let job = env.execute_async().unwrap();
    input.accept().unwrap().0.write_all(b"tea\na,b").unwrap();
    let mut received = String::new();
    output.accept().unwrap().0.read_to_string(&mut received).unwrap();
    assert_eq!(received, "tea,3.0\n\"a,b\",3.0\n");
    job.wait().unwrap();
}
