//! Refusals of a card report. A stranger wrote it, so any text from it is escaped and cut short.

use std::fmt;

use fatship_gpu::{Arch, Backend};

use crate::report::CardReport;

/// Why a card report cannot be read, or is no evidence for any arch. It displays without its fix.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReportProblem {
    /// The text has no JSON, or the field for the report is empty.
    #[error("{name} holds no report")]
    NoJson {
        /// The file or issue.
        name: String,
    },
    /// The JSON has a syntax error.
    #[error("the JSON in {name} is damaged: {reason}")]
    DamagedJson {
        /// The file or issue.
        name: String,
        /// The parser's message, with the line and column.
        reason: String,
    },
    /// The JSON is some other document.
    #[error("{name} is JSON, but no report")]
    NotAReport {
        /// The file or issue.
        name: String,
    },
    /// A member of the report is over one of the format's limits.
    #[error("in {name}, `{member}` has over {limit}")]
    OverLimit {
        /// The file or issue.
        name: String,
        /// The member's name.
        member: String,
        /// The limit that it is over.
        limit: ReportLimit,
    },
    /// A member of the report is missing, or has a value that the format does not allow.
    #[error("{name} cannot be read: {reason}")]
    InvalidMember {
        /// The file or issue.
        name: String,
        /// The member's path, and what is wrong with it.
        reason: String,
    },
    /// A report lies among the accepted ones, and has no record of its acceptance.
    #[error("{name} has not been accepted")]
    NotAccepted {
        /// The file.
        name: String,
    },
    /// The package ran on the CPU.
    #[error("this run was on the CPU, which shows nothing about any card")]
    RanOnCpu,
    /// The card's arch is missing, or is not a chip that the package's backend runs on.
    #[error("the report names no chip that {backend} code runs on")]
    NoChip {
        /// The package's backend.
        backend: Backend,
    },
    /// The card ran another arch's code under `HSA_OVERRIDE_GFX_VERSION`.
    #[error(
        "this {arch} card ran as {ran_as} under HSA_OVERRIDE_GFX_VERSION, \
         which is evidence for neither arch"
    )]
    Overridden {
        /// The card's own arch.
        arch: Arch,
        /// The arch that the runtime took it for.
        ran_as: Arch,
    },
    /// The card's PCI id is not two hexadecimal numbers with a colon between them.
    #[error("the card's PCI id is not of the form 1002:73FF")]
    MalformedPciId,
    /// The card's PCI id belongs to another chip than the report names.
    #[error(
        "the PCI id {vendor_id:04X}:{device_id:04X} is {} card, not a {reported}",
        whose_card(.actual)
    )]
    PciIdMismatch {
        /// The first half of the PCI id.
        vendor_id: u16,
        /// The second half of the PCI id.
        device_id: u16,
        /// The arch that has this id, or `None` if the id is another vendor's.
        actual: Option<Arch>,
        /// The arch that the report names.
        reported: Arch,
    },
    /// The package has no device code for the card.
    #[error("the package has no code for {arch}, so none of it ran")]
    NoCode {
        /// The card's arch.
        arch: Arch,
    },
    /// The report's verdict contradicts the results of its kernels.
    #[error("the report says that it passed, and lists a kernel that failed")]
    PassedWithFailedKernel,
}

impl ReportProblem {
    pub(super) fn fix(&self) -> String {
        let fix = match self {
            Self::NoJson { .. } => {
                "paste the content of report.json into the field CardReport; \
                 an attached file is not fetched"
            }
            Self::DamagedJson { .. }
            | Self::NotAReport { .. }
            | Self::OverLimit { .. }
            | Self::InvalidMember { .. }
            | Self::MalformedPciId
            | Self::PassedWithFailedKernel => {
                "give report.json as `report` wrote it, whole and unedited"
            }
            Self::NotAccepted { .. } => {
                "move it out of that folder, and pass it to `fatship report add`"
            }
            Self::RanOnCpu => "run `report` on a PC that has the card",
            Self::NoChip { .. } => "update the card's driver, and run `report` again",
            Self::Overridden { arch, .. } => {
                &format!("unset that variable, and report on a build for {arch}")
            }
            Self::PciIdMismatch { .. } => "remove any override of the arch, and run `report` again",
            Self::NoCode { arch } => &format!("report on a build for {arch}"),
        };
        fix.to_owned()
    }
}

fn whose_card(arch: &Option<Arch>) -> String {
    match arch {
        Some(arch) => format!("a {arch}"),
        None => "another maker's".to_owned(),
    }
}

/// A limit on the size of one member of a report. It displays as a number and its unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReportLimit {
    /// The characters in a text.
    TextLength,
    /// The items in a list.
    ListLength,
    /// The members of an object.
    MemberCount,
    /// The characters in the name of a member.
    NameLength,
}

impl fmt::Display for ReportLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TextLength => write!(f, "{} characters", CardReport::MAX_TEXT),
            Self::ListLength => write!(f, "{} items", CardReport::MAX_ITEMS),
            Self::MemberCount => write!(f, "{} members", CardReport::MAX_ITEMS),
            Self::NameLength => write!(f, "{} characters in a name", CardReport::MAX_TEXT),
        }
    }
}
