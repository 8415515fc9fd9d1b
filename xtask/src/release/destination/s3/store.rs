//! A folder of a bucket as a store: its files as they were listed, and conditional writes to them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fatship_feed_gen::release::Store;
use fatship_feed_gen::{Feed, Fetch};
use fatship_packaging::{Digest, atomic, text};
use rusty_s3::actions::ListObjectsV2;

use super::client::{Client, Condition, Headers, document, header};
use super::upload::{self, Upload};
use crate::{cache, term};

/// The header under which a file's hash is stored with it, which saves a download to compare it.
const HASH: &str = "x-amz-meta-sha256";
const NEVER_CHANGES: &str = "public, max-age=31536000, immutable";
const MAY_CHANGE: &str = "no-cache";

#[derive(Clone)]
struct Object {
    size: u64,
    etag: String,
    sha256: Option<Digest>,
}

pub struct BucketStore {
    client: Client,
    /// The files when the store was opened, with what this program has changed or met since.
    objects: Mutex<BTreeMap<String, Object>>,
    /// The files that have been downloaded, each named by a hash of its path and its ETag.
    copies: tempfile::TempDir,
}

impl BucketStore {
    pub fn open(client: Client) -> anyhow::Result<Self> {
        let mut objects = BTreeMap::new();
        let mut token = None;
        loop {
            let mut list = client.bucket().list_objects_v2(client.credentials());
            list.with_prefix(&client.place.prefix);
            if let Some(token) = token {
                list.with_continuation_token(token);
            }
            let read = |answer| {
                ListObjectsV2::parse_response(&document(answer)?).map_err(io::Error::other)
            };
            let page = client.send("", list, &Vec::new(), &[], read).map_err(io::Error::from)?;
            for found in page.contents {
                let Some(file) = found.key.strip_prefix(&client.place.prefix) else { continue };
                let size = found.size.unwrap_or(0);
                let etag = found.etag.unwrap_or_default();
                objects.insert(file.to_owned(), Object { size, etag, sha256: None });
            }
            token = page.next_continuation_token.filter(|token| !token.is_empty());
            if token.is_none() {
                return Ok(Self { client, objects: objects.into(), copies: cache::scratch()? });
            }
        }
    }

    fn objects(&self) -> MutexGuard<'_, BTreeMap<String, Object>> {
        self.objects.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn object(&self, file: &str) -> io::Result<Object> {
        let missing = || {
            io::Error::new(
                io::ErrorKind::NotFound,
                format!("there is no {}", self.client.address(file)),
            )
        };
        self.objects().get(file).cloned().ok_or_else(missing)
    }

    /// Asks for a file's facts as they are now. Returns whether it exists.
    fn refresh(&self, file: &str) -> io::Result<bool> {
        let client = &self.client;
        let key = client.place.key(file);
        let head = client.bucket().head_object(client.credentials(), &key);
        let found = client.send(file, head, &Vec::new(), &[], |answer| {
            Ok(Object {
                size: header(&answer, "content-length")
                    .and_then(|size| size.parse().ok())
                    .unwrap_or(0),
                etag: header(&answer, "etag").unwrap_or_default(),
                sha256: header(&answer, HASH).and_then(|hash| hash.parse().ok()),
            })
        });
        match found {
            Err(failure) if failure.is_not_found() => Ok(false),
            found => {
                self.objects().insert(file.to_owned(), found?);
                Ok(true)
            }
        }
    }

    /// Writes a file in one request. Returns false if the condition does not hold.
    fn put(
        &self,
        file: &str,
        content: &[u8],
        caching: &str,
        condition: Condition,
    ) -> io::Result<bool> {
        let client = &self.client;
        let key = client.place.key(file);
        let sha256 = Digest::of(content);
        let written = client.on_condition(condition, |condition| {
            let put = client.bucket().put_object(client.credentials(), &key);
            let headers = [condition, headers_for(file, sha256, caching)].concat();
            client.send(file, put, &headers, content, |answer| Ok(header(&answer, "etag")))
        });
        match written {
            Err(failure) if failure.is_unmet_condition() || failure.is_not_found() => Ok(false),
            etag => {
                let etag = etag?.unwrap_or_default();
                let object = Object { size: content.len() as u64, etag, sha256: Some(sha256) };
                self.objects().insert(file.to_owned(), object);
                Ok(true)
            }
        }
    }

    /// Writes a file that must not exist. If it does, its facts are read, for the caller to compare.
    fn put_new(&self, file: &str, content: &[u8], caching: &str) -> io::Result<bool> {
        if self.put(file, content, caching, Condition::Absent)? {
            return Ok(true);
        }
        self.refresh_existing(file)?;
        Ok(false)
    }

    /// Reads the facts of a file that a write has just made, or has found in its way.
    fn refresh_existing(&self, file: &str) -> io::Result<()> {
        if self.refresh(file)? {
            return Ok(());
        }
        let address = self.client.address(file);
        Err(io::Error::other(format!(
            "the store refuses to create {address}, and does not have it"
        )))
    }
}

