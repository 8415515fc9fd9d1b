//! Tells whether a path may have led to other content at any time during a compile.
//!
//! If it may, nobody knows which content was compiled, and the result is not stored.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::scope::{Scope, folder_of, searched_folders};

/// A time this far ahead of now comes from a wrong clock, and not from an edit.
const CLOCK_SLACK: Duration = Duration::from_secs(2);
/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// What tells a folder from another that has taken its name.
type FolderId = (u64, Option<SystemTime>);

/// The state of things before a compile.
pub struct Watch {
    start: SystemTime,
    dir: PathBuf,
    /// The folders that the command names, and those above them. A build often writes into these.
    known: HashMap<PathBuf, FolderId>,
}

impl Watch {
    pub fn begin(scope: &Scope) -> Self {
        let start = SystemTime::now();
        let mut known = HashMap::new();
        for named in searched_folders(scope.args).into_iter().chain(["", folder_of(scope.source)]) {
            let Ok(real) = dunce::canonicalize(scope.dir.join(named)) else { continue };
            for folder in real.ancestors() {
                if known.contains_key(folder) {
                    break;
                }
                if let Ok(metadata) = folder.metadata() {
                    known.insert(folder.to_owned(), folder_id(&metadata));
                }
            }
        }
        Self { start, dir: scope.dir.to_owned(), known }
    }

    /// Whether these files, and every folder and link on the way to them, have held still.
    pub fn are_steady<'a>(&self, files: impl IntoIterator<Item = &'a str>) -> bool {
        let mut real_folders = HashMap::new();
        files.into_iter().all(|file| {
            let folder = folder_of(file);
            let real = real_folders
                .entry(folder)
                .or_insert_with(|| self.follow(PathBuf::new(), &self.dir.join(folder), MAX_LINKS));
            let name = Path::new(file).file_name().unwrap_or_default();
            real.clone().and_then(|real| self.follow(real, name.as_ref(), MAX_LINKS)).is_some()
        })
    }

    /// Where `path` leads from the real folder `place`, or `None` if a step of it has changed.
    fn follow(&self, mut place: PathBuf, path: &Path, links_left: usize) -> Option<PathBuf> {
        for step in path.components() {
            match step {
                Component::Prefix(_) | Component::RootDir => place.push(step),
                Component::CurDir => {}
                Component::ParentDir => {
                    place.pop();
                }
                Component::Normal(name) => {
                    let next = place.join(name);
                    let metadata = next.symlink_metadata().ok()?;
                    let has_changed = if metadata.is_dir() {
                        self.may_be_swapped(&place, &next, &metadata)
                    } else {
                        self.is_touched(&metadata)
                    };
                    if has_changed {
                        return None;
                    }
                    place = if metadata.is_symlink() {
                        self.follow(place, &next.read_link().ok()?, links_left.checked_sub(1)?)?
                    } else {
                        next
                    };
                }
            }
        }
        Some(place)
    }

    /// Whether a folder may have been moved into its parent.
    ///
    /// A move touches both of them, but so does a new file in each.
    fn may_be_swapped(&self, parent: &Path, folder: &Path, metadata: &Metadata) -> bool {
        let placed = status_time(metadata);
        if let Some(id) = self.known.get(folder) {
            // It may have been moved away and back, which leaves the time of its entries alone.
            let was_moved = placed.is_some_and(|placed| {
                self.is_since_start(placed) && metadata.modified().ok() != Some(placed)
            });
            return was_moved || *id != folder_id(metadata);
        }
        placed.is_none_or(|placed| self.is_since_start(placed))
            && parent.metadata().ok().is_none_or(|parent| self.is_touched(&parent))
    }

    /// Whether it was written, or put in place with an old time.
    fn is_touched(&self, metadata: &Metadata) -> bool {
        let mut times = metadata.modified().ok().into_iter().chain(status_time(metadata));
        times.any(|time| self.is_since_start(time))
    }

    fn is_since_start(&self, time: SystemTime) -> bool {
        time >= self.start && time <= SystemTime::now() + CLOCK_SLACK
    }
}

#[cfg(unix)]
fn folder_id(metadata: &Metadata) -> FolderId {
    (std::os::unix::fs::MetadataExt::ino(metadata), metadata.created().ok())
}

#[cfg(not(unix))]
fn folder_id(metadata: &Metadata) -> FolderId {
    (0, metadata.created().ok())
}

/// When it was last written, moved or linked. No program can set that time back.
#[cfg(unix)]
fn status_time(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let seconds = u64::try_from(metadata.ctime()).ok()?;
    let nanoseconds = u32::try_from(metadata.ctime_nsec()).ok()?;
    Some(SystemTime::UNIX_EPOCH + Duration::new(seconds, nanoseconds))
}

#[cfg(not(unix))]
fn status_time(_: &Metadata) -> Option<SystemTime> {
    None
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::cache::roots::Roots;

    /// Whether `inc/sub/v.h` counts as steady after a shell has run `change`.
    fn is_steady_after(change: &str) -> bool {
        let dir = tempfile::tempdir().unwrap();
        let shell = |script: &str| {
            let mut command = std::process::Command::new("sh");
            // The pauses outlast a tick of the file system's clock.
            command.args(["-ec", &format!("sleep .02; {script}; sleep .02")]).current_dir(&dir);
            assert!(command.status().unwrap().success());
        };
        shell(
            "mkdir -p a/sub b/sub; echo 1 > a/sub/v.h; echo 2 > b/sub/v.h; ln -s a via; ln -s via inc",
        );
        let roots = Roots::new(dir.path(), []);
        let args = ["-Iinc".to_owned()];
        let scope = Scope {
            dir: dir.path(),
            source: "k.hip",
            args: &args,
            masked_args: &args,
            roots: &roots,
        };
        let watch = Watch::begin(&scope);
        shell(change);
        watch.are_steady(["inc/sub/v.h"])
    }

    #[test]
    fn a_change_at_any_step_of_a_path_is_seen() {
        for change in [
            "echo 3 > a/sub/v.h",
            "mv b/sub/v.h a/sub/v.h",
            "ln -sfn b inc",
            "ln -sfn b via",
            "mv a old; mv b a; touch a/new",
            "mv a old; mv old a",
            "mv a/sub old; mv b/sub a/sub; touch a/sub/new",
        ] {
            assert!(!is_steady_after(change), "{change}");
        }
    }

    #[test]
    fn new_files_beside_it_are_no_change() {
        assert!(is_steady_after("touch k.o a/other.o"));
        assert!(is_steady_after("touch k.o a/sub/other.o"));
    }
}
