//! `fatship inspect`: the device code in a file, folder or archive, and the cards that it covers.

mod json;
mod kpack;
mod parts;
mod survey;
mod text;
mod verdict;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use fatship_fatbin::Detail;
use fatship_gpu::{Catalog, Version};

use crate::cli::Cli;
use crate::problem::{Problem, Problems};
use crate::ui;
use parts::Parts;
use survey::Survey;
use verdict::{Gpu, Verdict};

#[derive(Args)]
#[command(after_help = "Examples:\n  fatship inspect librocblas.so\n  \
    fatship inspect engine.zip --gpu \"RX 6600\"\n  \
    fatship inspect torch.whl --gpu sm_120 --driver 570.26")]
pub struct Inspect {
    /// A program, library, object, fatbin, folder, zip, wheel or tar.gz
    pub path: PathBuf,
    /// Say whether it runs on this arch or card, and fail if it does not
    #[arg(long, value_name = "ARCH|CARD", value_parser = Gpu::parse)]
    pub gpu: Option<Gpu>,
    /// That card's NVIDIA driver (570.26), CUDA version (12.8) or HIP runtime (6.4)
    #[arg(long, value_name = "VERSION", requires = "gpu")]
    pub driver: Option<Version>,
    /// List AMD kernels with their LDS, registers, spills and wave size
    #[arg(long)]
    pub kernels: bool,
}

pub fn run(cli: &Cli, args: &Inspect) -> Result<ExitCode> {
    let catalog = Catalog::builtin();
    if let Some(problem) = args.gpu.as_ref().and_then(|gpu| gpu.refuse(args.driver.as_ref()?)) {
        ui::err(Problems::of(&problem.into()).render());
        return Ok(ExitCode::from(2));
    }
    let detail = if args.kernels { Detail::Kernels } else { Detail::Images };
    let bar = ui::busy("Reading", args.path.display());
    let survey = Survey::read(&args.path, catalog, detail)?;
    drop(bar);
    let parts = Parts::of(&survey, catalog)?;
    let verdict =
        args.gpu.as_ref().map(|gpu| Verdict::new(gpu, args.driver.as_ref(), &survey, &parts));

    let problems: Vec<Problem> = survey.damage.iter().map(survey::Damage::problem).collect();
    if cli.json {
        ui::json_text(json::render(&survey, &parts, verdict.as_ref(), args.kernels)?);
    } else if problems.is_empty() || !survey.files.is_empty() {
        ui::out(text::render(&survey, &parts, verdict.as_ref(), args.kernels));
    }
    for warning in &survey.warnings {
        ui::warn(printable(warning));
    }
    let passed = problems.is_empty() && verdict.is_none_or(|verdict| verdict.runs);
    if !problems.is_empty() {
        ui::err(Problems::list(problems).render());
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Characters that command a terminal, or reorder or break the line around them.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a file, with those characters spelled out.
fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe
}
