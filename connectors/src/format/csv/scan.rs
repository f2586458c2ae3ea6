//! Finds the ends of all fields in a block of CSV, 64 bytes at a time.
//!
//! Each comparison gives one bit per byte. A running XOR over the quotes' bits marks what lies inside
//! quotes. That is right only if every quote opens or closes a field or is doubled, so the scan checks
//! this and gives up on anything else: stray quotes, escapes, and lines that end in a lone CR.

use super::dialect::Dialect;

/// What a scan found.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub(super) struct Scan {
    /// How many field ends were written.
    pub(super) fields: usize,
    /// How many of them are newlines.
    pub(super) lines: usize,
    pub(super) has_quotes: bool,
    pub(super) has_doubled_quotes: bool,
    pub(super) has_returns: bool,
    pub(super) has_non_ascii: bool,
}

/// How many more entries than bytes [`scan`] needs in `ends`.
pub(super) const SPARE_ENDS: usize = 4;

/// Writes to `ends` where each delimiter and newline outside quotes is, counting from `base`.
/// The block must begin with a record and end with a newline.
pub(super) fn scan(block: &[u8], base: u32, dialect: &Dialect, ends: &mut [u32]) -> Option<Scan> {
    #[cfg(target_arch = "x86_64")]
    if avx2::is_available() {
        // SAFETY: the processor has the features, as was just checked.
        return unsafe { avx2::scan(block, base, dialect, ends) };
    }
    scan_with(portable::load, block, base, dialect, ends)
}

/// 64 bytes. Each method gives one bit for each, the first byte's lowest.
trait Lanes: Copy {
    fn equal(self, byte: u8) -> u64;

    fn non_ascii(self) -> u64;

    /// Whether any byte is one of `bytes` or not ASCII.
    fn has_unusual(self, bytes: [u8; 3]) -> bool {
        bytes.iter().fold(self.non_ascii(), |found, &byte| found | self.equal(byte)) != 0
    }
}

/// What the last byte before a group of 64 was. Each is 0 or 1.
#[derive(Default)]
struct Carry {
    quoted: u64,
    field_end: u64,
    closing_quote: u64,
    carriage_return: u64,
}

#[inline(always)]
fn scan_with<L: Lanes>(
    load: impl Fn(&[u8; 64]) -> L,
    block: &[u8],
    mut base: u32,
    dialect: &Dialect,
    ends: &mut [u32],
) -> Option<Scan> {
    let Dialect { delimiter, quote, escape, .. } = *dialect;
    let unusual = [b'\r', quote.unwrap_or(b'\r'), escape.unwrap_or(b'\r')];
    let (groups, rest) = block.as_chunks();
    let filler = (b'a'..).find(|byte| *byte != delimiter && !unusual.contains(byte))?;
    let mut last = [filler; 64];
    last[..rest.len()].copy_from_slice(rest);

    let mut found = Scan::default();
    let mut carry = Carry { field_end: 1, ..Carry::default() };
    let mut pending = false;
    for index in 0..=groups.len() {
        let lanes = load(groups.get(index).unwrap_or(&last));
        let mut newlines = lanes.equal(b'\n');
        let mut separators = newlines | lanes.equal(delimiter);
        if pending || lanes.has_unusual(unusual) {
            let quotes = quote.map_or(0, |quote| lanes.equal(quote));
            let quoted = running_xor(quotes) ^ carry.quoted.wrapping_neg();
            let (opening, closing) = (quotes & quoted, quotes & !quoted);
            let returns = lanes.equal(b'\r') & !quoted;
            newlines &= !quoted;
            separators &= !quoted;
            let after_closing = closing << 1 | carry.closing_quote;
            let irregular = opening & !(separators << 1 | carry.field_end | after_closing)
                | after_closing & !(separators | returns | opening)
                | (returns << 1 | carry.carriage_return) & !newlines
                | escape.map_or(0, |escape| lanes.equal(escape));
            if irregular != 0 {
                return None;
            }
            found.has_quotes |= quotes != 0;
            found.has_doubled_quotes |= opening & after_closing != 0;
            found.has_returns |= returns != 0;
            found.has_non_ascii |= lanes.non_ascii() != 0;
            carry.quoted = quoted >> 63;
            carry.closing_quote = closing >> 63;
            carry.carriage_return = returns >> 63;
            pending = (quoted | closing | returns) >> 63 != 0;
        }
        carry.field_end = separators >> 63;
        found.lines += newlines.count_ones() as usize;
        // Writing four at a time, needed or not, spares a branch that could not be predicted.
        let mut written = found.fields;
        found.fields += separators.count_ones() as usize;
        loop {
            for end in &mut ends[written..written + SPARE_ENDS] {
                *end = base + separators.trailing_zeros();
                separators &= separators.wrapping_sub(1);
            }
            written += SPARE_ENDS;
            if separators == 0 {
                break;
            }
        }
        base += 64;
    }
    Some(found)
}

/// Sets each bit to the XOR of itself and all lower ones.
#[inline(always)]
fn running_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

