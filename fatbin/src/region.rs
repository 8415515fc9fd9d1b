//! Bounds-checked reads from part of a file, so that memory does not grow with the file.

use std::fs::File;
use std::io;

use crate::{Error, Result};

/// Bytes that can be read at any offset.
pub trait Source {
    /// Fills `buffer` from `offset` on.
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

impl Source for Vec<u8> {
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        io::Read::read_exact(&mut rest.unwrap_or_default(), buffer)
    }
}

impl Source for File {
    #[cfg(unix)]
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, buffer, offset)
    }

    #[cfg(not(unix))]
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        io::Seek::seek(&mut &*self, io::SeekFrom::Start(offset))?;
        io::Read::read_exact(&mut &*self, buffer)
    }
}

/// A range of a [`Source`].
#[derive(Clone, Copy)]
pub struct Region<'a> {
    source: &'a dyn Source,
    start: u64,
    len: u64,
}

impl<'a> From<&'a Vec<u8>> for Region<'a> {
    fn from(bytes: &'a Vec<u8>) -> Self {
        Self::new(bytes, bytes.len() as u64)
    }
}

impl<'a> Region<'a> {
    /// The first `len` bytes of a source.
    pub fn new(source: &'a dyn Source, len: u64) -> Self {
        Self { source, start: 0, len }
    }

    /// Its size.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether it begins with `magic`.
    pub fn starts_with(&self, magic: &[u8]) -> bool {
        self.bytes(0, magic.len() as u64, "magic").is_ok_and(|start| start == magic)
    }

    /// A part of it. `what` names the part in the error if it does not fit.
    pub fn slice(&self, offset: u64, len: u64, what: &str) -> Result<Self> {
        match offset.checked_add(len) {
            Some(end) if end <= self.len => Ok(Self { start: self.start + offset, len, ..*self }),
            _ => Err(self.error(
                offset.min(self.len),
                format!("{what} ({len} bytes at {offset}) runs past the end, at {}", self.len),
            )),
        }
    }

    /// Reads a part of it. The caller bounds `len`.
    pub fn bytes(&self, offset: u64, len: u64, what: &str) -> Result<Vec<u8>> {
        let part = self.slice(offset, len, what)?;
        let mut bytes = vec![0; len as usize];
        self.source.fill(part.start, &mut bytes)?;
        Ok(bytes)
    }

    pub(crate) fn header<const N: usize>(&self, offset: u64, what: &str) -> Result<Header<N>> {
        let mut bytes = [0; N];
        self.source.fill(self.slice(offset, N as u64, what)?.start, &mut bytes)?;
        Ok(Header(bytes))
    }

    pub(crate) fn error(&self, offset: u64, problem: impl Into<String>) -> Error {
        Error::Malformed { offset: self.start.saturating_add(offset), problem: problem.into() }
    }
}

/// A header of fixed size with little-endian fields.
pub(crate) struct Header<const N: usize>(pub [u8; N]);

impl<const N: usize> Header<N> {
    fn field<const M: usize>(&self, at: usize) -> [u8; M] {
        std::array::from_fn(|i| self.0[at + i])
    }

    pub fn u16(&self, at: usize) -> u16 {
        u16::from_le_bytes(self.field(at))
    }

    pub fn u32(&self, at: usize) -> u32 {
        u32::from_le_bytes(self.field(at))
    }

    pub fn u64(&self, at: usize) -> u64 {
        u64::from_le_bytes(self.field(at))
    }
}
