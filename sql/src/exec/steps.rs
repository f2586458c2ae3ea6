//! The stateless relational steps.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, StructArray};
use arrow::buffer::NullBuffer;
use arrow::compute::nullif;
use arrow::datatypes::Fields;
use tidelink_runtime::{Batch, Error, Result, Step};
use tidelink_table::Changes;

use super::appended;
use crate::expr::Compiled;

/// Replaces the columns by the values of expressions.
#[derive(Clone)]
pub(crate) struct Project(pub Compiled);

impl Step for Project {
    type In = Changes;
    type Out = Changes;

    fn apply(&mut self, batch: Changes) -> Result<Changes> {
        let columns = self.0.evaluate(&batch)?;
        Ok(batch.with_columns(columns))
    }
}

/// Keeps the rows for which a condition is true, and of them only the columns still needed.
#[derive(Clone)]
pub(crate) struct Filter {
    pub condition: Compiled,
    pub kept: Vec<usize>,
}

impl Step for Filter {
    type In = Changes;
    type Out = Changes;

    fn apply(&mut self, batch: Changes) -> Result<Changes> {
        let verdicts = self.condition.evaluate(&batch)?;
        let columns = batch.select(&self.kept);
        batch.with_columns(columns).filter(verdicts[0].as_boolean())
    }
}

/// Repeats each row for each grouping set, with NULL for the keys outside it, and adds the set's number.
#[derive(Clone)]
pub(crate) struct Expand {
    /// For each set, the columns that it leaves out.
    pub omitted: Vec<Vec<usize>>,
}

impl Step for Expand {
    type In = Changes;
    type Out = Changes;

    fn apply(&mut self, batch: Changes) -> Result<Changes> {
        let everywhere = BooleanArray::from(vec![true; batch.len()]);
        let copy = |(omitted, number): (&Vec<usize>, i64)| {
            let mut columns = batch.columns().to_vec();
            for &key in omitted {
                columns[key] = nullif(&columns[key], &everywhere).map_err(Error::internal)?;
            }
            columns.push(Arc::new(Int64Array::from_value(number, batch.len())));
            Ok(batch.clone().with_columns(columns))
        };
        Changes::concat(self.omitted.iter().zip(0..).map(copy).collect::<Result<_>>()?)
    }
}

/// Adds a column that holds some of the others as one `ROW`, so that an aggregate can keep whole rows.
#[derive(Clone)]
pub(crate) struct Pack {
    pub columns: Vec<usize>,
    pub fields: Fields,
}

impl Step for Pack {
    type In = Changes;
    type Out = Changes;

    fn apply(&mut self, batch: Changes) -> Result<Changes> {
        let (fields, columns) = (self.fields.clone(), batch.select(&self.columns));
        let rows = StructArray::try_new_with_length(fields, columns, None, batch.len());
        Ok(appended(batch, [Arc::new(rows.map_err(Error::internal)?) as ArrayRef]))
    }
}

/// Undoes [`Pack`]: the last column is an array of rows, and each becomes a row of its own. The
/// output has the other columns, then the row's fields, then its position in the array from 1.
#[derive(Clone)]
pub(crate) struct Unnest;

impl Step for Unnest {
    type In = Changes;
    type Out = Changes;

    fn apply(&mut self, batch: Changes) -> Result<Changes> {
        let mut others = batch.columns().to_vec();
        let arrays = others.pop().ok_or_else(|| Error::internal("nothing to unnest"))?;
        let arrays = arrays.as_list::<i32>();
        let (mut parents, mut positions) = (Vec::new(), Vec::new());
        for (length, parent) in arrays.offsets().lengths().zip(0..) {
            parents.extend(std::iter::repeat_n(parent, length));
            positions.extend(1..=length as i64);
        }
        let elements = arrays.values().slice(arrays.offsets()[0] as usize, parents.len());
        let fields = elements.as_struct().columns().iter().cloned();
        let position: ArrayRef = Arc::new(Int64Array::from(positions));
        Ok(appended(batch.with_columns(others).take(&parents)?, fields.chain([position])))
    }
}

/// Enforces a sink's `NOT NULL` columns.
#[derive(Clone)]
pub(crate) struct NotNull {
    pub table: String,
    pub columns: Vec<(usize, String)>,
    /// Whether to drop an offending row instead of failing.
    pub drops: bool,
}

impl Step for NotNull {
    type In = Changes;
    type Out = Changes;

    fn apply(&mut self, batch: Changes) -> Result<Changes> {
        let mut valid = None;
        for (index, name) in &self.columns {
            let column = &batch.columns()[*index];
            if column.null_count() > 0 && !self.drops {
                return Err(Error::failed(format_args!(
                    "column `{name}` of `{}` is NOT NULL, but a row has NULL there",
                    self.table
                ))
                .with_hint("to drop such rows, SET 'table.exec.sink.not-null-enforcer' = 'DROP'"));
            }
            valid = NullBuffer::union(valid.as_ref(), column.nulls());
        }
        match valid {
            Some(valid) => batch.filter(&BooleanArray::new(valid.into_inner(), None)),
            None => Ok(batch),
        }
    }
}
