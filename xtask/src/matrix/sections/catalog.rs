//! The `catalog` key: archs that the built-in catalog lacks.

use fatship_gpu::{Arch, Catalog};

use crate::matrix::syntax::Shape::{self, List, Map, Number, Record, Text};
use crate::matrix::syntax::{Node, optional, required};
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

/// Adds the arch that one entry of `catalog:` declares.
pub fn declare(catalog: &mut Catalog, key: &Node, entry: &Node) -> Result<(), Problem> {
    let arch = |node: &Node| {
        let parsed = node.text().parse::<Arch>();
        parsed
            .map(|arch| arch.base())
            .map_err(|e| Problem::new(e.to_string()).at(node.span.clone()))
    };
    let name = arch(key)?;
    let Some(like) = entry.get("like") else { return Ok(()) };
    let known = catalog.info(&arch(like)?).filter(|info| info.name.vendor() == name.vendor());
    let mut info = known.cloned().ok_or_else(|| {
        Problem::new(format!("`{}` is not a known arch of the same vendor", like.text()))
            .help("name the closest arch that fatship knows")
            .at(like.span.clone())
    })?;
    // Once fatship learns the arch, what identifies it comes from the catalog.
    let own = catalog.info(&name).cloned();
    info.mach = own.as_ref().and_then(|own| own.mach);
    (info.therock, info.pci, info.cards) =
        own.map(|own| (own.therock, own.pci, own.cards)).unwrap_or_default();
    (info.name, info.until, info.generic) = (name, None, None);
    info.since = entry.get("since").and_then(|v| v.text().parse().ok()).unwrap_or(info.since);
    info.lds = entry.get("lds").and_then(|lds| lds.text().parse().ok()).unwrap_or(info.lds);
    if let Some(node) = entry.get("generic") {
        let generic = Some(arch(node)?).filter(|generic| catalog.is_generic(generic));
        info.generic = Some(generic.ok_or_else(|| {
            Problem::new(format!("`{}` is not a generic target", node.text()))
                .help("write one such as gfx12-generic")
                .at(node.span.clone())
        })?);
    }
    for (series, cards) in entry.map("cards") {
        let cards = cards.items().iter().map(|card| card.text().to_owned());
        info.cards.insert(series.text().to_owned(), cards.collect());
    }
    catalog.declare(info);
    Ok(())
}
