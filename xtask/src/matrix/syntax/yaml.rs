//! YAML as a tree that keeps each scalar's own text and place, so that `7.10` never becomes `7.1`.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle};

use crate::term::{Problem, Span};

const MAX_DEPTH: usize = 32;
/// With aliases expanded, so that a small file cannot grow without bound.
const MAX_NODES: usize = 200_000;
const MAX_TEXT: usize = 16 << 20;

#[derive(Debug, Clone)]
pub struct Node {
    pub span: Span,
    pub value: Value,
}

#[derive(Debug, Clone)]
pub enum Value {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    /// The scalar's text; empty for anything else.
    pub fn text(&self) -> &str {
        if let Value::Text(text) = &self.value { text } else { "" }
    }

    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn pairs(&self) -> &[(Node, Node)] {
        if let Value::Map(pairs) = &self.value { pairs } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|(_, value)| value)
    }

    /// The key itself and its value, for a message that points at the key.
    pub fn entry(&self, key: &str) -> Option<&(Node, Node)> {
        self.pairs().iter().find(|(name, _)| name.text() == key)
    }

    /// The items of the list at `key`, if there is one.
    pub fn list(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// The pairs of the map at `key`, if there is one.
    pub fn map(&self, key: &str) -> &[(Node, Node)] {
        self.get(key).map_or(&[], Node::pairs)
    }
}

/// Finds what copying from a web page or a chat has left in the text: a fence or a no-break space.
///
/// The parser's own errors for these would point at something else.
pub fn paste_problem(text: &str) -> Option<Problem> {
    const NO_BREAK: char = '\u{a0}';
    if text.starts_with("```") {
        let problem = Problem::new("this is a Markdown fence, not YAML");
        return Some(problem.help("remove this line and the closing one").at(0..3));
    }
    let is_layout = |&(at, _): &(usize, &str)| {
        let line = text[..at].rsplit('\n').next().unwrap_or_default().trim_end_matches(' ');
        !line.contains(['#', '"', '\''])
            && (line.is_empty() || line.ends_with([':', ',', '-', '{', '[']))
    };
    let (at, _) = text.match_indices(NO_BREAK).take(1000).find(is_layout)?;
    let problem = Problem::new("this is a no-break space (U+00A0), which YAML takes for text");
    Some(problem.help("replace each with a plain space").at(at..at + NO_BREAK.len_utf8()))
}

/// Parses one document.
pub fn parse(text: &str) -> Result<Node, Problem> {
    let offsets = text.char_indices().map(|(offset, _)| offset).collect();
    let parser = Parser::new_from_str(text);
    let mut builder =
        TreeBuilder { text, offsets, parser, anchors: HashMap::new(), nodes: 0, bytes: 0 };
    let mut root: Option<Node> = None;
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => {
                return Ok(root.unwrap_or(Node { span: 0..0, value: Value::Null }));
            }
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, span) => match builder.node(event, span.clone(), 0)? {
                Node { value: Value::Null, .. } => {}
                node if root.is_none() => root = Some(node),
                _ => {
                    let problem = Problem::new("a second YAML document starts here");
                    return Err(problem.help("remove the `---` line above").at(span));
                }
            },
        }
    }
}

/// Builds nodes from the parser's events, and counts their number and size against the limits.
struct TreeBuilder<'a> {
    text: &'a str,
    /// The parser counts characters; this is the byte at which each starts.
    offsets: Vec<usize>,
    parser: Parser<'a, saphyr_parser::StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    nodes: usize,
    bytes: usize,
}

