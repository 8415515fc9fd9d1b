//! The report for people. Every line passes through `printable`.

use std::collections::{BTreeMap, BTreeSet};

use fatship_fatbin::{Format, FoundImage, Role};
use fatship_gpu::{Arch, Fit, Vendor, join};

use super::parts::Parts;
use super::printable::printable;
use super::survey::Survey;
use super::verdict::Verdict;
use crate::term::{self, count};

/// Rows of a list that can be as long as the input likes. The JSON has them all.
const MAX_ROWS: usize = 40;
const CARDS_WIDTH: usize = 72;

pub fn render(survey: &Survey, parts: &Parts, gpu: Option<&Verdict>, kernels: bool) -> String {
    let mut blocks = vec![printable(&headline(survey))];
    if !survey.files.is_empty() {
        blocks.extend([archs(survey, parts), foreign(survey), files(survey, parts), split(survey)]);
        if gpu.is_none() {
            blocks.push(cards(parts));
        }
        if kernels {
            blocks.push(kernel_tables(survey, gpu));
        }
    }
    blocks.extend(gpu.map(verdict));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

/// A table with a title, or nothing if it has no rows.
fn block(title: &str, rows: &[Vec<String>]) -> String {
    // `term::table` pads with `format!`, whose widths are limited.
    let cell = |(column, text): (usize, &String), last: usize| match printable(text) {
        text if column == last || text.chars().count() <= 200 => text,
        text => text.chars().take(200).chain("...".chars()).collect(),
    };
    let row = |row: &Vec<String>| row.iter().enumerate().map(|c| cell(c, row.len() - 1)).collect();
    let table = term::table("  ", &rows.iter().map(row).collect::<Vec<_>>());
    match (rows.is_empty(), title.is_empty()) {
        (true, _) | (_, true) => table,
        _ => format!("{}\n{table}", printable(title)),
    }
}

fn shortened(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<Vec<String>> {
    let mut rows = rows.into_iter();
    let mut shown: Vec<_> = rows.by_ref().take(MAX_ROWS).collect();
    match rows.count() {
        0 => {}
        more => shown.push(vec![format!("and {more} more; --json lists all")]),
    }
    shown
}

fn images(survey: &Survey) -> impl Iterator<Item = &FoundImage> {
    survey.files.iter().flat_map(|file| file.scan.images())
}

fn headline(survey: &Survey) -> String {
    let name = &survey.name;
    let units = || survey.files.iter().flat_map(|file| &file.scan.units);
    let total = count(units().map(|unit| unit.images.len() + unit.foreign.len()).sum(), "image");
    match (survey.files.len(), survey.single) {
        (0, true) => format!("{name}: no device code"),
        (0, false) => format!("{name}: no device code in {}", count(survey.read, "file")),
        (1, true) => format!("{name}: {total} in {}", count(units().count(), "unit")),
        (files, true) => format!("{name}: {total} in {}", count(files - 1, "kpack archive")),
        (files, false) => format!("{name}: {total} in {files} of {}", count(survey.read, "file")),
    }
}

fn archs(survey: &Survey, parts: &Parts) -> String {
    let mut totals = BTreeMap::<(&Arch, Format), (usize, u64)>::new();
    for found in images(survey) {
        let (count, size) = totals.entry((&found.arch, found.format)).or_default();
        (*count, *size) = (*count + 1, size.saturating_add(found.size));
    }
    let (mut holders, mut units) = (BTreeMap::<&Arch, usize>::new(), BTreeMap::<_, usize>::new());
    let mut in_stub = BTreeSet::new();
    for unit in parts.units() {
        let own: BTreeSet<&Arch> =
            unit.images.iter().chain(&unit.relink).map(|f| &f.arch).collect();
        if unit.counts() {
            *units.entry(unit.vendor).or_default() += 1;
            own.into_iter().for_each(|arch| *holders.entry(arch).or_default() += 1);
        } else if unit.role == Role::LinkStub {
            in_stub.extend(own);
        }
    }
    let rows = totals.into_iter().map(|((arch, format), (count, size))| {
        let note = match (holders.get(arch), units.get(&Some(arch.vendor()))) {
            (None, _) if in_stub.contains(arch) => {
                "only in nvcc's link stub, which has no code".into()
            }
            (held, Some(all)) if parts.partial.binary_search(arch).is_ok() => {
                format!("partial: in {} of {}", held.unwrap_or(&0), term::count(*all, "unit"))
            }
            _ => String::new(),
        };
        let size = format!("{:>11}", term::size(size));
        vec![arch.to_string(), format.to_string(), format!("{count:>6}"), size, note]
    });
    let head = ["arch", "format", "images", "       size"].map(String::from).to_vec();
    let rows: Vec<_> = [head].into_iter().chain(rows).collect();
    if rows.len() == 1 { String::new() } else { block("", &rows) }
}

fn foreign(survey: &Survey) -> String {
    let mut totals = BTreeMap::<(Format, &str), usize>::new();
    for other in survey.files.iter().flat_map(|file| &file.scan.units).flat_map(|u| &u.foreign) {
        *totals.entry((other.format, &other.target)).or_default() += 1;
    }
    let rows = totals.into_iter().map(|((format, target), images)| {
        vec![format.to_string(), count(images, "image"), target.to_owned()]
    });
    block("Device code that names no arch, and counts for no card", &shortened(rows))
}

fn files(survey: &Survey, parts: &Parts) -> String {
    if survey.single {
        return String::new();
    }
    let of = |vendor| parts.archs.iter().filter(move |arch| arch.vendor() == vendor);
    let rows = parts.sources.iter().map(|source| {
        let archs = fatship_fatbin::archs(source.units());
        let all = archs.len() > 3 && Vendor::ALL.iter().any(|&v| of(v).eq(&archs));
        let archs = if all { format!("all {}", archs.len()) } else { join(&archs) };
        let amount = match source.files {
            1 => count(source.units.len(), "unit"),
            files => format!("{files} files, each for one arch"),
        };
        let optional = survey.optional.get(&source.label).map_or("", |_| ", optional");
        vec![source.label.clone(), format!("{amount}{optional}"), archs]
    });
    block("Files", &shortened(rows))
}

fn split(survey: &Survey) -> String {
    let rows = survey.files.iter().filter_map(|file| {
        Some(vec![file.path.clone(), join(&file.scan.kpack.as_ref()?.search_paths)])
    });
    block("Split binaries, and where each looks for its kpack archives", &shortened(rows))
}

fn cards(parts: &Parts) -> String {
    let (mut rows, mut partly) = (Vec::new(), Vec::new());
    for (info, coverage) in parts.chips() {
        if !parts.suffices(&info.name, &coverage) {
            partly.push(&info.name);
            continue;
        }
        let worst = coverage.via.last().filter(|(fit, _)| *fit != Fit::Exact);
        let via = worst.map_or(String::new(), |(_, image)| format!(" by {}", image.arch));
        let mut label = format!("{}{via}", info.name);
        for line in wrapped(&info.card_names()) {
            rows.push(vec![std::mem::take(&mut label), line]);
        }
    }
    let mut text = match rows.is_empty() {
        true => "Cards covered: none that fatship knows".into(),
        false => block("Cards covered", &rows),
    };
    if !partly.is_empty() {
        text += &format!("\n\nNot covered, since only some units have code: {}", join(partly));
    }
    text
}

fn wrapped(names: &[&str]) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for name in names {
        match lines.last_mut() {
            Some(line) if line.len() + name.len() < CARDS_WIDTH => *line += &format!(", {name}"),
            last => {
                last.into_iter().for_each(|line| line.push(','));
                lines.push((*name).into());
            }
        }
    }
    lines
}

/// A table for each file and arch; with `--gpu`, for the archs that the card would load.
fn kernel_tables(survey: &Survey, gpu: Option<&Verdict>) -> String {
    const HEAD: [&str; 9] =
        ["wave", "LDS", "scratch", "VGPRs", "AGPRs", "SGPRs", "V spills", "S spills", "kernel"];
    let mut tables = Vec::new();
    for file in &survey.files {
        let mut by_arch = BTreeMap::<&Arch, Vec<Vec<String>>>::new();
        for found in file.scan.images().filter(|f| gpu.is_none_or(|gpu| gpu.via.contains(&f.arch)))
        {
            for k in &found.kernels {
                let rows = by_arch
                    .entry(&found.arch)
                    .or_insert_with(|| vec![HEAD.map(String::from).to_vec()]);
                let scratch = format!("{}{}", k.scratch, if k.dynamic_stack { "+" } else { "" });
                let counts = [k.vgprs, k.agprs, k.sgprs, k.vgpr_spills, k.sgpr_spills];
                let start = [k.wave.to_string(), k.lds.to_string(), scratch].into_iter();
                rows.push(
                    start.chain(counts.map(|n| n.to_string())).chain([k.name.clone()]).collect(),
                );
            }
        }
        let table = |(arch, rows): (_, Vec<_>)| {
            block(&format!("Kernels for {arch} in {}", file.path), &rows)
        };
        tables.extend(by_arch.into_iter().map(table));
    }
    if tables.is_empty() { "No AMD kernels to list".into() } else { tables.join("\n\n") }
}

fn verdict(gpu: &Verdict) -> String {
    let mut rows = shortened(gpu.lack_lines().into_iter().map(|line| vec![line]));
    rows.extend(gpu.notes.iter().map(|note| vec![format!("note: {note}")]));
    rows.extend(gpu.advice.iter().map(|advice| vec![format!("help: {advice}")]));
    if rows.is_empty() { printable(&gpu.summary) } else { block(&gpu.summary, &rows) }
}
