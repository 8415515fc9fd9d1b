//! ROCm from TheRock's wheels: locked by hash, and installed with pip for the plan's archs.
//!
//! The lock has one entry for the SDK and one for each chip's device wheel. So it grows as archs
//! are added, and one install serves every selection.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fatship_gpu::{Arch, Catalog, Version, join};
use fatship_packaging::Digest;
use fatship_packaging::build::devices;

use super::environments::{COMPLETE, Environments};
use super::lock::{self, Environment, Package};
use super::pip::{self, Pip};
use super::{conda, discover};
use crate::matrix::Wheels;
use crate::tool::Tool;
use crate::{files, ui};

/// Names the index, in place of the matrix's.
const INDEX: &str = "FATSHIP_ROCM_INDEX";
/// `rocm` itself comes as an sdist, which this builds.
const BUILDER: &str = "setuptools";
const DEVICE: &str = "rocm_sdk_device_";

/// The wheels of one version, for some chips.
pub struct Sdk<'a> {
    wheels: &'a Wheels,
    environments: &'a Environments,
    chips: BTreeSet<Arch>,
}

impl<'a> Sdk<'a> {
    pub fn new(
        wheels: &'a Wheels,
        archs: &[Arch],
        catalog: &Catalog,
        environments: &'a Environments,
    ) -> Self {
        let chips = devices(archs, catalog).iter().map(Arch::base).collect();
        Self { wheels, environments, chips }
    }

    fn name(&self) -> String {
        format!("rocm-{}", self.wheels.version)
    }

    fn name_for(&self, chip: &Arch) -> String {
        format!("{}-{chip}", self.name())
    }

    /// The names of its entries in the lock, the SDK's first.
    fn names(&self) -> impl Iterator<Item = String> {
        [self.name()].into_iter().chain(self.chips.iter().map(|chip| self.name_for(chip)))
    }

    fn locked(&self) -> Option<Vec<Environment>> {
        self.names().map(|name| self.environments.entry(&name)).collect()
    }

    /// The folder of the locked build, if it is installed for every chip.
    pub fn installed(&self) -> Option<PathBuf> {
        let entries = self.locked()?;
        let (sdk, devices) = entries.split_first()?;
        let venv = files::toolchains_dir().ok()?.join(sdk.folder());
        (venv.join(COMPLETE).exists() && devices.iter().all(|device| has(&venv, device)))
            .then_some(venv)
    }

    pub fn may_install(&self) -> Result<()> {
        // Under --locked, the error is to name an entry that the lock lacks.
        let unlocked = self.names().find(|name| self.environments.entry(name).is_none());
        let for_chips = || format!("{} for {}", self.name(), join(&self.chips));
        self.environments.allows(unlocked.is_none(), &unlocked.unwrap_or_else(for_chips))?;
        let stored = |package: &Package| stored(package).is_ok_and(|file| file.is_file());
        match self.locked() {
            Some(entries) if entries.iter().flat_map(|e| &e.packages).all(stored) => Ok(()),
            _ => self.index().map(drop),
        }
    }

    /// The index as a URL. There is no default, since on pip's own `rocm` is not this SDK.
    fn index(&self) -> Result<String> {
        let index = match std::env::var(INDEX).ok().filter(|index| !index.is_empty()) {
            Some(index) => index,
            None => self.wheels.index.clone().with_context(|| {
                format!("{} has no index: set {INDEX}, or `wheels.index`", self.name())
            })?,
        };
        if index.contains("://") {
            return Ok(index);
        }
        let dir = dunce::canonicalize(&index).ok().filter(|dir| dir.is_dir());
        let url = dir.and_then(|dir| reqwest::Url::from_directory_path(dir).ok());
        Ok(url.with_context(|| format!("the index {index} is neither a URL nor a folder"))?.into())
    }

