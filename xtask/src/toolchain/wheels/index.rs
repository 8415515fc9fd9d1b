//! A package index in pip's simple form, on a server or in a folder.

use std::fmt;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use fatship_gpu::{Os, Platform};
use fatship_packaging::Digest;
use indicatif::ProgressBar;
use pep440_rs::Version;
use percent_encoding::percent_decode_str;
use reqwest::{Method, Response, StatusCode, Url};

use crate::files;
use crate::toolchain::conda;

const MAX_PAGE_BYTES: usize = 32 << 20;

pub struct Index {
    url: Url,
    client: reqwest::Client,
    runtime: tokio::runtime::Runtime,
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
    let url = if text.contains("://") {
        Url::parse(&format!("{}/", text.trim().trim_end_matches('/'))).ok()
    } else {
        let dir = dunce::canonicalize(text).ok().filter(|dir| dir.is_dir());
        dir.and_then(|dir| Url::from_directory_path(dir).ok())
    };
    // What has a scheme may have a password too.
    let shown = if text.contains("://") { "that was named" } else { text };
    url.with_context(|| format!("the index {shown} is neither a URL nor a folder"))
}

/// An address without its credentials.
pub fn shown(url: &Url) -> String {
    let mut url = url.clone();
    // These fail only for a URL that cannot have credentials.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url.set_query(None);
    url.set_fragment(None);
    url.into()
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shown(&self.url))
    }
}

impl Index {
    pub fn new(url: Url) -> Result<Self> {
        Ok(Self { url, client: conda::client()?, runtime: tokio::runtime::Runtime::new()? })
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
        if let Some(path) = local(&link.url) {
            return Ok(fs_err::metadata(path)?.len());
        }
        // Some servers answer only GET. Its body is not read.
        let mut response = self.request(Method::HEAD, &link.url)?;
        if !response.status().is_success() {
            response = successful(self.request(Method::GET, &link.url)?)?;
        }
        let length = response.headers().get(reqwest::header::CONTENT_LENGTH);
        Ok(length.and_then(|value| value.to_str().ok()?.parse().ok()).unwrap_or(0))
    }

    pub fn download(&self, link: &Link, to: &Path, bar: &ProgressBar) -> Result<()> {
        bar.set_message(link.name.project.clone());
        if let Some(path) = local(&link.url) {
            bar.inc(fs_err::copy(path, to)?);
            return Ok(());
        }
        let mut file = fs_err::File::create(to)?;
        let response = successful(self.request(Method::GET, &link.url)?)?;
        self.read(response, |chunk| {
            bar.inc(chunk.len() as u64);
            Ok(file.write_all(chunk)?)
        })
    }

    /// What the page at `url` links to. A folder with no page stands for its files.
    fn links(&self, url: Url) -> Result<Vec<Url>> {
        let Some(dir) = local(&url) else {
            let response = self.request(Method::GET, &url)?;
            // A bucket answers 403 for what it does not have.
            if [StatusCode::NOT_FOUND, StatusCode::FORBIDDEN].contains(&response.status()) {
                return Ok(Vec::new());
            }
            let base = response.url().clone();
            return Ok(hrefs(&self.page(successful(response)?)?, &base));
        };
        let page = dir.join("index.html");
        if page.is_file() {
            return Ok(hrefs(&files::read_text(&page, MAX_PAGE_BYTES as u64)?, &url));
        }
        Ok(files::children(&dir).iter().filter_map(|path| Url::from_file_path(path).ok()).collect())
    }

    fn page(&self, response: Response) -> Result<String> {
        let mut bytes = Vec::new();
        self.read(response, |chunk| {
            bytes.extend_from_slice(chunk);
            if bytes.len() > MAX_PAGE_BYTES {
                bail!("a page of {self} is larger than {} MiB", MAX_PAGE_BYTES >> 20);
            }
            Ok(())
        })?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The index's credentials go to its own host, and to no other.
    fn request(&self, method: Method, url: &Url) -> Result<Response> {
        let mut url = url.clone();
        if url.origin() == self.url.origin() {
            let _ = url.set_username(self.url.username());
            let _ = url.set_password(self.url.password());
        }
        let request = self.client.request(method, url.clone());
        let response = self.runtime.block_on(async { request.send().await });
        response
            .map_err(reqwest::Error::without_url)
            .with_context(|| format!("cannot reach {}", shown(&url)))
    }

    fn read(
        &self,
        mut response: Response,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let broke = format!("the download of {} broke off", shown(response.url()));
        loop {
            let chunk = self.runtime.block_on(response.chunk());
            match chunk.map_err(reqwest::Error::without_url).with_context(|| broke.clone())? {
                Some(chunk) => take(&chunk)?,
                None => return Ok(()),
            }
        }
    }
}

fn successful(response: Response) -> Result<Response> {
    if !response.status().is_success() {
        bail!("{} answers {}", shown(response.url()), response.status());
    }
    Ok(response)
}

fn local(url: &Url) -> Option<std::path::PathBuf> {
    if url.scheme() == "file" { url.to_file_path().ok() } else { None }
}

fn last_part(url: &Url) -> Option<String> {
    let part = url.path_segments()?.rfind(|part| !part.is_empty())?;
    Some(percent_decode_str(part).decode_utf8_lossy().into_owned())
}

/// A server's page may not lead to the files of this machine.
fn hrefs(page: &str, base: &Url) -> Vec<Url> {
    let targets = page.split("href=").skip(1).filter_map(|rest| {
        let quote = rest.chars().next().filter(|quote| ['"', '\''].contains(quote))?;
        base.join(&rest[1..].split(quote).next()?.replace("&amp;", "&")).ok()
    });
    targets.filter(|url| url.scheme() != "file" || base.scheme() == "file").collect()
}
