//! Keeps all rows in an operator's list until the input ends, and then gives each once.

use tidelink_runtime::state::{ListState, Redistribution, StateRef};
use tidelink_runtime::{Context, Firing, Instance, Millis, Operator, Result, Setup};

use super::Rows;
use crate::input::Row;

pub struct Hoard {
    rows: ListState<Row>,
    redistribution: Redistribution,
    instance: Instance,
}

impl Hoard {
    pub fn new(redistribution: Redistribution, setup: &mut Setup) -> Result<Self> {
        let rows = setup.list_state("rows", redistribution)?;
        let mut hoard = Self { rows, redistribution, instance: setup.instance() };
        hoard.keep_own_share_if(Redistribution::Union);
        Ok(hoard)
    }

    fn keep_own_share_if(&mut self, redistribution: Redistribution) {
        let Instance { index, count } = self.instance;
        if self.redistribution == redistribution {
            self.rows.retain(|row| row.w as usize % count == index);
        }
    }
}

impl Operator for Hoard {
    type In = Rows;
    type Out = Rows;

    fn process(&mut self, _: usize, batch: Rows, _: &mut Context<'_, Rows>) -> Result<()> {
        self.rows.extend(batch.items);
        Ok(())
    }

    fn on_time(&mut self, context: &mut Context<'_, Rows>) -> Result<Firing> {
        if context.watermark() == Millis::MAX {
            self.keep_own_share_if(Redistribution::Broadcast);
            context.emit(std::mem::take(&mut *self.rows).into())?;
        }
        Ok(Firing::Done)
    }

    fn state(&mut self) -> Vec<StateRef<'_>> {
        vec![self.rows.as_state()]
    }
}
