use std::fs;
use std::time::Duration;

use tempfile::TempDir;
use tidelink_runtime::source::{ChunkRange, ChunkedSource};
use tidelink_runtime::{Prepared, Records, RunId, Sink, SinkWriter};

use super::*;
use crate::decode::MAX_RECORD;

fn stage<T: Clone>(writer: &mut dyn SinkWriter<Records<T>>, records: &[T], cut: Cut) -> Prepared {
    writer.write(records.to_vec().into()).unwrap();
    let mut prepared = writer.prepare(cut).unwrap();
    prepared.sync.take().unwrap()().unwrap();
    prepared
}

/// A folder to which a sink has written `records`.
pub(super) fn written<T: Clone + 'static>(format: &Format<T>, records: &[T]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let sink = FileSink::new(folder.path(), format.clone());
    let prepared = stage(&mut *sink.open(ONLY, RunId::default()).unwrap(), records, END);
    sink.committer().unwrap().commit(prepared.finished, END).unwrap();
    folder
}

/// The content of each visible file, sorted.
fn visible(folder: &TempDir) -> Vec<String> {
    let files = FileSource::new(folder.path(), Format::lines()).discover().unwrap();
    let mut texts: Vec<_> = files.iter().map(|it| fs::read_to_string(&it.name).unwrap()).collect();
    texts.sort();
    texts
}

#[test]
fn each_chunk_gets_the_header_of_its_own_file() {
    let folder = tempfile::tempdir().unwrap();
    let long = "x".repeat(5000);
    fs::write(folder.path().join("a"), "id,note\n1,a\n2,b\n").unwrap();
    fs::write(folder.path().join("b"), format!("note,{long},id\nc,,3\nd,,4\n")).unwrap();
    let source = FileSource::new(folder.path(), with_header::<Bid>());
    let (splits, mut reader) = (source.discover().unwrap(), source.reader().unwrap());
    for (split, last) in [(1, bid(4, "d", None)), (0, bid(2, "b", None)), (1, bid(4, "d", None))] {
        let end = splits[split].length;
        let chunk = reader.read(&splits[split], ChunkRange { start: end - 6, end, exact: false });
        assert_eq!(chunk.records.unwrap().items, [last]);
    }
}

#[test]
fn a_source_explains_itself_without_sql() {
    let folder = tempfile::tempdir().unwrap();
    let error = read_path(&folder.path().join("*.txt"), &Format::lines(), 9).unwrap_err();
    assert!(error.ends_with("(a path has no wildcards: name the folder)"), "{error}");
    let source = FileSource::new(folder.path(), Format::lines());
    assert!(source.monitor_continuously(Duration::ZERO).discover().is_err());

    let path = folder.path().join("long");
    fs::write(&path, "a\n").unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_len(2 * MAX_RECORD as u64).unwrap();
    let error = read_path(&path, &Format::lines(), 4096).unwrap_err();
    assert_mentions(&error, &["long, line 2", "limit of 64 MiB"]);
}

#[test]
fn parts_roll_and_each_begins_with_the_header() {
    let bids = [bid(1, "a", None), bid(2, "b", Some(0.5))];
    let (first, second) = ("id,note,price\n1,a,\n", "id,note,price\n2,b,0.5\n");
    let both = "id,note,price\n1,a,\n2,b,0.5\n";
    type Policy = fn(FileSink<Bid>) -> FileSink<Bid>;
    let policies: [(Policy, &[&str]); 4] = [
        (|sink| sink, &[]),
        (|sink| sink.with_max_part_size(0), &[first, second]),
        (|sink| sink.with_rollover_interval(Duration::ZERO), &[both]),
        (|sink| sink.with_inactivity_interval(Duration::ZERO), &[both]),
    ];
    for (policy, expected) in policies {
        let folder = tempfile::tempdir().unwrap();
        let sink = policy(FileSink::new(folder.path(), with_header()));
        let prepared = stage(&mut *sink.open(ONLY, RunId::default()).unwrap(), &bids, BARRIER);
        assert_eq!(visible(&folder), [""; 0]);
        sink.committer().unwrap().commit(prepared.finished, BARRIER).unwrap();
        assert_eq!(visible(&folder), expected);
    }
}

#[test]
fn a_restore_publishes_only_what_the_checkpoint_covers() {
    let folder = tempfile::tempdir().unwrap();
    let sink = FileSink::new(folder.path(), Format::lines());
    let mut writer = sink.open(ONLY, RunId::default()).unwrap();
    let checkpoint = stage(&mut *writer, &["two\nlines".to_owned()], BARRIER);
    stage(&mut *writer, &["lost".to_owned()], BARRIER);
    for attempt in [1, 2] {
        let mut committer = sink.committer().unwrap();
        committer.commit(checkpoint.open.clone(), BARRIER).unwrap();
        committer.discard_earlier(RunId { job: 0, attempt }).unwrap();
        assert_eq!(visible(&folder), ["two\nlines\n"]);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}

#[test]
fn a_sink_names_what_it_cannot_write() {
    fn error<T: 'static>(path: &Path, format: Format<T>, records: Vec<T>) -> String {
        let writer = FileSink::new(path, format).open(ONLY, RunId::default());
        writer.and_then(|mut writer| writer.write(records.into())).unwrap_err().to_string()
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, file) = (folder.path(), folder.path().join("file"));
    fs::write(&file, "").unwrap();
    assert_mentions(&error(&file, Format::lines(), vec![]), &["is not a folder"]);
    assert_mentions(&error(path, with_header(), vec![(1, 2)]), &["fields have no names"]);
    assert_mentions(&error(path, Format::csv(), vec![vec![1], vec![1, 2]]), &["has 2 fields"]);
    let map = std::collections::BTreeMap::from([((1, 2), 3)]);
    assert_mentions(&error(path, Format::csv(), vec![map.clone()]), &["holds a map"]);
    assert_mentions(&error(path, Format::json(), vec![map]), &["key must be a string"]);
}
