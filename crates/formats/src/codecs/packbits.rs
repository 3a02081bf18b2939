//! The run-length code of TIFF and DICOM.

/// Up to `wanted` bytes; fewer if the input ends early.
pub fn decode(mut packed: &[u8], wanted: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(wanted);
    while let [code, rest @ ..] = packed
        && bytes.len() < wanted
    {
        let (taken, repeats) = match usize::from(*code) {
            literal @ ..128 => (literal + 1, 1),
            128 => (0, 0),
            run => (1, 257 - run),
        };
        let Some((run, rest)) = rest.split_at_checked(taken) else { break };
        (0..repeats).for_each(|_| bytes.extend_from_slice(run));
        packed = rest;
    }
    bytes.truncate(wanted);
    bytes
}
