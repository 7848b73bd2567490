#[inline(never)]
pub fn never(x: u32) -> u32 {
    x.wrapping_mul(x)
}
#[inline(never)]
pub fn two_loops(floats: &[f32], cells: &[u32], order: &[usize]) -> f32 {
    let first = floats.iter().map(|x| x * 2.0).sum::<f32>();
    let mut second = 0;
    for at in 0..order.len() {
        second += cells[order[at]];
    }
    first + never(second) as f32
}
#[inline]
pub fn only_standalone(floats: &[f32]) -> f32 {
    floats.iter().sum()
}
#[inline(never)]
pub fn integers(cells: &[u32]) -> u32 {
    cells.iter().sum()
}