    /// Locks what is not locked, or with `update`, all of it afresh. The SDK's entry comes first.
    pub fn pin(&self, update: bool) -> Result<Vec<Environment>> {
        if let Some(entries) = self.locked().filter(|_| !update) {
            return Ok(entries);
        }
        let known = |name: &str| self.environments.entry(name).filter(|_| !update);
        // Device wheels are of use only with the very version that they were made with.
        let sdk = known(&self.name());
        let kept = |chip: &Arch| known(&self.name_for(chip)).filter(|_| sdk.is_some());
        let new: Vec<&Arch> = self.chips.iter().filter(|chip| kept(chip).is_none()).collect();
        ui::step("Locking", format_args!("{} for {} in {}", self.name(), join(&new), lock::NAME));
        let found = self.download(sdk.as_ref(), &new);
        let mut found = found.with_context(|| format!("cannot get {}", self.name()))?;

        let host = conda::host()?.to_string();
        let entry = |name, packages| Environment { name, host: host.clone(), packages };
        let mut entries = Vec::new();
        for chip in &self.chips {
            let is_its = |package: &mut Package| {
                let name = pip::parse(&package.file).map(|(name, _)| name).unwrap_or_default();
                name.strip_prefix(DEVICE).and_then(|rest| rest.split('_').next())
                    == Some(&chip.to_string())
            };
            let fresh = entry(self.name_for(chip), found.extract_if(.., is_its).collect());
            // pip passes over an unknown extra. The compiler alone may be all that is needed.
            if fresh.packages.is_empty() && new.contains(&chip) {
                let name = self.name();
                ui::warn(format_args!("the index has no device wheel of {name} for {chip}"));
            }
            entries.push(kept(chip).unwrap_or(fresh));
        }
        // Other chips' entries are of the old version, once the SDK's entry is replaced.
        let (is_replaced, start) = (sdk.is_none(), format!("{}-", self.name()));
        let is_chip =
            |name: &str| name.strip_prefix(&start).is_some_and(|rest| rest.parse::<Arch>().is_ok());
        entries.insert(0, sdk.unwrap_or_else(|| entry(self.name(), found)));
        self.environments.record(&entries, |name| is_replaced && is_chip(name))?;
        Ok(entries)
    }

    /// Has pip resolve the SDK with these chips, and stores and describes the files.
    fn download(&self, locked: Option<&Environment>, chips: &[&Arch]) -> Result<Vec<Package>> {
        let (index, pip, work) = (self.index()?, Pip::find()?, work_dir()?);
        let asked = &self.wheels.version;
        let is_series = asked.parse::<Version>().is_ok() && asked.split('.').count() < 3;
        let mut version = if is_series { format!("{asked}.*") } else { asked.clone() };
        for package in locked.iter().flat_map(|entry| &entry.packages) {
            if let Some((_, exact)) = pip::parse(&package.file).filter(|(name, _)| name == "rocm") {
                exact.clone_into(&mut version);
            }
            // If this fails, pip only downloads the file again.
            let _ = std::fs::hard_link(stored(package)?, work.path().join(&package.file));
        }
        let extras: String = chips.iter().map(|chip| format!(",device-{chip}")).collect();
        let requirements = [format!("rocm[libraries,devel{extras}]=={version}"), BUILDER.into()];
        pip.download(&index, &requirements, work.path())?;
        files::children(work.path()).iter().map(|file| store(file)).collect()
    }

    /// The folder of the locked build, after locking and installing it as needed.
    pub fn install(&self) -> Result<PathBuf> {
        self.may_install()?;
        let entries = self.pin(false)?;
        let (sdk, devices) = entries.split_first().context("nothing was locked")?;
        let root = files::toolchains_dir()?;
        let venv = root.join(sdk.folder());
        let _guard = files::lock(&root.join(format!("{}.lock", sdk.folder())), &sdk.name)?;
        let fresh = !venv.join(COMPLETE).exists();
        let devices: Vec<_> = devices.iter().filter(|entry| fresh || !has(&venv, entry)).collect();
        let entries = fresh.then_some(sdk).into_iter().chain(devices.iter().copied());
        let packages: Vec<&Package> = entries.flat_map(|entry| &entry.packages).collect();
        if fresh || !packages.is_empty() {
            let megabytes = packages.iter().map(|package| package.size).sum::<u64>() / 1_000_000;
            let (name, chips, dir) = (&sdk.name, join(&self.chips), venv.display());
            ui::step("Installing", format_args!("{name} for {chips} ({megabytes} MB) into {dir}"));
            self.add(packages, &venv, fresh).with_context(|| format!("cannot install {name}"))?;
        }
        for device in devices {
            files::write(&marker(&venv, device), device.folder().as_bytes())?;
        }
        files::write(&venv.join(COMPLETE), b"")?;
        Ok(venv)
    }

