//! A stateful stand-in for GitHub's Releases API and its download hosts, on loopback.
//!
//! It follows GitHub's documentation and what is reported of it: paging, drafts that share a tag,
//! 422 for a taken name or tag, starter assets, immutable releases, and two hops to a download.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard};

use fatship_packaging::Digest;
use serde_json::{Value, json};

use super::git_data::GitData;
use super::http::{Request, Response, listen};

pub const TOKEN: &str = "ghp_standin";
const REPOSITORY: &str = "/repos/acme/demo";
/// The most bytes that are kept of an asset. Its size and hash are always those of the whole.
const KEPT: u64 = 32 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    /// A gateway's 502, and nothing is done; an upload leaves a starter asset.
    Refused,
    /// The request is carried out, and then the connection breaks.
    Unanswered,
    /// The request is carried out, but a gateway answers 502.
    DoneButFailed,
    /// An upload is stored with a changed byte.
    Garbled,
    /// A secondary rate limit, with `retry-after`.
    Throttled,
    /// The primary rate limit, until so many seconds from now.
    Exhausted(i64),
    /// No answer for a minute.
    Silent,
}

#[derive(Clone)]
pub struct Asset {
    id: u64,
    pub name: String,
    pub bytes: Vec<u8>,
    pub size: u64,
    /// `None` for a starter asset, which is what GitHub keeps of a failed upload.
    pub sha256: Option<Digest>,
}

#[derive(Clone, Default)]
pub struct Release {
    id: u64,
    pub tag: String,
    pub draft: bool,
    /// The JSON members that it was created and updated with.
    pub fields: Value,
    pub assets: Vec<Asset>,
}

/// All that GitHub stores.
#[derive(Clone, Default)]
pub struct State {
    last_id: u64,
    pub releases: Vec<Release>,
    pub latest: Option<String>,
    pub immutable: bool,
    pub git: GitData,
    /// Whether the commits have other workflows than the default branch, so that no token may name one.
    pub has_other_workflows: bool,
    /// The tags that immutable releases have had.
    pub used_tags: BTreeSet<String>,
    pub without_digests: bool,
    pub without_commits: bool,
    /// Members that replace those of the repository's description.
    pub about: BTreeMap<&'static str, Value>,
    /// The most items on a page, if fewer than asked for.
    pub page_size: Option<usize>,
}

type Hook = Arc<dyn Fn(usize, &str) -> Option<Fault> + Send + Sync>;

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    /// Each request to the API, as `METHOD path?query`.
    log: Mutex<Vec<String>>,
    hook: Mutex<Option<Hook>>,
    /// The API's address and the asset host's.
    urls: Mutex<[String; 2]>,
}

#[derive(Clone)]
pub struct GitHub {
    pub url: String,
    shared: Arc<Shared>,
}

impl GitHub {
    pub fn start() -> Self {
        let shared = Arc::<Shared>::default();
        let (api, host) = (shared.clone(), shared.clone());
        let urls = [
            listen(move |request| api.serve(request)),
            listen(move |request| Some(host.serve_asset(request))),
        ];
        *shared.urls.lock().unwrap() = urls.clone();
        Self { url: urls[0].clone(), shared }
    }

    /// The variables that a workflow has.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        vec![
            ("GITHUB_TOKEN", TOKEN.into()),
            ("GITHUB_API_URL", self.url.clone()),
            ("GITHUB_SERVER_URL", self.url.clone()),
            ("GITHUB_REPOSITORY", "acme/demo".into()),
        ]
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state.lock().unwrap()
    }

    /// By tag and name, the assets of the published releases.
    pub fn published(&self) -> BTreeMap<String, BTreeMap<String, Vec<u8>>> {
        let assets = |release: &Release| {
            release.assets.iter().map(|asset| (asset.name.clone(), asset.bytes.clone())).collect()
        };
        self.state()
            .releases
            .iter()
            .filter(|release| !release.draft)
            .map(|release| (release.tag.clone(), assets(release)))
            .collect()
    }

    /// The API's requests since the last call.
    pub fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.log.lock().unwrap())
    }

    /// Calls `hook` before each of the API's requests, with its place among [`Self::requests`].
    pub fn before(&self, hook: impl Fn(usize, &str) -> Option<Fault> + Send + Sync + 'static) {
        *self.shared.hook.lock().unwrap() = Some(Arc::new(hook));
    }
}

fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({ "message": message }))
}

