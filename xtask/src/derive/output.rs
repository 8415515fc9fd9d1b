//! The result of a compile, however it was got.

use crate::cache::entry::StoredResult;
use crate::cache::store::{NotStored, Record};

/// Where a result has come from.
pub enum Origin {
    Cached,
    Derived,
    /// If the arch has siblings, this says why it was not derived.
    Compiled(Option<String>),
    /// It was compiled, and would have been derived wrongly. Its class is now off.
    Refuted(String),
}

impl Origin {
    pub fn why_not_derived(&self) -> Option<&str> {
        match self {
            Self::Compiled(Some(why)) | Self::Refuted(why) => Some(why),
            _ => None,
        }
    }
}

pub struct Output {
    pub code: Vec<u8>,
    pub diagnostics: String,
    /// The files that it was made from.
    pub read: Vec<String>,
    /// Its entry in the store, or why it has none.
    pub result: Result<StoredResult, NotStored>,
    pub origin: Origin,
}

impl Output {
    pub(super) fn of(record: Record, origin: Origin) -> Self {
        Self {
            code: record.code,
            diagnostics: record.result.diagnostics.clone(),
            read: record.inputs.files().cloned().collect(),
            result: Ok(record.result),
            origin,
        }
    }

    /// The lines of `--explain` about it, each as a verb and a reason.
    pub fn explanations(&self) -> Vec<(&'static str, String)> {
        let not_derived = self.origin.why_not_derived().map(|why| ("Not derived", why.to_owned()));
        let not_stored = self.result.as_ref().err().map(|why| ("Not cached", why.to_string()));
        not_derived.into_iter().chain(not_stored).collect()
    }
}
