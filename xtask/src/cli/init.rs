//! `fatship init`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use fatship_packaging::atomic;
use serde_json::json;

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
    /// The start of each archive's name [default: the project's, or the folder's]
    #[arg(long)]
    name: Option<String>,
}

pub fn run(global: &Global, args: &Args) -> Result<ExitCode> {
    let matrix = new_matrix_path(global, args)?;
    let dir = std::path::absolute(&matrix)?.with_file_name("");
    fs_err::create_dir_all(&dir)?;
    let dir = dunce::canonicalize(dir)?;
    let folder_name = files::name_of(&dir);
    let name = args.name.as_deref().unwrap_or(&folder_name);
    let mut draft = init::draft(&dir, name, args.name.is_some())?;

    // The matrix comes last, so that a rerun after a kill is not refused.
    let others = draft.files.iter().map(|(name, text)| (matrix.with_file_name(name), *text));
    let mut written = Vec::new();
    for (path, text) in others.chain([(matrix.clone(), draft.matrix.as_str())]) {
        if atomic::create(&path, text.as_bytes())? {
            term::step("Created", path.display());
            written.push(path);
        }
    }
    draft.notes.extend(notes_on_folder(&dir));
    for note in &draft.notes {
        term::step("Note", note);
    }
    if global.json {
        let written: Vec<_> = written.iter().map(|path| path.to_string_lossy()).collect();
        let document =
            json!({ "matrix": matrix.to_string_lossy(), "written": written, "notes": draft.notes });
        term::json(&document)?;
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

/// Where the new matrix goes. It refuses if the project has a matrix already.
fn new_matrix_path(global: &Global, args: &Args) -> Result<PathBuf> {
    let dir = args.dir.as_deref().unwrap_or(Path::new(""));
    let mut paths = match global.matrix() {
        Some(named) => vec![named.to_owned()],
        None => vec![dir.join("matrix.yaml"), dir.join("matrix.yml")],
    };
    if let Some(old) = paths.iter().find(|path| path.exists()) {
        let problem = Problem::new(format!("{} exists already", old.display()));
        return Err(problem.help("edit it, or move it away to start afresh").into());
    }
    Ok(paths.remove(0))
}

/// Hints on the project's folder: that git would not ignore the packages, or that a CMake project is near.
fn notes_on_folder(dir: &Path) -> Vec<String> {
    let mut notes = Vec::new();
    let ignored = files::read_text(&dir.join(".gitignore"), 1 << 20).unwrap_or_default();
    if !ignores_dist(&ignored) {
        notes.push(
            "packages go into dist/, which .gitignore does not list; add the line `/dist` to it"
                .into(),
        );
    }
    if let Some(above) = dir.ancestors().skip(1).find(|dir| has_cmake_project(dir)) {
        let above = above.display();
        notes.push(format!(
            "{above} has a CMake project; to ship that one, run `fatship init` there"
        ));
    }
    if let Some(below) = cmake_project_below(dir) {
        notes.push(format!(
            "{below}/ has a CMake project; to ship that one, run `fatship init` there"
        ));
    }
    notes
}

/// Whether the text of a `.gitignore` keeps what is in `dist/` out of git.
fn ignores_dist(gitignore: &str) -> bool {
    let mut is_ignored = false;
    for line in gitignore.lines().map(str::trim_end) {
        let pattern = line.strip_prefix('!').unwrap_or(line);
        let pattern = pattern.trim_start_matches('/').trim_start_matches("**/");
        let pattern = pattern.trim_end_matches("/**").trim_end_matches("/*").trim_end_matches('/');
        if glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches("dist")) {
            is_ignored = !line.starts_with('!');
        }
    }
    is_ignored
}

fn has_cmake_project(dir: &Path) -> bool {
    dir.join("CMakeLists.txt").is_file()
}

/// The first folder within `dir` that has a CMake project, if `dir` itself has none.
fn cmake_project_below(dir: &Path) -> Option<String> {
    // A Rust project's build script builds such a one.
    if has_cmake_project(dir) || dir.join("build.rs").is_file() {
        return None;
    }
    files::children(dir)
        .iter()
        .find(|child| has_cmake_project(child))
        .map(|child| files::name_of(child))
}
