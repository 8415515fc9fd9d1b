//! Recognises what a server has sent in place of a feed's file.

/// What stands in the place of one of the feed's files. It displays as a noun, without its fix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WrongContent {
    /// HTML or XML, such as a sign-in page or an error page.
    #[error("a web page")]
    WebPage,
    /// The file, or another, compressed with gzip.
    #[error("compressed with gzip")]
    Gzip,
    /// No bytes at all.
    #[error("empty")]
    Empty,
    /// What Git LFS leaves in place of a file that it holds.
    #[error("a pointer of Git LFS")]
    LfsPointer,
}

impl WrongContent {
    pub(crate) fn of(bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        match bytes.trim_ascii_start() {
            _ if bytes.is_empty() => Some(Self::Empty),
            [b'<', ..] => Some(Self::WebPage),
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            text if text.starts_with(b"version https://git-lfs") => Some(Self::LfsPointer),
            _ => None,
        }
    }

    pub(super) fn fix(self) -> &'static str {
        match self {
            Self::WebPage => {
                "check the feed's address, and whether the host or this network wants you to sign in"
            }
            Self::Gzip | Self::LfsPointer => {
                "the host must serve the feed's files as they were written"
            }
            Self::Empty => "try again, and tell the maintainer if it stays so",
        }
    }
}
