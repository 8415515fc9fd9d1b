//! Branches, loops and calls. Where a condition is unknown, every branch that may run does.

use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;

use super::script::{Argument, Command};
use super::values::{UNKNOWN, after, is_known, items};
use super::variables::Variables;
use super::{Gap, Run};

/// Past these, the project loops or calls itself without end, or nearly so.
const MAX_STEPS: usize = 400_000;
const MAX_NESTING: usize = 100;
const MAX_TURNS: usize = 1000;

/// Some commands of a script.
#[derive(Clone)]
pub struct Body {
    pub script: Rc<[Command]>,
    pub range: Range<usize>,
}

pub struct Function {
    parameters: Vec<String>,
    body: Body,
    is_macro: bool,
}

/// How a body ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Next,
    Break,
    Continue,
    Return,
    /// At an error, in a branch that only may have run. That branch is taken not to have.
    Stop,
}

impl Body {
    fn part(&self, range: Range<usize>) -> Self {
        Self { script: self.script.clone(), range }
    }

    /// For the block that opens at `start`: that place, those of its `elseif` and `else`, and its end's.
    fn bounds(&self, start: usize) -> Vec<usize> {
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

impl Run<'_> {
    pub(super) fn body(&mut self, body: &Body) -> Result<Flow> {
        self.nesting += 1;
        let flow = self.commands(body);
        self.nesting -= 1;
        flow
    }

    fn commands(&mut self, body: &Body) -> Result<Flow> {
        let mut index = body.range.start;
        while index < body.range.end {
            let command = &body.script[index];
            self.steps += 1;
            if self.steps > MAX_STEPS || self.nesting > MAX_NESTING {
                self.facts.gave_up_at.get_or_insert_with(|| command.place());
                return Ok(Flow::Return);
            }
            let flow = match command.name.as_str() {
                "if" | "foreach" | "while" | "function" | "macro" => {
                    let bounds = body.bounds(index);
                    let end = bounds[bounds.len() - 1];
                    let inner = body.part(index + 1..end);
                    self.steps += (end - index) / 32;
                    index = end;
                    match command.name.as_str() {
                        "if" => self.branches(body, &bounds)?,
                        "foreach" => self.for_each(command, &inner)?,
                        "while" => self.repeat(command, &inner)?,
                        _ => self.define(command, inner),
                    }
                }
                "return" => Flow::Return,
                "break" => Flow::Break,
                "continue" => Flow::Continue,
                _ => self.command(command)?,
            };
            if flow != Flow::Next {
                return Ok(flow);
            }
            index += 1;
        }
        Ok(Flow::Next)
    }

    fn branches(&mut self, body: &Body, bounds: &[usize]) -> Result<Flow> {
        let mut possible = Vec::new();
        let mut is_settled = false;
        for pair in bounds.windows(2) {
            let head = &body.script[pair[0]];
            let holds = if head.name == "else" { Some(true) } else { self.holds(&head.args) };
            if holds != Some(false) {
                possible.push(body.part(pair[0] + 1..pair[1]));
            }
            if holds == Some(true) {
                is_settled = true;
                break;
            }
        }
        if !is_settled {
            possible.push(body.part(0..0));
        }
        if let [only] = possible.as_slice() {
            return self.body(only);
        }
        let condition = &body.script[bounds[0]].args;
        let tests_search =
            self.is_certain && condition.iter().any(|arg| self.searches.contains(&arg.text));
        self.last_stop = None;
        let flow = self.one_of(&possible)?;
        if tests_search && let Some((place, error)) = self.last_stop.take() {
            self.facts.gaps.insert(Gap::Search { place, error });
        }
        Ok(flow)
    }

    /// Runs each body from the same start, and keeps what is true whichever of them really runs.
    fn one_of(&mut self, bodies: &[Body]) -> Result<Flow> {
        let before = self.variables.clone();
        let was_certain = self.is_certain;
        let mut merged: Option<Variables> = None;
        let mut may_leave = false;
        for body in bodies {
            self.steps += before.count() / 32;
            self.variables = before.clone();
            self.is_certain = false;
            let flow = self.body(body)?;
            if flow == Flow::Stop {
                continue;
            }
            may_leave |= flow != Flow::Next;
            match &mut merged {
                Some(merged) => merged.merge(&self.variables),
                None => merged = Some(self.variables.clone()),
            }
        }
        self.variables = merged.unwrap_or(before);
        // The doubt lasts until the end of the loop, function or file that may have been left.
        self.is_certain = was_certain && !may_leave;
        Ok(Flow::Next)
    }

    fn for_each(&mut self, head: &Command, body: &Body) -> Result<Flow> {
        let args = self.values(&head.args);
        let Some((name, rest)) = args.split_first() else { return Ok(Flow::Next) };
        let was_certain = self.is_certain;
        let outer = self.variables.normal(name).map(str::to_owned);
        let mut flow = Flow::Next;
        for item in self.loop_items(rest) {
            self.variables.set(name, &item);
            flow = if item == UNKNOWN { self.maybe(body)? } else { self.body(body)? };
            if !matches!(flow, Flow::Next | Flow::Continue) {
                break;
            }
        }
        match outer {
            Some(value) => self.variables.set(name, &value),
            None => self.variables.unset(name),
        }
        self.is_certain = was_certain;
        Ok(after_loop(flow))
    }

    fn loop_items(&mut self, args: &[String]) -> Vec<String> {
        match args.first().map(String::as_str) {
            Some("RANGE") => range(&args[1..]).unwrap_or_else(|| vec![UNKNOWN.into()]),
            Some("IN") => {
                let mut all = Vec::new();
                let lists = after(args, "LISTS").iter().take_while(|name| *name != "ITEMS");
                for name in lists.take(MAX_NESTING) {
                    all.extend(items(&self.read(name).unwrap_or_default()).map(str::to_owned));
                }
                all.extend_from_slice(after(args, "ITEMS"));
                self.steps += all.len();
                all
            }
            _ => args.to_vec(),
        }
    }

    fn repeat(&mut self, head: &Command, body: &Body) -> Result<Flow> {
        let was_certain = self.is_certain;
        let mut flow = Flow::Next;
        for _ in 0..MAX_TURNS {
            flow = match self.holds(&head.args) {
                Some(true) => self.body(body)?,
                Some(false) => Flow::Break,
                None => self.maybe(body).and(Ok(Flow::Break))?,
            };
            if !matches!(flow, Flow::Next | Flow::Continue) {
                break;
            }
        }
        self.is_certain = was_certain;
        Ok(after_loop(flow))
    }

    fn maybe(&mut self, body: &Body) -> Result<Flow> {
        self.one_of(&[body.clone(), body.part(0..0)])
    }

    fn define(&mut self, head: &Command, body: Body) -> Flow {
        let mut parameters = self.values(&head.args);
        if !parameters.is_empty() {
            let name = parameters.remove(0).to_lowercase();
            let function = Function { parameters, body, is_macro: head.name == "macro" };
            self.functions.insert(name, Rc::new(function));
        }
        Flow::Next
    }

    pub(super) fn call(&mut self, function: &Function, args: &[String]) -> Result<Flow> {
        let mut bindings: Vec<(String, String)> =
            function.parameters.iter().cloned().zip(args.iter().cloned()).collect();
        let further = args.get(function.parameters.len()..).unwrap_or_default();
        bindings.push(("ARGN".into(), further.join(";")));
        bindings.push(("ARGV".into(), args.join(";")));
        bindings.push(("ARGC".into(), args.len().to_string()));
        for (index, arg) in args.iter().enumerate().take(10) {
            bindings.push((format!("ARGV{index}"), arg.clone()));
        }
        if function.is_macro {
            self.steps += function.body.range.len();
            return self.body(&substituted(&function.body, &bindings));
        }

        self.variables.enter();
        for index in args.len()..10 {
            self.variables.unset(&format!("ARGV{index}"));
        }
        for (name, value) in &bindings {
            self.variables.set(name, value);
        }
        let flow = self.until_return(&function.body);
        self.variables.leave();
        flow
    }

    /// Runs a function's body or a whole file.
    pub(super) fn until_return(&mut self, body: &Body) -> Result<Flow> {
        let was_certain = self.is_certain;
        let flow = self.body(body)?;
        self.is_certain = was_certain;
        Ok(if flow == Flow::Stop { flow } else { Flow::Next })
    }
}

fn after_loop(flow: Flow) -> Flow {
    if matches!(flow, Flow::Return | Flow::Stop) { flow } else { Flow::Next }
}

fn range(args: &[String]) -> Option<Vec<String>> {
    let numbers: Option<Vec<usize>> = args.iter().map(|arg| arg.parse().ok()).collect();
    let (first, last, step) = match numbers?[..] {
        [last] => (0, last, 1),
        [first, last] => (first, last, 1),
        [first, last, step] if step > 0 => (first, last, step),
        _ => return None,
    };
    Some((first..=last).step_by(step).take(MAX_TURNS).map(|n| n.to_string()).collect())
}

/// A macro's arguments are not variables: they are put into its text.
fn substituted(body: &Body, bindings: &[(String, String)]) -> Body {
    let substitute = |arg: &Argument| {
        let mut text = arg.text.clone();
        for (name, value) in bindings.iter().filter(|(name, _)| is_known(name)) {
            let reference = format!("${{{name}}}");
            if text.matches(&reference).count() * value.len() > super::expand::MAX_VALUE {
                text = UNKNOWN.into();
            }
            text = text.replace(&reference, value);
        }
        Argument { text, form: arg.form }
    };
    let commands = body.script[body.range.clone()].iter().map(|command| Command {
        name: command.name.clone(),
        args: command.args.iter().map(substitute).collect(),
        file: command.file.clone(),
        line: command.line,
    });
    Body { script: commands.collect(), range: 0..body.range.len() }
}
