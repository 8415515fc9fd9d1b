//! Gives a release what the matrix has under `installer`.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use fatship_feed_gen::release::{Draft, Outbox, Site};
use fatship_feed_gen::{Feed, Installer, channel};
use fatship_gpu::Platform;
use fatship_packaging::text;

use crate::installer::scripts;
use crate::installer::updater::{Source, source_hash};
use crate::matrix::Matrix;
use crate::matrix::installer::Scripts;
use crate::term::{self, Problem};
use crate::toolchain::install::Network;

/// What building an updater takes.
pub struct Updaters<'a> {
    pub network: Network,
    /// The folder of the lock file.
    pub lock_dir: &'a Path,
    /// A folder that lasts until the release is staged.
    pub scratch: &'a Path,
    /// Whether a published updater is replaced if fatship's source has changed.
    pub may_replace: bool,
}

/// Refuses what can be known to fail before anything is built.
pub fn check(matrix: &Matrix, site: &Site) -> Result<()> {
    let Some(scripts) = &matrix.installer.scripts else { return Ok(()) };
    for (_, file) in scripts.updaters.iter().filter(|(_, file)| !file.value.is_file()) {
        let problem = Problem::new(format!("{} is not a file", file.value.display()))
            .help("name a fatship-update for that platform, or leave this out to have one built");
        matrix.check(vec![problem.at(file.span.clone())])?;
    }
    for script in [Installer::SHELL_SCRIPT, Installer::POWERSHELL_SCRIPT] {
        let store = site.store();
        let is_ours = |old: &str| old.contains(Installer::MARK);
        if store.has(script)? && !text::is_replaceable(&store.local(script)?, is_ours) {
            let path = site.path(script);
            let problem =
                Problem::new(format!("{} is not fatship's, and would be replaced", path.display()));
            return Err(problem.help("move it away, or remove `installer.url`").into());
        }
    }
    Ok(())
}

/// Gives an installer that came from another channel of the place the address of the draft's.
pub fn move_to(draft: &mut Draft, from_apart: Option<&str>, apart: Option<&str>) {
    let Some(mut installer) = draft.installer().cloned() else { return };
    let top = from_apart.and_then(|from| channel::top_address(&installer.url, from));
    installer.url = address(top.as_ref().unwrap_or(&installer.url), apart);
    draft.set_installer(Some(installer));
}

fn address(top: &str, apart: Option<&str>) -> String {
    apart.map_or(top.to_owned(), |channel| channel::address_apart(top, channel))
}

/// Makes the draft say what the matrix says, and builds each updater that it then lacks.
pub fn apply(
    matrix: &Matrix,
    draft: &mut Draft,
    apart: Option<&str>,
    updaters: &Updaters,
) -> Result<()> {
    if matrix.product.name != draft.product() {
        return Ok(());
    }
    let entries = draft.entries();
    for backend in &matrix.installer.fallback {
        if entries.iter().all(|entry| entry.backend != *backend) {
            term::warn(format_args!(
                "`installer.fallback` lists {backend}, and the feed has no such package"
            ));
        }
    }
    draft.set_fallback(&matrix.installer.fallback);

    let Some(scripts) = &matrix.installer.scripts else {
        if draft.installer().is_some() {
            term::warn("the matrix has no `installer.url`, so the feed loses its installer");
        }
        draft.set_installer(None);
        return Ok(());
    };
    if scripts.url.starts_with("http:") && !is_loopback(&scripts.url) {
        term::warn("`installer.url` is not https, so anyone on the way could change the scripts");
    }
    let mut installer = Installer::new(&scripts.command, &address(&scripts.url, apart));
    let mut platforms: BTreeSet<Platform> = entries.iter().map(|entry| entry.platform).collect();
    // Those who have the command still update it while their platform has no package.
    if let Some(old) = draft.installer() {
        platforms.extend(Platform::ALL.iter().filter(|platform| old.updater(**platform).is_some()));
    }
    for platform in platforms {
        match updater_for(platform, scripts, draft, updaters)? {
            Some(file) => {
                installer.updaters.insert(platform.to_string(), file);
            }
            None => term::warn(format_args!(
                "the installer leaves out {platform}, whose updater this host cannot build; name one under `installer.updater`"
            )),
        }
    }
    draft.set_installer(Some(installer));
    Ok(())
}

fn is_loopback(url: &str) -> bool {
    url::Url::parse(url)
        .is_ok_and(|url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")))
}

fn updater_for(
    platform: Platform,
    scripts: &Scripts,
    draft: &mut Draft,
    updaters: &Updaters,
) -> Result<Option<fatship_feed_gen::UpdaterFile>> {
    if let Some((_, file)) = scripts.updaters.iter().find(|(own, _)| *own == platform) {
        return Ok(Some(draft.add_updater(platform, &file.value, None)?));
    }
    let published = draft.installer().and_then(|old| old.updater(platform)).cloned();
    if published
        .as_ref()
        .is_some_and(|old| !updaters.may_replace || old.source == Some(source_hash()))
    {
        return Ok(published);
    }
    let source = Source::unpack()?;
    if !source.builds_for(platform)? {
        return Ok(published);
    }
    let program = source.build(platform, updaters.lock_dir, updaters.network, updaters.scratch)?;
    Ok(Some(draft.add_updater(platform, &program, Some(source_hash()))?))
}

/// Adds the scripts, which are made from the feed alone.
pub fn write_scripts(feed: &Feed, outbox: &Outbox) -> Result<()> {
    let Some(installer) = &feed.installer else { return Ok(()) };
    for (name, text) in scripts::render(feed, installer) {
        outbox.write(name, text.as_bytes())?;
    }
    let lines = scripts::lines(feed).into_iter().flat_map(|lines| [lines.shell, lines.powershell]);
    for line in lines.flatten() {
        term::step("Installer", line);
    }
    Ok(())
}
