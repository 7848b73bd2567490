//! Shows a temperature on a web page.

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    fn set_text(text: *const u8, length: usize);
}

/// The sensor counts in tenths of a degree.
#[unsafe(no_mangle)]
pub extern "C" fn show(tenths: i32) {
    let text = label(tenths);
    unsafe { set_text(text.as_ptr(), text.len()) }
}

fn label(tenths: i32) -> String {
    format!("{:.1} °C", tenths as f64 / 10.0)
}
