//! The user's cache: its folders, the store of compiled code, and the limit on its size.

pub mod depfile;
pub mod gc;
pub mod hashes;
pub mod inputs;
pub mod layout;
pub mod names;
pub mod store;
pub mod usage;

pub use layout::{Layout, ToolchainsLayout, lock_for, scratch};
