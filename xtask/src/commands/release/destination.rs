//! Where a release goes: a folder, or GitHub.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use fatship_feed_gen::release::{self, SecretKey, Site, Staged};
use fatship_feed_gen::{Feed, PublicKey};
use fatship_gpu::Catalog;
use serde::Serialize;

use crate::github::notes::{self, Notes};
use crate::github::{Mirror, Name, Publication, Repository};
use crate::matrix::Matrix;
use crate::problem::Problem;
use crate::{files, ui};

#[derive(clap::Args)]
pub struct To {
    /// The folder that is served, or a repository, with a token in GITHUB_TOKEN
    #[arg(long, value_name = "DIR|github:OWNER/REPO")]
    to: PathBuf,
    /// How often a request that fails is made again
    #[arg(long, value_name = "N", default_value_t = 4, help_heading = "GitHub")]
    retries: u32,
    /// How long a request may move no byte
    #[arg(long, value_name = "SECONDS", default_value_t = 120, help_heading = "GitHub", value_parser = clap::value_parser!(u32).range(1..))]
    stall: u32,
}

#[derive(clap::Args)]
pub struct Sending {
    /// Make every check and show each action, but publish nothing
    #[arg(long)]
    pub dry_run: bool,
    /// A tera template for the release notes [default: release-notes.tera beside the matrix, if it is there]
    #[arg(long, value_name = "FILE", help_heading = "GitHub")]
    notes: Option<PathBuf>,
}

impl Sending {
    pub fn notes(&self, project: &Path, matrix: Option<&Matrix>) -> Result<Notes> {
        let own = Some(project.join(notes::OWN_FILE)).filter(|file| file.exists());
        let catalog = matrix.map_or(Catalog::builtin(), |matrix| &matrix.catalog);
        Notes::load(self.notes.clone().or(own).as_deref(), catalog.clone())
    }
}

impl To {
    /// As the user wrote it.
    pub fn text(&self) -> &Path {
        &self.to
    }

    /// Its repository, if it is not a folder. This makes no request.
    pub fn repository(&self) -> Result<Option<Name>> {
        let text = self.to.to_string_lossy();
        match text.split_once(':') {
            Some((scheme, name))
                if scheme.eq_ignore_ascii_case("github") && !name.starts_with("//") =>
            {
                Ok(Some(crate::github::name(name)?))
            }
            _ if text.contains("://") => Err(Problem::new(format!("cannot publish to {text}"))
                .help("write github:OWNER/REPO, or name a folder and have any static host serve it")
                .into()),
            _ => Ok(None),
        }
    }

    /// Reads what is published. Only a withdrawal needs the `history`.
    pub fn open(&self, history: bool) -> Result<Destination> {
        let Some(name) = self.repository()? else {
            return Ok(Destination::Folder(
                dunce::canonicalize(&self.to).or_else(|_| std::path::absolute(&self.to))?,
            ));
        };
        let repository =
            Repository::open(&name, self.retries, Duration::from_secs(self.stall.into()))?;
        let mirror = Mirror::of(&repository, history)?;
        Ok(Destination::GitHub(Box::new((repository, mirror))))
    }
}

pub enum Destination {
    Folder(PathBuf),
    GitHub(Box<(Repository, Mirror)>),
}

#[derive(Default, Serialize)]
pub struct Sent {
    published: Vec<String>,
    /// What a dry run would have done.
    #[serde(skip_serializing_if = "Option::is_none")]
    actions: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<String>,
}

impl Sent {
    pub fn print(&self) {
        self.actions.iter().flatten().for_each(|action| ui::out(format_args!("would {action}")));
        self.notes
            .iter()
            .for_each(|notes| ui::out(format_args!("with these notes:\n\n{}", notes.trim_end())));
    }
}

impl Destination {
    pub fn is_github(&self) -> bool {
        matches!(self, Self::GitHub(_))
    }

    pub fn site(&self, keys: &[SecretKey], trusted: &[PublicKey]) -> Result<Site> {
        Ok(match self {
            Self::Folder(dir) => Site::open(dir, keys, trusted)?,
            Self::GitHub(github) => {
                Site::open_shelves(github.1.path(), github.1.shelves.clone(), keys, trusted)?
            }
        })
    }

    /// Keeps this machine's other publishers from a folder.
    pub fn lock(&self) -> Result<Option<std::fs::File>> {
        match self {
            Self::Folder(dir) => files::lock_elsewhere(dir).map(Some),
            Self::GitHub(_) => Ok(None),
        }
    }

    pub fn publish(&self, outbox: &Path, notes: &Notes, dry_run: bool) -> Result<Sent> {
        match self {
            Self::Folder(dir) if dry_run => {
                let copy = |file: &String| format!("write {}", dir.join(file).display());
                let actions = Staged::open(outbox, dir)?.missing()?.iter().map(copy).collect();
                Ok(Sent { actions: Some(actions), ..Sent::default() })
            }
            Self::Folder(dir) => {
                let published = release::publish(outbox, dir)?;
                ui::step(
                    "Published",
                    format_args!("{} to {}", ui::count(published.len(), "file"), dir.display()),
                );
                Ok(Sent { published, ..Sent::default() })
            }
            Self::GitHub(github) => {
                let publication = Publication::prepare(&github.0, &github.1, outbox, notes)?;
                if dry_run {
                    let notes = publication.notes().map(str::to_owned);
                    return Ok(Sent {
                        actions: Some(publication.actions()?),
                        notes,
                        ..Sent::default()
                    });
                }
                let published = publication.run()?;
                self.confirm(
                    &publication.staged.signed.feed,
                    publication.staged.previous.as_ref(),
                )?;
                Ok(Sent { published, ..Sent::default() })
            }
        }
    }

    /// The last steps, which a rerun repeats even if the feed is out already.
    pub fn confirm(&self, feed: &Feed, before: Option<&Feed>) -> Result<()> {
        let Self::GitHub(github) = self else { return Ok(()) };
        github.0.tidy()?;
        github.0.read_back(feed, before)
    }
}
