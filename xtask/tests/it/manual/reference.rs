//! The pages that are generated from `--help` and from the catalog.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use fatship_gpu::{ArchInfo, Capability, Catalog, Vendor};

use super::generated;
use crate::harness::fatship_update;

fn help(program: &Path, command: &[&str]) -> String {
    let output = Command::new(program).args(command).arg("-h").output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap().replace(".exe", "")
}

fn subcommands(help: &str) -> Vec<&str> {
    let list = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let rows = list.take_while(|line| !line.is_empty());
    let names = rows.filter_map(|row| row.split_whitespace().next());
    names.filter(|name| *name != "help").collect()
}

/// A section for each command below `parent`, without the flags that every command takes.
fn sections(program: &Path, parent: &[&str]) -> String {
    let name = program.file_stem().unwrap().to_str().unwrap();
    let is_common = |line: &str| {
        ["--json ", "--matrix ", "-h, --help "].iter().any(|flag| line.trim().starts_with(flag))
    };
    let mut page = String::new();
    for subcommand in subcommands(&help(program, parent)) {
        let command = [parent, &[subcommand]].concat();
        let help = help(program, &command);
        let lines: Vec<&str> =
            help.lines().filter(|line| !is_common(line)).map(str::trim_end).collect();
        let text = lines.join("\n").replace("Options:\n\n", "");
        write!(page, "## {name} {}\n\n```text\n{text}\n```\n\n", command.join(" ")).unwrap();
        page += &sections(program, &command);
    }
    page
}

#[test]
fn the_pages_of_flags_are_current() {
    let fatship = Path::new(env!("CARGO_BIN_EXE_fatship"));
    generated::check_page("docs/reference/flags.md", &sections(fatship, &[]));
    generated::check_page("docs/reference/updater-flags.md", &sections(&fatship_update(), &[]));
}

fn arch_row(info: &ArchInfo) -> String {
    let compiler = match &info.until {
        Some(until) => format!("{} to {until}", info.since),
        None => info.since.to_string(),
    };
    let generic = info.generic.as_ref().map(ToString::to_string).unwrap_or_default();
    let capabilities: Vec<String> = Capability::ALL
        .iter()
        .filter(|capability| !matches!(capability, Capability::Hip | Capability::Cuda))
        .filter(|capability| info.has(**capability))
        .map(ToString::to_string)
        .collect();
    format!(
        "| `{}` | {} | {} | {compiler} | {generic} | {} |\n",
        info.name,
        info.family,
        info.card_names().join(", "),
        capabilities.join(", ")
    )
}

#[test]
fn the_page_of_archs_is_current() {
    let mut page = String::new();
    for (title, vendor) in [("AMD", Vendor::Amd), ("NVIDIA", Vendor::Nvidia)] {
        writeln!(page, "## {title}\n").unwrap();
        page += "| Arch | Family | Cards | Compiler | Generic target | Capabilities |\n";
        page += "|---|---|---|---|---|---|\n";
        for info in Catalog::builtin().archs().iter().filter(|info| info.name.vendor() == vendor) {
            page += &arch_row(info);
        }
        page += "\n";
    }
    generated::check_page("docs/reference/archs.md", &page);
}
