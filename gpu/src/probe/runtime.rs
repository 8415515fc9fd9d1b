//! Finds a vendor's runtime, and asks it what it sees.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::api::{Api, Attribute, CallError, Status, VendorCalls};
use super::machine::DeviceCount;
use super::{
    CUDA_DRIVER_VARIABLE, HIP_RUNTIME_VARIABLE, PciAddress, Probe, Runtime, RuntimeDevice,
};
use crate::{Arch, Os, Vendor, Version};

pub(super) const HIP_INTEGRATED: Attribute = 16;
const CUDA_INTEGRATED: Attribute = 18;
const CUDA_MAJOR: Attribute = 75;
const CUDA_MINOR: Attribute = 76;

/// The calls that fill a `hipDeviceProp_t`, newest first, each with the offset of `gcnArchName`.
/// The export without a suffix keeps the old layout in every HIP version.
pub(super) const HIP_PROPERTIES: [(&str, usize); 2] =
    [("hipGetDevicePropertiesR0600", 1160), ("hipGetDeviceProperties", 396)];
pub(super) const HIP_PROPERTIES_BYTES: usize = 4096;

/// A file to try. A bare name is left to the system's search.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Candidate {
    pub file: PathBuf,
    pub bundled: bool,
}

/// Loads one candidate after another until one sees a device, and as many cards and devices as
/// `expected` has. Neither a bundled runtime nor the system's always matches the driver, and a
/// newer one may have dropped a card.
pub(super) fn search(
    probe: &Probe,
    vendor: Vendor,
    expected: DeviceCount,
    notes: &mut Vec<String>,
) -> Vec<Runtime> {
    let canonical = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut runtimes: Vec<Runtime> = Vec::new();
    for Candidate { file, bundled } in candidates(probe, vendor) {
        let api = match Api::load(vendor, &file) {
            Ok(api) => api,
            Err(error) => {
                // A bare name that is not found just means that this version is not installed.
                if file.is_absolute() {
                    notes.push(format!("cannot load {}: {error}", file.display()));
                }
                continue;
            }
        };
        let path = api.file().unwrap_or(file);
        if runtimes.iter().any(|tried| canonical(&tried.path) == canonical(&path)) {
            continue;
        }
        let (devices, error) = match devices(&api) {
            Ok(devices) => (devices, None),
            Err(error) => (Vec::new(), Some(error.to_string())),
        };
        let backend = vendor.backend();
        let runtime = Runtime { backend, path, version: version(&api), bundled, devices, error };
        let seen = runtime.device_count();
        runtimes.push(runtime);
        if seen.all > 0 && seen.cards >= expected.cards && seen.all >= expected.all {
            break;
        }
    }
    runtimes
}

pub(super) fn candidates(probe: &Probe, vendor: Vendor) -> Vec<Candidate> {
    let windows = probe.os == Os::Windows;
    let (variable, names): (_, &[&str]) = match (vendor, windows) {
        (Vendor::Amd, true) => {
            (HIP_RUNTIME_VARIABLE, &["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"])
        }
        (Vendor::Amd, false) => (
            HIP_RUNTIME_VARIABLE,
            &["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"],
        ),
        (Vendor::Nvidia, true) => (CUDA_DRIVER_VARIABLE, &["nvcuda.dll"]),
        (Vendor::Nvidia, false) => (CUDA_DRIVER_VARIABLE, &["libcuda.so.1"]),
    };
    let absolute = |path: PathBuf| std::path::absolute(&path).unwrap_or(path);
    if let Some(file) = probe.env.path(variable) {
        return vec![Candidate { file: absolute(file), bundled: false }];
    }
    let existing_in = |folders: Vec<PathBuf>, bundled: bool| {
        let mut found = Vec::new();
        for folder in folders {
            let files = names.iter().map(|name| folder.join(name));
            for file in files.filter(|file| file.is_file()) {
                found.push(Candidate { file: absolute(file), bundled });
            }
        }
        found
    };
    let by_name = names.iter().map(|name| Candidate { file: name.into(), bundled: false });
    if vendor == Vendor::Nvidia {
        // The CUDA driver comes with the kernel driver, so it is never bundled or in an SDK's
        // folder.
        return by_name.collect();
    }
    let bundle =
        probe.package.iter().map(|dir| if windows { dir.clone() } else { dir.join("lib") });
    // Once a bundled runtime is loaded, a search by name finds only that one. So the system's
    // runtimes are tried by full path first.
    let mut candidates = existing_in(bundle.collect(), true);
    candidates.extend(existing_in(hip_folders(probe), false));
    candidates.extend(by_name);
    candidates
}

