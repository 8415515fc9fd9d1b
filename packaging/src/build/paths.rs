//! Helpers for paths within a package, which are text with `/` between the parts on every host.

/// The folder that a file is in; empty at the root.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(dir, _)| dir)
}

/// Joins `dir` and `relative`, and resolves `.` and `..`. Returns `None` if the result is outside
/// the package.
pub fn join(dir: &str, relative: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in dir.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            _ => parts.push(part),
        }
    }
    (!relative.starts_with('/')).then(|| parts.join("/"))
}

/// What follows `$ORIGIN` in a search folder, if that is what it starts with.
pub fn after_origin(folder: &str) -> Option<&str> {
    let rest = ["$ORIGIN", "${ORIGIN}", "@loader_path", "@executable_path"]
        .iter()
        .find_map(|origin| folder.strip_prefix(origin))?;
    (rest.is_empty() || rest.starts_with('/')).then(|| rest.trim_start_matches('/'))
}

/// The folder of the package that a binary's search folder means; `None` if it is outside.
pub fn search_folder(binary: &str, folder: &str) -> Option<String> {
    join(parent(binary), after_origin(folder)?)
}

/// The search folder that leads from a binary to `dir`.
pub fn from_origin(binary: &str, dir: &str) -> String {
    let parts = |path| str::split(path, '/').filter(|part| !part.is_empty()).collect::<Vec<_>>();
    let from = parts(parent(binary));
    let to = parts(dir);
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let steps = from[shared..].iter().map(|_| "..").chain(to[shared..].iter().copied());
    ["$ORIGIN"].into_iter().chain(steps).collect::<Vec<_>>().join("/")
}
