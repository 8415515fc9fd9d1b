//! Runs a step of the build into its log, with a bar for Ninja's progress.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, Result};

use crate::term;
use crate::util::process::Tool;

pub struct Log(fs_err::File);

/// A step that failed.
pub struct Failed {
    pub status: ExitStatus,
    pub output: String,
}

impl Log {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self(fs_err::File::create(path)?))
    }

    /// Gives what the step printed.
    pub fn run(&mut self, tool: &Tool) -> Result<Result<String, Failed>> {
        let mut command = tool.command()?;
        let program = command.get_program().display().to_string();
        writeln!(self.0, "$ {command:?}")?;
        let (reader, writer) = std::io::pipe()?;
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let mut child = command.spawn().with_context(|| format!("cannot run {program}"))?;
        // It holds the pipe's other end, which would never close.
        drop(command);

        let (mut output, mut bar) = (String::new(), None);
        let copied = BufReader::new(reader).split(b'\n').try_for_each(|line| {
            let line = format!("{}\n", String::from_utf8_lossy(&line?).trim_end());
            if let Some((done, total, what)) = progress(&line) {
                let bar = bar.get_or_insert_with(|| term::bar("Building", total, "{pos}/{len}"));
                bar.set_length(total);
                bar.set_position(done);
                bar.set_message(what.trim().to_owned());
            }
            output += &line;
            self.0.write_all(line.as_bytes())
        });
        let status = child.wait()?;
        copied?;
        Ok(if status.success() { Ok(output) } else { Err(Failed { status, output }) })
    }
}

/// The parts of one of Ninja's `[3/40] Building …` lines.
pub fn progress(line: &str) -> Option<(u64, u64, &str)> {
    let (counts, what) = line.strip_prefix('[')?.split_once("] ")?;
    let (done, total) = counts.split_once('/')?;
    Some((done.parse().ok()?, total.parse().ok()?, what))
}

/// The variables that CMake says it was given in vain.
pub fn unused_variables(log: &str) -> impl Iterator<Item = &str> {
    let (_, list) = log.split_once("variables were not used by the project:").unwrap_or_default();
    list.lines().filter(|line| !line.is_empty()).map_while(|line| line.strip_prefix("    "))
}
