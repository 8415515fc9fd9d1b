//! The project's own functions and macros: their definitions, calls and arguments.

use std::rc::Rc;

use anyhow::Result;

use super::body::{Body, Flow, Function};
use super::script::{Argument, Command};
use super::state::Run;
use super::values::{MAX_VALUE_BYTES, UNKNOWN, has, is_known, items};

/// A call sets `ARGV0` to `ARGV9`.
const NUMBERED_ARGUMENTS: usize = 10;

impl Run<'_> {
    pub(super) fn define_function(&mut self, head: &Command, body: Body) -> Flow {
        let mut parameters = self.expand_to_text(&head.args);
        if !parameters.is_empty() {
            let name = parameters.remove(0).to_lowercase();
            let function = Function { parameters, body, is_macro: head.name == "macro" };
            self.functions.insert(name, Rc::new(function));
        }
        Flow::Next
    }

    pub(super) fn call_function(&mut self, function: &Function, args: &[String]) -> Result<Flow> {
        let mut bindings: Vec<(String, String)> =
            function.parameters.iter().cloned().zip(args.iter().cloned()).collect();
        let further = args.get(function.parameters.len()..).unwrap_or_default();
        bindings.push(("ARGN".into(), further.join(";")));
        bindings.push(("ARGV".into(), args.join(";")));
        bindings.push(("ARGC".into(), args.len().to_string()));
        for (index, arg) in args.iter().enumerate().take(NUMBERED_ARGUMENTS) {
            bindings.push((format!("ARGV{index}"), arg.clone()));
        }
        if function.is_macro {
            self.steps += function.body.range.len();
            return self.run_body(&substituted(&function.body, &bindings));
        }

        self.variables.enter_scope();
        for index in args.len()..NUMBERED_ARGUMENTS {
            self.variables.unset(&format!("ARGV{index}"));
        }
        for (name, value) in &bindings {
            self.variables.set(name, value);
        }
        let flow = self.run_until_return(&function.body);
        self.variables.leave_scope();
        flow
    }

    /// `cmake_parse_arguments`, which helper functions often use to get a target's name.
    pub(super) fn parse_arguments(&mut self, args: &[String]) {
        let (prefix, flags, one_value, multi_value, given) = match args {
            [mode, skipped, prefix, flags, one_value, multi_value] if mode == "PARSE_ARGV" => {
                let all = self.read("ARGV").unwrap_or_default();
                let given = items(&all).skip(skipped.parse().unwrap_or(0)).map(str::to_owned);
                (prefix, flags, one_value, multi_value, given.collect())
            }
            [prefix, flags, one_value, multi_value, given @ ..] => {
                (prefix, flags, one_value, multi_value, given.to_vec())
            }
            _ => return,
        };
        const UNPARSED: &str = "UNPARSED_ARGUMENTS";
        let variable = |keyword: &str| format!("{prefix}_{keyword}");
        for flag in items(flags) {
            self.variables.set(&variable(flag), if has(&given, flag) { "TRUE" } else { "FALSE" });
        }
        for keyword in items(one_value).chain(items(multi_value)).chain([UNPARSED]) {
            self.variables.unset(&variable(keyword));
        }
        let mut current = UNPARSED;
        for arg in &given {
            if items(flags).any(|flag| flag == arg) {
                current = UNPARSED;
            } else if items(one_value).chain(items(multi_value)).any(|keyword| keyword == arg) {
                current = arg;
            } else {
                self.list(&["APPEND".into(), variable(current), arg.clone()]);
                if items(one_value).any(|keyword| keyword == current) {
                    current = UNPARSED;
                }
            }
        }
    }
}

/// A macro's body with its arguments put into the text, since they are not variables.
fn substituted(body: &Body, bindings: &[(String, String)]) -> Body {
    let substitute = |arg: &Argument| {
        let mut text = arg.text.clone();
        for (name, value) in bindings.iter().filter(|(name, _)| is_known(name)) {
            let reference = format!("${{{name}}}");
            if text.matches(&reference).count() * value.len() > MAX_VALUE_BYTES {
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
