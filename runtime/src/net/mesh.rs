//! The running connections of one process: heartbeats, and how the job ends in all processes alike.
//!
//! ```text
//! control connection = Heartbeat* (Finished | Stopped)
//! ```
//!
//! A connection that breaks or falls silent before its last message means a dead peer.

use std::io::{self, BufReader};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::{
    CommsGuard, initialize_networking_from_sockets,
};
use timely::communication::allocator::{AllocatorBuilder, ProcessBuilder};

use super::frames::FrameSocket;
use super::handshake::{Role, receive, send};
use super::{Layout, Peers};
use crate::job::{Control, Stop};
use crate::{Counters, Error, JobConfig, Result};

const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);
const MOST_MESSAGE_BYTES: u64 = 64 << 20;

/// How long a broken data connection waits for the control connection to give a better cause.
const CAUSE_DELAY: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
enum Message {
    Heartbeat(Counters),
    Finished(Counters),
    Stopped(Counters, Stop),
}

pub(crate) struct Mesh {
    control: Arc<Control>,
    workers_ended: Arc<AtomicBool>,
    speaker: JoinHandle<()>,
    hearers: Vec<JoinHandle<()>>,
    data_sockets: Vec<TcpStream>,
    timely_threads: CommsGuard,
}

impl Mesh {
    /// Extends the `local` workers' channels to the `peers`.
    pub fn form(
        peers: Peers,
        layout: &Layout,
        config: &JobConfig,
        control: &Arc<Control>,
        local: Vec<ProcessBuilder>,
    ) -> Result<(Self, Vec<AllocatorBuilder>)> {
        let failed = |error| Error::failed(format_args!("cannot set up a connection: {error}"));
        let mut for_timely: Vec<_> = (0..layout.processes()).map(|_| None).collect();
        let (mut control_sockets, mut data_sockets, mut hearers) =
            (Vec::new(), Vec::new(), Vec::new());
        for ((process, role), socket) in peers.sockets {
            let peer =
                Peer { process, name: layout.describe(process), control: Arc::clone(control) };
            let copy = socket.try_clone().map_err(failed)?;
            if role == Role::Data {
                data_sockets.push(copy);
                let on_error = Arc::new(move |error| peer.data_failed(&error));
                for_timely[process] = Some(FrameSocket::new(socket, on_error));
            } else {
                let timeout = config.heartbeat_timeout;
                socket.set_read_timeout(Some(timeout)).map_err(failed)?;
                socket.set_write_timeout(Some(timeout)).map_err(failed)?;
                control_sockets.push(copy);
                hearers.push(thread::spawn(move || peer.hear(socket, timeout)));
            }
        }
        let (process, threads) = (layout.process(), layout.threads());
        let (allocators, timely_threads) = initialize_networking_from_sockets(
            local,
            for_timely,
            process,
            threads,
            Hooks::default(),
        )
        .map_err(failed)?;
        let workers_ended = Arc::new(AtomicBool::new(false));
        let speaker = thread::spawn({
            let (control, workers_ended) = (Arc::clone(control), Arc::clone(&workers_ended));
            let interval = HEARTBEAT_INTERVAL.min(config.heartbeat_timeout / 4);
            move || speak(&control_sockets, &control, &workers_ended, interval)
        });
        let control = Arc::clone(control);
        let mesh = Self { control, workers_ended, speaker, hearers, data_sockets, timely_threads };
        Ok((mesh, allocators.into_iter().map(AllocatorBuilder::Tcp).collect()))
    }

    /// Tells the peers that this process's workers have ended, and waits to hear how theirs did.
    pub fn leave(self) {
        self.workers_ended.store(true, Ordering::SeqCst);
        self.speaker.thread().unpark();
        for thread in std::iter::once(self.speaker).chain(self.hearers) {
            if thread.join().is_err() {
                self.control.fail(Error::internal("a heartbeat thread panicked"));
            }
        }
        if self.control.is_stopped() {
            // Frees timely's threads from a peer that hangs. A socket that is closed already is as good.
            self.data_sockets.iter().for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
        }
        drop(self.timely_threads);
    }
}

fn speak(sockets: &[TcpStream], control: &Control, workers_ended: &AtomicBool, interval: Duration) {
    control.listen();
    loop {
        let ended = workers_ended.load(Ordering::SeqCst);
        let counters = control.metrics.local();
        let message = match control.cause() {
            Some(cause) => Message::Stopped(counters, cause),
            None if ended => Message::Finished(counters),
            None => Message::Heartbeat(counters),
        };
        // A write fails only if the peer is gone, which the thread that hears it reports.
        sockets.iter().for_each(|socket| drop(send(socket, &message)));
        if !matches!(message, Message::Heartbeat(_)) {
            return;
        }
        thread::park_timeout(interval);
    }
}

struct Peer {
    process: usize,
    name: String,
    control: Arc<Control>,
}

impl Peer {
    fn hear(&self, socket: TcpStream, timeout: Duration) {
        let mut socket = BufReader::new(socket);
        let count = |counters| self.control.metrics.set_peer(self.process, counters);
        let cause = loop {
            match receive(&mut socket, MOST_MESSAGE_BYTES) {
                Ok(Message::Heartbeat(counters)) => count(counters),
                Ok(Message::Finished(counters)) => return count(counters),
                Ok(Message::Stopped(counters, cause)) => {
                    count(counters);
                    break match cause {
                        Stop::Failed(error) => {
                            Stop::Failed(error.context(format_args!("{} failed", self.name)))
                        }
                        other => other,
                    };
                }
                Err(error) => {
                    break Stop::Failed(Error::failed(match error.kind() {
                        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => {
                            format!("{} has not answered for {timeout:?}", self.name)
                        }
                        io::ErrorKind::UnexpectedEof => format!("{} has died", self.name),
                        _ => format!("{} has died or cannot be reached: {error}", self.name),
                    }));
                }
            }
        };
        self.control.stop(cause);
    }

    fn data_failed(&self, error: &io::Error) {
        self.control.listen();
        if !self.control.is_stopped() {
            thread::park_timeout(CAUSE_DELAY);
        }
        self.control
            .fail(Error::failed(format_args!("lost the connection to {}: {error}", self.name)));
    }
}
