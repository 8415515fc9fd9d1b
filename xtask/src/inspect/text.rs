//! The report for people. Every line passes through `printable`.

use std::collections::{BTreeMap, BTreeSet};

use fatship_fatbin::code_object::Kernel;
use fatship_fatbin::{ForeignImage, Format, Role};
use fatship_gpu::{Arch, Fit, Vendor, join};

use super::coverage::CodeCoverage;
use super::inspection::Inspection;
use super::verdict::Verdict;
use crate::term::printable::printable;
use crate::term::{self, count};

/// The most rows shown of a list that grows with the input. The JSON has them all.
const MAX_ROWS: usize = 40;
/// `term::table` pads with `format!`, whose widths are limited.
const MAX_PADDED_CELL_CHARS: usize = 200;
const CARDS_WIDTH: usize = 72;

pub fn render(
    inspection: &Inspection,
    code: &CodeCoverage,
    gpu: Option<&Verdict>,
    kernels: bool,
) -> String {
    let mut blocks = vec![printable(&headline(inspection))];
    if !inspection.files.is_empty() {
        blocks.extend([
            arch_table(inspection, code),
            metal_table(inspection),
            shader_table(inspection),
            foreign_table(inspection),
            file_table(inspection, code),
            split_binary_table(inspection),
        ]);
        if gpu.is_none() && !is_all_shaders(inspection) {
            blocks.push(covered_cards(code));
        }
        if kernels {
            blocks.push(kernel_tables(inspection, gpu));
        }
    }
    blocks.extend(gpu.map(verdict));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

fn is_all_shaders(inspection: &Inspection) -> bool {
    inspection.units().all(|unit| unit.foreign.iter().any(has_own_table))
}

fn has_own_table(image: &ForeignImage) -> bool {
    image.is_metal() || image.is_vulkan_shader()
}

/// A table with a title, or nothing if it has no rows.
fn block(title: &str, rows: &[Vec<String>]) -> String {
    let rows: Vec<Vec<String>> = rows.iter().map(|row| printable_row(row)).collect();
    let table = term::table("  ", &rows);
    if rows.is_empty() || title.is_empty() {
        return table;
    }
    format!("{}\n{table}", printable(title))
}

/// Makes each cell safe to print, and cuts a long one short. The last is not padded, so it stays
/// whole.
fn printable_row(row: &[String]) -> Vec<String> {
    let mut cells = Vec::new();
    for (column, text) in row.iter().enumerate() {
        let mut cell = printable(text);
        let is_last = column + 1 == row.len();
        if !is_last && cell.chars().count() > MAX_PADDED_CELL_CHARS {
            cell = cell.chars().take(MAX_PADDED_CELL_CHARS).collect();
            cell += "...";
        }
        cells.push(cell);
    }
    cells
}

/// The first `MAX_ROWS` rows, and one that says how many more there are.
fn shortened(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<Vec<String>> {
    let mut rows = rows.into_iter();
    let mut shown: Vec<_> = rows.by_ref().take(MAX_ROWS).collect();
    match rows.count() {
        0 => {}
        more => shown.push(vec![format!("and {more} more; --json lists all")]),
    }
    shown
}

fn headline(inspection: &Inspection) -> String {
    let name = &inspection.name;
    let images = inspection.units().map(|unit| unit.images.len() + unit.foreign.len()).sum();
    let total = count(images, "image");
    match (inspection.files.len(), inspection.is_single_file) {
        (0, true) => format!("{name}: no device code"),
        (0, false) => format!("{name}: no device code in {}", count(inspection.files_read, "file")),
        (1, true) => format!("{name}: {total} in {}", count(inspection.units().count(), "unit")),
        (files, true) => format!("{name}: {total} in {}", count(files - 1, "kpack archive")),
        (files, false) => {
            format!("{name}: {total} in {files} of {}", count(inspection.files_read, "file"))
        }
    }
}

/// The number and the size of the images, for each arch and format.
fn arch_table(inspection: &Inspection, code: &CodeCoverage) -> String {
    let mut totals = BTreeMap::<(&Arch, Format), (usize, u64)>::new();
    for image in inspection.files.iter().flat_map(|file| file.scan.images()) {
        let (images, size) = totals.entry((&image.arch, image.format)).or_default();
        *images += 1;
        *size = size.saturating_add(image.size);
    }
    if totals.is_empty() {
        return String::new();
    }
    let unit_counts = UnitCounts::of(code);
    let mut rows = vec![["arch", "format", "images", "       size"].map(String::from).to_vec()];
    for ((arch, format), (images, size)) in totals {
        rows.push(vec![
            arch.to_string(),
            format.to_string(),
            format!("{images:>6}"),
            format!("{:>11}", term::size(size)),
            unit_counts.remark(arch, &code.partial),
        ]);
    }
    block("", &rows)
}

/// How the archs are spread over the units.
#[derive(Default)]
struct UnitCounts<'a> {
    /// The units that count for coverage, by their vendor and by each arch that they have.
    by_vendor: BTreeMap<Option<Vendor>, usize>,
    by_arch: BTreeMap<&'a Arch, usize>,
    link_stub_archs: BTreeSet<&'a Arch>,
}

impl<'a> UnitCounts<'a> {
    fn of(code: &'a CodeCoverage) -> Self {
        let mut counts = Self::default();
        for unit in code.units() {
            let images = unit.images.iter().chain(&unit.relink);
            let archs: BTreeSet<&Arch> = images.map(|image| &image.arch).collect();
            if unit.counts() {
                *counts.by_vendor.entry(unit.vendor).or_default() += 1;
                for arch in archs {
                    *counts.by_arch.entry(arch).or_default() += 1;
                }
            } else if unit.role == Role::LinkStub {
                counts.link_stub_archs.extend(archs);
            }
        }
        counts
    }

    /// Says why an arch is not fully there. It is empty for one that is.
    fn remark(&self, arch: &Arch, partial: &[Arch]) -> String {
        let with_arch = self.by_arch.get(arch).copied().unwrap_or(0);
        if with_arch == 0 && self.link_stub_archs.contains(arch) {
            return "only in nvcc's link stub, which has no code".into();
        }
        match self.by_vendor.get(&Some(arch.vendor())) {
            Some(&all) if partial.binary_search(arch).is_ok() => {
                format!("partial: in {with_arch} of {}", count(all, "unit"))
            }
            _ => String::new(),
        }
    }
}

fn metal_table(inspection: &Inspection) -> String {
    let mut rows = Vec::new();
    for file in &inspection.files {
        let images = file.scan.units.iter().flat_map(|unit| &unit.foreign);
        for image in images.filter(|image| image.is_metal()) {
            let kind = if image.format == Format::Bitcode { "library" } else { "source" };
            let needs = image.min_macos.as_ref().map(|version| format!("macOS {version}"));
            rows.push(vec![file.path.clone(), kind.into(), term::size(image.size), join(needs)]);
        }
    }
    block("Metal code, for Apple's GPUs", &shortened(rows))
}

fn shader_table(inspection: &Inspection) -> String {
    let mut rows = Vec::new();
    for file in &inspection.files {
        let images = file.scan.units.iter().flat_map(|unit| &unit.foreign);
        let shaders = images.filter(|image| image.is_vulkan_shader());
        let sizes: Vec<u64> = shaders.map(|image| image.size).collect();
        if !sizes.is_empty() {
            let total = term::size(sizes.iter().sum());
            rows.push(vec![file.path.clone(), count(sizes.len(), "shader"), total]);
        }
    }
    block("SPIR-V, which a Vulkan driver compiles for its own card", &shortened(rows))
}

fn foreign_table(inspection: &Inspection) -> String {
    let mut totals = BTreeMap::<(Format, &str), usize>::new();
    let images = inspection.units().flat_map(|unit| &unit.foreign);
    for image in images.filter(|image| !has_own_table(image)) {
        *totals.entry((image.format, &image.target)).or_default() += 1;
    }
    let rows = totals.into_iter().map(|((format, target), images)| {
        vec![format.to_string(), count(images, "image"), target.to_owned()]
    });
    block("Device code that names no arch, and counts for no card", &shortened(rows))
}

fn file_table(inspection: &Inspection, code: &CodeCoverage) -> String {
    if inspection.is_single_file || is_all_shaders(inspection) {
        return String::new();
    }
    let rows = code.sources.iter().map(|source| {
        let mut amount = match source.file_count {
            1 => count(source.units.len(), "unit"),
            files => format!("{files} files, each for one arch"),
        };
        if inspection.optional.contains_key(&source.label) {
            amount += ", optional";
        }
        let archs = fatship_fatbin::archs(source.units());
        vec![source.label.clone(), amount, arch_summary(&archs, &code.archs)]
    });
    block("Files", &shortened(rows))
}

/// Lists a file's archs, or says `all 12` if they are many, and are all that were found for a
/// vendor.
fn arch_summary(archs: &[Arch], all_found: &[Arch]) -> String {
    let is_all_of =
        |vendor: Vendor| all_found.iter().filter(|arch| arch.vendor() == vendor).eq(archs);
    if archs.len() > 3 && Vendor::ALL.iter().any(|&vendor| is_all_of(vendor)) {
        format!("all {}", archs.len())
    } else {
        join(archs)
    }
}

fn split_binary_table(inspection: &Inspection) -> String {
    let rows = inspection.files.iter().filter_map(|file| {
        let marker = file.scan.kpack.as_ref()?;
        Some(vec![file.path.clone(), join(&marker.search_paths)])
    });
    block("Split binaries, and where each looks for its kpack archives", &shortened(rows))
}

fn covered_cards(code: &CodeCoverage) -> String {
    let mut rows = Vec::new();
    let mut partly_covered = Vec::new();
    for (info, coverage) in code.chips() {
        if !code.suffices(&info.name, &coverage) {
            partly_covered.push(&info.name);
            continue;
        }
        let mut label = match coverage.via.last() {
            Some((worst_fit, image)) if *worst_fit != Fit::Exact => {
                format!("{} by {}", info.name, image.arch)
            }
            _ => info.name.to_string(),
        };
        // Only a chip's first row has the label.
        for line in wrapped(&info.card_names()) {
            rows.push(vec![std::mem::take(&mut label), line]);
        }
    }
    let mut text = if rows.is_empty() {
        "Cards covered: none that fatship knows".into()
    } else {
        block("Cards covered", &rows)
    };
    if !partly_covered.is_empty() {
        text +=
            &format!("\n\nNot covered, since only some units have code: {}", join(partly_covered));
    }
    text
}

/// The names with commas between them, in lines of about `CARDS_WIDTH` characters.
fn wrapped(names: &[&str]) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for name in names {
        match lines.last_mut() {
            Some(line) if line.len() + name.len() < CARDS_WIDTH => *line += &format!(", {name}"),
            Some(full_line) => {
                full_line.push(',');
                lines.push((*name).into());
            }
            None => lines.push((*name).into()),
        }
    }
    lines
}

