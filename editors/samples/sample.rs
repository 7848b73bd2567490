// A sample for irlens. This copy is yours to change.
//
// Try this: replace `0..count` by `0..count.min(values.len())`,
// and do not save. The bounds check goes, and the lens shows by
// how much each count has changed.

#[inline(never)]
pub fn checksum(values: &[u32], count: usize) -> u32 {
    let mut total: u32 = 0;
    for i in 0..count {
        total = total.rotate_left(5) ^ values[i];
    }
    total
}
