//! Runs a workflow as GitHub would: each job in a folder of its own, with only its artifacts.
//!
//! The `run` steps are the workflow's own. Actions are imitated, and whatever it does not know panics.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::list;
use crate::harness::shared::with_known_hashes;
use crate::harness::{Project, Run, clang, run};

pub type Files = BTreeMap<String, Vec<u8>>;
pub type Variables = Vec<(String, OsString)>;

pub struct Runner<'a> {
    /// The repository, whose last commit is checked out.
    pub project: &'a Project,
    /// `github`, `inputs` and `secrets`.
    pub context: Value,
    /// What the runner with each label has, besides the project's variables.
    pub machines: BTreeMap<&'static str, Variables>,
}

#[derive(Default)]
pub struct Outcome {
    /// The `result` and `outputs` of each job.
    pub jobs: Map<String, Value>,
    pub log: String,
    /// The step summary of each job.
    pub summaries: BTreeMap<String, String>,
    pub artifacts: BTreeMap<String, Files>,
    pub attested: Files,
}

impl Outcome {
    /// Asserts each job's result, written as `plan:success build:skipped`.
    #[track_caller]
    pub fn is(self, results: &str) -> Self {
        let each = self.jobs.iter().map(|(id, job)| format!("{id}:{}", text(&job["result"])));
        assert_eq!(each.collect::<Vec<_>>().join(" "), results, "{}", self.log);
        self
    }
}

