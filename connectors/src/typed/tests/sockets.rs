use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

use tidelink_runtime::source::{Poll, PolledSource, SplitReader};
use tidelink_runtime::{Records, Result, RunId, Sink};

use super::*;
use crate::decode::MAX_RECORD;

const HOST: &str = "127.0.0.1";

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind((HOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

fn until<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(outcome) = attempt() {
            return outcome;
        }
        assert!(started.elapsed() < Duration::from_mins(2));
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// A reader, and the server that it connects to.
struct Pair<T> {
    listener: TcpListener,
    reader: Box<dyn SplitReader<Records<T>>>,
    now: Millis,
    records: Vec<T>,
}

impl<T: 'static> Pair<T> {
    fn new(format: Format<T>, set_up: fn(SocketSource<T>) -> SocketSource<T>) -> Self {
        let (listener, port) = listen();
        listener.set_nonblocking(true).unwrap();
        let reader = set_up(SocketSource::new(HOST, port, format)).open(0, 1, None).unwrap();
        Self { listener, reader, now: 0, records: Vec::new() }
    }

    /// Polls once, skips the pause that the reader asks for, and tells whether it has finished.
    fn poll(&mut self) -> Result<bool> {
        match self.reader.poll(self.now, 2)? {
            Poll::Records(batch) => {
                assert!(batch.items.len() <= 2);
                self.records.extend(batch.items);
            }
            Poll::PendingUntil(next) => self.now = next,
            _ => return Ok(true),
        }
        Ok(false)
    }

    fn accept(&mut self) -> TcpStream {
        let (stream, _) = until(|| {
            assert!(!self.poll().unwrap());
            self.listener.accept().ok()
        });
        stream.set_nonblocking(false).unwrap();
        stream.set_nodelay(true).unwrap();
        stream
    }

    fn finish(mut self) -> Result<Vec<T>, String> {
        until(|| self.poll().map(|is_over| is_over.then_some(())).transpose())
            .map(|()| self.records)
            .map_err(|error| error.to_string())
    }
}

#[test]
fn a_source_finishes_with_its_connection() {
    let mut pair = Pair::new(Format::lines(), |source| source);
    pair.accept().write_all("\u{feff}a\r\n\nb\nc\nlast".as_bytes()).unwrap();
    assert_eq!(pair.finish().unwrap(), ["a", "", "b", "c", "last"]);
}

#[test]
fn records_may_come_byte_by_byte() {
    let mut pair = Pair::new(with_header::<Bid>(), |source| source);
    let mut server = pair.accept();
    for byte in "\u{feff}\r\nnote,id\r\n\"a\r\nb\",1\r\n\r\nc,2\r\n".bytes() {
        server.write_all(&[byte]).unwrap();
        (0..2).for_each(|_| assert!(!pair.poll().unwrap()));
    }
    until(|| (!pair.poll().unwrap() && pair.records.len() == 2).then_some(()));
    drop(server);
    assert_eq!(pair.finish().unwrap(), [bid(1, "a\r\nb", None), bid(2, "c", None)]);
}

#[test]
fn a_reconnecting_source_drops_a_cut_record_and_reads_a_new_header() {
    let mut pair = Pair::new(with_header::<Bid>(), SocketSource::reconnecting);
    pair.accept().write_all(b"id,note\n1,a\n2,cut o").unwrap();
    pair.accept().write_all(b"note,id\nc,3\n").unwrap();
    pair.accept();
    assert_eq!(pair.records, [bid(1, "a", None), bid(3, "c", None)]);
}

#[test]
fn a_source_names_the_server_and_the_line() {
    let mut pair = Pair::new(Format::<Bid>::csv(), |source| source);
    let address = pair.listener.local_addr().unwrap();
    pair.accept().write_all(b"1,\"a\nb\",\nx,b,\n").unwrap();
    assert_mentions(&pair.finish().unwrap_err(), &[&format!("{address}, line 3: column 1")]);

    let mut pair = Pair::new(Format::lines(), |source| source);
    let mut server = pair.accept();
    let sender = std::thread::spawn(move || server.write_all(&vec![b'x'; MAX_RECORD + (1 << 20)]));
    assert_mentions(&pair.finish().unwrap_err(), &["line 1", "limit of 64 MiB"]);
    let _ = sender.join().unwrap();
}

#[test]
fn a_reset_is_not_the_end_of_input() {
    let mut pair = Pair::new(Format::lines(), |source| source);
    let mut server = pair.accept();
    server.write_all(b"a\ncut o").unwrap();
    let linger = libc::linger { l_onoff: 1, l_linger: 0 };
    let (value, size) = ((&raw const linger).cast(), size_of_val(&linger) as libc::socklen_t);
    // SAFETY: the descriptor is open, and the call reads `size` bytes of `linger`.
    unsafe { libc::setsockopt(server.as_raw_fd(), libc::SOL_SOCKET, libc::SO_LINGER, value, size) };
    drop(server);
    assert_mentions(&pair.finish().unwrap_err(), &["cannot read from 127.0.0.1:", "reconnecting"]);
}

#[test]
fn both_ends_give_up_on_a_server_that_stays_away() {
    let pair = Pair::new(Format::lines(), |source| source.with_connect_timeout(Duration::ZERO));
    let port = pair.listener.local_addr().unwrap().port();
    // Shutting the listener down keeps the port ours, but has connections refused.
    // SAFETY: the call takes no pointers, and the descriptor is open.
    unsafe { libc::shutdown(pair.listener.as_raw_fd(), libc::SHUT_RD) };
    let sink = SocketSink::new(HOST, port, Format::lines());
    let opened = sink.with_connect_timeout(Duration::from_millis(20)).open(ONLY, RunId::default());
    for error in [opened.err().unwrap().to_string(), pair.finish().unwrap_err()] {
        assert_mentions(&error, &[&format!("connect to {HOST}:{port}"), "with_connect_timeout"]);
    }
}

#[test]
fn a_sink_sends_each_batch_at_once_and_notices_a_closed_connection() {
    let (listener, port) = listen();
    let sink = SocketSink::new(HOST, port, with_header());
    let mut writer = sink.open(ONLY, RunId::default()).unwrap();
    let (mut server, _) = listener.accept().unwrap();
    server.write_all(b"welcome\n").unwrap();
    writer.write(Vec::new().into()).unwrap();
    for (id, expected) in [(1, "id,note,price\n1,a,\n"), (2, "2,a,\n")] {
        writer.write(vec![bid(id, "a", None)].into()).unwrap();
        let mut received = vec![0; expected.len()];
        server.read_exact(&mut received).unwrap();
        assert_eq!(received, expected.as_bytes());
    }
    drop(server);
    let written = writer.write(vec![bid(3, "lost", None)].into());
    let error = written.err().unwrap_or_else(|| until(|| writer.flush().err()));
    assert_mentions(&error.to_string(), &[&format!("cannot write to {HOST}:{port}")]);
}
