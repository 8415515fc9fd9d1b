//! Signs packages and their feed, and publishes them.

mod all_channels;
pub mod archives;
mod changes;
mod channels;
mod checks;
pub mod destination;
mod installer;
pub mod keys;
pub mod notes;
mod pipeline;
mod place;
mod prune;
mod stage;
pub mod verify;

pub use all_channels::{run, stage};
pub use changes::{Changes, Promotion, Withdrawal};
pub use pipeline::{Packages, Request, publish};
