//! Works out which x86-64 level the flags of one compile command ask for.

use std::collections::BTreeMap;

use crate::Cpu;

/// An extension as `-m` names it, the first level that has it, and the one that it builds on.
type Extension = (&'static str, Cpu, Option<&'static str>);

/// The known extensions. One that is in no level, such as AVX-VNNI, gets the level of the extension
/// that it builds on.
const EXTENSIONS: &[Extension] = &[
    ("sse2", Cpu::V1, None),
    ("sse3", Cpu::V2, Some("sse2")),
    ("ssse3", Cpu::V2, Some("sse3")),
    ("sse4.1", Cpu::V2, Some("ssse3")),
    ("sse4.2", Cpu::V2, Some("sse4.1")),
    ("popcnt", Cpu::V2, None),
    ("cx16", Cpu::V2, None),
    ("sahf", Cpu::V2, None),
    ("avx", Cpu::V3, Some("sse4.2")),
    ("avx2", Cpu::V3, Some("avx")),
    ("fma", Cpu::V3, Some("avx")),
    ("f16c", Cpu::V3, Some("avx")),
    ("bmi", Cpu::V3, None),
    ("bmi2", Cpu::V3, None),
    ("lzcnt", Cpu::V3, None),
    ("movbe", Cpu::V3, None),
    ("avxvnni", Cpu::V3, Some("avx2")),
    ("avxifma", Cpu::V3, Some("avx2")),
    ("avx512f", Cpu::V4, Some("avx2")),
];

/// The prefixes of the many extensions that come only with AVX-512.
const WITH_AVX512: &[&str] = &["avx512", "avx10", "amx-"];

/// The CPUs that `-march` can name. Each is listed under the highest level from which it has an
/// extension. For example, Sandy Bridge has AVX, which belongs to level 3.
const CPUS: &[(Cpu, &[&str])] = &[
    (Cpu::V1, &["x86-64", "k8", "opteron", "athlon64", "athlon-fx"]),
    (
        Cpu::V2,
        &[
            "x86-64-v2",
            "nocona",
            "core2",
            "penryn",
            "nehalem",
            "corei7",
            "westmere",
            "k8-sse3",
            "opteron-sse3",
            "athlon64-sse3",
        ],
    ),
    (
        Cpu::V3,
        &[
            "x86-64-v3",
            "sandybridge",
            "corei7-avx",
            "ivybridge",
            "core-avx-i",
            "haswell",
            "core-avx2",
            "broadwell",
            "skylake",
            "alderlake",
            "raptorlake",
            "meteorlake",
            "arrowlake",
            "arrowlake-s",
            "lunarlake",
            "pantherlake",
            "gracemont",
            "sierraforest",
            "grandridge",
            "clearwaterforest",
            "atom",
            "bonnell",
            "silvermont",
            "slm",
            "goldmont",
            "goldmont-plus",
            "tremont",
            "amdfam10",
            "barcelona",
            "btver1",
            "btver2",
            "bdver1",
            "bdver2",
            "bdver3",
            "bdver4",
            "znver1",
            "znver2",
            "znver3",
        ],
    ),
];

/// The level above the baseline that these arguments ask for, and a flag that asks for it.
///
/// As in GCC and clang, the last `-march` counts, and `-mX` and `-mno-X` change it wherever they
/// stand.
pub fn level<'a>(arguments: &[&'a str]) -> Option<(Cpu, &'a str)> {
    let mut enabled: BTreeMap<&str, (Cpu, &'a str)> = BTreeMap::new();
    if let Some((level, flag)) = arguments.iter().rev().find_map(|flag| Some((model(flag)?, *flag)))
    {
        for (name, own, _) in EXTENSIONS.iter().filter(|(_, own, _)| *own <= level) {
            enabled.insert(name, (*own, flag));
        }
    }
    for &flag in arguments {
        if let Some(name) = flag.strip_prefix("-mno-") {
            let name = if name == "sse4" { "sse4.1" } else { name };
            enabled.retain(|other, _| with_bases(other).all(|(base, ..)| base != name));
        } else if let Some(name) = flag.strip_prefix("-m") {
            let name = if name == "sse4" { "sse4.2" } else { name };
            for (base, level, _) in with_bases(name) {
                enabled.entry(base).or_insert((level, flag));
            }
            if let Some((_, level, _)) = extension(name) {
                enabled.insert(name, (level, flag));
            }
        }
    }
    // If several flags ask for the highest level, report AVX2's, which users know best.
    let highest = enabled.into_iter().max_by_key(|(name, (level, _))| (*level, *name == "avx2"));
    highest.map(|(_, found)| found).filter(|(level, _)| *level > Cpu::V1)
}

fn extension(name: &str) -> Option<(&str, Cpu, Option<&'static str>)> {
    let listed = EXTENSIONS.iter().find(|(known, ..)| *known == name).copied();
    let is_wide = WITH_AVX512.iter().any(|start| name.starts_with(start));
    listed.or(is_wide.then_some((name, Cpu::V4, Some("avx512f"))))
}

/// An extension, and those that it builds on.
fn with_bases(name: &str) -> impl Iterator<Item = (&str, Cpu, Option<&'static str>)> {
    std::iter::successors(extension(name), |(_, _, base)| extension((*base)?))
}

/// The level of a flag that names a whole CPU: `-march=`, MSVC's `/arch:`, or Intel's `-x`.
fn model(flag: &str) -> Option<Cpu> {
    if let Some(name) = flag.strip_prefix("-march=") {
        // `-march` can also name a GPU, and `native` has a check of its own.
        if name == "native" || name.parse::<fatship_gpu::Arch>().is_ok() {
            return None;
        }
        // An unknown CPU gets the highest level. A floor must never be too low, and unlisted CPUs
        // are mostly new ones.
        let known = CPUS.iter().find(|(_, names)| names.contains(&name));
        return Some(known.map_or(Cpu::V4, |(level, _)| *level));
    }
    let starts = ["/arch:", "-arch:", "/Qx", "-Qx", "-x"];
    let name = starts.iter().find_map(|start| flag.strip_prefix(start))?.to_uppercase();
    match name.as_str() {
        "SSE2" => Some(Cpu::V1),
        "SSE3" | "SSSE3" | "SSE4.1" | "SSE4.2" => Some(Cpu::V2),
        "AVX" | "AVX2" | "CORE-AVX-I" | "CORE-AVX2" => Some(Cpu::V3),
        _ if name.contains("AVX512") || name.starts_with("AVX10") => Some(Cpu::V4),
        _ => None,
    }
}
