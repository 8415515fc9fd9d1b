//! A report's text is never taken as code or markup, in the workflow or in a real browser.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use super::{Maintainer, issue, with};
use crate::ci::runner::Runner;
use crate::harness::{Run, run};
use crate::standin::RX_6600;

const HOSTILE_TEXT: &str = "</script><img src=x onerror=\"document.title='HACKED'\"> [link](y) **bold** | `$(touch $MARK)` ${{ secrets.X }} ../../etc/passwd www.example.com @all\n::error::forged\n# big";

/// A report with [`HOSTILE_TEXT`] wherever it has free text.
fn hostile(project: &Maintainer) -> Value {
    let mut report = project.report(RX_6600);
    report["figures"] =
        json!([{ "name": "", "unit": "", "median": 1.5, "min": 1, "max": 2, "count": 3 }]);
    let places = "/made_by /summary /gpu/name /system/os /system/driver /system/runtime /package/name /package/commit /package/product/version /package/toolchains/0/compiler /figures/0/name /figures/0/unit";
    places.split(' ').fold(report, |report, place| with(&report, place, HOSTILE_TEXT))
}

/// Runs the generated workflow on an issue, and gives what it asked of `gh`, with the bodies.
fn submit(project: &Maintainer, body: &str, results: &str) -> String {
    let tools = project.dir.with_file_name("tools");
    let log = tools.join("log");
    let _ = std::fs::remove_file(&log);
    project.script("../tools/gh", "echo \"gh $1 $2\" >> \"$LOG\"\nfor last; do :; done\ncase $2 in list) echo 0;; create|comment) cat \"$last\" >> \"$LOG\";; esac");
    let bin = std::path::Path::new(env!("CARGO_BIN_EXE_fatship")).parent().unwrap();
    let path = format!("{}:{}:{}", tools.display(), bin.display(), std::env::var("PATH").unwrap());
    let variables = vec![
        ("PATH".into(), path.into()),
        ("LOG".into(), log.clone().into()),
        ("MARK".into(), tools.join("pwned").into()),
    ];
    let context = json!({ "github": { "event": { "issue": { "number": 12, "state": "open", "body": body } } } });
    let runner =
        Runner { project, context, machines: BTreeMap::from([("ubuntu-24.04", variables)]) };
    let outcome = runner.run(&crate::ci::workflow(project, "report")).is(results);
    assert!(
        !tools.join("pwned").exists() && !outcome.log.contains("\n::error::forged"),
        "{}",
        outcome.log
    );
    std::fs::read_to_string(log).unwrap_or_default()
}

/// A released project in git, and a hostile report for it.
fn released() -> (Maintainer, Value) {
    let project = Maintainer::new("");
    project.release(&[]).ok();
    let report = hostile(&project);
    project.run(&["ci", "generate"]).ok();
    let script = "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false commit -qm a";
    Run::from(project.command("sh").args(["-c", script]).output().unwrap()).ok();
    (project, report)
}

#[test]
fn the_workflow_proposes_a_report_or_says_why_not() {
    let (project, report) = released();
    let form: Value =
        serde_yaml::from_str(&project.read(".github/ISSUE_TEMPLATE/card-report.yml")).unwrap();
    assert_eq!(
        (&form["body"][1]["id"], &form["body"][1]["attributes"]["label"]),
        (&json!("report"), &json!("Report"))
    );

    assert_eq!(submit(&project, "The build fails.", "check:skipped propose:skipped"), "");
    let refused = submit(
        &project,
        &issue(&with(&report, "/gpu", Value::Null).to_string()),
        "check:success propose:success",
    );
    assert!(
        refused.starts_with("gh issue comment\nThe report cannot be accepted.")
            && refused.contains("on the CPU"),
        "{refused}"
    );

    let asked = submit(&project, &issue(&report.to_string()), "check:success propose:success");
    assert!(
        asked.contains("gh pr create")
            && asked.contains("It counts")
            && asked.contains("Closes #12."),
        "{asked}"
    );
    let changed = run(
        "git",
        &["-C", project.dir.to_str().unwrap(), "diff", "--name-only", "HEAD", "card-report-12"],
    );
    assert!(
        changed.starts_with("reports/gfx1032-linux-x86_64-") && changed.lines().count() == 1,
        "{changed}"
    );
}

/// The page as Chromium has it once its scripts have run.
fn in_browser(project: &Maintainer, url: &str) -> String {
    let mut command = project.command("chromium");
    command.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    command.args([
        "--disable-component-update",
        "--disable-sync",
        "--no-proxy-server",
        "--virtual-time-budget=3000",
        "--dump-dom",
    ]);
    command.args((std::fs::metadata(&project.dir).unwrap().uid() == 0).then_some("--no-sandbox"));
    let profile = tempfile::tempdir().unwrap();
    Run::from(
        command
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .arg(url)
            .output()
            .unwrap(),
    )
    .ok()
    .stdout
}

#[test]
#[ignore = "needs Chromium"]
fn in_a_browser_a_reports_text_is_escaped_and_the_search_finds_the_card() {
    let (project, report) = released();
    let pull_request =
        submit(&project, &issue(&report.to_string()), "check:success propose:success");
    project.add(&with(&report, "/passed", false), &[]).ok();
    project.release(&["--renew"]).ok();
    let is_text = |dom: &str| {
        let dom = dom.replace("<!---->", "");
        let shown = "&lt;/script&gt;&lt;img src=x onerror=\"document.title='HACKED'\"&gt; [link](y) **bold** | `$(touch $MARK)` ${{ secrets.X }} ../../etc/passwd";
        assert!(dom.contains(shown), "{dom}");
        ["<img", "<title>HACKED", "href=\"y\"", "<strong>bold", "<h1>big"]
            .iter()
            .for_each(|markup| assert!(!dom.contains(markup), "{markup} in {dom}"));
    };

    let server = crate::shipping::server::Server::start(project.dir.join("site"));
    let dom = in_browser(&project, &format!("{}/support.html#6600", server.url));
    is_text(&dom);
    let shown: Vec<&str> = dom
        .lines()
        .filter(|line| line.starts_with("<section") && !line.contains("hidden"))
        .collect();
    assert!(
        shown.len() == 1
            && shown[0].contains("gfx1032")
            && dom.contains("<span class=\"match\">RX 6600 XT</span>"),
        "{shown:?}"
    );

    for markdown in [pull_request, project.newest("support", "md")] {
        let mut html = "<!doctype html><meta charset=utf-8>".to_owned();
        pulldown_cmark::html::push_html(
            &mut html,
            pulldown_cmark::Parser::new_ext(&markdown, pulldown_cmark::Options::ENABLE_TABLES),
        );
        project.write("site/rendered.html", html);
        is_text(&in_browser(&project, &format!("{}/rendered.html", server.url)));
    }
}