fn headers_for(file: &str, sha256: Digest, caching: &str) -> Headers {
    let kind = match file.rsplit('.').next().unwrap_or_default() {
        "json" => "application/json",
        "html" => "text/html; charset=utf-8",
        "zip" => "application/zip",
        "md" | "minisig" | "sig" | "sh" | "ps1" | "txt" => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    };
    vec![
        ("cache-control", caching.to_owned()),
        ("content-type", kind.to_owned()),
        (HASH, sha256.to_string()),
    ]
}

impl Fetch for BucketStore {
    fn name(&self) -> String {
        self.client.address("")
    }

    fn fetch(&self, file: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
        match self.size(file)? {
            None => Ok(None),
            // This gives the usual error, with no download.
            Some(size) if size > limit => text::at_most(io::repeat(0), limit, file).map(Some),
            Some(_) => text::at_most(fs_err::File::open(self.local(file)?)?, limit, file).map(Some),
        }
    }
}

impl Store for BucketStore {
    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let objects = self.objects();
        let inside = objects.keys().filter_map(|file| file.strip_prefix(&start)?.split('/').next());
        let names: BTreeSet<&str> = inside.filter(|name| !name.is_empty()).collect();
        Ok(names.into_iter().map(str::to_owned).collect())
    }

    fn size(&self, file: &str) -> io::Result<Option<u64>> {
        Ok(self.objects().get(file).map(|object| object.size))
    }

    fn local(&self, file: &str) -> io::Result<PathBuf> {
        let Object { size, etag, .. } = self.object(file)?;
        let name = Digest::of(format!("{file} {etag}").as_bytes()).short();
        let path = self.copies.path().join(name);
        if path.exists() {
            return Ok(path);
        }
        if size > upload::PART_SIZE {
            term::step(
                "Fetching",
                format_args!("{} ({})", self.client.address(file), term::size(size)),
            );
        }
        let client = &self.client;
        let key = client.place.key(file);
        let get = client.bucket().get_object(client.credentials(), &key);
        client.send(file, get, &Vec::new(), &[], |answer| {
            // A file that changes may have grown since it was listed.
            let content = answer.into_body().into_reader().take(size + Feed::LIMIT);
            atomic::write_from(&path, content)
        })?;
        Ok(path)
    }

    fn digest(&self, file: &str) -> io::Result<Digest> {
        let known = self.object(file)?;
        if known.sha256.is_none() && known.size > upload::PART_SIZE {
            self.refresh(file)?;
        }
        match self.object(file)?.sha256 {
            Some(sha256) => Ok(sha256),
            None => Digest::of_file(&self.local(file)?),
        }
    }

    fn create(&self, file: &str, from: &Path) -> io::Result<bool> {
        let size = fs_err::metadata(from)?.len();
        if size <= upload::PART_SIZE {
            let content = fs_err::read(from)?;
            let is_created = self.put_new(file, &content, NEVER_CHANGES)?;
            // Some stores ignore a condition. Writing the feed a second time shows that.
            let is_feed = Feed::sequence_in(file).is_some_and(|number| Feed::file(number) == file);
            if is_created
                && is_feed
                && self.put(file, &content, NEVER_CHANGES, Condition::Absent)?
            {
                self.client.give_up_conditions();
            }
            return Ok(is_created);
        }
        let sha256 = Digest::of_file(from)?;
        let upload = Upload { client: &self.client, file, from, size, sha256 };
        let is_created = upload.run(&headers_for(file, sha256, NEVER_CHANGES))?;
        self.refresh_existing(file)?;
        Ok(is_created)
    }

    fn claim(&self, file: &str) -> io::Result<bool> {
        Ok(!self.has(file)? && self.put_new(file, &[], MAY_CHANGE)?)
    }

    fn replace(&self, file: &str, content: &[u8]) -> io::Result<bool> {
        let etag = self.objects().get(file).map(|object| object.etag.clone());
        let condition = etag.as_deref().map_or(Condition::Absent, Condition::Unchanged);
        if self.put(file, content, MAY_CHANGE, condition)? {
            return Ok(true);
        }
        // The change may be this program's own, if the answer to an earlier attempt was lost.
        Ok(self.refresh(file)? && self.digest(file)? == Digest::of(content))
    }

    fn remove(&self, file: &str) -> io::Result<()> {
        if self.has(file)? {
            upload::delete(&self.client, file)?;
            self.objects().remove(file);
        }
        Ok(())
    }

    /// Ends each upload that was interrupted, and whose file is there all the same.
    fn remove_leftovers(&self) -> io::Result<()> {
        let records: Vec<String> = self.objects().keys().cloned().collect();
        for record in records {
            if let Some(file) = upload::file_of_record(&record)
                && self.has(file)?
            {
                upload::abandon(&self.client, file, &record)?;
                self.objects().remove(&record);
            }
        }
        Ok(())
    }
}
