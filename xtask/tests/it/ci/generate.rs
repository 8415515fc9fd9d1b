//! `fatship ci generate`.

use serde_json::Value;

use super::{list, workflow};
use crate::harness::{Project, SMALL, repository, words};

const NAMES: [&str; 4] = ["build", "release", "renew", "report"];
const RELEASE: &str = ".github/workflows/release.yml";

/// Every key that changes the workflows, apart from those that the repository's own matrix has.
const FULL: &str = r#"ci:
  fatship:
    download:
      linux-x86_64: { url: "https://example.com/f?a=1&b=2", sha256: HASH }
      windows-x86_64: { url: "https://example.com/f.exe", sha256: HASH }
  runners: { linux-x86_64: [self-hosted, linux] }
  gpus: [{ arch: gfx1030, runner: [self-hosted, navi], platform: windows-x86_64 }]
  gpu_label: "ci: gpu"
  branch: 1.10
  rust: 1.90
  test: ["echo \"a: #b\" '<< c >> {% d %}'\necho é", "true"]
  setup: { linux-x86_64: ./prepare }
  attach: [my docs/NOTICE]
  repository: acme/downloads
  attest: false
  spread: [rdna2]
  release_cache: false
"#;

fn generated(ci: &str) -> Project {
    let project = Project::new(&format!("{SMALL}{}", ci.replace("HASH", &"a".repeat(64))));
    project.write("my docs/NOTICE", "").run(&["ci", "generate"]).ok();
    project
}

/// Folders with workflows: this repository, and projects with no `ci` key and with a full one.
fn each_kind(check: impl Fn(&std::path::Path)) {
    check(repository());
    ["", FULL].into_iter().for_each(|ci| check(&generated(ci).dir));
}

#[test]
fn this_repositorys_workflows_are_current() {
    let matrix = repository().join("matrix.yaml");
    Project::new("").run(&["ci", "generate", "--check", "--matrix", matrix.to_str().unwrap()]).ok();
}

#[test]
#[ignore = "needs actionlint and zizmor"]
fn actionlint_and_zizmor_find_nothing() {
    each_kind(|root| super::lint(root, &NAMES));
}

#[test]
fn actions_are_pinned_nothing_is_expanded_in_run_and_one_step_has_the_key() {
    each_kind(|root| {
        let mut holders = Vec::new();
        for name in NAMES {
            let text = std::fs::read_to_string(root.join(format!(".github/workflows/{name}.yml")));
            let workflow: Value = serde_yaml::from_str(&text.unwrap()).unwrap();
            assert_eq!(workflow["permissions"], serde_json::json!({}));
            for (id, job) in workflow["jobs"].as_object().unwrap() {
                for step in list(&job["steps"]) {
                    match step["uses"].as_str() {
                        Some(action) => assert_eq!(action.split_once('@').unwrap().1.len(), 40),
                        None => assert!(!step["run"].as_str().unwrap().contains("${{"), "{step}"),
                    }
                    holders.extend(step.to_string().contains("secrets.").then(|| id.clone()));
                }
                let text = job.to_string();
                if text.contains("secrets.") {
                    assert!(
                        !["cargo ", "fatship build", "actions/cache"]
                            .iter()
                            .any(|word| text.contains(word))
                    );
                } else {
                    // The job that proposes a report may write, and so runs nothing of the project's.
                    let proposes = id == "propose" && !text.contains("fatship");
                    assert!(proposes || !job["permissions"].to_string().contains("write"), "{id}");
                }
                assert!(name == "build" || !text.contains("actions/cache@"), "{id} saves a cache");
            }
        }
        assert_eq!(holders, ["publish", "renew"]);
    });
}

#[test]
fn the_users_text_stays_text() {
    let project = generated(FULL);
    let build = workflow(&project, "build");
    assert_eq!(
        build["jobs"]["test"]["steps"][2]["run"],
        "echo \"a: #b\" '<< c >> {% d %}'\necho é"
    );
    assert_eq!(
        [&build["env"]["RUSTUP_TOOLCHAIN"], &build["on"]["push"]["branches"][0]],
        ["1.90", "1.10"]
    );
    assert!(build["jobs"]["smoke"]["if"].as_str().unwrap().ends_with("labels.*.name, 'ci: gpu')"));
    let release = project.read(RELEASE);
    assert!(release.contains("secrets.FATSHIP_RELEASE_TOKEN") && !release.contains(": write"));
    assert!(!release.contains("actions/cache"));
}

#[test]
fn check_fails_on_a_missing_or_stale_file_and_writes_nothing() {
    let project = Project::new(SMALL);
    project.run(&["ci", "generate", "--check"]).fails(&["release.yml is missing"]);
    assert!(!project.dir.join(".github").exists());
    assert_eq!(list(&project.json(&["ci", "generate"])["written"]).len(), 5);
    project.edit(RELEASE, "\n", "\r\n").run(&["ci", "generate", "--check"]).ok();

    project.matrix(&format!("{SMALL}ci: {{ attest: false }}"));
    project
        .run(&["ci", "generate", "--check"])
        .fails(&["release.yml is stale", "fatship ci generate"]);
    assert_eq!(words(&project.json(&["ci", "generate"])["written"]), RELEASE);
    project.run(&["ci", "generate", "--check"]).ok();
}

