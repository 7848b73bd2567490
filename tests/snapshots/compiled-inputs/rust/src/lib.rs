pub mod bits;

#[inline(never)]
pub fn product(a: u32, b: u32) -> u32 {
    a.wrapping_mul(b)
}

pub fn same<T>(value: T) -> T {
    value
}
