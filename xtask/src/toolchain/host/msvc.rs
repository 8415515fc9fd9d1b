//! Visual Studio on a Windows host: the toolset that a GPU compiler can use, and its run-time DLLs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fatship_gpu::{Version, join};
use find_msvc_tools::{Env, EnvGetter};

use crate::term::Problem;
use crate::util::files;

/// The folder of each Visual Studio in the usual places, and of the one that has `cl`.
fn installs(cl: Option<&Path>) -> Vec<PathBuf> {
    let roots = ["ProgramFiles", "ProgramFiles(x86)"].into_iter().filter_map(std::env::var_os);
    let usual =
        roots.flat_map(|root| files::matching(root.as_ref(), "Microsoft Visual Studio/*/*"));
    let vc = cl.and_then(|cl| cl.ancestors().find(|dir| dir.ends_with("VC")));
    usual.flatten().chain(vc.and_then(Path::parent).map(Path::to_owned)).collect()
}

/// The folders in `folder` of each install that are named for a version, oldest first.
fn versions(installs: &[PathBuf], folder: &str) -> Vec<(Version, PathBuf)> {
    let folders = installs.iter().flat_map(|install| files::children(&install.join(folder)));
    let mut found: Vec<_> =
        folders.filter_map(|dir| Some((files::name_of(&dir).parse().ok()?, dir))).collect();
    found.sort();
    found
}

/// The newest toolset below a limit, by its folder's name.
fn toolset_below(installs: &[PathBuf], limit: &Version) -> Result<String, Problem> {
    let toolsets = versions(installs, "VC/Tools/MSVC");
    let fitting = toolsets.iter().rfind(|(version, _)| version < limit);
    fitting.map(|(_, dir)| files::name_of(dir)).ok_or_else(|| {
        let has = join(toolsets.iter().map(|(version, _)| version));
        Problem::new(format!("it needs an MSVC older than {limit}, and this PC has {has}")).help(
            "add an older MSVC toolset in the Visual Studio Installer, under Individual components",
        )
    })
}

/// This process's variables, as if outside a developer prompt and with one toolset asked for.
struct WithToolset(String);

impl EnvGetter for WithToolset {
    fn get_env(&self, name: &'static str) -> Option<Env> {
        match name {
            "VCToolsVersion" => Some(Env::Owned(self.0.clone().into())),
            "VCINSTALLDIR" | "VSTEL_MSBuildProjectFullPath" => None,
            _ => std::env::var_os(name).map(Env::Owned),
        }
    }
}

/// The toolset's folder that a `cl.exe` is in.
fn toolset_of(cl: &Path) -> Option<&Path> {
    cl.ancestors().find(|dir| dir.parent().is_some_and(|parent| parent.ends_with("MSVC")))
}

/// What a developer prompt for this `cl.exe` has. clang finds the toolset by `VCToolsInstallDir`.
pub fn variables(cl: &find_msvc_tools::Tool) -> Vec<(OsString, OsString)> {
    let toolset = toolset_of(cl.path()).map(|dir| ("VCToolsInstallDir".into(), dir.into()));
    cl.env().into_iter().cloned().chain(toolset).collect()
}

/// `cl.exe` with its variables: the default one, or the newest below `limit` if that is too new.
///
/// Returns `None` on other systems, and where there is no Visual Studio.
pub fn find(limit: Option<Version>) -> Result<Option<find_msvc_tools::Tool>> {
    let arch = std::env::consts::ARCH;
    if !cfg!(windows) {
        return Ok(None);
    }
    let Some(default) = find_msvc_tools::find_tool(arch, "cl.exe") else { return Ok(None) };
    let version = toolset_of(default.path()).and_then(|dir| files::name_of(dir).parse().ok());
    let Some(limit) = limit.filter(|limit| version.as_ref() >= Some(limit)) else {
        return Ok(Some(default));
    };
    let older = toolset_below(&installs(Some(default.path())), &limit)?;
    Ok(find_msvc_tools::find_tool_with_env(arch, "cl.exe", &WithToolset(older)))
}

/// The folders with the DLLs that Microsoft lets a program ship, such as `vcruntime140.dll`.
pub fn redistributables() -> Vec<PathBuf> {
    let cl = find(None).ok().flatten();
    newest_redistributables(&installs(cl.as_ref().map(|cl| cl.path())))
}

/// A newer runtime serves older code, and the reverse does not hold.
fn newest_redistributables(installs: &[PathBuf]) -> Vec<PathBuf> {
    let newest_first = versions(installs, "VC/Redist/MSVC").into_iter().rev();
    let mut folders = newest_first.flat_map(|(_, dir)| files::matching(&dir, "x64/Microsoft.VC*"));
    folders.find(|found| !found.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn visual_studios(folders: &[&str]) -> (tempfile::TempDir, Vec<PathBuf>) {
        let root = tempfile::tempdir().unwrap();
        for folder in folders {
            std::fs::create_dir_all(root.path().join(folder)).unwrap();
        }
        let installs = files::children(root.path());
        (root, installs)
    }

    #[test]
    fn a_gpu_compiler_gets_the_newest_msvc_that_it_can_use() {
        let (_root, installs) = visual_studios(&[
            "2022/VC/Tools/MSVC/14.44.35207",
            "18/VC/Tools/MSVC/14.50.35717",
            "18/VC/Tools/MSVC/14.51.36231",
        ]);
        let below = |limit: &str| toolset_below(&installs, &limit.parse().unwrap());
        assert_eq!(below("14.51").unwrap(), "14.50.35717");
        assert_eq!(below("14.50").unwrap(), "14.44.35207");
        let refusal = below("14.40").unwrap_err().message;
        assert!(refusal.contains("older than 14.40, and this PC has 14.44.35207"), "{refusal}");
    }

    #[test]
    fn the_visual_cpp_runtime_comes_from_the_newest_redistributable_folder() {
        let newest = "18/VC/Redist/MSVC/14.51.36231/x64/Microsoft.VC145.CRT";
        let (root, installs) = visual_studios(&[
            "2022/VC/Redist/MSVC/14.44.35112/x64/Microsoft.VC143.CRT",
            newest,
            "18/VC/Redist/MSVC/14.51.36231/debug_nonredist/x64/Microsoft.VC145.DebugCRT",
            "18/VC/Redist/MSVC/v145",
        ]);
        assert_eq!(newest_redistributables(&installs), [root.path().join(newest)]);
    }
}
