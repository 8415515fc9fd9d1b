//! `fatship audit`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use fatship_gpu::{Arch, Backend, Catalog, Meaning, Version, join};
use fatship_packaging::build::{Audit, Claims, Declaration, audit};
use fatship_packaging::{Cpu, Floors, HipRuntime};

use super::options::Global;
use crate::matrix::Matrix;
use crate::term;
use crate::term::findings;
use crate::term::{Problem, Problems};
use crate::util::files;

/// Each flag replaces or adds to what the package's manifest says, if it has one.
#[derive(clap::Args)]
pub struct Args {
    /// A zip, a wheel, a tar.gz or a folder
    path: PathBuf,
    /// The archs or cards that it claims [default: those that its own code has]
    #[arg(long, value_name = "LIST")]
    arch: Vec<String>,
    /// The oldest glibc that it claims to run on [default: a wheel's tag, or 2.28]
    #[arg(long, value_name = "VERSION")]
    glibc: Option<Version>,
    /// The oldest GLIBCXX [default: that of distributions with that glibc]
    #[arg(long, value_name = "VERSION")]
    glibcxx: Option<Version>,
    /// The oldest CPU, x86-64 to x86-64-v4 [default: x86-64]
    #[arg(long, value_name = "LEVEL")]
    cpu: Option<Cpu>,
    /// The oldest macOS [default: a wheel's tag, or whatever its files need]
    #[arg(long, value_name = "VERSION")]
    macos: Option<Version>,
    /// The backend that it is for, so that it may need no other's driver
    #[arg(long)]
    backend: Option<Backend>,
    /// Where the HIP runtime is to come from
    #[arg(long, value_name = "system|bundled")]
    hip_runtime: Option<HipRuntime>,
    /// Libraries that its users are known to have
    #[arg(long, value_name = "LIBRARY", value_delimiter = ',')]
    system: Vec<String>,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    let matrix = global.named_matrix()?;
    let catalog = Matrix::catalog_or_builtin(matrix.as_ref());
    let archs = parse_archs(&args.arch, catalog)?;
    let bar = term::busy("Auditing", args.path.display());
    let mut report = audit(&args.path, catalog, |claims| apply_flags(claims, args, archs))?;
    drop(bar);
    for finding in &mut report.findings {
        if let Some(declaration) = &finding.resolved_by {
            finding.fix += &format!("; for `audit`, pass {}", flag_for(declaration));
        }
    }
    if report.binaries == 0 && report.images.is_empty() {
        refuse_folder_of_archives(&args.path)?;
    }
    if global.json {
        term::json(&report)?;
    }
    for note in &report.notes {
        term::step("Note", note.escape_debug());
    }
    let name = files::name_of(&std::path::absolute(&args.path)?);
    if let Err(error) = findings::refuse(&name, &report.findings) {
        term::err(Problems::of(&error).render());
        return Ok(ExitCode::FAILURE);
    }
    if !global.json {
        term::out(format_args!("{name} passes\n{}", facts_table(&report)));
    }
    Ok(ExitCode::SUCCESS)
}

fn flag_for(declaration: &Declaration) -> String {
    match declaration {
        Declaration::HipRuntime => "--hip-runtime".to_owned(),
        Declaration::Library(name) => format!("--system {name}"),
        Declaration::Glibc(version) => format!("--glibc {version}"),
        Declaration::Glibcxx(version) => format!("--glibcxx {version}"),
        Declaration::Cpu(level) => format!("--cpu {level}"),
        Declaration::Macos(version) => format!("--macos {version}"),
    }
}

/// Refuses a folder that holds archives, such as `dist`, which would pass for lack of any code.
fn refuse_folder_of_archives(path: &Path) -> Result<(), Problem> {
    let is_archive = |file: &PathBuf| {
        [".zip", ".whl", ".tar.gz", ".tgz"].iter().any(|end| files::name_of(file).ends_with(end))
    };
    let Some(archive) = files::children(path).into_iter().find(is_archive) else { return Ok(()) };
    let message = format!("{} holds archives, and is no package itself", path.display());
    let help = format!("audit each on its own, such as {}", archive.display());
    Err(Problem::new(message).help(help))
}

/// What the audit found in a package that passes.
fn facts_table(report: &Audit) -> String {
    let Floors { glibc, glibcxx, cpu } = &report.floors;
    let needs = [
        glibc.as_ref().map(|version| format!("glibc {version}")),
        glibcxx.as_ref().map(|version| format!("GLIBCXX {version}")),
        cpu.map(|cpu| cpu.to_string()),
        report.min_macos.as_ref().map(|version| format!("macOS {version}")),
    ];
    let files = term::count(report.files, "file");
    let facts = [
        ("platform", join(report.platform)),
        ("archs", join(&report.archs)),
        ("needs", join(needs.into_iter().flatten())),
        ("checked", format!("{files}, with {} among them", binaries_in_words(report.binaries))),
    ];
    let rows: Vec<_> = facts
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(key, text)| vec![format!("{key}:"), text])
        .collect();
    term::table("  ", &rows)
}

fn binaries_in_words(count: usize) -> String {
    if count == 1 {
        "1 program or library".into()
    } else {
        format!("{count} programs and libraries")
    }
}

/// Replaces or extends what the package claims with what the flags say.
fn apply_flags(claims: &mut Claims, args: &Args, archs: Vec<Arch>) {
    if !archs.is_empty() {
        claims.archs = archs;
        claims.are_cards = true;
    }
    claims.backend = args.backend.or(claims.backend);
    let is_wheel = claims.is_wheel();
    let policy = &mut claims.policy;
    if let Some(glibc) = &args.glibc {
        policy.floors.glibc = Some(glibc.clone());
    }
    if !is_wheel {
        policy.floors.glibc.get_or_insert_with(Floors::default_glibc);
    }
    if let Some(macos) = &args.macos {
        policy.min_macos = Some(macos.clone());
    }
    if let Some(glibcxx) = &args.glibcxx {
        policy.floors.glibcxx = Some(glibcxx.clone());
    }
    policy.floors.cpu = args.cpu.or(policy.floors.cpu);
    policy.hip_runtime = args.hip_runtime.or(policy.hip_runtime);
    policy.system.extend_from_slice(&args.system);
}

fn parse_archs(lists: &[String], catalog: &Catalog) -> Result<Vec<Arch>> {
    let (entries, errors) = catalog.parse_list(&lists.join(","));
    let mut problems: Vec<Problem> = errors
        .into_iter()
        .map(|error| Problem::new(format!("--arch: {}", error.problem)).help(error.help))
        .collect();
    let mut archs = Vec::new();
    for entry in entries {
        match entry.meaning {
            Meaning::Archs(found) => archs.extend(found),
            _ => problems.push(
                Problem::new("--arch: `native` and `all` are no claim that a package can make")
                    .help("list the archs or cards"),
            ),
        }
    }
    archs.sort();
    archs.dedup();
    Problems::check(problems)?;
    Ok(archs)
}
