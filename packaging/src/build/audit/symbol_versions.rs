//! Says which release of a Linux system first had a symbol version.

use fatship_gpu::Version;

/// A part of the system that has a floor.
#[derive(Clone, Copy)]
pub enum SystemPart {
    /// glibc, whose version also stands for the age of the distribution.
    Glibc,
    /// GCC's libraries, whose releases go by their `GLIBCXX` version.
    Gcc,
}

/// Each pair (a, g) says that CXXABI_1.3.a came with GLIBCXX_3.4.g.
const CXXABI: [(u32, u32); 9] =
    [(8, 20), (9, 21), (10, 22), (11, 23), (12, 26), (13, 29), (14, 31), (15, 33), (16, 35)];
/// Each pair (a, g) says that libgcc_s's GCC_a.0 came with GLIBCXX_3.4.g.
const LIBGCC: [(u32, u32); 7] =
    [(7, 23), (11, 29), (12, 30), (13, 31), (14, 33), (15, 34), (16, 35)];

/// The first release of `part` that has this version. Returns `None` for another part's version.
pub fn first_release(name: &str, part: SystemPart) -> Option<Version> {
    let (prefix, rest) = name.split_once('_')?;
    match (part, prefix) {
        (SystemPart::Glibc, "GLIBC") => match rest.strip_prefix("ABI_") {
            Some("DT_RELR") => Some(Version::new(&[2, 36])),
            // The marks for TLS and the PLT came with 2.43, so one that is unknown is no older.
            Some(_) => Some(Version::new(&[2, 43])),
            None => rest.parse().ok(),
        },
        // Ubuntu 22.04, with glibc 2.35, is the last distribution that has zlib 1.2.11.
        (SystemPart::Glibc, "ZLIB") => {
            let is_new = rest.parse::<Version>().ok()? > Version::new(&[1, 2, 11]);
            is_new.then(|| Version::new(&[2, 36]))
        }
        (SystemPart::Gcc, "GLIBCXX") => rest.parse().ok(),
        (SystemPart::Gcc, "CXXABI") => glibcxx(&CXXABI, rest.strip_prefix("1.3.")?.parse().ok()?),
        (SystemPart::Gcc, "GCC") => glibcxx(&LIBGCC, rest.parse::<Version>().ok()?.major()),
        _ => None,
    }
}

fn glibcxx(releases: &[(u32, u32)], number: u32) -> Option<Version> {
    let (_, patch) = releases.iter().rfind(|(first, _)| number >= *first)?;
    Some(Version::new(&[3, 4, *patch]))
}
