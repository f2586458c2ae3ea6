//! Shared by the accumulators that keep many encoded values for each group.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryViewBuilder, ListArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field};
use tidelink_runtime::state::Slot;
use tidelink_runtime::{Error, Result};
use tidelink_table::row;

/// Exports each group's values, each with a number, as one binary value.
pub(super) fn export<'a>(
    groups: impl Iterator<Item = impl Iterator<Item = (&'a [u8], i64)>>,
) -> ArrayRef {
    let (mut all, mut bytes) = (BinaryViewBuilder::new(), Vec::new());
    for group in groups {
        bytes.clear();
        for (value, number) in group {
            bytes.extend(number.to_le_bytes());
            bytes.extend((value.len() as u32).to_le_bytes());
            bytes.extend(value);
        }
        all.append_value(&bytes);
    }
    Arc::new(all.finish())
}

/// Reads what [`export`] wrote, as slot, value and number.
pub(super) fn import<'a>(
    slots: &'a [Slot],
    exported: &'a ArrayRef,
) -> impl Iterator<Item = (usize, &'a [u8], i64)> {
    slots.iter().zip(exported.as_binary_view().bytes_iter()).flat_map(|(&slot, mut bytes)| {
        std::iter::from_fn(move || {
            let number = i64::from_le_bytes(*bytes.split_off(..8)?.first_chunk()?);
            let length = u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?);
            Some((slot as usize, bytes.split_off(..length as usize)?, number))
        })
    })
}

/// A column of encoded values, with NULL where there is none.
pub(super) fn decode_values<'a>(
    values: impl Iterator<Item = Option<&'a [u8]>>,
    ty: &DataType,
) -> Result<ArrayRef> {
    let values = values.map(|value| value.unwrap_or(row::ENCODED_NULL));
    Ok(row::decode(values, std::slice::from_ref(ty))?.remove(0))
}

/// An `ARRAY` of each group's encoded values, which is NULL if it has none.
pub(super) fn decode_arrays<'a>(
    groups: impl Iterator<Item = impl ExactSizeIterator<Item = &'a [u8]>> + Clone,
    ty: &DataType,
) -> Result<ArrayRef> {
    let lengths = groups.clone().map(|group| group.len());
    let valid: NullBuffer = lengths.clone().map(|length| length > 0).collect();
    let elements = decode_values(groups.flatten().map(Some), ty)?;
    let field = Arc::new(Field::new_list_field(ty.clone(), true));
    let arrays =
        ListArray::try_new(field, OffsetBuffer::from_lengths(lengths), elements, Some(valid));
    Ok(Arc::new(arrays.map_err(Error::internal)?))
}
