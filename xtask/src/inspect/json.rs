//! The JSON document. It can list 100,000 images, so it borrows them and builds no tree.

use std::fmt::Write;

use fatship_fatbin::code_object::Kernel;
use fatship_fatbin::{Codec, Format, Role, UnitKind};
use fatship_gpu::{Arch, Version};
use serde::Serialize;

use super::parts::Parts;
use super::printable::is_unsafe;
use super::survey::Survey;
use super::verdict::Verdict;

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    path: &'a str,
    archs: &'a [Arch],
    partial: &'a [Arch],
    cards: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gpu: Option<&'a Verdict>,
    files: Vec<File<'a>>,
    images: Vec<Image<'a>>,
    foreign: Vec<Foreign<'a>>,
    warnings: &'a [String],
    errors: Vec<Damage<'a>>,
}

#[derive(Serialize)]
struct File<'a> {
    path: &'a str,
    archs: Vec<Arch>,
    units: Vec<Unit<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    optional: Option<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kpack: Option<Kpack<'a>>,
}

#[derive(Serialize)]
struct Unit<'a> {
    kind: UnitKind,
    role: Role,
    offset: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
}

#[derive(Serialize)]
struct Kpack<'a> {
    name: &'a str,
    search_paths: &'a [String],
}

#[derive(Serialize)]
struct Image<'a> {
    arch: &'a Arch,
    format: Format,
    size: u64,
    /// Positions in `files` and in its `units`. A path here would be repeated for every image.
    file: usize,
    unit: usize,
    codec: Option<Codec>,
    min_api: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code_object_version: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    generic_version: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ccob_version: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ptx_version: Option<&'a Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    toolkit: Option<&'a Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kernels: Option<&'a [Kernel]>,
}

#[derive(Serialize)]
struct Foreign<'a> {
    target: &'a str,
    format: Format,
    size: u64,
    file: usize,
    unit: usize,
}

#[derive(Serialize)]
struct Damage<'a> {
    message: String,
    help: &'a str,
    file: &'a str,
}

pub fn render(
    survey: &Survey,
    parts: &Parts,
    gpu: Option<&Verdict>,
    kernels: bool,
) -> serde_json::Result<String> {
    let (mut files, mut images, mut foreign) = (Vec::new(), Vec::new(), Vec::new());
    for (file, super::scanned::File { path, scan }) in survey.files.iter().enumerate() {
        let mut units = Vec::new();
        for (unit, own) in scan.units.iter().enumerate() {
            let (kind, role, offset) = (own.kind, own.role, own.offset);
            units.push(Unit { kind, role, offset, name: own.name.as_deref() });
            images.extend(own.images.iter().map(|found| Image {
                arch: &found.arch,
                format: found.format,
                size: found.size,
                file,
                unit,
                codec: found.codec,
                min_api: found.image(parts.catalog).min_api,
                code_object_version: found.code_object_version,
                generic_version: found.generic_version,
                ccob_version: found.ccob_version,
                ptx_version: found.ptx_version.as_ref(),
                toolkit: found.toolkit.as_ref(),
                kernels: (kernels && found.format == Format::CodeObject).then_some(&found.kernels),
            }));
            foreign.extend(own.foreign.iter().map(|other| Foreign {
                target: &other.target,
                format: other.format,
                size: other.size,
                file,
                unit,
            }));
        }
        let kpack = scan.kpack.as_ref();
        let kpack =
            kpack.map(|marker| Kpack { name: &marker.name, search_paths: &marker.search_paths });
        files.push(File {
            path,
            archs: scan.archs(),
            units,
            optional: survey.optional.get(path),
            kpack,
        });
    }
    let covered = parts.chips().into_iter().filter(|(info, own)| parts.suffices(&info.name, own));
    let errors = survey.damage.iter().map(|damage| Damage {
        message: damage.message(),
        help: damage.error.help(),
        file: &damage.path,
    });
    let text = serde_json::to_string_pretty(&Document {
        schema: 1,
        path: &survey.name,
        archs: &parts.archs,
        partial: &parts.partial,
        cards: covered.flat_map(|(info, _)| info.card_names()).collect(),
        gpu,
        files,
        images,
        foreign,
        warnings: &survey.warnings,
        errors: errors.collect(),
    })?;
    Ok(escape(text))
}

/// JSON escapes only the characters below the space, and terminals obey others too.
fn escape(json: String) -> String {
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    json.chars().fold(String::with_capacity(json.len()), |mut safe, c| {
        if c != '\n' && is_unsafe(c) {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
        safe
    })
}
