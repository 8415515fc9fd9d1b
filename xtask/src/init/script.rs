//! CMake's syntax: a script as its commands. Nothing is run, and no variable is expanded here.

pub struct Command {
    /// In lower case, since CMake takes any.
    pub name: String,
    /// Without their quotes. Nested parentheses are left out.
    pub args: Vec<String>,
    pub line: usize,
}

/// Mistakes are CMake's to report: what cannot be read is passed over.
pub fn commands(text: &str) -> Vec<Command> {
    let (mut commands, mut rest) = (Vec::<Command>::new(), text);
    let (mut depth, mut line, mut name) = (0_usize, 1, "");
    while let Some(first) = rest.chars().next() {
        let (length, word) = match first {
            '#' => {
                let block = bracket(&rest[1..]).map(|(length, _)| length + 1);
                (block.or_else(|| rest.find('\n')).unwrap_or(rest.len()), None)
            }
            '(' => {
                if depth == 0 {
                    commands.push(Command { name: name.to_lowercase(), args: Vec::new(), line });
                }
                depth += 1;
                (1, None)
            }
            ')' => {
                depth = depth.saturating_sub(1);
                (1, None)
            }
            '"' => {
                let end = 1 + until(&rest[1..], |c| c == '"');
                ((end + 1).min(rest.len()), Some(&rest[1..end]))
            }
            _ if first.is_whitespace() => (first.len_utf8(), None),
            _ => {
                let end = || until(rest, |c| c.is_whitespace() || "()#\"".contains(c));
                let (length, word) = bracket(rest).unwrap_or_else(|| (end(), &rest[..end()]));
                (length, Some(word))
            }
        };
        match (word, commands.last_mut()) {
            (Some(word), Some(command)) if depth > 0 => command.args.push(word.to_owned()),
            (Some(word), _) => name = word,
            _ => {}
        }
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    commands
}

/// Where the first character is that `ends` a word and has no backslash before it.
fn until(text: &str, ends: impl Fn(char) -> bool) -> usize {
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            _ if ends(c) => return at,
            _ => {}
        }
    }
    text.len()
}

/// The length and the content of a `[==[ ]==]` at the start.
fn bracket(text: &str) -> Option<(usize, &str)> {
    let inner = text.strip_prefix('[')?.trim_start_matches('=').strip_prefix('[')?;
    let fence = text.len() - inner.len();
    Some(match inner.find(&format!("]{}]", "=".repeat(fence - 2))) {
        Some(end) => (end + 2 * fence, &inner[..end]),
        None => (text.len(), inner),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_quotes_and_brackets_are_read_as_cmake_reads_them() {
        let text = "#[[ set(A b)\n]] SET (A \"x # \\\" (\" [=[y]]z]=] # set(C d)\n w)\nif((é OR b))\nx(\"open";
        let found = commands(text)
            .into_iter()
            .map(|c| format!("{} {} {}", c.line, c.name, c.args.join("|")));
        assert_eq!(
            found.collect::<Vec<_>>(),
            ["2 set A|x # \\\" (|y]]z|w", "4 if é|OR|b", "5 x open"]
        );
    }
}
