//! The size that a file has with gzip.

use std::io;

use libdeflater::{CompressionLvl, Compressor};
use rayon::prelude::*;

use crate::base::parts::Parts;

/// Each is compressed alone, so that all cores can work. deflate looks back only 32 KB, so little is lost.
const PIECE_BYTES: u64 = 1 << 20;
/// gzip's header without a file name, and its checksum and length at the end.
const FRAME_BYTES: u64 = 18;

/// At the default level, which is what most servers use.
pub fn gzip_size(file: &dyn Parts) -> io::Result<u64> {
    let starts = Vec::from_iter((0..file.length()).step_by(PIECE_BYTES as usize));
    let sizes = starts.into_par_iter().with_max_len(1).map(|start| {
        let piece = file.part(start..file.length().min(start + PIECE_BYTES))?;
        Ok(compressed_size(&piece))
    });
    Ok(FRAME_BYTES + sizes.sum::<io::Result<u64>>()?)
}

fn compressed_size(piece: &[u8]) -> u64 {
    let mut compressor = Compressor::new(CompressionLvl::default());
    let mut output = vec![0; compressor.deflate_compress_bound(piece.len())];
    compressor.deflate_compress(piece, &mut output).expect("the output has room for any input") as u64
}
