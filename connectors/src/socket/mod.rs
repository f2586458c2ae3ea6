//! The `socket` connector, which connects to a TCP server and reads a record before each delimiter.
//!
//! Finding and reaching the server can block, so each attempt has a thread. Reading does not block.

#[cfg(test)]
mod tests;

use std::io::{self, ErrorKind, Read};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tidelink_runtime::source::{Poll, PolledSource, Source, SplitReader};
use tidelink_runtime::{Batch, Error, Millis, Options, Result};
use tidelink_table::{Changes, Connector, TableShape};

use crate::format::{self, Decoder, Format, Input, MAX_RECORD, Stop};

/// The pause before connecting again.
const RECONNECT_PAUSE: Millis = 1000;

/// The longest wait for one of the server's addresses.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(5);

/// The wait for more bytes is a tenth of the silence so far, and at most this.
const MAX_PAUSE: Millis = 100;

/// The most bytes that one poll reads.
const READ_SIZE: u64 = 256 << 10;

pub(crate) struct Socket;

impl Connector for Socket {
    fn name(&self) -> &'static str {
        "socket"
    }

    fn source(
        &self,
        table: &TableShape,
        projection: &[usize],
        options: &mut Options,
    ) -> Result<Source<Changes>> {
        let host = options.required("hostname")?;
        options.required("port")?;
        let patience = options.duration("connect-timeout")?.unwrap_or(Duration::from_mins(1));
        Ok(Source::Polled(Arc::new(Server {
            host,
            port: options.number("port", 1..=u16::MAX)?.unwrap_or_default(),
            // Java's bytes have a sign.
            delimiter: options
                .number("byte-delimiter", -128..=255)?
                .map_or(b'\n', |n: i16| n as u8),
            patience: patience.as_millis() as Millis,
            format: format::from_options(table, projection, options)?,
        })))
    }
}

#[derive(Clone)]
struct Server {
    host: String,
    port: u16,
    delimiter: u8,
    /// How long the server may be out of reach.
    patience: Millis,
    format: Arc<dyn Format>,
}

impl Server {
    fn address(&self) -> String {
        let Self { host, port, .. } = self;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }

