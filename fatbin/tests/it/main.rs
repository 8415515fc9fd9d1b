//! Layouts that no compiler at hand writes, and bad input. The tests of `fatship inspect` read
//! real compilers' output.

mod bad_input;
mod embedded;
mod floors;
mod formats;
mod properties;
mod walking;
mod write;
