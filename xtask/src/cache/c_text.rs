//! The first steps of reading C++: joining continued lines, removing comments, and finding words.

use memchr::memmem;

/// The text without the backslashes that continue a line, and the line ends after them.
pub fn join_lines(text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    let mut from = 0;
    for at in memchr::memchr_iter(b'\\', text) {
        // Compilers allow spaces after the backslash.
        let mut end = at + 1;
        while matches!(text.get(end), Some(b' ' | b'\t' | b'\r')) {
            end += 1;
        }
        if text.get(end) == Some(&b'\n') {
            joined.extend_from_slice(&text[from..at]);
            from = end + 1;
        }
    }
    joined.extend_from_slice(&text[from..]);
    joined
}

/// The text with a space in place of each comment. Its lines must be joined already.
pub fn without_comments(text: &[u8]) -> Vec<u8> {
    let mut code = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = memchr::memchr3(b'/', b'"', b'\'', rest) {
        code.extend_from_slice(&rest[..at]);
        rest = &rest[at..];
        let length = if rest.starts_with(b"//") {
            line_length(rest)
        } else if rest.starts_with(b"/*") {
            code.push(b' ');
            memmem::find(&rest[2..], b"*/").map_or(rest.len(), |end| end + 4)
        } else {
            let length = match rest[0] {
                b'/' => 1,
                b'"' if code.ends_with(b"R") => raw_length(rest).unwrap_or(1),
                _ => quoted_length(rest),
            };
            code.extend_from_slice(&rest[..length]);
            length
        };
        rest = &rest[length..];
    }
    code.extend_from_slice(rest);
    code
}

/// The length of the literal that a text starts with, or 1 if its quote is not closed in that line.
pub fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    loop {
        match text.get(at) {
            None | Some(b'\n') => return 1,
            Some(b'\\') => at += 2,
            Some(byte) if *byte == text[0] => return at + 1,
            Some(_) => at += 1,
        }
    }
}

/// The length of `"delimiter(…)delimiter"` at the start of a text.
fn raw_length(text: &[u8]) -> Option<usize> {
    const LONGEST_DELIMITER: usize = 16;
    let open = text.iter().take(LONGEST_DELIMITER + 2).position(|byte| *byte == b'(')?;
    let close = [b")", &text[1..open], b"\""].concat();
    Some(memmem::find(text, &close)? + close.len())
}

/// Where the line that holds `at` starts.
pub fn line_start(text: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

/// The length of a text's first line, without its line end.
pub fn line_length(text: &[u8]) -> usize {
    memchr::memchr(b'\n', text).unwrap_or(text.len())
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Where a word stands by itself, and not as part of a longer one.
pub fn word_places<'a>(text: &'a [u8], word: &'a str) -> impl Iterator<Item = usize> + 'a {
    memmem::find_iter(text, word.as_bytes()).filter(move |&at| {
        let neighbours = [text[..at].last(), text.get(at + word.len())];
        !neighbours.into_iter().flatten().any(|byte| is_word_byte(*byte))
    })
}

pub fn has_word(text: &[u8], word: &str) -> bool {
    word_places(text, word).next().is_some()
}
