//! Values of fixed width, whichever Arrow type they are filed under.

use arrow::array::{Array, ArrayData, ArrayRef, make_array};
use arrow::buffer::{Buffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::{ArrowNativeType, DataType};
use tidelink_runtime::{Error, Result};

/// The values of a primitive array whose native type is `T`, those under NULLs included.
pub fn native_values<T: ArrowNativeType>(array: &dyn Array) -> ScalarBuffer<T> {
    debug_assert_eq!(array.data_type().primitive_width(), Some(size_of::<T>()));
    let data = array.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

/// An array of the primitive type `ty`, whose native type is `T`.
pub fn native_array<T: ArrowNativeType>(
    ty: &DataType,
    values: Vec<T>,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let data = ArrayData::builder(ty.clone()).len(values.len()).nulls(nulls);
    data.add_buffer(Buffer::from_vec(values)).build().map(make_array).map_err(Error::internal)
}

/// Evaluates `$fixed` with `$T` as the native type of the Arrow type `$ty`, or `$other` if it has none.
#[macro_export]
macro_rules! with_native_type {
    ($ty:expr, $T:ident => $fixed:expr, _ => $other:expr) => {{
        use ::arrow::datatypes::DataType as D;
        match $ty {
            D::Int8 => $crate::with_native_type!(@ i8, $T, $fixed),
            D::Int16 => $crate::with_native_type!(@ i16, $T, $fixed),
            D::Int32 | D::Date32 | D::Time32(_) => $crate::with_native_type!(@ i32, $T, $fixed),
            D::Int64 | D::Timestamp(..) => $crate::with_native_type!(@ i64, $T, $fixed),
            D::Decimal128(..) => $crate::with_native_type!(@ i128, $T, $fixed),
            D::Float32 => $crate::with_native_type!(@ f32, $T, $fixed),
            D::Float64 => $crate::with_native_type!(@ f64, $T, $fixed),
            _ => $other,
        }
    }};
    (@ $native:ty, $T:ident, $fixed:expr) => {{
        type $T = $native;
        $fixed
    }};
}

/// A native type whose bytes can be made to compare as its values do.
pub(super) trait Sortable: ArrowNativeType {
    /// `out` has the size of the type.
    fn write(self, out: &mut [u8]);
    fn read(bytes: &[u8]) -> Option<Self>;
}

macro_rules! sortable_integers {
    ($($integer:ty),*) => {$(
        impl Sortable for $integer {
            #[inline]
            fn write(self, out: &mut [u8]) {
                out.copy_from_slice(&(self ^ Self::MIN).to_be_bytes());
            }

            #[inline]
            fn read(bytes: &[u8]) -> Option<Self> {
                Some(Self::from_be_bytes(*bytes.first_chunk()?) ^ Self::MIN)
            }
        }
    )*};
}

macro_rules! sortable_floats {
    ($($float:ty as $integer:ty),*) => {$(
        impl Sortable for $float {
            #[inline]
            fn write(self, out: &mut [u8]) {
                // Processors differ in the NaN that they make.
                let bits = if self.is_nan() { Self::NAN } else { self }.to_bits() as $integer;
                (if bits < 0 { bits ^ <$integer>::MAX } else { bits }).write(out);
            }

            #[inline]
            fn read(bytes: &[u8]) -> Option<Self> {
                let bits = <$integer>::read(bytes)?;
                Some(Self::from_bits((if bits < 0 { bits ^ <$integer>::MAX } else { bits }) as _))
            }
        }
    )*};
}

sortable_integers!(i8, i16, i32, i64, i128);
sortable_floats!(f32 as i32, f64 as i64);
