//! Orders the packages that fit a PC.

use std::cmp::Reverse;

use fatship_feed_gen::{Level, PackageEntry};
use fatship_gpu::probe::Choice;
use fatship_gpu::{Arch, Backend, Fit, Version};
use fatship_packaging::Cpu;

use super::{Candidate, evidence_level};
use crate::Pc;

/// A package's rank. The lowest is picked, and an earlier field outweighs all later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank<'a> {
    gpu: Option<GpuRank>,
    cpu: CpuRank,
    evidence: Reverse<Level>,
    download_size: u64,
    /// This only makes the result independent of the feed's order.
    name: &'a str,
}

/// How well a package serves the GPU that it would run on. Lower is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GpuRank {
    is_integrated: bool,
    needs_override: bool,
    missing_libraries: usize,
    fit: Fit,
    /// The runtime's number for the GPU. One that the runtime does not see comes last.
    ordinal: usize,
    cuda_major: Reverse<Option<u32>>,
    /// Of the compute capabilities whose code an NVIDIA card runs, the highest uses most of it.
    capability: Reverse<Option<u16>>,
}

/// How well a package's CPU level suits the PC. All of one PC's ranks are of one variant.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CpuRank {
    /// The PC is known to have this level, so the highest is the fastest.
    Known(Reverse<Cpu>),
    /// The PC's level is unknown, so the lowest is the safest.
    Unknown(Cpu),
}

pub fn of<'a>(candidate: &Candidate<'a>, pc: &Pc) -> Rank<'a> {
    let entry = candidate.entry;
    let choice = candidate.choice.as_ref();
    let level = entry.floors.cpu.unwrap_or(Cpu::V1);
    Rank {
        gpu: choice.map(|choice| gpu_rank(entry, choice)),
        cpu: match pc.has.cpu {
            Some(_) => CpuRank::Known(Reverse(level)),
            None => CpuRank::Unknown(level),
        },
        evidence: Reverse(evidence_level(entry, choice)),
        download_size: entry.size,
        name: &entry.name,
    }
}

fn gpu_rank(entry: &PackageEntry, choice: &Choice) -> GpuRank {
    let cuda_major = match entry.backend {
        Backend::Cuda => choice.image.min_api.as_ref().map(Version::major),
        _ => None,
    };
    let capability = match &choice.image.arch {
        Arch::Nvidia(code) => Some(code.sm),
        Arch::Amd(_) => None,
    };
    GpuRank {
        is_integrated: choice.gpu.integrated,
        needs_override: choice.overridden,
        missing_libraries: entry.gaps_on(&choice.target.arch).len(),
        // Generic code is as good as code for a lower minor version, so later fields decide.
        fit: if choice.fit == Fit::Generic { Fit::Compatible } else { choice.fit },
        ordinal: choice.gpu.ordinal.unwrap_or(usize::MAX),
        cuda_major: Reverse(cuda_major),
        capability: Reverse(capability),
    }
}
