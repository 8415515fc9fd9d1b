//! Usage, the manifest and stdout.

use crate::harness::Package;

#[test]
fn bad_usage_exits_2_and_names_the_fix() {
    let package = Package::bare();
    for (arguments, words) in [
        ("", "give one of --selftest"),
        ("--selftest --bench", "give one of --selftest"),
        ("--seltest", "did you mean --selftest?"),
        ("--selftest --backend metal", "takes hip, cuda or cpu"),
        ("--selftest --device -1", "takes a number"),
        ("--selftest extra", "extra"),
    ] {
        let run = package.run(arguments);
        assert_eq!(run.code, Some(2), "{arguments}");
        assert!(run.json["error"].as_str().unwrap().contains(words), "{}", run.log);
    }
}

#[test]
fn version_names_the_package() {
    let run = Package::hip(&[("core", &["gfx1032"])]).run("--version").succeeds();
    assert_eq!(run.json["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(run.json["package"]["product"]["version"], "1.2.3");
    assert_eq!(run.json["package"]["archs"][0], "gfx1032");
    assert!(Package::bare().run("--version").succeeds().json["package"].is_null());
}

#[test]
fn the_cpu_is_used_only_on_request() {
    Package::bare().run("--selftest").fails_with(&["manifest.json is missing", "--backend cpu"]);
    let package = Package::hip(&[("core", &["gfx1032"])]);
    package.run("--selftest --backend cuda").fails_with(&["hip package", "no cuda kernels"]);
}

#[test]
fn a_bad_manifest_is_named() {
    let package = Package::hip(&[("core", &["gfx1032"])]);
    let good = std::fs::read_to_string(package.path("manifest.json")).unwrap();
    for (text, words) in [
        (r#"{"schema": 2, "name": []}"#, "schema 2"),
        (&good[..40], "line 1"),
        (&good.replace("gfx1032", "rx6600"), "`rx6600` is not an arch"),
        (&good.replace("kernels/core", "../core"), "outside the package"),
    ] {
        package.write("manifest.json", text.as_bytes());
        package.run("--selftest").fails_with(&["manifest.json", words]);
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Package::bare().command("--help").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]));
}

#[test]
fn a_closed_log_leaves_the_exit_status_alone() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let package = Package::bare();
    let mut command = package.command("--selftest --json");
    let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
    assert_eq!(status.code(), Some(1));
}

#[test]
fn the_examples_in_the_help_are_good_usage() {
    let package = Package::bare();
    let help = package.run("--help").succeeds().json["help"].as_str().unwrap().to_owned();
    let examples: Vec<_> =
        help.lines().filter_map(|line| line.strip_prefix("  fatship-engine ")).collect();
    assert!(!examples.is_empty(), "{help}");
    for example in examples {
        package.run(example.split("  ").next().unwrap()).fails_with(&["manifest.json is missing"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_failure() {
    let full = std::fs::File::create("/dev/full").unwrap();
    let output = Package::bare().command("--version --json").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to stdout"));
}

#[test]
fn no_control_character_reaches_the_log_and_json_stays_faithful() {
    let run = Package::bare().run("--selftest --backend a\x1b\u{9b}\u{202e}z");
    assert!(run.log.contains(r"a\u{1b}\u{9b}\u{202e}z"), "{}", run.log);
    assert!(run.json["error"].as_str().unwrap().contains("a\x1b\u{9b}\u{202e}z"));
}
