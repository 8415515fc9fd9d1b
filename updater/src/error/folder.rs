//! Refusals that concern the install folder.

/// Why an install folder, or an engine in it, cannot be used. It displays without its fix.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FolderProblem {
    /// The folder has files where the updater keeps its own, and the updater did not make it.
    #[error("it has files in engines/ or downloads/, but no state.json")]
    NotAnInstallFolder,
    /// `state.json` cannot be read.
    #[error("state.json is damaged ({reason})")]
    DamagedState {
        /// What is wrong with it.
        reason: String,
    },
    /// `state.json` is in a newer format than this program reads.
    #[error("a newer updater has written this folder")]
    NewerState,
    /// `fatship-settings.json` cannot be read.
    #[error("fatship-settings.json is damaged ({reason})")]
    DamagedSettings {
        /// What is wrong with it.
        reason: String,
    },
    /// No feed was named, and the folder remembers none.
    #[error("this folder does not remember a feed")]
    NoFeed,
    /// No engine is installed, so there is none to start.
    #[error("no engine is installed here")]
    NothingToStart,
    /// An engine is running, so the folder cannot be removed.
    #[error("an engine in it is running, or a program is at work in that engine's folder")]
    EngineRunning,
    /// A file that the installer would write is somebody else's.
    #[error("it is there already, and the installer did not make it")]
    NotOurs,
    /// No engine is installed, so there is none to report on.
    #[error("no engine is installed here")]
    NoEngine,
    /// An engine's manifest is missing or has changed.
    #[error("the engine in {folder} is damaged")]
    DamagedEngine {
        /// The name of its folder under `engines/`.
        folder: String,
    },
    /// The current engine's files are not those that were installed.
    #[error("the engine's files have changed")]
    EngineChanged,
    /// There is no engine to roll back to.
    #[error("there is no previous engine to go back to")]
    NoPreviousEngine,
    /// The files of the engine to roll back to are not those that were installed.
    #[error("the previous engine's files have changed, so the current one stays")]
    PreviousEngineChanged,
    /// The installed package has no program to start.
    #[error("this package has no program")]
    NoProgram,
}

impl FolderProblem {
    pub(super) fn fix(&self) -> Option<&'static str> {
        match self {
            Self::NotAnInstallFolder => Some("choose an empty folder"),
            Self::DamagedState { .. } => Some("delete the folder and install again"),
            Self::DamagedSettings { .. } => Some("install again with --feed and --key"),
            Self::NoFeed => Some("give --feed and --key once, or a package with --file"),
            Self::NothingToStart => Some("install one first"),
            Self::EngineRunning => Some("end that program, and try again"),
            Self::NotOurs => Some("move it away, and run the installer again"),
            Self::NewerState => Some("use that one"),
            Self::NoEngine => Some("`report --feed` tests one without installing it"),
            Self::DamagedEngine { .. } => Some("install again"),
            Self::EngineChanged => Some("install it again"),
            Self::NoPreviousEngine | Self::PreviousEngineChanged | Self::NoProgram => None,
        }
    }
}
