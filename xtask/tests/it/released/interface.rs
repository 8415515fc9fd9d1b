//! Every flag, matrix key and JSON member of the released version is still there.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{copy_of, fixture};
use crate::harness::{Project, Run, repository, run};
use crate::standin::{RX_6600, StandIn};

/// `fatship-update` is another package's program, which `cargo test --workspace` has built.
static UPDATER: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = Path::new(env!("CARGO_BIN_EXE_fatship")).with_file_name("fatship-update");
    if !path.exists() {
        let manifest = repository().join("updater/Cargo.toml");
        run(env!("CARGO"), &["build", "--manifest-path", manifest.to_str().unwrap()]);
    }
    path
});

/// The command for a line such as `fatship cache prune` or `fatship-update status`.
fn command(project: &Project, line: &str) -> Command {
    let words: Vec<&str> = line.split(' ').collect();
    if words[0] == "fatship" {
        return project.fatship(&words[1..]);
    }
    let mut command = project.command(UPDATER.to_str().unwrap());
    command.args(&words[1..]);
    command
}

/// The flags in a command's help. One that takes a value ends in `=`.
fn flags_in(help: &str) -> BTreeSet<String> {
    let mut flags = BTreeSet::new();
    for line in help.lines().map(str::trim_start).filter(|line| line.starts_with('-')) {
        // As in `-j, --jobs <N>  The most compiles at once`.
        let usage = line.split("  ").next().unwrap();
        let suffix = if usage.contains('<') { "=" } else { "" };
        let names = usage.split([' ', ',']).filter(|word| word.starts_with('-'));
        flags.extend(names.map(|name| format!("{name}{suffix}")));
    }
    flags
}

#[test]
fn every_command_keeps_its_flags() {
    let project = Project::new("");
    for line in fs::read_to_string(fixture("flags.txt")).unwrap().lines() {
        let (name, released) = line.split_once(": ").unwrap();
        let help = Run::from(command(&project, name).arg("--help").output().unwrap()).ok().stdout;
        assert!(help.contains(&format!("Usage: {name}")), "`{name}` is no command:\n{help}");
        let flags = flags_in(&help);
        for flag in released.split(' ') {
            assert!(flags.contains(flag), "`{name}` has lost {flag}");
        }
    }
}

/// A value as a list, for the places where a schema may have one or several.
fn as_list(value: &Value) -> Vec<&Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().collect(),
        one => vec![one],
    }
}

/// The forms that a JSON Schema allows, with every `anyOf` taken apart.
fn alternatives(schema: &Value) -> Vec<&Value> {
    match schema["anyOf"].as_array() {
        Some(inner) => inner.iter().flat_map(alternatives).collect(),
        None => vec![schema],
    }
}

/// Checks that the `new` schema accepts all that the `old` one does, or says what it has lost.
fn check_accepts(path: &str, old: &Value, new: &Value) -> Result<(), String> {
    for old in alternatives(old) {
        let outcomes: Vec<_> =
            alternatives(new).into_iter().map(|new| check_form(path, old, new)).collect();
        if outcomes.iter().all(Result::is_err) {
            let reasons: Vec<String> = outcomes.into_iter().filter_map(Result::err).collect();
            return Err(reasons.join("\n"));
        }
    }
    Ok(())
}

/// [`check_accepts`] for one form of each schema.
fn check_form(path: &str, old: &Value, new: &Value) -> Result<(), String> {
    // A schema without one of these two keywords allows anything in its place.
    for keyword in ["type", "enum"] {
        let (before, now) = (as_list(&old[keyword]), as_list(&new[keyword]));
        let has_all = !before.is_empty() && before.iter().all(|item| now.contains(item));
        if !now.is_empty() && !has_all {
            return Err(format!("{path} had the {keyword} {}, not {}", old[keyword], new[keyword]));
        }
    }
    for key in as_list(&new["required"]) {
        if !as_list(&old["required"]).contains(&key) {
            return Err(format!("{path} now requires {key}"));
        }
    }
    for (key, old_value) in old["properties"].as_object().into_iter().flatten() {
        let new_value = new["properties"].get(key).ok_or(format!("{path}.{key} is gone"))?;
        check_accepts(&format!("{path}.{key}"), old_value, new_value)?;
    }
    for (keyword, step) in [("items", "[]"), ("additionalProperties", ".NAME")] {
        if old[keyword].is_object() {
            if !new[keyword].is_object() {
                return Err(format!("{path}{step} is gone"));
            }
            check_accepts(&format!("{path}{step}"), &old[keyword], &new[keyword])?;
        }
    }
    Ok(())
}

#[test]
fn the_matrix_keeps_its_keys_and_their_values() {
    let released: Value =
        serde_json::from_slice(&fs::read(fixture("matrix.schema.json")).unwrap()).unwrap();
    let today = Project::new("").run(&["schema"]).ok().json();
    if let Err(loss) = check_accepts("matrix", &released, &today) {
        panic!("{loss}");
    }

    // The comparison itself must notice a loss.
    for (pointer, value, loss) in [
        ("/properties/product/properties", json!({}), "matrix.product.name is gone"),
        ("/properties/product/required", json!(["repository"]), "now requires \"repository\""),
        ("/properties/schema/type", json!("string"), "matrix.schema had the type"),
    ] {
        let mut changed = released.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        assert!(check_accepts("matrix", &released, &changed).unwrap_err().contains(loss));
    }
}

/// Collects each member's path and type, such as `.packages[].name string`.
fn collect_members(path: &str, value: &Value, members: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    members.insert(format!("{path} {kind}"));
    // A member that was null may have got a value since.
    members.insert(format!("{path} null"));
    for item in value.as_array().into_iter().flatten() {
        collect_members(&format!("{path}[]"), item, members);
    }
    for (name, inner) in value.as_object().into_iter().flatten() {
        collect_members(&format!("{path}.{name}"), inner, members);
    }
}

#[test]
fn json_output_keeps_its_members_and_their_types() {
    let project = copy_of("project");
    let card = StandIn::new(&[RX_6600]).install(&project.dir.join("pc"));
    for paragraph in fs::read_to_string(fixture("json-members.txt")).unwrap().split("\n\n") {
        let (line, released) = paragraph.split_once('\n').unwrap();
        let mut command = command(&project, line);
        if line.contains("report --file") {
            command.envs(card.clone());
        }
        let run = Run::from(command.arg("--json").output().unwrap());
        let mut members = BTreeSet::new();
        collect_members("", &run.json(), &mut members);
        for member in released.lines() {
            assert!(members.contains(member), "`{line}` has lost `{member}`:\n{}", run.stderr);
        }
    }
}