mod portable {
    use super::Lanes;

    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;

    pub(super) fn load(bytes: &[u8; 64]) -> [u64; 8] {
        std::array::from_fn(|word| u64::from_le_bytes(bytes.as_chunks().0[word]))
    }

    /// Gathers the highest bit of each byte.
    fn high_bits(words: [u64; 8]) -> u64 {
        let gather =
            |word: u64| ((word & !LOW_BITS).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8;
        u64::from_le_bytes(words.map(gather))
    }

    impl Lanes for [u64; 8] {
        fn equal(self, byte: u8) -> u64 {
            let differences = self.map(|word| word ^ u64::from_le_bytes([byte; 8]));
            !high_bits(differences.map(|word| ((word & LOW_BITS) + LOW_BITS) | word))
        }

        fn non_ascii(self) -> u64 {
            high_bits(self)
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{
        __m256i, _mm256_cmpeq_epi8, _mm256_loadu_si256, _mm256_movemask_epi8, _mm256_or_si256,
        _mm256_set1_epi8,
    };

    use super::{Dialect, Lanes, Scan};

    pub(super) fn is_available() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt")
    }

    #[target_feature(enable = "avx2,bmi1,popcnt")]
    pub(super) fn scan(
        block: &[u8],
        base: u32,
        dialect: &Dialect,
        ends: &mut [u32],
    ) -> Option<Scan> {
        let load = |bytes: &[u8; 64]| {
            let halves = bytes.as_ptr().cast::<__m256i>();
            // SAFETY: both halves lie within `bytes`, and the loads need no alignment.
            unsafe { Halves(_mm256_loadu_si256(halves), _mm256_loadu_si256(halves.add(1))) }
        };
        super::scan_with(load, block, base, dialect, ends)
    }

    /// Only [`scan`] makes one, so where one exists the processor has AVX2.
    #[derive(Clone, Copy)]
    struct Halves(__m256i, __m256i);

    impl Lanes for Halves {
        #[inline(always)]
        fn equal(self, byte: u8) -> u64 {
            // SAFETY: `self` proves AVX2.
            unsafe {
                let wanted = _mm256_set1_epi8(byte as i8);
                Self(_mm256_cmpeq_epi8(self.0, wanted), _mm256_cmpeq_epi8(self.1, wanted))
                    .non_ascii()
            }
        }

        #[inline(always)]
        fn non_ascii(self) -> u64 {
            // SAFETY: `self` proves AVX2.
            let (low, high) =
                unsafe { (_mm256_movemask_epi8(self.0), _mm256_movemask_epi8(self.1)) };
            u64::from(low as u32) | u64::from(high as u32) << 32
        }

        #[inline(always)]
        fn has_unusual(self, bytes: [u8; 3]) -> bool {
            // SAFETY: `self` proves AVX2.
            unsafe {
                let mut found = _mm256_or_si256(self.0, self.1);
                for byte in bytes {
                    let wanted = _mm256_set1_epi8(byte as i8);
                    found = _mm256_or_si256(found, _mm256_cmpeq_epi8(self.0, wanted));
                    found = _mm256_or_si256(found, _mm256_cmpeq_epi8(self.1, wanted));
                }
                _mm256_movemask_epi8(found) != 0
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tidelink_runtime::Options;

    use super::*;
    use crate::testing::seeded;

    fn both_scans(text: &str) -> [Option<(Scan, Vec<u32>)>; 2] {
        let dialect = Dialect::new(&mut Options::default()).unwrap();
        let mut ends = vec![0; text.len() + SPARE_ENDS];
        let chosen = scan(text.as_bytes(), 10, &dialect, &mut ends);
        let chosen = chosen.map(|scan| (scan, ends[..scan.fields].to_vec()));
        let portable = scan_with(portable::load, text.as_bytes(), 10, &dialect, &mut ends);
        [chosen, portable.map(|scan| (scan, ends[..scan.fields].to_vec()))]
    }

    #[test]
    fn finds_separators_outside_quotes() {
        let [found, _] = both_scans("a,\"b,\"\"\n\"\r\n,\n");
        let (scan, ends) = found.unwrap();
        assert_eq!(ends, [11, 20, 21, 22]);
        assert_eq!((scan.lines, scan.has_doubled_quotes, scan.has_non_ascii), (2, true, false));
    }

    #[test]
    fn gives_up_on_irregular_text_at_every_alignment() {
        for irregular in ["a\"b\"", "\"a\"b", "\"a\" ", "a\rb"] {
            for padding in 0..70 {
                let text = format!("{},{irregular}\n", "x".repeat(padding));
                assert_eq!(both_scans(&text), [None, None], "{text:?}");
            }
        }
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn simd_agrees_with_the_portable_scan(
            text in r#"(([a-cé-]{0,70}|"([a,\n\r]|""){0,40}")(,|,|\n|\r\n)){0,12}["\r]?\n"#,
        ) {
            let [chosen, portable] = both_scans(&text);
            prop_assert_eq!(chosen, portable);
        }
    }
}
