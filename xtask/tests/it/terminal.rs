//! How the program behaves towards terminals, logs, pipes and shells.

use crate::harness::{Project, Run, SMALL};

#[test]
fn a_closed_pipe_causes_no_panic() {
    let project = Project::new(SMALL);
    let lines = [
        "plan",
        "plan --json",
        "schema",
        "completions zsh",
        "--help",
        "cache",
        "doctor",
        "init new",
        "plan --arch gfx0",
    ];
    for line in lines {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = project.fatship(&line.split(' ').collect::<Vec<_>>());
        let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(line.contains("gfx0").into()), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_colour_and_a_bar_unless_no_color_and_a_log_gets_neither() {
    let project = Project::new(SMALL);
    let clang = project.wrapped_clang("sleep 1");
    let on_terminal = |arch: &str, no_color: &str| {
        let line = format!(
            "'{}' build --arch {arch} --toolchain '{clang}'",
            env!("CARGO_BIN_EXE_fatship")
        );
        let mut script = project.command("script");
        script.args(["-qec", &line, "/dev/null"]).env("TERM", "xterm").env("NO_COLOR", no_color);
        if no_color.is_empty() {
            script.env_remove("NO_COLOR");
        }
        Run::from(script.output().unwrap()).ok().stdout
    };
    let has_colour = |text: &str| text.contains("32m") || text.contains("36m");
    let (coloured, plain) = (on_terminal("gfx1030", ""), on_terminal("gfx1031", "1"));
    assert!(has_colour(&coloured) && coloured.contains("] 0/1"), "{coloured}");
    assert!(!has_colour(&plain) && plain.contains("] 0/1"), "{plain}");

    let slow = project.wrapped_clang("sleep 11");
    let mut command = project.fatship(&["build", "--arch", "gfx1032", "--toolchain", &slow]);
    let log = Run::from(command.env_remove("NO_COLOR").output().unwrap()).ok();
    let log = log.says(&[" s, 0% done: core k/scale.hip gfx1032\n"]).stderr;
    assert!(!log.contains(['\x1b', '\r']), "{log:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_commands_and_flags() {
    let project = Project::new(SMALL);
    project.write("complete", project.run(&["completions", "Bash"]).ok().stdout);
    let complete = |words: &str| {
        let line = format!(
            "source ./complete; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _fatship fatship ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        Run::from(project.command("bash").args(["-c", &line]).output().unwrap()).ok().stdout
    };
    assert_eq!([complete("fatship bu"), complete("fatship build --ar")], ["build\n", "--arch\n"]);
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(project.run(&["completions", shell]).ok().stdout.contains("require-gpu"));
    }
}
