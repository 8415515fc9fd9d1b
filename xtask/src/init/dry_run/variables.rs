//! CMake's variables: a scope for each open folder and function, above the cache.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::values::either;

/// What one scope has set, or with `None` unset. It is copied only when a branch changes it.
type Scope = Rc<BTreeMap<Rc<str>, Option<Rc<str>>>>;

#[derive(Clone)]
pub struct Variables {
    /// The cache, then the top folder's scope, then each one that is open within it.
    scopes: Vec<Scope>,
}

impl Variables {
    pub fn new() -> Self {
        Self { scopes: vec![Scope::default(), Scope::default()] }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.normal(name).or_else(|| self.cached(name))
    }

    /// The value outside the cache, which CMake calls a normal variable.
    pub fn normal(&self, name: &str) -> Option<&str> {
        self.scopes[1..].iter().rev().find_map(|scope| scope.get(name))?.as_deref()
    }

    pub fn cached(&self, name: &str) -> Option<&str> {
        self.scopes[0].get(name)?.as_deref()
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.write(self.scopes.len() - 1, name, Some(value));
    }

    pub fn unset(&mut self, name: &str) {
        self.write(self.scopes.len() - 1, name, None);
    }

    pub fn set_cached(&mut self, name: &str, value: Option<&str>) {
        self.write(0, name, value);
    }

    /// `set(... PARENT_SCOPE)`. The current scope keeps the value that it had.
    pub fn set_in_parent(&mut self, name: &str, value: Option<&str>) {
        let current = self.scopes.len() - 1;
        if current > 1 {
            let own = self.normal(name).map(str::to_owned);
            self.write(current, name, own.as_deref());
            self.write(current - 1, name, value);
        }
    }

    fn write(&mut self, level: usize, name: &str, value: Option<&str>) {
        Rc::make_mut(&mut self.scopes[level]).insert(name.into(), value.map(Rc::from));
    }

    pub fn enter_scope(&mut self) {
        self.scopes.push(Scope::default());
    }

    pub fn leave_scope(&mut self) {
        self.scopes.pop();
    }

    /// How many values there are, which is what a copy and a merge cost.
    pub fn count(&self) -> usize {
        self.scopes.iter().map(|scope| scope.len()).sum()
    }

    /// Joins the outcomes of two branches. Where their values differ, the result is partly unknown.
    pub fn merge(&mut self, other: &Self) {
        for level in 0..self.scopes.len() {
            let own = &self.scopes[level];
            let others = &other.scopes[level];
            if Rc::ptr_eq(own, others) {
                continue;
            }
            let changed = own.iter().filter(|(name, value)| others.get(*name) != Some(value));
            let added = others.iter().filter(|(name, _)| !own.contains_key(*name));
            let names: BTreeSet<Rc<str>> =
                changed.chain(added).map(|(name, _)| name.clone()).collect();
            for name in names {
                let value = either(self.seen_from(level, &name), other.seen_from(level, &name));
                self.write(level, &name, Some(&value));
            }
        }
    }

    /// A variable's value for the scope at `level`. It is empty if the variable is not set.
    fn seen_from(&self, level: usize, name: &str) -> &str {
        let innermost = self.scopes[..=level].iter().rev().find_map(|scope| scope.get(name));
        innermost.and_then(Option::as_deref).unwrap_or_default()
    }
}
