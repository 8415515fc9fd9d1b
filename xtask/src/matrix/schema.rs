//! The matrix's keys for editors, as a JSON Schema, and for people, as Markdown.

use serde_json::{Value, json};

use super::root::MATRIX;

pub fn json_schema() -> Value {
    let mut schema = MATRIX.json_schema();
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("fatship matrix");
    schema
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::super::syntax::Shape;
    use super::*;
    use crate::util::generated;

    fn rows(path: &str, shape: &Shape, table: &mut String) {
        match shape {
            Shape::Map(_, value) => rows(&format!("{path}NAME."), value, table),
            Shape::List(inner) | Shape::Either(_, inner) => rows(path, inner, table),
            // These stand once, at the top level.
            Shape::Record(_)
                if ["variants.NAME.bundle.", "variants.NAME.floors."].contains(&path) => {}
            Shape::Record(keys) => {
                for key in *keys {
                    let required = if key.required { " Required." } else { "" };
                    let words = match key.shape {
                        Shape::Word(_, words) | Shape::List(&Shape::Word(_, words)) => {
                            format!(" Values: `{}`.", words.join("`, `"))
                        }
                        _ => String::new(),
                    };
                    writeln!(table, "| `{path}{}` | {}{words}{required} |", key.name, key.doc)
                        .unwrap();
                    rows(&format!("{path}{}.", key.name), &key.shape, table);
                }
            }
            _ => {}
        }
    }

    #[test]
    fn the_schema_file_is_current() {
        generated::check("docs/matrix.schema.json", &format!("{:#}\n", json_schema()));
    }

    #[test]
    fn the_reference_is_current() {
        let mut table = "| Key | Meaning |\n|---|---|\n".to_owned();
        rows("", &MATRIX, &mut table);
        generated::check_page("docs/reference/matrix-keys.md", &table);
    }
}
