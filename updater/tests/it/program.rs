//! How `fatship-update` behaves in a log, on a terminal and in a pipe.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use fatship_packaging::Digest;
use fatship_updater::{Event, cli};

use crate::shop::{INSTALL, PROGRAM, Shop};

/// What a terminal is sent. util-linux's `script` provides it.
fn on_terminal(shop: &Shop, args: &str, variables: &[(&str, &str)]) -> String {
    let mut script = shop.command("script");
    script.args(["-qec", &format!("'{PROGRAM}' {args}"), "/dev/null"]).env("TERM", "xterm");
    let output = script.envs(variables.iter().copied()).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

fn has_colour(text: &str) -> bool {
    let is_number = |c: char| c.is_ascii_digit() || c == ';';
    text.split("\x1b[").skip(1).any(|code| code.trim_start_matches(is_number).starts_with('m'))
}

#[test]
fn a_log_gets_plain_lines() {
    let [result, log] = Shop::new().release_cpu("1.0.0").run(INSTALL);
    let steps = Vec::from_iter(log.lines().filter_map(|line| line.split(' ').next()));
    assert_eq!(steps, ["Fetching", "Downloaded", "Testing"]);
    assert!(result.starts_with("Installed") && !log.contains(['\x1b', '\r']), "{result}{log}");
}

#[test]
fn a_log_tells_a_download_a_few_times_and_to_its_end() {
    let lines = |event: fn(u64) -> Event| {
        let mut lines = Vec::new();
        (1..=101).map(|n| event(n * 100_001)).for_each(cli::progress_lines(|l| lines.push(l)));
        lines
    };
    let whole = lines(|done| Event::Downloading { done, total: 101 * 100_001 });
    assert_eq!((whole.len(), whole[3].as_str()), (4, "Downloaded 10.1 of 10.1 MB"));
    let changes = lines(|done| Event::DownloadingChanges { done });
    assert_eq!((changes.len(), changes[3].as_str()), (4, "Downloaded 8.4 MB of changes"));
}

#[test]
fn a_small_download_is_not_told_as_zero() {
    let whole = Event::Downloading { done: 1_200, total: 24_000 };
    assert_eq!(whole.to_string(), "Downloaded 1.2 of 24.0 kB");
    let changes = Event::DownloadingChanges { done: 900 };
    assert_eq!(changes.to_string(), "Downloaded 0.9 kB of changes");
}

#[test]
fn a_terminal_gets_a_line_that_moves_unless_it_is_dumb() {
    const ERASE: &str = "\x1b[2K";
    let shop = Shop::new();
    let padding = Vec::from_iter((0..3000u32).map(|n| Digest::of(&n.to_le_bytes()).to_string()));
    let large = shop.package("1.0.0", &[], |manifest| manifest.defines = padding.clone());
    shop.publish(|draft| draft.release(&[large], false));
    let text = on_terminal(&shop, INSTALL, &[]);
    assert!(text.contains("] Downloaded 0.1 of 0.1 MB"), "{text:?}");
    let (_, last) = text.rsplit_once(ERASE).expect("the line is drawn again");
    assert!(text.contains("Testing the new engine") && last.starts_with("Installed"), "{text:?}");
    let text = on_terminal(shop.release_cpu("2.0.0"), INSTALL, &[("TERM", "dumb")]);
    assert!(text.contains("Testing the new engine\r\n") && !text.contains('\x1b'), "{text:?}");
}

#[test]
fn no_color_is_honoured() {
    let shop = Shop::new();
    assert!(has_colour(&on_terminal(shop.release_cpu("1.0.0"), "--help", &[])));
    for args in ["--help", INSTALL] {
        assert!(!has_colour(&on_terminal(&shop, args, &[("NO_COLOR", "1")])), "{args}");
    }
}

#[test]
fn a_closed_pipe_is_no_failure_and_a_full_disk_is() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0");
    for args in [INSTALL, "status --root root --json", "completions zsh", "--help"] {
        let (_, pipe) = std::io::pipe().unwrap();
        let mut command = shop.command(PROGRAM);
        command.args(args.split(' ')).stdout(pipe.try_clone().unwrap()).stderr(pipe);
        assert!(command.status().unwrap().success(), "{args}");
    }
    let full = File::options().write(true).open("/dev/full").unwrap();
    let run = shop.command(PROGRAM).args(["completions", "zsh"]).stdout(full).output().unwrap();
    assert_eq!(run.status.code(), Some(1));
}

