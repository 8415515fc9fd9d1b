//! Recognises the data files that libraries have for each arch: the kernels of rocBLAS and
//! hipBLASLt, and kpack archives.

use std::collections::BTreeSet;

use fatship_fatbin::KpackRef;
use fatship_gpu::{Arch, Catalog, Feature, Vendor};

use super::libraries::has_arch_data;
use crate::library_name::{file_name, is_called, short_name};

/// The archs that a path names, in folders or in its file: `…/gfx1200/x.dat`,
/// `…_gfx90a-xnack+.hsaco`.
pub fn archs_in(path: &str) -> impl Iterator<Item = Arch> {
    path.match_indices("gfx").filter_map(|(start, _)| leading_arch(&path[start..]))
}

/// The arch at the start of `text`, which starts with `gfx`.
fn leading_arch(text: &str) -> Option<Arch> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-').unwrap_or(text.len());
    let word = &text[..end];
    let name = match word.find("-generic") {
        Some(generic) => &word[..generic + "-generic".len()],
        None => {
            let name = word.split('-').next()?;
            // A family such as gfx110X is not an arch.
            if !name["gfx".len()..].bytes().all(|byte| byte.is_ascii_hexdigit()) {
                return None;
            }
            name
        }
    };
    with_settings(text, name.len()).parse().or_else(|_| name.parse()).ok()
}

/// The first `length` bytes of `text`, and any settings such as `:xnack-` that follow them.
fn with_settings(text: &str, mut length: usize) -> &str {
    for feature in Feature::ALL {
        let settings = [format!(":{feature}+"), format!(":{feature}-")];
        if let Some(found) = settings.iter().find(|setting| text[length..].starts_with(*setting)) {
            length += found.len();
        }
    }
    &text[..length]
}

/// The archs that a library's data files are for.
pub fn archs_with_data<'a>(paths: impl Iterator<Item = &'a str>) -> BTreeSet<Arch> {
    // The fallback files are the same for every arch, and are useless without the arch's own files.
    paths.filter(|path| !file_name(path).contains("fallback")).flat_map(archs_in).collect()
}

/// The library whose data folder a path is in: `rocblas` for `lib/rocblas/4.4.1/library/x.dat`.
pub fn owner(path: &str) -> Option<&str> {
    let mut parts = path.split('/');
    let library = parts.find(|part| has_arch_data(part))?;
    parts.any(|part| part == "library").then_some(library)
}

/// Whether a path is in the data folder of the library at `library`, which is beside it.
pub fn is_data_of(path: &str, library: &str) -> bool {
    let name = short_name(library);
    let folder = super::paths::join(super::paths::parent(library), &name).unwrap_or_default();
    owner(path) == Some(&name)
        && path.strip_prefix(&folder).is_some_and(|rest| rest.starts_with('/'))
}

/// The chips that these archs stand for. A generic target stands for all its members that are
/// known as devices: no library has data yet for one that only compilers know.
pub fn devices(archs: &[Arch], catalog: &Catalog) -> Vec<Arch> {
    let mut devices = Vec::new();
    for arch in archs {
        let known_devices = catalog.archs().iter().filter(|info| info.kind.is_some());
        let members = known_devices.filter(|info| info.generic == Some(arch.base()));
        match arch {
            _ if catalog.is_generic(arch) => devices.extend(members.map(|info| info.name.clone())),
            Arch::Amd(_) => devices.push(arch.clone()),
            Arch::Nvidia(_) => devices.push(arch.base()),
        }
    }
    devices.sort();
    devices.dedup();
    devices
}

/// Whether data that is named for `arch` serves the device.
pub fn serves(arch: &Arch, device: &Arch, catalog: &Catalog) -> bool {
    catalog.runs(&arch.clone().into(), &device.clone().into()).is_ok()
}

/// Whether a device needs data from a library, and none of the archs in `has` serves it.
pub fn is_unserved(device: &Arch, has: &BTreeSet<Arch>, catalog: &Catalog) -> bool {
    device.vendor() == Vendor::Amd && !has.iter().any(|arch| serves(arch, device, catalog))
}

/// The kpack archives that the runtime may try for a device, relative to the binary.
///
/// The runtime first asks for the archive with the card's own feature settings. If the device is
/// named without settings, the archive for any of them may be needed.
pub fn kpack_files(search_path: &str, device: &Arch, catalog: &Catalog) -> Vec<String> {
    let mut names = vec![device.base().to_string()];
    for feature in Feature::ALL {
        let set = |name: &String| [format!("{name}:{feature}+"), format!("{name}:{feature}-")];
        let with_feature: Vec<String> = names.iter().flat_map(set).collect();
        names.extend(with_feature);
    }
    names.retain(|name| name.parse().is_ok_and(|arch| serves(&arch, device, catalog)));
    let search_path = search_path.replace('\\', "/");
    names.iter().map(|name| search_path.replace(KpackRef::PLACEHOLDER, name)).collect()
}

/// Whether a file is a library's data, of which a package keeps only its own archs'.
pub fn is_arch_data(path: &str) -> bool {
    owner(path).is_some() || path.ends_with(".kpack")
}

/// Whether a path in a package is the library that the matrix calls `library`, or its data.
pub fn is_part_of(path: &str, library: &str) -> bool {
    is_called(path, library) || owner(path) == Some(&short_name(library))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generic_code_needs_no_data_for_a_chip_that_only_compilers_know() {
        let devices = devices(&[Arch::amd("gfx11-generic")], Catalog::builtin());
        assert!(devices.contains(&Arch::amd("gfx1153")));
        assert!(!devices.contains(&Arch::amd("gfx1154")));
    }
}
