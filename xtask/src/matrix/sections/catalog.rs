//! The `catalog` key: archs that the built-in catalog lacks.

use fatship_gpu::{Arch, Catalog, DeclaredArch};

use crate::matrix::syntax::Shape::{self, List, Map, Number, Record, Text};
use crate::matrix::syntax::{Node, optional, parsed, required};
use crate::term::Problem;

pub const ARCH: Shape = Record(&[
    required(
        "like",
        Text,
        "A known arch from which it takes family, wave size, LDS, matrix and FP8 kind.",
    ),
    optional(
        "since",
        Shape::Version,
        "The first LLVM or CUDA that compiles for it. Default: that of `like`.",
    ),
    optional("lds", Number, "Bytes of LDS that one workgroup may use."),
    optional("generic", Text, "The generic target whose code it runs. Default: none."),
    optional("cards", Map(&Text, &List(&Text)), "Its cards, by series."),
]);

/// Adds the arch that one entry of `catalog:` declares, and returns it.
pub fn declare(
    catalog: &mut Catalog,
    key: &Node,
    entry: &Node,
) -> Result<Option<DeclaredArch>, Problem> {
    let name = base_arch(key)?;
    let Some(like) = entry.get("like") else { return Ok(None) };
    let mut declared = DeclaredArch::new(name, base_arch(like)?);
    if let Some(node) = entry.get("generic") {
        let generic = base_arch(node)?;
        if !catalog.is_generic(&generic) {
            let problem = Problem::new(format!("`{}` is not a generic target", node.text()));
            return Err(problem.help("write one such as gfx12-generic").at(node.span.clone()));
        }
        declared.generic = Some(generic);
    }
    for (series, cards) in entry.map("cards") {
        let cards = cards.items().iter().map(|card| card.text().to_owned());
        declared.cards.insert(series.text().to_owned(), cards.collect());
    }
    let mut info = declared.info(catalog).ok_or_else(|| {
        Problem::new(format!("`{}` is not a known arch of the same vendor", like.text()))
            .help("name the closest arch that fatship knows")
            .at(like.span.clone())
    })?;
    info.since = parsed(entry, "since").unwrap_or(info.since);
    info.lds = parsed(entry, "lds").unwrap_or(info.lds);
    catalog.declare(info);
    Ok(Some(declared))
}

/// The arch that a scalar names, without any feature or suffix.
fn base_arch(node: &Node) -> Result<Arch, Problem> {
    match node.text().parse::<Arch>() {
        Ok(arch) => Ok(arch.base()),
        Err(error) => Err(Problem::new(error.to_string()).at(node.span.clone())),
    }
}
