//! The output folder. An archive appears there only whole, and only after its smoke test.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fatship_gpu::join;
use fatship_packaging::build::write_archive;
use fatship_packaging::smoke::Record;
use fatship_packaging::{Manifest, Package, Product, atomic};

use super::smoke::{Trial, failure, save};
use crate::cache::{self, Layout, names};
use crate::term::{self, Problem};
use crate::util::files;

/// The output folder, which is `dist` unless `--out` names another.
pub struct Dist {
    dir: PathBuf,
    /// The folder that the user knows, for which `dir` may stand in.
    named: PathBuf,
    is_dry_run: bool,
}

/// An archive in the output folder, with the record of its smoke test.
pub struct Archived {
    pub archive: PathBuf,
    pub smoke: Record,
    /// Whether the archive was there already, and was left alone.
    pub unchanged: bool,
}

impl Dist {
    pub fn open(dir: &Path) -> Result<Self> {
        fs_err::create_dir_all(dir)?;
        let dir = dunce::canonicalize(dir)?;
        Ok(Self { named: dir.clone(), dir, is_dry_run: false })
    }

    /// Stands in for the output folder `dir`, in the empty folder `scratch`.
    ///
    /// It starts with this version's archives and smoke records, which decide a build's evidence.
    pub fn copy_of(dir: &Path, product: &Product, scratch: &Path) -> Result<Self> {
        let start = format!("{}-{}-", product.name, product.version);
        for file in files::children(dir) {
            let name = files::name_of(&file);
            let is_needed = name.starts_with(&start) || name.ends_with(".smoke.json");
            if !is_needed || !file.is_file() {
                continue;
            }
            // A link is safe, since files here are replaced and never written to.
            let copy = scratch.join(name);
            if std::fs::hard_link(dunce::canonicalize(&file)?, &copy).is_err() {
                fs_err::copy(&file, &copy)?;
            }
        }
        Ok(Self { named: dir.to_owned(), is_dry_run: true, ..Self::open(scratch)? })
    }

    /// Refuses to be within a folder that is packaged, or each build would hold the last.
    pub fn check_outside(&self, packaged: &Path) -> Result<()> {
        if files::is_within(&self.named, &dunce::canonicalize(packaged)?) {
            let problem = Problem::new(format!(
                "{} is inside the prebuilt engine's folder",
                self.named.display()
            ));
            return Err(problem.help("name another with --out").into());
        }
        Ok(())
    }

    /// Removes the archives that these packages had in other versions, with their records and signatures.
    pub fn remove_other_versions(&self, product: &Product, packages: &[&str]) -> Result<()> {
        let all = files::children(&self.dir);
        let mut versions = BTreeSet::new();
        for archive in all.iter().filter(|file| file.extension().is_some_and(|end| end == "zip")) {
            let Some(manifest) = names::built_manifest(archive) else { continue };
            let is_rebuilt =
                manifest.product.name == product.name && packages.contains(&manifest.name.as_str());
            if !is_rebuilt || manifest.product.version == product.version {
                continue;
            }
            let file = manifest.archive_name();
            let stem = file.trim_end_matches("zip");
            for other in &all {
                let name = files::name_of(other);
                if name.starts_with(stem)
                    && [".minisig", ".smoke.json"].iter().any(|end| name.ends_with(end))
                {
                    remove_file(other)?;
                }
            }
            remove_file(archive)?;
            versions.insert(manifest.product.version);
        }
        if !versions.is_empty() {
            self.remove_stale_checksums(&all)?;
            let place = self.named.display();
            term::step("Removed", format_args!("the packages of {} from {place}", join(versions)));
        }
        Ok(())
    }

    /// Removes the list that signing wrote, once it names only archives that are gone.
    fn remove_stale_checksums(&self, before: &[PathBuf]) -> Result<()> {
        const NAME: &str = "SHA256SUMS";
        let Ok(list) = files::read_text(&self.dir.join(NAME), 16 << 20) else { return Ok(()) };
        let is_gone = |line: &str| {
            let file = line.split_once("  ").map(|(_, name)| self.dir.join(name));
            file.is_some_and(|file| before.contains(&file) && !file.exists())
        };
        if !list.lines().all(is_gone) {
            return Ok(());
        }
        for file in before {
            let name = files::name_of(file);
            if name == NAME || (name.starts_with(&format!("{NAME}.")) && name.ends_with(".minisig"))
            {
                remove_file(file)?;
            }
        }
        Ok(())
    }

