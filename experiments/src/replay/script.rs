//! The source of a case, which can fail once in the middle.
//!
//! It then gives the first half, waits for a checkpoint that holds it, gives another quarter and fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use tidelink::FnResult;
use tidelink::source::{Poll, PollContext, Source, SourceReader};

use super::case::Event;
use crate::Result;

#[derive(Clone)]
pub struct Script(Arc<Shared>);

struct Shared {
    events: Vec<Event>,
    crashes: bool,
    checkpoints: AtomicU64,
    was_restored: AtomicBool,
}

impl Script {
    pub fn new(events: Vec<Event>, crashes: bool) -> Self {
        Self(Arc::new(Shared {
            events,
            crashes,
            checkpoints: 0.into(),
            was_restored: false.into(),
        }))
    }

    pub fn note_checkpoints(&self, complete: u64) {
        self.0.checkpoints.store(complete, SeqCst);
    }

    /// Fails if the job was to be restored in the middle, and was not.
    pub fn check(&self) -> Result<()> {
        crate::check("restored in the middle", self.0.was_restored.load(SeqCst), self.0.crashes)
    }
}

enum Phase {
    FirstHalf,
    /// Until so many checkpoints are complete.
    Waiting(u64),
    Failing,
    Rest,
}

pub struct Reader {
    script: Arc<Shared>,
    next: usize,
    phase: Phase,
}

impl Source for Script {
    type Reader = Reader;

    fn is_bounded(&self) -> bool {
        true
    }

    fn open(&self, _: u32, _: u32, position: Option<usize>) -> FnResult<Reader> {
        self.0
            .was_restored
            .store(position.is_some_and(|next| next >= self.0.events.len() / 2), SeqCst);
        let phase =
            if self.0.crashes && position.is_none() { Phase::FirstHalf } else { Phase::Rest };
        Ok(Reader { script: Arc::clone(&self.0), next: position.unwrap_or(0), phase })
    }
}

impl SourceReader for Reader {
    type Item = Event;
    type Position = usize;

    fn poll(&mut self, context: &PollContext) -> FnResult<Poll<Vec<Event>>> {
        let (events, checkpoints) = (&self.script.events, self.script.checkpoints.load(SeqCst));
        let end;
        (end, self.phase) = match self.phase {
            // One may be complete and not yet noted, and another under way.
            Phase::FirstHalf => (events.len() / 2, Phase::Waiting(checkpoints + 3)),
            Phase::Waiting(until) if checkpoints < until => {
                return Ok(Poll::PendingUntil(context.now + 1));
            }
            Phase::Waiting(_) => (events.len() * 3 / 4, Phase::Failing),
            Phase::Failing => return Err("the planned failure".into()),
            Phase::Rest if self.next == events.len() => return Ok(Poll::Finished),
            Phase::Rest => (events.len(), Phase::Rest),
        };
        Ok(Poll::Records(events[std::mem::replace(&mut self.next, end)..end].to_vec()))
    }

    fn position(&self) -> usize {
        self.next
    }
}
