//! Gets a compile's result with the least work: from the store, from a sibling's code, or else from
//! the compiler.
//!
//! Siblings are archs whose code differs only in its labels. One is compiled, and the others are
//! derived from it, once it is shown that neither the source nor the toolchain tells them apart.

mod deriver;
mod front_end;
mod labels;
mod libraries;
mod options;
mod output;
mod proof;
mod source;

pub use deriver::{Derivable, Deriver};
pub use front_end::{FrontEnd, is_isa_library, portable_arguments, without_arch};
pub use options::Options;
pub use output::{Origin, Output};
pub use proof::refutations;
