//! The `fatship` program: builds, tests and publishes a GPU program for every arch in a matrix.
//!
//! The modules below are private, and are listed in the order of the pipeline.
//! `docs/architecture.md` says which may import which, and how to extend them.

// The command line: clap's types, and the printing of results.
mod cli;

// From `matrix.yaml` and the selectors to a list of packages.
mod matrix;
mod plan;
mod project;

// Finding or installing the compilers.
mod toolchain;

// Fetching the engine's source, and finding the product's version.
mod source;
mod version;

// Making the device code and the program that ships.
mod compile;
mod derive;
mod engine;
mod launch;

// Staging, auditing, archiving and testing each package.
mod build;

// Signing and publishing, with the card owners' reports and the install scripts.
mod evidence;
mod installer;
mod release;

// Commands beside the pipeline.
mod ci;
mod init;
mod inspect;

// What several stages share.
mod cache;
mod term;
mod util;

pub use cli::run;
