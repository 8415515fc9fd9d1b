//! Finds a report in a stranger's text, and checks its size before it is parsed into types.

use serde::Deserialize;
use serde_json::Value;

use super::CardReport;
use crate::{Error, ReportLimit, ReportProblem, Result};

/// The heading that GitHub puts above the issue form's field for the report.
const FIELD_HEADING: &str = "### Report";

impl CardReport {
    /// Reads a report from its JSON, or from the body of an issue that holds it.
    ///
    /// `name` is what messages call the text.
    pub fn read(name: &str, text: &str) -> Result<Self> {
        let value = parse_json(name, text)?;
        match value["schema"].as_u64() {
            Some(schema) if schema > Self::SCHEMA.into() => {
                return Err(Error::NewerSchema { file: name.to_owned(), schema });
            }
            Some(_) if value["package"].is_object() => {}
            _ => return Err(ReportProblem::NotAReport { name: name.to_owned() }.into()),
        }
        if let Some((member, limit)) = first_over_limit(&value, "") {
            let member = escape_and_cut(member, 60);
            return Err(ReportProblem::OverLimit { name: name.to_owned(), member, limit }.into());
        }
        serde_path_to_error::deserialize(&value).map_err(|error| {
            let reason = escape_and_cut(&error.to_string(), 300);
            ReportProblem::InvalidMember { name: name.to_owned(), reason }.into()
        })
    }
}

/// Makes a stranger's text safe to show in a message.
fn escape_and_cut(text: &str, max_chars: usize) -> String {
    text.escape_debug().take(max_chars).collect()
}

/// Parses the report's JSON, and ignores whatever follows it.
fn parse_json(name: &str, text: &str) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    let Some(start) = json_start(text) else {
        return Err(ReportProblem::NoJson { name: name.to_owned() }.into());
    };
    // Blank lines replace the text before the JSON, so that an error has the right line number.
    let lines_before = text[..start].matches('\n').count();
    let json = "\n".repeat(lines_before) + &text[start..];
    Value::deserialize(&mut serde_json::Deserializer::from_str(&json)).map_err(|error| {
        ReportProblem::DamagedJson { name: name.to_owned(), reason: error.to_string() }.into()
    })
}

/// The offset of the JSON: in the form's field if the text is an issue, else at the first brace.
fn json_start(text: &str) -> Option<usize> {
    let is_bare_json = text.trim_start().starts_with('{');
    let Some(field) = field_start(text).filter(|_| !is_bare_json) else {
        return text.find('{');
    };
    let brace = field + text[field..].find('{')?;
    // If the field is empty, the brace belongs to a later field.
    let is_in_later_field = text[field..brace].contains("\n### ");
    if is_in_later_field { None } else { Some(brace) }
}

/// The offset of the line after the heading of the form's field.
fn field_start(text: &str) -> Option<usize> {
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        offset += line.len();
        if line.trim().eq_ignore_ascii_case(FIELD_HEADING) {
            return Some(offset);
        }
    }
    None
}

/// Finds a member that is over a limit, at or below `value`, whose own name is `member`.
fn first_over_limit<'a>(value: &'a Value, member: &'a str) -> Option<(&'a str, ReportLimit)> {
    match value {
        Value::String(text) if text.chars().count() > CardReport::MAX_TEXT => {
            Some((member, ReportLimit::TextLength))
        }
        Value::Array(items) if items.len() > CardReport::MAX_ITEMS => {
            Some((member, ReportLimit::ListLength))
        }
        Value::Object(members) if members.len() > CardReport::MAX_ITEMS => {
            Some((member, ReportLimit::MemberCount))
        }
        Value::Object(members) if members.keys().any(|key| key.len() > CardReport::MAX_TEXT) => {
            Some((member, ReportLimit::NameLength))
        }
        Value::Array(items) => items.iter().find_map(|item| first_over_limit(item, member)),
        Value::Object(members) => {
            members.iter().find_map(|(key, item)| first_over_limit(item, key))
        }
        _ => None,
    }
}
