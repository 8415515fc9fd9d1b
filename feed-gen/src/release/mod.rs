//! The publisher's half: sign packages, make the next feed, and put it where clients look.
//!
//! [`Site::open`] reads what is published. [`Draft`] changes it and writes the new files into an
//! outbox, and [`publish`] moves an outbox's files to the site, the pointer last.

mod built;
mod draft;
mod drops;
mod evidence;
mod outbox;
mod secret;
mod shelves;
mod site;
mod staged;
pub mod strata;

pub use built::Built;
pub use draft::Draft;
pub use evidence::{Ledger, Standing};
pub use outbox::{Outbox, sign_archives};
pub use secret::SecretKey;
pub use shelves::Shelves;
pub use site::Site;
pub use staged::{Staged, publish};
