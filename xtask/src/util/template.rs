//! Tera templates. In Markdown and HTML, every value is escaped unless it is marked `safe`.

use anyhow::Result;
use fatship_gpu::printable;
use fatship_packaging::text::markdown;
use serde::Serialize;
use serde_json::Value;
use tera::{Context, Delimiters, Tera};

use super::yaml;
use crate::term::Problem;

#[derive(Clone, Copy)]
pub enum Language {
    Markdown,
    Html,
    /// Braces are YAML's or GitHub's there, so values stand in `<< >>`. They are not escaped.
    Yaml,
}

pub struct Template {
    tera: Tera,
    name: String,
    language: Language,
}

impl Template {
    /// `name` is what messages call the template.
    pub fn parse(name: &str, text: &str, language: Language) -> Result<Self> {
        let mut tera = Tera::new();
        match language {
            Language::Markdown => {
                tera.autoescape_on([""]);
                tera.set_escape_fn(|text, out| out.write_all(markdown(text).as_bytes()));
            }
            Language::Html => tera.autoescape_on([""]),
            Language::Yaml => {
                tera.autoescape_on([] as [&str; 0]);
                tera.set_delimiters(Delimiters {
                    variable_start: "<<".into(),
                    variable_end: ">>".into(),
                    ..Delimiters::default()
                })?;
            }
        }
        tera.add_raw_template(name, text).map_err(|error| mistake(name, &error))?;
        Ok(Self { tera, name: name.to_owned(), language })
    }

    pub fn render(&self, values: &impl Serialize) -> Result<String> {
        let mut values = serde_json::to_value(values)?;
        if !matches!(self.language, Language::Yaml) {
            blank_unsafe_characters(&mut values);
        }
        let rendered = self.tera.render(&self.name, &Context::from_serialize(&values)?);
        let text = rendered.map_err(|error| mistake(&self.name, &error))?;
        if let Language::Yaml = self.language {
            yaml::check(&self.name, &text)?;
        }
        Ok(text)
    }
}

/// Replaces what would control a terminal or reorder a page, even in a value that is marked `safe`.
fn blank_unsafe_characters(value: &mut Value) {
    let blanked = |text: &str| text.replace(|c| printable::is_unsafe(c) && c != '\n', " ");
    match value {
        Value::String(text) => *text = blanked(text),
        Value::Array(items) => items.iter_mut().for_each(blank_unsafe_characters),
        Value::Object(members) => {
            for (name, mut member) in std::mem::take(members) {
                blank_unsafe_characters(&mut member);
                members.insert(blanked(&name), member);
            }
        }
        _ => {}
    }
}

fn mistake(name: &str, error: &tera::Error) -> Problem {
    Problem::new(format!("the template {name} has a mistake")).output(error.to_string())
}
