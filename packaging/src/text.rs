//! Text files as editors save them, and text as Markdown shows it.

use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::FileError;

/// All of a stream, which messages call `name`. More than `limit` bytes is an error.
pub fn at_most(content: impl Read, limit: u64, name: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    content.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(FileError::TooLarge { name: name.to_owned(), limit }.into());
    }
    Ok(bytes)
}

/// Reads a file of at most `limit` bytes, in UTF-8, UTF-16 or Windows-1252, with any line ends.
pub fn read(path: &Path, limit: u64) -> io::Result<String> {
    if path.is_dir() {
        return Err(FileError::IsFolder { path: path.to_owned() }.into());
    }
    let bytes = at_most(fs_err::File::open(path)?, limit, &path.display().to_string())?;
    let encoding = match (Encoding::for_bom(&bytes), bytes.as_slice()) {
        (Some((encoding, _)), _) => encoding,
        (_, [1..=255, 0, ..]) => UTF_16LE,
        (_, [0, 1..=255, ..]) => UTF_16BE,
        _ if std::str::from_utf8(&bytes).is_ok() => UTF_8,
        _ => WINDOWS_1252,
    };
    let (text, _, damaged) = encoding.decode(&bytes);
    if damaged || text.contains('\0') {
        return Err(FileError::NotText { path: path.to_owned() }.into());
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Text that GitHub's Markdown shows as it is, on one line, in a table too.
pub fn markdown(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let is_word = |index: Option<usize>| {
        index.and_then(|i| chars.get(i)).is_some_and(|c| c.is_alphanumeric())
    };
    let mut out = String::new();
    for (index, &c) in chars.iter().enumerate() {
        match c {
            '_' if is_word(index.checked_sub(1)) && is_word(Some(index + 1)) => out.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => out.extend(['\\', c]),
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            // No backslash stops a mention, an issue number or a bare link. An empty comment does.
            '@' | '#' => out.extend([c].into_iter().chain("<!---->".chars())),
            '-' if index >= 2 && matches!(chars[index - 2..index], ['g' | 'G', 'h' | 'H']) => {
                out.push_str("-<!---->")
            }
            ':' if chars.get(index + 1) == Some(&'/') => out.push_str(":<!---->"),
            '.' if chars[..index].ends_with(&['w', 'w', 'w']) => out.push_str("<!---->."),
            _ if c.is_control() => out.push(' '),
            _ => out.push(c),
        }
    }
    out
}
