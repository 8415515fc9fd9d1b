//! The `list` command.

use std::collections::BTreeSet;

use super::state::Run;
use super::strings::replaced;
use super::values::{UNKNOWN, after, before, has, is_known, items};

impl Run<'_> {
    pub(super) fn list(&mut self, args: &[String]) {
        let [action, name, rest @ ..] = args else { return };
        let old = self.read(name).unwrap_or_default();
        let mut list: Vec<String> = items(&old).map(str::to_owned).collect();
        self.steps += list.len() / 4;
        let is_all_known = is_known(&old);
        match (action.as_str(), rest) {
            ("APPEND", _) => list.extend_from_slice(rest),
            ("PREPEND", _) => list = [rest, &list].concat(),
            ("INSERT", [index, added @ ..]) => {
                let at = position(index, list.len()).unwrap_or(list.len());
                list.splice(at..at, added.iter().cloned());
            }
            ("REMOVE_ITEM", _) => list.retain(|item| !rest.contains(item)),
            ("REMOVE_DUPLICATES", _) => {
                let mut seen = BTreeSet::new();
                list.retain(|item| seen.insert(item.clone()));
            }
            ("REVERSE", _) => list.reverse(),
            ("SORT", _) if has(rest, "NATURAL") => {
                list.sort_by_key(|item| (item.len(), item.clone()))
            }
            ("SORT", _) => list.sort(),
            ("POP_BACK" | "POP_FRONT", _) => {
                let at = if action == "POP_BACK" { list.len().saturating_sub(1) } else { 0 };
                let item = (is_all_known && at < list.len()).then(|| list.remove(at));
                if let Some(output) = rest.first() {
                    self.assign(output, item);
                }
            }
            ("TRANSFORM", [how, parameters @ ..]) => {
                let changed = list.iter().map(|item| transformed(item, how, parameters));
                let changed: Option<Vec<String>> = changed.collect();
                let output = after(rest, "OUTPUT_VARIABLE").first().unwrap_or(name);
                return self.assign(output, changed.map(|list| list.join(";")));
            }
            ("LENGTH" | "GET" | "FIND" | "JOIN" | "SUBLIST", [parameters @ .., output]) => {
                let answer = query(action, &list, parameters).filter(|_| is_all_known);
                return self.assign(output, answer);
            }
            _ => list = vec![UNKNOWN.into()],
        }
        self.assign(name, Some(list.join(";")));
    }
}

/// An index into a list, which counts from the end if it is negative.
fn position(index: &str, length: usize) -> Option<usize> {
    let index: isize = index.parse().ok()?;
    let at = if index < 0 { length.checked_add_signed(index)? } else { index.unsigned_abs() };
    (at < length).then_some(at)
}

/// The answer of an action that reads a list and does not change it.
fn query(action: &str, list: &[String], parameters: &[String]) -> Option<String> {
    match (action, parameters) {
        ("LENGTH", []) => Some(list.len().to_string()),
        ("GET", [index]) => Some(list[position(index, list.len())?].clone()),
        ("JOIN", [glue]) if glue.len() < 100 => Some(list.join(glue)),
        ("FIND", [wanted]) if is_known(wanted) => {
            let at = list.iter().position(|item| item == wanted);
            Some(at.map_or("-1".into(), |at| at.to_string()))
        }
        _ => None,
    }
}

/// One item after `list(TRANSFORM)`.
fn transformed(item: &str, how: &str, parameters: &[String]) -> Option<String> {
    let parameters = before(parameters, "OUTPUT_VARIABLE");
    match (how, parameters) {
        ("APPEND", [text]) if text.len() < 1000 => Some(format!("{item}{text}")),
        ("PREPEND", [text]) if text.len() < 1000 => Some(format!("{text}{item}")),
        ("REPLACE", [pattern, to]) => replaced(pattern, to, item),
        ("TOUPPER", []) => Some(item.to_uppercase()),
        ("TOLOWER", []) => Some(item.to_lowercase()),
        _ => None,
    }
}
