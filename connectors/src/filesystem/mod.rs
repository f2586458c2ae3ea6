//! The `filesystem` connector, which reads a local file or a folder of them.

mod listing;
mod reader;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use regex::Regex;
use tidelink_runtime::source::{ChunkReader, ChunkedSource, Source, Split};
use tidelink_runtime::{Error, Options, Result};
use tidelink_table::{Changes, Connector, TableShape};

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
        let path = local_path(&options.required("path")?)
            .map_err(|error| error.at(options.place("path")))?;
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
        let format = format::from_options(table, projection, options)?;
        Ok(Source::Chunked(Arc::new(FileSource { path, pattern, interval, format })))
    }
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
}

impl ChunkedSource<Changes> for FileSource {
    fn discover(&self) -> Result<Vec<Split>> {
        listing::files(&self.path, self.pattern.as_ref())
    }

    fn discovery_interval(&self) -> Option<Duration> {
        self.interval
    }

    fn reader(&self) -> Result<Box<dyn ChunkReader<Changes>>> {
        Ok(Box::new(reader::FileReader::new(Arc::clone(&self.format))))
    }
}

fn cannot_read(path: impl std::fmt::Display, cause: impl std::fmt::Display) -> Error {
    Error::failed(format_args!("cannot read '{path}': {cause}"))
}
