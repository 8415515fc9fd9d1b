//! The conda client: solves and installs with rattler. Nothing else here is async.

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context, Result};
use fatship_packaging::Digest;
use indicatif::ProgressBar;
use rattler::install::{Installer, Reporter, Transaction};
use rattler::package_cache::PackageCache;
use rattler_conda_types::package::DistArchiveIdentifier;
use rattler_conda_types::{
    Channel, ChannelConfig, GenericVirtualPackage, MatchSpec, PackageRecord, ParseStrictness,
    PrefixRecord, RepoDataRecord, Subdir, VersionWithSource,
};
use rattler_repodata_gateway::Gateway;
use rattler_solve::{SolverImpl, SolverTask, resolvo};

use super::environments::Request;
use super::lock::Package;
use crate::ui;

/// Names a mirror of conda-forge, as a URL or a folder.
const MIRROR: &str = "FATSHIP_CONDA_MIRROR";

pub fn host() -> Result<Subdir> {
    Subdir::current().context("conda-forge has no packages for this kind of host")
}

fn subdir(request: &Request) -> Result<Subdir> {
    if request.for_windows { Ok(Subdir::Win64) } else { host() }
}

/// The newest packages that meet the specs on this kind of host.
pub fn solve(request: &Request, root: &Path) -> Result<Vec<Package>> {
    let parse = |specs: &[String]| {
        let specs = specs.iter().map(|spec| MatchSpec::from_str(spec, ParseStrictness::Lenient));
        specs.collect::<Result<Vec<_>, _>>()
    };
    let (specs, constraints) = (parse(&request.specs)?, parse(&request.constraints)?);
    let all = [specs.clone(), parse(&request.optional)?].concat();
    let gateway =
        Gateway::builder().with_client(client()?).with_cache_dir(root.join("index")).finish();
    let query = gateway
        .query([channel()?], [subdir(request)?, Subdir::NoArch], all.clone())
        .recursive(true);
    let found = tokio::runtime::Runtime::new()?.block_on(query.into_future())?;
    let system = system(if request.for_windows { "windows" } else { std::env::consts::OS })?;
    let solve = |specs| {
        resolvo::Solver.solve(SolverTask {
            specs,
            constraints: constraints.clone(),
            virtual_packages: system.clone(),
            ..SolverTask::from_iter(&found.repodata)
        })
    };
    let solution = match solve(all) {
        Err(_) if !request.optional.is_empty() => {
            let solution = solve(specs)?;
            let missing = request.optional.join(", ");
            ui::warn(format_args!("the channel has no {missing}, so {} lacks it", request.name));
            solution
        }
        solution => solution?,
    };

    let package = |record: RepoDataRecord| {
        let file = format!("{}/{}", record.package_record.subdir, record.identifier);
        let sha256 = record.package_record.sha256.with_context(|| format!("{file} has no hash"))?;
        Ok(Package {
            file,
            sha256: Digest(sha256.into()),
            size: record.package_record.size.unwrap_or(0),
        })
    };
    let mut packages = solution.records.into_iter().map(package).collect::<Result<Vec<_>>>()?;
    packages.sort_by(|a, b| a.file.cmp(&b.file));
    Ok(packages)
}

/// Downloads the packages, checks their hashes and links them into `prefix`. Their scripts are not run.
pub fn install(request: &Request, packages: &[Package], prefix: &Path, root: &Path) -> Result<()> {
    let channel = channel()?;
    let record = |package: &Package| {
        record(package, &channel)
            .with_context(|| format!("the lock file's `{}` is not a conda package", package.file))
    };
    let records = packages.iter().map(record).collect::<Result<Vec<_>>>()?;
    let bar = ui::bar(
        "Downloading",
        packages.iter().map(|package| package.size).sum(),
        "{bytes}/{total_bytes}",
    );
    let installer = Installer::new()
        .with_target_platform(subdir(request)?)
        .with_download_client(client()?)
        .with_package_cache(PackageCache::new(root.join("packages")))
        .with_execute_link_scripts(false)
        .with_reporter(Progress { bar, done: Mutex::default() });
    tokio::runtime::Runtime::new()?.block_on(installer.install(prefix, records))?;
    Ok(())
}

