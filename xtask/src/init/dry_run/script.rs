//! CMake's syntax: a script as its commands. No variable is expanded here.

use std::rc::Rc;

pub struct Command {
    /// In lower case, since CMake takes any.
    pub name: String,
    /// A nested parenthesis is an argument of its own.
    pub args: Vec<Argument>,
    pub file: Rc<str>,
    pub line: usize,
}

#[derive(Clone)]
pub struct Argument {
    /// Without its quotes or brackets.
    pub text: String,
    pub form: Form,
}

/// How an argument is written, which decides how it is expanded.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// Expanded, and then split as a list.
    Bare,
    /// Expanded into one argument.
    Quoted,
    /// Taken as it is written.
    Bracket,
}

impl Command {
    /// `file:line`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

/// Parses a script. What cannot be read is skipped, since CMake will report it.
pub fn commands(file: &str, text: &str) -> Vec<Command> {
    let file: Rc<str> = file.into();
    let mut commands = Vec::<Command>::new();
    let mut rest = text;
    let mut depth = 0_usize;
    let mut line = 1;
    let mut name = "";
    while let Some(first) = rest.chars().next() {
        // The length of the next token, and its text and form if it is a word.
        let (length, word) = match first {
            '#' => (comment_length(rest), None),
            '(' => {
                if depth == 0 {
                    let name = name.to_lowercase();
                    commands.push(Command { name, args: Vec::new(), file: file.clone(), line });
                }
                depth += 1;
                (1, (depth > 1).then_some(("(", Form::Bare)))
            }
            ')' => {
                depth = depth.saturating_sub(1);
                (1, (depth > 0).then_some((")", Form::Bare)))
            }
            '"' => {
                let end = 1 + until(&rest[1..], |c| c == '"');
                ((end + 1).min(rest.len()), Some((&rest[1..end], Form::Quoted)))
            }
            _ if first.is_whitespace() => (first.len_utf8(), None),
            _ => match bracket(rest) {
                Some((length, word)) => (length, Some((word, Form::Bracket))),
                None => {
                    let end = until(rest, |c| c.is_whitespace() || "()#\"".contains(c));
                    (end, Some((&rest[..end], Form::Bare)))
                }
            },
        };
        match (word, commands.last_mut()) {
            (Some((text, form)), Some(command)) if depth > 0 => {
                command.args.push(Argument { text: text.to_owned(), form });
            }
            (Some((text, _)), _) => name = text,
            _ => {}
        }
        line += rest[..length].matches('\n').count();
        rest = &rest[length..];
    }
    commands
}

/// The length of the `#` comment at the start, which is a bracket or the rest of the line.
fn comment_length(text: &str) -> usize {
    match bracket(&text[1..]) {
        Some((length, _)) => length + 1,
        None => text.find('\n').unwrap_or(text.len()),
    }
}

/// The position of the first character that `ends` a word and has no backslash before it.
fn until(text: &str, ends: impl Fn(char) -> bool) -> usize {
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => {
                chars.next();
            }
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
        let show = |command: &Command| {
            let args: Vec<&str> = command.args.iter().map(|arg| arg.text.as_str()).collect();
            format!("{} {} {}", command.line, command.name, args.join("|"))
        };
        assert_eq!(
            commands("", text).iter().map(show).collect::<Vec<_>>(),
            ["2 set A|x # \\\" (|y]]z|w", "4 if (|é|OR|b|)", "5 x open"]
        );
    }
}
