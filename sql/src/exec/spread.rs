//! `UNNEST`: a row for each element of a collection.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, UInt32Array, new_null_array};
use arrow::compute::take;
use arrow::datatypes::{Int32Type, Int64Type};
use tidelink_runtime::{Error, Result, Step};
use tidelink_table::Changes;

use super::appended;

/// The most copies that a count can ask for. Unlike an array's elements, they take no room in the input.
const MOST_COPIES: i64 = 10_000_000;

/// What is unnested, and so which columns an element has.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Collection {
    /// The element, or its fields if it is a row.
    Array,
    /// The key and the value.
    Map,
    /// As an array that has each element as often as the multiset.
    Multiset,
    /// A `BIGINT` that says how often to give the row. It adds no column.
    Count,
}

/// Gives the `kept` columns, those of the element, and its position from 1.
#[derive(Clone)]
pub(crate) struct Spread {
    pub collection: Collection,
    pub column: usize,
    pub kept: Vec<usize>,
    /// Whether a row without elements is given once, with NULL for them.
    pub keeps_empty: bool,
}

fn copies(count: i64) -> Result<usize> {
    if count > MOST_COPIES {
        let message =
            format!("a row is to be repeated {count} times, and {MOST_COPIES} are allowed");
        return Err(Error::failed(message));
    }
    Ok(count.max(0) as usize)
}

impl Step for Spread {
    type In = Changes;
    type Out = Changes;

    fn apply(&mut self, batch: Changes) -> Result<Changes> {
        let column = Arc::clone(&batch.columns()[self.column]);
        let (offsets, values): (&[i32], Vec<&ArrayRef>) = match self.collection {
            Collection::Array => {
                let arrays = column.as_list::<i32>();
                (arrays.value_offsets(), vec![arrays.values()])
            }
            Collection::Map => {
                let maps = column.as_map();
                (maps.value_offsets(), vec![maps.keys(), maps.values()])
            }
            Collection::Multiset => (column.as_map().value_offsets(), vec![column.as_map().keys()]),
            Collection::Count => (&[], Vec::new()),
        };
        // As in Flink, an array's NULL rows are left out. Its other NULLs are not.
        let rows = values.first().and_then(|values| values.as_struct_opt());
        let is_given = |&element: &u32| rows.is_none_or(|rows| rows.is_valid(element as usize));
        let (mut parents, mut elements, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        for row in 0..column.len() {
            let first = elements.len();
            let own = || offsets[row] as u32..offsets[row + 1] as u32;
            match self.collection {
                _ if column.is_null(row) => {}
                Collection::Array | Collection::Map => {
                    elements.extend(own().filter(is_given).map(Some));
                }
                Collection::Multiset => {
                    let counts = column.as_map().values().as_primitive::<Int32Type>();
                    for element in own().filter(|&element| counts.is_valid(element as usize)) {
                        let count = copies(counts.value(element as usize).into())?;
                        elements.extend(std::iter::repeat_n(Some(element), count));
                    }
                }
                Collection::Count => {
                    let count = copies(column.as_primitive::<Int64Type>().value(row))?;
                    elements.extend(std::iter::repeat_n(None, count));
                }
            }
            let position = |element: &Option<u32>| element.map(|at| at as i32 - offsets[row] + 1);
            positions.extend(elements[first..].iter().map(position));
            if self.keeps_empty && elements.len() == first {
                elements.push(None);
                positions.push(None);
            }
            parents.resize(elements.len(), row as u32);
        }
        let elements = UInt32Array::from(elements);
        let mut added = Vec::new();
        for values in values {
            let values = match values.is_empty() {
                true => new_null_array(values.data_type(), elements.len()),
                false => take(values, &elements, None).map_err(Error::internal)?,
            };
            match values.as_struct_opt().filter(|_| self.collection != Collection::Map) {
                Some(rows) => added.extend(rows.flatten().1),
                None => added.push(values),
            }
        }
        added.push(Arc::new(Int32Array::from(positions)));
        let kept = batch.select(&self.kept);
        Ok(appended(batch.with_columns(kept).take(&parents)?, added))
    }
}
