//! ROCm from TheRock's wheels: locked by hash, and installed for the plan's archs.

mod index;
mod install;
mod pin;
mod release;
mod sdk;
mod store;
mod unpack;

pub use install::Installed;
pub use sdk::{Chips, INDEX_VARIABLE, Sdk};
