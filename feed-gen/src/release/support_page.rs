//! Recognises a site's support pages by their names.

/// Whether a name is like `support.html` or `support-7.md`.
pub fn is_name(file: &str) -> bool {
    matches!(file, "support.html" | "support.md") || sequence_in(file).is_some()
}

/// The feed's number in a name such as `support-7.html`.
pub fn sequence_in(file: &str) -> Option<u64> {
    match file.strip_prefix("support-")?.split_once('.')? {
        (number, "html" | "md") => number.parse().ok(),
        _ => None,
    }
}