fn invalid(field: &str, code: &str, message: Option<&str>) -> Response {
    let errors = [json!({ "code": code, "field": field, "message": message })];
    Response::json(422, &json!({ "message": "Validation Failed", "errors": errors }))
}

impl Shared {
    fn url(&self, host: usize) -> String {
        self.urls.lock().unwrap()[host].clone()
    }

    fn serve(&self, request: &mut Request) -> Option<Response> {
        if let Some(rest) = request.path.strip_prefix("/acme/demo/releases/") {
            return Some(self.redirect(rest));
        }
        if let Some(rest) = request.path.strip_prefix("/acme/demo/raw/") {
            return self.state.lock().unwrap().git.raw(rest).or(Some(error(404, "Not Found")));
        }
        let line = format!("{} {}", request.method, request.target);
        let index = {
            let mut log = self.log.lock().unwrap();
            log.push(line.clone());
            log.len() - 1
        };
        let hook = self.hook.lock().unwrap().clone();
        let fault = hook.and_then(|hook| hook(index, &line));
        let mut bytes = Vec::new();
        request.body.by_ref().take(KEPT).read_to_end(&mut bytes).ok()?;
        if fault == Some(Fault::Garbled) {
            bytes[0] ^= 1;
        }
        let (sha256, size) =
            Digest::copy(bytes.as_slice().chain(&mut request.body), std::io::sink()).ok()?;
        let sent = Asset {
            id: 0,
            name: request.query("name").to_owned(),
            bytes,
            size,
            sha256: Some(sha256),
        };

        let gateway = Response::new(502, "<html>Bad Gateway</html>");
        let done = |sent| self.route(request, sent).unwrap_or_else(|| error(404, "Not Found"));
        match fault {
            _ if request.header("authorization") != format!("Bearer {TOKEN}") => {
                Some(error(401, "Bad credentials"))
            }
            _ if request.header("user-agent").is_empty() => Some(error(403, "Missing User-Agent")),
            None | Some(Fault::Garbled) => Some(done(sent)),
            Some(Fault::Refused) if sent.name.is_empty() => Some(gateway),
            Some(Fault::Refused) => {
                Some(done(Asset { bytes: Vec::new(), size: 0, sha256: None, ..sent }))
                    .and(Some(gateway))
            }
            Some(Fault::DoneButFailed) => Some(done(sent)).and(Some(gateway)),
            Some(Fault::Unanswered) => Some(done(sent)).and(None),
            Some(Fault::Throttled) => Some(
                error(403, "You have exceeded a secondary rate limit").header("retry-after", 1),
            ),
            Some(Fault::Exhausted(seconds)) => {
                let reset = fatship_feed_gen::Timestamp::now().as_second() + seconds;
                Some(
                    error(429, "API rate limit exceeded")
                        .header("x-ratelimit-remaining", 0)
                        .header("x-ratelimit-reset", reset),
                )
            }
            Some(Fault::Silent) => {
                std::thread::sleep(std::time::Duration::from_secs(60));
                None
            }
        }
    }

