//! Branches and loops. Where a condition is unknown, every branch that may run is followed.

use anyhow::Result;

use super::body::{Body, Flow};
use super::facts::Caveat;
use super::script::Command;
use super::state::Run;
use super::values::{UNKNOWN, after, items};
use super::variables::Variables;

/// Past these limits, the project is taken to loop or call itself without end.
const MAX_STEPS: usize = 400_000;
const MAX_NESTING: usize = 100;
const MAX_ITERATIONS: usize = 1000;

impl Run<'_> {
    pub(super) fn run_body(&mut self, body: &Body) -> Result<Flow> {
        self.nesting += 1;
        let flow = self.run_commands(body);
        self.nesting -= 1;
        flow
    }

    fn run_commands(&mut self, body: &Body) -> Result<Flow> {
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
                        "if" => self.run_if(body, &bounds)?,
                        "foreach" => self.run_foreach(command, &inner)?,
                        "while" => self.run_while(command, &inner)?,
                        _ => self.define_function(command, inner),
                    }
                }
                "return" => Flow::Return,
                "break" => Flow::Break,
                "continue" => Flow::Continue,
                _ => self.run_command(command)?,
            };
            if flow != Flow::Next {
                return Ok(flow);
            }
            index += 1;
        }
        Ok(Flow::Next)
    }

    /// Runs an `if` block, which `bounds` divides into its branches.
    fn run_if(&mut self, body: &Body, bounds: &[usize]) -> Result<Flow> {
        let mut possible = Vec::new();
        let mut is_settled = false;
        for pair in bounds.windows(2) {
            let head = &body.script[pair[0]];
            let holds = if head.name == "else" { Some(true) } else { self.evaluate(&head.args) };
            if holds != Some(false) {
                possible.push(body.part(pair[0] + 1..pair[1]));
            }
            if holds == Some(true) {
                is_settled = true;
                break;
            }
        }
        if !is_settled {
            possible.push(body.empty());
        }
        if let [only] = possible.as_slice() {
            return self.run_body(only);
        }
        // An error that depends on whether a library is found tells what a builder must have.
        let condition = &body.script[bounds[0]].args;
        let tests_search = self.is_certain
            && condition.iter().any(|arg| self.search_variables.contains(&arg.text));
        self.last_uncertain_error = None;
        let flow = self.run_one_of(&possible)?;
        if tests_search && let Some((place, error)) = self.last_uncertain_error.take() {
            self.facts.caveats.insert(Caveat::Search { place, error });
        }
        Ok(flow)
    }

    /// Runs each body from the same start, and keeps what is true whichever of them really runs.
    fn run_one_of(&mut self, bodies: &[Body]) -> Result<Flow> {
        let before = self.variables.clone();
        let was_certain = self.is_certain;
        let mut merged: Option<Variables> = None;
        let mut may_leave = false;
        for body in bodies {
            self.steps += before.count() / 32;
            self.variables = before.clone();
            self.is_certain = false;
            let flow = self.run_body(body)?;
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
        // If a branch may have left the loop, function or file, the rest of that is uncertain.
        self.is_certain = was_certain && !may_leave;
        Ok(Flow::Next)
    }

    fn run_foreach(&mut self, head: &Command, body: &Body) -> Result<Flow> {
        let args = self.expand_to_text(&head.args);
        let Some((name, rest)) = args.split_first() else { return Ok(Flow::Next) };
        let was_certain = self.is_certain;
        let outer = self.variables.normal(name).map(str::to_owned);
        let mut flow = Flow::Next;
        for item in self.loop_items(rest) {
            self.variables.set(name, &item);
            flow = if item == UNKNOWN { self.run_or_skip(body)? } else { self.run_body(body)? };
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

    fn run_while(&mut self, head: &Command, body: &Body) -> Result<Flow> {
        let was_certain = self.is_certain;
        let mut flow = Flow::Next;
        for _ in 0..MAX_ITERATIONS {
            flow = match self.evaluate(&head.args) {
                Some(true) => self.run_body(body)?,
                Some(false) => Flow::Break,
                None => {
                    self.run_or_skip(body)?;
                    Flow::Break
                }
            };
            if !matches!(flow, Flow::Next | Flow::Continue) {
                break;
            }
        }
        self.is_certain = was_certain;
        Ok(after_loop(flow))
    }

    /// Runs a body that a real run may skip.
    fn run_or_skip(&mut self, body: &Body) -> Result<Flow> {
        self.run_one_of(&[body.clone(), body.empty()])
    }

    /// Runs a function's body or a whole file.
    pub(super) fn run_until_return(&mut self, body: &Body) -> Result<Flow> {
        let was_certain = self.is_certain;
        let flow = self.run_body(body)?;
        self.is_certain = was_certain;
        Ok(if flow == Flow::Stop { flow } else { Flow::Next })
    }
}

/// How a loop ends whose last iteration ended with `flow`.
fn after_loop(flow: Flow) -> Flow {
    if matches!(flow, Flow::Return | Flow::Stop) { flow } else { Flow::Next }
}

/// The items of `foreach(... RANGE)`, if its numbers are known.
fn range(args: &[String]) -> Option<Vec<String>> {
    let numbers: Option<Vec<usize>> = args.iter().map(|arg| arg.parse().ok()).collect();
    let (first, last, step) = match numbers?[..] {
        [last] => (0, last, 1),
        [first, last] => (first, last, 1),
        [first, last, step] if step > 0 => (first, last, step),
        _ => return None,
    };
    Some(
        (first..=last)
            .step_by(step)
            .take(MAX_ITERATIONS)
            .map(|number| number.to_string())
            .collect(),
    )
}
