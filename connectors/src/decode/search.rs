//! Finds a byte in text that is mostly too short to repay a call of `memchr`.

/// Where the first of the `wanted` bytes is, or else the length of `text`.
#[inline(always)]
pub(crate) fn find_any<const N: usize>(text: &[u8], wanted: [u8; N]) -> usize {
    let (groups, rest) = text.as_chunks();
    for (index, group) in groups.iter().enumerate() {
        if let Some(at) = find_in_group(group, wanted) {
            return index * 16 + at;
        }
    }
    match text.last_chunk() {
        Some(last) => text.len() - 16 + find_in_group(last, wanted).unwrap_or(16),
        None => rest.iter().take_while(|byte| !wanted.contains(byte)).count(),
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn find_in_group<const N: usize>(group: &[u8; 16], wanted: [u8; N]) -> Option<usize> {
    use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_loadu_si128, _mm_movemask_epi8, _mm_set1_epi8};

    let mut found = 0;
    for byte in wanted {
        // SAFETY: every x86-64 processor has SSE2, and the load reads just `group`, unaligned.
        found |= unsafe {
            let lanes = _mm_loadu_si128(group.as_ptr().cast());
            _mm_movemask_epi8(_mm_cmpeq_epi8(lanes, _mm_set1_epi8(byte as i8)))
        };
    }
    (found != 0).then(|| found.trailing_zeros() as usize)
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn find_in_group<const N: usize>(group: &[u8; 16], wanted: [u8; N]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 0xff;
    let mut found = 0;
    for byte in wanted {
        // The subtraction borrows first at the first equal byte.
        let differences = u128::from_le_bytes(*group) ^ (ONES * u128::from(byte));
        found |= differences.wrapping_sub(ONES) & !differences & (ONES << 7);
    }
    (found != 0).then(|| found.trailing_zeros() as usize / 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_first_at_every_position() {
        for length in 0..40 {
            let plain = "x".repeat(length);
            assert_eq!(find_any(plain.as_bytes(), *b",;"), length);
            assert_eq!(find_any(format!("{plain};,{plain}").as_bytes(), *b",;"), length);
        }
    }
}
