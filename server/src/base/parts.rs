//! Bytes that are read a part at a time, so that a large file need not be in memory at once.
//!
//! The file is not mapped, since a mapping kills the process if another one truncates the file.

use std::borrow::Cow;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub trait Parts: Sync {
    fn length(&self) -> u64;

    /// The range must lie within the length. Only a file can fail.
    fn part(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>>;
}

pub struct OpenFile {
    file: Mutex<File>,
    when_opened: Metadata,
}

impl OpenFile {
    pub fn new(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { when_opened: file.metadata()?, file: Mutex::new(file) })
    }

    pub fn append_part(&self, range: Range<u64>, bytes: &mut Vec<u8>) -> io::Result<()> {
        let mut file = self.lock();
        file.seek(SeekFrom::Start(range.start))?;
        let start = bytes.len();
        bytes.resize(start + (range.end - range.start) as usize, 0);
        file.read_exact(&mut bytes[start..])
    }

    /// Whether all the parts that were read so far are from one version of the file.
    pub fn is_unchanged(&self) -> bool {
        let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        self.lock().metadata().is_ok_and(|now| stamp(&now) == stamp(&self.when_opened))
    }

    fn lock(&self) -> MutexGuard<'_, File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Parts for OpenFile {
    fn length(&self) -> u64 {
        self.when_opened.len()
    }

    fn part(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        let mut bytes = Vec::new();
        self.append_part(range, &mut bytes)?;
        Ok(bytes.into())
    }
}

impl Parts for Vec<u8> {
    fn length(&self) -> u64 {
        self.len() as u64
    }

    fn part(&self, range: Range<u64>) -> io::Result<Cow<'_, [u8]>> {
        Ok(self[range.start as usize..range.end as usize].into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_truncated_while_it_is_open_gives_an_error() {
        let written = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&written, "abcdef").unwrap();
        let file = OpenFile::new(written.path()).unwrap();
        assert_eq!(*file.part(2..5).unwrap(), *b"cde");
        assert!(file.is_unchanged());
        written.as_file().set_len(3).unwrap();
        assert!(file.part(2..5).is_err());
        assert!(!file.is_unchanged());
    }
}
