//! A source of a CMake engine: a folder, or an archive or a git repository to fetch.

use std::path::Path;
use std::sync::OnceLock;

use fatship_packaging::Digest;

use crate::matrix::syntax::Shape::{self, Record, Text};
use crate::matrix::syntax::{At, Node, Reader, optional, placed_path};
use crate::term::{Problem, Span};

pub const SOURCE: Shape = Record(&[
    optional("url", Text, "The address or path of a zip or tar.gz."),
    optional("pip", Text, "`NAME==VERSION` of an sdist or wheel, which pip fetches."),
    optional("sha256", Text, "The archive's hash, which `url` and `pip` need."),
    optional(
        "git",
        Text,
        "The address or path of a git repository. Its submodules are fetched too.",
    ),
    optional("rev", Text, "Its tag, branch or whole commit hash. The lock pins the commit."),
    optional(
        "path",
        Text,
        "A folder in what is fetched, below an archive's top folder if it has just one.",
    ),
]);

#[derive(Debug)]
pub struct Source {
    pub fetched: Option<Fetched>,
    /// A folder in what is fetched, or else beside the matrix.
    pub path: At<String>,
}

impl Source {
    pub fn git(&self) -> Option<&Git> {
        match &self.fetched {
            Some(Fetched::Git(git)) => Some(git),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub enum Fetched {
    Archive(Archive),
    Git(Git),
}

#[derive(Debug)]
pub struct Git {
    /// An address, or a folder beside the matrix.
    pub url: String,
    pub rev: String,
    /// What stands in for `rev` in this run. The lock is neither read nor written for it.
    pub chosen_rev: Option<String>,
    /// What that has come to. It is looked up once, so that a whole run has one commit.
    pub commit: OnceLock<Commit>,
    pub span: Span,
}

impl Git {
    /// Whether it is on this machine, and not on a server.
    pub fn is_local(&self) -> bool {
        // git takes `host:path` for an address, and `C:/path` for a path.
        let has_host = self
            .url
            .split_once(':')
            .is_some_and(|(start, _)| start.len() > 1 && !start.contains('/'));
        self.url.starts_with("file:") || !has_host
    }

    /// What git is given. `dir` is the matrix's folder.
    pub fn address(&self, dir: &Path) -> Address {
        let is_path = self.is_local() && !self.url.starts_with("file:");
        let text =
            if is_path { dir.join(&self.url).display().to_string() } else { self.url.clone() };
        Address { text, is_local: self.is_local() }
    }
}

pub struct Address {
    pub text: String,
    pub is_local: bool,
}

#[derive(Debug, Clone)]
pub struct Commit {
    pub hash: String,
    /// The tag by which it was found, if it was.
    pub tag: Option<String>,
}

/// Whether this is the whole hash of a commit.
pub fn is_commit(rev: &str) -> bool {
    matches!(rev.len(), 40 | 64) && rev.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Refuses what git, a shell or a workflow could take for more than a name or a pattern.
pub fn check_rev(rev: &str) -> Result<(), Problem> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_./+@*".contains(c);
    if (1..=200).contains(&rev.len()) && !rev.starts_with('-') && rev.chars().all(is_allowed) {
        return Ok(());
    }
    let help = "write a tag, a branch, a commit's whole hash, or a pattern of tags such as `v*`";
    Err(Problem::new(format!("`{rev}` does not name a commit")).help(help))
}

#[derive(Debug)]
pub struct Archive {
    pub origin: Origin,
    pub sha256: Digest,
    pub span: Span,
}

#[derive(Debug)]
pub enum Origin {
    /// An address, or a file beside the matrix.
    Url(String),
    /// `name==version`, in whichever index pip is set up for.
    Pip(String),
}

/// Whether a path stays within the folder that it is relative to.
pub fn is_inside(path: &str) -> bool {
    !path.starts_with('/') && !path.contains(':') && path.split('/').all(|part| part != "..")
}

impl Reader<'_> {
    pub fn source(&mut self, node: &Node) -> Option<Source> {
        if !node.text().is_empty() {
            return Some(Source { fetched: None, path: placed_path(node) });
        }
        let (named, fetched) = match (node.get("url"), node.get("pip"), node.get("git")) {
            (Some(url), None, None) => {
                (url, self.archive(node, url, Origin::Url(url.text().into()))?)
            }
            (None, Some(pin), None) => {
                let origin = Origin::Pip(self.pip_requirement(pin)?);
                (pin, self.archive(node, pin, origin)?)
            }
            (None, None, Some(url)) => (url, self.git(node, url)?),
            _ => {
                let help =
                    "give one, with its `sha256` or `rev`; for a folder, write just its path";
                self.refuse(node, "a source to fetch needs one of `url`, `pip` and `git`", help);
                return None;
            }
        };
        let path = match node.get("path") {
            Some(path) => self.path_in_source(path)?,
            None => At { value: String::new(), span: Some(named.span.clone()) },
        };
        Some(Source { fetched: Some(fetched), path })
    }

    /// A path within a source. One that leads out of it is refused.
    pub(super) fn path_in_source(&mut self, node: &Node) -> Option<At<String>> {
        let path = placed_path(node);
        if !is_inside(&path.value) {
            let message = format!("`{}` leads out of the source", node.text());
            self.refuse(node, message, "write a relative path without `..`");
            return None;
        }
        Some(path)
    }

    fn archive(&mut self, node: &Node, named: &Node, origin: Origin) -> Option<Fetched> {
        const HELP: &str = "write the 64 hex digits that `sha256sum` prints for the archive";
        if let Some(rev) = node.get("rev") {
            self.refuse(
                rev,
                "an archive has no `rev`",
                "remove it, or write `git` for the address",
            );
        }
        let Some(hash) = node.get("sha256") else {
            self.refuse(named, "this archive has no `sha256`", HELP);
            return None;
        };
        let Ok(sha256) = hash.text().trim().to_lowercase().parse() else {
            self.refuse(hash, format!("`{}` is not a SHA-256", hash.text()), HELP);
            return None;
        };
        Some(Fetched::Archive(Archive { origin, sha256, span: named.span.clone() }))
    }

    fn git(&mut self, node: &Node, url: &Node) -> Option<Fetched> {
        if let Some(hash) = node.get("sha256") {
            self.refuse(
                hash,
                "a git repository has no `sha256`",
                "remove it; the lock pins the commit",
            );
        }
        let url_text = self.git_address(url)?;
        let Some(rev) = node.get("rev") else {
            self.refuse(url, "a git repository needs its `rev`", "add a tag, as in `rev: v1.2.0`");
            return None;
        };
        if let Err(problem) = check_rev(rev.text()) {
            self.problems.push(problem.at(rev.span.clone()));
            return None;
        }
        Some(Fetched::Git(Git {
            url: url_text,
            rev: rev.text().to_owned(),
            chosen_rev: None,
            commit: OnceLock::new(),
            span: url.span.clone(),
        }))
    }

    /// An address goes into the lock, messages and workflows, and so must hold no secret.
    pub fn git_address(&mut self, node: &Node) -> Option<String> {
        let text = node.text();
        let has_secret = url::Url::parse(text).is_ok_and(|url| {
            url.password().is_some()
                || (url.scheme().starts_with("http") && !url.username().is_empty())
        });
        if has_secret {
            let help = "leave it out, and let git's credential helper give it";
            self.refuse(node, "this address has a user's name or a password", help);
            return None;
        }
        if text.is_empty() || text.starts_with('-') || text.contains(char::is_control) {
            self.refuse(
                node,
                "this is not a git repository",
                "write the address that `git clone` takes",
            );
            return None;
        }
        Some(text.to_owned())
    }

    fn pip_requirement(&mut self, node: &Node) -> Option<String> {
        let is_word = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+!".contains(c))
        };
        let pin = node.text();
        if !pin.split_once("==").is_some_and(|(name, version)| is_word(name) && is_word(version)) {
            self.refuse(node, format!("`{pin}` does not pin one version"), "write NAME==VERSION");
            return None;
        }
        Some(pin.to_owned())
    }
}
