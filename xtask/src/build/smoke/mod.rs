//! Tests a package on the best device that this PC has: a card, an emulator, Wine or the CPU.

pub mod card;
mod emulators;
mod sysroot;
mod tester;
mod trial;

pub use tester::{DEFAULT_TIMEOUT_SECONDS, Options, Tester};
pub use trial::{Trial, failure, save};
