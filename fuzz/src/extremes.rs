//! Arithmetic fails at the ends of ranges, which random changes to bytes seldom reach.

use std::hash::{DefaultHasher, Hash, Hasher};

const TEXTS: &str = "0 1 2 3 -1 255 65536 1073741824 2147483647 -2147483648 4294967295 4294967296 \
    9223372036854775807 18446744073709551615 1e38 1e308 -1e308 1e-300 0.5 nan inf null";
/// Also the largest `f32`, infinity and a NaN.
const WORDS: [u32; 10] = [0, 1, 0xffff, 1 << 16, 1 << 30, 0x7fff_ffff, 1 << 31, 0x7f7f_ffff, 0x7f80_0000, u32::MAX];

/// The bytes with one number, in text or in binary, replaced by an extreme one.
pub fn with_extreme(bytes: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut hasher = DefaultHasher::new();
    let mut below = |count: usize| {
        seed.hash(&mut hasher);
        (hasher.finish() as usize).checked_rem(count)
    };
    let is_numeral = |at: usize| bytes.get(at).is_some_and(|byte| byte.is_ascii_digit() || b".-".contains(byte));
    let starts: Vec<_> = (1..bytes.len()).filter(|&at| bytes[at].is_ascii_digit() && !is_numeral(at - 1)).collect();
    let is_text = bytes.iter().filter(|byte| byte.is_ascii_graphic()).count() > below(bytes.len())?;
    let (replaced, number) = if is_text {
        let (start, texts) = (starts[below(starts.len())?], TEXTS.split(' ').collect::<Vec<_>>());
        (start..(start..).find(|&at| !is_numeral(at))?, Vec::from(texts[below(texts.len())?]))
    } else {
        let (start, word) = (below(bytes.len().checked_sub(3)?)?, WORDS[below(WORDS.len())?]);
        (start..start + 4, [word.to_le_bytes(), word.to_be_bytes()][below(2)?].into())
    };
    Some([&bytes[..replaced.start], &number, &bytes[replaced.end..]].concat())
}