/// A table for each file and arch; with `--gpu`, for the archs that the card would load.
fn kernel_tables(inspection: &Inspection, gpu: Option<&Verdict>) -> String {
    let mut tables = Vec::new();
    for file in &inspection.files {
        let mut by_arch = BTreeMap::<&Arch, Vec<&Kernel>>::new();
        for image in file.scan.images() {
            let is_wanted = gpu.is_none_or(|gpu| gpu.via.contains(&image.arch));
            if is_wanted && !image.kernels.is_empty() {
                by_arch.entry(&image.arch).or_default().extend(&image.kernels);
            }
        }
        for (arch, kernels) in by_arch {
            let mut rows = vec![KERNEL_COLUMNS.map(String::from).to_vec()];
            rows.extend(kernels.into_iter().map(kernel_row));
            tables.push(block(&format!("Kernels for {arch} in {}", file.path), &rows));
        }
    }
    if tables.is_empty() { "No AMD kernels to list".into() } else { tables.join("\n\n") }
}

const KERNEL_COLUMNS: [&str; 9] =
    ["wave", "LDS", "scratch", "VGPRs", "AGPRs", "SGPRs", "V spills", "S spills", "kernel"];

fn kernel_row(kernel: &Kernel) -> Vec<String> {
    let more_scratch = if kernel.dynamic_stack { "+" } else { "" };
    vec![
        kernel.wave.to_string(),
        kernel.lds.to_string(),
        format!("{}{more_scratch}", kernel.scratch),
        kernel.vgprs.to_string(),
        kernel.agprs.to_string(),
        kernel.sgprs.to_string(),
        kernel.vgpr_spills.to_string(),
        kernel.sgpr_spills.to_string(),
        kernel.name.clone(),
    ]
}

fn verdict(gpu: &Verdict) -> String {
    let mut rows = shortened(gpu.lack_lines().into_iter().map(|line| vec![line]));
    rows.extend(gpu.notes.iter().map(|note| vec![format!("note: {note}")]));
    if let Some(advice) = &gpu.advice {
        rows.push(vec![format!("help: {advice}")]);
    }
    if rows.is_empty() { printable(&gpu.summary) } else { block(&gpu.summary, &rows) }
}