    fn add(&self, packages: Vec<&Package>, venv: &Path, fresh: bool) -> Result<()> {
        let pip = Pip::find()?;
        if fresh {
            // Scripts have their folder written into them, so it cannot be made aside and moved.
            if venv.exists() {
                fs_err::remove_dir_all(venv)?;
            }
            pip.create(venv)?;
        }
        let builds = |package: &&Package| pip::parse(&package.file).is_some_and(|p| p.0 == BUILDER);
        let (builder, rest): (Vec<_>, Vec<_>) = packages.into_iter().partition(builds);
        for step in [builder, rest].iter().filter(|step| !step.is_empty()) {
            pip.install(&self.fetch(&pip, step, venv)?, venv)?;
        }
        // This unpacks the headers and links, and adds those of new device wheels.
        let program = discover::rocm_sdk_in(venv).context("its wheels have no rocm-sdk")?;
        Tool::new(program).arg("init").read().map(drop)
    }

    /// The packages' files, each checked against its hash, and downloaded if need be.
    fn fetch(&self, pip: &Pip, packages: &[&Package], venv: &Path) -> Result<Vec<PathBuf>> {
        let is_whole = |package: &&Package| {
            stored(package).is_ok_and(|file| Digest::of_file(&file).ok() == Some(package.sha256))
        };
        let absent: Vec<&Package> = packages.iter().copied().filter(|p| !is_whole(p)).collect();
        if !absent.is_empty() {
            let work = work_dir()?;
            let (pins, got) = (work.path().join("pins.txt"), work.path().join("got"));
            let pin = |package: &&Package| {
                let (name, version) = identify(package)?;
                Ok(format!("{name}=={version} --hash=sha256:{}\n", package.sha256))
            };
            fs_err::write(&pins, absent.iter().map(pin).collect::<Result<String>>()?)?;
            pip.download_pinned(&self.index()?, &pins, venv, &got)?;
            files::children(&got).iter().try_for_each(|file| store(file).map(drop))?;
        }
        if let Some(package) = absent.into_iter().find(|package| !is_whole(package)) {
            bail!("the index has no {} with the locked hash", package.file);
        }
        packages.iter().map(|package| stored(package)).collect()
    }
}

/// Written after a device wheel is installed, with its hash.
fn marker(venv: &Path, device: &Environment) -> PathBuf {
    venv.join(format!(".fatship-{}", device.name))
}

fn has(venv: &Path, device: &Environment) -> bool {
    std::fs::read_to_string(marker(venv, device)).is_ok_and(|text| text == device.folder())
}

fn identify(package: &Package) -> Result<(String, &str)> {
    pip::parse(&package.file).with_context(|| {
        format!("`{}` is not a wheel or sdist; run `fatship lock --update`", package.file)
    })
}

/// Where a downloaded file is kept.
fn stored(package: &Package) -> Result<PathBuf> {
    identify(package)?;
    Ok(files::toolchains_dir()?.join("wheels").join(package.sha256.short()).join(&package.file))
}

fn store(file: &Path) -> Result<Package> {
    let (sha256, size) = (Digest::of_file(file)?, fs_err::metadata(file)?.len());
    let package = Package { file: files::name_of(file), sha256, size };
    let place = stored(&package)?;
    fs_err::create_dir_all(place.with_file_name(""))?;
    fs_err::rename(file, place)?;
    Ok(package)
}

/// Beside the stored files, so that they can be moved and linked.
fn work_dir() -> Result<tempfile::TempDir> {
    let dir = files::toolchains_dir()?.join("wheels");
    fs_err::create_dir_all(&dir)?;
    Ok(tempfile::tempdir_in(dir)?)
}
