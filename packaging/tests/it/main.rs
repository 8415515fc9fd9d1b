//! Packages, made and opened through the public API.

mod archive;
