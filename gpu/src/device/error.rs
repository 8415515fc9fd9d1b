//! Why a device does not do what it is asked.

use std::io;
use std::path::PathBuf;

use crate::probe::Diagnosis;
use crate::probe::api::{CallError, LoadError};

const UNPACK: &str = "unpack the whole package again";

/// The result of work on a device.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, which reads as one line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system sees the GPU, and its runtime does not.
    #[error("{0}")]
    Unseen(Diagnosis),
    /// The runtime does not load.
    #[error("cannot load {}: {source}", path.display())]
    Runtime {
        /// The runtime's file.
        path: PathBuf,
        /// Why.
        source: LoadError,
    },
    /// A fatbin cannot be read.
    #[error("cannot read {}: {source}; {UNPACK}", path.display())]
    Read {
        /// The fatbin.
        path: PathBuf,
        /// Why.
        source: io::Error,
    },
    /// A file is not a whole fatbin of the device's vendor.
    #[error("{} is damaged: {problem}; {UNPACK}", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The runtime does not take a fatbin.
    #[error("the runtime refuses {}: {source}; update the GPU driver, or {UNPACK}", path.display())]
    Refused {
        /// The fatbin.
        path: PathBuf,
        /// The runtime's words.
        source: CallError,
    },
    /// A fatbin has no kernel of this name for the device.
    #[error("{} has no kernel {name}; check the name, and that it is `extern \"C\"`", path.display())]
    NoKernel {
        /// The fatbin.
        path: PathBuf,
        /// The name that was asked for.
        name: String,
    },
    /// Any other call failed.
    #[error("cannot {action}: {source}")]
    Call {
        /// What it was to do.
        action: &'static str,
        /// The runtime's words.
        source: CallError,
    },
}
