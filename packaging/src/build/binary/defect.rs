//! The reasons for which a loader refuses a file, whatever else is in its package.

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Defect {
    /// It is marked for another system with the same file format, such as FreeBSD or iOS.
    OtherSystem,
    /// It lacks this part, which every loadable file has.
    Lacks(&'static str),
    /// Its segments cannot be mapped to pages of this many bytes.
    PageSize(u64),
    UnmarkedPackedRelocations,
    ExecutableStack,
    NoDlopen,
    /// It names this version of Windows as its lowest.
    NewerWindows(u16, u16),
    /// It takes this many bytes of address space.
    TooLargeForWindows(u32),
    /// It tells Windows to check a signature, and has none.
    DemandsSignature,
    Unsigned,
    StaleSignature,
    RepeatedRpath(String),
    RepeatedImport(String),
}

impl Defect {
    /// Whether it is refused only when it is opened at run time, and loads if a program imports it.
    pub fn only_stops_opening(&self) -> bool {
        matches!(self, Self::ExecutableStack | Self::NoDlopen)
    }

    /// What is wrong, as the rest of a sentence that starts with the file.
    pub fn problem(&self) -> String {
        match self {
            Self::OtherSystem => "is marked as built for another operating system".into(),
            Self::Lacks(part) => format!("lacks {part}, so the loader refuses it"),
            Self::PageSize(bytes) => format!(
                "has segments that are not aligned to {} KiB, so it does not load where pages have that size",
                bytes >> 10
            ),
            Self::UnmarkedPackedRelocations => {
                "has packed relocations without the mark GLIBC_ABI_DT_RELR, so no glibc loads it".into()
            }
            Self::ExecutableStack => {
                "asks for an executable stack, which glibc 2.41 and newer refuse to a library that is opened at run time".into()
            }
            Self::NoDlopen => "may not be opened at run time, and no program imports it".into(),
            Self::NewerWindows(major, minor) => {
                format!("asks for subsystem version {major}.{minor}, and Windows 10 and 11 are 10.0")
            }
            Self::TooLargeForWindows(bytes) => {
                format!("takes {} MiB of memory, which is more than Windows maps", bytes >> 20)
            }
            Self::DemandsSignature => "tells Windows to check its signature, and has none".into(),
            Self::Unsigned => "has no code signature, which Apple silicon requires".into(),
            Self::StaleSignature => "was changed after it was signed, so macOS kills it".into(),
            Self::RepeatedRpath(path) => {
                format!("has the rpath `{path}` twice, which macOS 15.4 and newer refuse")
            }
            Self::RepeatedImport(path) => {
                format!("imports {path} twice, which macOS 15 and newer refuse")
            }
        }
    }

    pub fn fix(&self) -> String {
        match self {
            Self::OtherSystem => "build it for the package's platform".into(),
            Self::Lacks(_) => "link it again, with a current linker".into(),
            Self::PageSize(bytes) => format!("link it with -z max-page-size={bytes}"),
            Self::UnmarkedPackedRelocations => {
                "link it with -z pack-relative-relocs, in place of --pack-dyn-relocs".into()
            }
            Self::ExecutableStack => {
                "link it with -z noexecstack, or run `patchelf --clear-execstack` on it".into()
            }
            Self::NoDlopen => "link it without -z nodlopen".into(),
            Self::NewerWindows(..) => "link it with a subsystem version of at most 10.0".into(),
            Self::TooLargeForWindows(_) => {
                "compress its device code, or build it for fewer archs".into()
            }
            Self::DemandsSignature => "sign it, or link it without /INTEGRITYCHECK".into(),
            Self::Unsigned | Self::StaleSignature => {
                "sign it after its last change; `codesign --force --sign -` is enough".into()
            }
            Self::RepeatedRpath(_) => {
                "remove one with `install_name_tool -delete_rpath`, and sign it again".into()
            }
            Self::RepeatedImport(_) => "name that library once when you link it".into(),
        }
    }
}
