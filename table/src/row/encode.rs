//! Columns to rows: first the length of each row, then one column at a time.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use arrow::compute::SortOptions;
use arrow::datatypes::DataType;
use tidelink_runtime::state::Packed;
use tidelink_runtime::{Error, Result};

use super::fixed::{Sortable, native_values};
use super::{END, MORE, NULL, NULL_LAST, VALID};
use crate::with_native_type;

/// Encodes `rows` rows, which [`super::decode`] can read back.
pub fn encode(columns: &[ArrayRef], rows: usize) -> Result<Packed> {
    encode_sorted(columns, &[], rows)
}

/// Encodes rows to compare in the given `orders`. Columns beyond those ascend, with NULL first.
pub fn encode_sorted(columns: &[ArrayRef], orders: &[SortOptions], rows: usize) -> Result<Packed> {
    let columns: Vec<_> = columns.iter().map(Column::new).collect::<Result<_>>()?;
    // Entry `row + 1` is first the row's length, then its cursor, and at last its end.
    let mut offsets = vec![0; rows + 1];
    columns.iter().for_each(|column| column.measure(&mut offsets[1..]));
    let total =
        offsets[1..].iter_mut().fold(0, |start, length| start + std::mem::replace(length, start));
    let mut bytes = vec![0; total];
    for (index, column) in columns.iter().enumerate() {
        let order = orders.get(index).copied().unwrap_or_default();
        column.write(&mut Writer { bytes: &mut bytes, cursors: &mut offsets[1..], order });
    }
    Ok(Packed::new(bytes, offsets))
}

struct Column<'a> {
    array: &'a dyn Array,
    nulls: Option<NullBuffer>,
    /// The finished bytes of each value, for the types without a path of their own.
    payloads: Packed,
}

struct Writer<'a> {
    bytes: &'a mut [u8],
    cursors: &'a mut [usize],
    order: SortOptions,
}

impl Writer<'_> {
    #[inline]
    fn write<T>(
        &mut self,
        nulls: Option<&NullBuffer>,
        values: impl Iterator<Item = T>,
        length: impl Fn(&T) -> usize,
        write: impl Fn(T, &mut [u8]),
    ) {
        for (row, (cursor, value)) in self.cursors.iter_mut().zip(values).enumerate() {
            if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                self.bytes[*cursor] = if self.order.nulls_first { NULL } else { NULL_LAST };
                *cursor += 1;
                continue;
            }
            let out = &mut self.bytes[*cursor..*cursor + 1 + length(&value)];
            *cursor += out.len();
            out[0] = VALID;
            write(value, &mut out[1..]);
            if self.order.descending {
                out[1..].iter_mut().for_each(|byte| *byte = !*byte);
            }
        }
    }
}

impl<'a> Column<'a> {
    fn new(array: &'a ArrayRef) -> Result<Self> {
        let ty = array.data_type();
        let payloads = match ty {
            _ if ty.is_primitive() => Packed::default(),
            DataType::Utf8View => Packed::default(),
            DataType::Null => (0..array.len()).map(|_| &[][..]).collect(),
            DataType::Boolean => array
                .as_boolean()
                .values()
                .iter()
                .map(|bit| if bit { &[1][..] } else { &[0] })
                .collect(),
            DataType::BinaryView => {
                sequences(array.as_binary_view().bytes_iter().map(|bytes| bytes.chunks(1)))
            }
            DataType::Struct(_) => encode(array.as_struct().columns(), array.len())?,
            DataType::List(_) => {
                let list = array.as_list::<i32>();
                lists(list.values(), list.value_offsets())?
            }
            DataType::Map(..) => {
                let map = array.as_map();
                lists(
                    &(std::sync::Arc::new(map.entries().clone()) as ArrayRef),
                    map.value_offsets(),
                )?
            }
            _ => return Err(Error::internal(format_args!("no row encoding for {ty}"))),
        };
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        Ok(Self { array, nulls, payloads })
    }

    fn measure(&self, lengths: &mut [usize]) {
        match (self.array.data_type(), self.array.data_type().primitive_width()) {
            (_, Some(width)) => self.add(lengths, std::iter::repeat(width)),
            (DataType::Utf8View, _) => {
                self.add(
                    lengths,
                    self.array.as_string_view().lengths().map(|length| length as usize + 1),
                );
            }
            _ => self.add(lengths, self.payloads.iter().map(<[u8]>::len)),
        }
    }

    fn add(&self, lengths: &mut [usize], payloads: impl Iterator<Item = usize>) {
        let rows = lengths.iter_mut().zip(payloads);
        match &self.nulls {
            None => rows.for_each(|(length, payload)| *length += 1 + payload),
            Some(nulls) => rows.zip(nulls).for_each(|((length, payload), valid)| {
                *length += 1 + if valid { payload } else { 0 };
            }),
        }
    }

    fn write(&self, writer: &mut Writer<'_>) {
        let nulls = self.nulls.as_ref();
        with_native_type!(self.array.data_type(),
            T => writer.write(nulls, native_values::<T>(self.array).iter().copied(), |_| size_of::<T>(), T::write),
            _ => match self.array.as_string_view_opt() {
                Some(texts) => writer.write(nulls, texts.bytes_iter(), |text| text.len() + 1, write_text),
                None => writer.write(nulls, self.payloads.iter(), |bytes| bytes.len(), |bytes, out| out.copy_from_slice(bytes)),
            }
        );
    }
}

/// UTF-8 has no byte 255, so adding 1 frees 0 to end the text. `out` is zeroed and one byte longer.
#[inline]
fn write_text(text: &[u8], out: &mut [u8]) {
    out.iter_mut().zip(text).for_each(|(out, byte)| *out = byte.wrapping_add(1));
}

fn lists(elements: &ArrayRef, offsets: &[i32]) -> Result<Packed> {
    // A slice of a list array still has all elements.
    let (first, last) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
    let encoded = encode(&[elements.slice(first, last - first)], last - first)?;
    let list = |ends: &[i32]| (ends[0]..ends[1]).map(|index| encoded.get(index as usize - first));
    Ok(sequences(offsets.windows(2).map(list)))
}

fn sequences<'a>(all: impl Iterator<Item = impl Iterator<Item = &'a [u8]>>) -> Packed {
    let (mut bytes, mut offsets) = (Vec::new(), vec![0]);
    for sequence in all {
        for item in sequence {
            bytes.push(MORE);
            bytes.extend_from_slice(item);
        }
        bytes.push(END);
        offsets.push(bytes.len());
    }
    Packed::new(bytes, offsets)
}
