//! Compressed offload bundles (`CCOB`), versions 1 to 3.

use std::io::{self, BufRead, Read, Seek};

use fatship_gpu::Version;
use md5::{Digest, Md5};

use crate::limits::Budget;
use crate::spool::Spool;
use crate::{Codec, Error, Region, Result};

pub(crate) const MAGIC: &[u8] = b"CCOB";

/// The oldest HIP runtime that can read this version of the format. HIP 6.1 reads no version, and
/// 6.2 and 6.3 read only version 2.
pub(crate) fn floor(version: u16) -> Version {
    Version::new(if version == 2 { &[6, 2] } else { &[6, 4] })
}

pub(crate) struct Ccob<'a> {
    pub version: u16,
    pub codec: Codec,
    region: Region<'a>,
    header_size: u64,
    /// The size including the header. Version 1 does not store it.
    total_size: Option<u64>,
    expanded_size: u64,
    hash: [u8; 8],
}

impl<'a> Ccob<'a> {
    /// Reads the header that `region` starts with.
    pub fn read(region: Region<'a>) -> Result<Self> {
        const WHAT: &str = "the compressed bundle's header";
        let start = region.header::<16>(0, WHAT)?;
        let version = start.u16(4);
        let method = start.u16(6);
        let (header_size, total_size, expanded_size) = match version {
            1 => (20, None, start.u32(8).into()),
            2 => (24, Some(start.u32(8).into()), start.u32(12).into()),
            3 => (32, Some(start.u64(8)), region.header::<8>(16, WHAT)?.u64(0)),
            _ => return Err(Error::too_new(format!("a compressed bundle has version {version}"))),
        };
        let codec = match method {
            0 => Codec::Zlib,
            1 => Codec::Zstd,
            _ => return Err(Error::too_new(format!("a bundle has compression method {method}"))),
        };
        let region =
            region.slice(0, total_size.unwrap_or(region.len()), "the compressed bundle")?;
        let hash = region.header::<8>(header_size - 8, WHAT)?.0;
        Ok(Self { version, codec, region, header_size, total_size, expanded_size, hash })
    }

    /// Calls `visit` with the expanded bundle. Returns the offset at which the compressed one ends.
    pub fn expand(&self, budget: &Budget, visit: impl FnOnce(Region) -> Result<()>) -> Result<u64> {
        let mut input = self.region.rest(self.header_size).buffered();
        let stream = Md5Reader { stream: decoder(self.codec, &mut input)?, hash: Md5::new() };
        let spool = Spool::new(stream, self.expanded_size, budget);
        let place = || format!("the compressed bundle at byte {}", self.region.start());
        let visited = spool.expand().and_then(|()| visit(spool.region()));
        visited.map_err(|error| error.within(place()))?;
        if spool.into_stream().hash.finalize()[..8] != self.hash {
            let problem = "the compressed bundle does not have the hash that its header gives";
            return Err(self.region.error(0, problem));
        }
        Ok(self.total_size.unwrap_or(self.header_size + input.stream_position()?))
    }
}

/// A decoder that stops at the end of its stream, because another bundle may follow.
fn decoder<'r>(codec: Codec, input: impl BufRead + 'r) -> io::Result<Box<dyn Read + 'r>> {
    Ok(match codec {
        Codec::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(input)),
        _ => Box::new(zstd::Decoder::with_buffer(input)?.single_frame()),
    })
}

struct Md5Reader<R> {
    stream: R,
    hash: Md5,
}

impl<R: Read> Read for Md5Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.hash.update(&buffer[..count]);
        Ok(count)
    }
}
