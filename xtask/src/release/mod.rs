//! Signs packages and their feed, and publishes them.

pub mod archives;
mod changes;
mod checks;
pub mod destination;
mod installer;
pub mod keys;
pub mod notes;
mod pipeline;
mod stage;
pub mod verify;

pub use changes::{Changes, Withdrawal};
pub use pipeline::{Packages, Request, publish, run, stage};
