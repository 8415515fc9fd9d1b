//! Archs in the matrix: lists, and declarations of archs that the catalog lacks.

use fatship_gpu::{Arch, Catalog, Meaning, Version};

use super::At;
use super::yaml::Node;
use crate::problem::{Problem, Span};

/// Reads one scalar of an arch list. `toolkit` is the CUDA version that `all` would refer to.
pub fn list(
    text: &str,
    node: &Node,
    catalog: &Catalog,
    toolkit: Option<&Version>,
    problems: &mut Vec<Problem>,
) -> Vec<At<Arch>> {
    // Escapes and folding can make a scalar differ from its source; then all of it is marked.
    let start = text.get(node.span.clone()).and_then(|source| source.find(node.text()));
    let place = |inner: Span| match start.map(|start| node.span.start + start) {
        Some(start) => start + inner.start..start + inner.end,
        None => node.span.clone(),
    };
    let (entries, errors) = catalog.parse_list(node.text());
    problems
        .extend(errors.into_iter().map(|e| Problem::new(e.problem).help(e.help).at(place(e.span))));
    let mut archs = Vec::new();
    for entry in entries {
        let span = Some(place(entry.span));
        let found = match (entry.meaning, toolkit) {
            (Meaning::Archs(found), _) => Ok(found),
            (Meaning::All { majors_only }, Some(toolkit)) => {
                Ok(catalog.all_cuda(toolkit, majors_only))
            }
            (Meaning::All { .. }, None) => {
                Err(Problem::new("`all` needs a CUDA toolchain with a version")
                    .help("list the archs, or a family such as rdna2 or dgpu-all"))
            }
            (Meaning::Native, _) => {
                Err(Problem::new("`native` would make a release depend on the PC that builds it")
                    .help("list the archs here; to build for this PC, run `build --arch native`"))
            }
        };
        match found {
            Ok(found) => {
                archs.extend(found.into_iter().map(|value| At { value, span: span.clone() }))
            }
            Err(problem) => problems.push(problem.at(span)),
        }
    }
    archs
}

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
