//! `fatship ci`, the workflows that it writes, and what fatship says under GitHub Actions.

mod annotations;
mod generate;
mod jobs;
#[cfg(target_os = "linux")]
pub mod runner;
#[cfg(target_os = "linux")]
mod spread;
#[cfg(target_os = "linux")]
mod workflows;

use serde_json::Value;

use crate::harness::Project;

/// One of the project's generated workflows.
pub fn workflow(project: &Project, name: &str) -> Value {
    serde_yaml::from_str(&project.read(&format!(".github/workflows/{name}.yml"))).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
