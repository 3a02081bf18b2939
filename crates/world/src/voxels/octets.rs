//! Eight voxels at a time, as the bytes of a `u64`. None of it branches, which is what makes edits fast.

const ONES: u64 = u64::MAX / 255;

/// Where the solid voxels of an octet are.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    /// 255 in each solid byte.
    pub(super) solid: u64,
    /// The bytes that move down by 1, then 2 and then 4 places to close the gaps.
    moves: [u64; 3],
}

static PATTERNS: [Pattern; 256] = {
    let (mut patterns, mut index) = ([Pattern { solid: 0, moves: [0; 3] }; 256], 0);
    while index < 256 * 8 {
        let (mask, place) = (index / 8, index % 8);
        if mask >> place & 1 == 1 {
            let (gaps, mut step) = ((!mask & ((1usize << place) - 1)).count_ones() as usize, 0);
            patterns[mask].solid |= 255 << (8 * place);
            while step < 3 {
                patterns[mask].moves[step] |= (255 * (gaps >> step & 1) as u64) << (8 * (place - gaps % (1 << step)));
                step += 1;
            }
        }
        index += 1;
    }
    patterns
};

impl Pattern {
    #[inline]
    pub(super) fn of(mask: u8) -> &'static Self {
        &PATTERNS[usize::from(mask)]
    }

    /// The number of solid voxels.
    #[inline]
    pub(super) fn count(&self) -> usize {
        ((self.solid & ONES).wrapping_mul(ONES) >> 56) as usize
    }

    /// Brings the solid voxels of an octet together in its low bytes.
    #[inline]
    pub(super) fn gather(&self, octet: u64) -> u64 {
        (0..3).fold(octet, |bytes, step| bytes & !self.moves[step] | (bytes & self.moves[step]) >> (8 << step))
    }

    /// The reverse. Bytes beyond the solid ones are ignored.
    #[inline]
    pub(super) fn scatter(&self, gathered: u64) -> u64 {
        let undo = |bytes: u64, step: usize| bytes & !self.moves[step] | bytes << (8 << step) & self.moves[step];
        (0..3).rfold(gathered, undo) & self.solid
    }
}

/// A bit for each byte that is not 0.
#[inline]
pub(super) fn mask_of(octet: u64) -> u8 {
    const LOW: u64 = 127 * ONES;
    // The product gathers one bit from each byte into the top one.
    ((((((octet & LOW) + LOW) | octet) & !LOW) >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}
