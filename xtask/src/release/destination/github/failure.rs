//! Failed requests to GitHub, and the reasons that fatship tells apart.

use std::fmt;

use http::StatusCode;
use serde_json::Value;

/// The error of one request. `status` is `None` unless GitHub answered with an error status.
#[derive(Debug)]
pub struct Failure {
    pub status: Option<StatusCode>,
    pub reason: Reason,
    pub text: String,
    /// Whether another attempt may succeed.
    pub is_transient: bool,
}

/// The refusals that fatship acts on, as far as their status does not tell them apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    /// The tag has belonged to an immutable release, and can never be used again.
    TagUsedUp,
    /// The release is published and immutable, and so cannot be changed.
    Immutable,
    /// There is a tag or an asset of this name.
    AlreadyExists,
    RateLimit,
    Other,
}

/// What the body of a refusal says.
pub struct Refusal {
    pub reason: Reason,
    /// Its messages and codes, each after a colon. It is empty if the body is not JSON.
    pub details: String,
}

impl Refusal {
    /// Reads the body. GitHub has an error code only for [`Reason::AlreadyExists`], so the other
    /// reasons have to be recognised by the wording of its messages.
    pub fn parse(body: &[u8]) -> Self {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let mut values = vec![&body["message"]];
        for error in body["errors"].as_array().into_iter().flatten() {
            values.extend([error, &error["field"], &error["code"], &error["message"]]);
        }
        let words: Vec<&str> = values.into_iter().filter_map(Value::as_str).collect();
        let mentions = |phrase| words.iter().any(|word| word.to_lowercase().contains(phrase));
        let reason = if mentions("was used by an immutable release") {
            Reason::TagUsedUp
        } else if words.contains(&"already_exists") {
            Reason::AlreadyExists
        } else if mentions("immutable release") {
            Reason::Immutable
        } else if mentions("rate limit") {
            Reason::RateLimit
        } else {
            Reason::Other
        };
        let details = words.iter().map(|word| format!(": {}", word.replace(char::is_control, " ")));
        Self { reason, details: details.collect() }
    }
}

impl Failure {
    pub fn transient(text: impl Into<String>) -> Self {
        Self { status: None, reason: Reason::Other, text: text.into(), is_transient: true }
    }

    pub fn status_of(error: &anyhow::Error) -> Option<u16> {
        Some(error.downcast_ref::<Self>()?.status?.as_u16())
    }

    pub fn reason_of(error: &anyhow::Error) -> Reason {
        error.downcast_ref::<Self>().map_or(Reason::Other, |failure| failure.reason)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Failure {}
