//! What cargo's JSON messages say of a build.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, BuildScript, Message, PackageId};

#[derive(Default)]
pub struct Messages {
    /// Whether anything was not up to date.
    pub has_compiled: bool,
    /// The built programs, by name.
    pub programs: BTreeMap<String, PathBuf>,
    /// Each file that other crates are compiled against, after the name of its crate.
    pub files: Vec<(String, PathBuf)>,
    /// The runs of build scripts. A crate's comes after those of its dependencies.
    pub scripts: Vec<ScriptRun>,
    /// The manifests of other people's crates that were built for the target, unlike macros.
    pub linked: BTreeSet<PathBuf>,
}

pub struct ScriptRun {
    /// The name of its crate.
    pub owner: String,
    pub out_dir: PathBuf,
    /// The folders that it has the linker search.
    pub link_folders: Vec<PathBuf>,
}

impl Messages {
    /// `for_target` is the folder that has what was built for the target.
    pub fn read(stdout: &[u8], for_target: &Path) -> Self {
        let mut messages = Self::default();
        for message in Message::parse_stream(stdout).map_while(Result::ok) {
            match message {
                Message::CompilerArtifact(artifact) => messages.add(artifact, for_target),
                Message::BuildScriptExecuted(script) => {
                    messages.scripts.push(ScriptRun::of(script))
                }
                Message::BuildFinished(end) => messages.has_compiled |= !end.success,
                _ => {}
            }
        }
        messages
    }

    fn add(&mut self, artifact: Artifact, for_target: &Path) {
        self.has_compiled |= !artifact.fresh;
        let owner = crate_name(&artifact.package_id);
        for file in artifact
            .filenames
            .iter()
            .filter(|file| matches!(file.extension(), Some("rlib" | "rmeta")))
        {
            self.files.push((owner.clone(), file.into()));
        }
        let is_own = artifact.package_id.repr.starts_with("path+");
        if !is_own && artifact.filenames.iter().any(|file| file.starts_with(for_target)) {
            self.linked.insert(artifact.manifest_path.into());
        }
        if let Some(program) = artifact.executable {
            self.programs.insert(artifact.target.name, program.into());
        }
    }
}

impl ScriptRun {
    fn of(script: BuildScript) -> Self {
        const KINDS: [&str; 5] = ["native=", "all=", "framework=", "dependency=", "crate="];
        let without_kind = |path: &str| {
            PathBuf::from(KINDS.iter().find_map(|kind| path.strip_prefix(kind)).unwrap_or(path))
        };
        Self {
            owner: crate_name(&script.package_id),
            out_dir: script.out_dir.into(),
            link_folders: script
                .linked_paths
                .iter()
                .map(|path| without_kind(path.as_str()))
                .collect(),
        }
    }
}

/// The name in `URL#name@version`. It is left out where it is the last part of the URL.
fn crate_name(id: &PackageId) -> String {
    let (url, fragment) = id.repr.rsplit_once('#').unwrap_or((&id.repr, ""));
    let name = match fragment.split_once('@') {
        Some((name, _)) => name,
        None => url.split('?').next().and_then(|url| url.rsplit('/').next()).unwrap_or_default(),
    };
    name.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crate_is_named_by_each_form_of_its_id() {
        for (id, name) in [
            ("registry+https://example.com/index#cudarc@0.19.0", "cudarc"),
            ("path+file:///a/kernels#0.1.0", "kernels"),
            ("git+https://example.com/a/candle?branch=a/b#0.1.0", "candle"),
        ] {
            assert_eq!(crate_name(&PackageId { repr: id.into() }), name);
        }
    }
}
