//! The publisher's half: sign packages, make the next feed, and put it where clients look.
//!
//! [`Site::open`] reads what is published. [`Draft`] changes it and writes the new files into an
//! outbox, and [`publish`] moves an outbox's files to the site, the pointer last.

mod draft;
mod outbox;
mod secret;
mod site;
pub mod strata;

pub use draft::{Built, Draft};
pub use outbox::{Outbox, publish, sign_archives};
pub use secret::SecretKey;
pub use site::Site;
