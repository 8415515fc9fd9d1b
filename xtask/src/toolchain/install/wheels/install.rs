//! Installs the locked wheels of an SDK, and later adds those of more chips to the same folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use fatship_gpu::{Os, Platform, join};
use fatship_packaging::Digest;

use super::index::{Index, WheelName};
use super::release::Wanted;
use super::sdk::Sdk;
use super::{store, unpack};
use crate::cache::ToolchainsLayout;
use crate::term;
use crate::toolchain::install::environments::COMPLETE;
use crate::toolchain::install::lock::{self, Environment, Package};
use crate::toolchain::rocm_layout;
use crate::util::files;

/// The longest path that ROCm's libraries can open on Windows.
const MAX_WINDOWS_PATH: usize = 259;

/// The folder of each platform's wheels.
pub type Installed = BTreeMap<Platform, PathBuf>;

impl Sdk<'_> {
    /// The locked build, if it is installed for every platform and chip.
    pub fn installed(&self) -> Option<Installed> {
        let installed = |&platform: &Platform| {
            let (sdk, devices) = self.locked(platform)?;
            let dir = folder(&sdk, platform).ok()?;
            let is_whole = dir.join(COMPLETE).exists()
                && devices.iter().all(|device| is_device_installed(&dir, device));
            is_whole.then_some((platform, dir))
        };
        self.chips.keys().map(installed).collect()
    }

    pub fn may_install(&self) -> Result<()> {
        // Under --locked, the error is to name an entry that the lock lacks.
        let unlocked = self.names().find(|name| self.environments.entry(name).is_none());
        self.environments.allows(unlocked.is_none(), &unlocked.unwrap_or_else(|| self.describe()))
    }

    /// The locked build, after locking and installing it as needed.
    pub fn install(&self) -> Result<Installed> {
        if let Some(installed) = self.installed() {
            return Ok(installed);
        }
        if self.names().any(|name| self.environments.entry(&name).is_none()) {
            self.may_install()?;
        }
        self.pin(false).with_context(|| format!("cannot get {}", self.name))?;
        let mut installed = Installed::new();
        for &platform in self.chips.keys() {
            let dir = self
                .install_for(platform)
                .with_context(|| format!("cannot install {}", self.name))?;
            installed.insert(platform, dir);
        }
        Ok(installed)
    }

    fn install_for(&self, platform: Platform) -> Result<PathBuf> {
        let (sdk, devices) = self.locked(platform).context("nothing was locked")?;
        let dir = folder(&sdk, platform)?;
        let _guard = files::lock(&dir.with_extension("lock"), &sdk.name)?;
        let is_fresh = !dir.join(COMPLETE).exists();
        let devices: Vec<_> =
            devices.iter().filter(|entry| is_fresh || !is_device_installed(&dir, entry)).collect();
        let mut wheels = if is_fresh { wheels_of(&sdk) } else { Vec::new() };
        for device in &devices {
            wheels.extend(wheels_of(device));
        }
        let absent: Vec<&Package> =
            wheels.iter().copied().filter(|wheel| !store::has(wheel)).collect();
        if !absent.is_empty() {
            self.may_install()?;
        }
        if let Some(first) = wheels.first() {
            let version = store::name(first)?.version;
            let size = term::size(wheels.iter().map(|wheel| wheel.size).sum());
            let chips = join(&self.chips[&platform]);
            let chips = if chips.is_empty() { chips } else { format!(" and {chips}") };
            let place = dir.display();
            term::step(
                "Installing",
                format_args!("ROCm {version} for {platform}{chips} ({size}) into {place}"),
            );
            self.fetch(&absent)?;
            if is_fresh && dir.exists() {
                fs_err::remove_dir_all(&dir)?;
            }
            unpack_all(&wheels, &dir, platform)?;
        }
        fs_err::create_dir_all(&dir)?;
        for device in devices {
            files::write(&marker(&dir, device), b"")?;
        }
        files::write(&dir.join(COMPLETE), b"")?;
        for wheel in wheels {
            store::remove(wheel);
        }
        Ok(dir)
    }

    /// Downloads wheels, and checks each against the lock.
    fn fetch(&self, wheels: &[&Package]) -> Result<()> {
        let bar = term::download_bar(wheels.iter().map(|wheel| wheel.size).sum());
        for wheel in wheels {
            let name = store::name(wheel)?;
            let index = Index::new(self.indexes(&Wanted::Exact(name.version))?.remove(0));
            let link =
                index.wheels(&name.project)?.into_iter().find(|link| link.file == wheel.file);
            let Some(link) = link else {
                bail!("{index} no longer has {}; run `fatship lock --update`", wheel.file);
            };
            let found = store::download(&index, &link, &bar)?;
            if found.sha256 != wheel.sha256 {
                store::remove(&found);
                bail!("{} of {index} does not have the hash in {}", wheel.file, lock::NAME);
            }
        }
        Ok(())
    }
}

