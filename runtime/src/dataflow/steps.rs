//! Every value that an operator's watermark takes, where its frontier shows only some.
//!
//! A timer must see the watermark that fired it, and what it emits is handled under the one before.
//! So whatever makes watermarks upstream broadcasts each rise as data, under the capability that it
//! held before the rise. All steps up to the frontier's watermark are therefore here.

use crate::state::{ListState, Redistribution, StateRef};
use crate::{Millis, Result, Setup};

const STATE: &str = "watermark steps";

/// The number of the input on which steps arrive.
pub(crate) const STEPS_INPUT: usize = usize::MAX;

/// The steps that are not yet taken, ascending. All instances get the same.
#[derive(Default)]
pub(crate) struct Steps(Option<ListState<Millis>>);

impl Steps {
    pub(super) fn restore(is_wanted: bool, setup: &mut Setup) -> Result<Self> {
        let is_kept = is_wanted || setup.states.has_restored(STATE);
        Ok(Self(is_kept.then(|| setup.list_state(STATE, Redistribution::Broadcast)).transpose()?))
    }

    pub fn as_slice(&self) -> &[Millis] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    /// `more` ascends.
    pub(super) fn add(&mut self, more: &[Millis]) {
        let (Some(steps), Some(first)) = (&mut self.0, more.first()) else { return };
        let unchanged = steps.partition_point(|step| step < first);
        let mut rest = steps.split_off(unchanged);
        rest.extend(more);
        // The stable sort merges two ascending runs in one pass.
        rest.sort();
        rest.dedup();
        steps.extend(rest);
    }

    pub(super) fn forget_up_to(&mut self, watermark: Millis) {
        if let Some(steps) = &mut self.0 {
            let taken = steps.partition_point(|step| *step <= watermark);
            steps.drain(..taken);
        }
    }

    pub(super) fn state(&mut self) -> Option<StateRef<'_>> {
        self.0.as_mut().map(ListState::as_state)
    }
}
