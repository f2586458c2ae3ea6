//! The write-ahead log of a split that cannot be read twice, such as a socket.
//!
//! Each batch is durable before the job sees it, and the split's position is the number of the next
//! batch. So after a restore the log gives again all that was read since the checkpoint. What the peer
//! had sent and this process had not yet logged is lost with the connection.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::{Poll, PolledSource, SplitReader};
use crate::dataflow::WorkerScope;
use crate::{Batch, Epoch, Error, Millis, Result};

const HEADER: &[u8] = b"TLWAL\x01";

pub(super) struct Logged<B> {
    worker: Rc<WorkerScope>,
    source: Arc<dyn PolledSource<B>>,
    folder: String,
    live: Box<dyn SplitReader<B>>,
    next: u64,
    /// The batches before this one are in the log.
    logged: u64,
    /// Those before this one are deleted.
    deleted: u64,
    /// The first batch of each epoch in which one was read, until a checkpoint has covered it.
    epochs: VecDeque<(Epoch, u64)>,
}

impl<B: Batch> Logged<B> {
    /// `name` tells this split from all others of the job in `job_folder`.
    pub fn open(
        worker: &Rc<WorkerScope>,
        job_folder: &str,
        name: &str,
        (source, live): (&Arc<dyn PolledSource<B>>, Box<dyn SplitReader<B>>),
        position: Option<&[u8]>,
    ) -> Result<Self> {
        let folder = format!("{job_folder}/log/{:016x}", xxh3_64(name.as_bytes()));
        let next =
            position.and_then(<[u8]>::first_chunk).map_or(0, |number| u64::from_le_bytes(*number));
        worker.journal_storage.sweep(&folder);
        let numbers: Vec<u64> = worker
            .journal_storage
            .list(&folder)?
            .iter()
            .filter_map(|name| name.parse().ok())
            .collect();
        let logged = numbers.iter().map(|number| number + 1).fold(next, u64::max);
        let deleted = numbers.iter().copied().fold(next, u64::min);
        Ok(Self {
            worker: Rc::clone(worker),
            source: Arc::clone(source),
            folder,
            live,
            next,
            logged,
            deleted,
            epochs: VecDeque::new(),
        })
    }

    fn path(&self, number: u64) -> String {
        format!("{}/{number:016}", self.folder)
    }

    fn replay(&self) -> Result<B> {
        let path = self.path(self.next);
        let bytes = self.worker.journal_storage.read(&path)?.unwrap_or_default();
        let body = bytes
            .split_last_chunk()
            .filter(|(body, checksum)| xxh3_64(body) == u64::from_le_bytes(**checksum));
        let body = body.and_then(|(body, _)| body.strip_prefix(HEADER));
        self.source.decode(body.ok_or_else(|| {
            Error::invalid(format_args!("the log file {path} is missing or damaged"))
        })?)
    }

    fn append(&mut self, batch: &B) -> Result<()> {
        let mut bytes = HEADER.to_vec();
        batch.encode(&mut bytes)?;
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        self.worker.journal_storage.write(&self.path(self.next), bytes)?;
        self.logged += 1;
        Ok(())
    }

    /// Deletes the batches that a complete checkpoint has covered.
    fn trim(&mut self) {
        let complete = self.worker.orders.complete.get();
        let before = self.epochs.len();
        self.epochs.retain(|&(epoch, _)| Some(epoch) > complete);
        if self.epochs.len() < before {
            let end = self.epochs.front().map_or(self.next, |&(_, first)| first);
            let paths: Vec<_> = (std::mem::replace(&mut self.deleted, end)..end)
                .map(|number| self.path(number))
                .collect();
            let storage = Arc::clone(&self.worker.journal_storage);
            // What is not deleted now is found by the next run.
            let delete = move || paths.iter().for_each(|path| drop(storage.delete(path)));
            self.worker.background.spawn(self.worker.index, Box::new(delete));
        }
    }
}

impl<B: Batch> SplitReader<B> for Logged<B> {
    fn poll(&mut self, now: Millis, limit: usize) -> Result<Poll<B>> {
        self.trim();
        let batch = if self.next < self.logged {
            self.replay()?
        } else {
            // Each batch costs a sync, so a small limit would feed on itself.
            match self.live.poll(now, limit.max(1024))? {
                Poll::Records(batch) if !batch.is_empty() => self.append(&batch).map(|()| batch)?,
                other => return Ok(other),
            }
        };
        // The worker may know of a barrier that this source has not yet taken. Counting the batch in
        // the later epoch only keeps it longer.
        let epoch =
            self.worker.orders.barrier.borrow().as_ref().map_or(0, |barrier| barrier.epoch + 1);
        if self.epochs.back().is_none_or(|&(last, _)| last < epoch) {
            self.epochs.push_back((epoch, self.next));
        }
        self.next += 1;
        Ok(Poll::Records(batch))
    }

    fn position(&self) -> Vec<u8> {
        self.next.to_le_bytes().into()
    }
}
