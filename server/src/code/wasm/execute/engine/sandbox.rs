//! What a guest may use, and how much of it.

use std::io::{Read, Write};
use std::path::PathBuf;

use anyhow::Context;
use wasmi::ResourceLimiter;
use wasmi::errors::{LimiterError, MemoryError, TableError};
use wasmi_wasi::wasi_common::pipe::{ReadPipe, WritePipe};
use wasmi_wasi::{Dir, WasiCtx, WasiCtxBuilder, ambient_authority};

/// A table's elements are counted at this size.
const REFERENCE_BYTES: usize = 8;

#[derive(Clone, Copy)]
pub struct Limits {
    pub fuel: u64,
    /// For all memories and tables together.
    pub memory_mb: u64,
}

/// Beyond these a guest has only clocks and random numbers.
pub struct Grants {
    pub stdin: Box<dyn Read + Send + Sync>,
    pub stdout: Box<dyn Write + Send + Sync>,
    pub stderr: Box<dyn Write + Send + Sync>,
    pub variables: Vec<(String, String)>,
    /// Each with the name that the guest knows it by.
    pub folders: Vec<(PathBuf, String)>,
}

pub(super) struct Sandbox {
    pub wasi: WasiCtx,
    pub memory: MemoryLimit,
}

pub(super) struct MemoryLimit {
    bytes_left: u64,
    /// A growth that was allowed may still fail, as when the fuel must be renewed first.
    left_before_growth: u64,
    pub is_exceeded: bool,
}

impl Limits {
    pub const DEFAULT: Self = Self { fuel: 10_000_000_000, memory_mb: 1024 };
}

impl Sandbox {
    pub fn new(arguments: impl Iterator<Item = String>, grants: Grants, limits: Limits) -> anyhow::Result<Self> {
        let mut wasi = WasiCtxBuilder::new();
        wasi.args(&arguments.collect::<Vec<_>>())?.envs(&grants.variables)?;
        wasi.stdin(Box::new(ReadPipe::new(grants.stdin)));
        wasi.stdout(Box::new(WritePipe::new(grants.stdout))).stderr(Box::new(WritePipe::new(grants.stderr)));
        for (path, name) in &grants.folders {
            let folder = Dir::open_ambient_dir(path, ambient_authority());
            wasi.preopened_dir(folder.with_context(|| format!("cannot open the folder {}", path.display()))?, name)?;
        }
        let bytes_left = limits.memory_mb.saturating_mul(1 << 20);
        let memory = MemoryLimit { bytes_left, left_before_growth: bytes_left, is_exceeded: false };
        Ok(Self { wasi: wasi.build(), memory })
    }
}

impl MemoryLimit {
    /// Past its own maximum, growth fails as it would anywhere. Past our limit the run ends, since a guest that
    /// went on with less memory would be counted on a path that it does not really take.
    fn grow(&mut self, from: usize, to: usize, maximum: Option<usize>, unit: usize) -> Result<bool, LimiterError> {
        self.left_before_growth = self.bytes_left;
        if maximum.is_some_and(|maximum| to > maximum) {
            return Ok(false);
        }
        let left = self.bytes_left.checked_sub(((to - from) as u64).saturating_mul(unit as u64));
        self.is_exceeded = left.is_none();
        self.bytes_left = left.ok_or(LimiterError::ResourceLimiterDeniedAllocation)?;
        Ok(true)
    }
}

impl ResourceLimiter for MemoryLimit {
    fn memory_growing(&mut self, from: usize, to: usize, maximum: Option<usize>) -> Result<bool, LimiterError> {
        self.grow(from, to, maximum, 1)
    }

    fn table_growing(&mut self, from: usize, to: usize, maximum: Option<usize>) -> Result<bool, LimiterError> {
        self.grow(from, to, maximum, REFERENCE_BYTES)
    }

    fn memory_grow_failed(&mut self, _: &MemoryError) -> Result<(), LimiterError> {
        self.bytes_left = self.left_before_growth;
        Ok(())
    }

    fn table_grow_failed(&mut self, _: &TableError) -> Result<(), LimiterError> {
        self.bytes_left = self.left_before_growth;
        Ok(())
    }

    fn instances(&self) -> usize {
        1
    }

    fn tables(&self) -> usize {
        usize::MAX
    }

    fn memories(&self) -> usize {
        usize::MAX
    }
}