impl Runner<'_> {
    pub fn run(&self, workflow: &Value) -> Outcome {
        self.run_with(workflow, |_, _| {})
    }

    /// `before` is called with each job's id, and may change the artifacts.
    pub fn run_with(&self, workflow: &Value, before: impl Fn(&str, &mut Outcome)) -> Outcome {
        let mut outcome = Outcome::default();
        // A workflow lists each job after those that it needs.
        for (id, job) in workflow["jobs"].as_object().unwrap() {
            before(id, &mut outcome);
            let mut context = self.context.clone();
            let needs = if job["needs"].is_string() {
                std::slice::from_ref(&job["needs"])
            } else {
                list(&job["needs"])
            };
            needs
                .iter()
                .map(text)
                .for_each(|need| context["needs"][&need] = outcome.jobs[&need].clone());
            let condition = job["if"].as_str().unwrap_or("true");
            let ready = condition.contains("cancelled()")
                || needs.iter().all(|need| outcome.jobs[&text(need)]["result"] == "success");
            let mut state = json!({ "result": "skipped" });
            if ready && evaluate(condition, &context) == true {
                state["result"] = json!("success");
                let legs = job
                    .get("strategy")
                    .map_or(json!([{}]), |s| expand(&s["matrix"]["include"], &context));
                assert!((1..=256).contains(&list(&legs).len()), "{id}: {legs}");
                for leg in list(&legs) {
                    let mut context = context.clone();
                    context["matrix"] = leg.clone();
                    if !self.job(workflow, id, &mut context, &mut outcome) {
                        state["result"] = json!("failure");
                    }
                    for (name, value) in job["outputs"].as_object().into_iter().flatten() {
                        state["outputs"][name] = expand(value, &context);
                    }
                }
            }
            outcome.jobs.insert(id.clone(), state);
        }
        outcome
    }

    fn job(&self, workflow: &Value, id: &str, context: &mut Value, outcome: &mut Outcome) -> bool {
        let job = &workflow["jobs"][id];
        let root = tempfile::Builder::new().prefix("a runner").tempdir().unwrap();
        let [work, temp, output, path, summary] =
            ["work", "temp", "output", "path", "summary"].map(|name| root.path().join(name));
        [&work, &temp].into_iter().for_each(|dir| fs::create_dir(dir).unwrap());
        context["runner"] = json!({ "temp": temp });
        let labels = expand(&job["runs-on"], context);
        let machine: Vec<_> =
            list(&labels).iter().filter_map(|l| self.machines.get(&*text(l))).flatten().collect();

        let mut passed = true;
        for step in list(&job["steps"]) {
            if !passed || evaluate(step["if"].as_str().unwrap_or("true"), context) != true {
                continue;
            }
            let Some(script) = step["run"].as_str() else {
                self.action(step, context, &work, outcome);
                continue;
            };
            let added = read(&path);
            let inherited = std::env::var("PATH").unwrap();
            let search: Vec<&str> = added.lines().chain([&*inherited]).collect();
            let mut command = self.project.command("bash");
            command.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]);
            command.current_dir(work.join(step["working-directory"].as_str().unwrap_or(".")));
            let cache = root.path().join("cache");
            command.env("FATSHIP_CACHE", &cache).env("PATH", search.join(":"));
            command.envs(machine.iter().copied().cloned());
            command.envs([
                ("RUNNER_TEMP", &temp),
                ("GITHUB_WORKSPACE", &work),
                ("GITHUB_PATH", &path),
            ]);
            command.envs([("GITHUB_OUTPUT", &output), ("GITHUB_STEP_SUMMARY", &summary)]);
            command.env("GITHUB_ACTIONS", "true").env_remove("GITHUB_TOKEN").env_remove("GH_TOKEN");
            for name in ["ref_type", "ref_name"] {
                command
                    .env(format!("GITHUB_{}", name.to_uppercase()), text(&context["github"][name]));
            }
            for (name, value) in
                [workflow, job, step].iter().filter_map(|o| o["env"].as_object()).flatten()
            {
                command.env(name, text(&expand(value, context)));
            }
            fs::write(&output, "").unwrap();
            let done = with_known_hashes(&cache, || Run::from(command.output().unwrap()));
            outcome.log += &format!("--- {id}: {}\n{}{}", step["name"], done.stdout, done.stderr);
            for (name, value) in read(&output).lines().map(|line| line.split_once('=').unwrap()) {
                context["steps"][text(&step["id"])]["outputs"][name] = json!(value);
            }
            passed = done.code == Some(0);
        }
        *outcome.summaries.entry(id.to_owned()).or_default() += &read(&summary);
        passed
    }

    fn action(&self, step: &Value, context: &Value, work: &Path, outcome: &mut Outcome) {
        let with = |name: &str| text(&expand(&step["with"][name], context));
        let path = PathBuf::from(with("path"));
        match text(&step["uses"]).split_once('@').unwrap().0 {
            "actions/checkout" => {
                let (from, to) =
                    (format!("file://{}", self.project.dir.display()), work.join(path));
                let branch = format!("--branch={}", with("ref"));
                let mut args = vec!["clone", "--quiet", &from, to.to_str().unwrap()];
                if with("fetch-depth") != "0" {
                    args.extend(["--depth=1", "--no-tags"]);
                }
                if !with("ref").is_empty() {
                    args.push(&branch);
                }
                run("git", &args);
            }
            // The toolchains are a hit, which saves a download.
            "actions/cache" | "actions/cache/restore" if path.ends_with("toolchains") => {
                std::os::unix::fs::symlink(clang().ancestors().nth(3).unwrap(), path).unwrap();
            }
            // fatship itself stays from run to run, in a folder beside the repository.
            "actions/cache" if path.ends_with("installed") => {
                let kept = self.project.dir.with_file_name(with("key"));
                fs::create_dir_all(&kept).unwrap();
                std::os::unix::fs::symlink(kept, path).unwrap();
            }
            "actions/cache" | "actions/cache/restore" => {}
            "actions/upload-artifact" => {
                let mut files = Files::new();
                for entry in walkdir::WalkDir::new(&path).into_iter().map(Result::unwrap) {
                    let name = entry.path().strip_prefix(&path).unwrap().to_str().unwrap();
                    if entry.file_type().is_file() {
                        files.insert(name.into(), fs::read(entry.path()).unwrap());
                    }
                }
                assert!(
                    !files.is_empty() && outcome.artifacts.insert(with("name"), files).is_none()
                );
            }
            // As on GitHub, an artifact's files lose their execute bits.
            "actions/download-artifact" => {
                let wanted = with("name") + &with("pattern");
                let patterns: Vec<String> = match wanted.trim_end_matches('}').split_once('{') {
                    Some((start, ends)) => {
                        ends.split(',').map(|end| format!("{start}{end}")).collect()
                    }
                    None => vec![wanted.clone()],
                };
                let matches = |name: &str| {
                    patterns.iter().any(|p| glob::Pattern::new(p).unwrap().matches(name))
                };
                let found: Vec<_> =
                    outcome.artifacts.iter().filter(|(name, _)| matches(name)).collect();
                assert!(!found.is_empty(), "no artifact is {wanted}");
                for (name, bytes) in found.into_iter().flat_map(|(_, files)| files) {
                    assert!(!path.join(name).exists(), "two artifacts have {name}");
                    fs::create_dir_all(path.join(name).parent().unwrap()).unwrap();
                    fs::write(path.join(name), bytes).unwrap();
                }
            }
            "actions/attest-build-provenance" => {
                outcome
                    .attested
                    .extend(with("subject-path").lines().flat_map(|line| files(line.as_ref())));
            }
            other => panic!("unknown action {other}"),
        }
    }
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// The files that match a pattern, by name.
pub fn files(pattern: &Path) -> Files {
    let paths = glob::glob(pattern.to_str().unwrap()).unwrap().map(Result::unwrap);
    paths
        .map(|path| (path.file_name().unwrap().to_str().unwrap().into(), fs::read(path).unwrap()))
        .collect()
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Fills in each `${{ }}`. If the text is a single one, its value keeps its JSON type.
fn expand(value: &Value, context: &Value) -> Value {
    let Some((before, rest)) = value.as_str().and_then(|text| text.split_once("${{")) else {
        return value.clone();
    };
    let (expression, after) = rest.split_once("}}").unwrap();
    match (before, evaluate(expression, context), after) {
        ("", value, "") => value,
        (_, value, _) => {
            json!(format!("{before}{}{}", text(&value), text(&expand(&json!(after), context))))
        }
    }
}

/// Evaluates the subset of GitHub's expressions that the workflows use.
fn evaluate(expression: &str, context: &Value) -> Value {
    let (expression, of) = (expression.trim(), |part: &str| evaluate(part, context));
    let call = |name: &str| expression.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')');
    if let Some((left, right)) = expression.split_once("&&") {
        json!(of(left) == true && of(right) == true)
    } else if let Some((left, right)) = expression.split_once(" == ") {
        json!(of(left) == of(right))
    } else if let Some((left, right)) = expression.split_once(" != ") {
        json!(of(left) != of(right))
    } else if ["true", "always()", "!cancelled()"].contains(&expression) {
        json!(true)
    } else if let Some(quoted) = expression.strip_prefix('\'') {
        json!(quoted.trim_end_matches('\''))
    } else if let Some(inner) = call("fromJSON") {
        serde_json::from_str(&text(&of(inner))).unwrap()
    } else if let Some((items, separator)) = call("join").and_then(|inner| inner.split_once(',')) {
        json!(list(&of(items)).iter().map(text).collect::<Vec<_>>().join(&text(&of(separator))))
    } else if let Some((items, item)) = call("contains").and_then(|inner| inner.split_once(',')) {
        let (items, item) = (of(items), of(item));
        json!(
            list(&items).contains(&item)
                || items.as_str().is_some_and(|all| all.contains(&text(&item)))
        )
    } else if let Some((items, key)) = expression.split_once(".*.") {
        list(&of(items)).iter().map(|item| item[key].clone()).collect()
    } else {
        assert!(
            expression.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c)),
            "{expression}"
        );
        expression.split('.').fold(context, |value, key| &value[key]).clone()
    }
}
