//! The cache's size limit, and the pruning that keeps to it.

use std::fs::File;

use crate::harness::{Project, SMALL, run};

/// `cache` also measures the installed toolchains, which takes long and is not tested here.
const NO_TOOLCHAINS: &str = "no toolchains";

fn bytes(project: &Project) -> u64 {
    let mut command = project.fatship(&["cache", "--json"]);
    let report = project.output(command.env("FATSHIP_TOOLCHAINS", NO_TOOLCHAINS)).ok().json();
    report["bytes"].as_u64().unwrap()
}

/// Makes every file in the cache a day old.
fn age(project: &Project) {
    let cache = project.cache();
    run(
        "find",
        &[cache.to_str().unwrap(), "-type", "f", "-exec", "touch", "-d", "1 day ago", "{}", "+"],
    );
}

#[test]
fn a_build_prunes_what_was_used_longest_ago() {
    let project = Project::new(SMALL);
    project.counts("gfx1030");
    project.counts("gfx1031,gfx1034");
    age(&project);
    assert_eq!(project.counts("gfx1030"), (0, 1));
    let limit = bytes(&project);
    let project = project.env("FATSHIP_CACHE_SIZE", format!("{limit} B"));
    project.run(&["build", "--arch", "gfx1032"]).ok().says(&["Pruned", "FATSHIP_CACHE_SIZE"]);
    assert!(bytes(&project) <= limit);
    assert_eq!(project.counts("gfx1030,gfx1032"), (0, 2));
    assert!(project.counts("gfx1031,gfx1034").0 > 0);
}

#[test]
fn pruning_spares_what_is_in_use_and_what_fatship_did_not_write() {
    let project = Project::new(SMALL).env("FATSHIP_TOOLCHAINS", NO_TOOLCHAINS);
    let put = |path: &str, text: &str| {
        project.write(project.cache().join(path).to_str().unwrap(), text);
    };
    let object = format!("compile-1/objects/{}", "a".repeat(64));
    for path in [
        &object,
        "cmake/idle-00000000000a/build/a",
        "cmake/busy-00000000000b/build/a",
        "sources/00000000000a/a",
        "sources/00000000000b/a",
        "sources/00000000000c.part/a",
        "compile-notes/a",
        "cmake/mine/a",
    ] {
        put(path, "12345");
    }
    [
        "cmake/idle-00000000000a/lock",
        "cmake/busy-00000000000b/lock",
        "sources/00000000000a.lock",
        "sources/00000000000b.lock",
        "sources/00000000000c.lock",
    ]
    .iter()
    .for_each(|path| put(path, ""));
    let locks = ["cmake/busy-00000000000b/lock", "sources/00000000000b.lock"]
        .map(|path| File::open(project.cache().join(path)).unwrap());
    locks.iter().for_each(|lock| lock.lock_shared().unwrap());
    assert_eq!(project.json(&["cache", "prune"])["removed"], 0);
    // The 10 bytes in use cost the others nothing.
    assert_eq!(project.json(&["cache", "prune", "--to", "25 B"])["removed"], 0);
    put("scratch/.fatship-tmpKilled/a", "12345");
    run(
        "touch",
        &["-d", "2 days ago", project.cache().join("scratch/.fatship-tmpKilled").to_str().unwrap()],
    );

    let pruned = project.json(&["cache", "prune", "--to", "0"]);
    assert_eq!([&pruned["removed"], &pruned["bytes"]], [20, 10]);
    assert!(!project.cache().join("scratch/.fatship-tmpKilled").exists());
    for kept in [
        "cmake/busy-00000000000b/build/a",
        "sources/00000000000b/a",
        "compile-notes/a",
        "cmake/mine/a",
    ] {
        assert!(project.cache().join(kept).exists(), "{kept}");
    }
}

#[test]
fn a_limit_with_no_unit_is_refused_before_any_compile() {
    for size in ["20", "lots", "-1GB"] {
        let project = Project::new(SMALL).env("FATSHIP_CACHE_SIZE", size);
        project
            .run(&["build"])
            .fails(&[&format!("FATSHIP_CACHE_SIZE is `{size}`"), "such as 20GB"]);
    }
    let project = Project::new("").env("FATSHIP_TOOLCHAINS", NO_TOOLCHAINS);
    assert_eq!(project.env("FATSHIP_CACHE_SIZE", " 1.5 gib").json(&["cache"])["limit"], 3 << 29);
}
