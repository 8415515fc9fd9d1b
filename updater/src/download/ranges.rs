//! Reads a remote archive as if it were a local file, through HTTP range requests.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use super::Download;
use crate::Event;

/// The size of a request after a seek.
const MIN_WINDOW: u64 = 32 << 10;
/// The size that requests grow to while the archive is read in order.
const MAX_WINDOW: u64 = 1 << 20;
/// How many bytes more than the archive has may be fetched, since windows can overlap.
const MAX_EXCESS: u64 = 4 * MAX_WINDOW;

/// A seekable reader of a download's archive. It keeps one window of the archive in memory.
pub struct RangeReader<'a, 'b> {
    download: &'a mut Download<'b>,
    position: u64,
    /// The part of the archive that `buffer` holds.
    window: Range<u64>,
    buffer: Vec<u8>,
}

impl<'a, 'b> RangeReader<'a, 'b> {
    pub fn new(download: &'a mut Download<'b>) -> Self {
        Self { download, position: 0, window: 0..0, buffer: Vec::new() }
    }

    /// The part of the archive to request next. It includes the current position.
    fn next_window(&self) -> Range<u64> {
        // Doubling while the reads are in order wastes little on small files, and is quick on
        // large ones.
        let size = if self.position == self.window.end {
            (2 * self.buffer.len() as u64).clamp(MIN_WINDOW, MAX_WINDOW)
        } else {
            MIN_WINDOW
        };
        // A zip is read backwards from its end, so a window there starts early to cover that.
        let archive_size = self.download.entry.size;
        let start = self.position.min(archive_size.saturating_sub(MIN_WINDOW));
        start..archive_size.min(start + size)
    }

    fn fetch_window(&mut self) -> io::Result<()> {
        let window = self.next_window();
        let Download { source, entry, events, downloaded_bytes, .. } = &mut *self.download;
        if *downloaded_bytes > entry.size + MAX_EXCESS {
            return Err(io::Error::other("the ranges come to more than the archive"));
        }
        let mut buffer = vec![0; (window.end - window.start) as usize];
        source.retry(|| {
            let mut stream = source.open(&entry.url, window.start, Some(window.end))?;
            if !stream.is_range || stream.start != window.start {
                return Err(io::ErrorKind::Unsupported.into());
            }
            stream.content.read_exact(&mut buffer)
        })?;
        *downloaded_bytes += buffer.len() as u64;
        events(Event::DownloadingChanges { done: *downloaded_bytes });
        self.window = window;
        self.buffer = buffer;
        Ok(())
    }
}

impl Read for RangeReader<'_, '_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.download.entry.size || out.is_empty() {
            return Ok(0);
        }
        if !self.window.contains(&self.position) {
            self.fetch_window()?;
        }
        let offset = (self.position - self.window.start) as usize;
        let mut available = &self.buffer[offset..];
        let read = available.read(out)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for RangeReader<'_, '_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
            SeekFrom::End(by) => self.download.entry.size.checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
