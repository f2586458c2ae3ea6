//! The messages on an edge: packets forward, through timely's data channels, and credits back.

use std::io::Write;

use serde::{Deserialize, Serialize};
use timely::Accountable;
use timely::bytes::arc::Bytes;
use timely::communication::{Pull, Push};
use timely::dataflow::channels::pushers::exchange::Distributor;
use timely::dataflow::channels::{ContainerBytes, Message, Stamp};

use crate::batch::AnyBatch;

/// How many unprocessed batches a receiver may have from one sender before that sender waits.
pub(super) const CREDITS: i32 = 8;

/// A batch on its way from one worker to another.
#[derive(Default)]
pub(super) struct Packet {
    pub sender: u32,
    pub receiver: u32,
    pub body: Body,
}

#[derive(Default)]
pub(super) enum Body {
    /// What timely leaves behind when it takes a packet. It is never sent.
    #[default]
    Empty,
    /// Within a process a batch changes threads without a copy.
    Local(AnyBatch),
    /// The sender encodes a batch for another process itself, where a failure can be reported.
    Encoded(Vec<u8>),
}

impl Accountable for Packet {
    fn record_count(&self) -> i64 {
        i64::from(!matches!(self.body, Body::Empty))
    }
}

const HEADER: usize = 16;

impl Packet {
    fn encoded(&self) -> &[u8] {
        match &self.body {
            Body::Encoded(bytes) => bytes,
            _ => unreachable!("a batch for another process is encoded by its sender"),
        }
    }
}

impl ContainerBytes for Packet {
    fn from_bytes(bytes: Bytes) -> Self {
        let (sender, receiver, length): (u32, u32, usize) =
            bincode::deserialize(&bytes[..HEADER]).expect("a packet starts with its header");
        Self { sender, receiver, body: Body::Encoded(bytes[HEADER..HEADER + length].to_vec()) }
    }

    fn length_in_bytes(&self) -> usize {
        HEADER + self.encoded().len().next_multiple_of(8)
    }

    fn into_bytes<W: Write>(&self, writer: &mut W) {
        let body = self.encoded();
        let padding = &[0; 8][..self.length_in_bytes() - HEADER - body.len()];
        bincode::serialize_into(&mut *writer, &(self.sender, self.receiver, body.len()))
            .map_err(std::io::Error::other)
            .and_then(|()| writer.write_all(body))
            .and_then(|()| writer.write_all(padding))
            .expect("timely reserves length_in_bytes");
    }
}

/// Hands each packet to the worker that it names. Operators partition, because timely skips the
/// distributor when there is only one worker.
pub(super) struct ByReceiver;

impl Distributor<Packet> for ByReceiver {
    fn partition<T: Clone, P: Push<Message<T, Packet>>>(
        &mut self,
        packet: &mut Packet,
        stamp: &Stamp<T>,
        pushers: &mut [P],
    ) {
        let pusher = &mut pushers[packet.receiver as usize];
        Message::push_at(packet, stamp.clone(), pusher);
    }

    fn flush<T: Clone, P: Push<Message<T, Packet>>>(&mut self, _: &Stamp<T>, _: &mut [P]) {}
}

/// What a receiver tells a sender, outside timely's progress tracking.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Feedback {
    /// `receiver` has processed `count` more batches.
    Credit { receiver: u32, count: i32 },
    /// A note from one operator's logic to the other's.
    Reply(Vec<u8>),
}

pub(super) type FeedbackSenders = Vec<Box<dyn Push<timely::Bincode<Feedback>>>>;
pub(super) type FeedbackReceiver = Box<dyn Pull<timely::Bincode<Feedback>>>;
