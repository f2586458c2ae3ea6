//! Runs a [`PolledSource`]: each instance owns some splits and polls them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::alignment::Lead;
use super::marks::{KeyPolicy, Position};
use super::{EventTime, Marks, Poll, PolledSource, SourceOptions, SplitReader};
use crate::{Batch, Context, Metrics, Millis, Operator, OrderKey, Records, Result, Setup};

struct OpenSplit<B> {
    reader: Box<dyn SplitReader<B>>,
    position: Position,
    /// When to poll it next.
    due: Millis,
}

pub(super) struct Poller<B> {
    /// The unfinished splits, with the one polled last at the back.
    splits: VecDeque<OpenSplit<B>>,
    event_time: Option<Arc<dyn EventTime<B>>>,
    keys: KeyPolicy,
    node: usize,
    lead: Lead,
    metrics: Metrics,
}

impl<B: Batch> Poller<B> {
    pub fn new(
        source: &dyn PolledSource<B>,
        options: &SourceOptions<B>,
        setup: &Setup,
    ) -> Result<Self> {
        let instance = setup.instance();
        let count =
            source.split_count(if options.deterministic { 1 } else { instance.count as u32 });
        let open = |split| {
            let position = Position::start(split, Millis::MIN);
            Ok(OpenSplit { reader: source.open(split, count, None)?, position, due: Millis::MIN })
        };
        Ok(Self {
            splits: (instance.index as u32..count)
                .step_by(instance.count)
                .map(open)
                .collect::<Result<_>>()?,
            event_time: options.event_time.clone(),
            keys: options.keys(),
            node: setup.node,
            lead: Lead::new(setup, 1),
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
        match split.reader.poll(now, usize::MAX)? {
            Poll::Records(batch) => {
                let (mut batch, marks) = Marks::of(&self.event_time, batch)?;
                split.position.key(&mut batch, &marks, self.node, self.keys);
                split.position.advance(batch.len(), marks.highest_watermark());
                self.splits.push_back(split);
                self.metrics.read(batch.len(), 0);
                self.lead.emitted_up_to(self.hold());
                context.emit(batch)?;
            }
            Poll::PendingUntil(due) => self.splits.push_back(OpenSplit { due, ..split }),
            Poll::Finished => {}
        }
        Ok(())
    }

    fn hold(&self) -> OrderKey {
        let bounds = self.splits.iter().map(|split| split.position.bound(self.node, self.keys));
        bounds.min().unwrap_or(OrderKey::END)
    }
}
