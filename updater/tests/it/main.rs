//! The `fatship-update` program, and what an app sees of the library. Downloads and the ranking of
//! packages are tested in `xtask`, against real releases.
#![cfg(all(target_os = "linux", feature = "cli"))]

mod doctor;
mod embedding;
mod program;
mod releases;
mod shop;
#[path = "../../../engine/tests/standin/mod.rs"]
mod standin;
