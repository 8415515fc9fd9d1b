//! The switches that turn deriving off, or have it checked.

use anyhow::Result;

use crate::util::process::{self, Tool};

const VARIABLE: &str = "FATSHIP_DERIVE";
const VERIFY_VARIABLE: &str = "FATSHIP_LAUNCH_VERIFY";

#[derive(Clone, Copy)]
pub struct Options {
    pub derives: bool,
    /// Whether what is derived is also compiled, and compared.
    pub verifies: bool,
}

impl Options {
    /// What the flags `--no-derive` and `--verify` ask for, together with the environment.
    pub fn read(no_derive: bool, verify: bool) -> Result<Self> {
        // Unlike other switches, this one takes any unknown word for "on".
        let is_verify_set = process::switch(VERIFY_VARIABLE).unwrap_or(Some(true)) == Some(true);
        Ok(Self {
            derives: !no_derive && process::switch(VARIABLE)?.unwrap_or(true),
            verifies: verify || is_verify_set,
        })
    }

    /// Makes the launchers that a build tool starts do the same.
    pub fn pass_to(self, tool: Tool) -> Tool {
        let digit = |is_on| if is_on { "1" } else { "0" };
        tool.env(VARIABLE, digit(self.derives)).env(VERIFY_VARIABLE, digit(self.verifies))
    }
}
