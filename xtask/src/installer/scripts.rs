//! Writes `install.sh` and `install.ps1` for a feed, and the lines that users type to run them.

use fatship_feed_gen::{Feed, Installer, UpdaterFile, channel, is_web};
use fatship_gpu::{Os, Platform, join};
use serde::Serialize;

use crate::term;

/// The line of each template that the feed's values replace.
const PLACEHOLDER: &str = "# VALUES";

/// What a user types. A system that has no updater has no line.
#[derive(Serialize)]
pub struct Lines {
    command: String,
    pub shell: Option<String>,
    pub powershell: Option<String>,
}

pub fn lines(feed: &Feed) -> Option<Lines> {
    let installer = feed.installer.as_ref()?;
    let has_unix = updaters(installer).any(|(platform, _)| platform.os() != Os::Windows);
    let has_windows = updaters(installer).any(|(platform, _)| platform.os() == Os::Windows);
    let address = |script: &str| format!("{}/{script}", installer.url);
    let word = |script: &str, quote: fn(&str) -> String| {
        let address = address(script);
        let is_plain = address.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:%+".contains(c));
        if is_plain { address } else { quote(&address) }
    };
    Some(Lines {
        command: installer.command.clone(),
        shell: has_unix.then(|| format!("curl -fsSL {} | sh", word(Installer::SHELL_SCRIPT, sh))),
        powershell: has_windows
            .then(|| format!("irm {} | iex", word(Installer::POWERSHELL_SCRIPT, powershell))),
    })
}

/// Each script's name and text.
pub fn render(feed: &Feed, installer: &Installer) -> [(&'static str, String); 2] {
    let shell = include_str!("../../templates/installer/install.sh");
    let windows = include_str!("../../templates/installer/install.ps1");
    // A checkout on Windows may have changed the ends of the lines.
    let fill = |template: &str, values: String| {
        template.replace('\r', "").replacen(PLACEHOLDER, &values, 1)
    };
    [
        (Installer::SHELL_SCRIPT, fill(shell, shell_values(feed, installer))),
        (Installer::POWERSHELL_SCRIPT, fill(windows, powershell_values(feed, installer))),
    ]
}

fn shell_values(feed: &Feed, installer: &Installer) -> String {
    let mut cases = String::new();
    for (platform, updater) in
        updaters(installer).filter(|(platform, _)| platform.os() != Os::Windows)
    {
        cases += &format!(
            "    {platform})\n        address={}\n        sha256={}\n        size={}\n        size_in_words={}\n        ;;\n",
            sh(&address_of(installer, updater)),
            updater.sha256,
            updater.size,
            sh(&term::size(updater.size)),
        );
    }
    let arguments: Vec<String> =
        setup_arguments(feed, installer).iter().map(|argument| sh(argument)).collect();
    format!(
        "product={}\nother_systems={}\naddress='' sha256='' size='' size_in_words=''\n\n\
         choose_updater() {{\n    case $1 in\n{cases}    *) return 1 ;;\n    esac\n}}\n\n\
         setup() {{\n    \"$updater\" {} \"$@\"\n}}",
        sh(&feed.product),
        sh(&other_systems(installer)),
        arguments.join(" "),
    )
}

fn powershell_values(feed: &Feed, installer: &Installer) -> String {
    let updater = installer.updater(Platform::WindowsX86_64);
    let texts = [
        ("product", feed.product.clone()),
        ("command", installer.command.clone()),
        ("otherSystems", other_systems(installer)),
        ("address", join(updater.map(|updater| address_of(installer, updater)))),
        ("sha256", join(updater.map(|updater| updater.sha256))),
        ("sizeInWords", join(updater.map(|updater| term::size(updater.size)))),
    ];
    let mut lines: Vec<String> = texts
        .iter()
        .map(|(name, text)| format!("[string] ${name} = {}", powershell(text)))
        .collect();
    let arguments =
        join(setup_arguments(feed, installer).iter().map(|argument| powershell(argument)));
    lines.push(format!("[string[]] $setup = {arguments}"));
    lines.join("\n    ")
}

fn updaters(installer: &Installer) -> impl Iterator<Item = (Platform, &UpdaterFile)> {
    Platform::ALL.iter().filter_map(|&platform| Some((platform, installer.updater(platform)?)))
}

fn other_systems(installer: &Installer) -> String {
    format!("it has one for {}", join(updaters(installer).map(|(platform, _)| platform)))
}

fn address_of(installer: &Installer, updater: &UpdaterFile) -> String {
    if is_web(&updater.url) {
        updater.url.clone()
    } else {
        format!("{}/{}", installer.url, updater.url)
    }
}

/// With `=`, a value that starts with a hyphen is no option.
fn setup_arguments(feed: &Feed, installer: &Installer) -> Vec<String> {
    // From the top of the place, the command can later change to another channel.
    let top = channel::top_address(&installer.url, &feed.channel);
    let mut arguments = vec![
        "setup".to_owned(),
        format!("--command={}", installer.command),
        format!("--feed={}", top.as_ref().unwrap_or(&installer.url)),
        format!("--channel={}", feed.channel),
    ];
    arguments.extend(feed.keys.trusted.iter().map(|key| format!("--key={key}")));
    arguments
}

/// Text as one word of a shell.
fn sh(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Text as one string of PowerShell. It is written in ASCII, since Windows PowerShell guesses a
/// script's encoding, and takes typographic quotes for plain ones.
fn powershell(text: &str) -> String {
    let mut quoted = String::from("'");
    let mut is_joined = false;
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(b'\'') => quoted += "''",
            Ok(byte @ b' '..=b'~') => quoted.push(byte.into()),
            _ => {
                quoted += &format!("' + [char]{unit} + '");
                is_joined = true;
            }
        }
    }
    if is_joined { format!("({quoted}')") } else { quoted + "'" }
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    use serde_json::json;

    use super::*;

    const NAME: &str = "it's \"a\" $(echo ran) `b` \\ \u{2019}; é\n# VALUES";

    /// The scripts of a product with that name. They have no updater, so all they do is say so.
    fn scripts() -> [String; 2] {
        let installer = Installer::new("demo", "http://localhost");
        let feed = json!({
            "schema": 1, "product": NAME, "channel": NAME, "sequence": 1, "packages": [],
            "generated_at": "2026-01-01T00:00:00Z", "expires_at": "2026-01-01T00:00:00Z",
            "keys": { "trusted": [], "retired": [], "changed_in": [] },
        });
        render(&serde_json::from_value(feed).unwrap(), &installer).map(|(_, text)| text)
    }

    #[test]
    fn a_products_name_stays_text_in_a_shell() {
        let output = Command::new("sh").args(["-c", &scripts()[0]]).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.starts_with(&format!("error: {NAME} has no installer")), "{message}");
    }

    #[test]
    #[ignore = "needs PowerShell"]
    fn a_products_name_stays_text_in_powershell() {
        let mut pwsh = Command::new(std::env::var_os("FATSHIP_TEST_PWSH").expect("see .ci/run"));
        pwsh.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        pwsh.env("SCRIPT", &scripts()[1]).args(["-NoProfile", "-Command"]);
        let output = pwsh.arg("try { iex $env:SCRIPT } catch { [Console]::Write($_) }").output();
        let message = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(message.starts_with(&format!("{NAME} has no installer")), "{message}");
    }
}
