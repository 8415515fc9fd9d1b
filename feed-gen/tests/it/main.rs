//! The feed's rules, for clients and for publishers. No test here starts a program.

mod drafts;
mod drops;
mod errors;
mod evidence;
mod format;
mod former_names;
mod keys;
mod publisher;
mod publishing;
mod reports;
mod repository;
mod trust;
mod versions;
