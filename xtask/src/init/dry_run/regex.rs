//! CMake's regular expressions, in which braces are plain text and a backslash only escapes.

use std::ops::Range;

use super::values::is_known;

const MAX_PATTERN: usize = 1000;
const MAX_NESTING: usize = 16;
const MAX_STEPS: usize = 100_000;

/// The whole match and then each group. It is empty if nothing matched.
pub type Groups = Vec<Range<usize>>;

pub struct Regex {
    program: Vec<Step>,
    groups: usize,
}

/// One instruction of a compiled pattern. Jumps are relative, so that a piece can be put anywhere.
enum Step {
    /// Matches one character.
    Class {
        ranges: Vec<(char, char)>,
        is_negated: bool,
    },
    Start,
    End,
    /// Stores the position in a slot. Group `n` starts at slot `2n` and ends at slot `2n + 1`.
    Save(usize),
    /// Jumps by the first distance, and if no match follows from there, by the second.
    Split(isize, isize),
    Jump(isize),
}

impl Regex {
    /// `None` if it is not valid, or not known.
    pub fn new(pattern: &str) -> Option<Self> {
        if !is_known(pattern) || pattern.len() > MAX_PATTERN {
            return None;
        }
        let chars: Vec<char> = pattern.chars().collect();
        let mut parser = Parser { rest: &chars, groups: 0 };
        let program = parser.group(0)?;
        parser.rest.is_empty().then_some(Self { program, groups: parser.groups })
    }

    /// The first match at or after `from`. `None` if the search takes too long.
    pub fn find(&self, text: &str, from: usize) -> Option<Groups> {
        let mut steps = 0;
        for start in (from..=text.len()).filter(|at| text.is_char_boundary(*at)) {
            // Each holds the next step, the position in the text, and the slots saved so far.
            let mut pending = vec![(0_usize, start, vec![0; 2 * self.groups])];
            while let Some((index, at, mut saved)) = pending.pop() {
                steps += 1;
                if steps > MAX_STEPS {
                    return None;
                }
                match self.program.get(index) {
                    None => return Some(saved.chunks(2).map(|ends| ends[0]..ends[1]).collect()),
                    Some(Step::Class { ranges, is_negated }) => {
                        let Some(next) = text[at..].chars().next() else { continue };
                        let is_in = ranges.iter().any(|(low, high)| (*low..=*high).contains(&next));
                        if is_in != *is_negated {
                            pending.push((index + 1, at + next.len_utf8(), saved));
                        }
                    }
                    Some(Step::Start) if at > 0 => {}
                    Some(Step::End) if at < text.len() => {}
                    Some(Step::Start | Step::End) => pending.push((index + 1, at, saved)),
                    Some(Step::Save(slot)) => {
                        saved[*slot] = at;
                        pending.push((index + 1, at, saved));
                    }
                    Some(Step::Split(first, second)) => {
                        pending.push((index.wrapping_add_signed(*second), at, saved.clone()));
                        pending.push((index.wrapping_add_signed(*first), at, saved));
                    }
                    Some(Step::Jump(by)) => {
                        pending.push((index.wrapping_add_signed(*by), at, saved))
                    }
                }
            }
        }
        Some(Vec::new())
    }

    /// Every match that is not empty, from left to right.
    pub fn find_all(&self, text: &str) -> Option<Vec<Groups>> {
        let mut all = Vec::new();
        let mut from = 0;
        loop {
            let groups = self.find(text, from)?;
            match groups.first() {
                Some(whole) if !whole.is_empty() => from = whole.end,
                _ => return Some(all),
            }
            all.push(groups);
        }
    }
}

struct Parser<'a> {
    rest: &'a [char],
    groups: usize,
}

impl Parser<'_> {
    fn next(&mut self) -> Option<char> {
        self.rest.split_off_first().copied()
    }

    /// Consumes the next character if it is `wanted`.
    fn take(&mut self, wanted: char) -> bool {
        self.rest.first() == Some(&wanted) && self.next().is_some()
    }

    fn group(&mut self, depth: usize) -> Option<Vec<Step>> {
        let slot = 2 * self.groups;
        self.groups += 1;
        let mut steps = self.sequence(depth)?;
        while self.take('|') {
            let other = self.sequence(depth)?;
            steps.insert(0, Step::Split(1, steps.len() as isize + 2));
            steps.push(Step::Jump(other.len() as isize + 1));
            steps.extend(other);
        }
        steps.insert(0, Step::Save(slot));
        steps.push(Step::Save(slot + 1));
        Some(steps)
    }

    fn sequence(&mut self, depth: usize) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        while self.rest.first().is_some_and(|next| !"|)".contains(*next)) {
            let mut atom = self.atom(depth)?;
            let length = atom.len() as isize;
            if self.take('*') {
                atom.insert(0, Step::Split(1, length + 2));
                atom.push(Step::Jump(-length - 1));
            } else if self.take('+') {
                atom.push(Step::Split(-length, 1));
            } else if self.take('?') {
                atom.insert(0, Step::Split(1, length + 1));
            }
            steps.extend(atom);
        }
        Some(steps)
    }

    fn atom(&mut self, depth: usize) -> Option<Vec<Step>> {
        let literal = |c: char| Step::Class { ranges: vec![(c, c)], is_negated: false };
        let step = match self.next()? {
            '(' if depth < MAX_NESTING => return self.group(depth + 1).filter(|_| self.take(')')),
            '(' | '*' | '+' | '?' => return None,
            '[' => self.class()?,
            '.' => Step::Class { ranges: Vec::new(), is_negated: true },
            '^' => Step::Start,
            '$' => Step::End,
            '\\' => literal(self.next()?),
            other => literal(other),
        };
        Some(vec![step])
    }

    fn class(&mut self) -> Option<Step> {
        let is_negated = self.take('^');
        let mut ranges = Vec::new();
        while ranges.is_empty() || !self.take(']') {
            let low = self.next()?;
            let is_range = self.rest.get(1) != Some(&']') && self.take('-');
            ranges.push((low, if is_range { self.next()? } else { low }));
        }
        Some(Step::Class { ranges, is_negated })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(pattern: &str, text: &str) -> Option<String> {
        let groups = Regex::new(pattern)?.find(text, 0)?;
        Some(groups.into_iter().map(|range| &text[range]).collect::<Vec<_>>().join("|"))
    }

    #[test]
    fn groups_classes_and_choices_match_as_in_cmake() {
        for (pattern, text, expected) in [
            ("^(12[0-9])((-real|-virtual)?)$", "120-real", "120-real|120|-real|-real"),
            ("[0-9]+\\.[0-9.]*", "é = 4.8.1;", "4.8.1"),
            ("x86|amd64|AMD64", "AMD64", "AMD64"),
            ("^[^a-]+{2}", "b]{2}", "b]{2}"),
            ("^Linux$", "Linux2", ""),
        ] {
            assert_eq!(groups(pattern, text).unwrap(), expected, "{pattern}");
        }
    }

    #[test]
    fn a_wrong_or_endless_pattern_has_no_answer() {
        for pattern in ["(a", "a)", "[a", "*a", "(a*)*b"] {
            assert_eq!(groups(pattern, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"), None, "{pattern}");
        }
    }
}
