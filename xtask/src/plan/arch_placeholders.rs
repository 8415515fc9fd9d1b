//! The placeholders that give a package's archs to the engine's build.

use fatship_gpu::{arch_lists, join};

use super::package::Package;
use crate::matrix::At;
use crate::term::Problem;

/// The help for a build that takes one arch, in a package that has several.
pub fn split_help(package: &Package) -> String {
    format!(
        "give variant `{}` a package for each arch, with `split: true`",
        package.settings_variant
    )
}

/// Fills in the package's names, and its archs in each spelling that a build may want.
pub fn fill(text: &At<String>, package: &Package, problems: &mut Vec<Problem>) -> String {
    let archs = &package.archs;
    let caps = arch_lists::compute_caps(archs);
    if caps.len() > 1 && text.value.contains("{compute_cap}") {
        let message = format!(
            "`{{compute_cap}}` stands for one arch, and variant `{}` has {}",
            package.variant,
            join(archs)
        );
        let help = format!("{}; or write `{{compute_caps}}`", split_help(package));
        problems.push(Problem::new(message).help(help).at(text.span.clone()));
    }
    let caps = caps.join(",");
    package.fill_with(
        &text.value,
        &[
            ("archs", &arch_lists::cmake(archs)),
            ("arch_names", &arch_lists::names(archs)),
            ("arch_flags", &arch_lists::flags(archs)),
            ("compute_cap", &caps),
            ("compute_caps", &caps),
            ("torch_archs", &arch_lists::torch(archs)),
        ],
    )
}
