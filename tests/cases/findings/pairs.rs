// Pairs of functions, marked as in pairs.c. They are compiled with overflow checks.

#[unsafe(no_mangle)]
pub fn index_with(values: &[u32], i: usize) -> u32 {
    let position = i ^ 1;
    values[position] // bounds_check: panic_bounds_check
}
#[unsafe(no_mangle)]
pub fn index_without(values: &[u32], i: usize) -> u32 {
    values.get(i).copied().unwrap_or(0)
}

#[unsafe(no_mangle)]
pub fn table_with(table: &[u8; 200], byte: u8) -> u8 {
    table[usize::from(byte)] // bounds_check: panic_bounds_check
}
#[unsafe(no_mangle)]
pub fn table_without(table: &[u8; 256], byte: u8) -> u8 {
    table[usize::from(byte)]
}

#[unsafe(no_mangle)]
pub fn iterator_with(left: &[u32], right: &[u32]) -> u32 {
    let mut hash = 0;
    for i in 0..left.len() { // not_vectorized
        hash = u32::rotate_left(hash, left[i]);
        hash ^= right[i]; // bounds_check: panic_bounds_check
    }
    hash
}
#[unsafe(no_mangle)]
pub fn iterator_without(left: &[u32], right: &[u32]) -> u32 {
    left.iter().zip(right).fold(0, |hash, (&left, right)| u32::rotate_left(hash, left) ^ right)
}

#[unsafe(no_mangle)]
pub fn closure_with(values: &[u8], position: Option<usize>) -> u8 {
    position
        .map(|position| {
            values[position] // bounds_check: panic_bounds_check
        })
        .unwrap_or(9)
}
#[unsafe(no_mangle)]
pub fn closure_without(values: &[u8], position: Option<usize>) -> u8 {
    position.and_then(|position| values.get(position).copied()).unwrap_or(9)
}

#[unsafe(no_mangle)]
pub fn slice_with(bytes: &[u8], end: usize) -> &[u8] {
    &bytes[..end] // bounds_check: slice_index_fail|slice_end_index_len_fail
}
#[unsafe(no_mangle)]
pub fn slice_without(bytes: &[u8], end: usize) -> &[u8] {
    &bytes[..end.min(bytes.len())]
}

#[unsafe(no_mangle)]
pub fn text_with(text: &str, start: usize) -> &str {
    &text[start..] // bounds_check: slice_error_fail
}
#[unsafe(no_mangle)]
pub fn text_without(text: &str, start: usize) -> &str {
    text.get(start..).unwrap_or("")
}

#[unsafe(no_mangle)]
pub fn split_with(bytes: &[u8], middle: usize) -> (&[u8], &[u8]) {
    bytes.split_at(middle) // bounds_check: panic_fmt
}
#[unsafe(no_mangle)]
pub fn split_without(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(bytes.len() / 2)
}

#[unsafe(no_mangle)]
pub fn unwrap_with(value: Option<u32>) -> u32 {
    let value = value.unwrap(); // panic: unwrap_failed
    value ^ 5
}
#[unsafe(no_mangle)]
pub fn unwrap_without(value: Option<u32>) -> u32 {
    value.unwrap_or(3) ^ 5
}

#[unsafe(no_mangle)]
pub fn expect_with(bytes: &[u8]) -> u8 {
    *bytes.first().expect("a byte") // panic: expect_failed
}
#[unsafe(no_mangle)]
pub fn expect_without(bytes: &[u8; 4]) -> u8 {
    *bytes.first().expect("a byte")
}

#[unsafe(no_mangle)]
pub fn overflow_with(a: u32, b: u32) -> u32 {
    let a = a | 1;
    a + b // panic: panic_const_add_overflow
}
#[unsafe(no_mangle)]
pub fn overflow_without(a: u16, b: u16) -> u32 {
    u32::from(a) + u32::from(b)
}

#[unsafe(no_mangle)]
pub fn divide_with(a: u32, b: u32) -> u32 {
    a / b // panic: panic_const_div_by_zero
}
#[unsafe(no_mangle)]
pub fn divide_without(a: u32, b: std::num::NonZeroU32) -> u32 {
    a / b
}

#[unsafe(no_mangle)]
pub fn macro_with(value: u32) -> u32 {
    assert!(value > 2, "{value} is too small"); // panic: panic_fmt
    value
}
#[unsafe(no_mangle)]
pub fn macro_without(value: u32) -> u32 {
    assert!(value | 4 > 2, "{value} is too small");
    value ^ 9
}

#[unsafe(no_mangle)]
pub fn push_with(values: &mut Vec<u32>, value: u32) {
    values.push(value); // allocation: grow_one
}
#[unsafe(no_mangle)]
pub fn push_without(values: &mut Vec<u32>, value: u32) {
    if let Some(last) = values.last_mut() {
        *last = value;
    }
}

#[unsafe(no_mangle)]
pub fn string_with(text: &mut String, more: &str) {
    text.push_str(more); // allocation: do_reserve_and_handle
}
#[unsafe(no_mangle)]
pub fn string_without(text: &mut String) {
    text.clear();
}

#[unsafe(no_mangle)]
pub fn boxed_with(value: u64) -> Box<u64> {
    Box::new(value) // allocation: 12___rust_alloc
}
#[unsafe(no_mangle)]
pub fn boxed_without(mut boxed: Box<u64>, value: u64) -> Box<u64> {
    *boxed = value;
    boxed
}

#[unsafe(no_mangle)]
pub fn format_with(value: u32) -> String {
    format!("{value}!") // allocation: format_inner
}
#[unsafe(no_mangle)]
pub fn format_without() -> String {
    String::new()
}

#[unsafe(no_mangle)]
pub fn sum_with(values: &[u32]) -> u32 {
    let mut sum = 0u32;
    for value in values { // vectorized
        sum = sum.wrapping_add(*value);
    }
    sum
}
#[unsafe(no_mangle)]
pub fn sum_without(values: &[u32]) -> u32 {
    let mut sum = 0u32;
    for value in values { // not_vectorized
        sum += *value;
    }
    sum
}