    fn route(&self, request: &Request, sent: Asset) -> Option<Response> {
        let (url, mut guard) = (self.url(0), self.state.lock().unwrap());
        let state = &mut *guard;
        let parts: Vec<&str> = request.path.strip_prefix(REPOSITORY)?.split('/').skip(1).collect();
        let by_id =
            |id: &str| state.releases.iter().position(|release| release.id.to_string() == id);
        let by_tag = |tag: &str| {
            state.releases.iter().position(|release| !release.draft && release.tag == tag)
        };
        let holder = |id: &str| {
            state.releases.iter().enumerate().find_map(|(r, release)| {
                Some((r, release.assets.iter().position(|asset| asset.id.to_string() == id)?))
            })
        };
        let show = |state: &State, index: usize, status| {
            Response::json(status, &state.describe(&state.releases[index], &url))
        };
        let fields: Value = serde_json::from_slice(&sent.bytes).unwrap_or_default();
        Some(match (request.method.as_str(), parts.as_slice()) {
            ("GET", []) => {
                let mut about = json!({ "full_name": "acme/demo", "html_url": format!("{url}/acme/demo"), "permissions": { "pull": true, "push": true } });
                state.about.iter().for_each(|(name, value)| about[*name] = value.clone());
                Response::json(200, &about)
            }
            ("GET", ["commits"]) if state.without_commits => error(409, "Git Repository is empty."),
            ("GET", ["commits"]) => Response::json(200, &json!([{}])),
            (method, ["git", parts @ ..]) => state.git.route(method, parts, fields)?,
            ("GET", ["releases"]) => state.page(
                request,
                state.releases.iter().rev().map(|release| state.describe(release, &url)).collect(),
            ),
            ("GET", ["releases", "latest"]) => show(state, by_tag(state.latest.as_ref()?)?, 200),
            ("GET", ["releases", "tags", tag]) => show(state, by_tag(tag)?, 200),
            ("GET", ["releases", "assets", id])
                if request.header("accept") == "application/octet-stream" =>
            {
                self.to_asset_host(id.parse().ok()?)
            }
            ("GET", ["releases", id]) => show(state, by_id(id)?, 200),
            ("GET", ["releases", id, "assets"]) => state.page(
                request,
                state.describe(&state.releases[by_id(id)?], &url)["assets"].as_array()?.clone(),
            ),
            ("POST", ["releases"])
                if state.has_other_workflows && fields["target_commitish"].is_string() =>
            {
                return None;
            }
            ("POST", ["releases"]) => {
                let index = state.create(fields["tag_name"].as_str()?);
                state.update(index, &fields).unwrap_or_else(|| show(state, index, 201))
            }
            ("PATCH", ["releases", id]) => {
                let index = by_id(id)?;
                state.update(index, &fields).unwrap_or_else(|| show(state, index, 200))
            }
            ("DELETE", ["releases", id]) => {
                let index = by_id(id)?;
                state.releases.remove(index);
                Response::new(204, "")
            }
            ("POST", ["releases", id, "assets"]) => {
                let index = by_id(id)?;
                state.upload(index, sent, request).unwrap_or_else(|| {
                    Response::json(
                        201,
                        state.describe(&state.releases[index], &url)["assets"]
                            .as_array()
                            .unwrap()
                            .last()
                            .unwrap(),
                    )
                })
            }
            ("DELETE", ["releases", "assets", id]) => match holder(id)? {
                (index, _) if state.is_locked(index) => {
                    error(422, "Cannot delete asset from an immutable release")
                }
                (index, asset) => {
                    state.releases[index].assets.remove(asset);
                    Response::new(204, "")
                }
            },
            _ => return None,
        })
    }

    /// `latest/download/NAME` and `download/TAG/NAME`, which need no token and show no draft.
    fn redirect(&self, path: &str) -> Response {
        let state = self.state.lock().unwrap();
        let found = match path.split('/').collect::<Vec<_>>().as_slice() {
            ["latest", "download", name] => state.latest.as_ref().map(|tag| {
                Response::new(302, "").header(
                    "location",
                    format!("{}/acme/demo/releases/download/{tag}/{name}", self.url(0)),
                )
            }),
            ["download", tag, name] => {
                let releases =
                    state.releases.iter().filter(|release| !release.draft && release.tag == *tag);
                releases
                    .flat_map(|release| &release.assets)
                    .find(|asset| asset.name == *name)
                    .map(|asset| self.to_asset_host(asset.id))
            }
            _ => None,
        };
        found.unwrap_or_else(|| error(404, "Not Found"))
    }

    fn to_asset_host(&self, id: u64) -> Response {
        Response::new(302, "").header("location", format!("{}/{id}?sig=a%2Fb", self.url(1)))
    }

    fn serve_asset(&self, request: &Request) -> Response {
        if !request.header("authorization").is_empty() || request.query("sig") != "a%2Fb" {
            return error(400, "Only one auth mechanism allowed");
        }
        let state = self.state.lock().unwrap();
        let mut assets = state.releases.iter().flat_map(|release| &release.assets);
        let Some(Asset { bytes, .. }) =
            assets.find(|asset| asset.id.to_string() == request.path[1..])
        else {
            return error(404, "Not Found");
        };
        let Some((start, last)) =
            request.header("range").strip_prefix("bytes=").and_then(|range| range.split_once('-'))
        else {
            return Response::new(200, bytes.clone());
        };
        let end = last.parse().map_or(bytes.len(), |last: usize| bytes.len().min(last + 1));
        bytes
            .get(start.parse().unwrap()..end)
            .map_or(Response::new(416, ""), |part| Response::new(206, part))
    }
}

