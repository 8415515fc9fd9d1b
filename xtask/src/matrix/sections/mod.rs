//! One file for each part of the matrix, with its keys, its type and its reader.

pub mod bundle;
pub mod cargo;
pub mod catalog;
pub mod ci;
mod ci_fatship;
mod ci_publishing;
mod ci_text;
pub mod cmake;
pub mod components;
pub mod engine;
pub mod engine_traits;
pub mod evidence;
pub mod files;
mod flags;
pub mod floors;
pub mod installer;
pub mod layers;
pub mod prebuilt;
pub mod product;
mod smoke;
pub mod source;
pub mod toolchains;
pub mod variants;
