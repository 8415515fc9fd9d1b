//! The output folder. An archive appears there only whole, and only after its smoke test.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};
use fatship_packaging::build::write_archive;
use fatship_packaging::smoke::{self, CpuDevice, Record, Venue};
use fatship_packaging::{Manifest, Package};

use crate::files;
use crate::problem::Problem;

pub struct Dist {
    dir: PathBuf,
}

/// How one package is to be smoke-tested.
pub struct Trial {
    pub venue: Venue,
    pub cpu_device: Option<CpuDevice>,
    pub limit: Duration,
}

impl Trial {
    pub fn run(&self, archive: &Path) -> Result<Record> {
        // An engine may want all of its card's memory.
        static CARD: Mutex<()> = Mutex::new(());
        let _turn = matches!(self.venue, Venue::Gpu { .. }).then(|| CARD.lock());
        let (device, scratch) = (self.cpu_device.as_ref(), files::scratch()?);
        Ok(smoke::run_with(archive, &self.venue, device, scratch.path(), self.limit)?)
    }

    /// Whether the record is of a failure on a card, which only a run on a card can set right.
    pub fn cannot_clear(&self, record: &Record) -> bool {
        record.failed() && record.arch.is_some() && !matches!(self.venue, Venue::Gpu { .. })
    }
}

pub struct Delivered {
    pub archive: PathBuf,
    pub smoke: Record,
    /// Whether the archive was there already, and was left alone.
    pub unchanged: bool,
}

impl Dist {
    pub fn open(dir: &Path) -> Result<Self> {
        fs_err::create_dir_all(dir)?;
        Ok(Self { dir: dunce::canonicalize(dir)? })
    }

    /// Refuses to be within a folder that is packaged, or each build would hold the last.
    pub fn check_outside(&self, packaged: &Path) -> Result<()> {
        if self.dir.starts_with(dunce::canonicalize(packaged)?) {
            let problem = Problem::new(format!(
                "{} is inside the prebuilt engine's folder",
                self.dir.display()
            ));
            return Err(problem.help("name another with --out").into());
        }
        Ok(())
    }

    /// Archives the staged files, tests the archive, and puts it and its record in place.
    pub fn deliver(&self, manifest: &Manifest, staged: &Path, trial: &Trial) -> Result<Delivered> {
        let archive = self.dir.join(manifest.archive_name());
        let _guard = files::lock_elsewhere(&archive)?;
        let same = Package::open(&archive).is_ok_and(|old| old.manifest() == manifest);
        let earlier = same.then(|| Record::beside(&archive)).flatten();
        if let Some(record) = earlier.as_ref().filter(|record| trial.cannot_clear(record)) {
            let path = Record::path(&archive);
            let help = format!(
                "that was on a card, with these very bytes: mend the code, pass there, or delete {}",
                path.display()
            );
            return Err(failure(record).help(help).into());
        }
        let earlier = earlier.filter(|record| !record.failed());
        if let Some(smoke) = earlier.clone().filter(|record| !trial.venue.adds_to(record)) {
            return Ok(Delivered { archive, smoke, unchanged: true });
        }

        let unchanged = earlier.is_some();
        // Under the lock this name is ours alone, so a rerun also clears what a killed build left.
        let pending = self.dir.join(format!(".{}.part", manifest.archive_name()));
        let pending = tempfile::TempPath::try_from_path(pending)?;
        if !unchanged {
            let mut file = fs_err::File::create(&*pending)?;
            write_archive(manifest, staged, &mut file)
                .with_context(|| format!("cannot write {}", archive.display()))?;
            file.sync_all()?;
        }
        let tested = if unchanged { archive.as_path() } else { &pending };
        let smoke = trial.run(tested)?;
        if smoke.failed() {
            let kept = files::cache_dir()?.join("failed").join(manifest.archive_name());
            fs_err::create_dir_all(kept.with_file_name(""))?;
            fs_err::copy(tested, &kept)?;
            if unchanged {
                save(&archive, &smoke)?;
            }
            return Err(failure(&smoke)
                .help(format!("the archive is kept for you to examine at {}", kept.display()))
                .into());
        }
        if !unchanged {
            pending
                .persist(&archive)
                .with_context(|| format!("cannot write {}", archive.display()))?;
        }
        save(&archive, &smoke)?;
        Ok(Delivered { archive, smoke, unchanged })
    }
}

/// Writes a smoke record beside its archive.
pub fn save(archive: &Path, record: &Record) -> Result<()> {
    Ok(files::write(
        &Record::path(archive),
        format!("{}\n", serde_json::to_string_pretty(record)?).as_bytes(),
    )?)
}

/// A failed smoke test as an error.
pub fn failure(record: &Record) -> Problem {
    const SHOWN: usize = 10;
    let problem = Problem::new(format!("the smoke test of {} {}", record.package, record.summary));
    match record.failures.get(1..).filter(|rest| !rest.is_empty()) {
        Some(rest) => problem.output(rest[..rest.len().min(SHOWN)].join("\n")),
        None => problem,
    }
}
