//! Has a compiler list the files that it reads, and clang also the folders that it searches.

use std::ffi::OsString;
use std::path::Path;
use std::process::Output;

use anyhow::Result;

use crate::cache::depfile;
use crate::cache::scope::{Listing, searched_folders};
use crate::util::process;

/// The first and the last line of what `-v` adds to clang's messages.
const START: &str = "clang -cc1 version ";
const END: &str = "End of search list.";

/// Whether a command runs the compiler proper (`clang -cc1`), and not a linker or a bundler.
pub fn is_cc1(command: &[String]) -> bool {
    command.get(1).is_some_and(|arg| arg == "-cc1")
}

/// Whether these arguments of `clang -cc1` ask for debug information.
pub fn has_debug_information(args: &[String]) -> bool {
    args.iter().any(|arg| arg.starts_with("-debug-info-kind"))
}

/// The arguments that make `clang -cc1` list both.
pub fn args(depfile: &Path) -> Vec<OsString> {
    let flags = ["-v", "-MT", "unit", "-sys-header-deps", "-dependency-file"];
    flags.map(OsString::from).into_iter().chain([depfile.into()]).collect()
}

pub fn files_in(depfile: &Path) -> Result<Vec<String>> {
    Ok(depfile::parse(&fs_err::read_to_string(depfile)?))
}

/// Divides what clang has printed into its messages, and a listing of the folders that it searched.
pub fn search_in(output: &Output) -> (String, Listing) {
    let mut diagnostics = String::new();
    let mut listing = Listing { is_incomplete: true, ..Listing::default() };
    let mut is_in_search = false;
    let mut has_only_folders = true;
    for whole in process::text(output).split_inclusive('\n') {
        let line = whole.trim_end_matches(['\r', '\n']);
        if line.starts_with(START) {
            is_in_search = true;
        } else if !is_in_search {
            diagnostics += whole;
        } else if line == END {
            is_in_search = false;
            listing.is_incomplete = !has_only_folders;
        } else if line.starts_with("ignoring ") {
            // A folder that is missing, or the same as another, may not stay so.
            let quoted = line.split_once('"').and_then(|(_, rest)| rest.strip_suffix('"'));
            listing.searched.extend(quoted.map(as_in_depfile));
        } else if let Some(folder) = line.strip_prefix(' ') {
            has_only_folders &= !folder.ends_with(" (headermap)");
            if !folder.starts_with(" as it is") {
                listing
                    .searched
                    .push(as_in_depfile(folder.trim_end_matches(" (framework directory)")));
            }
        } else if !line.ends_with("search starts here:") {
            diagnostics += whole;
        }
    }
    listing.searched.sort();
    listing.searched.dedup();
    (diagnostics, listing)
}

/// A folder as it starts the paths in a depfile, which never start with `./`.
pub fn as_in_depfile(folder: &str) -> String {
    match folder.trim_start_matches("./").trim_end_matches('/') {
        "." => String::new(),
        "" if folder.starts_with('/') => "/".to_owned(),
        folder => folder.to_owned(),
    }
}

/// The folders that nvcc's host compiler searches, as far as they are known without asking it.
pub fn of_nvcc(args: &[String]) -> Listing {
    /// The variables that add folders to GCC's and MSVC's search for headers.
    const VARIABLES: [&str; 3] = ["CPATH", "CPLUS_INCLUDE_PATH", "INCLUDE"];
    let mut searched: Vec<String> = searched_folders(args).into_iter().map(as_in_depfile).collect();
    for list in VARIABLES.into_iter().filter_map(std::env::var_os) {
        let folders = std::env::split_paths(&list);
        searched.extend(folders.map(|folder| as_in_depfile(&folder.to_string_lossy())));
    }
    Listing { searched, is_from_gcc: true, ..Listing::default() }
}
