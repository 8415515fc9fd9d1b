//! `fatship inspect`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use fatship_fatbin::Detail;
use fatship_gpu::{Catalog, Version};

use super::options::{Global, exit_code};
use crate::inspect::{CodeCoverage, Gpu, Inspection, ReadError, Verdict, json, text};
use crate::term::printable::printable;
use crate::term::{self, Problem, Problems};

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  fatship inspect librocblas.so\n  \
    fatship inspect engine.zip --gpu \"RX 6600\"\n  \
    fatship inspect torch.whl --gpu sm_120 --driver 570.26")]
pub struct Args {
    /// A program, library, object, fatbin, folder, zip, wheel or tar.gz
    path: PathBuf,
    /// Say whether it runs on this arch or card, and fail if it does not
    #[arg(long, value_name = "ARCH|CARD", value_parser = Gpu::parse)]
    gpu: Option<Gpu>,
    /// That card's NVIDIA driver (570.26), CUDA version (12.8) or HIP runtime (6.4)
    #[arg(long, value_name = "VERSION", requires = "gpu")]
    driver: Option<Version>,
    /// List AMD kernels with their LDS, registers, spills and wave size
    #[arg(long)]
    kernels: bool,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    let catalog = Catalog::builtin();
    if let Some(gpu) = &args.gpu
        && let Some(driver) = &args.driver
        && let Some(problem) = gpu.driver_problem(driver)
    {
        term::err(Problems::of(&problem.into()).render());
        return Ok(ExitCode::from(2));
    }
    let detail = if args.kernels { Detail::Kernels } else { Detail::Images };
    let bar = term::busy("Reading", args.path.display());
    let inspection = Inspection::read(&args.path, catalog, detail)?;
    drop(bar);
    let code = CodeCoverage::of(&inspection, catalog)?;
    let verdict =
        args.gpu.as_ref().map(|gpu| Verdict::new(gpu, args.driver.as_ref(), &inspection, &code));

    let problems: Vec<Problem> = inspection.damage.iter().map(ReadError::problem).collect();
    if global.json {
        term::json_text(json::render(&inspection, &code, verdict.as_ref(), args.kernels)?);
    } else if problems.is_empty() || !inspection.files.is_empty() {
        term::out(text::render(&inspection, &code, verdict.as_ref(), args.kernels));
    }
    for warning in &inspection.warnings {
        term::warn(printable(warning));
    }
    let passed = problems.is_empty() && verdict.is_none_or(|verdict| verdict.runs);
    if !problems.is_empty() {
        term::err(Problems::list(problems).render());
    }
    Ok(exit_code(passed))
}