    /// Archives the staged files, tests the archive, and puts it and its record in place.
    pub fn add(&self, manifest: &Manifest, staged: &Path, trial: &Trial) -> Result<Archived> {
        let archive = self.dir.join(manifest.archive_name());
        let named_archive = self.named.join(manifest.archive_name());
        let _guard = cache::lock_for(&archive)?;
        if is_users_file(&archive) {
            let message =
                format!("{} is not a package, and is left alone", named_archive.display());
            return Err(Problem::new(message)
                .help("move it, or name another folder with --out")
                .into());
        }
        let is_same = Package::open(&archive).is_ok_and(|old| old.manifest() == manifest);
        let earlier = if is_same { Record::beside(&archive) } else { None };
        if let Some(record) = earlier.as_ref().filter(|record| trial.cannot_clear(record)) {
            return Err(earlier_failure(&named_archive, record).into());
        }
        let earlier = earlier.filter(|record| !record.failed());
        if let Some(smoke) = earlier.clone().filter(|record| !trial.adds_to(record)) {
            return Ok(Archived { archive, smoke, unchanged: true });
        }

        let unchanged = earlier.is_some();
        // Under the lock this name is ours alone, so a rerun also clears what a killed build left.
        let pending = self.dir.join(format!(".{}.part", manifest.archive_name()));
        // It is not written to, since a copy of the folder may share it through a link.
        if pending.is_file() {
            fs_err::remove_file(&pending)?;
        }
        let pending = tempfile::TempPath::try_from_path(pending)?;
        if !unchanged {
            let mut file = fs_err::File::create(&*pending)?;
            write_archive(manifest, staged, &mut file)
                .with_context(|| format!("cannot write {}", archive.display()))?;
            file.sync_all()?;
        }
        let tested = if unchanged { archive.as_path() } else { &pending };
        let smoke = trial.run(tested)?;
        let should_save = earlier.is_none_or(|earlier| trial.replaces(&earlier, &smoke));
        if smoke.failed() && self.is_dry_run {
            let help = "a dry run keeps no archive; `fatship build` keeps one for you to examine";
            return Err(failure(&smoke).help(help).into());
        }
        if smoke.failed() {
            let kept = keep_failed_archive(tested, manifest)?;
            if unchanged && should_save {
                save(&archive, &smoke)?;
            }
            let help = format!("the archive is kept for you to examine at {}", kept.display());
            return Err(failure(&smoke).help(help).into());
        }
        if !unchanged {
            pending
                .persist(&archive)
                .with_context(|| format!("cannot write {}", archive.display()))?;
        }
        if should_save {
            save(&archive, &smoke)?;
        }
        Ok(Archived { archive, smoke, unchanged })
    }
}

/// Another build may have removed it first.
fn remove_file(path: &Path) -> std::io::Result<()> {
    match fs_err::remove_file(path) {
        Err(error) if path.exists() => Err(error),
        _ => Ok(()),
    }
}

/// Whether no build made the file at an archive's place. A damaged archive still has its record.
fn is_users_file(archive: &Path) -> bool {
    let has_content = archive.metadata().is_ok_and(|metadata| metadata.len() > 0);
    has_content && !Record::path(archive).exists() && Package::open(archive).is_err()
}

/// The error for an archive that has failed a test which this PC cannot repeat.
fn earlier_failure(archive: &Path, record: &Record) -> Problem {
    let place = if record.arch.is_some() { "on a card" } else { "without an emulator" };
    let help = format!(
        "that was {place}, with these very bytes: fix the failure and run the smoke test there again, or delete {}",
        Record::path(archive).display()
    );
    failure(record).help(help)
}

/// Copies an archive that failed its test into the cache, and returns the copy's path.
fn keep_failed_archive(archive: &Path, manifest: &Manifest) -> Result<PathBuf> {
    let kept = Layout::find()?.failed().join(manifest.archive_name());
    atomic::write_from(&kept, fs_err::File::open(archive)?)?;
    Ok(kept)
}
