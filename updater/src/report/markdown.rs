//! Renders a report as `report.md`, the page for people.

use fatship_feed_gen::report::{Card, CardReport, Figure, KernelResult};
use fatship_gpu::join;
use fatship_packaging::text::markdown as escape;

/// How the page starts.
pub const TITLE: &str = "# Card report:";

pub fn render(report: &CardReport) -> String {
    let card = escape(report.gpu.as_ref().map_or("no GPU", |card| &card.name));
    let verdict = if report.passed { "Passed" } else { "Failed" };
    let summary = escape(&report.summary);
    let code = report.code.0.iter().map(|(component, hash)| [component.clone(), hash.to_string()]);
    let kernels = report.kernels.iter().map(kernel_row);
    let figures = report.figures.iter().map(figure_row);
    // The notes go into a table too, since in a cell no line of a log can start a list or heading.
    let notes = report.notes.iter().flat_map(|note| note.lines()).map(|line| [line.to_owned()]);

    let mut page = format!("{TITLE} {card}\n\n**{verdict}:** {summary}\n");
    page += &table("Setup", ["Item", "Value"], setup_rows(report));
    page += &table("Device code", ["Component", "Hash"], code);
    page += &table("Kernels", ["Kernel", "Component", "Result"], kernels);
    page += &table("Figures", ["Figure", "Median", "Range", "Samples"], figures);
    page += &table("Notes", ["Note"], notes);
    page
}

fn kernel_row(kernel: &KernelResult) -> [String; 3] {
    let result = match &kernel.detail {
        _ if kernel.passed => "ok".to_owned(),
        None => "FAILED".to_owned(),
        Some(detail) => format!("FAILED: {detail}"),
    };
    [kernel.name.clone(), kernel.component.clone().unwrap_or_default(), result]
}

fn figure_row(figure: &Figure) -> [String; 4] {
    let median = format!("{} {}", figure.median, figure.unit);
    let range = format!("{} to {}", figure.min, figure.max);
    [figure.name.clone(), median, range, figure.count.to_string()]
}

/// A row for each fact about the PC and the package that is known.
fn setup_rows(report: &CardReport) -> Vec<[String; 2]> {
    let CardReport { package, system, .. } = report;
    let product = &package.product;
    let origin = if package.self_built { "self-built" } else { "published" };
    let changes = if package.dirty { ", with changes" } else { "" };
    let other_gpus: Vec<String> = report.other_gpus.iter().map(describe_card).collect();
    let description = format!("{} of {} {}, {origin}", package.name, product.name, product.version);
    let compilers = package.toolchains.iter().map(|toolchain| &toolchain.compiler);
    let facts = [
        ("Card", report.gpu.as_ref().map(describe_card)),
        ("Other GPUs", Some(other_gpus.join("; "))),
        ("Driver", system.driver.clone()),
        ("Runtime", Some(join(system.runtime.iter().chain(&system.runtime_path)))),
        ("System", system.os.clone()),
        ("CPU", system.cpu.clone()),
        ("RAM", system.ram_mib.map(|mib| format!("{mib} MiB"))),
        ("Package", Some(description)),
        ("Commit", package.commit.as_ref().map(|commit| format!("{commit}{changes}"))),
        ("Toolchain", Some(join(compilers))),
        ("Written", Some(format!("{} by {}", report.created_at, report.made_by))),
    ];
    let mut rows = Vec::new();
    for (label, value) in facts {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            rows.push([label.to_owned(), value]);
        }
    }
    rows
}

fn describe_card(card: &Card) -> String {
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

/// Renders a section with a table, and escapes its cells. A table without rows is left out.
fn table<const N: usize>(
    title: &str,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut body = String::new();
    for row in rows {
        let cells = row.map(|cell| escape(&cell));
        body += &format!("| {} |\n", cells.join(" | "));
    }
    if body.is_empty() {
        return body;
    }
    let header = header.join(" | ");
    let rule = "---|".repeat(N);
    format!("\n## {title}\n\n| {header} |\n|{rule}\n{body}")
}
