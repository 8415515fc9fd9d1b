//! The smoke test: unpacks an archive and runs its engine's selftest in a clean environment.

mod bench;
mod cpu_device;
mod driver;
mod driver_names;
mod driver_settings;
mod emulator;
mod figures;
mod group;
mod process;
mod record;
mod runner;
mod selftest;
mod test_device;
mod vulkan;
mod wine;

use std::path::Path;
use std::time::Duration;

pub use bench::{Bench, Timing, time};
pub use cpu_device::CpuDevice;
pub use emulator::{Emulator, Sysroot};
pub use figures::{Figure, FigureRule};
pub use record::{Evidence, Record, Runtime};
pub use selftest::Check;
pub use test_device::TestDevice;
pub use vulkan::VulkanChoice;
pub use wine::Wine;

use crate::{Digest, Manifest, Package, Result};
use runner::SmokeTest;

/// The folder that a package is unpacked into. Its name has spaces and non-ASCII letters, so that
/// every smoke test shows that the engine copes with them.
const FOLDER: &str = "smoke test 测试 é";

/// Unpacks the archive under `scratch`, and runs its smoke test on `test_device`.
///
/// A wrong result, a crash and a hang are in the record; an error means a damaged archive.
pub fn run(
    archive: &Path,
    test_device: &TestDevice,
    scratch: &Path,
    limit: Duration,
) -> Result<Record> {
    run_with(archive, test_device, None, scratch, limit)
}

/// Like [`run`]. At [`TestDevice::Cpu`], a SYCL engine's own smoke command gets `cpu_device`, and so
/// does a CUDA or Vulkan engine that does not start without a driver.
pub fn run_with(
    archive: &Path,
    test_device: &TestDevice,
    cpu_device: Option<&CpuDevice>,
    scratch: &Path,
    limit: Duration,
) -> Result<Record> {
    run_archive(archive, test_device, Extras { cpu_device, ..Extras::default() }, scratch, limit)
}

/// Like [`run_with`], under an emulator. The record names it, and the evidence is never `verified`.
///
/// `test_device` is what the engine finds inside the emulator, which may be an emulated GPU.
pub fn run_under(
    archive: &Path,
    test_device: &TestDevice,
    emulator: &Emulator,
    cpu_device: Option<&CpuDevice>,
    scratch: &Path,
    limit: Duration,
) -> Result<Record> {
    run_archive(
        archive,
        test_device,
        Extras { cpu_device, emulator: Some(emulator), vulkan: None },
        scratch,
        limit,
    )
}

/// What a test runs on that a [`TestDevice`] does not describe.
#[derive(Clone, Copy, Default)]
struct Extras<'a> {
    cpu_device: Option<&'a CpuDevice>,
    emulator: Option<&'a Emulator>,
    vulkan: Option<&'a VulkanChoice>,
}

fn run_archive(
    archive: &Path,
    test_device: &TestDevice,
    extras: Extras,
    scratch: &Path,
    limit: Duration,
) -> Result<Record> {
    let mut package = Package::open(archive)?;
    let home = tempfile::tempdir_in(scratch)?;
    let dir = home.path().join(FOLDER);
    package.unpack(&dir)?;
    let archive_sha256 = Digest::of_file(archive)?;
    let engine_home = tempfile::tempdir_in(home.path())?;
    let test = SmokeTest {
        manifest: package.manifest(),
        dir: &dir,
        test_device,
        extras,
        limit,
        home: engine_home.path(),
    };
    Ok(test.run(archive_sha256)?.record)
}

/// Runs a package that is unpacked in `dir`, from the archive with this hash.
pub fn run_unpacked(
    manifest: &Manifest,
    dir: &Path,
    archive_sha256: Digest,
    test_device: &TestDevice,
    limit: Duration,
) -> Result<Record> {
    let home = home_beside(dir)?;
    Ok(examine(manifest, dir, archive_sha256, test_device, limit, home.path())?.record)
}

/// An empty folder for the engine in `dir` to write in.
fn home_beside(dir: &Path) -> std::io::Result<tempfile::TempDir> {
    // The driver's links go into the home, and the loader's search path cannot hold a path with
    // its own separator.
    let beside = std::path::absolute(dir.parent().unwrap_or(dir))?;
    let place = if std::env::join_paths([&beside]).is_ok() { beside } else { std::env::temp_dir() };
    crate::atomic::temporary_folder(&place)
}

/// The detailed result of a smoke test.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SmokeResult {
    /// The verdict, as it is stored beside the archive.
    pub record: Record,
    /// The record's summary, without the evidence.
    pub outcome: String,
    /// Each of the selftest's checks.
    pub checks: Vec<Check>,
    /// What the engine logged.
    pub log: String,
}

/// Like [`run_unpacked`], with the details. `home` is an empty folder for the engine to write in.
pub fn examine(
    manifest: &Manifest,
    dir: &Path,
    archive_sha256: Digest,
    test_device: &TestDevice,
    limit: Duration,
    home: &Path,
) -> Result<SmokeResult> {
    SmokeTest { manifest, dir, test_device, extras: Extras::default(), limit, home }
        .run(archive_sha256)
}

/// The former name of [`TestDevice`].
#[deprecated(note = "renamed to `TestDevice`")]
pub type Venue = TestDevice;

/// The former name of [`SmokeResult`].
#[deprecated(note = "renamed to `SmokeResult`")]
pub type Examined = SmokeResult;

/// The former name of [`FigureRule`].
#[deprecated(note = "renamed to `FigureRule`")]
pub type Reading = FigureRule;
