//! Bounds-checked reads from part of a file, so that memory does not grow with the file.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use crate::{Error, Result};

/// Bytes that can be read at any offset.
pub trait Source {
    /// Fills `buffer` from `offset` on.
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

impl Source for Vec<u8> {
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        rest.unwrap_or_default().read_exact(buffer)
    }
}

impl Source for File {
    #[cfg(unix)]
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, buffer, offset)
    }

    #[cfg(not(unix))]
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = self;
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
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

    /// Its first `len` bytes, or all of a shorter region.
    pub fn head(&self, len: u64) -> Result<Vec<u8>> {
        self.bytes(0, len.min(self.len), "the start")
    }

    /// A cursor over it, for `object::ReadCache` and other readers of streams.
    pub fn reader(&self) -> Reader<'a> {
        Reader { region: *self, position: 0 }
    }

    pub(crate) fn buffered(&self) -> BufReader<Reader<'a>> {
        BufReader::with_capacity(self.len.min(64 << 10) as usize, self.reader())
    }

    /// The offset at which these bytes first stand.
    pub(crate) fn find(&self, bytes: &[u8]) -> Result<Option<u64>> {
        const STEP: u64 = 64 << 10;
        let finder = memchr::memmem::Finder::new(bytes);
        for offset in (0..self.len()).step_by(STEP as usize) {
            let piece = self.rest(offset).head(STEP + bytes.len() as u64)?;
            if let Some(place) = finder.find(&piece) {
                return Ok(Some(offset + place as u64));
            }
        }
        Ok(None)
    }

    /// Where it starts in its source.
    pub(crate) fn start(&self) -> u64 {
        self.start
    }

    /// The part from `offset` to the end. It is empty if `offset` is past the end.
    pub(crate) fn rest(&self, offset: u64) -> Self {
        let offset = offset.min(self.len);
        Self { start: self.start + offset, len: self.len - offset, ..*self }
    }

    /// The part from the first byte that is not zero to the end.
    pub(crate) fn after_zeros(mut self) -> Result<Self> {
        const ZEROS: [u8; 4096] = [0; 4096];
        while !self.is_empty() {
            let chunk = self.head(ZEROS.len() as u64)?;
            if chunk != ZEROS[..chunk.len()] {
                // Comparing slices is fast even in a build without optimisation, as a loop is not.
                let mut zeros = 0;
                for step in [512, 64, 8, 1] {
                    while chunk[zeros..].starts_with(&ZEROS[..step]) {
                        zeros += step;
                    }
                }
                return Ok(self.rest(zeros as u64));
            }
            self = self.rest(chunk.len() as u64);
        }
        Ok(self)
    }

    /// The text at `offset` up to its NUL, cut at `limit` bytes.
    pub(crate) fn text(&self, offset: u64, limit: u64, what: &str) -> Result<String> {
        self.slice(offset, 1, what)?;
        Ok(String::from_utf8_lossy(until_nul(&self.rest(offset).head(limit)?)).into_owned())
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

pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// Refuses parts that share bytes, which would let a small file be read over and over.
pub(crate) fn check_disjoint<'a>(
    parts: impl IntoIterator<Item = Region<'a>>,
    what: &str,
) -> Result<()> {
    let mut parts: Vec<Region> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.sort_unstable_by_key(|part| part.start);
    match parts.windows(2).find(|pair| pair[0].start + pair[0].len > pair[1].start) {
        Some(pair) => Err(pair[1].error(0, format!("{what} overlap"))),
        None => Ok(()),
    }
}

/// A [`Region`] as `Read + Seek`. It has no buffer.
pub struct Reader<'a> {
    region: Region<'a>,
    position: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let rest = self.region.rest(self.position);
        let len = rest.len.min(buffer.len() as u64) as usize;
        if len > 0 {
            rest.source.fill(rest.start, &mut buffer[..len])?;
        }
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for Reader<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(step) => self.region.len.checked_add_signed(step),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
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
