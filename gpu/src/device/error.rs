//! The errors of opening a device and running kernels on it.

use std::io;
use std::path::PathBuf;

use crate::probe::Diagnosis;
use crate::probe::api::{CallError, LoadError};

const UNPACK: &str = "unpack the whole package again";

/// The result of work on a device.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure on a device. It displays on one line, as "problem; fix".
#[derive(Debug, thiserror::Error)]
#[error("{}", crate::with_fix(self.problem(), self.fix()))]
#[non_exhaustive]
pub enum Error {
    /// The system sees the GPU, and its runtime does not.
    Unseen(Diagnosis),
    /// The runtime does not load.
    Runtime {
        /// The runtime's file.
        path: PathBuf,
        /// The cause.
        source: LoadError,
    },
    /// A fatbin cannot be read.
    Read {
        /// The fatbin.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// A file is not a whole fatbin of the device's vendor.
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The runtime refuses to load a fatbin.
    Refused {
        /// The fatbin.
        path: PathBuf,
        /// The error that the runtime returned.
        source: CallError,
    },
    /// A fatbin has no kernel of this name for the device.
    NoKernel {
        /// The fatbin.
        path: PathBuf,
        /// The name that was asked for.
        name: String,
    },
    /// Any other call failed.
    Call {
        /// What the call was meant to do.
        action: &'static str,
        /// The error that the runtime returned.
        source: CallError,
    },
}

impl Error {
    /// What is wrong, without the fix.
    pub fn problem(&self) -> String {
        match self {
            Self::Unseen(diagnosis) => format!("{}: {}", diagnosis.problem, diagnosis.why),
            Self::Runtime { path, source } => format!("cannot load {}: {source}", path.display()),
            Self::Read { path, source } => format!("cannot read {}: {source}", path.display()),
            Self::Damaged { path, problem } => format!("{} is damaged: {problem}", path.display()),
            Self::Refused { path, source } => {
                format!("the runtime refuses {}: {source}", path.display())
            }
            Self::NoKernel { path, name } => format!("{} has no kernel {name}", path.display()),
            Self::Call { action, source } => format!("cannot {action}: {source}"),
        }
    }

    /// What the user can do about it.
    pub fn fix(&self) -> Option<String> {
        match self {
            Self::Unseen(diagnosis) => Some(diagnosis.fix.clone()),
            Self::Read { .. } | Self::Damaged { .. } => Some(UNPACK.to_owned()),
            Self::Refused { .. } => Some(format!("update the GPU driver, or {UNPACK}")),
            Self::NoKernel { .. } => {
                Some("check the name, and that it is `extern \"C\"`".to_owned())
            }
            Self::Runtime { .. } | Self::Call { .. } => None,
        }
    }
}
