//! Finds the card that an emulator plays, which only a program inside the emulator can see.
//!
//! fatship starts itself there, and that copy chooses a card as it would on a real PC.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Result;
use fatship_gpu::{Target, probe};
use fatship_packaging::Manifest;
use fatship_packaging::smoke::{Emulator, TestDevice};
use serde::{Deserialize, Serialize};

use crate::cache;
use crate::term::Problem;
use crate::util::own_program;

/// What the copy inside found. It goes through a file, since an emulator may print too.
#[derive(Serialize, Deserialize)]
enum Answer {
    Card { name: String, target: Target, env: Vec<(String, OsString)>, own_runtime: bool },
    NoCard { why: String },
}

/// Where a GPU package would run inside the emulator.
pub fn inside(emulator: &Emulator, manifest: &Manifest, limit: Duration) -> Result<TestDevice> {
    let scratch = cache::scratch()?;
    let question = scratch.path().join("manifest.json");
    let answer = scratch.path().join("card.json");
    fs_err::write(&question, serde_json::to_vec(manifest)?)?;

    let refusal = |why: String| {
        Problem::new(format!("`{}` does not run fatship's probe: {why}", emulator.name))
            .help("check its arguments; the program to run is put after them")
    };
    let args = ["smoke".into(), question.into(), "--find-card".into(), answer.clone().into()];
    if let Err(error) = emulator.output(own_program::path()?, &args, limit) {
        return Err(refusal(error.to_string()).into());
    }
    let Ok(bytes) = fs_err::read(&answer) else {
        return Err(refusal("it ended without starting it".into()).into());
    };
    Ok(match serde_json::from_slice(&bytes)? {
        Answer::Card { name, target, env, own_runtime } => {
            TestDevice::Gpu { name, target, env, own_runtime }
        }
        Answer::NoCard { why } => TestDevice::Cpu {
            why: Some(format!("seen from inside the emulator, {why}")),
            wine: None,
        },
    })
}

/// The copy inside: reads the manifest in `question`, and writes the file `answer`.
pub fn answer(question: &Path, answer: &Path) -> Result<()> {
    let manifest: Manifest = serde_json::from_slice(&fs_err::read(question)?)?;
    let machine = LazyLock::new(probe::system);
    let found = match TestDevice::choose(&manifest, || &machine, None) {
        TestDevice::Gpu { name, target, env, own_runtime } => {
            Answer::Card { name, target, env, own_runtime }
        }
        TestDevice::Cpu { why, .. } => Answer::NoCard { why: why.unwrap_or_default() },
        TestDevice::Nowhere { why } => Answer::NoCard { why },
    };
    Ok(fs_err::write(answer, serde_json::to_vec(&found)?)?)
}
