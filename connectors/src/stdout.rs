//! Writes to the process's standard streams.

use std::io::{self, IsTerminal, Write};
use std::sync::LazyLock;

use tidelink_runtime::{Error, ErrorKind, Result};

/// Writes to standard output and flushes, without mixing with the writes of other threads.
pub fn write_stdout(bytes: &[u8]) -> Result<()> {
    static ON_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());
    // On a terminal the cursor may stand at the start of a progress line, which is erased first.
    let erase = if *ON_TERMINAL { &b"\x1b[K"[..] } else { &[] };
    let mut stdout = io::stdout().lock();
    [erase, bytes].iter().try_for_each(|bytes| write_whole(&mut stdout, "standard output", bytes))
}

pub(crate) fn write_whole(mut stream: impl Write, name: &str, bytes: &[u8]) -> Result<()> {
    stream.write_all(bytes).and_then(|()| stream.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => {
            Error::new(ErrorKind::OutputClosed, format_args!("{name} was closed"))
        }
        _ => Error::failed(format_args!("cannot write to {name}: {error}")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_a_closed_pipe_from_a_failure() {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        assert_eq!(write_whole(writer, "it", b"x").unwrap_err().kind(), ErrorKind::OutputClosed);
        assert_eq!(write_whole(&mut [][..], "it", b"x").unwrap_err().kind(), ErrorKind::Failed);
    }
}
