//! Finding a report in a stranger's text, and judging whether it can be evidence.

use fatship_gpu::{Arch, Catalog};
use serde::Deserialize;
use serde_json::Value;

use super::Report;
use crate::{Error, Result};

impl Report {
    /// Reads its JSON, or the body of an issue that holds it. Messages call the text `name`.
    pub fn read(name: &str, text: &str) -> Result<Self> {
        let value = json_in(name, text)?;
        match value["schema"].as_u64() {
            Some(schema) if schema > Self::SCHEMA.into() => {
                let problem =
                    format!("{name} has schema {schema}, which is newer than this program");
                return Err(Error::refused(problem, "update it"));
            }
            Some(_) if value["package"].is_object() => {}
            _ => return Err(Error::refused(format!("{name} is JSON, but no report"), FIX)),
        }
        check_size(&value, "")
            .map_err(|problem| Error::refused(format!("in {name}, {problem}"), FIX))?;
        serde_path_to_error::deserialize(&value).map_err(|error| {
            let problem: String = error.to_string().escape_debug().take(300).collect();
            Error::refused(format!("{name} cannot be read: {problem}"), FIX)
        })
    }

    /// The arch that it is evidence for, good or bad; or why it is for none.
    pub fn speaks_for(&self, catalog: &Catalog) -> Result<Arch> {
        let refuse = |problem: String, fix: &str| Err(Error::refused(problem, fix));
        let (Some(gpu), Some(vendor)) = (&self.gpu, self.package.backend.vendor()) else {
            return refuse(
                "this run was on the CPU, which shows nothing about any card".into(),
                "run `report` on a PC that has the card",
            );
        };
        let Some(arch) = self
            .arch()
            .filter(|arch| arch.vendor() == vendor && !arch.is_ptx() && !catalog.is_generic(arch))
        else {
            return refuse(
                format!("the report names no chip that {} code runs on", self.package.backend),
                "update the card's driver, and run `report` again",
            );
        };
        if let Some(posing) = &gpu.override_arch {
            return refuse(
                format!(
                    "this {arch} card ran as {posing} under HSA_OVERRIDE_GFX_VERSION, which is evidence for neither arch"
                ),
                &format!("unset that variable, and report on a build for {arch}"),
            );
        }
        if let Some(id) = &gpu.pci_id {
            let number = |hex| u16::from_str_radix(hex, 16).ok();
            let Some((maker, device)) =
                id.split_once(':').and_then(|(maker, device)| number(maker).zip(number(device)))
            else {
                return refuse("the card's PCI id is not of the form 1002:73FF".into(), FIX);
            };
            let real =
                catalog.by_pci(vendor, device).map(|info| &info.name).filter(|real| **real != arch);
            if maker != vendor.pci_id() || real.is_some() {
                let real = real
                    .filter(|_| maker == vendor.pci_id())
                    .map_or("another maker's".into(), |real| format!("a {real}"));
                return refuse(
                    format!("the PCI id {maker:04X}:{device:04X} is {real} card, not a {arch}"),
                    "remove any override of the arch, and run `report` again",
                );
            }
        }
        if self.code.digest().is_none() {
            return refuse(
                format!("the package has no code for {arch}, so none of it ran"),
                &format!("report on a build for {arch}"),
            );
        }
        if self.passed && self.kernels.iter().any(|check| !check.passed) {
            return refuse(
                "the report says that it passed, and lists a kernel that failed".into(),
                FIX,
            );
        }
        Ok(arch)
    }
}

const FIX: &str = "give report.json as `report` wrote it, whole and unedited";

/// The JSON at the start of the text, or in the form's field `Report`.
fn json_in(name: &str, text: &str) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    let mut offset = 0;
    let heading = text.split_inclusive('\n').find_map(|line| {
        offset += line.len();
        line.trim().eq_ignore_ascii_case("### Report").then_some(offset)
    });
    let from = heading.filter(|_| !text.trim_start().starts_with('{')).unwrap_or(0);
    let start = text[from..].find('{').map(|brace| from + brace);
    // An empty field must not be filled from the next one.
    let Some(start) =
        start.filter(|start| heading.is_none() || !text[from..*start].contains("\n### "))
    else {
        return Err(Error::refused(
            format!("{name} holds no report"),
            "paste the content of report.json into the field Report; an attached file is not fetched",
        ));
    };
    // Blank lines in place of what comes before keep an error's line number true.
    let json = "\n".repeat(text[..start].matches('\n').count()) + &text[start..];
    Value::deserialize(&mut serde_json::Deserializer::from_str(&json))
        .map_err(|error| Error::refused(format!("the JSON in {name} is damaged: {error}"), FIX))
}

fn check_size(value: &Value, member: &str) -> std::result::Result<(), String> {
    let over = |limit, what| {
        Err(format!(
            "`{}` has over {limit} {what}",
            member.escape_debug().take(60).collect::<String>()
        ))
    };
    match value {
        Value::String(text) if text.chars().count() > Report::MAX_TEXT => {
            over(Report::MAX_TEXT, "characters")
        }
        Value::Array(items) if items.len() > Report::MAX_ITEMS => over(Report::MAX_ITEMS, "items"),
        Value::Object(members) if members.len() > Report::MAX_ITEMS => {
            over(Report::MAX_ITEMS, "members")
        }
        Value::Object(members) if members.keys().any(|key| key.len() > Report::MAX_TEXT) => {
            over(Report::MAX_TEXT, "characters in a name")
        }
        Value::Array(items) => items.iter().try_for_each(|item| check_size(item, member)),
        Value::Object(members) => members.iter().try_for_each(|(key, item)| check_size(item, key)),
        _ => Ok(()),
    }
}
