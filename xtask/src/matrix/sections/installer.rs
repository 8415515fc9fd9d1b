//! The `installer` key: the install scripts, and the backends that a PC falls back to.

use std::path::PathBuf;

use fatship_gpu::{Backend, Platform};

use crate::matrix::syntax::Shape::{self, List, Map, Name, Record, Text, Word};
use crate::matrix::syntax::{At, Node, PLATFORM, Reader, optional, parsed_list, placed_path};

pub const INSTALLER: Shape = Record(&[
    optional(
        "url",
        Text,
        "The feed's public address, or `github:OWNER/REPO`. With it, a release has `install.sh` and `install.ps1`.",
    ),
    optional(
        "command",
        Name,
        "The command that they leave on `PATH`. Default: the product's name.",
    ),
    optional(
        "fallback",
        List(&Word("backend to fall back to", &["sycl", "vulkan", "cpu"])),
        "What a PC gets, in this order, if no package for its card fits and passes its test.",
    ),
    optional(
        "updater",
        Map(&PLATFORM, &Text),
        "A `fatship-update` to publish for a platform, in place of the one that fatship would build.",
    ),
]);

#[derive(Debug, Default)]
pub struct Installer {
    pub fallback: Vec<Backend>,
    pub scripts: Option<Scripts>,
}

#[derive(Debug)]
pub struct Scripts {
    pub command: String,
    /// A web address, with nothing in it but ASCII that is printable.
    pub url: String,
    pub updaters: Vec<(Platform, At<PathBuf>)>,
}

impl Reader<'_> {
    pub fn installer(&mut self, product: &str) -> Installer {
        let Some(node) = self.root.get("installer") else { return Installer::default() };
        let fallback: Vec<Backend> = parsed_list(node, "fallback");
        if let Some(after) =
            node.list("fallback").iter().skip_while(|own| own.text() != "cpu").nth(1)
        {
            self.refuse(after, "nothing comes after `cpu`, which every PC has", "put `cpu` last");
        }
        Installer { fallback, scripts: self.scripts(node, product) }
    }

    fn scripts(&mut self, node: &Node, product: &str) -> Option<Scripts> {
        let Some(url) = node.get("url") else {
            let (key, _) = node.entry("command").or(node.entry("updater"))?;
            let help = "add `url`: the address from which users get the feed";
            self.refuse(key, "the install scripts need the feed's address", help);
            return None;
        };
        let command = node.get("command");
        if let Some(command) = command
            && let Some(problem) = fatship_packaging::member::problem(command.text())
        {
            self.refuse(
                command,
                format!("the command cannot have this name: {problem}"),
                "choose another",
            );
        }
        let mut updaters = Vec::new();
        for (platform, path) in node.map("updater") {
            let At { value, span } = placed_path(path);
            updaters
                .push((platform.text().parse().ok()?, At { value: self.dir.join(value), span }));
        }
        let command = command.map_or(product, Node::text).to_owned();
        Some(Scripts { command, url: self.public_address(url)?, updaters })
    }

    pub(super) fn public_address(&mut self, node: &Node) -> Option<String> {
        if let Some(Ok(repository)) = fatship_feed_gen::Repository::from_feed_address(node.text()) {
            return Some(format!("https://github.com/{repository}/releases/latest/download"));
        }
        let text = node.text().trim_end_matches(fatship_feed_gen::Pointer::FILE);
        let url =
            url::Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let (message, help) = match url {
            Some(url) if url.query().is_some() || url.fragment().is_some() => (
                "files cannot be found under an address with `?` or `#`",
                "give the address of a folder",
            ),
            Some(url) if !url.username().is_empty() || url.password().is_some() => (
                "this address has a user's name or a password, and would be published",
                "leave those out",
            ),
            Some(mut url) => {
                // curl would take brackets for a range of addresses.
                url.set_path(&url.path().replace('[', "%5B").replace(']', "%5D"));
                return Some(url.as_str().trim_end_matches('/').to_owned());
            }
            None => (
                "this is not a web address",
                "write one such as https://example.org/engine, or github:OWNER/REPO",
            ),
        };
        self.refuse(node, message, help);
        None
    }
}
