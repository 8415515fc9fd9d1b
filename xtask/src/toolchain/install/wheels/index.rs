//! A package index in pip's simple form, on a server or in a folder.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use fatship_gpu::{Os, Platform};
use fatship_packaging::Digest;
use indicatif::ProgressBar;
use pep440_rs::Version;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::util::{files, http};

const MAX_PAGE_BYTES: u64 = 32 << 20;

pub struct Index {
    url: Url,
}

/// What a wheel's file name says.
pub struct WheelName {
    /// In lower case, with `-` between its words.
    pub project: String,
    pub version: Version,
    platform_tag: String,
}

/// A wheel that an index offers.
pub struct Link {
    pub file: String,
    pub name: WheelName,
    pub sha256: Option<Digest>,
    url: Url,
}

impl WheelName {
    pub fn parse(file: &str) -> Option<Self> {
        // The name becomes part of a path.
        let is_plain = file.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+!".contains(c));
        let parts: Vec<&str> = file.strip_suffix(".whl").filter(|_| is_plain)?.split('-').collect();
        let [project, version, .., _python, _abi, platform_tag] = parts[..] else { return None };
        Some(Self {
            project: project.to_lowercase().replace('_', "-"),
            version: version.parse().ok()?,
            platform_tag: platform_tag.to_owned(),
        })
    }

    pub fn is_for(&self, platform: Platform) -> bool {
        let tag = self.platform_tag.as_str();
        let cpu = if platform == Platform::LinuxAarch64 { "aarch64" } else { "x86_64" };
        match platform.os() {
            _ if tag == "any" => true,
            Os::Linux => tag.contains("linux") && !tag.contains("musl") && tag.ends_with(cpu),
            Os::Windows => tag == "win_amd64",
            Os::Macos => false,
        }
    }
}

/// The address of an index that is given as a URL or as a folder.
pub fn address(text: &str) -> Result<Url> {
    // A URL may hold a password, so it is not quoted.
    let shown = if text.contains("://") { "that was named" } else { text };
    http::folder_address(text)
        .with_context(|| format!("the index {shown} is neither a URL nor a folder"))
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&http::shown(&self.url))
    }
}

impl Index {
    pub fn new(url: Url) -> Self {
        Self { url }
    }

    /// A project's wheels; none if the index has no such project.
    pub fn wheels(&self, project: &str) -> Result<Vec<Link>> {
        let mut urls = self.links(self.url.join(&format!("{project}/"))?)?;
        // A mirror may be one folder of wheels.
        if urls.is_empty() && self.url.scheme() == "file" {
            urls = self.links(self.url.clone())?;
        }
        let link = |url: Url| {
            let file = last_part(&url)?;
            let name = WheelName::parse(&file).filter(|name| name.project == project)?;
            let sha256 = url.fragment().and_then(|text| text.strip_prefix("sha256=")?.parse().ok());
            Some(Link { file, name, sha256, url })
        };
        Ok(urls.into_iter().filter_map(link).collect())
    }

    /// The names of its projects.
    pub fn projects(&self) -> Result<Vec<String>> {
        Ok(self.links(self.url.clone())?.iter().filter_map(last_part).collect())
    }

    pub fn size(&self, link: &Link) -> Result<u64> {
        http::size(&self.with_credentials(&link.url))
    }

    pub fn download(&self, link: &Link, to: &Path, bar: &ProgressBar) -> Result<()> {
        bar.set_message(link.name.project.clone());
        http::download(&self.with_credentials(&link.url), to, bar)
    }

    /// What the page at `url` links to. A folder with no page stands for its files.
    fn links(&self, url: Url) -> Result<Vec<Url>> {
        let Some(dir) = http::local_path(&url) else {
            let page = http::page(&self.with_credentials(&url), MAX_PAGE_BYTES)?;
            return Ok(page.map(|page| hrefs(&page.text, &page.url)).unwrap_or_default());
        };
        let page = dir.join("index.html");
        if page.is_file() {
            return Ok(hrefs(&files::read_text(&page, MAX_PAGE_BYTES)?, &url));
        }
        Ok(files::children(&dir).iter().filter_map(|path| Url::from_file_path(path).ok()).collect())
    }

    /// The index's credentials go to its own host, and to no other.
    fn with_credentials(&self, url: &Url) -> Url {
        let mut url = url.clone();
        if url.origin() == self.url.origin() {
            // These fail only for a URL that cannot have credentials.
            let _ = url.set_username(self.url.username());
            let _ = url.set_password(self.url.password());
        }
        url
    }
}

fn last_part(url: &Url) -> Option<String> {
    let part = url.path_segments()?.rfind(|part| !part.is_empty())?;
    Some(percent_decode_str(part).decode_utf8_lossy().into_owned())
}

/// The links on a page. Those to local files are dropped, unless the page itself is local.
fn hrefs(page: &str, base: &Url) -> Vec<Url> {
    let link_at = |attribute: &str| {
        let quote = attribute.chars().next().filter(|quote| ['"', '\''].contains(quote))?;
        let target = attribute[1..].split(quote).next()?;
        base.join(&target.replace("&amp;", "&")).ok()
    };
    let targets = page.split("href=").skip(1).filter_map(link_at);
    targets.filter(|url| url.scheme() != "file" || base.scheme() == "file").collect()
}
