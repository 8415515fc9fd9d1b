//! Runs a step of the build into its log, with a bar for Ninja's progress.

use std::io::{BufRead, BufReader, PipeReader, Write};
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, Result};

use crate::term;
use crate::util::process::Tool;

pub struct Log(fs_err::File);

/// A step that failed.
pub struct FailedStep {
    pub status: ExitStatus,
    pub output: String,
}

impl Log {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self(fs_err::File::create(path)?))
    }

    /// Runs a step, copies its output into the log, and returns that output.
    pub fn run(&mut self, tool: &Tool) -> Result<Result<String, FailedStep>> {
        let mut command = tool.command()?;
        let program = command.get_program().display().to_string();
        writeln!(self.0, "$ {command:?}")?;
        let (reader, writer) = std::io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let mut child = command.spawn().with_context(|| format!("cannot run {program}"))?;
        // The command holds the pipe's writing end, and reading ends only once that is closed.
        drop(command);

        let copied = self.copy_from(reader);
        let status = child.wait()?;
        let output = copied?;
        Ok(if status.success() { Ok(output) } else { Err(FailedStep { status, output }) })
    }

    /// Copies a step's output into the log, shows Ninja's progress, and returns the output.
    fn copy_from(&mut self, pipe: PipeReader) -> std::io::Result<String> {
        let mut output = String::new();
        let mut bar = None;
        for line in BufReader::new(pipe).split(b'\n') {
            let line = format!("{}\n", String::from_utf8_lossy(&line?).trim_end());
            if let Some((done, total, what)) = progress(&line) {
                let bar = bar.get_or_insert_with(|| term::bar("Building", total, "{pos}/{len}"));
                bar.set_length(total);
                bar.set_position(done);
                bar.set_message(what.trim().to_owned());
            }
            output += &line;
            self.0.write_all(line.as_bytes())?;
        }
        Ok(output)
    }
}

/// The parts of one of Ninja's `[3/40] Building …` lines.
pub fn progress(line: &str) -> Option<(u64, u64, &str)> {
    let (counts, what) = line.strip_prefix('[')?.split_once("] ")?;
    let (done, total) = counts.split_once('/')?;
    Some((done.parse().ok()?, total.parse().ok()?, what))
}

/// The variables that CMake says the project did not use.
pub fn unused_variables(log: &str) -> impl Iterator<Item = &str> {
    let (_, list) = log.split_once("variables were not used by the project:").unwrap_or_default();
    list.lines().filter(|line| !line.is_empty()).map_while(|line| line.strip_prefix("    "))
}
