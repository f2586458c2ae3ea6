//! `ON CONFLICT DO NOTHING` and `DO ERROR`: one row for each primary key of a sink.
//!
//! An update may add a row before another one with its key is taken back. So, as in Flink, rows conflict
//! only if they are still both there when the watermark next moves. The first then stays and the others
//! are forgotten, or the job fails. Until then the sink shows the first.

use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};
use tidelink_runtime::state::{
    Field, KeyBuf, KeyedState, Namespace, Packed, Schema, StateRef, Timers,
};
use tidelink_runtime::{Batch, Context, Error, Firing, Millis, Operator, Result, Setup};
use tidelink_table::{Changes, RowKind, row};

use super::expiry::{Expiry, timer_schema};
use super::keys_of;

const KEYS_PER_CHECK: usize = 4096;

#[derive(Clone)]
pub(crate) struct ConflictSpec {
    pub table: String,
    pub keys: Vec<usize>,
    pub key_fields: Vec<Field>,
    pub types: Vec<DataType>,
    /// Whether a conflict is an error.
    pub fails: bool,
    pub ttl: Option<Millis>,
}

/// The rows that claim one key, in the order of their arrival.
#[derive(Default, Deserialize, Serialize)]
struct Claims {
    rows: Vec<KeyBuf>,
    /// The watermark under which the last of them came.
    watermark: Millis,
}

pub(crate) struct Conflicts {
    spec: ConflictSpec,
    claims: KeyedState<Vec<Claims>>,
    timers: Timers,
    expiry: Expiry,
}

impl ConflictSpec {
    /// Decides between rows that came under a lower watermark than this one.
    fn settle(&self, claims: &mut Claims, watermark: Millis) -> Result<()> {
        if claims.rows.len() < 2 || claims.watermark >= watermark {
            return Ok(());
        }
        if self.fails {
            let columns = row::decode([&claims.rows[0][..]], &self.types)?;
            let text = |&key: &usize| {
                arrow::util::display::array_value_to_string(&columns[key], 0).unwrap_or_default()
            };
            let key: Vec<_> = self.keys.iter().map(text).collect();
            return Err(Error::failed(format_args!(
                "two rows for `{}` have the primary key ({})",
                self.table,
                key.join(", ")
            ))
            .with_hint("to keep one of them, say ON CONFLICT DO NOTHING or DO DEDUPLICATE"));
        }
        claims.rows.truncate(1);
        Ok(())
    }
}

impl Conflicts {
    pub fn new(spec: ConflictSpec, value: Vec<Field>, setup: &mut Setup) -> Result<Self> {
        let schema = Schema { key: spec.key_fields.clone(), value, ..Schema::serde() };
        Ok(Self {
            claims: setup.keyed_state("claims", schema, Vec::new)?,
            timers: setup.timers("timers", timer_schema(&spec.key_fields))?,
            expiry: Expiry::new(spec.ttl, &spec.key_fields, setup)?,
            spec,
        })
    }
}

impl Operator for Conflicts {
    type In = Changes;
    type Out = Changes;

    fn process(
        &mut self,
        _: usize,
        batch: Changes,
        context: &mut Context<'_, Changes>,
    ) -> Result<()> {
        self.expiry.sweep(&mut self.claims, context)?;
        let keys = keys_of(&batch, &self.spec.keys)?;
        let (rows, read_under) = (row::encode(batch.columns(), batch.len())?, batch.order().keys());
        let (mut slots, all) = self.claims.entries(Namespace::default(), &keys)?;
        let (mut changed, mut kinds) = (Packed::default(), Vec::new());
        let mut give = |row: &[u8], kind| {
            changed.push(row);
            kinds.push(kind);
        };
        for (index, (row, &slot)) in rows.iter().zip(&slots).enumerate() {
            let watermark = read_under.map_or(Millis::MIN, |keys| keys[index].watermark);
            let watermark = watermark.max(context.watermark());
            let claims = &mut all[slot as usize];
            self.spec.settle(claims, watermark)?;
            claims.watermark = watermark;
            if batch.kind(index).adds() {
                claims.rows.push(KeyBuf::from_slice(row));
                match claims.rows.len() {
                    1 => give(row, RowKind::Insert),
                    _ => self.timers.set(watermark.saturating_add(1), keys.packed().get(index))?,
                }
            } else if let Some(position) = claims.rows.iter().position(|other| **other == *row) {
                claims.rows.remove(position);
                match claims.rows.first() {
                    None => give(row, RowKind::Delete),
                    Some(next) if position == 0 => {
                        give(row, RowKind::UpdateBefore);
                        give(next, RowKind::UpdateAfter);
                    }
                    Some(_) => {}
                }
            }
        }
        slots.retain(|&slot| all[slot as usize].rows.is_empty());
        self.claims.remove(Namespace::default(), &slots)?;
        self.expiry.renew(&keys, 0..batch.len(), context)?;
        context.emit(Changes::of_kinds(row::decode(changed.iter(), &self.spec.types)?, kinds))
    }

    fn on_time(&mut self, context: &mut Context<'_, Changes>) -> Result<Firing> {
        let watermark = context.watermark();
        while self.timers.earliest().is_some_and(|earliest| earliest <= watermark) {
            let (_, keys) = self.timers.take_due(watermark, KEYS_PER_CHECK)?;
            let (mut slots, all) = self.claims.entries(Namespace::default(), &keys)?;
            for &slot in &slots {
                self.spec.settle(&mut all[slot as usize], watermark)?;
            }
            slots.retain(|&slot| all[slot as usize].rows.is_empty());
            self.claims.remove(Namespace::default(), &slots)?;
        }
        Ok(Firing::Done)
    }

    fn on_wake(&mut self, context: &mut Context<'_, Changes>) -> Result<()> {
        self.expiry.sweep(&mut self.claims, context)
    }

    fn state(&mut self) -> Vec<StateRef<'_>> {
        self.expiry.states_with([self.claims.as_state(), self.timers.as_state()])
    }
}
