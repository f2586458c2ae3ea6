//! The files that go into a job and come out of it.

use std::fs::{self, DirEntry, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use crate::Result;

/// Writes a file of `lines`, which appears only when it is whole.
pub fn write_lines(path: &Path, lines: impl Iterator<Item = String>) -> Result<()> {
    let hidden = path.with_file_name(".partial");
    let mut file = BufWriter::new(File::create(&hidden)?);
    for line in lines {
        writeln!(file, "{line}")?;
    }
    file.flush()?;
    Ok(fs::rename(hidden, path)?)
}

/// What a folder holds, which is nothing if it is not there yet.
pub fn files(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

pub fn name(file: &DirEntry) -> String {
    file.file_name().to_string_lossy().into_owned()
}

pub fn size(files: impl Iterator<Item = DirEntry>) -> u64 {
    files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}

/// The last whole entry of a job's journal.
pub fn newest_manifest(job: &Path) -> Option<DirEntry> {
    files(job)
        .filter(|file| name(file).starts_with("chk-") && !name(file).contains('#'))
        .max_by_key(name)
}

/// The committed lines in the folder of a `filesystem` sink.
pub fn committed_lines(folder: &Path) -> Vec<String> {
    let visible = files(folder).filter(|file| !name(file).starts_with('.'));
    let texts: Vec<_> = visible.filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
    texts.iter().flat_map(|text| text.lines()).map(str::to_owned).collect()
}
