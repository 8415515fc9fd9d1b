//! Refusals of a change to the feed.

use std::fmt;
use std::path::PathBuf;

use fatship_gpu::join;
use fatship_packaging::Product;

/// The kind of place that a feed is published in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SiteKind {
    /// A folder that a static host serves.
    Folder,
    /// The releases of a repository.
    Repository,
}

impl fmt::Display for SiteKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Folder => "folder",
            Self::Repository => "repository",
        })
    }
}

/// The rule of releasing that a change to the feed would break. It displays without its fix.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReleaseProblem {
    /// A smoke record beside the archive shows it failing.
    #[error("the smoke test of {package} {summary}")]
    SmokeTestFailed {
        /// The package's name.
        package: String,
        /// The record's summary.
        summary: String,
    },
    /// The site has the feed of another channel.
    #[error("this {site} has the channel `{published}`, not `{requested}`")]
    OtherChannel {
        /// The kind of site.
        site: SiteKind,
        /// The channel of its feed.
        published: String,
        /// The channel to release on.
        requested: String,
    },
    /// The site has the feed of another product.
    #[error("this {site} has the feed of `{published}`, not `{requested}`")]
    OtherProduct {
        /// The kind of site.
        site: SiteKind,
        /// The product of its feed.
        published: String,
        /// The product to release.
        requested: String,
    },
    /// The version has been withdrawn, and can never be released again.
    #[error("version {version} has been withdrawn")]
    Withdrawn {
        /// The version to release.
        version: String,
    },
    /// Packages were to be added to the published version, and they are of another.
    #[error("these packages are {version}, which is not the published version")]
    AddingToOtherVersion {
        /// The packages' version.
        version: String,
        /// The published version, if there is one.
        published: Option<String>,
    },
    /// The version is older than the published one.
    #[error("version {version} is older than the published {published}")]
    OlderVersion {
        /// The version to release.
        version: String,
        /// The published version.
        published: String,
    },
    /// The packages are not all of one version of one product, or there are none.
    #[error(
        "a release is of one version, and these packages are of [{}]",
        names_and_versions(.products)
    )]
    NotOneVersion {
        /// Each product and version among the packages.
        products: Vec<Product>,
    },
    /// Two archives have the same package name.
    #[error("two archives are the package {package}")]
    DuplicatePackage {
        /// The package's name.
        package: String,
    },
    /// The version is published without this package, and adding to it was not asked for.
    #[error("version {version} is published, and has no such {package}")]
    NewPackageInPublishedVersion {
        /// The published version.
        version: String,
        /// The package's name.
        package: String,
    },
    /// The version is published with another build of this package, and adding was not asked for.
    #[error("version {version} is published, and has other bytes as its {package}")]
    ChangedPackageInPublishedVersion {
        /// The published version.
        version: String,
        /// The package's name.
        package: String,
    },
    /// A file to attach has the name of another file of the release.
    #[error("the name {name} is taken in a release")]
    NameTaken {
        /// The name that it would be published under.
        name: String,
        /// The file to attach.
        file: PathBuf,
    },
    /// The version to withdraw is in none of the site's feeds.
    #[error("version {version} was never published here")]
    NeverPublished {
        /// The version to withdraw.
        version: String,
        /// The versions that were published.
        published: Vec<String>,
    },
    /// The version is in none of the feeds that pruning has left.
    #[error("version {version} has been pruned, or was never published here")]
    NotKept {
        /// The version that was asked for.
        version: String,
        /// The versions that are still published.
        published: Vec<String>,
    },
    /// The version to promote is published on the channel already, with other packages.
    #[error("version {version} is on the channel `{channel}` already, with other packages")]
    PromotingOverOther {
        /// The version to promote.
        version: String,
        /// The channel to promote it to.
        channel: String,
    },
    /// A site's first feed was to be made without any package.
    #[error("nothing is published here yet")]
    NothingPublished,
}

impl ReleaseProblem {
    pub(super) fn fix(&self) -> String {
        match self {
            Self::SmokeTestFailed { .. } => "fix the failure and build again".into(),
            Self::OtherChannel { site, .. } => format!("give each channel a {site} of its own"),
            Self::OtherProduct { site, .. } => format!("give each product a {site} of its own"),
            Self::Withdrawn { .. } => "release it under a new version".into(),
            Self::AddingToOtherVersion { published, .. } => format!(
                "--add extends the published version, which is {}, \
                 so leave --add out to release a new version",
                published.as_deref().unwrap_or("none")
            ),
            Self::OlderVersion { published, .. } => {
                format!("raise the version; to go back, withdraw {published} or pass --allow-older")
            }
            Self::NotOneVersion { .. } => {
                "name the archives to release, or remove the older ones".into()
            }
            Self::DuplicatePackage { .. } => "name the archives to release".into(),
            Self::NewPackageInPublishedVersion { .. }
            | Self::ChangedPackageInPublishedVersion { .. } => {
                "raise `product.version` in the matrix, or pass --add to extend this one".into()
            }
            Self::NameTaken { file, .. } => format!("rename {}", file.display()),
            Self::PromotingOverOther { .. } => "promote a later version".into(),
            Self::NeverPublished { published, .. } | Self::NotKept { published, .. } => {
                format!("the versions are [{}]", join(published))
            }
            Self::NothingPublished => "release some packages first".into(),
        }
    }
}

fn names_and_versions(products: &[Product]) -> String {
    join(products.iter().map(|product| format!("{} {}", product.name, product.version)))
}
