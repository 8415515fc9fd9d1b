//! The user's cache: its folders, the store of compiled code, and the limit on its size.

pub mod c_text;
pub mod depfile;
pub mod disk;
pub mod entry;
pub mod gc;
pub mod hashes;
pub mod inputs;
pub mod layout;
pub mod names;
mod namesakes;
pub mod remote;
pub mod roots;
mod scan;
pub mod scope;
pub mod store;
pub mod traces;
pub mod usage;
pub mod watch;

pub use layout::{Layout, ToolchainsLayout, key_of, lock_for, scratch};