    fn connect(&self) -> io::Result<TcpStream> {
        let mut failure = io::Error::other("the name has no address");
        for address in (self.host.as_str(), self.port).to_socket_addrs()? {
            match TcpStream::connect_timeout(&address, ATTEMPT_TIMEOUT) {
                Ok(stream) => return stream.set_nonblocking(true).map(|()| stream),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }
}

impl PolledSource<Changes> for Server {
    fn is_bounded(&self) -> bool {
        false
    }

    fn split_count(&self, _: u32) -> u32 {
        1
    }

    fn is_replayable(&self) -> bool {
        false
    }

    fn open(&self, _: u32, _: u32, _: Option<&[u8]>) -> Result<Box<dyn SplitReader<Changes>>> {
        Ok(Box::new(Reader {
            server: self.clone(),
            decoder: self.format.decoder(),
            link: Link::Pausing(Millis::MIN),
            deadline: None,
            silent_since: Millis::MIN,
            received: Vec::new(),
            start: 0,
            complete: 0,
            records: 0,
        }))
    }
}

enum Link {
    /// The next attempt begins at this time.
    Pausing(Millis),
    Connecting(mpsc::Receiver<io::Result<TcpStream>>),
    Open(TcpStream),
}

struct Reader {
    server: Server,
    decoder: Box<dyn Decoder>,
    link: Link,
    /// When to give up, while there is no connection.
    deadline: Option<Millis>,
    silent_since: Millis,
    /// Whole records at `start..complete`, and then the beginning of one.
    received: Vec<u8>,
    start: usize,
    complete: usize,
    /// How many records this connection has given.
    records: u64,
}

impl SplitReader<Changes> for Reader {
    fn poll(&mut self, now: Millis, limit: usize) -> Result<Poll<Changes>> {
        if self.start == self.complete {
            self.advance(now)?;
        }
        if self.start < self.complete {
            let rows = self.take_records(limit)?;
            return Ok(if rows.is_empty() { Poll::PendingUntil(now) } else { Poll::Records(rows) });
        }
        Ok(Poll::PendingUntil(match self.link {
            Link::Pausing(until) => until,
            _ => now + ((now - self.silent_since) / 10).clamp(1, MAX_PAUSE),
        }))
    }

    fn position(&self) -> Vec<u8> {
        Vec::new()
    }
}

impl Reader {
    /// Takes the next step towards more records.
    fn advance(&mut self, now: Millis) -> Result<()> {
        match &mut self.link {
            Link::Pausing(until) if now < *until => {}
            Link::Pausing(_) => {
                self.deadline.get_or_insert(now.saturating_add(self.server.patience));
                let ((sender, outcome), server) = (mpsc::channel(), self.server.clone());
                let thread = std::thread::Builder::new().name("socket connect".to_owned());
                (thread.spawn(move || sender.send(server.connect())))
                    .map_err(|error| self.unreachable(&error))?;
                (self.link, self.silent_since) = (Link::Connecting(outcome), now);
            }
            Link::Connecting(outcome) => match outcome.try_recv() {
                Ok(Ok(stream)) => {
                    (self.link, self.deadline, self.records) = (Link::Open(stream), None, 0);
                }
                Ok(Err(error)) if self.deadline.is_some_and(|deadline| now >= deadline) => {
                    return Err(self.unreachable(&error));
                }
                Ok(Err(_)) => self.link = Link::Pausing(now + RECONNECT_PAUSE),
                Err(_) => {}
            },
            Link::Open(stream) => {
                self.received.drain(..self.complete);
                let known = self.received.len();
                let outcome = stream.take(READ_SIZE).read_to_end(&mut self.received);
                let fresh = &self.received[known..];
                let last = memchr::memrchr(self.server.delimiter, fresh);
                (self.start, self.complete) = (0, last.map_or(0, |last| known + last + 1));
                if !fresh.is_empty() {
                    self.silent_since = now;
                }
                if self.received.len() - self.complete > MAX_RECORD {
                    let error = format::too_long().with_hint("is 'byte-delimiter' right?");
                    return Err(self.at_record(0, error));
                }
                let is_open = match outcome {
                    Ok(count) => count as u64 == READ_SIZE,
                    Err(error) => error.kind() == ErrorKind::WouldBlock,
                };
                if !is_open {
                    // A record without its delimiter may have been cut off, and is dropped.
                    self.received.truncate(self.complete);
                    self.link = Link::Pausing(now + RECONNECT_PAUSE);
                }
            }
        }
        Ok(())
    }

    fn take_records(&mut self, limit: usize) -> Result<Changes> {
        let Self { server, decoder, .. } = self;
        let whole = &self.received[self.start..self.complete];
        let ends = memchr::memchr_iter(server.delimiter, whole).take(limit.max(1));
        let (count, end) = ends.fold((0, 0), |(count, _), end| (count + 1, end + 1));
        let mut decode = |records: &[u8]| {
            let mut bytes = records.to_vec();
            if server.delimiter != b'\n' {
                let line_break = server.format.inner_line_break();
                for byte in &mut bytes {
                    match *byte {
                        b'\n' => *byte = line_break,
                        other if other == server.delimiter => *byte = b'\n',
                        _ => {}
                    }
                }
            }
            let starts = 0..bytes.len();
            match decoder.decode(Input { bytes, starts, is_first: false, is_last: true }) {
                Ok((rows, _)) => Ok(rows),
                Err(Stop::Bad(_, error)) => Err(error),
                Err(Stop::Incomplete(_)) => Err(Error::failed("the record is incomplete")),
            }
        };
        let rows = match decode(&whole[..end]) {
            Ok(rows) if rows.len() == count => rows,
            // One by one, an open quote cannot swallow the records after it, and an error has a number.
            _ => {
                let records = whole[..end].split_inclusive(|byte| *byte == server.delimiter);
                let each =
                    records.enumerate().map(|(n, record)| decode(record).map_err(|e| (n, e)));
                let batches = each.collect::<Result<Vec<_>, _>>();
                Changes::concat(batches.map_err(|(index, error)| self.at_record(index, error))?)?
            }
        };
        self.start += end;
        self.records += count as u64;
        Ok(rows)
    }

    /// Blames the record that is `ahead` after the next.
    fn at_record(&self, ahead: usize, error: Error) -> Error {
        let number = self.records + ahead as u64 + 1;
        error.context(format_args!("{}, record {number}", self.server.address()))
    }

    fn unreachable(&self, cause: &io::Error) -> Error {
        Error::failed(format_args!("cannot connect to {}: {cause}", self.server.address()))
            .with_hint("is a server listening there? 'connect-timeout' says how long to try")
    }
}
