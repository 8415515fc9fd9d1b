//! CMake's values, which are text. In a dry run, a part of one may be unknown.

/// Stands for text that only a real run could give, such as a program's output.
pub const UNKNOWN: &str = "\0";

/// The build tree's top folder, which has no real place yet.
pub const BUILD_TREE: &str = "/<build>";

/// The folder that `cmake --install` fills, which has no real place yet.
pub const INSTALL_PREFIX: &str = "/<install>";

/// A value longer than this becomes unknown. No name, path or arch list is that long, and a
/// variable that doubles itself would soon fill the memory.
pub const MAX_VALUE_BYTES: usize = 1 << 16;

pub fn is_known(value: &str) -> bool {
    !value.contains(UNKNOWN)
}

/// A list's items, without the empty ones.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(';').filter(|item| !item.is_empty())
}

/// Whether a variable with this value counts as true, or `None` if that is unknown.
pub fn truth(value: &str) -> Option<bool> {
    if !is_known(value) {
        // A value whose known start has a `;` or a `/` cannot be one of the false constants.
        let known_start = value.split(UNKNOWN).next()?;
        return known_start.contains([';', '/']).then_some(true);
    }
    let upper = value.to_uppercase();
    let is_false =
        ["", "0", "OFF", "NO", "FALSE", "N", "IGNORE", "NOTFOUND"].contains(&upper.as_str());
    Some(!is_false && !upper.ends_with("-NOTFOUND"))
}

/// What is known of a value that is one of these two: their common start, and then `UNKNOWN`.
pub fn either(first: &str, second: &str) -> String {
    if first == second {
        return first.to_owned();
    }
    let same = first.chars().zip(second.chars()).take_while(|(a, b)| a == b);
    let length: usize = same.map(|(c, _)| c.len_utf8()).sum();
    let start = first[..length].trim_end_matches(UNKNOWN);
    let ends_item = |value: &str| value[length..].is_empty() || value[length..].starts_with(';');
    if is_known(start) && !start.is_empty() && ends_item(first) && ends_item(second) {
        return format!("{start};{UNKNOWN}");
    }
    format!("{start}{UNKNOWN}")
}

/// The arguments after a keyword.
pub fn after<'a>(args: &'a [String], keyword: &str) -> &'a [String] {
    args.iter().position(|arg| arg == keyword).map_or(&[], |at| &args[at + 1..])
}

/// The arguments before a keyword, or all of them if it is not there.
pub fn before<'a>(args: &'a [String], keyword: &str) -> &'a [String] {
    args.split(|arg| arg == keyword).next().unwrap_or_default()
}

pub fn has(args: &[String], keyword: &str) -> bool {
    args.iter().any(|arg| arg == keyword)
}

/// `path` from the folder `base`, with `.` and `..` worked out.
pub fn absolute(base: &str, path: &str) -> String {
    let is_absolute = path.starts_with(['/', '\0']) || path.get(1..3) == Some(":/");
    let whole = if is_absolute { path.to_owned() } else { format!("{base}/{path}") };
    let mut parts: Vec<&str> = Vec::new();
    for (index, part) in whole.split('/').enumerate() {
        match part {
            "" | "." if index > 0 => {}
            ".." if parts.len() > 1 => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Works out the generator expressions that names and folders commonly have. Others are unknown.
pub fn expand_generator_expressions(value: &str) -> String {
    let mut value = value.to_owned();
    while let Some(start) = value.rfind("$<") {
        let Some(length) = value[start..].find('>') else { break };
        let expression = &value[start + 2..start + length];
        let result = match expression.split_once(':').unwrap_or((expression, "")) {
            ("CONFIG", "") => "Release",
            ("CONFIG", name) if name.eq_ignore_ascii_case("Release") => "1",
            ("CONFIG", _) => "0",
            ("1" | "BUILD_INTERFACE", text) => text,
            ("0" | "INSTALL_INTERFACE", _) => "",
            _ => UNKNOWN,
        };
        value = format!("{}{result}{}", &value[..start], &value[start + length + 1..]);
    }
    value
}
