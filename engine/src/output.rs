//! Everything that the engine prints: results on stdout, the log on stderr.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use fatship_gpu::printable;
use serde::Serialize;

use crate::error::{Error, Result};

/// Writes a line on stderr. A failure is ignored, since a closed log is no reason to stop.
pub fn log(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable::lines(&line.to_string()));
}

/// Stdout, as text or as one JSON document.
pub struct Output {
    json: bool,
    /// The first write that failed.
    failure: Option<io::Error>,
}

#[derive(Serialize)]
struct Document<'a, T> {
    schema: u32,
    #[serde(flatten)]
    body: &'a T,
    error: Option<String>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, failure: None }
    }

    /// Writes a line of text, unless the output is JSON.
    pub fn line(&mut self, line: impl Display) {
        if !self.json {
            self.write(printable::lines(&line.to_string()));
        }
    }

    fn write(&mut self, line: impl Display) {
        // A broken pipe is not a failure: a reader such as `head` has seen all that it wants.
        if let Err(error) = writeln!(io::stdout(), "{line}")
            && error.kind() != io::ErrorKind::BrokenPipe
        {
            self.failure.get_or_insert(error);
        }
    }

    /// Writes the JSON document and any error, and returns the exit status.
    pub fn finish(mut self, body: &impl Serialize, result: Result<()>) -> ExitCode {
        if self.json {
            let error = result.as_ref().err().map(Error::to_string);
            match serde_json::to_string_pretty(&Document { schema: 1, body, error }) {
                Ok(text) => self.write(printable::json(&text)),
                Err(error) => self.failure = Some(error.into()),
            }
        }
        match (result, self.failure) {
            (Ok(()), None) => ExitCode::SUCCESS,
            (Ok(()), Some(failure)) => {
                log(format_args!("error: cannot write to stdout: {failure}"));
                ExitCode::FAILURE
            }
            (Err(error), _) => {
                log(format_args!("error: {error}"));
                ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
            }
        }
    }
}
