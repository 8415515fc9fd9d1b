//! Keeps the right engine for this PC installed, from a signed feed.
//!
//! ```no_run
//! use fatship_updater::{Pc, Updater};
//!
//! let key = std::fs::read_to_string("fatship.pub")?.parse()?;
//! let updater = Updater::new("https://example.org/engine", [key], "engines");
//! let pc = Pc::probe();
//! if let Err(error) = updater.update(&pc, &mut |event| eprintln!("{event:?}")) {
//!     eprintln!("not updated: {error}");
//! }
//! if let Some(engine) = updater.root().current()? {
//!     engine.command(&pc)?.arg("--version").status()?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod advice;
#[cfg(feature = "cli")]
pub mod cli;
pub mod doctor;
mod download;
mod error;
mod pc;
mod pick;
#[cfg(feature = "cli")]
pub mod report;
mod root;
mod source;
mod update;

pub use error::{Error, Result};
pub use fatship_feed_gen::{PublicKey, Timestamp};
pub use pc::Pc;
pub use pick::{Pick, Rejection, Wish, pick};
pub use root::{Installed, Root};
pub use source::{Network, Source, tls_provider};
pub use update::{Event, Outcome, Updater};
