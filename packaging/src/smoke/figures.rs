//! Reads figures from the output of any engine's bench.

use regex_lite::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One measurement.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Figure {
    /// What was measured.
    pub name: String,
    /// The unit, such as `GB/s`.
    pub unit: String,
    /// The median of the samples.
    pub median: f64,
    /// The lowest sample.
    pub min: f64,
    /// The highest sample.
    pub max: f64,
    /// The number of samples.
    pub count: u32,
}

/// A rule for finding figures in a program's output. Samples that get the same name form one
/// figure.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct FigureRule {
    /// The figure's name, in which `{x}` is the JSON member or the pattern's group `x`.
    pub name: String,
    /// Its unit.
    pub unit: String,
    /// The member, of any JSON object on stdout, that holds a number or a list of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<String>,
    /// A regular expression for a line of stdout or stderr, whose group `value` is a sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<String>,
}

const VALUE: &str = "value";

fn placeholder() -> Regex {
    Regex::new(r"\{(\w+)\}").expect("the pattern is valid")
}

impl FigureRule {
    /// Why this rule could never find a figure, if it is invalid.
    pub fn problem(&self) -> Option<String> {
        let pattern = match (&self.samples, &self.line) {
            (Some(_), None) => return None,
            (None, Some(line)) => Regex::new(line),
            _ => return Some("a figure needs one of `samples` and `line`".into()),
        };
        let pattern = match pattern {
            Ok(pattern) => pattern,
            Err(error) => return Some(format!("`line` is not a regular expression: {error}")),
        };
        let placeholder = placeholder();
        let named = placeholder.captures_iter(&self.name).map(|found| found[1].to_owned());
        let mut groups = [VALUE.to_owned()].into_iter().chain(named);
        let absent = groups.find(|group| pattern.capture_names().all(|name| name != Some(group)));
        absent.map(|group| format!("`line` has no group `(?<{group}>…)`"))
    }

    pub(super) fn read(&self, stdout: &str, stderr: &str) -> Vec<Figure> {
        let placeholder = placeholder();
        let mut series: Vec<(String, Vec<f64>)> = Vec::new();
        let mut add = |field: &dyn Fn(&str) -> Option<String>, samples: Vec<f64>| {
            let fill = |found: &Captures| field(&found[1]).unwrap_or_else(|| "?".into());
            let name = placeholder.replace_all(&self.name, fill);
            match series.iter_mut().find(|(known, _)| *known == name) {
                Some((_, known)) => known.extend(samples),
                None => series.push((name.into_owned(), samples)),
            }
        };
        if let Some(member) = &self.samples {
            for document in documents(stdout) {
                visit_objects_with(&document, member, &mut |object, samples| {
                    let text = |v: &Value| v.as_str().map_or_else(|| v.to_string(), str::to_owned);
                    let list =
                        samples.as_array().map_or(std::slice::from_ref(samples), Vec::as_slice);
                    add(
                        &|key| object.get(key).map(text),
                        list.iter().filter_map(Value::as_f64).collect(),
                    );
                });
            }
        } else if let Some(pattern) = self.line.as_ref().and_then(|line| Regex::new(line).ok()) {
            for found in stdout.lines().chain(stderr.lines()).filter_map(|l| pattern.captures(l)) {
                let group = |key: &str| Some(found.name(key)?.as_str().trim().to_owned());
                let sample = group(VALUE).and_then(|value| value.parse().ok());
                add(&group, sample.into_iter().collect());
            }
        }
        series.into_iter().filter_map(|(name, samples)| self.figure(name, samples)).collect()
    }

    fn figure(&self, name: String, mut samples: Vec<f64>) -> Option<Figure> {
        samples.retain(|sample| sample.is_finite());
        samples.sort_by(f64::total_cmp);
        let min = *samples.first()?;
        let max = *samples.last()?;
        let count = samples.len();
        let median = samples[(count - 1) / 2].midpoint(samples[count / 2]);
        Some(Figure { name, unit: self.unit.clone(), median, min, max, count: count as u32 })
    }
}

/// The JSON documents that begin at the start of a line. Log lines between them are skipped, and so
/// is the opening bracket of a list that a crash left unclosed.
fn documents(mut text: &str) -> Vec<Value> {
    let mut found = Vec::new();
    while !text.is_empty() {
        text = text.trim_start();
        let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        let document = if text.starts_with(['[', '{']) { stream.next() } else { None };
        match document {
            Some(Ok(document)) => {
                found.push(document);
                text = &text[stream.byte_offset()..];
            }
            _ => text = text.split_once('\n').map_or("", |(_, rest)| rest),
        }
    }
    found
}

/// Visits each object that has this member, at any depth.
fn visit_objects_with(
    value: &Value,
    member: &str,
    visit: &mut dyn FnMut(&Map<String, Value>, &Value),
) {
    match value {
        Value::Object(object) => match object.get(member) {
            Some(samples) => visit(object, samples),
            None => {
                for inner in object.values() {
                    visit_objects_with(inner, member, visit);
                }
            }
        },
        Value::Array(items) => {
            for item in items {
                visit_objects_with(item, member, visit);
            }
        }
        _ => {}
    }
}
