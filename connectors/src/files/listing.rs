//! Finds the files under a path.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use tidelink_runtime::source::Split;
use tidelink_runtime::{Error, Result};

use super::cannot_read;
use super::stream::Compression;

/// The extensions of files that Flink would decompress, and that are refused here.
const COMPRESSED: [&str; 4] = ["bz2", "xz", "deflate", "snappy"];

/// Tells from its absolute path whether a file is wanted.
pub(crate) type Filter<'a> = &'a dyn Fn(&str) -> bool;

/// The file at `root` or the visible files below it, sorted by name within each folder.
///
/// `no_wildcards` tells a user who has tried a wildcard what to do instead.
pub(crate) fn files(
    root: &Path,
    filter: Option<Filter<'_>>,
    no_wildcards: &str,
) -> Result<Vec<Split>> {
    let metadata = fs::metadata(root).map_err(|error| missing_root(root, &error, no_wildcards))?;
    let mut listing = Listing { filter, ancestors: Vec::new(), files: Vec::new() };
    listing.add(root, &metadata)?;
    Ok(listing.files)
}

fn missing_root(root: &Path, cause: &io::Error, no_wildcards: &str) -> Error {
    let error = cannot_read(root.display(), cause);
    match std::env::current_dir() {
        _ if root.to_string_lossy().contains('*') => {
            error.with_hint(format_args!("a path has no wildcards: {no_wildcards}"))
        }
        Ok(folder) if root.is_relative() => {
            error.with_hint(format_args!("a relative path starts from '{}'", folder.display()))
        }
        _ => error,
    }
}

struct Listing<'a> {
    filter: Option<Filter<'a>>,
    /// The real paths of the folders being listed, to notice a link back into one.
    ancestors: Vec<PathBuf>,
    files: Vec<Split>,
}

impl Listing<'_> {
    fn add(&mut self, path: &Path, metadata: &Metadata) -> Result<()> {
        if metadata.is_dir() {
            return self.add_folder(path);
        }
        let failure = |cause: &dyn std::fmt::Display| cannot_read(path.display(), cause);
        if let Some(is_wanted) = self.filter {
            let absolute = std::path::absolute(path).map_err(|error| failure(&error))?;
            if !is_wanted(&absolute.to_string_lossy()) {
                return Ok(());
            }
        }
        let name = path.to_str().ok_or_else(|| failure(&"its name is not valid UTF-8"))?;
        if !metadata.is_file() {
            return Err(failure(&"it is a pipe, socket or device, not a regular file")
                .with_hint("write the data to a file first"));
        }
        if path.extension().is_some_and(|found| COMPRESSED.iter().any(|known| found == *known)) {
            return Err(Error::unsupported(format_args!("reading the compressed file '{name}'"))
                .with_hint("decompress it first, or use gzip or Zstandard"));
        }
        let length = match Compression::of(path) {
            Ok(Some(_)) => Split::UNKNOWN_LENGTH,
            // A file that cannot be opened fails when it is read, and may have been read already.
            _ => metadata.len(),
        };
        self.files.push(Split { name: name.to_owned(), length });
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let failure = |error| cannot_read(folder.display(), error);
        let real = fs::canonicalize(folder).map_err(failure)?;
        if self.ancestors.contains(&real) {
            return Err(cannot_read(folder.display(), "it is a link to a folder that contains it"));
        }
        let entries = fs::read_dir(folder).map_err(failure)?;
        let mut names = entries
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()
            .map_err(failure)?;
        names.retain(|name| !matches!(name.as_encoded_bytes(), [b'.' | b'_', ..]));
        names.sort();
        self.ancestors.push(real);
        for path in names.iter().map(|name| folder.join(name)) {
            match fs::metadata(&path) {
                Ok(metadata) => self.add(&path, &metadata)?,
                // It was moved away after the folder was listed.
                Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {}
                Err(error) => return Err(cannot_read(path.display(), error)),
            }
        }
        self.ancestors.pop();
        Ok(())
    }
}
