//! Recognises PTX text, which must start with `.version` and `.target`.

use fatship_gpu::{Arch, NvidiaArch};

use crate::{Format, FoundImage, Region, Result};

/// How many bytes are searched for those two directives, which may follow comments.
const MAX_PREAMBLE: u64 = 16 << 10;

/// Reads the arch and the ISA version of PTX. Returns `None` for any other file.
pub(crate) fn read(region: Region<'_>) -> Result<Option<FoundImage>> {
    let bytes = region.head(MAX_PREAMBLE)?;
    if !matches!(bytes.trim_ascii_start().first(), Some(b'/' | b'.')) {
        return Ok(None);
    }
    let text = String::from_utf8_lossy(&bytes);
    let mut rest = &text[..];
    let [".version", isa, ".target", target] = std::array::from_fn(|_| word(&mut rest)) else {
        return Ok(None);
    };
    let (Ok(isa), Ok(Arch::Nvidia(arch))) = (isa.parse(), target.parse()) else { return Ok(None) };
    let arch = Arch::Nvidia(NvidiaArch { ptx: true, ..arch });
    Ok(Some(FoundImage {
        ptx_version: Some(isa),
        ..FoundImage::new(arch, Format::Ptx, region.len())
    }))
}

/// Takes the next word that is not in a comment.
fn word<'a>(text: &mut &'a str) -> &'a str {
    loop {
        *text = text.trim_start();
        let end = match text.get(..2) {
            Some("//") => "\n",
            Some("/*") => "*/",
            _ => break,
        };
        *text = text[2..].split_once(end).map_or("", |(_, rest)| rest);
    }
    let end = text.find(|c: char| c.is_whitespace() || ",/\0".contains(c));
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    *text = rest;
    word
}
