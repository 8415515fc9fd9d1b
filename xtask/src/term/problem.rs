//! Errors for people: the place, the problem and the fix.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstream::adapter::strip_str;
use fatship_gpu::printable;
use serde_json::{Value, json};

use super::causes;
use super::printable::Styled;

/// A range of bytes in the matrix's text.
pub type Span = Range<usize>;

/// The help for every error that a full disk causes.
pub const DISK_FULL: &str = "the disk is full: free some space and run the command again";

/// The most problems that are shown. More would only bury the first.
const MAX_SHOWN: usize = 50;

/// One error, with its fix and its place in the matrix where those are known.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    pub help: Option<String>,
    pub span: Option<Span>,
    /// Another program's output, shown as it is.
    pub output: Option<String>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, span: None, output: None }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn at(self, span: impl Into<Option<Span>>) -> Self {
        Self { span: span.into(), ..self }
    }

    pub fn output(self, output: impl Into<String>) -> Self {
        Self { output: Some(output.into()), ..self }
    }

    /// An error of one of fatship's libraries, with its fix as the help.
    pub fn from_library(error: impl Into<anyhow::Error>) -> Self {
        let explanation = causes::explain(&error.into());
        Self { help: explanation.fix, ..Self::new(explanation.message) }
    }

    /// A name that is not among `choices`, with the near miss or else all of them.
    pub fn unknown<'a>(what: &str, word: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        let choices: Vec<&str> = choices.into_iter().collect();
        let help = match fatship_gpu::nearest(word, &choices) {
            Some(name) => format!("did you mean `{name}`?"),
            None if choices.is_empty() => format!("the matrix has no {what}"),
            None => format!("use one of {}", fatship_gpu::join(choices)),
        };
        Self::new(format!("unknown {what} `{word}`")).help(help)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}

/// A text file that spans point into.
#[derive(Debug, Clone, Default)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}

/// Where a problem is, as an editor counts.
pub struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
}

/// All that is wrong, with the file that the spans are in.
#[derive(Debug, Clone)]
pub struct Problems {
    file: SourceFile,
    list: Vec<Problem>,
    /// A further member for the JSON document.
    member: Option<(&'static str, Box<Value>)>,
}

impl Problems {
    pub fn new(file: &SourceFile, mut list: Vec<Problem>) -> Self {
        list.sort_by_cached_key(|problem| {
            let start = problem.span.as_ref().map(|span| span.start);
            (start, problem.message.clone())
        });
        list.dedup();
        Self { file: file.clone(), list, member: None }
    }

    /// Problems that are in no file.
    pub fn list(list: Vec<Problem>) -> Self {
        Self::new(&SourceFile::default(), list)
    }

    /// Fails with them all, if there are any.
    pub fn check(list: Vec<Problem>) -> anyhow::Result<()> {
        if list.is_empty() { Ok(()) } else { Err(Self::list(list).into()) }
    }

    pub fn with_member(self, name: &'static str, value: Value) -> Self {
        Self { member: Some((name, value.into())), ..self }
    }

    /// Turns any error into problems. Its chain of causes becomes one message.
    pub fn of(error: &anyhow::Error) -> Self {
        if let Some(problems) = error.downcast_ref::<Self>() {
            return problems.clone();
        }
        let mut problem = error.downcast_ref().cloned().unwrap_or_else(|| Problem::new(""));
        let explanation = causes::explain(error);
        problem.message = explanation.message;
        problem.span = None;
        if causes::is_disk_full(error) {
            problem.help = Some(DISK_FULL.into());
        } else if problem.help.is_none() {
            problem.help = explanation.fix;
        }
        Self::list(vec![problem])
    }

    /// The problems that are shown, which are all unless there are very many.
    pub fn shown(&self) -> impl Iterator<Item = &Problem> {
        self.list.iter().take(MAX_SHOWN)
    }

    pub fn place_of(&self, problem: &Problem) -> Option<Place<'_>> {
        let before = self.file.text.get(..problem.span.as_ref()?.start)?;
        let line = before.split('\n').count();
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Some(Place { file: &self.file.name, line, column })
    }

    /// The text for a terminal, with colours that the output stream may strip.
    pub fn render(&self) -> Styled {
        let source = masked(&self.file.text);
        let path = printable::line(&self.file.name);
        let renderer = Renderer::styled().term_width(160);
        let mut text = String::new();
        for problem in self.shown() {
            let message = printable::lines(&problem.message);
            let mut group = Group::with_title(Level::ERROR.primary_title(message));
            if let Some(span) = &problem.span {
                let snippet = Snippet::source(&source).path(&path);
                group =
                    group.element(snippet.annotation(AnnotationKind::Primary.span(span.clone())));
            }
            if let Some(output) = &problem.output {
                // The program's own colours would only be noise as escapes.
                let output = printable::lines(&strip_str(output.trim_end()).to_string());
                group = group.element(Level::NOTE.no_name().message(output));
            }
            if let Some(help) = &problem.help {
                group = group.element(Level::HELP.message(printable::lines(help)));
            }
            text += &renderer.render(&[group]);
            text += "\n\n";
        }
        match self.list.len() {
            1 => {}
            n if n > MAX_SHOWN => text += &format!("{n} errors, of which {MAX_SHOWN} are shown"),
            n => text += &format!("{n} errors"),
        }
        Styled(text.trim_end().to_owned())
    }

    /// Their messages, output and help as one line.
    pub fn in_one_line(&self) -> String {
        let mut parts = Vec::new();
        for problem in &self.list {
            let output = problem.output.as_deref().unwrap_or_default();
            let output = output.lines().collect::<Vec<_>>().join("; ");
            if output.is_empty() {
                parts.push(problem.message.clone());
            } else {
                parts.push(format!("{} ({output})", problem.message));
            }
            parts.extend(problem.help.clone());
        }
        parts.join("; ")
    }

    pub fn to_json(&self) -> Value {
        let mut errors = Vec::new();
        for problem in self.shown() {
            let mut error = json!({ "message": problem.message, "help": problem.help });
            if let Some(place) = self.place_of(problem) {
                error["file"] = json!(place.file);
                error["line"] = json!(place.line);
                error["column"] = json!(place.column);
            }
            if let Some(output) = &problem.output {
                error["output"] = json!(output);
            }
            errors.push(error);
        }
        let mut document = json!({ "errors": errors });
        if let Some((name, value)) = &self.member {
            document[*name] = Value::clone(value);
        }
        document
    }
}

/// A file's text with a `?` for each byte of an unsafe character, so that spans still fit it.
fn masked(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if printable::is_unsafe(c) && c != '\n' && c != '\t' {
            safe += &"?".repeat(c.len_utf8());
        } else {
            safe.push(c);
        }
    }
    safe
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let messages: Vec<&str> =
            self.list.iter().map(|problem| problem.message.as_str()).collect();
        f.write_str(&messages.join("; "))
    }
}

impl std::error::Error for Problems {}