/// The folders in which HIP's runtime may be installed, in the order of the search.
pub(super) fn hip_folders(probe: &Probe) -> Vec<PathBuf> {
    let under = |variable, folder| probe.env.path(variable).map(|root| root.join(folder));
    let mut folders = probe.library_path();
    if probe.os == Os::Windows {
        let first =
            [under("SYSTEMROOT", "System32"), under("HIP_PATH", "bin"), under("ROCM_PATH", "bin")];
        return first.into_iter().flatten().chain(folders).collect();
    }
    folders.extend([under("ROCM_PATH", "lib"), under("HIP_PATH", "lib")].into_iter().flatten());
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let usual = ["/opt/rocm/lib", "/opt/rocm/core/lib", &multiarch, "/usr/lib64", "/usr/lib"];
    folders.extend(usual.map(PathBuf::from));
    folders
}

fn version(api: &Api) -> Option<Version> {
    let mut number = 0;
    // SAFETY: the call writes one int.
    api.check(unsafe { (api.calls.version)(&mut number) }).ok()?;
    let number = u32::try_from(number).ok().filter(|&number| number > 0)?;
    Some(match api.vendor {
        VendorCalls::Hip(_) => {
            Version::new(&[number / 10_000_000, number / 100_000 % 100, number % 100_000])
        }
        VendorCalls::Cuda(_) => Version::new(&[number / 1000, number % 1000 / 10]),
    })
}

fn devices(api: &Api) -> Result<Vec<RuntimeDevice>, CallError> {
    if let VendorCalls::Cuda(cuda) = api.vendor {
        // SAFETY: the call takes flags, which must be 0. HIP starts itself.
        api.check(unsafe { (cuda.init)(0) })?;
    }
    let mut count = 0;
    // SAFETY: the call writes one int.
    api.check(unsafe { (api.calls.device_count)(&mut count) })?;
    (0..count).map(|ordinal| device(api, ordinal)).collect()
}

fn device(api: &Api, ordinal: c_int) -> Result<RuntimeDevice, CallError> {
    let mut handle = 0;
    // SAFETY: the call writes one int.
    api.check(unsafe { (api.calls.device)(&mut handle, ordinal) })?;
    let attribute = |which| {
        let mut value = 0;
        // SAFETY: the call writes one int.
        api.check(unsafe { (api.calls.attribute)(&mut value, which, handle) }).ok()?;
        u16::try_from(value).ok()
    };
    let text = |call: unsafe extern "C" fn(*mut c_char, c_int, c_int) -> Status| {
        let mut buffer = [0u8; 257];
        // SAFETY: the call writes no more than the length it is given. If it fails, the text is
        // empty.
        unsafe { call(buffer.as_mut_ptr().cast(), 256, handle) };
        c_text(&buffer)
    };
    let (arch, integrated) = match api.vendor {
        VendorCalls::Hip(_) => (hip_arch(api, ordinal), attribute(HIP_INTEGRATED)),
        VendorCalls::Cuda(_) => {
            let capability = attribute(CUDA_MAJOR).zip(attribute(CUDA_MINOR));
            let sm =
                capability.and_then(|(major, minor)| major.checked_mul(10)?.checked_add(minor));
            (sm.map(Arch::sm), attribute(CUDA_INTEGRATED))
        }
    };
    Ok(RuntimeDevice {
        name: text(api.calls.device_name),
        arch,
        integrated: integrated == Some(1),
        pci_address: PciAddress::parse(&text(api.calls.device_bus)),
    })
}

fn hip_arch(api: &Api, ordinal: c_int) -> Option<Arch> {
    #[repr(align(16))]
    struct Properties([u8; HIP_PROPERTIES_BYTES]);
    type Fill = unsafe extern "C" fn(*mut c_void, c_int) -> Status;

    let (fill, offset) = HIP_PROPERTIES.iter().find_map(|&(name, offset)| {
        // SAFETY: both names take a pointer to their struct and a device number.
        Some((*unsafe { api.library.get::<Fill>(name.as_bytes()) }.ok()?, offset))
    })?;
    let mut properties = Properties([0; HIP_PROPERTIES_BYTES]);
    // SAFETY: the buffer is larger than either struct, and as well aligned.
    api.check(unsafe { fill(properties.0.as_mut_ptr().cast(), ordinal) }).ok()?;
    let name = c_text(&properties.0[offset..]);
    // If the name has a feature that this code does not know, the processor alone is still useful.
    name.parse().ok().or_else(|| name.split(':').next()?.parse().ok())
}

pub(super) fn c_text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().trim().to_owned()
}
