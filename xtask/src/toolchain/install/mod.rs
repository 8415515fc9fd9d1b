//! Installs toolchains into the user's cache, as `fatship.lock` pins them.

pub mod conda;
mod environments;
pub mod leftovers;
pub mod lock;
pub mod pip;
mod request;
pub mod wheels;

pub use environments::{COMPLETE, Environments, Network, all_installed, warn_unlocked};
pub use request::Request;
