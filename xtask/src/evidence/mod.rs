//! Card owners' reports: checking and filing them, and the support page that shows them.

pub mod accept;
mod gap;
pub mod history;
mod origin;
pub mod reports;
pub mod support;

pub use history::{FeedAddress, History};
