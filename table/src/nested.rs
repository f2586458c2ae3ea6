//! Builds arrays of the nested types from their parts.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, MapArray, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::DataType;
use tidelink_runtime::{Error, Result};

fn mistyped(ty: &DataType) -> Error {
    Error::internal(format_args!("the parts do not make a {ty}"))
}

/// An array of the `ARRAY` type `ty`.
pub(crate) fn list_array(
    ty: &DataType,
    offsets: OffsetBuffer<i32>,
    elements: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let DataType::List(element) = ty else { return Err(mistyped(ty)) };
    let list = ListArray::try_new(element.clone(), offsets, elements, nulls);
    Ok(Arc::new(list.map_err(Error::internal)?))
}

/// An array of the `ROW` type `ty`.
pub(crate) fn row_array(
    ty: &DataType,
    columns: Vec<ArrayRef>,
    nulls: Option<NullBuffer>,
    len: usize,
) -> Result<ArrayRef> {
    let DataType::Struct(fields) = ty else { return Err(mistyped(ty)) };
    let row = StructArray::try_new_with_length(fields.clone(), columns, nulls, len);
    Ok(Arc::new(row.map_err(Error::internal)?))
}

/// An array of the `MAP` type `ty`.
pub(crate) fn map_array(
    ty: &DataType,
    offsets: OffsetBuffer<i32>,
    keys: ArrayRef,
    values: ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let DataType::Map(entry, _) = ty else { return Err(mistyped(ty)) };
    if keys.logical_null_count() > 0 {
        return Err(Error::unsupported("a NULL key in a MAP"));
    }
    let len = keys.len();
    let entries = row_array(entry.data_type(), vec![keys, values], None, len)?;
    let map = MapArray::try_new(entry.clone(), offsets, entries.as_struct().clone(), nulls, false);
    Ok(Arc::new(map.map_err(Error::internal)?))
}
