//! Joins a source's objects into its fatbin, and reads back what the fatbin really holds.

use anyhow::{Context as _, Result};
use fatship_fatbin::{Codec, FoundImage, Region, bundle, code_object, cuda};
use fatship_gpu::{Arch, Catalog, Image, Os, join};
use fatship_packaging::Digest;

use super::context::Context;
use super::objects::Objects;
use super::sources;
use crate::cache;
use crate::matrix::ToolchainKind;
use crate::plan::Decision;
use crate::term::Problem;
use crate::toolchain::Compiler;
use crate::util::process::Tool;

/// One source's device code for all its archs, as one file.
pub struct Fatbin {
    /// Its place in the package.
    pub path: String,
    pub bytes: Vec<u8>,
    pub images: Vec<Image>,
}

/// The fatbin of one source of a component, for a package on `os`.
pub fn make(
    context: &Context,
    objects: &Objects,
    decision: &Decision,
    source: &str,
    os: Os,
) -> Result<Fatbin> {
    let catalog = &context.matrix.catalog;
    let compiler = context.compiler(decision);
    let parts: Vec<(&Arch, &[u8])> =
        decision.archs.iter().map(|arch| (arch, objects.code(decision, source, arch))).collect();
    let (extension, bytes, found) = if compiler.kind == ToolchainKind::Cuda {
        let key = joined_key(objects, decision, source, &parts);
        let bytes = objects.deriver.store.disk.memo(key, || fatbinary(compiler, &parts))?;
        let found = cuda::read((&bytes).into())?.0;
        ("fatbin", bytes, found)
    } else {
        let bytes = bundle::write(&parts)
            .map_err(|error| Problem::new(error.to_string()).help("split the variant"))?;
        let found = read_bundle(context, decision, source, &bytes)?;
        ("hipfb", bytes, found)
    };

    let mut images: Vec<Image> =
        found.iter().map(|found| image(catalog, compiler, found, os)).collect();
    images.sort();
    if !images.iter().map(|image| &image.arch).eq(&decision.archs) {
        let has = join(images.iter().map(|image| &image.arch));
        let planned = join(&decision.archs);
        let message = format!(
            "the fatbin of {source} in component `{}` holds {has}, and the plan says {planned}",
            decision.name
        );
        return Err(Problem::new(message)
            .help("check the flags, and any wrapper around the compiler")
            .into());
    }
    Ok(Fatbin {
        path: format!("kernels/{}/{}.{extension}", decision.name, sources::stem(source)),
        bytes,
        images,
    })
}

/// The cache key of a CUDA fatbin. The units' keys already cover the toolkit's `fatbinary`.
fn joined_key(
    objects: &Objects,
    decision: &Decision,
    source: &str,
    parts: &[(&Arch, &[u8])],
) -> Digest {
    let mut hashes = Vec::new();
    for (arch, code) in parts {
        hashes.extend(objects.key(decision, source, arch).0);
        hashes.extend(Digest::of(code).0);
    }
    Digest::of(&hashes)
}

/// The images in an AMD bundle. It fails if an arch could not launch one of the kernels.
fn read_bundle(
    context: &Context,
    decision: &Decision,
    source: &str,
    bytes: &Vec<u8>,
) -> Result<Vec<FoundImage>> {
    let catalog = &context.matrix.catalog;
    let (entries, _) = bundle::read(bytes.into())?;
    let mut images = Vec::new();
    for entry in &entries {
        images.push(code_object::read(entry.payload, catalog)?);
    }
    let mut problems = Vec::new();
    for (entry, image) in entries.iter().zip(&images) {
        problems.extend(check_kernels(catalog, decision, source, &image.arch, entry.payload)?);
    }
    context.matrix.check(problems)?;
    Ok(images)
}

/// Describes an image for the manifest, with the oldest runtime and driver that can load it.
fn image(catalog: &Catalog, compiler: &Compiler, found: &FoundImage, os: Os) -> Image {
    let mut image = Image::new(found.arch.clone(), catalog.hip_floor(&found.arch));
    image.generic_version = found.generic_version;
    if let Arch::Nvidia(_) = found.arch {
        let floor =
            catalog.cuda_floor(&found.arch, &compiler.version, found.codec == Some(Codec::Zstd));
        image.min_driver = catalog.driver_for(&floor, os).cloned();
        image.min_api = Some(floor);
    }
    image
}

/// Kernels that the arch could not launch as the component expects.
fn check_kernels(
    catalog: &Catalog,
    decision: &Decision,
    source: &str,
    arch: &Arch,
    code: Region,
) -> Result<Vec<Problem>> {
    let Some(info) = catalog.info(arch) else { return Ok(Vec::new()) };
    let wave = decision.component.wave.unwrap_or(info.wave);
    let mut problems = Vec::new();
    for kernel in code_object::kernels(code)? {
        let what = format!("kernel `{}` in {source} of component `{}`", kernel.name, decision.name);
        if kernel.lds > u64::from(info.lds) {
            let problem = Problem::new(format!(
                "{what} needs {} bytes of LDS, and {arch} has {}",
                kernel.lds, info.lds
            ));
            problems
                .push(problem.help("size its arrays by FATSHIP_LDS_BYTES, or exclude the arch"));
        }
        if kernel.wave != wave {
            let problem = Problem::new(format!(
                "{what} has wave size {} on {arch}, where {wave} is expected",
                kernel.wave
            ));
            problems.push(problem.help("set the wave size with the component's `wave`, not a flag, and limit its archs with `needs`"));
        }
    }
    Ok(problems)
}

/// Joins CUDA objects with the toolkit's own program.
fn fatbinary(nvcc: &Compiler, parts: &[(&Arch, &[u8])]) -> Result<Vec<u8>> {
    // Its options are split at commas, so the files get plain names in a folder of their own.
    let scratch = cache::scratch()?;
    let program = nvcc.part("fatbinary").context("the CUDA toolkit has no fatbinary")?;
    let mut tool =
        Tool::new(program).dir(scratch.path()).args(["-64", "--create=joined", "--compress-all"]);
    for (arch, code) in parts {
        let name = arch.to_string();
        let kind = if arch.is_ptx() { "ptx" } else { "elf" };
        fs_err::write(scratch.path().join(&name), code)?;
        let number = name.split_once('_').map_or("", |(_, number)| number);
        tool = tool.arg(format!("--image3=kind={kind},sm={number},file={name}"));
    }
    tool.read()?;
    Ok(fs_err::read(scratch.path().join("joined"))?)
}
