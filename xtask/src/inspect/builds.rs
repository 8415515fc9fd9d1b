//! Finds files that are builds of one library for several SDKs, of which a PC loads one.

use std::collections::BTreeMap;

use super::sources::Source;

/// The words that an SDK's version follows in a path, with or without `_v` or `-` between them.
const SDKS: [&str; 4] = ["cuda", "cu", "rocm", "hip"];

/// The positions of the sources in each such set.
pub fn sets(sources: &[Source]) -> Vec<Vec<usize>> {
    let mut by_pattern = BTreeMap::<String, Vec<usize>>::new();
    for (position, source) in sources.iter().enumerate() {
        by_pattern.entry(without_sdk_versions(&source.label)).or_default().push(position);
    }
    by_pattern.into_values().filter(|set| set.len() > 1).collect()
}

/// Gives `libk_cuda.so` for `libk_cuda128.so`, and `cuda/libk.so` for `cuda_v12.8/libk.so`.
fn without_sdk_versions(path: &str) -> String {
    let mut pattern = String::new();
    let mut rest = path;
    while let Some(first) = rest.chars().next() {
        pattern.push(first);
        rest = &rest[first.len_utf8()..];
        let version = rest.trim_start_matches(['_', '-', 'v']);
        if SDKS.iter().any(|sdk| pattern.ends_with(sdk))
            && version.starts_with(|c: char| c.is_ascii_digit())
        {
            rest = version.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        }
    }
    pattern
}
