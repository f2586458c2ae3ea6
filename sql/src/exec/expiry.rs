//! State TTL: an operator forgets a key some processing time after it last changed it.
//!
//! The deadlines lie beside the operator's own state, which is thus the same with and without a TTL.
//! Each key has one timer, at or before its deadline. A sweep before each batch ensures that no row
//! meets state that has expired.

use tidelink_runtime::state::{
    Field, KeyedState, Keys, Namespace, Packed, Schema, StateRef, StoredColumns, Timers,
};
use tidelink_runtime::{Context, Millis, Result, Setup};
use tidelink_table::Changes;

const KEYS_PER_SWEEP: usize = 4096;

/// Does nothing if there is no TTL.
pub(super) struct Expiry(Option<Deadlines>);

struct Deadlines {
    ttl: Millis,
    deadlines: KeyedState<Vec<Option<Millis>>>,
    timers: Timers,
}

/// Describes timers with these keys.
pub(super) fn timer_schema(key: &[Field]) -> Schema {
    Schema { encoding: "row".to_owned(), key: key.to_vec(), value: Vec::new() }
}

impl Expiry {
    pub fn new(ttl: Option<Millis>, key: &[Field], setup: &mut Setup) -> Result<Self> {
        let Some(ttl) = ttl else { return Ok(Self(None)) };
        let schema = Schema { key: key.to_vec(), ..Schema::serde() };
        Ok(Self(Some(Deadlines {
            ttl,
            deadlines: setup.keyed_state("deadlines", schema, Vec::new)?,
            timers: setup.timers("expiry timers", timer_schema(key))?,
        })))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Starts the time of the keys at `rows` anew.
    pub fn renew(
        &mut self,
        keys: &Keys,
        rows: impl Iterator<Item = usize>,
        context: &mut Context<'_, Changes>,
    ) -> Result<()> {
        let Some(Deadlines { ttl, deadlines, timers }) = &mut self.0 else { return Ok(()) };
        let keys: Keys = rows.map(|row| keys.packed().get(row)).collect::<Packed>().into();
        let deadline = context.now().saturating_add(*ttl);
        let (slots, deadlines) = deadlines.entries(Namespace::default(), &keys)?;
        for (key, slot) in keys.packed().iter().zip(slots) {
            // A deadline falls only if the job was restored with a shorter TTL.
            if deadlines[slot as usize].replace(deadline).is_none_or(|old| old > deadline) {
                timers.set(deadline, key)?;
            }
        }
        timers.earliest().into_iter().for_each(|next| context.wake_at(next));
        Ok(())
    }

    /// Removes the keys that have expired from `state`.
    pub fn sweep<C: StoredColumns>(
        &mut self,
        state: &mut KeyedState<C>,
        context: &mut Context<'_, Changes>,
    ) -> Result<()> {
        self.sweep_unless(state, |_, _| false, context)
    }

    /// The same, but a key that `is_busy` at its slot stays until it is renewed and expires again.
    pub fn sweep_unless<C: StoredColumns>(
        &mut self,
        state: &mut KeyedState<C>,
        is_busy: impl Fn(&C, usize) -> bool,
        context: &mut Context<'_, Changes>,
    ) -> Result<()> {
        let Some(Deadlines { deadlines, timers, .. }) = &mut self.0 else { return Ok(()) };
        let now = context.now();
        while timers.earliest().is_some_and(|earliest| earliest <= now) {
            let (_, due) = timers.take_due(now, KEYS_PER_SWEEP)?;
            let (slots, times) = deadlines.entries(Namespace::default(), &due)?;
            let (mut expired, mut spent) = (Packed::default(), Vec::new());
            for (key, slot) in due.packed().iter().zip(slots) {
                match times[slot as usize] {
                    Some(deadline) if deadline > now => timers.set(deadline, key)?,
                    _ => {
                        expired.push(key);
                        spent.push(slot);
                    }
                }
            }
            deadlines.remove(Namespace::default(), &spent)?;
            let (mut slots, columns) = state.entries(Namespace::default(), &expired.into())?;
            slots.retain(|&slot| !is_busy(columns, slot as usize));
            state.remove(Namespace::default(), &slots)?;
        }
        timers.earliest().into_iter().for_each(|next| context.wake_at(next));
        Ok(())
    }

    /// The operator's `own` states, and these.
    pub fn states_with<'s>(
        &'s mut self,
        own: impl IntoIterator<Item = StateRef<'s>>,
    ) -> Vec<StateRef<'s>> {
        let these =
            self.0.iter_mut().flat_map(|all| [all.deadlines.as_state(), all.timers.as_state()]);
        own.into_iter().chain(these).collect()
    }
}
