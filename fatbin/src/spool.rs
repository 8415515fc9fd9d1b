//! Gives random access to compressed data, which is expanded only as far as it is read.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::limits::Budget;
use crate::{Error, Region, Result, Source};

/// Data up to this size is kept in memory. More is moved to an anonymous temporary file.
const IN_MEMORY: u64 = 4 << 20;
const CHUNK: u64 = 64 << 10;

/// A stream that should hold `len` bytes, with a copy of the part that has been read so far.
pub(crate) struct Spool<'a, R> {
    state: RefCell<State<R>>,
    len: u64,
    budget: &'a Budget,
}

struct State<R> {
    stream: R,
    /// Bytes taken from the stream.
    taken: u64,
    /// Whether the stream has been seen to end where it should.
    whole: bool,
    memory: Vec<u8>,
    file: Option<File>,
    /// The decoder's error. It cannot continue after one, so every later read returns this again.
    failure: Option<Error>,
}

impl<'a, R: Read> Spool<'a, R> {
    pub fn new(stream: R, len: u64, budget: &'a Budget) -> Self {
        let state =
            State { stream, taken: 0, whole: false, memory: Vec::new(), file: None, failure: None };
        Self { state: state.into(), len, budget }
    }

    pub fn region(&self) -> Region<'_> {
        Region::new(self, self.len)
    }

    /// Expands all of it, and checks that the stream ends there.
    pub fn expand(&self) -> Result<()> {
        self.advance(self.len, true)
    }

    /// Like [`Self::expand`], without keeping the bytes. Nothing may be read afterwards.
    pub fn drain(&self) -> Result<()> {
        self.advance(self.len, false)
    }

    pub fn into_stream(self) -> R {
        self.state.into_inner().stream
    }

    fn advance(&self, end: u64, keep: bool) -> Result<()> {
        let state = &mut *self.state.borrow_mut();
        if state.whole || (end <= state.taken && end < self.len) {
            return Ok(());
        }
        if let Some(failure) = &state.failure {
            return Err(failure.duplicate());
        }
        let end = end.checked_next_multiple_of(CHUNK).unwrap_or(end).min(self.len);
        self.budget.charge_expansion(end - state.taken)?;
        let result = state.take(end, self.len, keep);
        if let Err(error) = &result {
            state.failure = Some(error.duplicate());
        }
        result
    }
}

impl<R: Read> State<R> {
    fn take(&mut self, end: u64, len: u64, keep: bool) -> Result<()> {
        let mut chunk = vec![0; (end - self.taken).min(CHUNK) as usize];
        while self.taken < end {
            let chunk = &mut chunk[..(end - self.taken).min(CHUNK) as usize];
            let count = self.read(chunk)?;
            if count == 0 {
                return Err(self.error(format!("the data ends, but claims {len} bytes")));
            }
            if keep {
                self.store(&chunk[..count])?;
            }
            self.taken += count as u64;
        }
        // Reading past the end is also what makes a decoder compare its checksum.
        if end == len && self.read(&mut [0])? > 0 {
            return Err(self.error("the data goes on past the size that it claims".into()));
        }
        self.whole = end == len;
        Ok(())
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let result = self.stream.read(buffer);
        result.map_err(|error| Error::decoding(error, self.taken, "the compressed data"))
    }

    fn error(&self, problem: String) -> Error {
        Error::Malformed { offset: self.taken, problem }
    }

    fn store(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.file.is_none() && self.taken + bytes.len() as u64 > IN_MEMORY {
            let mut file = tempfile::tempfile().map_err(|error| {
                io::Error::new(error.kind(), format!("cannot make a temporary file: {error}"))
            })?;
            file.write_all(&std::mem::take(&mut self.memory))?;
            self.file = Some(file);
        }
        match &mut self.file {
            Some(file) => {
                // On Windows, reads move the cursor.
                file.seek(SeekFrom::End(0))?;
                file.write_all(bytes)
            }
            None => self.memory.write_all(bytes),
        }
    }
}

impl<R: Read> Source for Spool<'_, R> {
    fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.advance(offset + buffer.len() as u64, true).map_err(io::Error::other)?;
        let state = self.state.borrow();
        match &state.file {
            Some(file) => file.fill(offset, buffer),
            None => state.memory.fill(offset, buffer),
        }
    }
}
