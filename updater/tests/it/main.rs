//! The `fatship-update` program, and what an app sees of the library.
//!
//! Downloads from a web server, and installs of the real engine, are tested in `xtask`.
#![cfg(all(target_os = "linux", feature = "cli"))]

mod doctor;
mod driver;
mod embedding;
mod in_use;
mod installing;
mod output;
mod picking;
mod products;
mod program;
mod shop;
#[path = "../../../engine/tests/standin/mod.rs"]
mod standin;
