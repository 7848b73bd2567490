//! The end of what a guest prints. The server's own streams carry the protocol.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MAX_BYTES: usize = 64 << 10;

/// Clones share the text.
#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<Tail>>);

#[derive(Default)]
struct Tail {
    kept: VecDeque<u8>,
    /// How many bytes came before those.
    dropped: u64,
}

impl Output {
    pub fn text(&self) -> String {
        let Tail { kept, dropped } = &mut *self.lock();
        let note = if *dropped > 0 { format!("({dropped} earlier bytes are left out)\n") } else { String::new() };
        note + &String::from_utf8_lossy(kept.make_contiguous())
    }

    fn lock(&self) -> MutexGuard<'_, Tail> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Tail { kept, dropped } = &mut *self.lock();
        let bytes = &bytes[..bytes.len().min(MAX_BYTES)];
        kept.extend(bytes);
        *dropped += kept.drain(..kept.len().saturating_sub(MAX_BYTES)).len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
