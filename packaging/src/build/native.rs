//! Code compiled for the builder's own CPU, which crashes on older ones.

use std::io::Read;

use serde::Deserialize;

use super::audit::{Finding, Kind};

/// What CMake and others call their record of compiler command lines.
pub const COMPILE_COMMANDS: &str = "compile_commands.json";

/// Whether a compiler flag means "for the CPU that compiles this".
pub fn is_native_flag(flag: &str) -> bool {
    let flag = flag.trim_matches(['"', '\'']);
    ["-march=native", "-mcpu=native", "target-cpu=native", "-xHost", "/QxHost"]
        .iter()
        .any(|native| flag.ends_with(native))
}

/// Checks a `compile_commands.json`, which the finding calls `name`.
pub fn check_compile_commands(name: &str, content: impl Read) -> Option<Finding> {
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Command {
        file: String,
        command: String,
        arguments: Vec<String>,
    }
    const LIMIT: u64 = 256 << 20;
    let commands: Vec<Command> =
        match serde_json::from_reader(std::io::BufReader::new(content.take(LIMIT))) {
            Ok(commands) => commands,
            Err(error) => {
                return Some(Finding::new(
                    Kind::Damaged,
                    name,
                    format!("cannot be read: {error}"),
                    "generate it again",
                ));
            }
        };
    commands.iter().find_map(|Command { file, command, arguments }| {
        let flag = command
            .split_whitespace()
            .chain(arguments.iter().map(String::as_str))
            .find(|flag| is_native_flag(flag))?;
        let problem =
            format!("shows that {file} was compiled with {flag}, so it needs the builder's CPU");
        Some(Finding::new(
            Kind::NativeCpu,
            name,
            problem,
            "compile for a level such as -march=x86-64-v3, and declare it under `floors`",
        ))
    })
}
