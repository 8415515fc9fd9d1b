//! A report as a page for people.

use fatship_feed_gen::report::{Card, Report};
use fatship_gpu::join;
use fatship_packaging::text::markdown;

pub fn summary(report: &Report) -> String {
    let card = report.gpu.as_ref().map_or("no GPU", |card| &card.name);
    let verdict = if report.passed { "Passed" } else { "Failed" };
    let mut page = format!(
        "# Card report: {}\n\n**{verdict}:** {}\n",
        markdown(card),
        markdown(&report.summary)
    );
    page += &table("Setup", ["Item", "Value"], setup(report).into_iter());
    let code = report.code.0.iter().map(|(owner, hash)| [owner.clone(), hash.to_string()]);
    page += &table("Device code", ["Component", "Hash"], code);
    let kernels = report.kernels.iter().map(|check| {
        let result = match (check.passed, &check.detail) {
            (true, _) => "ok".to_owned(),
            (false, None) => "FAILED".to_owned(),
            (false, Some(detail)) => format!("FAILED: {detail}"),
        };
        [check.name.clone(), join(&check.component), result]
    });
    page += &table("Kernels", ["Kernel", "Component", "Result"], kernels);
    let figures = report.figures.iter().map(|figure| {
        let median = format!("{} {}", figure.median, figure.unit);
        let range = format!("{} to {}", figure.min, figure.max);
        [figure.name.clone(), median, range, figure.count.to_string()]
    });
    page += &table("Figures", ["Figure", "Median", "Range", "Samples"], figures);
    // In a cell, no line of a log can start a list or a heading.
    let notes = report.notes.iter().flat_map(|note| note.lines()).map(|line| [line.to_owned()]);
    page + &table("Notes", ["Note"], notes)
}

fn setup(report: &Report) -> Vec<[String; 2]> {
    let Report { package, system, .. } = report;
    let origin = if package.self_built { "self-built" } else { "published" };
    let changes = if package.dirty { ", with changes" } else { "" };
    let product = &package.product;
    let rows = [
        ("Card", join(report.gpu.iter().map(card))),
        ("Other GPUs", report.other_gpus.iter().map(card).collect::<Vec<_>>().join("; ")),
        ("Driver", join(&system.driver)),
        ("Runtime", join(system.runtime.iter().chain(&system.runtime_path))),
        ("System", join(&system.os)),
        ("CPU", join(&system.cpu)),
        ("RAM", join(system.ram_mib.map(|mib| format!("{mib} MiB")))),
        ("Package", format!("{} of {} {}, {origin}", package.name, product.name, product.version)),
        ("Commit", join(package.commit.as_ref().map(|commit| format!("{commit}{changes}")))),
        ("Toolchain", join(package.toolchains.iter().map(|toolchain| &toolchain.compiler))),
        ("Written", format!("{} by {}", report.created_at, report.made_by)),
    ];
    let known = rows.into_iter().filter(|(_, value)| !value.is_empty());
    known.map(|(label, value)| [label.to_owned(), value]).collect()
}

fn card(card: &Card) -> String {
    let facts = [
        Some(card.name.clone()),
        card.arch.as_ref().map(ToString::to_string),
        card.override_arch.as_ref().map(|arch| format!("overridden to {arch}")),
        card.pci_id.as_ref().map(|id| format!("PCI {id}")),
        card.memory_mib.map(|mib| format!("{mib} MiB")),
        card.integrated.then(|| "integrated".to_owned()),
    ];
    join(facts.into_iter().flatten())
}

/// A section with a table whose cells are escaped; nothing if it has no rows.
fn table<const N: usize>(
    title: &str,
    head: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let row =
        |cells: [String; N]| format!("| {} |\n", cells.map(|cell| markdown(&cell)).join(" | "));
    let body: String = rows.map(row).collect();
    if body.is_empty() {
        return body;
    }
    format!("\n## {title}\n\n| {} |\n|{}\n{body}", head.join(" | "), "---|".repeat(N))
}
