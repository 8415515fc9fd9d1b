//! Detects code that was compiled for the build machine's own CPU, and would crash on older ones.

use std::io::Read;

use serde::Deserialize;

use super::audit::{Finding, FindingKind};
use super::cpu::CpuLevels;

/// What CMake and others call their record of compiler command lines.
pub const COMPILE_COMMANDS: &str = "compile_commands.json";

/// Whether a compiler flag means "for the CPU that compiles this".
pub fn is_native_flag(flag: &str) -> bool {
    let flag = flag.trim_matches(['"', '\'']);
    ["-march=native", "-mcpu=native", "target-cpu=native", "-xHost", "/QxHost"]
        .iter()
        .any(|native| flag.ends_with(native))
}

/// An entry of a `compile_commands.json`.
#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct CompileCommand {
    pub directory: String,
    pub file: String,
    pub command: String,
    pub arguments: Vec<String>,
}

/// Checks a `compile_commands.json`, which the finding calls `name`.
pub fn check_compile_commands(name: &str, content: impl Read) -> Option<Finding> {
    read_compile_commands(name, content).err()
}

/// Like [`check_compile_commands`], and also returns the CPU level that each source needs.
pub fn read_compile_commands(name: &str, content: impl Read) -> Result<CpuLevels, Finding> {
    const LIMIT: u64 = 256 << 20;
    let unreadable = |error| {
        Finding::new(
            FindingKind::Damaged,
            name,
            format!("cannot be read: {error}"),
            "generate it again",
        )
    };
    let commands: Vec<CompileCommand> =
        serde_json::from_reader(std::io::BufReader::new(content.take(LIMIT)))
            .map_err(unreadable)?;
    for CompileCommand { file, command, arguments, .. } in &commands {
        let mut flags = command.split_whitespace().chain(arguments.iter().map(String::as_str));
        if let Some(flag) = flags.find(|flag| is_native_flag(flag)) {
            return Err(Finding::new(
                FindingKind::NativeCpu,
                name,
                format!(
                    "shows that {file} was compiled with {flag}, so it needs the builder's CPU"
                ),
                "compile for a level such as -march=x86-64-v3, and declare it under `floors`",
            ));
        }
    }
    Ok(CpuLevels::of_record(&commands))
}
