//! Ends the life of the rows of an interval or window join.
//!
//! A timer gives an unmatched row at its very deadline. State goes a whole bucket at a time.

use std::collections::{BTreeMap, BTreeSet};

use tidelink_runtime::state::{Keys, Packed};
use tidelink_runtime::{Batch, Context, Firing, Millis, OrderKey, Result};
use tidelink_table::{Changes, RowKind, row};

use super::output::Line;
use super::store::Progress;
use super::symmetric::SymmetricJoin;
use super::timing::Stamp;
use super::{LEFT, OUTPUT_ROWS, RIGHT};

const TIMERS_AT_ONCE: usize = 1024;

impl SymmetricJoin {
    pub(super) fn expire(&mut self, context: &mut Context<'_, Changes>) -> Result<Firing> {
        let watermark = self.progress(context);
        for side in [LEFT, RIGHT] {
            while let Some(timers) = &mut self.timers[side]
                && timers.earliest().is_some_and(|deadline| deadline <= watermark)
            {
                if context.is_full() {
                    return Ok(Firing::Paused);
                }
                let (deadlines, keys) = timers.take_due(watermark, TIMERS_AT_ONCE)?;
                let mut buckets = BTreeMap::<Millis, BTreeSet<&[u8]>>::new();
                for (deadline, key) in deadlines.into_iter().zip(keys.packed().iter()) {
                    buckets.entry(self.timing.bucket(deadline)).or_default().insert(key);
                }
                let mut pieces = Vec::new();
                for (bucket, keys) in buckets {
                    let keys = keys.into_iter().collect::<Packed>().into();
                    self.give_unmatched(side, bucket, &keys, &mut pieces, context)?;
                }
                if !pieces.is_empty() {
                    context.emit(Changes::concat(pieces)?)?;
                }
            }
            self.stores[side].clear_through(watermark)?;
        }
        Ok(Firing::Done)
    }

    /// Gives the rows of `keys` that have expired without a match. Few rows go into `pieces`.
    fn give_unmatched(
        &mut self,
        side: usize,
        bucket: Millis,
        keys: &Keys,
        pieces: &mut Vec<Changes>,
        context: &mut Context<'_, Changes>,
    ) -> Result<()> {
        let (timing, watermark) = (self.timing, self.progress(context));
        let is_due = |row: &[u8]| {
            !timing.is_interval() || timing.deadline(side, Stamp::of(row).time) <= watermark
        };
        let mut progress = Progress::default();
        while progress.keys < keys.packed().len() {
            let (mut spots, mut rows) = (Vec::new(), Packed::default());
            self.stores[side].visit(bucket, keys, &mut progress, OUTPUT_ROWS, |spot, entry| {
                if entry.counts.matches > 0 || !is_due(entry.row) {
                    return 0;
                }
                spots.push(spot);
                rows.push(entry.row);
                1
            })?;
            if spots.is_empty() {
                continue;
            }
            if timing.is_interval() {
                // Their bucket may stay for a while, and they must not be given again.
                self.stores[side].recount(bucket, keys, &spots, |_, _| 1)?;
            }
            let spec = &*self.spec;
            let of_rows = spots.iter().map(|spot| keys.packed().get(spot.key as usize));
            let mut columns = row::decode(of_rows, &spec.key_types)?;
            let values = rows.iter().map(|row| timing.values(row));
            columns.extend(row::decode(values, &spec.sides[side].types)?);
            let lines = (0..spots.len() as u32).map(|row| Line::alone(row, RowKind::Insert, false));
            let lines: Vec<_> = lines.collect();
            let mut output =
                spec.assemble((side, &columns), &spec.no_partners(1 - side), &lines)?;
            let hashes = spots.iter().map(|spot| keys.hashes()[spot.key as usize]);
            if timing.is_interval() && spec.deterministic {
                let key = |(row, hash)| self.unmatched_key(side, row, hash, context);
                output.set_order(rows.iter().zip(hashes).map(key).collect());
            } else if spec.ordered {
                output.set_order(hashes.map(|hash| context.fired_key(bucket, hash)).collect());
            }
            pieces.push(output);
            if spots.len() >= OUTPUT_ROWS {
                context.emit(Changes::concat(std::mem::take(pieces))?)?;
            }
        }
        Ok(())
    }

    /// The order key of an unmatched row of an interval join. It is the same whether a timer gives
    /// the row, or it had expired when it came, which depends on timing.
    pub(super) fn unmatched_key(
        &self,
        side: usize,
        row: &[u8],
        hash: u64,
        context: &Context<'_, Changes>,
    ) -> OrderKey {
        let Stamp { time, late_under } = Stamp::of(row);
        let known = self.timing.deadline(side, time).max(time.max(late_under).saturating_add(1));
        context.fired_key(known.saturating_sub(self.timing.delay()), hash)
    }
}
