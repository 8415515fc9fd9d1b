//! `fatship init`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use fatship_packaging::atomic;

use super::options::Global;
use crate::init;
use crate::term;
use crate::term::Problem;
use crate::util::files;

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder, which is made if need be [default: this one]
    #[arg(conflicts_with = "matrix")]
    dir: Option<PathBuf>,
    /// The start of each archive's name [default: the CMake project's, or the folder's]
    #[arg(long)]
    name: Option<String>,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    let beside = |name: &str| args.dir.as_deref().unwrap_or(Path::new("")).join(name);
    let matrix = global.matrix().map(PathBuf::from).unwrap_or_else(|| beside("matrix.yaml"));
    let taken = [matrix.clone(), beside("matrix.yml")]
        .into_iter()
        .take(1 + usize::from(global.matrix().is_none()));
    if let Some(old) = taken.into_iter().find(|path| path.exists()) {
        let problem = Problem::new(format!("{} exists already", old.display()));
        return Err(problem.help("edit it, or move it away to start afresh").into());
    }
    let dir = std::path::absolute(&matrix)?.with_file_name("");
    fs_err::create_dir_all(&dir)?;
    let dir = dunce::canonicalize(dir)?;
    let mut draft = init::draft(
        &dir,
        args.name.as_deref().unwrap_or(&files::name_of(&dir)),
        args.name.is_some(),
    )?;

    // The matrix comes last, so that a rerun after a kill is not refused.
    let others = draft.files.iter().map(|(name, text)| (matrix.with_file_name(name), *text));
    let mut written = Vec::new();
    for (path, text) in others.chain([(matrix.clone(), draft.matrix.as_str())]) {
        if atomic::create(&path, text.as_bytes())? {
            term::step("Created", path.display());
            written.push(path);
        }
    }
    let ignored = files::read_text(&dir.join(".gitignore"), 1 << 20).unwrap_or_default();
    if !ignored.contains("dist") {
        draft.notes.push("packages go into dist/, which .gitignore does not list".into());
    }
    if let Some(above) = dir.ancestors().skip(1).find(|dir| dir.join("CMakeLists.txt").is_file()) {
        draft.notes.push(format!(
            "{} has a CMake project; to ship that one, run `fatship init` there",
            above.display()
        ));
    }
    if let Some(below) = cmake_project_below(&dir) {
        draft.notes.push(format!(
            "{below}/ has a CMake project; to ship that one, run `fatship init` there"
        ));
    }
    draft.notes.iter().for_each(|note| term::step("Note", note));
    if global.json {
        let written: Vec<_> = written.iter().map(|path| path.to_string_lossy()).collect();
        term::json(
            &serde_json::json!({ "matrix": matrix.to_string_lossy(), "written": written, "notes": draft.notes }),
        )?;
    } else {
        let place = match (&args.dir, global.matrix()) {
            (Some(dir), _) => format!(", in {}", dir.display()),
            (_, Some(matrix)) => format!(", with --matrix {}", matrix.display()),
            _ => String::new(),
        };
        term::out(format_args!("Next{place}:\n  fatship plan\n  fatship build{}", draft.selector));
    }
    Ok(ExitCode::SUCCESS)
}

/// The first folder within `dir` that has a CMake project, if `dir` itself has none.
fn cmake_project_below(dir: &Path) -> Option<String> {
    let has_project = |dir: &Path| dir.join("CMakeLists.txt").is_file();
    if has_project(dir) {
        return None;
    }
    files::children(dir).iter().find(|child| has_project(child)).map(|child| files::name_of(child))
}
