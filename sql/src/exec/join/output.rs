//! Puts a join's output together from rows of both sides.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::take;
use tidelink_runtime::{Error, Result};
use tidelink_table::{Changes, RowKind, take_columns};

use super::{JoinKind, JoinSpec, LEFT};

/// One row of the output, as a row in hand and a stored row of the other side.
#[derive(Clone, Copy)]
pub(super) struct Line {
    /// The row in hand that causes it.
    pub cause: u32,
    /// Whether that row is part of it.
    pub shows_cause: bool,
    pub partner: Option<u32>,
    pub kind: RowKind,
    pub is_matched: bool,
}

impl Line {
    /// The row in hand, without a partner.
    pub fn alone(cause: u32, kind: RowKind, is_matched: bool) -> Self {
        Self { cause, shows_cause: true, partner: None, kind, is_matched }
    }

    pub fn pair(cause: u32, partner: u32, kind: RowKind) -> Self {
        Self { partner: Some(partner), ..Self::alone(cause, kind, true) }
    }
}

fn pick(columns: &[ArrayRef], rows: impl Iterator<Item = Option<u32>>) -> Result<Vec<ArrayRef>> {
    let rows: UInt32Array = rows.collect();
    let is_identity = columns.first().is_none_or(|column| {
        rows.null_count() == 0 && rows.values().iter().copied().eq(0..column.len() as u32)
    });
    if is_identity {
        return Ok(columns.to_vec());
    }
    let pick = |column: &ArrayRef| match column.is_empty() {
        true => Ok(arrow::array::new_null_array(column.data_type(), rows.len())),
        false => take(column, &rows, None).map_err(Error::internal),
    };
    columns.iter().map(pick).collect()
}

impl JoinSpec {
    /// Which of the `partners` satisfy the condition, each with the row of `own` that is its cause.
    /// Partners come without keys, since those are their causes'.
    pub(super) fn test(
        &self,
        (side, own): (usize, &[ArrayRef]),
        causes: &[u32],
        partners: &[ArrayRef],
    ) -> Result<Option<BooleanBuffer>> {
        let Some(condition) = self.condition.as_ref().filter(|_| !causes.is_empty()) else {
            return Ok(None);
        };
        let own = take_columns(own, causes)?;
        let other = [&own[..self.key_types.len()], partners].concat();
        let columns = if side == LEFT { [own, other] } else { [other, own] }.concat();
        let verdicts = condition.evaluate(&Changes::inserts(columns, causes.len()))?;
        let verdicts = verdicts[0].as_boolean();
        let values = verdicts.values();
        Ok(Some(verdicts.nulls().map_or(values.clone(), |valid| values & valid.inner())))
    }

    pub(super) fn assemble(
        &self,
        (side, own): (usize, &[ArrayRef]),
        partners: &[ArrayRef],
        lines: &[Line],
    ) -> Result<Changes> {
        let mut columns = Vec::new();
        for part in 0..1 + usize::from(self.kind.pairs()) {
            let lines = || lines.iter();
            if part == side {
                columns.extend(pick(own, lines().map(|l| l.shows_cause.then_some(l.cause)))?);
            } else {
                let keys = &own[..self.key_types.len()];
                columns.extend(pick(keys, lines().map(|l| l.partner.map(|_| l.cause)))?);
                columns.extend(pick(partners, lines().map(|line| line.partner))?);
            }
        }
        if self.kind == JoinKind::Mark {
            let marks = lines.iter().map(|line| line.is_matched).collect();
            columns.push(Arc::new(BooleanArray::new(marks, None)));
        }
        Ok(match lines.iter().all(|line| line.kind == RowKind::Insert) {
            true => Changes::inserts(columns, lines.len()),
            false => Changes::of_kinds(columns, lines.iter().map(|line| line.kind).collect()),
        })
    }

    /// The columns of no rows of `side`.
    pub(super) fn no_partners(&self, side: usize) -> Vec<ArrayRef> {
        self.sides[side].types.iter().map(arrow::array::new_empty_array).collect()
    }
}
