//! The end of what a guest prints. The server's own streams carry the protocol.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use crate::lsp::lock;

const MAX_BYTES: usize = 64 << 10;

/// Clones share the text.
#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<(VecDeque<u8>, u64)>>);

impl Output {
    pub fn text(&self) -> String {
        let (kept, dropped) = &mut *lock(&self.0);
        let note = if *dropped > 0 { format!("({dropped} earlier bytes are left out)\n") } else { String::new() };
        note + &String::from_utf8_lossy(kept.make_contiguous())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (kept, dropped) = &mut *lock(&self.0);
        let bytes = &bytes[..bytes.len().min(MAX_BYTES)];
        kept.extend(bytes);
        *dropped += kept.drain(..kept.len().saturating_sub(MAX_BYTES)).len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
