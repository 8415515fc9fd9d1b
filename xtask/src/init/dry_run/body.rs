//! The body of a file, a function or a block, and the ways in which running one can end.

use std::ops::Range;
use std::rc::Rc;

use super::script::Command;

/// Some commands of a script.
#[derive(Clone)]
pub struct Body {
    pub script: Rc<[Command]>,
    pub range: Range<usize>,
}

/// A function or a macro that the project defines.
pub struct Function {
    pub parameters: Vec<String>,
    pub body: Body,
    pub is_macro: bool,
}

/// How a body ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Next,
    Break,
    Continue,
    Return,
    /// It reached an error in a branch that a real run may not take. The dry run then assumes that
    /// the branch is not taken.
    Stop,
}

impl Body {
    /// A body with no commands, which stands for a branch that does nothing.
    pub fn empty(&self) -> Self {
        self.part(0..0)
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        Self { script: self.script.clone(), range }
    }

    /// The indexes of the commands that divide the block which opens at `start`: that command, each
    /// `elseif` and `else`, and the one that ends the block.
    pub fn bounds(&self, start: usize) -> Vec<usize> {
        let opening = self.script[start].name.as_str();
        let mut bounds = vec![start];
        let mut depth = 0;
        for index in start + 1..self.range.end {
            let name = self.script[index].name.as_str();
            if name == opening {
                depth += 1;
            } else if name.strip_prefix("end") == Some(opening) {
                if depth == 0 {
                    bounds.push(index);
                    return bounds;
                }
                depth -= 1;
            } else if depth == 0 && opening == "if" && ["elseif", "else"].contains(&name) {
                bounds.push(index);
            }
        }
        bounds.push(self.range.end);
        bounds
    }
}
