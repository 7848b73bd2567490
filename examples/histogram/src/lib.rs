//! Statistics of grey images.

/// Counts how often each of the 256 shades occurs.
#[inline(never)]
pub fn count_shades(pixels: &[u8], counts: &mut [u32]) {
    for &shade in pixels {
        counts[shade as usize] += 1;
    }
}
