//! A panic that tests can provoke. It stands in for a bug, since none is known.

use super::ValidBody;

pub const TRIPWIRE: &str = "(func $b (drop (f64.const 0x1.2345678p99)))";

pub fn trip_on(body: &ValidBody) {
    let constant = (f64::from(0x1234_5678) * 2f64.powi(99 - 28)).to_le_bytes();
    assert!(memchr::memmem::find(body.reader().as_bytes(), &constant).is_none(), "on purpose");
}