impl State {
    /// Adds a draft.
    pub fn create(&mut self, tag: &str) -> usize {
        self.last_id += 1;
        self.releases.push(Release {
            id: self.last_id,
            tag: tag.into(),
            draft: true,
            fields: json!({}),
            assets: Vec::new(),
        });
        self.releases.len() - 1
    }

    /// Changes a release, or gives the refusal.
    pub fn update(&mut self, index: usize, fields: &Value) -> Option<Response> {
        let tag = self.releases[index].tag.clone();
        if self.releases[index].draft && fields["draft"] != true {
            if self.releases.iter().any(|release| !release.draft && release.tag == tag) {
                return Some(invalid("tag_name", "already_exists", None));
            }
            if self.immutable && !self.used_tags.insert(tag.clone()) {
                return Some(invalid(
                    "tag_name",
                    "custom",
                    Some("tag_name was used by an immutable release"),
                ));
            }
            self.releases[index].draft = false;
            let commit = self.releases[index].fields["target_commitish"].as_str().unwrap_or("head");
            self.git.references.entry(format!("tags/{tag}")).or_insert(commit.to_owned());
        }
        let release = &mut self.releases[index];
        release.fields.as_object_mut()?.extend(fields.as_object()?.clone());
        if !release.draft
            && fields["make_latest"] != "false"
            && release.fields["prerelease"] != true
        {
            self.latest = Some(tag);
        }
        None
    }

    fn is_locked(&self, index: usize) -> bool {
        self.immutable && !self.releases[index].draft
    }

    fn upload(&mut self, index: usize, sent: Asset, request: &Request) -> Option<Response> {
        let name =
            sent.name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), ".");
        if self.is_locked(index) {
            return Some(error(422, "Cannot upload assets to an immutable release"));
        } else if request.header("content-length").is_empty()
            || request.header("content-type").is_empty()
        {
            return Some(error(400, "Bad Content-Length"));
        } else if sent.size >= 2 << 30 {
            return Some(invalid("size", "custom", Some("size must be less than 2147483648")));
        } else if self.releases[index].assets.iter().any(|asset| asset.name == name) {
            return Some(invalid("name", "already_exists", None));
        }
        self.last_id += 1;
        self.releases[index].assets.push(Asset { id: self.last_id, name, ..sent });
        None
    }

    fn page(&self, request: &Request, items: Vec<Value>) -> Response {
        let size =
            request.query("per_page").parse().unwrap_or(30).min(self.page_size.unwrap_or(100));
        let page: usize = request.query("page").parse().unwrap_or(1);
        if (page - 1) * size >= 1000 {
            return error(422, "Only the first 1000 results are available");
        }
        let response =
            Response::json(200, &json!(items.chunks(size).nth(page - 1).unwrap_or_default()));
        match page * size < items.len() {
            true => response.header(
                "link",
                format!("<{}?per_page={size}&page={}>; rel=\"next\"", request.path, page + 1),
            ),
            false => response,
        }
    }

    fn describe(&self, release: &Release, url: &str) -> Value {
        const TIME: &str = "2026-01-01T00:00:00Z";
        let api = format!("{url}{REPOSITORY}/releases");
        let tag = if release.draft { "untagged-5eed" } else { &release.tag };
        let asset = |asset: &Asset| {
            json!({
                "url": format!("{api}/assets/{}", asset.id), "id": asset.id, "node_id": "a", "name": asset.name,
                "browser_download_url": format!("{url}/acme/demo/releases/download/{tag}/{}", asset.name),
                "state": if asset.sha256.is_some() { "uploaded" } else { "starter" }, "size": asset.size,
                "digest": asset.sha256.filter(|_| !self.without_digests).map(|hash| format!("sha256:{hash}")),
                "content_type": "application/octet-stream", "download_count": 0, "created_at": TIME, "updated_at": TIME,
            })
        };
        let own = format!("{api}/{}", release.id);
        json!({
            "url": own, "assets_url": format!("{own}/assets"), "upload_url": format!("{own}/assets{{?name,label}}"),
            "html_url": format!("{url}/acme/demo/releases/tag/{tag}"), "id": release.id, "node_id": "r",
            "tag_name": release.tag, "target_commitish": "main", "name": release.fields["name"], "body": release.fields["body"],
            "draft": release.draft, "prerelease": release.fields["prerelease"] == true, "immutable": self.immutable && !release.draft,
            "assets": release.assets.iter().map(asset).collect::<Vec<_>>(),
        })
    }
}
