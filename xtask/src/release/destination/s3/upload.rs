//! Uploads a large file in parts, and continues an upload that was interrupted.
//!
//! An upload's id is kept in the bucket, under the file's hash. Any machine that has the same
//! bytes can therefore continue it.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use fatship_packaging::Digest;
use rusty_s3::actions::{
    CompleteMultipartUploadResponse, CreateMultipartUpload, ListParts, PartsContent,
};

use super::client::{Client, Condition, Failure, Headers, document, header};
use crate::term;
use crate::util::jobs;

/// A file up to this size is sent in one request.
pub const PART_SIZE: u64 = 8 << 20;
/// The most parts that S3 takes.
const MAX_PARTS: u64 = 10_000;
/// Each part that is under way is held in memory.
const PARTS_AT_ONCE: usize = 4;
/// The folder of the records. Each is `<hash>/<file>`, and holds an upload's id.
const RECORDS: &str = ".fatship-uploads";

pub struct Upload<'a> {
    pub client: &'a Client,
    pub file: &'a str,
    pub from: &'a Path,
    pub size: u64,
    pub sha256: Digest,
}

/// The parts that have arrived, by number.
type Parts = BTreeMap<u16, PartsContent>;

impl Upload<'_> {
    /// Sends the file. Returns false if someone else has created it first.
    pub fn run(&self, headers: &Headers) -> io::Result<bool> {
        if self.size > PART_SIZE * MAX_PARTS {
            let limit = term::size(PART_SIZE * MAX_PARTS);
            let message = format!("{} is over the limit of {limit} for one file", self.file);
            return Err(io::Error::other(message));
        }
        let record = format!("{RECORDS}/{}/{}", self.sha256, self.file);
        let (id, arrived) = match self.interrupted(&record)? {
            Some(interrupted) => interrupted,
            None => (self.start(&record, headers)?, Parts::new()),
        };
        let etags = self.send_parts(&id, &arrived)?;
        match self.complete(&id, &etags) {
            // An upload is also gone if the answer to an earlier attempt to complete it was lost.
            Err(failure) if failure.is_unmet_condition() || failure.is_not_found() => {
                abandon(self.client, self.file, &record)?;
                Ok(false)
            }
            completed => {
                completed?;
                delete(self.client, &record)?;
                Ok(true)
            }
        }
    }

    /// The id and the parts of an earlier upload of these bytes, if the store still has it.
    fn interrupted(&self, record: &str) -> Result<Option<(String, Parts)>, Failure> {
        let client = self.client;
        let Some(id) = read_record(client, record)? else { return Ok(None) };
        let key = client.place.key(self.file);
        let mut parts = Parts::new();
        loop {
            let mut list = client.bucket().list_parts(client.credentials(), &key, &id);
            if let Some(last) = parts.keys().last() {
                list.set_part_number_marker(*last);
            }
            let read =
                |answer| ListParts::parse_response(&document(answer)?).map_err(io::Error::other);
            let page = match client.send(self.file, list, &Vec::new(), &[], read) {
                Err(failure) if failure.is_not_found() => return Ok(None),
                page => page?,
            };
            let known = parts.len();
            parts.extend(page.parts.into_iter().map(|part| (part.number, part)));
            if page.next_part_number_marker.is_none() || parts.len() == known {
                return Ok(Some((id, parts)));
            }
        }
    }

    fn start(&self, record: &str, headers: &Headers) -> Result<String, Failure> {
        let client = self.client;
        let key = client.place.key(self.file);
        let create = client.bucket().create_multipart_upload(client.credentials(), &key);
        let id = client.send(self.file, create, headers, &[], |answer| {
            let created = CreateMultipartUpload::parse_response(&document(answer)?);
            Ok(created.map_err(io::Error::other)?.upload_id().to_owned())
        })?;
        let key = client.place.key(record);
        let put = client.bucket().put_object(client.credentials(), &key);
        client.send(record, put, &Vec::new(), id.as_bytes(), |_| Ok(()))?;
        Ok(id)
    }

    /// Sends the parts that have not arrived. Returns the ETags of all, in order.
    fn send_parts(&self, id: &str, arrived: &Parts) -> io::Result<Vec<String>> {
        let verb = if arrived.is_empty() { "Uploading" } else { "Resuming" };
        term::step(verb, format_args!("{} ({})", self.file, term::size(self.size)));
        let bar = term::bar("Uploading", self.size, "{decimal_bytes}/{decimal_total_bytes}");
        let parts: Vec<(u16, u64)> =
            (1..).zip((0..self.size).step_by(PART_SIZE as usize)).collect();
        jobs::try_run(parts, PARTS_AT_ONCE, |(number, start)| {
            let length = PART_SIZE.min(self.size - start);
            let etag = match arrived.get(&number).filter(|part| part.size == length) {
                Some(part) => Ok(part.etag.clone()),
                None => self.send_part(id, number, start, length),
            };
            bar.inc(length);
            etag
        })
    }

    fn send_part(&self, id: &str, number: u16, start: u64, length: u64) -> io::Result<String> {
        let mut file = fs_err::File::open(self.from)?;
        file.seek(SeekFrom::Start(start))?;
        let mut content = vec![0; length as usize];
        file.read_exact(&mut content)?;
        let client = self.client;
        let key = client.place.key(self.file);
        let upload = client.bucket().upload_part(client.credentials(), &key, number, id);
        Ok(client.send(self.file, upload, &Vec::new(), &content, |answer| {
            header(&answer, "etag").ok_or_else(|| io::Error::other("the answer has no ETag"))
        })?)
    }

    fn complete(&self, id: &str, etags: &[String]) -> Result<(), Failure> {
        let client = self.client;
        let key = client.place.key(self.file);
        let complete = || {
            let etags = etags.iter().map(String::as_str);
            client.bucket().complete_multipart_upload(client.credentials(), &key, id, etags)
        };
        let body = complete().body();
        client.on_condition(Condition::Absent, |headers| {
            // S3 answers 200 at once, and may then send an error as the document.
            client.send(self.file, complete(), &headers, body.as_bytes(), |answer| {
                let completed = CompleteMultipartUploadResponse::parse(&document(answer)?);
                completed.map(drop).map_err(|_| io::Error::other("the upload was not completed"))
            })
        })
    }
}

