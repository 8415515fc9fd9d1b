//! `fatship ci`, the workflows that it writes, and what fatship says under GitHub Actions.

mod annotations;
mod generate;
mod jobs;
#[cfg(target_os = "linux")]
mod nightly;
#[cfg(target_os = "linux")]
pub mod runner;
#[cfg(target_os = "linux")]
mod spread;
#[cfg(target_os = "linux")]
mod workflows;

use serde_json::Value;

use crate::harness::{Project, run};

/// One of the project's generated workflows.
pub fn workflow(project: &Project, name: &str) -> Value {
    serde_yaml::from_str(&project.read(&format!(".github/workflows/{name}.yml"))).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Runs actionlint and zizmor on these workflows of a repository.
fn lint(root: &std::path::Path, names: &[&str]) {
    let tools = std::env::var_os("FATSHIP_TEST_LINT_BIN").expect("see .ci/install");
    let tools = std::path::Path::new(&tools);
    let path = |name| format!("{}/.github/workflows/{name}.yml", root.display());
    let files: Vec<String> = names.iter().map(path).collect();
    let files: Vec<&str> = files.iter().map(String::as_str).collect();
    run(tools.join("actionlint"), &files);
    run(tools.join("zizmor"), &[&["--offline", "--strict-collection"], &files[..]].concat());
}
