//! The conditions of `if` and `while`. `None` means that only a real run could tell.

use std::cmp::Ordering;
use std::path::Path;

use fatship_gpu::Version;

use super::regex::Regex;
use super::script::{Argument, Form};
use super::state::Run;
use super::values::{UNKNOWN, is_known, items, truth};

const MAX_NESTING: usize = 32;
const UNARY: [&str; 8] = [
    "DEFINED",
    "EXISTS",
    "IS_DIRECTORY",
    "IS_ABSOLUTE",
    "IS_SYMLINK",
    "TARGET",
    "COMMAND",
    "POLICY",
];

fn is_keyword(arg: Option<&Argument>, keyword: &str) -> bool {
    arg.is_some_and(|arg| arg.form == Form::Bare && arg.text == keyword)
}

/// `AND` of two values that may be unknown.
fn and(first: Option<bool>, second: Option<bool>) -> Option<bool> {
    if first == Some(false) || second == Some(false) { Some(false) } else { first.and(second) }
}

/// `OR` of two values that may be unknown.
fn or(first: Option<bool>, second: Option<bool>) -> Option<bool> {
    if first == Some(true) || second == Some(true) { Some(true) } else { first.and(second) }
}

impl Run<'_> {
    pub(super) fn evaluate(&mut self, condition: &[Argument]) -> Option<bool> {
        let condition = self.expand_all(condition);
        self.expression(&mut condition.as_slice(), 0)
    }

    /// Reads terms joined by `AND` and `OR`, to which CMake gives the same precedence.
    fn expression(&mut self, rest: &mut &[Argument], depth: usize) -> Option<bool> {
        let mut result = self.term(rest, depth);
        loop {
            let is_and = is_keyword(rest.first(), "AND");
            if !is_and && !is_keyword(rest.first(), "OR") {
                let is_whole = rest.is_empty() || is_keyword(rest.first(), ")");
                return result.filter(|_| is_whole);
            }
            rest.split_off_first();
            let next = self.term(rest, depth);
            result = if is_and { and(result, next) } else { or(result, next) };
        }
    }

    /// Reads one test, a negation, or a condition in parentheses.
    fn term(&mut self, rest: &mut &[Argument], depth: usize) -> Option<bool> {
        let Some(first) = rest.split_off_first() else { return Some(false) };
        if depth > MAX_NESTING {
            return None;
        }
        if is_keyword(Some(first), "NOT") {
            return self.term(rest, depth + 1).map(|holds| !holds);
        }
        if is_keyword(Some(first), "(") {
            let result = self.expression(rest, depth + 1);
            rest.split_off_first();
            return result;
        }
        // With nothing after it, such a word is a variable's name.
        if UNARY.iter().any(|keyword| is_keyword(Some(first), keyword))
            && let Some(operand) = rest.split_off_first()
        {
            return self.unary(&first.text, &operand.text);
        }
        let is_end = ["AND", "OR", ")"].iter().any(|keyword| is_keyword(rest.first(), keyword));
        match *rest {
            [operator, right, others @ ..] if !is_end => {
                *rest = others;
                self.binary(first, &operator.text, right)
            }
            _ => self.single_value(first),
        }
    }

    /// The truth of a constant or a variable that stands without an operator.
    fn single_value(&mut self, arg: &Argument) -> Option<bool> {
        if !is_known(&arg.text) {
            return None;
        }
        if let Ok(number) = arg.text.parse::<f64>() {
            return Some(number != 0.0);
        }
        if ["ON", "YES", "TRUE", "Y"].contains(&arg.text.to_uppercase().as_str()) {
            return Some(true);
        }
        if arg.form != Form::Bare || truth(&arg.text) == Some(false) {
            return Some(false);
        }
        truth(&self.read(&arg.text).unwrap_or_default())
    }

    fn unary(&mut self, operator: &str, operand: &str) -> Option<bool> {
        if !is_known(operand) {
            return None;
        }
        let inside = |start: &str| operand.strip_prefix(start)?.strip_suffix('}');
        if let Some(name) = inside("ENV{") {
            return self.environment(name).is_none().then_some(false);
        }
        if let Some(name) = inside("CACHE{") {
            return Some(self.variables.cached(name).is_some());
        }
        let is_in_source = Path::new(operand).starts_with(&self.sources.root);
        match operator {
            "DEFINED" => match self.read(operand) {
                Some(value) => (value != UNKNOWN).then_some(true),
                None => Some(false),
            },
            "EXISTS" | "IS_DIRECTORY" if operand.is_empty() => Some(false),
            "EXISTS" if is_in_source => Some(Path::new(operand).exists()),
            "IS_DIRECTORY" if is_in_source => Some(Path::new(operand).is_dir()),
            "IS_ABSOLUTE" => Some(operand.starts_with('/') || Path::new(operand).is_absolute()),
            "TARGET" => match self.targets.iter().find(|target| target.name == operand) {
                Some(target) => target.is_certain.then_some(true),
                None => (!operand.contains("::")).then_some(false),
            },
            "COMMAND" => self.functions.contains_key(&operand.to_lowercase()).then_some(true),
            "POLICY" => Some(true),
            _ => None,
        }
    }

    /// A bare word stands for the variable of that name, if there is one.
    fn operand(&mut self, arg: &Argument) -> String {
        let value = if arg.form == Form::Bare { self.read(&arg.text) } else { None };
        value.unwrap_or_else(|| arg.text.clone())
    }

    fn binary(&mut self, left: &Argument, operator: &str, right: &Argument) -> Option<bool> {
        let mut left = self.operand(left);
        // An SDK's version is known up to its last part, which projects do not ask for.
        if operator.starts_with("VERSION_")
            && let Some(series) = left.strip_suffix(".\0")
        {
            left = series.to_owned();
        }
        if !is_known(&left) {
            return None;
        }
        if operator == "MATCHES" {
            let groups = Regex::new(&right.text)?.find(&left, 0)?;
            self.set_match_variables(&left, &groups);
            return Some(!groups.is_empty());
        }
        if operator == "IN_LIST" {
            let list = self.read(&right.text).unwrap_or_default();
            let is_in = items(&list).any(|item| item == left);
            return (is_in || is_known(&list)).then_some(is_in);
        }
        let right = self.operand(right);
        if !is_known(&right) {
            return None;
        }
        compare(&left, operator, &right)
    }
}

/// Compares two known values as text (`STRLESS`), versions (`VERSION_LESS`) or numbers (`LESS`).
fn compare(left: &str, operator: &str, right: &str) -> Option<bool> {
    let (relation, order) = if let Some(relation) = operator.strip_prefix("STR") {
        (relation, left.cmp(right))
    } else if let Some(relation) = operator.strip_prefix("VERSION_") {
        let version = |text: &str| Version::leading(text).unwrap_or(Version::new(&[0]));
        (relation, version(left).cmp(&version(right)))
    } else if let (Ok(left), Ok(right)) = (left.parse::<f64>(), right.parse::<f64>()) {
        (operator, left.partial_cmp(&right)?)
    } else {
        return Some(false);
    };
    match relation {
        "EQUAL" => Some(order == Ordering::Equal),
        "LESS" => Some(order == Ordering::Less),
        "LESS_EQUAL" => Some(order != Ordering::Greater),
        "GREATER" => Some(order == Ordering::Greater),
        "GREATER_EQUAL" => Some(order != Ordering::Less),
        _ => None,
    }
}