#[test]
fn every_help_has_an_example_whose_options_exist() {
    let shop = Shop::new();
    let [help, _] = shop.run("--help");
    assert!(help.contains("Example:\n  fatship-update install "), "{help}");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = Vec::from_iter(listed.map_while(|line| line.split_whitespace().next()));
    assert!(commands.contains(&"completions"), "{help}");
    for command in commands.iter().filter(|command| **command != "help") {
        let [help, _] = shop.run(&format!("{command} --help"));
        let (options, examples) = help.split_once("\nExample").expect(command);
        assert!(examples.contains(&format!("\n  fatship-update {command} ")), "{help}");
        let mut used = examples.split_whitespace().filter(|word| word.starts_with("--"));
        assert!(used.all(|option| options.contains(option)), "{help}");
    }
}

#[test]
fn completions_complete() {
    let shop = Shop::new();
    let [script, _] = shop.run("completions bash");
    let ask = "COMP_WORDS=(fatship-update install --ro) COMP_CWORD=2
        $(complete -p fatship-update | sed 's/.*-F //') --ro install; echo $COMPREPLY";
    let output = shop.command("bash").args(["-c", &format!("{script}\n{ask}")]).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "--root\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(shop.run(&format!("completions {shell}"))[0].contains("rollback"), "{shell}");
    }
}

#[test]
fn waiting_for_another_updater_is_told() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0").run(INSTALL);
    let lock = File::open(shop.path("root/lock")).unwrap();
    lock.lock().unwrap();
    let mut command = shop.command(PROGRAM);
    command.args(INSTALL.split(' ')).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut second = command.spawn().unwrap();
    let line = BufReader::new(second.stderr.take().unwrap()).lines().next();
    lock.unlock().unwrap();
    assert!(second.wait().unwrap().success());
    assert!(line.unwrap().unwrap().starts_with("Waiting for another updater"));
}

#[test]
fn going_back_to_a_withdrawn_version_is_told() {
    const WARNING: &str = "Version 2.0.0 has been withdrawn: wrong results";
    let shop = Shop::new();
    shop.release_cpu("1.0.0").run(INSTALL);
    shop.release_cpu("2.0.0").run(INSTALL);
    shop.release_cpu("3.0.0").run(INSTALL);
    shop.publish(|draft| draft.withdraw("2.0.0", "wrong results"));
    assert!(!shop.run(INSTALL)[0].contains("withdrawn"));
    for args in ["status --root root", "rollback --root root", "status --root root"] {
        assert!(shop.run(args)[0].contains(WARNING), "{args}");
    }
    assert!(shop.run("status --root root --json")[0].contains(r#""withdrawn": "wrong results""#));
    assert!(shop.run(INSTALL)[0].contains(WARNING));
    assert!(!shop.run("rollback --root root --json")[0].contains(r#""withdrawn": null"#));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_described_pc_does_not_get_this_pcs_cpu_level() {
    use fatship_packaging::Cpu;

    let shop = Shop::new();
    let packages = [Cpu::V1, Cpu::V2].map(|level| {
        shop.package("1.0.0", &[], |manifest| {
            manifest.name = format!("{}-{level}", manifest.name);
            manifest.policy.floors.cpu = Some(level);
            manifest.floors.cpu = Some(level);
        })
    });
    shop.publish(|draft| draft.release(&packages, false));
    for (flags, level) in [
        ("--gpu gfx1030", "x86-64-v2"),
        ("--platform linux-x86_64 --gpu gfx1030", "x86-64"),
        ("--glibc 2.28", "x86-64"),
        ("--glibc 2.28 --cpu x86-64-v3", "x86-64-v2"),
        ("--cpu x86-64", "x86-64"),
    ] {
        let pick = shop.json(&format!("pick --feed site --key fatship.pub --backend cpu {flags}"));
        assert_eq!(pick["package"], format!("linux-x86_64-cpu-a-{level}"), "{flags}");
    }
}
