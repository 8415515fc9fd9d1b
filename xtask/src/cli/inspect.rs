//! `fatship inspect`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use fatship_fatbin::Detail;
use fatship_gpu::{Catalog, Version};

use super::options::{Global, exit_code};
use crate::inspect::{CodeCoverage, Gpu, Inspection, ReadError, Verdict, json, text};
use crate::matrix::Matrix;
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
    #[arg(long, value_name = "ARCH|CARD")]
    gpu: Option<String>,
    /// That card's NVIDIA driver (570.26), CUDA version (12.8) or HIP runtime (6.4)
    #[arg(long, value_name = "VERSION", requires = "gpu")]
    driver: Option<Version>,
    /// List AMD kernels with their LDS, registers, spills and wave size
    #[arg(long)]
    kernels: bool,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    let matrix = global.named_matrix()?;
    let catalog = Matrix::catalog_or_builtin(matrix.as_ref());
    let detail = if args.kernels { Detail::Kernels } else { Detail::Images };
    let bar = term::busy("Reading", args.path.display());
    let inspection = Inspection::read(&args.path, catalog, detail)?;
    drop(bar);
    let catalog = &catalog.with_declared(&inspection.declared_archs);
    let gpu = match named_gpu(args, catalog) {
        Ok(gpu) => gpu,
        Err(problem) => {
            term::err(Problems::of(&problem.into()).render());
            return Ok(ExitCode::from(2));
        }
    };
    let code = CodeCoverage::of(&inspection, catalog)?;
    let verdict = gpu.map(|gpu| Verdict::new(&gpu, args.driver.as_ref(), &inspection, &code));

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

/// The device of `--gpu`. It is looked up late, since a package may declare the card itself.
fn named_gpu(args: &Args, catalog: &Catalog) -> Result<Option<Gpu>, Problem> {
    let Some(name) = &args.gpu else { return Ok(None) };
    let gpu = Gpu::parse(name, catalog)?;
    match args.driver.as_ref().and_then(|driver| gpu.driver_problem(driver)) {
        Some(problem) => Err(problem),
        None => Ok(Some(gpu)),
    }
}
