mod files;
mod formats;
mod sockets;

use std::path::Path;

use serde::{Deserialize, Serialize};
use tidelink_runtime::{Cut, Instance, Millis};

use super::*;
use crate::testing::{assert_mentions, read_chunks};

const ONLY: Instance = Instance { index: 0, count: 1 };
const BARRIER: Cut = Cut { watermark: 0, time: 0, is_last: false };
const END: Cut = Cut { watermark: Millis::MAX, time: 0, is_last: true };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Bid {
    id: i64,
    note: String,
    price: Option<f64>,
}

fn bid(id: i64, note: &str, price: Option<f64>) -> Bid {
    Bid { id, note: note.to_owned(), price }
}

fn with_header<T: Serialize + serde::de::DeserializeOwned>() -> Format<T> {
    Format::csv_with(CsvOptions::default().header())
}

fn read_path<T: 'static>(path: &Path, format: &Format<T>, step: usize) -> Result<Vec<T>, String> {
    let batches = read_chunks(&FileSource::new(path, format.clone()), step);
    Ok(batches.map_err(|error| error.to_string())?.into_iter().flat_map(|b| b.items).collect())
}

/// Reads a file named `data` that holds `content`, and checks that the size of chunks changes nothing.
#[track_caller]
fn read<T>(format: &Format<T>, content: impl AsRef<[u8]>) -> Result<Vec<T>, String>
where
    T: std::fmt::Debug + PartialEq + 'static,
{
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("data");
    std::fs::write(&path, content).unwrap();
    let whole = read_path(&path, format, 1 << 20);
    for step in [1, 2, 3, 7, 64] {
        assert_eq!(read_path(&path, format, step), whole, "in chunks of {step}");
    }
    whole
}