/// An entry's wheels, `devel` last. A lock may also list what pip needed to install them.
fn wheels_of(entry: &Environment) -> Vec<&Package> {
    let is_part = |package: &&Package| package.file.starts_with("rocm_sdk_");
    let is_devel = |package: &&Package| {
        WheelName::parse(&package.file).is_some_and(|name| name.project.ends_with("-devel"))
    };
    let mut wheels: Vec<&Package> = entry.packages.iter().filter(is_part).collect();
    wheels.sort_by_key(is_devel);
    wheels
}

fn unpack_all(wheels: &[&Package], dir: &Path, platform: Platform) -> Result<()> {
    fs_err::create_dir_all(dir)?;
    for wheel in wheels {
        let _bar = term::busy("Unpacking", &wheel.file);
        unpack::wheel(&store::path(wheel)?, dir)
            .with_context(|| format!("cannot unpack {}", wheel.file))?;
    }
    unpack::link_devices(dir)?;
    if !rocm_layout::root(dir).join("include/hip/hip_runtime.h").is_file() {
        bail!("its wheels are not laid out as TheRock's: they give no include/hip/hip_runtime.h");
    }
    match platform.os() {
        Os::Windows if cfg!(windows) => warn_of_long_paths(dir),
        Os::Windows => unpack::adapt_to_mingw(dir)?,
        _ => {}
    }
    Ok(())
}

fn warn_of_long_paths(dir: &Path) {
    let entries = walkdir::WalkDir::new(dir).into_iter().flatten();
    let longest = entries.map(|entry| entry.path().to_string_lossy().chars().count()).max();
    if let Some(longest) = longest.filter(|longest| *longest > MAX_WINDOWS_PATH) {
        term::warn(format_args!(
            "a path under {} has {longest} characters, and Windows' limit is {MAX_WINDOWS_PATH}; set FATSHIP_TOOLCHAINS to a short folder, such as C:\\fatship",
            dir.display()
        ));
    }
}

fn folder(sdk: &Environment, platform: Platform) -> Result<PathBuf> {
    Ok(ToolchainsLayout::find()?.root.join(folder_name(sdk, platform)))
}

/// A name that changes with any wheel. It is short, since hipBLASLt's own paths are close to Windows' limit.
fn folder_name(sdk: &Environment, platform: Platform) -> String {
    let hashes = join(wheels_of(sdk).into_iter().map(|wheel| wheel.sha256));
    format!("rocm-{}", Digest::of(format!("{platform} {hashes}").as_bytes()).short())
}

/// The file that is written once a chip's device wheel is installed.
fn marker(dir: &Path, device: &Environment) -> PathBuf {
    let hashes = join(device.packages.iter().map(|wheel| wheel.sha256));
    dir.join(format!(".fatship-{}", Digest::of(hashes.as_bytes()).short()))
}

fn is_device_installed(dir: &Path, device: &Environment) -> bool {
    marker(dir, device).exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hipblaslts_longest_path_fits_windows_limit_for_the_longest_user_name() {
        const BELOW_THE_WHEEL: usize = 142;
        let name = "rocm-10.2.0a20260930".to_owned();
        let sdk = Environment { name, host: "win-64".into(), packages: Vec::new() };
        let (user, folder) = ("u".repeat(20), folder_name(&sdk, Platform::WindowsX86_64));
        let start = format!(r"C:\Users\{user}\AppData\Local\fatship\toolchains\{folder}\");
        assert!(start.len() + r"_rocm_sdk_libraries\".len() + BELOW_THE_WHEEL <= MAX_WINDOWS_PATH);
    }
}
