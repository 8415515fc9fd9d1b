//! Keeps the right engine for this PC installed, from a signed feed.
//!
//! This is a whole app that embeds it:
//!
//! ```no_run
#![doc = include_str!("../examples/embed.rs")]
//! ```

mod advice;
#[cfg(feature = "cli")]
pub mod cli;
pub mod doctor;
mod download;
mod error;
mod event;
mod host;
mod install;
mod pc;
mod pick;
mod program;
#[cfg(feature = "cli")]
pub mod report;
mod root;
mod selftest;
mod source;
mod update;

pub use advice::fatship_command;
pub use error::{Error, FolderProblem, ReportObstacle, Result};
pub use event::Event;
pub use fatship_feed_gen::{PublicKey, Timestamp};
pub use fatship_gpu::probe::EnvChange;
pub use fatship_gpu::{Backend, Platform};
pub use install::Outcome;
pub use pc::{Pc, one_gpu};
pub use pick::{Pick, Preferences, Rejection, pick};
pub use root::{Installed, Root, Start};
pub use source::{Network, Source, tls_provider};
pub use update::Updater;

/// The former name of [`Preferences`].
#[deprecated(note = "renamed to `Preferences`")]
pub type Wish = Preferences;
