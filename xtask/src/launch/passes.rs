//! One pass, from the cache or from the compiler. Its key never rests on preprocessed text.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::Result;
use fatship_packaging::Digest;

use super::jobs::Pass;
use crate::compile::cache::Cache;
use crate::compile::depfile;
use crate::compile::hashes::{Hashes, changed_since};
use crate::compile::inputs::Inputs;
use crate::tool::{self, Tool};
use crate::toolchain::probe::program_parts;

pub struct Done {
    pub code: Vec<u8>,
    pub said: String,
    pub read: Vec<PathBuf>,
    pub cached: bool,
}

pub struct Failed {
    pub status: ExitStatus,
    pub said: String,
}

impl Failed {
    /// With the warnings of the passes before it.
    pub fn after(self, passes: &[Done]) -> Self {
        Self { said: passes.iter().map(|pass| &*pass.said).chain([&*self.said]).collect(), ..self }
    }
}

pub struct Runner<'a> {
    cache: &'a Cache,
    hashes: &'a Hashes,
    dir: &'a Path,
    source: &'a Path,
    programs: Mutex<HashMap<String, Vec<PathBuf>>>,
}

impl<'a> Runner<'a> {
    pub fn new(cache: &'a Cache, hashes: &'a Hashes, dir: &'a Path, source: &'a Path) -> Self {
        Self { cache, hashes, dir, source, programs: Mutex::default() }
    }

    /// `embedded` is the bundle that a host pass is given.
    pub fn run(&self, pass: &Pass, embedded: Option<&[u8]>) -> Result<Result<Done, Failed>> {
        let (scope, start) = (pass.scope(self.dir, self.source), SystemTime::now());
        let libraries = libraries(pass);
        let key = self.key(pass, &libraries, embedded)?;
        if let Some(hit) = self.cache.get(key, &scope, self.hashes) {
            // The record has the tree's files from `dir`. A depfile must have them as clang spelled them.
            let folders: Vec<&Path> = scope
                .searched()
                .into_iter()
                .chain(self.source.parent())
                .filter(|folder| folder.starts_with(self.dir))
                .collect();
            let spelled = |file: &PathBuf| {
                Some(self.dir.join(file))
                    .filter(|whole| folders.iter().any(|folder| whole.starts_with(folder)))
                    .unwrap_or_else(|| file.clone())
            };
            let read = hit.inputs.files().map(spelled).chain(libraries).collect();
            return Ok(Ok(Done { code: hit.code, said: hit.said, read, cached: true }));
        }

        let (listing, mut said) = (pass.output.with_extension("d"), String::new());
        for (index, command) in pass.commands.iter().enumerate() {
            let mut tool = Tool::new(&command[0]).args(&command[1..]);
            if index == 0 {
                tool = tool
                    .args(["-MT", "unit", "-sys-header-deps", "-dependency-file"])
                    .arg(&listing);
            }
            let output = tool.output()?;
            said += &tool::text(&output);
            if !output.status.success() {
                return Ok(Err(Failed { status: output.status, said }));
            }
        }
        let (code, read) =
            (fs_err::read(&pass.output)?, depfile::parse(&fs_err::read_to_string(listing)?));
        let inputs = Inputs::new(&scope, &read, self.hashes).ok().flatten();
        // If a file was edited meanwhile, nobody knows which content was compiled: keep no record.
        let steady = !read.iter().any(|file| changed_since(file, start))
            && self.key(pass, &libraries, embedded)? == key;
        if let Some(inputs) =
            inputs.filter(|inputs| steady && !inputs.is_contested(self.dir, start))
        {
            let names_dir = |bytes: &[u8]| {
                memchr::memmem::find(bytes, self.dir.as_os_str().as_encoded_bytes()).is_some()
            };
            let only_in = (names_dir(&code)
                || names_dir(said.as_bytes())
                || pass.may_name_in_part(self.dir, &read))
            .then_some(self.dir);
            // A cache that is full or read-only costs only time.
            let _ = self.cache.put(key, &inputs, &code, &said, only_in);
        }
        Ok(Ok(Done { code, said, read: [read, libraries].concat(), cached: false }))
    }

    fn key(&self, pass: &Pass, libraries: &[PathBuf], embedded: Option<&[u8]>) -> Result<Digest> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        let mut content = vec![self.hashes.of(self.source)?];
        for program in pass.commands.iter().map(|command| &command[0]) {
            if !programs.contains_key(program) {
                programs.insert(program.clone(), program_parts(program.as_ref())?);
            }
            programs[program]
                .iter()
                .try_for_each(|part| self.hashes.of(part).map(|hash| content.push(hash)))?;
        }
        libraries
            .iter()
            .try_for_each(|library| self.hashes.of(library).map(|hash| content.push(hash)))?;
        content.extend(embedded.map(Digest::of));
        // The one variable that clang reads behind its driver's back.
        let epoch = std::env::var("SOURCE_DATE_EPOCH").ok();
        Ok(Digest::of(&serde_json::to_vec(&(pass.portable(self.dir), content, epoch))?))
    }
}

/// The device libraries that a pass links in, which are in no depfile.
fn libraries(pass: &Pass) -> Vec<PathBuf> {
    let linked = pass.commands[0].windows(2).filter(|pair| pair[0].starts_with("-mlink-"));
    linked.map(|pair| PathBuf::from(&pair[1])).collect()
}
