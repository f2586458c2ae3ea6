//! Runs a [`PolledSource`]: each instance owns some splits and polls them.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::alignment::Lead;
use super::log::Logged;
use super::marks::{KeyPolicy, Position};
use super::pace::Pace;
use super::{EventTime, Marks, Poll, PolledSource, SourceOptions, SplitReader};
use crate::state::{ListState, Redistribution, StateRef};
use crate::{Batch, Context, Metrics, Millis, Operator, OrderKey, Records, Result, Setup};

const MOST_BATCH_ROWS: u64 = 8192;

struct OpenSplit<B> {
    reader: Box<dyn SplitReader<B>>,
    position: Position,
    /// When to poll it next.
    due: Millis,
}

/// A split in a snapshot. There is one for every split, so their number survives a rescale.
#[derive(Serialize, Deserialize)]
struct SavedSplit {
    position: Position,
    /// `None` once it has finished.
    reader: Option<ByteBuf>,
}

pub(super) struct Poller<B> {
    /// The unfinished splits, with the one polled last at the back.
    splits: VecDeque<OpenSplit<B>>,
    /// The finished splits, and as of the last snapshot the others.
    saved: ListState<SavedSplit>,
    event_time: Option<Arc<dyn EventTime<B>>>,
    keys: KeyPolicy,
    node: usize,
    lead: Lead,
    pace: Pace,
    metrics: Metrics,
}

impl<B: Batch> Poller<B> {
    pub fn new(
        source: &dyn PolledSource<B>,
        options: &SourceOptions<B>,
        setup: &mut Setup,
    ) -> Result<Self> {
        let instance = setup.instance();
        let mut saved: ListState<SavedSplit> = setup.list_state("splits", Redistribution::Union)?;
        let preferred = if options.deterministic { 1 } else { instance.count as u32 };
        let count =
            source.split_count(if saved.is_empty() { preferred } else { saved.len() as u32 });
        saved.retain(|split| split.position.split as usize % instance.count == instance.index);
        let mut splits = VecDeque::new();
        for split in (instance.index as u32..count).step_by(instance.count) {
            let (position, resumed) = match saved.iter().find(|saved| saved.position.split == split)
            {
                Some(SavedSplit { reader: None, .. }) => continue,
                Some(SavedSplit { position, reader }) => {
                    (*position, reader.as_deref().map(Vec::as_slice))
                }
                None => (Position::start(split, Millis::MIN), None),
            };
            let mut reader =
                source.open(split, count, resumed.filter(|_| source.is_replayable()))?;
            if let Some(folder) =
                setup.worker.start.folder.as_ref().filter(|_| !source.is_replayable())
            {
                let name = format!("{} {split}", setup.states.id());
                reader = Box::new(Logged::open(&setup.worker, folder, &name, reader, resumed)?);
            }
            splits.push_back(OpenSplit { reader, position, due: Millis::MIN });
        }
        Ok(Self {
            splits,
            saved,
            event_time: options.event_time.clone(),
            keys: options.keys(),
            node: setup.node,
            lead: Lead::new(setup, 1),
            pace: Pace::new(&setup.worker, MOST_BATCH_ROWS, 1),
            metrics: setup.metrics(),
        })
    }

    /// A deterministic job reads the split of lowest watermark; a live one takes turns.
    fn next_split(&self, now: Millis) -> Option<usize> {
        let splits = self.splits.iter().enumerate();
        let next = match self.keys {
            KeyPolicy::Never => splits.min_by_key(|(_, split)| split.due.max(now)),
            _ => splits.min_by_key(|(_, split)| (split.position.watermark, split.position.split)),
        };
        next.map(|(index, _)| index)
    }
}

impl<B: Batch> Operator for Poller<B> {
    type In = Records<()>;
    type Out = B;

    fn process(&mut self, _: usize, _: Self::In, _: &mut Context<'_, B>) -> Result<()> {
        Ok(())
    }

    fn on_wake(&mut self, context: &mut Context<'_, B>) -> Result<()> {
        let now = context.now();
        let Some(index) = self.next_split(now).filter(|_| self.lead.allows_more()) else {
            return Ok(());
        };
        let due = self.splits[index].due;
        context.wake_at(due);
        let Some(mut split) = (due <= now).then(|| self.splits.remove(index)).flatten() else {
            return Ok(());
        };
        match split.reader.poll(now, self.pace.size() as usize)? {
            Poll::Records(batch) => {
                let (mut batch, marks) = Marks::of(&self.event_time, batch)?;
                split.position.key(&mut batch, &marks, self.node, self.keys);
                split.position.advance(batch.len(), marks.highest_watermark());
                self.splits.push_back(split);
                self.metrics.read(batch.len(), 0);
                self.pace.emitted(batch.len() as u64, now);
                self.lead.emitted_up_to(self.hold());
                context.emit(batch)?;
            }
            Poll::PendingUntil(due) => self.splits.push_back(OpenSplit { due, ..split }),
            Poll::Finished => {
                self.saved.push(SavedSplit { position: split.position, reader: None })
            }
        }
        Ok(())
    }

    fn state(&mut self) -> Vec<StateRef<'_>> {
        self.saved.retain(|split| split.reader.is_none());
        let save = |split: &OpenSplit<B>| SavedSplit {
            position: split.position,
            reader: Some(split.reader.position().into()),
        };
        self.saved.extend(self.splits.iter().map(save));
        vec![self.saved.as_state()]
    }

    fn hold(&self) -> OrderKey {
        let bounds = self.splits.iter().map(|split| split.position.bound(self.node, self.keys));
        bounds.min().unwrap_or(OrderKey::END)
    }
}
