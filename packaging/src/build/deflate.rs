//! Deflates on every core. Chunks have a fixed size, so the output does not depend on the number of
//! cores.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::mpsc;

use flate2::{Compress, Compression, Crc, FlushCompress, Status};

const CHUNK: u64 = 1 << 20;
/// Each chunk may refer this far back into the one before, so chunking costs almost no size.
const WINDOW: u64 = 32 << 10;
/// Level 7 of zlib-rs compresses about as well as `zip -6`. Its level 6 is faster but worse.
const LEVEL: u32 = 7;
/// Each thread holds about 6 MB.
const MAX_THREADS: usize = 16;

pub enum Content<'a> {
    Bytes(&'a [u8]),
    File(PathBuf, u64),
}

/// Writes the next content's stream, and gives its length and the content's CRC-32.
pub type Next<'a> = &'a mut dyn FnMut(&mut dyn Write) -> io::Result<(u64, u32)>;

struct Deflated {
    bytes: Vec<u8>,
    crc: Crc,
    last: bool,
}

impl Content<'_> {
    pub fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::File(_, size) => *size,
        }
    }

    fn read(&self, start: u64, end: u64) -> io::Result<Vec<u8>> {
        match self {
            Self::Bytes(bytes) => Ok(bytes[start as usize..end as usize].to_vec()),
            Self::File(path, _) => {
                let mut file = fs_err::File::open(path)?;
                let mut bytes = vec![0; (end - start) as usize];
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(&mut bytes)?;
                Ok(bytes)
            }
        }
    }

    fn deflate(&self, start: u64) -> io::Result<Deflated> {
        let history = start.min(WINDOW);
        let end = self.size().min(start + CHUNK);
        let input = self.read(start - history, end)?;
        let (dictionary, input) = input.split_at(history as usize);
        let mut compressor = Compress::new(Compression::new(LEVEL), false);
        if !dictionary.is_empty() {
            compressor.set_dictionary(dictionary)?;
        }
        // Room for the worst case, so that one call does it. A sync flush ends on a whole byte.
        let mut bytes = Vec::with_capacity(input.len() + input.len() / 8 + 256);
        let last = end == self.size();
        let status = compressor.compress_vec(
            input,
            &mut bytes,
            if last { FlushCompress::Finish } else { FlushCompress::Sync },
        )?;
        if (status == Status::StreamEnd) != last || bytes.len() == bytes.capacity() {
            return Err(io::Error::other("deflate made more than its worst case"));
        }
        let mut crc = Crc::new();
        crc.update(input);
        Ok(Deflated { bytes, crc, last })
    }
}

/// Starts deflating the contents, and lets `consume` take their streams one after another.
pub fn in_order<'a>(
    contents: impl Iterator<Item = &'a Content<'a>>,
    consume: impl FnOnce(Next) -> io::Result<()>,
) -> io::Result<()> {
    let starts = |content: &Content| (0..content.size().max(1)).step_by(CHUNK as usize);
    let chunks: Vec<(&Content, u64)> =
        contents.flat_map(|c| starts(c).map(move |start| (c, start))).collect();
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    std::thread::scope(|scope| {
        // The threads take the chunks in rotation, and their results are read in the same rotation.
        let spawn = |first: usize| {
            let (sender, receiver) = mpsc::sync_channel(3);
            let own = chunks.iter().skip(first).step_by(threads);
            scope.spawn(move || {
                for (content, start) in own {
                    // The receiver is gone if writing has failed.
                    if sender.send(content.deflate(*start)).is_err() {
                        break;
                    }
                }
            });
            receiver
        };
        let receivers: Vec<_> = (0..threads).map(spawn).collect();
        let mut turns = receivers.iter().cycle();
        consume(&mut |out| {
            let mut length = 0;
            let mut crc = Crc::new();
            for receiver in &mut turns {
                let chunk = receiver.recv().map_err(io::Error::other)??;
                out.write_all(&chunk.bytes)?;
                length += chunk.bytes.len() as u64;
                crc.combine(&chunk.crc);
                if chunk.last {
                    break;
                }
            }
            Ok((length, crc.sum()))
        })
    })
}
