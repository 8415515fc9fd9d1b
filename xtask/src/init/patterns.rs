//! The entries of `files` for a project whose package is taken from the build tree.

use std::collections::{BTreeMap, BTreeSet};

use fatship_gpu::{Backend, Os, Platform};

use super::dry_run::{Target, TargetKind, UNKNOWN};
use super::notes::Notes;
use super::variants::{Build, Variant};

/// An entry of `files`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pattern {
    pub from: String,
    pub to: Option<String>,
    pub is_optional: bool,
}

/// The part of the matrix that an entry stands in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Engine,
    Platform(Platform),
    Variant(Backend),
}

/// The patterns that one build needs.
struct BuildPatterns {
    platform: Platform,
    backend: Backend,
    patterns: Vec<Pattern>,
}

impl BuildPatterns {
    /// Whether the entries of this part of the matrix apply to the build.
    fn is_under(&self, owner: Owner) -> bool {
        match owner {
            Owner::Engine => true,
            Owner::Platform(platform) => platform == self.platform,
            Owner::Variant(backend) => backend == self.backend,
        }
    }
}

/// The patterns of all builds, each in the widest part of the matrix where it is right.
pub fn by_owner(
    variants: &[Variant],
    program: Option<&str>,
    notes: &mut Notes,
) -> BTreeMap<Owner, Vec<Pattern>> {
    let mut builds = Vec::new();
    for variant in variants {
        let backend = variant.backend;
        for build in &variant.builds {
            let patterns = patterns_of(build, program, notes);
            if build.facts.shippable_targets().is_empty() {
                notes.add(format!(
                    "for {backend}, found no install rule and no program or shared library in the build tree: name what to ship under `files`"
                ));
            }
            builds.push(BuildPatterns { platform: build.system.platform, backend, patterns });
        }
    }

    let mut distinct = BTreeSet::new();
    for pattern in builds.iter().flat_map(|build| &build.patterns) {
        distinct.insert(Pattern { is_optional: false, ..pattern.clone() });
    }
    let mut files: BTreeMap<Owner, Vec<Pattern>> = BTreeMap::new();
    for required in distinct {
        let (owners, pattern) = place(required, &builds);
        for owner in owners {
            files.entry(owner).or_default().push(pattern.clone());
        }
    }
    files
}

/// Chooses where a pattern stands: under the engine, under some platforms, or under some variants.
///
/// It takes the first of those under which every build is sure to make the file. If there is none,
/// the pattern is made optional, and stands under the platforms that may have the file.
fn place(required: Pattern, builds: &[BuildPatterns]) -> (BTreeSet<Owner>, Pattern) {
    let optional = Pattern { is_optional: true, ..required.clone() };
    let mut platforms = BTreeSet::new();
    let mut variants = BTreeSet::new();
    for build in builds {
        if build.patterns.contains(&required) || build.patterns.contains(&optional) {
            platforms.insert(Owner::Platform(build.platform));
            variants.insert(Owner::Variant(build.backend));
        }
    }
    for owners in [BTreeSet::from([Owner::Engine]), platforms.clone(), variants] {
        let mut affected =
            builds.iter().filter(|build| owners.iter().any(|&owner| build.is_under(owner)));
        if affected.all(|build| build.patterns.contains(&required)) {
            return (owners, required);
        }
    }
    (platforms, optional)
}

/// A pattern for each program and shared library of a build. DLLs go beside the main program.
fn patterns_of(build: &Build, program: Option<&str>, notes: &mut Notes) -> Vec<Pattern> {
    let targets = build.facts.shippable_targets();
    let first_program = targets.iter().find(|target| target.kind == TargetKind::Program);
    let program_folder = match program {
        Some(path) => Some(path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned()),
        None => first_program.and_then(|target| target.folder()),
    };
    let os = build.system.platform.os();
    let mut patterns = Vec::new();
    for target in &targets {
        let stem = target.stem();
        let folder = target.folder().filter(|_| !stem.starts_with(UNKNOWN));
        let Some(folder) = folder else {
            notes.add(format!(
                "on {}, {} makes a file outside the build tree, or one whose name `init` cannot work out: to ship it, add it under `files` or `bundle.data`",
                build.system, target.place
            ));
            continue;
        };
        let is_dll = target.kind == TargetKind::Shared && os == Os::Windows;
        let to = match program_folder.as_deref() {
            Some(beside) if is_dll && beside != folder => {
                Some(if beside.is_empty() { "." } else { beside })
            }
            _ => None,
        };
        patterns.push(Pattern {
            from: joined(&escaped(&folder), &file_pattern(target, os)),
            to: to.map(str::to_owned),
            is_optional: !target.is_certain,
        });
    }
    patterns
}

/// A pattern for a target's file name. A `\0` below is `UNKNOWN`, and allows for a version number.
fn file_pattern(target: &Target, os: Os) -> String {
    let stem = target.stem();
    let is_program = target.kind == TargetKind::Program;
    let (prefix, suffix) = match os {
        // `build` adds `.exe` only to a name that has no wildcard.
        Os::Windows if is_program && escaped(&stem) != stem => ("", ".exe"),
        _ if is_program => ("", ""),
        // MinGW puts `lib` before the name, and Microsoft's compiler does not.
        Os::Windows => (UNKNOWN, ".dll"),
        Os::Macos if target.kind == TargetKind::Shared => ("lib", "\0.dylib"),
        _ => ("lib", ".so\0"),
    };
    let prefix = target.property("PREFIX").unwrap_or(prefix.into());
    let suffix = target.property("SUFFIX").unwrap_or(suffix.into());
    escaped(&format!("{prefix}{stem}{suffix}"))
}

/// A pattern for this text, with `*` for what is unknown, and `?` for what a pattern cannot hold.
fn escaped(text: &str) -> String {
    let mut pattern = String::new();
    for c in text.chars() {
        if UNKNOWN.contains(c) {
            if !pattern.ends_with('*') {
                pattern.push('*');
            }
        } else if "*?[]{}:\\".contains(c) || c.is_control() {
            pattern.push('?');
        } else {
            pattern.push(c);
        }
    }
    pattern
}

pub fn joined(folder: &str, file: &str) -> String {
    if folder.is_empty() { file.to_owned() } else { format!("{folder}/{file}") }
}
