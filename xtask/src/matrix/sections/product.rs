//! The `product` key: what the packages are called, and where reports go.

use fatship_feed_gen::Repository;

use crate::matrix::syntax::Shape::{self, Either, Name, Record, Text, Word};
use crate::matrix::syntax::yaml::Value;
use crate::matrix::syntax::{At, Node, Reader, optional, required};
use crate::term::Problem;

pub const PRODUCT: Shape = Record(&[
    required("name", Name, "The start of each archive's name."),
    required(
        "version",
        Either(&Text, &VERSION),
        "The product's version, such as 0.1.0, or these keys to say where it comes from.",
    ),
    optional(
        "repository",
        Text,
        "The GitHub repository that takes card owners' reports: `OWNER/REPO`.",
    ),
]);

const VERSION: Shape = Record(&[
    required(
        "from",
        Word("source of a version", &["git", "cargo", "cmake"]),
        "Git's tags, the engine's Cargo.toml, or its CMake project.",
    ),
    optional(
        "tag_prefix",
        Text,
        "What stands before the version in git's tags, such as `engine-v`. Default: `v`, or nothing.",
    ),
]);

#[derive(Debug)]
pub struct Product {
    pub name: String,
    pub version: At<ProductVersion>,
    pub tag_prefix: Option<String>,
}

/// Where the version comes from.
#[derive(Debug, PartialEq)]
pub enum ProductVersion {
    Given(String),
    Git,
    Cargo,
    Cmake,
}

/// Refuses a version that cannot be part of a file name.
pub fn check_version(version: &str) -> Result<(), Problem> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.+".contains(c);
    let has_more_than_dots = version.chars().any(|c| c != '.');
    if version.len() <= 48 && has_more_than_dots && version.chars().all(is_allowed) {
        return Ok(());
    }
    let problem = Problem::new(format!("`{version}` cannot be part of a file name"));
    Err(problem.help("use up to 48 letters, digits, `-`, `_`, `.` and `+`"))
}

impl Reader<'_> {
    pub fn product(&mut self) -> Product {
        let field = |key| self.root.get("product").and_then(|product| product.get(key));
        let name = field("name").map(Node::text).unwrap_or_default().to_owned();
        let Some(node) = field("version") else {
            return Product {
                name,
                version: ProductVersion::Given(String::new()).into(),
                tag_prefix: None,
            };
        };
        let version = At { value: self.product_version(node), span: Some(node.span.clone()) };
        let prefix = node.get("tag_prefix");
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_./@".contains(c);
        if let Some(prefix) = prefix.filter(|prefix| !prefix.text().chars().all(is_allowed)) {
            self.refuse(
                prefix,
                "this is not the start of a tag",
                "write it as the tags have it, with no pattern",
            );
        }
        let tag_prefix = prefix.map(|prefix| prefix.text().to_owned());
        Product { name, version, tag_prefix }
    }

    fn product_version(&mut self, node: &Node) -> ProductVersion {
        let Some(from) = node.get("from") else {
            if let (Value::Text(_), Err(problem)) = (&node.value, check_version(node.text())) {
                self.problems.push(problem.at(node.span.clone()));
            }
            return ProductVersion::Given(node.text().to_owned());
        };
        let version = match from.text() {
            "cargo" => ProductVersion::Cargo,
            "cmake" => ProductVersion::Cmake,
            _ => ProductVersion::Git,
        };
        let has_engine =
            self.root.get("engine").is_some_and(|engine| engine.entry(from.text()).is_some());
        if version != ProductVersion::Git && !has_engine {
            let message =
                format!("the matrix has no `engine.{}` to take a version from", from.text());
            self.refuse(from, message, "write `from: git`, or the version itself");
        }
        version
    }

    pub fn report_repository(&mut self, product: &Node) -> Option<String> {
        let node = product.get("repository")?;
        let found = Repository::named(node.text()).or_else(|| Repository::at(node.text()));
        if found.is_none() {
            let message = format!("`{}` is not a repository on GitHub", node.text());
            self.refuse(node, message, "write OWNER/REPO");
        }
        found.map(|repository| repository.to_string())
    }
}
