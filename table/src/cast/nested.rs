//! Casts of arrays, maps and rows, which cast their parts.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array, new_null_array};
use arrow::compute::{concat, take};
use tidelink_runtime::{Error, Result};

use crate::SqlType;
use crate::kernel::{Datum, Kernel, Mode, Rows, kernel, with_nulls};
use crate::nested::{list_array, map_array, row_array};
use crate::session::Session;

/// The types of the parts of an array, a map or a row.
fn parts(ty: &SqlType) -> Vec<&SqlType> {
    match ty {
        SqlType::Array(element) => vec![element],
        SqlType::Map(key, value) => vec![key, value],
        SqlType::Multiset(element) => vec![element, &SqlType::Int],
        SqlType::Row(fields) => fields.iter().map(|(_, ty)| ty).collect(),
        _ => Vec::new(),
    }
}

/// The cast, if both types are of one nested kind and their parts can be cast.
pub(super) fn cast(
    from: &SqlType,
    to: &SqlType,
    null_on_error: bool,
    session: &Session,
) -> Option<Arc<dyn Kernel>> {
    let (from_parts, to_parts) = (parts(from), parts(to));
    if std::mem::discriminant(from) != std::mem::discriminant(to)
        || from_parts.len() != to_parts.len()
    {
        return None;
    }
    let casts = from_parts.into_iter().zip(to_parts);
    let casts = casts.map(|(from, to)| super::cast(from, to, false, session).ok());
    let cast = NestedCast { parts: casts.collect::<Option<_>>()?, to: to.clone() };
    Some(kernel(Mode::Strict, to, move |rows: &Rows| {
        let array = rows.array(0);
        cast.apply(array).or_else(|error| {
            if !null_on_error {
                return Err(error);
            }
            // One bad part makes its whole value NULL.
            let null = |_| new_null_array(rows.returns(), 1);
            let values: Vec<_> = (0..rows.len())
                .map(|row| cast.apply(&array.slice(row, 1)).unwrap_or_else(null))
                .collect();
            concat(&values.iter().map(AsRef::as_ref).collect::<Vec<_>>()).map_err(Error::internal)
        })
    }))
}

struct NestedCast {
    parts: Vec<Option<Arc<dyn Kernel>>>,
    to: SqlType,
}

impl NestedCast {
    fn apply(&self, array: &ArrayRef) -> Result<ArrayRef> {
        let (to, nulls) = (self.to.arrow(), array.nulls().cloned());
        if let Some(row) = array.as_struct_opt() {
            let fields = row.columns().iter().enumerate();
            let fields =
                fields.map(|(index, field)| self.part(index, &with_nulls(field, row.nulls())?));
            return row_array(&to, fields.collect::<Result<_>>()?, nulls, row.len());
        }
        // Drops the elements that no visible row holds, whose casts must not fail.
        let rows = UInt32Array::from_iter_values(0..array.len() as u32);
        let array = take(array, &rows, None).map_err(Error::internal)?;
        if let Some(list) = array.as_list_opt::<i32>() {
            return list_array(&to, list.offsets().clone(), self.part(0, list.values())?, nulls);
        }
        let map = array.as_map();
        let (keys, values) = (self.part(0, map.keys())?, self.part(1, map.values())?);
        map_array(&to, map.offsets().clone(), keys, values, nulls)
    }

    fn part(&self, index: usize, values: &ArrayRef) -> Result<ArrayRef> {
        let Some(cast) = &self.parts[index] else { return Ok(values.clone()) };
        Ok(cast.evaluate(&[Datum::Array(values.clone())], values.len())?.into_array(values.len()))
    }
}
