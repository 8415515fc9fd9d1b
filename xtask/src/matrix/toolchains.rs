//! The keys of a toolchain.

use fatship_gpu::{Version, join};

use super::read::{Reader, parsed, parsed_list, placed_path};
use super::yaml::Node;
use super::{At, Toolchain, ToolchainKind};

/// Each is `lib<name>-dev` on conda-forge.
const CUDA_LIBRARIES: [&str; 5] = ["cublas", "cufft", "curand", "cusolver", "cusparse"];

/// Where TheRock's wheels come from.
#[derive(Debug, Clone)]
pub struct Wheels {
    /// As pip spells it.
    pub version: String,
    /// A URL, or a whole path.
    pub index: Option<String>,
}

impl Reader<'_> {
    pub(super) fn toolchain(&mut self, key: &Node, node: &Node) -> Option<Toolchain> {
        let (path, flags) = (node.get("path").map(placed_path), self.flags(node));
        let kind = parsed(node, "kind")?;
        let wheels = self.wheels(node, kind);
        let of_wheels = wheels.as_ref().and_then(|wheels| Version::leading(&wheels.version));
        Some(Toolchain {
            name: key.text().to_owned(),
            flags,
            kind,
            version: of_wheels.or(parsed(node, "version")),
            path: path.map(|path| At { value: self.dir.join(path.value), span: path.span }),
            libraries: self.sdk_libraries(node, kind),
            wheels,
        })
    }

    fn wheels(&mut self, toolchain: &Node, kind: ToolchainKind) -> Option<Wheels> {
        let (key, node) = toolchain.pairs().iter().find(|(key, _)| key.text() == "wheels")?;
        if kind != ToolchainKind::Rocm {
            let message = format!("a toolchain of kind {kind} does not come as wheels");
            self.refuse(key, message, "remove `wheels`, or write `kind: rocm`");
            return None;
        }
        let version = if node.pairs().is_empty() { node } else { node.get("version")? };
        let text = version.text();
        let plain =
            text.len() <= 48 && text.chars().all(|c| c.is_ascii_alphanumeric() || ".+".contains(c));
        let Some(release) = Version::leading(text).filter(|_| plain) else {
            let message = format!("`{text}` is not a version of ROCm's wheels");
            self.refuse(version, message, "write one such as 10.2.0a20260930, or a series: 10.2");
            return None;
        };
        if parsed(toolchain, "version").is_some_and(|series| !release.is_in(&series)) {
            let help = "remove `version`: that of the wheels is the toolchain's";
            self.refuse(version, format!("`{text}` is not of the toolchain's `version`"), help);
        }
        let index = node.get("index").map(|index| match index.text() {
            url if url.contains("://") => url.to_owned(),
            _ => self.dir.join(placed_path(index).value).display().to_string(),
        });
        Some(Wheels { version: text.to_owned(), index })
    }

    fn sdk_libraries(&mut self, node: &Node, kind: ToolchainKind) -> Vec<String> {
        for name in node.list("libraries") {
            let help = match kind {
                ToolchainKind::Rocm => continue,
                ToolchainKind::Cuda if CUDA_LIBRARIES.contains(&name.text()) => continue,
                ToolchainKind::Cuda => format!("use one of {}", join(CUDA_LIBRARIES)),
                _ => "only rocm and cuda take `libraries`; to ship one, use `bundle`".into(),
            };
            let message = format!("a toolchain of kind {kind} cannot add `{}`", name.text());
            self.refuse(name, message, help);
        }
        let mut names: Vec<String> = parsed_list(node, "libraries");
        names.sort();
        names.dedup();
        names
    }
}
