//! Edits, moves, links and shadows headers at random, and compares each result with the plain compiler's.

use std::fs;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::launch;
use crate::harness::{Project, SMALL, clang, member, tally};

/// The source's own folder, and those that are searched before `last`, which has every header.
const FOLDERS: [&str; 3] = ["k", "a", "b"];
const NAMES: [&str; 4] = ["x.h", "y.h", "sub/x.h", "maybe.h"];
const STEPS: usize = 15;
const CASES: u32 = 4;

/// Each header adds numbers to the array, so that the code shows which ones were read, and how often.
const SOURCE: &str = r#"extern "C" { __attribute__((device)) int values[] = {
#include "x.h"
#include <y.h>
#include "sub/x.h"
#if __has_include("maybe.h")
100,
#endif
#include <x.h>
}; }
extern "C" __attribute__((global)) void pick(int* x) { x[0] = values[x[0]]; }
"#;

const HEADERS: [&str; 6] = [
    "1,",
    "2,",
    "#pragma once\n3,",
    "#pragma once\n4,\n#include \"y.h\"",
    "#if __INCLUDE_LEVEL__ < 3\n#include \"../y.h\"\n#endif\n5,",
    "#if __INCLUDE_LEVEL__ < 3 && __has_include(<maybe.h>)\n#include <maybe.h>\n#endif\n6,",
];

/// A shell command that changes the headers. It may fail, as when there is nothing to move.
fn change() -> impl Strategy<Value = String> {
    let file =
        || (select(&FOLDERS), select(&NAMES)).prop_map(|(dir, name)| format!("{dir}/{name}"));
    let folder = || select(&["a", "b", "spare", "k/sub", "a/sub"]);
    let two_files = |command: &'static str| {
        (file(), file())
            .prop_map(move |(from, to)| command.replace("FROM", &from).replace("TO", &to))
    };
    prop_oneof![
        3 => (file(), select(&HEADERS)).prop_map(|(file, text)| format!("printf '%s\\n' '{text}' > {file}")),
        1 => file().prop_map(|file| format!("rm {file}")),
        1 => two_files("mv FROM TO"),
        1 => two_files("cp -p --remove-destination FROM TO"),
        1 => two_files("ln -f FROM TO"),
        2 => two_files("ln -sfr FROM TO"),
        1 => file().prop_map(|file| format!("cp -p {file} copy && mv copy {file}")),
        1 => (folder(), folder()).prop_map(|(a, b)| format!("mv -T {a} old && mv -T {b} {a}; mv -T old {b}")),
        1 => (folder(), folder()).prop_map(|(a, b)| format!("rm -r {b}; ln -sr {a} {b}")),
    ]
}

/// Runs `check` after each change of some random histories. It returns how many units were cached.
fn after_each_change(check: impl Fn(&Project) -> u64) {
    let config = Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(1032),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..Config::default()
    };
    // PROPTEST_CASES asks for a longer run.
    let config = proptest::test_runner::contextualize_config(config);
    let histories = prop::collection::vec(change(), STEPS);
    let hits = std::cell::Cell::new(0);
    let outcome = TestRunner::new(config).run(&histories, |changes| {
        let project = Project::new(
            &SMALL.replace("include: [include]", "flags: [-Ia, -isystemb, -Ilast, -Ilast/sub]"),
        );
        let project = project.env("FATSHIP_DERIVE", "1");
        project
            .write("k/scale.hip", [crate::cmake::LAUNCH, SOURCE].concat())
            .shell("mkdir -p k/sub a/sub b/sub spare/sub");
        for file in ["last/x.h", "last/y.h", "last/sub/x.h", "b/x.h", "b/y.h", "spare/x.h"] {
            project.write(file, format!("{}\n", HEADERS[2]));
        }
        check(&project);
        for change in &changes {
            project.command("sh").args(["-c", change]).output().unwrap();
            hits.set(hits.get() + check(&project));
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(hits.get() > 10, "a cache that never serves would pass too");
}

#[test]
#[ignore = "needs Debian's clang 22"]
fn the_launcher_gives_the_plain_compilers_object() {
    after_each_change(|project| {
        let flags = "-Ia -isystemb -Ilast -Ilast/sub --offload-arch=gfx1030 --offload-arch=gfx1031 k/scale.hip";
        launch(project, &flags.split(' ').collect::<Vec<_>>());
        project.tally(&["launch", "--stats", "--zero"])[1]
    });
}

#[test]
#[ignore = "slow: compiles a hundred times"]
fn a_build_gives_the_plain_compilers_code() {
    after_each_change(|project| {
        let flags = "-O3 -std=c++17 -x hip -c --cuda-device-only -fuse-cuid=none --offload-arch=gfx1030 \
            --target=x86_64-unknown-linux-gnu -nogpuinc -nogpulib --no-gpu-bundle-output \
            -mcode-object-version=5 -Ia -isystemb -Ilast -Ilast/sub k/scale.hip -o plain.o";
        let mut plain = project.command(clang().to_str().unwrap());
        let compiles = plain.args(flags.split(' ')).output().unwrap().status.success();
        let built = project.run(&["build", "--arch", "gfx1030", "--json"]);
        assert_eq!(built.code == Some(0), compiles, "{}", built.stderr);
        if !compiles {
            return 0;
        }
        let report = built.json();
        let archive = report["packages"][0]["archive"].as_str().unwrap();
        let fatbin = member(archive.as_ref(), "kernels/core/scale.hipfb");
        assert!(fatbin.ends_with(&fs::read(project.dir.join("plain.o")).unwrap()));
        tally(&report)[1]
    });
}
