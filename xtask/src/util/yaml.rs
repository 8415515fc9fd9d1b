//! Quotes values for the YAML that fatship writes, and checks the result.

use anyhow::{Context, Result};

/// Text in double quotes, which is one value anywhere in a document.
///
/// serde_yaml would write text of several lines as a block, which cannot stand inside a line.
/// A JSON string is YAML too.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A list of texts on one line.
pub fn list(items: &[impl AsRef<str>]) -> String {
    let items: Vec<String> = items.iter().map(|item| quoted(item.as_ref())).collect();
    format!("[{}]", items.join(","))
}

/// Text as one value, without quotes if YAML reads it back as the same text.
pub fn scalar(text: &str) -> String {
    // Other characters may mean something inside brackets, where the value may stand.
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
    let is_plain = serde_yaml::to_string(text).is_ok_and(|written| written.trim_end() == text);
    if is_word && is_plain { text.to_owned() } else { quoted(text) }
}

/// Refuses a generated file that is not YAML, so that it is never written.
pub fn check(name: &str, text: &str) -> Result<()> {
    serde_yaml::from_str::<serde_yaml::Value>(text)
        .with_context(|| format!("{name} would not be valid YAML, which is a bug in fatship"))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_reads_back_as_itself_inside_brackets() {
        for text in ["bin/main", "null", "True", "1.90", "a, b", "a: b", "x\ny", "", "#", "é]"] {
            let list: Vec<serde_yaml::Value> =
                serde_yaml::from_str(&format!("[{}]", scalar(text))).unwrap();
            assert_eq!(list, [text], "{text}");
        }
        assert_eq!(scalar("bin/main"), "bin/main");
    }

    #[test]
    fn a_file_that_is_not_yaml_is_refused_by_name() {
        assert!(check("a.yml", "a: [1]").is_ok());
        for text in ["a: [1", "a: 1\na: 2"] {
            assert!(check("a.yml", text).unwrap_err().to_string().starts_with("a.yml"));
        }
    }
}