/// The file whose upload a record is for, if this is a record.
pub fn file_of_record(record: &str) -> Option<&str> {
    let (_hash, file) = record.strip_prefix(RECORDS)?.strip_prefix('/')?.split_once('/')?;
    Some(file)
}

fn read_record(client: &Client, record: &str) -> Result<Option<String>, Failure> {
    let key = client.place.key(record);
    let get = client.bucket().get_object(client.credentials(), &key);
    match client.send(record, get, &Vec::new(), &[], document) {
        Err(failure) if failure.is_not_found() => Ok(None),
        id => id.map(Some),
    }
}

/// Has the store drop an upload's parts, which it would charge for, and deletes the record.
pub fn abandon(client: &Client, file: &str, record: &str) -> Result<(), Failure> {
    if let Some(id) = read_record(client, record)? {
        let key = client.place.key(file);
        let abort = client.bucket().abort_multipart_upload(client.credentials(), &key, &id);
        unless_gone(client.send(file, abort, &Vec::new(), &[], |_| Ok(())))?;
    }
    delete(client, record)
}

pub fn delete(client: &Client, file: &str) -> Result<(), Failure> {
    let key = client.place.key(file);
    let delete = client.bucket().delete_object(client.credentials(), &key);
    unless_gone(client.send(file, delete, &Vec::new(), &[], |_| Ok(())))
}

fn unless_gone(removed: Result<(), Failure>) -> Result<(), Failure> {
    match removed {
        Err(failure) if failure.is_not_found() => Ok(()),
        removed => removed,
    }
}
