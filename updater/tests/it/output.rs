//! What `fatship-update` lets through to a terminal, and what it does if it cannot write.

use std::fs::File;

use crate::shop::{INSTALL, PROGRAM, Shop};

const HOSTILE: &str = "a\x1b[2J\u{9b}\u{202e}\x7fz";

fn is_harmless(text: &str) -> bool {
    !text.contains("\x1b[2J") && !text.contains(['\u{9b}', '\u{202e}', '\x7f'])
}

#[test]
fn a_feed_or_an_argument_cannot_control_the_terminal_and_json_stays_faithful() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0").release_cpu("2.0.0").json(INSTALL);
    shop.publish(|draft| draft.withdraw("2.0.0", HOSTILE));
    for args in [INSTALL, "status --root root", "status --root root --json"] {
        let [stdout, stderr] = shop.run(args);
        assert!(stdout.contains("withdrawn") && is_harmless(&stdout) && is_harmless(&stderr));
    }
    assert_eq!(shop.json("status --root root")["previous"]["withdrawn"], HOSTILE);

    let usage = shop.command(PROGRAM).arg(HOSTILE).env("CLICOLOR_FORCE", "1").output().unwrap();
    assert_eq!(usage.status.code(), Some(2));
    assert!(is_harmless(&String::from_utf8(usage.stderr).unwrap()));
}

#[test]
fn a_withdrawals_reason_stays_on_its_line_and_shows_escapes() {
    let shop = Shop::new();
    shop.release_cpu("1.0.0").release_cpu("2.0.0").json(INSTALL);
    shop.publish(|draft| draft.withdraw("2.0.0", "slow\x1b\nerror: fake"));
    for args in [INSTALL, "status --root root"] {
        let [stdout, _] = shop.run(args);
        assert!(stdout.contains(r"withdrawn: slow\u{1b}\nerror: fake"), "{stdout}");
    }
}

#[test]
fn help_that_cannot_be_written_is_a_failure() {
    let shop = Shop::new();
    for flag in ["--help", "--version"] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let run = shop.command(PROGRAM).arg(flag).stdout(full).output();
        assert_eq!(run.unwrap().status.code(), Some(1), "{flag}");
    }
}
