//! A client's connection to a TCP server, whatever its bytes mean.
//!
//! Finding and reaching the server can block, so each attempt of a [`Link`] has a thread. Reading does
//! not block.

use std::fmt::{self, Display};
use std::io::{self, ErrorKind, Read};
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::mpsc;
use std::time::Duration;

use tidelink_runtime::{Error, Millis, Result};

/// How long a server may be out of reach, unless the user says otherwise.
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_mins(1);

/// The pause before connecting again.
pub(crate) const RECONNECT_PAUSE: Millis = 1000;

/// The longest wait for one of the server's addresses.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(5);

/// The wait for more bytes is a tenth of the silence so far, and at most this.
pub(crate) const MAX_PAUSE: Millis = 100;

/// The most bytes that one poll reads.
const READ_SIZE: u64 = 256 << 10;

#[derive(Clone, Debug)]
pub(crate) struct Server {
    pub(crate) host: String,
    pub(crate) port: u16,
    /// How long the server may be out of reach.
    pub(crate) patience: Duration,
    /// What the user sets `patience` with.
    pub(crate) patience_setting: &'static str,
}

impl Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port, .. } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

impl Server {
    /// Tries each of the server's addresses once.
    pub(crate) fn connect(&self) -> io::Result<TcpStream> {
        let mut failure = io::Error::other("the name has no address");
        for address in (self.host.as_str(), self.port).to_socket_addrs()? {
            match TcpStream::connect_timeout(&address, ATTEMPT_TIMEOUT) {
                Ok(stream) => return Ok(stream),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    pub(crate) fn unreachable(&self, cause: &io::Error) -> Error {
        Error::failed(format_args!("cannot connect to {self}: {cause}")).with_hint(format_args!(
            "is a server listening there? {} says how long to try",
            self.patience_setting
        ))
    }
}

/// Receives from a server, and connects again if it is still asked to after a connection's end.
pub(crate) struct Link {
    pub(crate) server: Server,
    state: State,
    /// When to give up, while there is no connection.
    deadline: Option<Millis>,
    silent_since: Millis,
}

enum State {
    /// The next attempt begins at this time.
    Pausing(Millis),
    Connecting(mpsc::Receiver<io::Result<TcpStream>>),
    Open(TcpStream),
}

/// What has become of a link's connection.
pub(crate) enum Change {
    Opened,
    /// The server has closed it, or it has broken.
    Ended(io::Result<()>),
}

impl Link {
    pub(crate) fn new(server: Server) -> Self {
        let state = State::Pausing(Millis::MIN);
        Self { server, state, deadline: None, silent_since: Millis::MIN }
    }

    /// Takes the next step towards more bytes, and appends those that have come to `received`.
    pub(crate) fn advance(
        &mut self,
        now: Millis,
        received: &mut Vec<u8>,
    ) -> Result<Option<Change>> {
        match &mut self.state {
            State::Pausing(until) if now < *until => {}
            State::Pausing(_) => self.begin_attempt(now)?,
            State::Connecting(outcome) => match outcome.try_recv() {
                Ok(Ok(stream)) => {
                    (self.state, self.deadline) = (State::Open(stream), None);
                    return Ok(Some(Change::Opened));
                }
                Ok(Err(error)) if self.deadline.is_some_and(|deadline| now >= deadline) => {
                    return Err(self.server.unreachable(&error));
                }
                Ok(Err(_)) => self.state = State::Pausing(now + RECONNECT_PAUSE),
                Err(_) => {}
            },
            State::Open(stream) => {
                let known = received.len();
                let outcome = stream.take(READ_SIZE).read_to_end(received);
                if received.len() > known {
                    self.silent_since = now;
                }
                let is_open = match &outcome {
                    Ok(count) => *count as u64 == READ_SIZE,
                    Err(error) => error.kind() == ErrorKind::WouldBlock,
                };
                if !is_open {
                    self.state = State::Pausing(now + RECONNECT_PAUSE);
                    return Ok(Some(Change::Ended(outcome.map(drop))));
                }
            }
        }
        Ok(None)
    }

    /// When it is worth advancing again.
    pub(crate) fn due(&self, now: Millis) -> Millis {
        match self.state {
            State::Pausing(until) => until,
            _ => now + ((now - self.silent_since) / 10).clamp(1, MAX_PAUSE),
        }
    }

    fn begin_attempt(&mut self, now: Millis) -> Result<()> {
        let patience = self.server.patience.as_millis().try_into().unwrap_or(Millis::MAX);
        self.deadline.get_or_insert(now.saturating_add(patience));
        let ((sender, outcome), server) = (mpsc::channel(), self.server.clone());
        let connect = move || {
            let stream = server.connect()?;
            stream.set_nonblocking(true).map(|()| stream)
        };
        let thread = std::thread::Builder::new().name("socket connect".to_owned());
        (thread.spawn(move || sender.send(connect())))
            .map_err(|error| self.server.unreachable(&error))?;
        (self.state, self.silent_since) = (State::Connecting(outcome), now);
        Ok(())
    }
}
