//! The output folder. An archive appears there only whole, and only after its smoke test.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};
use fatship_packaging::build::write_archive;
use fatship_packaging::smoke::{self, CpuDevice, Emulator, Record, Venue};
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
    pub emulation: Option<Emulation>,
    pub limit: Duration,
}

/// The emulator that a test runs under.
pub struct Emulation {
    pub emulator: Emulator,
    /// Whether the user named it. The test then runs even if the archive has had one.
    pub is_requested: bool,
}

impl Trial {
    pub fn run(&self, archive: &Path) -> Result<Record> {
        // An engine may want all of its card's memory.
        static CARD: Mutex<()> = Mutex::new(());
        let _turn = matches!(self.venue, Venue::Gpu { .. }).then(|| CARD.lock());
        let (device, scratch) = (self.cpu_device.as_ref(), files::scratch()?);
        let record = match &self.emulation {
            Some(Emulation { emulator, .. }) => {
                smoke::run_under(archive, &self.venue, emulator, device, scratch.path(), self.limit)
            }
            None => smoke::run_with(archive, &self.venue, device, scratch.path(), self.limit),
        };
        Ok(record?)
    }

    /// Whether `new`, the result of this trial, takes the place of the archive's earlier record.
    pub fn replaces(&self, earlier: &Record, new: &Record) -> bool {
        if earlier.device.is_none() {
            return true;
        }
        if new.device.is_none() || self.is_outranked_by(earlier) || self.cannot_clear(earlier) {
            return false;
        }
        new.failed() || earlier.failed() || self.venue.adds_to(earlier)
    }

    /// Whether the archive is to be run again, although it has this record.
    fn adds_to(&self, earlier: &Record) -> bool {
        match &self.emulation {
            Some(emulation) => emulation.is_requested || earlier.device.is_none(),
            None => self.venue.adds_to(earlier),
        }
    }

    /// Whether this trial is emulated, and the record is of a run that was not.
    fn is_outranked_by(&self, record: &Record) -> bool {
        self.emulation.is_some() && record.device.is_some() && record.emulator.is_none()
    }

    /// Whether the record is of a failure that this trial cannot set right: one on a card takes a
    /// card, and one on real hardware takes real hardware.
    fn cannot_clear(&self, record: &Record) -> bool {
        let lacks_card = record.arch.is_some() && !matches!(self.venue, Venue::Gpu { .. });
        record.failed() && (lacks_card || self.is_outranked_by(record))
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
            let place = if record.arch.is_some() { "on a card" } else { "without an emulator" };
            let help = format!(
                "that was {place}, with these very bytes: fix the failure and run the smoke test there again, or delete {}",
                path.display()
            );
            return Err(failure(record).help(help).into());
        }
        let earlier = earlier.filter(|record| !record.failed());
        if let Some(smoke) = earlier.clone().filter(|record| !trial.adds_to(record)) {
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
        let is_saved = earlier.is_none_or(|earlier| trial.replaces(&earlier, &smoke));
        if smoke.failed() {
            let kept = files::cache_dir()?.join("failed").join(manifest.archive_name());
            fs_err::create_dir_all(kept.with_file_name(""))?;
            fs_err::copy(tested, &kept)?;
            if unchanged && is_saved {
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
        if is_saved {
            save(&archive, &smoke)?;
        }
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
