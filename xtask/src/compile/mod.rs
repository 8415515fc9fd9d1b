//! Compiles components into fatbins. The unit of work is one source for one arch, cached by content.

mod context;
pub mod diagnose;
mod failure;
pub mod fatbins;
mod history;
mod objects;
pub mod recipe;
mod run;
mod sources;
mod tally;

pub use context::Context;
pub use objects::{Objects, compile};
pub use sources::Sources;
pub use tally::Tally;
