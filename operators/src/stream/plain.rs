//! Abomonation as a wire codec, for the types with which it is sound.
//!
//! It copies a value's memory, then what the value points to, one piece after the other with no regard
//! for alignment, and decodes by using those bytes in place. That is sound only if
//!
//! - the type has no padding, since copying would read bytes that were never written;
//! - every piece lands at a multiple of its alignment, which fails for `(String, Vec<u64>)`;
//! - the bytes come from the same build on the same kind of machine.
//!
//! [`Plain`] is sealed to keep the first two. In each of its types, whatever is pointed to has one
//! element type, whose alignment divides the size of all that precedes it. The third is up to whoever
//! starts the processes, which is why the codec must be asked for and is never used for storage.

use std::cell::RefCell;

use abomonation::Abomonation;
use tidelink_runtime::Result;

use super::wire::{ABOMONATION, cannot_read, cannot_write};
use super::{Data, WireCodec};

mod sealed {
    pub trait Sealed: abomonation::Abomonation {}

    /// Aligned to at most 8 bytes, and valid whatever its bits are.
    pub trait Number: Sealed + Copy {}

    /// Such a number of 8 bytes. Any mix of them has no padding.
    pub trait Word: Number {}
}

use sealed::{Number, Sealed, Word};

/// The record types for which [`WireCodec::abomonation`] is sound:
///
/// - numbers of up to 64 bits, and `Vec`s of them;
/// - `String`;
/// - tuples of two to six of `u64`, `i64` and `f64`, and of a `String` with one or two of those.
///
/// ```compile_fail
/// # use tidelink_operators::stream::WireCodec;
/// // The numbers would follow the text, at any address.
/// WireCodec::<(String, Vec<u64>)>::abomonation();
/// ```
/// ```compile_fail
/// # use tidelink_operators::stream::WireCodec;
/// // It has padding.
/// WireCodec::<(u8, u64)>::abomonation();
/// ```
pub trait Plain: Data + Sealed {}

impl<T: Data + Sealed> Plain for T {}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Sealed for $number {}
        impl Number for $number {}
    )*};
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

impl Word for u64 {}
impl Word for i64 {}
impl Word for f64 {}

impl Sealed for String {}
impl<N: Number> Sealed for Vec<N> {}
impl<A: Word, B: Word> Sealed for (A, B) {}
impl<A: Word, B: Word, C: Word> Sealed for (A, B, C) {}
impl<A: Word, B: Word, C: Word, D: Word> Sealed for (A, B, C, D) {}
impl<A: Word, B: Word, C: Word, D: Word, E: Word> Sealed for (A, B, C, D, E) {}
impl<A: Word, B: Word, C: Word, D: Word, E: Word, F: Word> Sealed for (A, B, C, D, E, F) {}
impl<A: Word> Sealed for (String, A) {}
impl<A: Word> Sealed for (A, String) {}
impl<A: Word, B: Word> Sealed for (String, A, B) {}

// With smaller pointers a `String` beside a word would be padded.
const _: () = assert!(size_of::<usize>() == 8, "the abomonation codec needs a 64-bit target");

impl<T: Plain> WireCodec<T> {
    /// Abomonation, which copies records as they lie in memory. It encodes fastest, but checks almost
    /// nothing: all processes of the job must run the same build on the same kind of machine.
    pub fn abomonation() -> Self {
        Self { form: ABOMONATION, write, read }
    }
}

fn write<T: Abomonation>(items: &Vec<T>, out: &mut Vec<u8>) -> Result<()> {
    // SAFETY: a `Plain` type has no padding, so only initialised bytes are read.
    unsafe { abomonation::encode(items, out) }.map_err(cannot_write)
}

fn read<T: Abomonation + Clone>(bytes: &[u8]) -> Result<Vec<T>> {
    thread_local! {
        /// Kept, since getting fresh pages for each batch costs more than decoding it.
        static WORDS: RefCell<Vec<u64>> = RefCell::default();
    }
    WORDS.with_borrow_mut(|words| read_through(words, bytes))
}

fn read_through<T: Abomonation + Clone>(words: &mut Vec<u64>, bytes: &[u8]) -> Result<Vec<T>> {
    words.resize(bytes.len().div_ceil(8), 0);
    // SAFETY: `words` has at least that many initialised bytes, and is not used while these are.
    let aligned = unsafe { std::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), bytes.len()) };
    aligned.copy_from_slice(bytes);
    // SAFETY: a peer wrote the bytes with `write`, as their form says, and for the same type, as the
    // processes checked when they met. They begin at a multiple
    // of 8, so by the module's argument each piece is aligned. The clone owns all it holds.
    match unsafe { abomonation::decode::<Vec<T>>(aligned) } {
        Some((items, [])) => Ok(items.clone()),
        _ => Err(cannot_read("its batch has the wrong length")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    /// A debug build checks the alignment of each pointer that is followed.
    fn comes_back<T: Plain + PartialEq>(items: Vec<T>, shift: usize) -> bool {
        let (codec, mut bytes) = (WireCodec::<T>::abomonation(), vec![0; shift]);
        (codec.write)(&items, &mut bytes).unwrap();
        assert!((codec.read)(&bytes[shift..bytes.len() - 1]).is_err());
        (codec.read)(&bytes[shift..]).unwrap() == items
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(64) })]

        #[test]
        fn each_kind_of_plain_type_comes_back_from_any_address(
            shift in 0..8_usize,
            bytes in vec(any::<u8>(), 0..9),
            words in vec(any::<(u64, i64, u64)>(), 0..9),
            texts in vec((".{0,9}", any::<i64>(), any::<u64>()), 0..9),
            short in vec(vec(any::<u16>(), 0..5), 0..9),
            long in vec(vec(any::<u64>(), 0..5), 0..9),
        ) {
            assert!(comes_back(bytes, shift) && comes_back(words, shift) && comes_back(texts, shift));
            assert!(comes_back(short, shift) && comes_back(long, shift));
        }
    }
}
