//! What any command adds under GitHub Actions.

use crate::harness::{Project, Run, SMALL};

fn under_actions(matrix: &str) -> Project {
    let project = Project::new(matrix);
    let dir = project.dir.clone();
    project
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", dir.join("summary"))
        .env("GITHUB_WORKSPACE", dir.parent().unwrap())
}

/// The lines that the runner would take as commands.
fn commands(run: &Run) -> Vec<&str> {
    let lines = run.stdout.lines().chain(run.stderr.lines());
    lines.filter(|line| line.trim_start().starts_with("::") || line.contains("##[")).collect()
}

#[test]
fn an_error_marks_its_line_and_json_stays_one_document() {
    let project = under_actions("");
    project.write(
        "a,b.yaml",
        project.read("matrix.yaml") + &SMALL.replace("backend: hip", "backend: hipp"),
    );
    let run = project.run(&["plan", "--json", "--matrix", "a,b.yaml"]).fails(&[]);
    assert_eq!(
        commands(&run),
        [
            "::error file=project/a%2Cb.yaml,line=10,col=21::unknown backend `hipp`%0Ahelp: did you mean `hip`?"
        ]
    );
    assert_eq!(run.json()["errors"][0]["line"], 10);
    assert!(
        project
            .read("summary")
            .starts_with("### fatship plan: failed\n\n\n```\nerror: unknown backend")
    );
}

#[test]
fn text_from_outside_commands_nothing() {
    let project = under_actions(SMALL);
    let tag = "100%\n::add-mask::a\n##[warning]```";
    let run = project.run(&["ci", "matrix", "--json", "--tag", tag]).fails(&[]);
    let [only] = commands(&run)[..] else { panic!("{}", run.stderr) };
    assert!(only.starts_with("::error::the tag is 100%25%0A::add-mask::a%0A"), "{only}");
    assert!(run.json()["errors"][0]["message"].as_str().unwrap().contains(tag));
    assert!(project.read("summary").contains("\n````\nerror: "));
}

#[test]
fn each_command_adds_its_steps_warnings_and_results_to_the_summary() {
    let project = under_actions(SMALL);
    let run = project.run(&["ci", "generate"]).ok();
    assert!(commands(&run)[0].starts_with("::warning::the workflows expect fatship"));
    project.run(&["ci", "matrix"]).ok();
    let summary = project.read("summary");
    for text in [
        "### fatship ci generate: done\n\n- **Wrote** .github/workflows/build.yml\n",
        "- **Warning** the workflows",
        "### fatship ci matrix: done",
        "\nbuild linux-x86_64-hip-rdna2 ",
    ] {
        assert!(summary.contains(text), "{summary}");
    }
}

#[test]
fn a_command_that_prints_its_own_failure_is_annotated_too() {
    let run = under_actions(SMALL).run(&["rollback", "--root", "nowhere"]).fails(&[]);
    assert!(commands(&run)[0].starts_with("::error::fatship rollback failed: "), "{}", run.stderr);
}

#[test]
fn elsewhere_there_is_none_of_it() {
    let project = under_actions("").env("GITHUB_ACTIONS", "false");
    assert_eq!(commands(&project.run(&["plan"]).fails(&[])), [""; 0]);
    assert!(!project.dir.join("summary").exists());
}
