//! Refusals that concern the files in an outbox or on a site.

use std::path::PathBuf;

use crate::Pointer;

/// Why a release cannot be staged in an outbox or published from it. It displays without its fix.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PublishProblem {
    /// The folder for the outbox holds other files, which making an outbox would delete.
    #[error("{} has files that are not a staged release, such as {}", .dir.display(), .file.display())]
    NotAnOutbox {
        /// The folder.
        dir: PathBuf,
        /// The first of those files.
        file: PathBuf,
    },
    /// The archives' folder has a `SHA256SUMS` of other files, which signing would replace.
    #[error("{} lists other files than packages, and is left alone", .path.display())]
    OtherChecksums {
        /// That file.
        path: PathBuf,
    },
    /// Two files of the release have the same place on the site.
    #[error("two files of this release would be published as {file}")]
    DuplicateFile {
        /// That place.
        file: String,
    },
    /// The site has a pointer, but its feeds or their signatures are gone.
    #[error("{} has a {} but no signed feed", .site.display(), Pointer::FILE)]
    NoSignedFeed {
        /// The site's folder.
        site: PathBuf,
    },
    /// The outbox holds no complete release.
    #[error("{} holds no staged release", .outbox.display())]
    NothingStaged {
        /// The outbox's folder.
        outbox: PathBuf,
    },
    /// An archive or a signature of the staged release is missing or damaged.
    #[error("{file} is missing or damaged")]
    DamagedFile {
        /// Its place in the outbox or on the site.
        file: String,
    },
    /// The staged feed does not follow the site's newest one.
    #[error("the published feed has changed since this release was staged")]
    FeedChanged,
    /// The staged feed gives its archives addresses on another host.
    #[error("this release was staged for {url}")]
    StagedForOtherSite {
        /// The address of one of its archives.
        url: String,
    },
    /// A file that must never change is already on the site, with other content.
    #[error("{} is published with other content", .path.display())]
    PublishedWithOtherContent {
        /// The file on the site.
        path: PathBuf,
    },
}

impl PublishProblem {
    pub(super) fn fix(&self) -> &'static str {
        match self {
            Self::NotAnOutbox { .. } => "move them, or name another folder",
            Self::OtherChecksums { .. } => "move it, or keep the packages in a folder of their own",
            Self::DuplicateFile { .. } => "rename the attached file that has this name",
            Self::NoSignedFeed { .. } => "restore the feeds and their signatures",
            Self::NothingStaged { .. } => "run `fatship feed` first",
            Self::DamagedFile { .. } => "restore it, or stage the release again",
            Self::FeedChanged => "stage it again, so that nothing of the other is lost",
            Self::StagedForOtherSite { .. } => {
                "publish it there, or stage it again for this folder"
            }
            Self::PublishedWithOtherContent { .. } => "stage the release again",
        }
    }
}
