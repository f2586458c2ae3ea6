//! The `filesystem` connector, which reads and writes local files.

mod partitions;
mod sink;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use regex::Regex;
use tidelink_runtime::source::{ChunkReader, ChunkedSource, Source, Split};
use tidelink_runtime::{Error, Options, Result};
use tidelink_table::{Changes, Connector, TableShape, TableSink};

use self::partitions::{PartitionReader, Partitioning};
use self::sink::FileSink;
use crate::files::listing;
use crate::files::reader::FileReader;
use crate::format::{self, Format};

pub(crate) struct Filesystem;

impl Connector for Filesystem {
    fn name(&self) -> &'static str {
        "filesystem"
    }

    fn source(
        &self,
        table: &TableShape,
        projection: &[usize],
        options: &mut Options,
    ) -> Result<Source<Changes>> {
        Ok(Source::Chunked(Arc::new(both_ends(table, projection, options)?.0)))
    }

    fn sink(&self, table: &TableShape, options: &mut Options) -> Result<TableSink> {
        let all: Vec<_> = (0..table.columns.len()).collect();
        both_ends(table, &all, options)?.1.into_table_sink()
    }
}

/// Reads the options of both directions, since one table may be read and written.
fn both_ends(
    table: &TableShape,
    projection: &[usize],
    options: &mut Options,
) -> Result<(FileSource, FileSink)> {
    let path =
        local_path(&options.required("path")?).map_err(|error| error.at(options.place("path")))?;
    let pattern =
        options.parsed("source.path.regex-pattern", "a regular expression", |pattern| {
            Regex::new(&format!("^(?:{pattern})$")).ok()
        })?;
    let interval = options.duration("source.monitor-interval")?;
    if interval == Some(Duration::ZERO) {
        return Err(Error::invalid("option 'source.monitor-interval' must be greater than 0")
            .at(options.place("source.monitor-interval")));
    }
    // Statistics only guide Flink's planner, and no answer depends on them.
    options.choice("source.report-statistics", &[("ALL", ()), ("NONE", ())])?;
    let partitioning = Arc::new(Partitioning::new(table, options)?);
    let (in_files, read_from_files) = partitioning.of_files(table, projection);
    let format = format::from_options(&in_files, &read_from_files, options)?;
    let sink = FileSink {
        root: path.clone(),
        format: Arc::clone(&format),
        partitioning: Arc::clone(&partitioning),
        settings: sink::Settings::new(!table.partitioned_by.is_empty(), options)?,
    };
    let projection = projection.to_vec();
    Ok((FileSource { path, pattern, interval, format, partitioning, projection }, sink))
}

/// Takes a plain path as it is, and the path out of a `file:` URI.
fn local_path(location: &str) -> Result<PathBuf> {
    let is_scheme = |name: &str| {
        name.len() > 1
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(&byte))
    };
    let path = match location.split_once(':') {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => {
            match rest.strip_prefix("//") {
                None => rest,
                Some(path) if path.starts_with('/') => path,
                Some(path) if path.starts_with("localhost/") => &path["localhost".len()..],
                Some(_) => {
                    return Err(Error::invalid(format_args!("the path '{location}' names a host"))
                        .with_hint(
                            "an absolute path follows three slashes, as in 'file:///data'",
                        ));
                }
            }
        }
        Some((scheme, rest)) if is_scheme(scheme) && rest.starts_with('/') => {
            return Err(Error::unsupported(format_args!("the file system '{scheme}'"))
                .with_hint("give a local path or a file: URI"));
        }
        _ => location,
    };
    if path.is_empty() {
        return Err(Error::invalid("option 'path' is empty"));
    }
    Ok(path.into())
}

struct FileSource {
    path: PathBuf,
    /// What a file's whole absolute path must match.
    pattern: Option<Regex>,
    interval: Option<Duration>,
    format: Arc<dyn Format>,
    partitioning: Arc<Partitioning>,
    projection: Vec<usize>,
}

impl ChunkedSource<Changes> for FileSource {
    fn discover(&self) -> Result<Vec<Split>> {
        let matches = self.pattern.as_ref().map(|pattern| |path: &str| pattern.is_match(path));
        let filter = matches.as_ref().map(|matches| matches as listing::Filter<'_>);
        let no_wildcards = "name the folder, and choose files with 'source.path.regex-pattern'";
        let mut files = listing::files(&self.path, filter, no_wildcards)?;
        files.retain(|file| self.partitioning.covers(&self.path, &file.name));
        Ok(files)
    }

    fn discovery_interval(&self) -> Option<Duration> {
        self.interval
    }

    fn reader(&self) -> Result<Box<dyn ChunkReader<Changes>>> {
        let files = Box::new(FileReader::new(self.format.decoder(), self.format.line_ends()));
        if self.partitioning.positions().is_empty() {
            return Ok(files);
        }
        Ok(Box::new(PartitionReader {
            files,
            partitioning: Arc::clone(&self.partitioning),
            projection: self.projection.clone(),
            root: self.path.clone(),
        }))
    }
}
