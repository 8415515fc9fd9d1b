//! The one-line installer: its two scripts, and the updater that they fetch.

pub mod scripts;
pub mod updater;
