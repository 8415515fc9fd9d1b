//! The stand-in's git objects: tags, and branches whose files are served without a token.

use std::collections::BTreeMap;

use fatship_packaging::Digest;
use serde_json::{Value, json};

use super::http::Response;

#[derive(Clone, Default)]
pub struct GitData {
    /// The commit of each reference, such as `tags/v1.0.0`.
    pub references: BTreeMap<String, String>,
    /// What each tree and commit was created with, by its hash.
    objects: BTreeMap<String, Value>,
}

impl GitData {
    /// Answers a request whose path goes on with `parts` after `git/`.
    pub fn route(&mut self, method: &str, parts: &[&str], fields: Value) -> Option<Response> {
        let refusal = |message| Some(Response::json(422, &json!({ "message": message })));
        let name = parts[1..].join("/");
        let sha = fields["sha"].as_str().unwrap_or_default().to_owned();
        let answer = match (method, parts[0]) {
            ("GET", "ref") => json!({ "object": { "sha": self.references.get(&name)? } }),
            // Any commit of a test's repository counts as pushed, unless its hash is all zeros.
            ("GET", "commits")
                if self.objects.contains_key(&name) || name.contains(|c| c != '0') =>
            {
                let message =
                    self.objects.get(&name).map_or(json!("a"), |own| own["message"].clone());
                json!({ "sha": name, "message": message })
            }
            ("POST", "trees" | "commits") => {
                let sha = Digest::of(fields.to_string().as_bytes()).to_string()[..40].to_owned();
                self.objects.insert(sha.clone(), fields);
                json!({ "sha": sha })
            }
            ("POST", "refs") => {
                let name = fields["ref"].as_str()?.strip_prefix("refs/")?;
                if self.references.contains_key(name) {
                    return refusal("Reference already exists");
                }
                self.references.insert(name.to_owned(), sha);
                json!({})
            }
            ("PATCH", "refs") => {
                if self.objects.get(&sha)?["parents"][0] != *self.references.get(&name)? {
                    return refusal("Update is not a fast forward");
                }
                self.references.insert(name, sha);
                json!({})
            }
            ("DELETE", "refs") => match self.references.remove(&name) {
                Some(_) => return Some(Response::new(204, "")),
                None => return refusal("Reference does not exist"),
            },
            _ => return None,
        };
        Some(Response::json(200, &answer))
    }

    /// The file at `refs/heads/BRANCH/NAME` or at `COMMIT/NAME`.
    pub fn raw(&self, path: &str) -> Option<Response> {
        let (revision, name) = path.rsplit_once('/')?;
        let commit = match revision.strip_prefix("refs/") {
            Some(reference) => self.references.get(reference)?,
            None => revision,
        };
        let tree = self.objects.get(self.objects.get(commit)?["tree"].as_str()?)?;
        let file = tree["tree"].as_array()?.iter().find(|file| file["path"] == name)?;
        Some(Response::new(200, file["content"].as_str()?))
    }
}
