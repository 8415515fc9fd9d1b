//! Builds the program that ships.

pub mod cargo;
pub mod target;
