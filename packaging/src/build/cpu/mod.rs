//! Works out which x86-64 level a build needs, from its compile commands.
//!
//! A source that is compiled several times, as ggml's are for its CPU plug-ins, needs the lowest of
//! its levels, since the engine then picks by CPU. The build needs the highest among its sources.

mod flags;
mod words;

use std::collections::BTreeMap;

use fatship_gpu::Platform;
use regex_lite::Regex;

use super::audit::{Finding, FindingKind};
use super::native::CompileCommand;
use crate::Cpu;

const SOURCE_EXTENSIONS: &[&str] =
    &["c", "cc", "cp", "cpp", "cxx", "c++", "cppm", "ixx", "cu", "hip", "m", "mm", "f", "f90"];

/// A source that needs more than the baseline of x86-64.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CpuNeed {
    /// The level that it needs.
    pub level: Cpu,
    /// Its path, with `/` between the parts.
    pub source: String,
    /// A flag that asks for that level.
    pub flag: String,
}

impl CpuNeed {
    /// A finding about the compile commands in the file `name`, if the level is above `floor`.
    pub fn above(&self, floor: Cpu, name: &str) -> Option<Finding> {
        let Self { level, source, flag } = self;
        let problem = format!(
            "compiles {source} with {flag}, which needs an {level} CPU, above the floor of {floor}"
        );
        let fix = format!(
            "turn that flag off, or declare `floors: {{ cpu: {level} }}`; if the engine checks the CPU before it runs that source's code, list the source under `engine.cpu_dispatch`"
        );
        (*level > floor).then(|| Finding::new(FindingKind::Floor, name, problem, fix))
    }
}

/// What each source of a build needs of the CPU.
#[derive(Debug, Default)]
pub struct CpuLevels {
    /// By source, its lowest level and the flag for it; `None` for the baseline.
    sources: BTreeMap<String, Option<(Cpu, String)>>,
}

impl CpuLevels {
    /// Reads command lines, one to a line, as `ninja -t commands` prints them.
    pub fn of_command_lines(lines: &str) -> Self {
        let mut levels = Self::default();
        for words in lines.lines().flat_map(words::commands) {
            let arguments = words::for_host(&words);
            let level = flags::level(&arguments);
            // A command that only copies or generates a source must not count as compiling it for
            // the baseline.
            if level.is_some() || arguments.iter().any(|word| ["-c", "/c"].contains(word)) {
                for source in sources(&arguments) {
                    levels.add(source, level);
                }
            }
        }
        levels
    }

    pub(super) fn of_record(commands: &[CompileCommand]) -> Self {
        let mut levels = Self::default();
        for CompileCommand { directory, file, command, arguments } in commands {
            let words = [words::split(command), arguments.clone()].concat();
            let file = file.replace('\\', "/");
            // Two folders may each have a source of one name.
            let is_whole = directory.is_empty() || file.starts_with('/') || file.contains(':');
            let source = if is_whole { file } else { format!("{directory}/{file}") };
            levels.add(&source, flags::level(&words::for_host(&words)));
        }
        levels
    }

    fn add(&mut self, source: &str, level: Option<(Cpu, &str)>) {
        let level = level.map(|(level, flag)| (level, flag.to_owned()));
        let lowest = self.sources.entry(source.replace('\\', "/")).or_insert(level.clone());
        *lowest = level.min(lowest.take());
    }

    /// The source that needs the highest level. Returns `None` if no source needs more than the
    /// baseline, or if the platform is not x86-64.
    ///
    /// `dispatched` has patterns for the sources whose code the engine runs only on a CPU that
    /// fits.
    pub fn highest(&self, platform: Platform, dispatched: &[String]) -> Option<CpuNeed> {
        if !matches!(platform, Platform::LinuxX86_64 | Platform::WindowsX86_64) {
            return None;
        }
        let dispatched: Vec<Regex> = dispatched.iter().filter_map(|text| pattern(text)).collect();
        let mut highest: Option<CpuNeed> = None;
        for (source, level) in &self.sources {
            let Some((level, flag)) = level else { continue };
            let is_higher = highest.as_ref().is_none_or(|need| *level > need.level);
            if is_higher && !dispatched.iter().any(|pattern| pattern.is_match(source)) {
                highest =
                    Some(CpuNeed { level: *level, source: source.clone(), flag: flag.clone() });
            }
        }
        highest
    }
}

/// The sources among a compiler's arguments.
fn sources<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    let is_source = |word: &&str| {
        let extension = word.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
        !word.starts_with('-') && extension.is_some_and(|e| SOURCE_EXTENSIONS.contains(&e.as_str()))
    };
    arguments.iter().copied().filter(is_source).collect()
}

/// Matches a path that ends as the pattern does. `*` stays within a name, and `**` does not.
fn pattern(text: &str) -> Option<Regex> {
    let expression = regex_lite::escape(text.trim_start_matches("./"))
        .replace(r"\*\*/", "(.*/)?")
        .replace(r"\*\*", ".*")
        .replace(r"\*", "[^/]*");
    Regex::new(&format!("(^|/){expression}$")).ok()
}
