//! The size that a file has with gzip.

use libdeflater::{CompressionLvl, Compressor};
use rayon::prelude::*;

/// Each is compressed alone, so that all cores can work. deflate looks back only 32 KB, so little is lost.
const PIECE_BYTES: usize = 1 << 20;
/// gzip's header without a file name, and its checksum and length at the end.
const FRAME_BYTES: usize = 18;

/// At the default level, which is what most servers use.
pub fn gzip_size(bytes: &[u8]) -> u64 {
    let new_compressor = || Compressor::new(CompressionLvl::default());
    let pieces = bytes.par_chunks(PIECE_BYTES).with_max_len(1).map_init(new_compressor, |compressor, piece| {
        let mut output = vec![0; compressor.deflate_compress_bound(piece.len())];
        compressor.deflate_compress(piece, &mut output).expect("the output has room for any input")
    });
    (FRAME_BYTES + pieces.sum::<usize>()) as u64
}
