//! Reads a file whole. Copying a large binary on one thread would take a fifth of its report's time.

use std::io;
use std::path::Path;

pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    #[cfg(unix)]
    if let Some(bytes) = read_in_parts(path) {
        return Ok(bytes);
    }
    std::fs::read(path)
}

/// `None` if the file is small, or anything is amiss, such as its length changing.
#[cfg(unix)]
fn read_in_parts(path: &Path) -> Option<Vec<u8>> {
    use std::os::unix::fs::FileExt;

    use rayon::prelude::*;

    const PART_BYTES: usize = 1 << 20;
    /// Past this, a failed allocation is likely enough that it must be an error and not an abort.
    const MAX_BYTES: usize = 1 << 28;

    let length =
        usize::try_from(path.metadata().ok()?.len()).ok().filter(|length| (PART_BYTES..MAX_BYTES).contains(length))?;
    let file = std::fs::File::open(path).ok()?;
    let mut bytes = vec![0; length];
    let parts = bytes.par_chunks_mut(PART_BYTES).enumerate();
    parts.try_for_each(|(position, part)| file.read_exact_at(part, (position * PART_BYTES) as u64)).ok()?;
    (file.read_at(&mut [0], length as u64).ok()? == 0).then_some(bytes)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_of_several_parts_reads_as_it_was_written() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let content: Vec<u8> = (0..700_000u32).flat_map(u32::to_le_bytes).collect();
        std::fs::write(&file, &content).unwrap();
        assert!(super::read_file(file.path()).unwrap() == content);
    }
}
