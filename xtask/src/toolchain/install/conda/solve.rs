//! Chooses the packages for a request, with rattler.

use anyhow::{Context, Result};
use fatship_packaging::Digest;
use rattler_conda_types::{
    Channel, GenericVirtualPackage, MatchSpec, ParseStrictness, RepoDataRecord, Subdir,
};
use rattler_repodata_gateway::Gateway;
use rattler_solve::{SolverImpl, SolverTask, resolvo};

use super::channel;
use crate::cache::ToolchainsLayout;
use crate::term;
use crate::toolchain::install::lock::Package;
use crate::toolchain::install::request::Request;
use crate::util::http;

/// The newest packages that meet the specs on the request's kind of host.
pub fn solve(request: &Request) -> Result<Vec<Package>> {
    let required = parse(&request.specs)?;
    let all = [required.clone(), parse(&request.optional)?].concat();
    let constraints = parse(&request.constraints)?;
    let subdir =
        if request.for_windows { Subdir::Win64 } else { channel::subdir(request.host)?.parse()? };

    let index = ToolchainsLayout::find()?.conda_index();
    let gateway = Gateway::builder().with_client(client()?).with_cache_dir(index).finish();
    let channel = Channel::from_url(channel::address()?);
    let query = gateway.query([channel], [subdir, Subdir::NoArch], all.clone()).recursive(true);
    let found = tokio::runtime::Runtime::new()?.block_on(query.into_future())?;

    let system = system(subdir)?;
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
            let solution = solve(required)?;
            let missing = request.optional.join(", ");
            term::warn(format_args!("the channel has no {missing}, so {} lacks it", request.name));
            solution
        }
        solution => solution?,
    };
    let mut packages = solution.records.into_iter().map(locked).collect::<Result<Vec<_>>>()?;
    packages.sort_by(|a, b| a.file.cmp(&b.file));
    Ok(packages)
}

fn parse(specs: &[String]) -> Result<Vec<MatchSpec>> {
    specs.iter().map(|spec| Ok(MatchSpec::from_str(spec, ParseStrictness::Lenient)?)).collect()
}

/// What the lock says of a package.
fn locked(record: RepoDataRecord) -> Result<Package> {
    let file = format!("{}/{}", record.package_record.subdir, record.identifier);
    let sha256 = record.package_record.sha256.with_context(|| format!("{file} has no hash"))?;
    let size = record.package_record.size.unwrap_or(0);
    Ok(Package { file, sha256: Digest(sha256.into()), size })
}

fn client() -> Result<reqwest::Client> {
    // This fails only when an earlier call has installed it.
    let _ = http::tls_provider().install_default();
    let builder = reqwest::Client::builder()
        .user_agent(http::USER_AGENT)
        .connect_timeout(http::CONNECT_TIMEOUT)
        .read_timeout(http::READ_TIMEOUT);
    Ok(builder.build()?)
}

/// The oldest system that a lock must serve. This machine's own would not suit every user.
fn system(subdir: Subdir) -> Result<Vec<GenericVirtualPackage>> {
    let facts: &[(&str, &str)] = if subdir.is_windows() {
        &[("__win", "10")]
    } else if subdir.is_osx() {
        &[("__unix", "0"), ("__osx", "11.0")]
    } else {
        &[("__unix", "0"), ("__linux", "4.18"), ("__glibc", "2.28")]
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
