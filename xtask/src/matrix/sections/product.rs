//! The `product` key: what the packages are called, and where reports go.

use fatship_feed_gen::Repository;
use fatship_packaging::Product;

use crate::matrix::syntax::Shape::{self, Name, Record, Text};
use crate::matrix::syntax::{Node, Reader, optional, required};

pub const PRODUCT: Shape = Record(&[
    required("name", Name, "The start of each archive's name."),
    required("version", Text, "The product's version, such as 0.1.0."),
    optional(
        "repository",
        Text,
        "The GitHub repository that takes card owners' reports: `OWNER/REPO`.",
    ),
]);

fn fits_in_file_name(version: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.+".contains(c);
    (1..=48).contains(&version.len()) && version.chars().all(is_allowed)
}

impl Reader<'_> {
    pub fn product(&mut self) -> Product {
        let field = |key| self.root.get("product").and_then(|product| product.get(key));
        let name = field("name");
        let version = field("version");
        if let Some(version) = version
            && !fits_in_file_name(version.text())
        {
            let message = format!("`{}` cannot be part of a file name", version.text());
            self.refuse(version, message, "use up to 48 letters, digits, `-`, `_`, `.` and `+`");
        }
        let text = |node: Option<&Node>| node.map(Node::text).unwrap_or_default().to_owned();
        Product { name: text(name), version: text(version) }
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
