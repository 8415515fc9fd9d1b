//! Reads text files in the encodings that editors save, and escapes text for Markdown.

use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use fatship_gpu::printable;

use crate::FileError;

/// The detector takes the text's region as a top-level domain. A Western European one makes it
/// expect Windows-1252. Without that, it misreads files that have only one or two accents.
const WESTERN_EUROPE: &[u8] = b"fr";

/// How many bytes the detector examines, from the first one that is not ASCII. It needs seconds
/// for each megabyte in a dev build, and a `compile_commands.json` can have many.
const SAMPLE_BYTES: usize = 64 << 10;

/// Reads a whole stream, or fails if it has more than `limit` bytes. The error calls it `name`.
pub fn at_most(content: impl Read, limit: u64, name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    content.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(FileError::TooLarge { name: name.to_owned(), limit }.into());
    }
    Ok(bytes)
}

/// Reads a text file of at most `limit` bytes, and turns its line ends into `\n`.
///
/// The file may be UTF-8, UTF-16 or Windows-1252.
pub fn read(path: &Path, limit: u64) -> io::Result<String> {
    if path.is_dir() {
        return Err(FileError::IsFolder { path: path.to_owned() }.into());
    }
    let bytes = at_most(fs_err::File::open(path)?, limit, &path.display().to_string())?;
    // A byte order mark overrides the encoding that is given here.
    let (text, _, had_errors) = encoding_of(&bytes).decode(&bytes);
    if had_errors || text.contains('\0') {
        return Err(FileError::NotText { path: path.to_owned() }.into());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Whether a command may write its own file at `path`: nothing is there, or an empty file, or a
/// text that `is_own` knows for an earlier one of the command's.
pub fn is_replaceable(path: &Path, is_own: impl FnOnce(&str) -> bool) -> bool {
    const LARGEST_OWN_FILE: u64 = 256 << 20;
    if path.symlink_metadata().is_err() {
        return true;
    }
    path.is_file() && read(path, LARGEST_OWN_FILE).is_ok_and(|old| old.is_empty() || is_own(&old))
}

fn encoding_of(bytes: &[u8]) -> &'static Encoding {
    // This is YAML 1.2's rule for UTF-16 without a byte order mark, which the detector does not know.
    match bytes {
        [1..=255, 0, ..] => return UTF_16LE,
        [0, 1..=255, ..] => return UTF_16BE,
        _ => {}
    }
    let sample_end = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..sample_end], sample_end == bytes.len());
    detector.guess(Some(WESTERN_EUROPE), Utf8Detection::Allow)
}

/// Escapes text so that GitHub's Markdown shows it unchanged and on one line, also in a table.
pub fn markdown(text: &str) -> String {
    // A backslash does not stop a mention, an issue number or a bare link. An empty comment does.
    const EMPTY_COMMENT: &str = "<!---->";
    let chars: Vec<char> = text.chars().collect();
    let mut escaped = String::new();
    for (index, &character) in chars.iter().enumerate() {
        let before = &chars[..index];
        let next = chars.get(index + 1);
        let is_inside_word = before.last().is_some_and(|c| c.is_alphanumeric())
            && next.is_some_and(|c| c.is_alphanumeric());
        let starts_link = match character {
            '@' | '#' => true,
            '-' => matches!(before, [.., 'g' | 'G', 'h' | 'H']),
            ':' => next == Some(&'/'),
            _ => false,
        };
        match character {
            '_' if is_inside_word => escaped.push(character),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => {
                escaped.push('\\');
                escaped.push(character);
            }
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '.' if before.ends_with(&['w', 'w', 'w']) => {
                escaped.push_str(EMPTY_COMMENT);
                escaped.push(character);
            }
            _ if starts_link => {
                escaped.push(character);
                escaped.push_str(EMPTY_COMMENT);
            }
            _ if printable::is_unsafe(character) => escaped.push(' '),
            _ => escaped.push(character),
        }
    }
    escaped
}
