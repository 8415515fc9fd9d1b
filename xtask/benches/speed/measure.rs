//! Runs programs and times them.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub const FATSHIP: &str = env!("CARGO_BIN_EXE_fatship");

/// Seconds.
#[derive(Clone, Copy, Default)]
pub struct Time {
    pub wall: f64,
    /// The CPU time of the programs that it ran, without its own.
    pub children: f64,
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A program in `dir`, with caches of that folder's own.
pub fn command(dir: &Path, program: &str, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.args(args).current_dir(dir).env("FATSHIP_CACHE", dir.join("fatship-cache"));
    // As llama.cpp's own releases set ccache up, and so that build trees share it.
    command
        .env("CCACHE_DIR", dir.join("ccache"))
        .env("CCACHE_BASEDIR", dir)
        .env("CCACHE_NOHASHDIR", "1");
    command.env("CCACHE_DEPEND", "1").env("CCACHE_COMPILERCHECK", "content");
    command.env("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
    command
}

/// Runs it to a successful end.
pub fn time(command: &mut Command) -> Result<Time> {
    const TICKS: f64 = 100.0;
    let log = tempfile::NamedTempFile::new()?;
    let start = Instant::now();
    let started = command.stdin(Stdio::null()).stdout(log.reopen()?).stderr(log.reopen()?).spawn();
    let mut child = started.with_context(|| format!("cannot run {command:?}"))?;
    // Until it is waited for, a process that has ended keeps its own time apart from its children's.
    let time = loop {
        let stat = fs_err::read_to_string(format!("/proc/{}/stat", child.id()))?;
        let fields: Vec<&str> = stat.rsplit(") ").next().unwrap_or_default().split(' ').collect();
        if fields[0] == "Z" {
            let children = (fields[13].parse::<f64>()? + fields[14].parse::<f64>()?) / TICKS;
            break Time { wall: start.elapsed().as_secs_f64(), children };
        }
        std::thread::sleep(
            (start.elapsed() / 500).clamp(Duration::from_millis(1), Duration::from_millis(50)),
        );
    };
    ensure!(
        child.wait()?.success(),
        "{command:?} failed:\n{}",
        fs_err::read_to_string(log.path())?
    );
    Ok(time)
}

pub fn json(dir: &Path, args: &[&str]) -> Result<Value> {
    let output = command(dir, FATSHIP, args).arg("--json").output()?;
    ensure!(
        output.status.success(),
        "fatship {args:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn write(path: impl AsRef<Path>, text: &str) -> Result<()> {
    Ok(fatship_packaging::atomic::write_unsynced(path.as_ref(), text.as_bytes())?)
}

pub fn compare(what: &str, ours: f64, peer: f64) {
    println!("  {what:44} fatship {ours:7.2} s   peer {peer:7.2} s   {:5.2}x as fast", peer / ours);
}
