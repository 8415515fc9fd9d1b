//! Reads static archives, with member names in the GNU, BSD or Microsoft style.

use crate::{Region, Result};

pub const MAGIC: &[u8] = b"!<arch>\n";
/// What a thin archive starts with. It has only the names of its objects, and not their content.
pub const THIN_MAGIC: &[u8] = b"!<thin>\n";
const MAX_NAME: u64 = 1024;

/// Calls `visit` with the name and content of each object.
pub fn members<'a>(
    archive: Region<'a>,
    mut visit: impl FnMut(String, Region<'a>) -> Result<()>,
) -> Result<()> {
    let mut rest = archive.rest(MAGIC.len() as u64);
    let mut long_names = None::<Region>;
    while !rest.is_empty() {
        let header = rest.header::<60>(0, "an archive member's header")?.0;
        let size = match number(&header[48..58]) {
            Some(size) if header.ends_with(b"`\n") => size,
            _ => return Err(rest.error(0, "this is not an archive member's header")),
        };
        let data = rest.slice(60, size, "an archive member")?;
        rest = rest.rest(60 + size.next_multiple_of(2));
        match header[..16].trim_ascii_end() {
            b"//" => long_names = Some(data),
            [b'#', b'1', b'/', digits @ ..] => {
                let len = number(digits).unwrap_or(0);
                let name = data.slice(0, len, "a member's name")?.head(MAX_NAME)?;
                visit(text(&name), data.rest(len))?;
            }
            [b'/', digits @ ..] => {
                // Without a number it is an index of symbols.
                if let Some(at) = number(digits) {
                    let name = long_names.map(|names| names.rest(at).head(MAX_NAME)).transpose()?;
                    visit(text(&name.unwrap_or_default()), data)?;
                }
            }
            name => visit(text(name), data)?,
        }
    }
    Ok(())
}

fn number(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits.trim_ascii()).ok()?.parse().ok()
}

fn text(name: &[u8]) -> String {
    let name = name.split(|&byte| byte == 0 || byte == b'\n').next().unwrap_or_default();
    String::from_utf8_lossy(name.strip_suffix(b"/").unwrap_or(name)).into_owned()
}
