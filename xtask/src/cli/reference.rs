//! Tests that the manual agrees with the command line's definition.

use clap::Parser;

use super::definition::Cli;
use crate::util::files;
use crate::util::generated::root;

/// `fatship` and each command under it, without `help`.
fn commands() -> Vec<clap::Command> {
    fn add(command: &clap::Command, all: &mut Vec<clap::Command>) {
        all.push(command.clone());
        for subcommand in command.get_subcommands() {
            if subcommand.get_name() != "help" {
                add(subcommand, all);
            }
        }
    }
    let mut top = Cli::definition();
    top.build();
    let mut all = Vec::new();
    add(&top, &mut all);
    all
}

/// Returns whether a line runs fatship. If it does and its arguments do not parse, this panics.
fn check_if_command(line: &str, place: &str) -> bool {
    let line = line.trim().replace("cargo xtask ", "fatship ");
    if !line.starts_with("fatship ") {
        return false;
    }
    let Some(words) = shlex::split(&line) else { return false };
    let words = words.iter().take_while(|word| ![">", "|", "&&", "<"].contains(&word.as_str()));
    if let Some(error) = Cli::try_parse_from(words).err().filter(clap::Error::use_stderr) {
        panic!("{place}: `{line}`: {error}");
    }
    true
}

#[test]
fn every_help_has_an_example_that_parses_and_every_command_is_in_the_table() {
    let table = files::read_text(&root().join("docs/reference/commands.md"), 1 << 20).unwrap();
    for command in commands() {
        let name = command.get_bin_name().unwrap_or("fatship");
        let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        assert!(
            examples.lines().filter(|line| check_if_command(line, name)).count() > 0,
            "{name} has no example"
        );
        if let Some(name) = name.strip_prefix("fatship ") {
            assert!(
                table.contains(&format!("`{name}")),
                "docs/reference/commands.md lacks `{name}`"
            );
        }
    }
}

#[test]
fn every_command_in_the_manual_parses() {
    let patterns = ["README.md", "docs/**/*.md", "examples/*/README.md"];
    let mut checked = 0;
    for page in patterns.iter().flat_map(|pattern| files::matching(&root(), pattern).unwrap()) {
        let text = files::read_text(&page, 1 << 20).unwrap();
        let place = page.display().to_string();
        for block in text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()) {
            checked += block
                .replace("\\\n", " ")
                .lines()
                .filter(|line| check_if_command(line, &place))
                .count();
        }
    }
    assert!(checked > 20, "only {checked} commands were found");
}
