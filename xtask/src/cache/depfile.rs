//! Reads the Makefile rule in which a compiler lists the files that it read.

/// The prerequisites of the first rule, whose target has no colon in it.
pub fn parse(text: &str) -> Vec<String> {
    let text = text.replace("\r\n", "\n");
    let mut chars = text.split_once(':').map_or("", |(_, rest)| rest).chars().peekable();
    let mut files = vec![String::new()];
    while let Some(c) = chars.next() {
        // This is the next character of the current name, or `None` where a name ends.
        // A backslash that escapes nothing is part of a Windows path.
        let literal = match c {
            '\\' if chars.next_if_eq(&'\n').is_some() => None,
            '\\' => chars.next_if(|next| matches!(next, ' ' | '#')).or(Some(c)),
            '$' => chars.next_if_eq(&'$').or(Some(c)),
            '\n' => break,
            ' ' => None,
            _ => Some(c),
        };
        match (literal, files.last_mut()) {
            (Some(c), Some(file)) => file.push(c),
            _ => files.push(String::new()),
        }
    }
    files.into_iter().filter(|file| !file.is_empty()).collect()
}

/// A name as it stands in a rule.
pub fn escape(name: &str) -> String {
    name.replace(' ', "\\ ").replace('#', "\\#").replace('$', "$$")
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_continuations_and_windows_paths() {
        let text = "unit : a\\ b/测试.hip \\\r\n  C:\\Program\\ Files\\x.h a$$b\\#\t.h\r\nx.h:\r\n";
        let expected = ["a b/测试.hip", "C:\\Program Files\\x.h", "a$b#\t.h"];
        assert_eq!(super::parse(text), expected);
    }
}
