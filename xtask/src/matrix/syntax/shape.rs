//! The shape that a YAML tree must have. It checks a file, and gives the JSON Schema and the reference.

use std::collections::HashSet;

use fatship_gpu::{Backend, Platform, Version, nearest};

use super::yaml::{Node, Value};
use crate::term::Problem;

/// What a value in the matrix must look like.
pub enum Shape {
    Text,
    Flag,
    Number,
    Version,
    /// A name that is safe in a file name, read in lower case.
    Name,
    /// One of these words, which are of the named kind.
    Word(&'static str, &'static [&'static str]),
    /// A list. One item may stand for a list of one.
    List(&'static Shape),
    /// A map whose keys the user chooses.
    Map(&'static Shape, &'static Shape),
    /// A map with these keys and no others.
    Record(&'static [Key]),
    /// The first shape for a scalar, the second for anything else.
    Either(&'static Shape, &'static Shape),
}

/// One key of a record. `doc` goes into the JSON Schema and the reference.
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
    pub doc: &'static str,
}

pub const fn required(name: &'static str, shape: Shape, doc: &'static str) -> Key {
    Key { name, shape, required: true, doc }
}

pub const fn optional(name: &'static str, shape: Shape, doc: &'static str) -> Key {
    Key { name, shape, required: false, doc }
}

pub const PLATFORM: Shape = Shape::Word("platform", Platform::NAMES);
pub const BACKEND: Shape = Shape::Word("backend", Backend::NAMES);

const MAX_NAME: usize = 48;

impl Shape {
    /// The node in normal form, less the parts that are wrong, each of which adds a problem.
    ///
    /// `owner` is the key that has this value. Messages name it, and point at it if the value is missing.
    pub fn check(&self, node: &Node, owner: &Node, problems: &mut Vec<Problem>) -> Option<Node> {
        let value = match (self, &node.value) {
            (Self::Either(scalar, _), Value::Text(_)) => {
                return scalar.check(node, owner, problems);
            }
            (Self::Either(_, other), _) => return other.check(node, owner, problems),
            (Self::List(_), Value::Null) => Value::List(Vec::new()),
            (Self::List(shape), value) => {
                let one = std::slice::from_ref(node);
                let items = if let Value::List(items) = value { items } else { one };
                Value::List(
                    items.iter().filter_map(|item| shape.check(item, owner, problems)).collect(),
                )
            }
            (Self::Map(key_shape, shape), Value::Map(_) | Value::Null) => {
                let mut seen = HashSet::new();
                let pairs = node.pairs().iter().filter_map(|(key, value)| {
                    let key = key_shape.check(key, owner, problems)?;
                    let value = shape.check(value, &key, problems)?;
                    check_not_repeated(&key, &mut seen, problems).then_some((key, value))
                });
                Value::Map(pairs.collect())
            }
            (Self::Record(keys), Value::Map(_) | Value::Null) => {
                check_record(keys, node, owner, problems)
            }
            (Self::Map(..) | Self::Record(_), _)
            | (_, Value::Null | Value::List(_) | Value::Map(_)) => {
                let at = if matches!(node.value, Value::Null) { owner } else { node };
                let problem = Problem::new(format!("{} needs {}", title(owner), self.in_words()));
                problems.push(problem.help(self.example()).at(at.span.clone()));
                return None;
            }
            (_, Value::Text(text)) => match self.scalar(text) {
                Ok(text) => Value::Text(text),
                Err(problem) => {
                    problems.push(problem.at(node.span.clone()));
                    return None;
                }
            },
        };
        Some(Node { span: node.span.clone(), value })
    }

    fn scalar(&self, text: &str) -> Result<String, Problem> {
        let word = text.trim().to_lowercase();
        let wrong =
            || Problem::new(format!("`{text}` is not {}", self.in_words())).help(self.example());
        match self {
            Self::Flag => match word.as_str() {
                "true" | "yes" | "on" => Ok("true".into()),
                "false" | "no" | "off" => Ok("false".into()),
                _ => Err(wrong()),
            },
            Self::Number => word.parse::<u32>().map(|_| word).map_err(|_| wrong()),
            Self::Version => word.parse::<Version>().map(|_| word).map_err(|_| wrong()),
            Self::Name if is_name(&word) => Ok(word),
            Self::Name => Err(wrong()),
            Self::Word(what, words) => match words.iter().find(|known| same_word(known, &word)) {
                Some(known) => Ok((*known).to_owned()),
                None => Err(Problem::unknown(what, text, words.iter().copied())),
            },
            _ => Ok(text.to_owned()),
        }
    }

    fn in_words(&self) -> String {
        match self {
            Self::Text | Self::Either(..) => "text".into(),
            Self::Flag => "true or false".into(),
            Self::Number => "a whole number".into(),
            Self::Version => "a version".into(),
            Self::Name => "a name".into(),
            Self::Word(what, _) => format!("a {what}"),
            Self::List(_) => "a list".into(),
            Self::Map(..) | Self::Record(_) => "keys with values".into(),
        }
    }

    fn example(&self) -> String {
        match self {
            Self::Flag => "write true or false".into(),
            Self::Number => "write digits alone, such as 1024".into(),
            Self::Version => "write numbers with dots between them, such as \"12.9\"".into(),
            Self::Name => format!(
                "use up to {MAX_NAME} letters, digits, `-`, `_` and `.`, starting with a letter or digit"
            ),
            Self::Word(_, words) => format!("use one of {}", words.join(", ")),
            Self::Map(_, shape) => {
                format!("write {{ key: value }}, where each value is {}", shape.in_words())
            }
            Self::Record(keys) => {
                format!("its keys are {}", fatship_gpu::join(keys.iter().map(|key| key.name)))
            }
            _ => "write one value, in quotes if it holds `: ` or brackets".into(),
        }
    }
}

fn check_record(keys: &[Key], node: &Node, owner: &Node, problems: &mut Vec<Problem>) -> Value {
    let names = || keys.iter().map(|key| key.name);
    let matching_name = |written: &Node| names().find(|name| same_word(name, written.text()));
    let spelled_right: HashSet<&str> =
        node.pairs().iter().filter_map(|(key, _)| matching_name(key)).collect();
    let (mut pairs, mut seen) = (Vec::new(), HashSet::new());
    for (written, value) in node.pairs() {
        // A mistyped key is read as the one that was meant, so that one slip gives one error.
        let name = matching_name(written).or_else(|| {
            problems
                .push(Problem::unknown("key", written.text(), names()).at(written.span.clone()));
            nearest(written.text(), names()).filter(|name| !spelled_right.contains(name))
        });
        let Some(key) = keys.iter().find(|key| Some(key.name) == name) else { continue };
        let written = Node { span: written.span.clone(), value: Value::Text(key.name.into()) };
        if check_not_repeated(&written, &mut seen, problems)
            && let Some(value) = key.shape.check(value, &written, problems)
        {
            pairs.push((written, value));
        }
    }
    for key in keys.iter().filter(|key| key.required && !seen.contains(key.name)) {
        let problem = Problem::new(format!("{} has no `{}`", title(owner), key.name));
        problems
            .push(problem.help(format!("add `{}`. {}", key.name, key.doc)).at(owner.span.clone()));
    }
    Value::Map(pairs)
}

/// Adds a key to those `seen`. If it is there already, this adds a problem and returns false.
fn check_not_repeated(key: &Node, seen: &mut HashSet<String>, problems: &mut Vec<Problem>) -> bool {
    let first = seen.insert(key.text().to_owned());
    if !first {
        let problem = Problem::new(format!("`{}` is given twice", key.text()));
        problems.push(problem.help("remove or rename one").at(key.span.clone()));
    }
    first
}

fn title(owner: &Node) -> String {
    if owner.text().is_empty() { "the matrix".into() } else { format!("`{}`", owner.text()) }
}

/// Compares without regard to case, or to `_` in place of `-`.
fn same_word(known: &str, written: &str) -> bool {
    let fold = |c: u8| if c == b'_' { b'-' } else { c.to_ascii_lowercase() };
    known.bytes().map(fold).eq(written.trim().bytes().map(fold))
}

fn is_name(word: &str) -> bool {
    word.len() <= MAX_NAME
        && word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !word.ends_with('.')
        && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
}
