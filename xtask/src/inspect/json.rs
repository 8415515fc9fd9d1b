//! The JSON document. It can list 100,000 images, so it borrows them and builds no tree.

use std::fmt::Write;

use fatship_fatbin::code_object::Kernel;
use fatship_fatbin::{Codec, Format, FoundImage, Role, UnitKind};
use fatship_gpu::{Arch, Catalog, Version};
use serde::Serialize;

use super::coverage::CodeCoverage;
use super::inspection::Inspection;
use super::scanned;
use super::verdict::Verdict;
use crate::term::printable::is_unsafe;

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
    errors: Vec<ReadError<'a>>,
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

/// An image that names no arch, such as SPIR-V.
#[derive(Serialize)]
struct Foreign<'a> {
    target: &'a str,
    format: Format,
    size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_macos: Option<&'a Version>,
    file: usize,
    unit: usize,
}

#[derive(Serialize)]
struct ReadError<'a> {
    message: String,
    help: &'a str,
    file: &'a str,
}

impl<'a> File<'a> {
    fn new(file: &'a scanned::File, inspection: &'a Inspection) -> Self {
        let units = file.scan.units.iter().map(|unit| Unit {
            kind: unit.kind,
            role: unit.role,
            offset: unit.offset,
            name: unit.name.as_deref(),
        });
        let marker = file.scan.kpack.as_ref();
        Self {
            path: &file.path,
            archs: file.scan.archs(),
            units: units.collect(),
            optional: inspection.optional.get(&file.path),
            kpack: marker
                .map(|marker| Kpack { name: &marker.name, search_paths: &marker.search_paths }),
        }
    }
}

impl<'a> Image<'a> {
    fn new(
        found: &'a FoundImage,
        file: usize,
        unit: usize,
        catalog: &Catalog,
        with_kernels: bool,
    ) -> Self {
        let lists_kernels = with_kernels && found.format == Format::CodeObject;
        Self {
            arch: &found.arch,
            format: found.format,
            size: found.size,
            file,
            unit,
            codec: found.codec,
            min_api: found.image(catalog).min_api,
            code_object_version: found.code_object_version,
            generic_version: found.generic_version,
            ccob_version: found.ccob_version,
            ptx_version: found.ptx_version.as_ref(),
            toolkit: found.toolkit.as_ref(),
            kernels: lists_kernels.then_some(&found.kernels),
        }
    }
}

pub fn render(
    inspection: &Inspection,
    code: &CodeCoverage,
    gpu: Option<&Verdict>,
    kernels: bool,
) -> serde_json::Result<String> {
    let mut images = Vec::new();
    let mut foreign = Vec::new();
    for (file_index, file) in inspection.files.iter().enumerate() {
        for (unit_index, unit) in file.scan.units.iter().enumerate() {
            for image in &unit.images {
                images.push(Image::new(image, file_index, unit_index, code.catalog, kernels));
            }
            for image in &unit.foreign {
                foreign.push(Foreign {
                    target: &image.target,
                    format: image.format,
                    size: image.size,
                    min_macos: image.min_macos.as_ref(),
                    file: file_index,
                    unit: unit_index,
                });
            }
        }
    }
    let mut cards = Vec::new();
    for (info, coverage) in code.chips() {
        if code.suffices(&info.name, &coverage) {
            cards.extend(info.card_names());
        }
    }
    let errors = inspection.damage.iter().map(|damage| ReadError {
        message: damage.message(),
        help: damage.error.help(),
        file: &damage.path,
    });
    let text = serde_json::to_string_pretty(&Document {
        schema: 1,
        path: &inspection.name,
        archs: &code.archs,
        partial: &code.partial,
        cards,
        gpu,
        files: inspection.files.iter().map(|file| File::new(file, inspection)).collect(),
        images,
        foreign,
        warnings: &inspection.warnings,
        errors: errors.collect(),
    })?;
    Ok(escape(text))
}

/// JSON escapes only the characters below the space, and terminals obey others too.
fn escape(json: String) -> String {
    if json.is_ascii() && !json.contains('\x7f') {
        return json;
    }
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_unsafe(c) {
            let _ = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}