impl<'a> TreeBuilder<'a> {
    fn offset(&self, character: usize) -> usize {
        self.offsets.get(character).copied().unwrap_or(self.text.len())
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Problem> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                let start = self.offset(span.start.index());
                Ok((event, start..self.offset(span.end.index()).max(start)))
            }
            Some(Err(error)) => {
                let at = self.offset(error.marker().index());
                Err(Problem::new(format!("this is not valid YAML: {}", error.info()))
                    .help("indent with spaces, close brackets, and quote text that starts with `*` or holds `: `")
                    .at(at..at))
            }
            None => Ok((Event::StreamEnd, self.text.len()..self.text.len())),
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Node, Problem> {
        let (value, anchor) = match event {
            Event::Scalar(text, ScalarStyle::Plain, anchor, _)
                if matches!(&*text, "" | "~" | "null" | "Null" | "NULL") =>
            {
                (Value::Null, anchor)
            }
            Event::Scalar(text, _, anchor, _) => (Value::Text(text.into_owned()), anchor),
            Event::SequenceStart(anchor, _) => (Value::List(self.children(&span, depth)?), anchor),
            Event::MappingStart(anchor, _) => {
                let mut children = self.children(&span, depth)?.into_iter();
                let pairs = std::iter::from_fn(|| Some((children.next()?, children.next()?)));
                (Value::Map(merge(pairs.collect())), anchor)
            }
            Event::Alias(anchor) => {
                let problem = Problem::new("this alias is inside its own anchor").at(span.clone());
                let node = self.anchors.get(&anchor).cloned().ok_or(problem)?;
                self.count_tree(&node, &span, depth)?;
                return Ok(node);
            }
            _ => return Err(Problem::new("the YAML ends too early").at(span)),
        };
        let node = Node { span: span.clone(), value };
        self.count_node(&node, &span, depth)?;
        if anchor != 0 {
            self.count_tree(&node, &span, depth)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn children(&mut self, parent: &Span, depth: usize) -> Result<Vec<Node>, Problem> {
        check_depth(depth, parent)?;
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, _) => return Ok(children),
                (event, span) => children.push(self.node(event, span, depth + 1)?),
            }
        }
    }

    /// Counts a copy of `node` against the limits.
    fn count_tree(&mut self, node: &Node, at: &Span, depth: usize) -> Result<(), Problem> {
        self.count_node(node, at, depth)?;
        let pairs = node.pairs().iter().flat_map(|(key, value)| [key, value]);
        for child in node.items().iter().chain(pairs) {
            self.count_tree(child, at, depth + 1)?;
        }
        Ok(())
    }

    fn count_node(&mut self, node: &Node, at: &Span, depth: usize) -> Result<(), Problem> {
        self.nodes += 1;
        self.bytes += node.text().len();
        if self.nodes > MAX_NODES || self.bytes > MAX_TEXT {
            let limits = format!("{MAX_NODES} values or {} MiB", MAX_TEXT >> 20);
            let problem = Problem::new(format!("the matrix expands to more than {limits}"));
            return Err(problem.help("use fewer aliases").at(at.clone()));
        }
        check_depth(depth, at)
    }
}

fn check_depth(depth: usize, at: &Span) -> Result<(), Problem> {
    if depth > MAX_DEPTH {
        let problem = Problem::new(format!("this is nested more than {MAX_DEPTH} deep"));
        return Err(problem.help("check the brackets and the indentation").at(at.clone()));
    }
    Ok(())
}

/// Applies `<<` keys: a map's own pairs win over merged ones, and earlier merges over later.
fn merge(pairs: Vec<(Node, Node)>) -> Vec<(Node, Node)> {
    let (merges, mut own): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|(key, value)| {
        key.text() == "<<" && matches!(value.value, Value::Map(_) | Value::List(_))
    });
    if merges.is_empty() {
        return own;
    }
    let mut seen: std::collections::HashSet<String> =
        own.iter().map(|(key, _)| key.text().to_owned()).collect();
    for (_, source) in &merges {
        let pairs = source.pairs().iter().chain(source.items().iter().flat_map(Node::pairs));
        own.extend(pairs.filter(|(key, _)| seen.insert(key.text().to_owned())).cloned());
    }
    own
}
