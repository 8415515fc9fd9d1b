//! A shape as a JSON Schema, for editors.

use serde_json::{Map, Value, json};

use super::shape::{Key, Shape};

impl Shape {
    pub fn json_schema(&self) -> Value {
        match self {
            Self::Text | Self::Name | Self::Version => json!({ "type": ["string", "number"] }),
            Self::Flag => json!({ "type": "boolean" }),
            Self::Number => json!({ "type": "integer", "minimum": 0 }),
            Self::Word(_, words) => json!({ "enum": words }),
            Self::List(shape) => {
                let item = shape.json_schema();
                json!({ "anyOf": [{ "type": "array", "items": item }, item] })
            }
            Self::Map(_, shape) => {
                json!({ "type": "object", "additionalProperties": shape.json_schema() })
            }
            Self::Either(one, other) => {
                json!({ "anyOf": [one.json_schema(), other.json_schema()] })
            }
            Self::Record(keys) => {
                let property = |key: &Key| {
                    let mut schema = key.shape.json_schema();
                    schema["description"] = json!(key.doc);
                    (key.name.to_owned(), schema)
                };
                let required = keys.iter().filter(|key| key.required).map(|key| key.name);
                json!({
                    "type": "object",
                    "additionalProperties": false,
                    "required": required.collect::<Vec<_>>(),
                    "properties": keys.iter().map(property).collect::<Map<_, _>>(),
                })
            }
        }
    }
}