#[test]
fn a_workflow_of_the_users_is_left_alone_and_fatships_take_other_names() {
    let project = Project::new(SMALL);
    project
        .write(RELEASE, "name: Mine\n")
        .run(&["ci", "generate"])
        .ok()
        .says(&["fatship-release.yml"]);

    project.matrix(&format!("{SMALL}ci: {{ names: {{ renew: release.yml }} }}"));
    project.run(&["ci", "generate"]).fails(&["not written by fatship", "`ci.names`"]);
    project
        .edit("matrix.yaml", "release.yml", "build.yml")
        .run(&["ci", "generate"])
        .fails(&["two workflows"]);

    project.edit("matrix.yaml", "renew: build.yml", "release: packages.yml");
    project
        .run(&["ci", "generate", "--check"])
        .fails(&["fatship-release.yml is no longer generated"]);
    let generated = project.json(&["ci", "generate"]);
    assert_eq!(words(&generated["written"]), ".github/workflows/packages.yml");
    assert_eq!(words(&generated["removed"]), ".github/workflows/fatship-release.yml");
    assert_eq!(project.read(RELEASE), "name: Mine\n");
}

#[test]
fn each_job_that_could_not_succeed_gets_a_warning() {
    let project = Project::new(
        "engine: { cmake: { source: ../elsewhere } }
toolchains: { rocm: { kind: rocm, path: /opt/rocm } }
evidence: { minimum: verified }
variants:
  amd: { backend: hip, archs: [gfx1030], platforms: [linux-x86_64, windows-x86_64] }
  any: { backend: vulkan }
ci: { fatship: { cargo: absent }, runners: { linux-x86_64: ubuntu-22.04 } }
",
    );
    project.commit(".");
    project.git(&["symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop"]);
    let generate = || project.run(&["ci", "generate"]).ok();
    generate().says(&[
        "the job that compiles `absent` will fail",
        "the default branch is `develop`",
        "ubuntu-22.04, which GitHub retires",
        "windows-x86_64-hip-amd on windows-x86_64 will fail, as the runner lacks the toolchain `rocm`",
        "the runner lacks Vulkan's SDK",
        "the runner lacks ../elsewhere",
        "publishing will fail, as `evidence.minimum`",
        "run `fatship lock --host windows-x86_64`",
    ]);
    project.edit(
        "matrix.yaml",
        "ci: {",
        "ci: { setup: { linux-x86_64: ./a, windows-x86_64: ./b },",
    );
    assert!(!generate().stderr.contains("the runner lacks"));
}

#[test]
fn a_matrix_in_a_folder_has_its_workflows_at_the_repositorys_root() {
    let project = Project::new(SMALL);
    project
        .write(".git/HEAD", "")
        .write("gpu code/m.yaml", project.read("matrix.yaml") + "ci: { test: make }");
    project.run(&["ci", "generate", "--matrix", "gpu code/m.yaml"]).ok().says(&["`ci.fatship`"]);
    let build = workflow(&project, "build");
    assert_eq!(build["env"]["MATRIX"], "gpu code/m.yaml");
    assert_eq!(build["jobs"]["test"]["steps"][1]["working-directory"], "gpu code");
}

#[test]
fn the_windows_job_builds_an_arch_that_the_matrix_has_for_windows() {
    let project = generated("");
    assert!(workflow(&project, "build")["jobs"]["windows"].is_null());
    for (archs, built) in [("gfx1030, gfx1032", "gfx1032"), ("gfx1100", "gfx1100")] {
        project.matrix(
            &SMALL.replace("[gfx1030, gfx1031]", &format!("[{archs}], platforms: windows-x86_64")),
        );
        project.run(&["ci", "generate"]).ok();
        let job = &workflow(&project, "build")["jobs"]["windows"];
        assert_eq!(job["runs-on"][0], "windows-2022");
        assert!(job["steps"].to_string().contains(&format!("fatship build --arch {built} ")));
    }
}

#[test]
fn a_bad_ci_key_is_refused_at_its_place() {
    let project = Project::new(SMALL);
    for (ci, error) in [
        ("test: 'echo ${{ secrets.FATSHIP_KEY }}'", "GitHub would expand"),
        ("test: \"a\\u0007\"", "control character"),
        ("gpu_label: \"x') || true || ('\"", "not a name that a workflow can use"),
        ("runners: { linux-x86_64: [] }", "has no label"),
        ("repository: https://github.com/a/b", "write OWNER/REPO"),
        ("fatship: {}", "needs one source"),
        ("fatship: { download: {} }", "no fatship to download"),
        (
            "fatship: { download: { linux-x86_64: { url: \"https://a/'\", sha256: 1 } } }",
            "is not a URL",
        ),
        ("gpus: { arch: RX 6000, runner: a }", "not the arch of one card"),
        ("gpus: [{ arch: gfx1032, runner: a }, { arch: RX 6600, runner: b }]", "has two runners"),
        ("fatship: { git: 'https://example.com/f', rev: main }", "must be one commit"),
        ("names: { release: ../a.yml }", "not a name that a workflow can use"),
        ("nightly: { cron: '61 2 * * *' }", "is not a schedule"),
        ("nightly: { rev: 'v*' }", "has no `rev` to follow"),
        ("nightly: true, s3: { to: 's3://a' }", "`ci.s3.url`"),
        ("s3: { to: bucket }", "write s3://BUCKET/PREFIX"),
        ("s3: { to: 's3://a' }, repository: a/b", "one place"),
        ("attach: absent", "no file absent to attach"),
        ("attach: read me", "GitHub would rename"),
        ("attach: [a/x, b/x]", "attached twice"),
    ] {
        project.matrix(&format!("{SMALL}ci: {{ {ci} }}"));
        project.run(&["ci", "generate"]).fails(&[error, "matrix.yaml:13:"]);
    }
    assert!(!project.dir.join(".github").exists());
}