fn record(package: &Package, channel: &Channel) -> Option<RepoDataRecord> {
    let (subdir, file) =
        package.file.split_once('/').filter(|(_, file)| !file.contains(['/', '\\', ':']))?;
    let identifier: DistArchiveIdentifier = file.parse().ok()?;
    let id = &identifier.identifier;
    let version: VersionWithSource = id.version.parse().ok()?;
    let mut package_record =
        PackageRecord::new(id.name.parse().ok()?, version, id.build_string.parse().ok()?);
    package_record.subdir = subdir.to_owned();
    package_record.sha256 = Some(package.sha256.0.into());
    package_record.size = Some(package.size);
    let url = channel.platform_url(subdir.parse().ok()?).join(file).ok()?;
    Some(RepoDataRecord { package_record, identifier, url, channel: None })
}

fn channel() -> Result<Channel> {
    let name = std::env::var(MIRROR).ok().filter(|name| !name.is_empty());
    let config = ChannelConfig::default_with_root_dir(std::env::current_dir()?);
    Channel::from_str(name.as_deref().unwrap_or("conda-forge"), &config)
        .with_context(|| format!("{MIRROR} is not a URL or folder"))
}

pub fn client() -> Result<reqwest::Client> {
    // Fails only when an earlier call has installed it.
    let _ = fatship_updater::tls_provider().install_default();
    let builder =
        reqwest::Client::builder().user_agent(concat!("fatship/", env!("CARGO_PKG_VERSION")));
    Ok(builder
        .connect_timeout(Duration::from_secs(20))
        .read_timeout(Duration::from_secs(60))
        .build()?)
}

/// The oldest system that a lock must serve, and not this one, so that the lock suits every user.
fn system(os: &str) -> Result<Vec<GenericVirtualPackage>> {
    let facts: &[(&str, &str)] = match os {
        "windows" => &[("__win", "10")],
        "macos" => &[("__unix", "0"), ("__osx", "11.0")],
        _ => &[("__unix", "0"), ("__linux", "4.18"), ("__glibc", "2.28")],
    };
    let package = |(name, version): &(&str, &str)| {
        Ok(GenericVirtualPackage {
            name: name.parse()?,
            version: version.parse()?,
            build_string: "0".parse()?,
        })
    };
    facts.iter().map(package).collect()
}

/// One bar for all downloads.
struct Progress {
    bar: ProgressBar,
    /// Bytes so far, by operation.
    done: Mutex<std::collections::HashMap<usize, u64>>,
}

impl Reporter for Progress {
    fn on_download_progress(&self, operation: usize, bytes: u64, _total: Option<u64>) {
        if let Ok(mut done) = self.done.lock() {
            done.insert(operation, bytes);
            self.bar.set_position(done.values().sum());
        }
    }

    fn on_populate_cache_start(&self, operation: usize, _: &RepoDataRecord) -> usize {
        operation
    }

    fn on_download_start(&self, operation: usize) -> usize {
        operation
    }

    fn on_link_start(&self, operation: usize, record: &RepoDataRecord) -> usize {
        self.bar.set_message(record.package_record.name.as_source().to_owned());
        operation
    }

    fn on_validate_start(&self, operation: usize) -> usize {
        operation
    }

    fn on_unlink_start(&self, operation: usize, _: &PrefixRecord) -> usize {
        operation
    }

    fn on_post_link_start(&self, _: &str, _: &str) -> usize {
        0
    }

    fn on_pre_unlink_start(&self, _: &str, _: &str) -> usize {
        0
    }

    fn on_transaction_start(&self, _: &Transaction<PrefixRecord, RepoDataRecord>) {}
    fn on_transaction_operation_start(&self, _: usize) {}
    fn on_validate_complete(&self, _: usize) {}
    fn on_download_completed(&self, _: usize) {}
    fn on_populate_cache_complete(&self, _: usize) {}
    fn on_unlink_complete(&self, _: usize) {}
    fn on_link_complete(&self, _: usize) {}
    fn on_transaction_operation_complete(&self, _: usize) {}
    fn on_transaction_complete(&self) {}
    fn on_post_link_complete(&self, _: usize, _: bool) {}
    fn on_pre_unlink_complete(&self, _: usize, _: bool) {}
}
