//! Splits POSIX and Windows command lines into words, precisely enough to read their flags.

/// The words of each command in a line that may join several with `&&`.
pub fn commands(line: &str) -> Vec<Vec<String>> {
    let mut words = split(line);
    // Ninja on Windows has `cmd.exe /C "cd … && …"`, whose inner quotes are not escaped.
    if words.get(1).is_some_and(|word| word == "/C")
        && let Some((_, script)) = line.split_once(" /C \"")
    {
        words = split(script.trim_end().strip_suffix('"').unwrap_or(script));
    }
    words.split(|word| word == "&&" || word == ";").map(<[String]>::to_vec).collect()
}

/// Splits a line into words. A backslash escapes only a quote or a space, because it is also
/// Windows' path separator.
pub fn split(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.push(characters.next_if(|next| "\"' ".contains(*next)).unwrap_or('\\')),
            _ if quote == Some(character) => quote = None,
            '"' if quote.is_none() => quote = Some('"'),
            // An apostrophe within a word is more likely part of a Windows path than a quote.
            '\'' if quote.is_none() && (word.is_empty() || word.ends_with('=')) => {
                quote = Some('\'')
            }
            _ if quote.is_none() && character.is_whitespace() => {
                words.push(std::mem::take(&mut word));
            }
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

/// The arguments that reach the host compiler, including those that nvcc and clang-cl pass on.
pub fn for_host(words: &[String]) -> Vec<&str> {
    const HANDS_ON: [&str; 2] = ["-Xcompiler", "--compiler-options"];
    let mut arguments = Vec::new();
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let (name, value) = word.split_once('=').map_or((word, None), |(n, v)| (n, Some(v)));
        if HANDS_ON.contains(&name) {
            let list = value.or_else(|| words.next()).unwrap_or_default();
            arguments.extend(list.split([',', ' ']));
        } else if word == "-Xarch_device" {
            words.next();
        } else {
            let inner = word.strip_prefix("/clang:").or(word.strip_prefix("-clang:"));
            arguments.push(inner.unwrap_or(word));
        }
    }
    arguments
}
