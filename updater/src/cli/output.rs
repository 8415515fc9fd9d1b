//! The result of a command, for people and for programs.

use fatship_gpu::printable;
use fatship_gpu::probe::EnvChange;
use serde_json::{Map, Value, json};

use crate::{Error, Result};

/// The version of the commands' JSON.
const SCHEMA: u32 = 1;

/// The result of a command, ready to be printed.
pub struct CommandOutput {
    /// Whether the command did what was asked.
    pub ok: bool,
    /// The result for people. It may quote a feed, so control characters are escaped,
    /// but for line ends and tabs.
    pub text: String,
    /// The result for programs.
    pub json: Value,
}

impl CommandOutput {
    pub(crate) fn new(ok: bool, lines: Vec<String>, mut json: Value) -> Self {
        let text = printable::lines(&lines.join("\n"));
        json["schema"] = json!(SCHEMA);
        Self { ok, text, json }
    }

    /// Turns an error into the output of a command that failed.
    pub(crate) fn from_result(result: Result<Self>) -> Self {
        match result {
            Ok(output) => output,
            Err(Error::NothingFits(advice)) => {
                let json = json!({ "package": null, "advice": advice.join("\n") });
                Self::new(false, advice, json)
            }
            Err(error) => {
                let json = json!({ "package": null, "errors": [{ "message": error.to_string() }] });
                Self::new(false, vec![format!("error: {error}")], json)
            }
        }
    }
}

/// The line that says with which variables to start an engine, if it needs any.
pub(super) fn env_line(env: &EnvChange) -> Option<String> {
    if *env == EnvChange::default() { None } else { Some(format!("  start with {env}")) }
}

/// The variables by name. One that is to be removed is null.
pub(super) fn env_json(env: &EnvChange) -> Value {
    let mut variables = Map::new();
    for (name, value) in &env.set {
        variables.insert(name.clone(), json!(value));
    }
    for name in &env.unset {
        variables.insert(name.clone(), Value::Null);
    }
    Value::Object(variables)
}
