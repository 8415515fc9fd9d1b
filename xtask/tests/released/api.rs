//! Written by `.ci/api --write`. Each `const _` uses one public item of the released libraries.
#![allow(warnings)]

/// `type_of(field).is::<T>()` compiles only for exactly that type, with no coercion.
fn type_of<T: ?Sized>(_: &T) -> Type<T> { Type(std::marker::PhantomData) }
struct Type<T: ?Sized>(std::marker::PhantomData<T>);
impl<T: ?Sized> Type<T> { fn is<U: Same<T> + ?Sized>(self) {} }
trait Same<T: ?Sized> {}
impl<T: ?Sized> Same<T> for T {}

const _: () = { fn f(v: &fatship_gpu::AmdArch) { match v {
    fatship_gpu::AmdArch { processor: _processor, sramecc: _sramecc, xnack: _xnack } => { type_of(_processor).is::<String>(); type_of(_sramecc).is::<Option<bool>>(); type_of(_xnack).is::<Option<bool>>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::Arch) { match v {
    fatship_gpu::Arch::Amd(_0) => { type_of(_0).is::<fatship_gpu::AmdArch>(); }
    fatship_gpu::Arch::Nvidia(_0) => { type_of(_0).is::<fatship_gpu::NvidiaArch>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::ArchError) { match v {
    fatship_gpu::ArchError { text: _text, reason: _reason } => { type_of(_text).is::<String>(); type_of(_reason).is::<&'static str>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::ArchInfo) { match v {
    fatship_gpu::ArchInfo { name: _name, family: _family, kind: _kind, tegra: _tegra, mach: _mach, wave: _wave, lds: _lds, matrix: _matrix, fp8: _fp8, features: _features, generic: _generic, generic_version: _generic_version, suffixes: _suffixes, since: _since, until: _until, therock: _therock, pci: _pci, cards: _cards, .. } => { type_of(_name).is::<fatship_gpu::Arch>(); type_of(_family).is::<String>(); type_of(_kind).is::<Option<fatship_gpu::Kind>>(); type_of(_tegra).is::<bool>(); type_of(_mach).is::<Option<u8>>(); type_of(_wave).is::<u32>(); type_of(_lds).is::<u32>(); type_of(_matrix).is::<Option<fatship_gpu::Capability>>(); type_of(_fp8).is::<Option<fatship_gpu::Fp8>>(); type_of(_features).is::<Vec<fatship_gpu::Feature>>(); type_of(_generic).is::<Option<fatship_gpu::Arch>>(); type_of(_generic_version).is::<Option<u8>>(); type_of(_suffixes).is::<std::collections::BTreeMap<String, fatship_gpu::Version>>(); type_of(_since).is::<fatship_gpu::Version>(); type_of(_until).is::<Option<fatship_gpu::Version>>(); type_of(_therock).is::<Vec<String>>(); type_of(_pci).is::<Vec<fatship_gpu::PciRange>>(); type_of(_cards).is::<std::collections::BTreeMap<String, Vec<String>>>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::Backend) { match v {
    fatship_gpu::Backend::Hip => {}
    fatship_gpu::Backend::Cuda => {}
    fatship_gpu::Backend::Sycl => {}
    fatship_gpu::Backend::Metal => {}
    fatship_gpu::Backend::Vulkan => {}
    fatship_gpu::Backend::Cpu => {}
} } };
const _: () = { fn f(v: &fatship_gpu::Capability) { match v {
    fatship_gpu::Capability::WmmaGfx11 => {}
    fatship_gpu::Capability::WmmaGfx12 => {}
    fatship_gpu::Capability::WmmaGfx1250 => {}
    fatship_gpu::Capability::Mfma => {}
    fatship_gpu::Capability::MmaSm80 => {}
    fatship_gpu::Capability::Fp8 => {}
    fatship_gpu::Capability::Fp8Fnuz => {}
    fatship_gpu::Capability::Fp8Ocp => {}
    fatship_gpu::Capability::Wave32 => {}
    fatship_gpu::Capability::Wave64 => {}
    fatship_gpu::Capability::Hip => {}
    fatship_gpu::Capability::Cuda => {}
} } };
const _: () = { fn f<'a>(v: &fatship_gpu::Card<'a>) { match v {
    fatship_gpu::Card { name: _name, series: _series, arch: _arch } => { type_of(_name).is::<&'a str>(); type_of(_series).is::<&'a str>(); type_of(_arch).is::<&'a fatship_gpu::Arch>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::Catalog) { match v {
    fatship_gpu::Catalog { .. } => { }
} } };
const _: () = { fn f(v: &fatship_gpu::Entry) { match v {
    fatship_gpu::Entry { span: _span, meaning: _meaning } => { type_of(_span).is::<std::ops::Range<usize>>(); type_of(_meaning).is::<fatship_gpu::Meaning>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::Feature) { match v {
    fatship_gpu::Feature::Sramecc => {}
    fatship_gpu::Feature::Xnack => {}
} } };
const _: () = { fn f(v: &fatship_gpu::Fit) { match v {
    fatship_gpu::Fit::Exact => {}
    fatship_gpu::Fit::Compatible => {}
    fatship_gpu::Fit::Generic => {}
    fatship_gpu::Fit::Ptx => {}
} } };
const _: () = { fn f(v: &fatship_gpu::Fp8) { match v {
    fatship_gpu::Fp8::Fnuz => {}
    fatship_gpu::Fp8::Ocp => {}
} } };
const _: () = { fn f(v: &fatship_gpu::Image) { match v {
    fatship_gpu::Image { arch: _arch, min_api: _min_api, min_driver: _min_driver, generic_version: _generic_version, .. } => { type_of(_arch).is::<fatship_gpu::Arch>(); type_of(_min_api).is::<Option<fatship_gpu::Version>>(); type_of(_min_driver).is::<Option<fatship_gpu::Version>>(); type_of(_generic_version).is::<Option<u8>>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::Kind) { match v {
    fatship_gpu::Kind::Discrete => {}
    fatship_gpu::Kind::Integrated => {}
    fatship_gpu::Kind::Datacenter => {}
    fatship_gpu::Kind::Generic => {}
} } };
const _: () = { fn f(v: &fatship_gpu::Meaning) { match v {
    fatship_gpu::Meaning::Archs(_0) => { type_of(_0).is::<Vec<fatship_gpu::Arch>>(); }
    fatship_gpu::Meaning::Native => {}
    fatship_gpu::Meaning::All { majors_only: _majors_only } => { type_of(_majors_only).is::<bool>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::Mismatch) { match v {
    fatship_gpu::Mismatch::Arch { image: _image, device: _device } => { type_of(_image).is::<fatship_gpu::Arch>(); type_of(_device).is::<fatship_gpu::Arch>(); }
    fatship_gpu::Mismatch::Feature { image: _image, device: _device, feature: _feature } => { type_of(_image).is::<fatship_gpu::Arch>(); type_of(_device).is::<fatship_gpu::Arch>(); type_of(_feature).is::<fatship_gpu::Feature>(); }
    fatship_gpu::Mismatch::GenericVersion { image: _image, device: _device, has: _has, needs: _needs } => { type_of(_image).is::<fatship_gpu::Arch>(); type_of(_device).is::<fatship_gpu::Arch>(); type_of(_has).is::<u8>(); type_of(_needs).is::<u8>(); }
    fatship_gpu::Mismatch::Driver { image: _image, needs: _needs, has: _has } => { type_of(_image).is::<fatship_gpu::Arch>(); type_of(_needs).is::<fatship_gpu::Version>(); type_of(_has).is::<fatship_gpu::Version>(); }
    _ => {}
} } };
const _: () = { fn f(v: &fatship_gpu::NvidiaArch) { match v {
    fatship_gpu::NvidiaArch { ptx: _ptx, sm: _sm, suffix: _suffix } => { type_of(_ptx).is::<bool>(); type_of(_sm).is::<u16>(); type_of(_suffix).is::<fatship_gpu::Suffix>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::Os) { match v {
    fatship_gpu::Os::Linux => {}
    fatship_gpu::Os::Windows => {}
    fatship_gpu::Os::Macos => {}
} } };
const _: () = { fn f(v: &fatship_gpu::PciRange) { match v {
    fatship_gpu::PciRange { first: _first, last: _last } => { type_of(_first).is::<u16>(); type_of(_last).is::<u16>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::Platform) { match v {
    fatship_gpu::Platform::LinuxX86_64 => {}
    fatship_gpu::Platform::LinuxAarch64 => {}
    fatship_gpu::Platform::WindowsX86_64 => {}
    fatship_gpu::Platform::MacosArm64 => {}
} } };
const _: () = { fn f(v: &fatship_gpu::SpellingError) { match v {
    fatship_gpu::SpellingError { span: _span, problem: _problem, help: _help } => { type_of(_span).is::<std::ops::Range<usize>>(); type_of(_problem).is::<String>(); type_of(_help).is::<String>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::Suffix) { match v {
    fatship_gpu::Suffix::None => {}
    fatship_gpu::Suffix::Exact => {}
    fatship_gpu::Suffix::Family => {}
} } };
const _: () = { fn f(v: &fatship_gpu::Target) { match v {
    fatship_gpu::Target { arch: _arch, api: _api } => { type_of(_arch).is::<fatship_gpu::Arch>(); type_of(_api).is::<Option<fatship_gpu::Version>>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::UnknownName) { match v {
    fatship_gpu::UnknownName { what: _what, word: _word, choices: _choices } => { type_of(_what).is::<&'static str>(); type_of(_word).is::<String>(); type_of(_choices).is::<&'static [&'static str]>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::Vendor) { match v {
    fatship_gpu::Vendor::Amd => {}
    fatship_gpu::Vendor::Nvidia => {}
} } };
const _: () = { fn f(v: &fatship_gpu::Version) { match v {
    fatship_gpu::Version { .. } => { }
} } };
const _: () = { fn f(v: &fatship_gpu::VersionError) { match v {
    fatship_gpu::VersionError(_0) => { type_of(_0).is::<String>(); }
} } };
const _: () = { use fatship_gpu::device as _; };
const _: () = { #[derive(Clone, Copy)] struct Own; impl fatship_gpu::device::Argument for Own { fn value(self: &Self) -> *const std::ffi::c_void { loop {} } } };
const _: () = { fn f<'this>(a0: &'this dyn fatship_gpu::device::Argument) -> *const std::ffi::c_void { fatship_gpu::device::Argument::value(a0) } };
const _: () = { fn f<T>(v: &fatship_gpu::device::Buffer<T>) { match v {
    fatship_gpu::device::Buffer { .. } => { }
} } };
const _: () = { fn f(v: &fatship_gpu::device::Device) { match v {
    fatship_gpu::device::Device { .. } => { }
} } };
const _: () = { #[derive(Clone, Copy)] struct Own; unsafe impl fatship_gpu::device::Element for Own {  } };
const _: () = { fn f(v: &fatship_gpu::device::Error) { match v {
    fatship_gpu::device::Error::Unseen(_0) => { type_of(_0).is::<fatship_gpu::probe::Diagnosis>(); }
    fatship_gpu::device::Error::Runtime { path: _path, source: _source } => { type_of(_path).is::<std::path::PathBuf>(); type_of(_source).is::<fatship_gpu::probe::api::LoadError>(); }
    fatship_gpu::device::Error::Read { path: _path, source: _source } => { type_of(_path).is::<std::path::PathBuf>(); type_of(_source).is::<std::io::Error>(); }
    fatship_gpu::device::Error::Damaged { path: _path, problem: _problem } => { type_of(_path).is::<std::path::PathBuf>(); type_of(_problem).is::<&'static str>(); }
    fatship_gpu::device::Error::Refused { path: _path, source: _source } => { type_of(_path).is::<std::path::PathBuf>(); type_of(_source).is::<fatship_gpu::probe::api::CallError>(); }
    fatship_gpu::device::Error::NoKernel { path: _path, name: _name } => { type_of(_path).is::<std::path::PathBuf>(); type_of(_name).is::<String>(); }
    fatship_gpu::device::Error::Call { action: _action, source: _source } => { type_of(_action).is::<&'static str>(); type_of(_source).is::<fatship_gpu::probe::api::CallError>(); }
    _ => {}
} } };
const _: () = { fn f(v: &fatship_gpu::device::Kernel) { match v {
    fatship_gpu::device::Kernel { .. } => { }
} } };
const _: () = { fn f(v: &fatship_gpu::device::Module) { match v {
    fatship_gpu::device::Module { .. } => { }
} } };
const _: () = { fn f<T>(v: fatship_gpu::device::Result<T>) -> std::result::Result<T, fatship_gpu::device::Error> { v } };
const _: () = { fn f<T>(a0: impl std::iter::IntoIterator<Item = T>) -> String where T: std::fmt::Display { fatship_gpu::join::<T>(a0) } };
const _: () = { use fatship_gpu::keywords as _; };
const _: () = { fn f<S>(a0: &str, a1: impl std::iter::IntoIterator<Item = S>) -> Option<S> where S: std::convert::AsRef<str> { fatship_gpu::nearest::<S>(a0, a1) } };
const _: () = { use fatship_gpu::probe as _; };
const _: () = { const C: &str = fatship_gpu::probe::CUDA_DRIVER_VARIABLE; };
const _: () = { fn f(v: &fatship_gpu::probe::Cause) { match v {
    fatship_gpu::probe::Cause::Hidden => {}
    fatship_gpu::probe::Cause::NoRuntime => {}
    fatship_gpu::probe::Cause::Override => {}
    fatship_gpu::probe::Cause::Permission => {}
    fatship_gpu::probe::Cause::OldRuntime => {}
    fatship_gpu::probe::Cause::IntegratedGpu => {}
    fatship_gpu::probe::Cause::WrongRuntime => {}
    fatship_gpu::probe::Cause::Driver => {}
} } };
const _: () = { fn f(v: &fatship_gpu::probe::Choice) { match v {
    fatship_gpu::probe::Choice { index: _index, gpu: _gpu, target: _target, image: _image, fit: _fit, overridden: _overridden, env: _env, .. } => { type_of(_index).is::<usize>(); type_of(_gpu).is::<fatship_gpu::probe::Gpu>(); type_of(_target).is::<fatship_gpu::Target>(); type_of(_image).is::<fatship_gpu::Image>(); type_of(_fit).is::<fatship_gpu::Fit>(); type_of(_overridden).is::<bool>(); type_of(_env).is::<fatship_gpu::probe::EnvChange>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::Details) { match v {
    fatship_gpu::probe::Details { pci_id: _pci_id, memory_mib: _memory_mib, driver: _driver, .. } => { type_of(_pci_id).is::<Option<u16>>(); type_of(_memory_mib).is::<Option<u64>>(); type_of(_driver).is::<Option<String>>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::Diagnosis) { match v {
    fatship_gpu::probe::Diagnosis { problem: _problem, cause: _cause, why: _why, fix: _fix, .. } => { type_of(_problem).is::<String>(); type_of(_cause).is::<fatship_gpu::probe::Cause>(); type_of(_why).is::<String>(); type_of(_fix).is::<String>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::Env) { match v {
    fatship_gpu::probe::Env { .. } => { }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::EnvChange) { match v {
    fatship_gpu::probe::EnvChange { set: _set, unset: _unset } => { type_of(_set).is::<std::collections::BTreeMap<String, String>>(); type_of(_unset).is::<Vec<String>>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::Gpu) { match v {
    fatship_gpu::probe::Gpu { vendor: _vendor, name: _name, arch: _arch, override_arch: _override_arch, integrated: _integrated, visible: _visible, hidden_by: _hidden_by, pci_id: _pci_id, pci_address: _pci_address, kfd: _kfd, ordinal: _ordinal, .. } => { type_of(_vendor).is::<fatship_gpu::Vendor>(); type_of(_name).is::<String>(); type_of(_arch).is::<Option<fatship_gpu::Arch>>(); type_of(_override_arch).is::<Option<fatship_gpu::Arch>>(); type_of(_integrated).is::<bool>(); type_of(_visible).is::<bool>(); type_of(_hidden_by).is::<Option<String>>(); type_of(_pci_id).is::<Option<u16>>(); type_of(_pci_address).is::<Option<fatship_gpu::probe::PciAddress>>(); type_of(_kfd).is::<Option<fatship_gpu::probe::KfdNode>>(); type_of(_ordinal).is::<Option<usize>>(); }
} } };
const _: () = { const C: &str = fatship_gpu::probe::HIP_RUNTIME_VARIABLE; };
const _: () = { fn f(v: &fatship_gpu::probe::KfdNode) { match v {
    fatship_gpu::probe::KfdNode { node: _node, index: _index, unique_id: _unique_id } => { type_of(_node).is::<u32>(); type_of(_index).is::<usize>(); type_of(_unique_id).is::<u64>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::Machine) { match v {
    fatship_gpu::probe::Machine { os: _os, gpus: _gpus, runtimes: _runtimes, variables: _variables, kfd_error: _kfd_error, notes: _notes, .. } => { type_of(_os).is::<fatship_gpu::Os>(); type_of(_gpus).is::<Vec<fatship_gpu::probe::Gpu>>(); type_of(_runtimes).is::<Vec<fatship_gpu::probe::Runtime>>(); type_of(_variables).is::<std::collections::BTreeMap<String, String>>(); type_of(_kfd_error).is::<Option<String>>(); type_of(_notes).is::<Vec<String>>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::PciAddress) { match v {
    fatship_gpu::probe::PciAddress { domain: _domain, bus: _bus, device: _device } => { type_of(_domain).is::<u32>(); type_of(_bus).is::<u8>(); type_of(_device).is::<u8>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::Probe) { match v {
    fatship_gpu::probe::Probe { os: _os, sysfs: _sysfs, kfd_device: _kfd_device, env: _env, package: _package, backends: _backends } => { type_of(_os).is::<fatship_gpu::Os>(); type_of(_sysfs).is::<std::path::PathBuf>(); type_of(_kfd_device).is::<Option<std::path::PathBuf>>(); type_of(_env).is::<fatship_gpu::probe::Env>(); type_of(_package).is::<Option<std::path::PathBuf>>(); type_of(_backends).is::<Vec<fatship_gpu::Backend>>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::Refusal) { match v {
    fatship_gpu::probe::Refusal::NoGpu { backend: _backend } => { type_of(_backend).is::<fatship_gpu::Backend>(); }
    fatship_gpu::probe::Refusal::Hidden { gpu: _gpu, variable: _variable, value: _value } => { type_of(_gpu).is::<Box<fatship_gpu::probe::Gpu>>(); type_of(_variable).is::<String>(); type_of(_value).is::<String>(); }
    fatship_gpu::probe::Refusal::Uncovered { gpu: _gpu, arch: _arch, has: _has } => { type_of(_gpu).is::<Box<fatship_gpu::probe::Gpu>>(); type_of(_arch).is::<fatship_gpu::Arch>(); type_of(_has).is::<Vec<fatship_gpu::Arch>>(); }
    fatship_gpu::probe::Refusal::Mismatch { gpu: _gpu, mismatch: _mismatch } => { type_of(_gpu).is::<Box<fatship_gpu::probe::Gpu>>(); type_of(_mismatch).is::<Box<fatship_gpu::Mismatch>>(); }
    fatship_gpu::probe::Refusal::UnknownArch { gpu: _gpu } => { type_of(_gpu).is::<Box<fatship_gpu::probe::Gpu>>(); }
    _ => {}
} } };
const _: () = { fn f(v: &fatship_gpu::probe::Runtime) { match v {
    fatship_gpu::probe::Runtime { backend: _backend, path: _path, version: _version, bundled: _bundled, devices: _devices, error: _error } => { type_of(_backend).is::<fatship_gpu::Backend>(); type_of(_path).is::<std::path::PathBuf>(); type_of(_version).is::<Option<fatship_gpu::Version>>(); type_of(_bundled).is::<bool>(); type_of(_devices).is::<Vec<fatship_gpu::probe::RuntimeDevice>>(); type_of(_error).is::<Option<String>>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::RuntimeDevice) { match v {
    fatship_gpu::probe::RuntimeDevice { name: _name, arch: _arch, integrated: _integrated, pci_address: _pci_address } => { type_of(_name).is::<String>(); type_of(_arch).is::<Option<fatship_gpu::Arch>>(); type_of(_integrated).is::<bool>(); type_of(_pci_address).is::<Option<fatship_gpu::probe::PciAddress>>(); }
} } };
const _: () = { const C: &str = fatship_gpu::probe::SYSFS_VARIABLE; };
const _: () = { use fatship_gpu::probe::api as _; };
const _: () = { fn f(v: fatship_gpu::probe::api::Address) -> *mut std::ffi::c_void { v } };
const _: () = { fn f(v: &fatship_gpu::probe::api::Api) { match v {
    fatship_gpu::probe::api::Api { calls: _calls, vendor: _vendor, .. } => { type_of(_calls).is::<fatship_gpu::probe::api::Calls>(); type_of(_vendor).is::<fatship_gpu::probe::api::VendorCalls>(); }
} } };
const _: () = { fn f(v: fatship_gpu::probe::api::Attribute) -> std::ffi::c_int { v } };
const _: () = { fn f(v: &fatship_gpu::probe::api::CallError) { match v {
    fatship_gpu::probe::api::CallError { status: _status, text: _text } => { type_of(_status).is::<fatship_gpu::probe::api::Status>(); type_of(_text).is::<String>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::api::Calls) { match v {
    fatship_gpu::probe::api::Calls { version: _version, device_count: _device_count, device: _device, device_name: _device_name, device_bus: _device_bus, attribute: _attribute, allocate: _allocate, free: _free, write: _write, read: _read, copy: _copy, load_module: _load_module, function: _function, launch: _launch, synchronize: _synchronize, create_event: _create_event, record_event: _record_event, await_event: _await_event, milliseconds: _milliseconds } => { type_of(_version).is::<unsafe extern "C" fn(*mut std::ffi::c_int) -> fatship_gpu::probe::api::Status>(); type_of(_device_count).is::<unsafe extern "C" fn(*mut std::ffi::c_int) -> fatship_gpu::probe::api::Status>(); type_of(_device).is::<unsafe extern "C" fn(*mut std::ffi::c_int, std::ffi::c_int) -> fatship_gpu::probe::api::Status>(); type_of(_device_name).is::<unsafe extern "C" fn(*mut std::ffi::c_char, std::ffi::c_int, std::ffi::c_int) -> fatship_gpu::probe::api::Status>(); type_of(_device_bus).is::<unsafe extern "C" fn(*mut std::ffi::c_char, std::ffi::c_int, std::ffi::c_int) -> fatship_gpu::probe::api::Status>(); type_of(_attribute).is::<unsafe extern "C" fn(*mut std::ffi::c_int, fatship_gpu::probe::api::Attribute, std::ffi::c_int) -> fatship_gpu::probe::api::Status>(); type_of(_allocate).is::<unsafe extern "C" fn(*mut fatship_gpu::probe::api::Address, usize) -> fatship_gpu::probe::api::Status>(); type_of(_free).is::<unsafe extern "C" fn(fatship_gpu::probe::api::Address) -> fatship_gpu::probe::api::Status>(); type_of(_write).is::<unsafe extern "C" fn(fatship_gpu::probe::api::Address, *mut std::ffi::c_void, usize) -> fatship_gpu::probe::api::Status>(); type_of(_read).is::<unsafe extern "C" fn(*mut std::ffi::c_void, fatship_gpu::probe::api::Address, usize) -> fatship_gpu::probe::api::Status>(); type_of(_copy).is::<unsafe extern "C" fn(fatship_gpu::probe::api::Address, fatship_gpu::probe::api::Address, usize, fatship_gpu::probe::api::Stream) -> fatship_gpu::probe::api::Status>(); type_of(_load_module).is::<unsafe extern "C" fn(*mut fatship_gpu::probe::api::Module, *const std::ffi::c_void) -> fatship_gpu::probe::api::Status>(); type_of(_function).is::<unsafe extern "C" fn(*mut fatship_gpu::probe::api::Function, fatship_gpu::probe::api::Module, *const std::ffi::c_char) -> fatship_gpu::probe::api::Status>(); type_of(_launch).is::<unsafe extern "C" fn(fatship_gpu::probe::api::Function, std::ffi::c_uint, std::ffi::c_uint, std::ffi::c_uint, std::ffi::c_uint, std::ffi::c_uint, std::ffi::c_uint, std::ffi::c_uint, fatship_gpu::probe::api::Stream, *mut *mut std::ffi::c_void, *mut *mut std::ffi::c_void) -> fatship_gpu::probe::api::Status>(); type_of(_synchronize).is::<unsafe extern "C" fn() -> fatship_gpu::probe::api::Status>(); type_of(_create_event).is::<unsafe extern "C" fn(*mut fatship_gpu::probe::api::Event, std::ffi::c_uint) -> fatship_gpu::probe::api::Status>(); type_of(_record_event).is::<unsafe extern "C" fn(fatship_gpu::probe::api::Event, fatship_gpu::probe::api::Stream) -> fatship_gpu::probe::api::Status>(); type_of(_await_event).is::<unsafe extern "C" fn(fatship_gpu::probe::api::Event) -> fatship_gpu::probe::api::Status>(); type_of(_milliseconds).is::<unsafe extern "C" fn(*mut f32, fatship_gpu::probe::api::Event, fatship_gpu::probe::api::Event) -> fatship_gpu::probe::api::Status>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::api::CudaCalls) { match v {
    fatship_gpu::probe::api::CudaCalls { init: _init, retain_context: _retain_context, set_context: _set_context, error_text: _error_text } => { type_of(_init).is::<unsafe extern "C" fn(std::ffi::c_uint) -> fatship_gpu::probe::api::Status>(); type_of(_retain_context).is::<unsafe extern "C" fn(*mut *mut std::ffi::c_void, std::ffi::c_int) -> fatship_gpu::probe::api::Status>(); type_of(_set_context).is::<unsafe extern "C" fn(*mut std::ffi::c_void) -> fatship_gpu::probe::api::Status>(); type_of(_error_text).is::<unsafe extern "C" fn(fatship_gpu::probe::api::Status, *mut *const std::ffi::c_char) -> fatship_gpu::probe::api::Status>(); }
} } };
const _: () = { fn f(v: fatship_gpu::probe::api::Event) -> *mut std::ffi::c_void { v } };
const _: () = { fn f(v: fatship_gpu::probe::api::Function) -> *mut std::ffi::c_void { v } };
const _: () = { fn f(v: &fatship_gpu::probe::api::HipCalls) { match v {
    fatship_gpu::probe::api::HipCalls { set_device: _set_device, error_text: _error_text } => { type_of(_set_device).is::<unsafe extern "C" fn(std::ffi::c_int) -> fatship_gpu::probe::api::Status>(); type_of(_error_text).is::<unsafe extern "C" fn(fatship_gpu::probe::api::Status) -> *const std::ffi::c_char>(); }
} } };
const _: () = { fn f(v: &fatship_gpu::probe::api::LoadError) { match v {
    fatship_gpu::probe::api::LoadError { .. } => { }
} } };
const _: () = { fn f(v: fatship_gpu::probe::api::Module) -> *mut std::ffi::c_void { v } };
const _: () = { fn f(v: fatship_gpu::probe::api::Status) -> std::ffi::c_int { v } };
const _: () = { fn f(v: fatship_gpu::probe::api::Stream) -> *mut std::ffi::c_void { v } };
const _: () = { fn f(v: &fatship_gpu::probe::api::VendorCalls) { match v {
    fatship_gpu::probe::api::VendorCalls::Hip(_0) => { type_of(_0).is::<fatship_gpu::probe::api::HipCalls>(); }
    fatship_gpu::probe::api::VendorCalls::Cuda(_0) => { type_of(_0).is::<fatship_gpu::probe::api::CudaCalls>(); }
} } };
const _: () = { fn f(a0: &fatship_gpu::Arch) -> Option<String> { fatship_gpu::probe::override_for(a0) } };
const _: () = { fn f() -> bool { fatship_gpu::probe::restarted() } };
const _: () = { fn f() -> fatship_gpu::probe::Machine { fatship_gpu::probe::system() } };
const _: () = { use fatship_gpu::serde_as_text as _; };
const _: () = { const C: &'static [&'static str] = <fatship_gpu::Backend>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_gpu::Capability>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_gpu::Feature>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_gpu::Fit>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_gpu::Fp8>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_gpu::Kind>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_gpu::Os>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_gpu::Platform>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_gpu::Vendor>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_gpu::probe::Cause>::NAMES; };
const _: () = { const C: &'static [fatship_gpu::Backend] = <fatship_gpu::Backend>::ALL; };
const _: () = { const C: &'static [fatship_gpu::Capability] = <fatship_gpu::Capability>::ALL; };
const _: () = { const C: &'static [fatship_gpu::Feature] = <fatship_gpu::Feature>::ALL; };
const _: () = { const C: &'static [fatship_gpu::Fit] = <fatship_gpu::Fit>::ALL; };
const _: () = { const C: &'static [fatship_gpu::Fp8] = <fatship_gpu::Fp8>::ALL; };
const _: () = { const C: &'static [fatship_gpu::Kind] = <fatship_gpu::Kind>::ALL; };
const _: () = { const C: &'static [fatship_gpu::Os] = <fatship_gpu::Os>::ALL; };
const _: () = { const C: &'static [fatship_gpu::Platform] = <fatship_gpu::Platform>::ALL; };
const _: () = { const C: &'static [fatship_gpu::Vendor] = <fatship_gpu::Vendor>::ALL; };
const _: () = { const C: &'static [fatship_gpu::probe::Cause] = <fatship_gpu::probe::Cause>::ALL; };
const _: () = { fn f() -> &'static fatship_gpu::Catalog { <fatship_gpu::Catalog>::builtin() } };
const _: () = { fn f() -> Option<fatship_gpu::Platform> { <fatship_gpu::Platform>::host() } };
const _: () = { fn f() -> fatship_gpu::probe::Env { <fatship_gpu::probe::Env>::of_process() } };
const _: () = { fn f() -> fatship_gpu::probe::Probe { <fatship_gpu::probe::Probe>::host() } };
const _: () = { fn f(a0: &[u32]) -> fatship_gpu::Version { <fatship_gpu::Version>::new(a0) } };
const _: () = { fn f(a0: &fatship_gpu::Catalog, a1: fatship_gpu::Vendor, a2: Option<fatship_gpu::Arch>, a3: Option<u16>) -> fatship_gpu::probe::Gpu { <fatship_gpu::probe::Gpu>::new(a0, a1, a2, a3) } };
const _: () = { fn f(a0: &fatship_gpu::probe::Machine, a1: &fatship_gpu::probe::Choice) -> fatship_gpu::device::Result<fatship_gpu::device::Device> { <fatship_gpu::device::Device>::open(a0, a1) } };
const _: () = { fn f(a0: &str) -> Option<fatship_gpu::Version> { <fatship_gpu::Version>::leading(a0) } };
const _: () = { fn f(a0: fatship_gpu::Arch, a1: Option<fatship_gpu::Version>) -> fatship_gpu::Image { <fatship_gpu::Image>::new(a0, a1) } };
const _: () = { fn f(a0: fatship_gpu::Backend) -> &'static str { <fatship_gpu::Backend>::name(a0) } };
const _: () = { fn f(a0: fatship_gpu::Backend) -> Option<fatship_gpu::Vendor> { <fatship_gpu::Backend>::vendor(a0) } };
const _: () = { fn f(a0: fatship_gpu::Capability) -> &'static str { <fatship_gpu::Capability>::in_words(a0) } };
const _: () = { fn f(a0: fatship_gpu::Capability) -> &'static str { <fatship_gpu::Capability>::name(a0) } };
const _: () = { fn f(a0: fatship_gpu::Feature) -> &'static str { <fatship_gpu::Feature>::name(a0) } };
const _: () = { fn f(a0: fatship_gpu::Fit) -> &'static str { <fatship_gpu::Fit>::name(a0) } };
const _: () = { fn f(a0: fatship_gpu::Fp8) -> &'static str { <fatship_gpu::Fp8>::name(a0) } };
const _: () = { fn f(a0: fatship_gpu::Kind) -> &'static str { <fatship_gpu::Kind>::name(a0) } };
const _: () = { fn f(a0: fatship_gpu::NvidiaArch) -> u16 { <fatship_gpu::NvidiaArch>::major(a0) } };
const _: () = { fn f(a0: fatship_gpu::Os) -> &'static str { <fatship_gpu::Os>::name(a0) } };
const _: () = { fn f(a0: fatship_gpu::Os, a1: &fatship_gpu::probe::Env, a2: Vec<fatship_gpu::probe::Gpu>) -> fatship_gpu::probe::Machine { <fatship_gpu::probe::Machine>::described(a0, a1, a2) } };
const _: () = { fn f(a0: fatship_gpu::Os, a1: std::collections::BTreeMap<String, String>) -> fatship_gpu::probe::Machine { <fatship_gpu::probe::Machine>::new(a0, a1) } };
const _: () = { fn f(a0: fatship_gpu::Platform) -> &'static str { <fatship_gpu::Platform>::exe_suffix(a0) } };
const _: () = { fn f(a0: fatship_gpu::Platform) -> &'static str { <fatship_gpu::Platform>::name(a0) } };
const _: () = { fn f(a0: fatship_gpu::Platform) -> fatship_gpu::Os { <fatship_gpu::Platform>::os(a0) } };
const _: () = { fn f(a0: fatship_gpu::Suffix) -> &'static str { <fatship_gpu::Suffix>::letter(a0) } };
const _: () = { fn f(a0: fatship_gpu::Vendor) -> &'static str { <fatship_gpu::Vendor>::name(a0) } };
const _: () = { fn f(a0: fatship_gpu::Vendor) -> fatship_gpu::Backend { <fatship_gpu::Vendor>::backend(a0) } };
const _: () = { fn f(a0: fatship_gpu::Vendor) -> u16 { <fatship_gpu::Vendor>::pci_id(a0) } };
const _: () = { fn f(a0: fatship_gpu::Vendor, a1: &std::path::Path) -> std::result::Result<fatship_gpu::probe::api::Api, fatship_gpu::probe::api::LoadError> { <fatship_gpu::probe::api::Api>::load(a0, a1) } };
const _: () = { fn f(a0: fatship_gpu::probe::Cause) -> &'static str { <fatship_gpu::probe::Cause>::name(a0) } };
const _: () = { fn f(a0: impl std::convert::Into<String>) -> fatship_gpu::Arch { <fatship_gpu::Arch>::amd(a0) } };
const _: () = { fn f(a0: impl std::iter::IntoIterator<Item = fatship_gpu::Image>) -> Vec<fatship_gpu::Image> { <fatship_gpu::Image>::highest_floors(a0) } };
const _: () = { fn f(a0: u16) -> fatship_gpu::Arch { <fatship_gpu::Arch>::sm(a0) } };
const _: () = { fn f(v: Box<f32>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f(v: Box<f64>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f(v: Box<fatship_gpu::AmdArch>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Arch>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::ArchError>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::ArchError>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::ArchInfo>) -> Box<impl ?Sized + Clone + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Backend>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Capability>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Catalog>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Entry>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Feature>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Fit>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Fp8>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Image>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::convert::From<fatship_gpu::Arch> + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Kind>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Meaning>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Mismatch>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::NvidiaArch>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Os>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::PciRange>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = String>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Platform>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::SpellingError>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Suffix>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Target>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::convert::From<fatship_gpu::Arch> + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::UnknownName>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Vendor>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::Version>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::VersionError>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::VersionError>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::device::Device>) -> Box<impl ?Sized + Clone + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::device::Error>) -> Box<impl ?Sized + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin> { v } };
const _: () = { fn f(v: Box<fatship_gpu::device::Kernel>) -> Box<impl ?Sized + Clone + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::device::Module>) -> Box<impl ?Sized + Clone + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::Cause>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::Choice>) -> Box<impl ?Sized + Clone + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::Details>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::Diagnosis>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::Env>) -> Box<impl ?Sized + Clone + Send + Sync + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::EnvChange>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::Gpu>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::KfdNode>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::Machine>) -> Box<impl ?Sized + Clone + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::PciAddress>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::Probe>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::Refusal>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::Runtime>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::RuntimeDevice>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::api::Api>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::api::CallError>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::api::Calls>) -> Box<impl ?Sized + Clone + Copy + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::api::CudaCalls>) -> Box<impl ?Sized + Clone + Copy + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::api::HipCalls>) -> Box<impl ?Sized + Clone + Copy + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::api::LoadError>) -> Box<impl ?Sized + Send + Sync + std::convert::From<libloading::Error> + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_gpu::probe::api::VendorCalls>) -> Box<impl ?Sized + Clone + Copy + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<i16>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f(v: Box<i32>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f(v: Box<i64>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f(v: Box<i8>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f(v: Box<isize>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f(v: Box<u16>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f(v: Box<u32>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f(v: Box<u64>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f(v: Box<u8>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f(v: Box<usize>) -> Box<impl ?Sized + fatship_gpu::device::Element> { v } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_gpu::Catalog, a1: impl std::iter::IntoIterator<Item = &'a fatship_gpu::Image>, a2: &fatship_gpu::Target) -> std::result::Result<(&'a fatship_gpu::Image, fatship_gpu::Fit), Option<fatship_gpu::Mismatch>> { <fatship_gpu::Catalog>::best(a0, a1, a2) } };
const _: () = { fn f<'a>(v: Box<fatship_gpu::Card<'a>>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Arch>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::ArchInfo>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Backend>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Capability>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Catalog>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Feature>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Fit>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Fp8>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Image>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Kind>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Os>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::PciRange>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Platform>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Target>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Vendor>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::Version>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_gpu::probe::Cause>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'this, T>(a0: &'this fatship_gpu::device::Buffer<T>) -> fatship_gpu::device::Result<Vec<T>> where T: fatship_gpu::device::Element { <fatship_gpu::device::Buffer<T>>::download(a0) } };
const _: () = { fn f<'this, T>(a0: &'this fatship_gpu::device::Buffer<T>) -> fatship_gpu::probe::api::Address where T: fatship_gpu::device::Element { <fatship_gpu::device::Buffer<T>>::address(a0) } };
const _: () = { fn f<'this, T>(a0: &'this fatship_gpu::device::Device, a1: &[T]) -> fatship_gpu::device::Result<fatship_gpu::device::Buffer<T>> where T: fatship_gpu::device::Element { <fatship_gpu::device::Device>::upload::<T>(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::AmdArch) -> impl std::iter::Iterator<Item = (fatship_gpu::Feature, bool)> + use<> { <fatship_gpu::AmdArch>::settings(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Arch) -> String { <fatship_gpu::Arch>::slug(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Arch) -> bool { <fatship_gpu::Arch>::is_ptx(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Arch) -> fatship_gpu::Arch { <fatship_gpu::Arch>::base(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Arch) -> fatship_gpu::Vendor { <fatship_gpu::Arch>::vendor(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Arch, a1: &fatship_gpu::Arch) -> bool { <fatship_gpu::Arch>::stands_for(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::ArchInfo) -> Vec<&'this str> { <fatship_gpu::ArchInfo>::card_names(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::ArchInfo) -> bool { <fatship_gpu::ArchInfo>::is_generic(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::ArchInfo) -> bool { <fatship_gpu::ArchInfo>::is_integrated(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::ArchInfo, a1: fatship_gpu::Capability) -> bool { <fatship_gpu::ArchInfo>::has(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::ArchInfo, a1: fatship_gpu::Platform) -> bool { <fatship_gpu::ArchInfo>::occurs_on(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog) -> &'this [fatship_gpu::ArchInfo] { <fatship_gpu::Catalog>::archs(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog) -> impl std::iter::Iterator<Item = fatship_gpu::Card<'this>> { <fatship_gpu::Catalog>::cards(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Arch) -> Option<&'this fatship_gpu::ArchInfo> { <fatship_gpu::Catalog>::info(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Arch) -> Option<(&'this fatship_gpu::Version, Option<&'this fatship_gpu::Version>)> { <fatship_gpu::Catalog>::toolchain_range(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Arch) -> Option<fatship_gpu::Version> { <fatship_gpu::Catalog>::hip_floor(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Arch) -> bool { <fatship_gpu::Catalog>::is_generic(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Arch, a2: &fatship_gpu::Version, a3: bool) -> fatship_gpu::Version { <fatship_gpu::Catalog>::cuda_floor(a0, a1, a2, a3) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Image, a2: &fatship_gpu::Target) -> std::result::Result<fatship_gpu::Fit, fatship_gpu::Mismatch> { <fatship_gpu::Catalog>::runs(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Version) -> Option<&'this fatship_gpu::Version> { <fatship_gpu::Catalog>::llvm_of_rocm(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Version) -> fatship_gpu::Version { <fatship_gpu::Catalog>::cuda_of_ptx(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Version, a2: &fatship_gpu::Arch) -> bool { <fatship_gpu::Catalog>::compiles(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Version, a2: bool) -> Vec<fatship_gpu::Arch> { <fatship_gpu::Catalog>::all_cuda(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Version, a2: fatship_gpu::Os) -> Option<&'this fatship_gpu::Version> { <fatship_gpu::Catalog>::driver_for(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &fatship_gpu::Version, a2: fatship_gpu::Os) -> fatship_gpu::Version { <fatship_gpu::Catalog>::cuda_of_driver(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &str) -> (Vec<fatship_gpu::Entry>, Vec<fatship_gpu::SpellingError>) { <fatship_gpu::Catalog>::parse_list(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &str) -> Option<fatship_gpu::Card<'this>> { <fatship_gpu::Catalog>::card(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &str) -> Vec<&'this str> { <fatship_gpu::Catalog>::similar_cards(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: &str) -> Vec<fatship_gpu::Card<'this>> { <fatship_gpu::Catalog>::cards_named(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: fatship_gpu::Vendor, a2: u16) -> Option<&'this fatship_gpu::ArchInfo> { <fatship_gpu::Catalog>::by_pci(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Catalog, a1: u8) -> Option<&'this fatship_gpu::ArchInfo> { <fatship_gpu::Catalog>::by_mach(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::UnknownName) -> String { <fatship_gpu::UnknownName>::help(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Version) -> u32 { <fatship_gpu::Version>::major(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Version) -> u32 { <fatship_gpu::Version>::minor(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Version, a1: &fatship_gpu::Version) -> bool { <fatship_gpu::Version>::is_in(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Version, a1: &fatship_gpu::Version) -> bool { <fatship_gpu::Version>::is_within(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::Version, a1: &fatship_gpu::Version) -> bool { <fatship_gpu::Version>::reaches(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::device::Device) -> fatship_gpu::device::Result<&'this fatship_gpu::probe::api::Api> { <fatship_gpu::device::Device>::enter(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::device::Device) -> fatship_gpu::device::Result<()> { <fatship_gpu::device::Device>::finish(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::device::Device, a1: &'static str, a2: fatship_gpu::probe::api::Status) -> fatship_gpu::device::Result<()> { <fatship_gpu::device::Device>::check(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::device::Device, a1: &std::path::Path) -> fatship_gpu::device::Result<fatship_gpu::device::Module> { <fatship_gpu::device::Device>::load(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::device::Kernel, a1: [u32; 3], a2: [u32; 3], a3: u32, a4: &mut [*mut std::ffi::c_void]) -> fatship_gpu::device::Result<()> { unsafe { <fatship_gpu::device::Kernel>::launch_raw(a0, a1, a2, a3, a4) } } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::device::Kernel, a1: u32, a2: u32, a3: &[&dyn fatship_gpu::device::Argument]) -> fatship_gpu::device::Result<()> { unsafe { <fatship_gpu::device::Kernel>::launch(a0, a1, a2, a3) } } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::device::Module, a1: &str) -> fatship_gpu::device::Result<fatship_gpu::device::Kernel> { <fatship_gpu::device::Module>::kernel(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::Choice) -> std::io::Error { <fatship_gpu::probe::Choice>::restart(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::EnvChange, a1: &mut std::process::Command) { <fatship_gpu::probe::EnvChange>::apply(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::Gpu) -> Option<&'this fatship_gpu::Arch> { <fatship_gpu::probe::Gpu>::effective_arch(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::Machine, a1: &fatship_gpu::Catalog, a2: &fatship_gpu::probe::Gpu) -> Option<fatship_gpu::probe::Diagnosis> { <fatship_gpu::probe::Machine>::diagnose(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::Machine, a1: &fatship_gpu::Catalog, a2: fatship_gpu::Backend, a3: &[fatship_gpu::Image]) -> std::result::Result<fatship_gpu::probe::Choice, fatship_gpu::probe::Refusal> { <fatship_gpu::probe::Machine>::choose(a0, a1, a2, a3) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::Machine, a1: &fatship_gpu::Catalog, a2: usize, a3: &[fatship_gpu::Image]) -> std::result::Result<fatship_gpu::probe::Choice, fatship_gpu::probe::Refusal> { <fatship_gpu::probe::Machine>::choose_gpu(a0, a1, a2, a3) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::Machine, a1: &fatship_gpu::probe::Choice) -> bool { <fatship_gpu::probe::Machine>::needs_restart(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::Machine, a1: fatship_gpu::Backend) -> Option<&'this fatship_gpu::probe::Runtime> { <fatship_gpu::probe::Machine>::runtime(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::Machine, a1: fatship_gpu::Backend) -> impl std::iter::Iterator<Item = (usize, &'this fatship_gpu::probe::Gpu)> { <fatship_gpu::probe::Machine>::gpus_for(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::Probe) -> fatship_gpu::probe::Machine { <fatship_gpu::probe::Probe>::run(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::Probe, a1: &fatship_gpu::probe::Machine, a2: &fatship_gpu::probe::Gpu) -> fatship_gpu::probe::Details { <fatship_gpu::probe::Probe>::details(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_gpu::probe::api::Api, a1: fatship_gpu::probe::api::Status) -> std::result::Result<(), fatship_gpu::probe::api::CallError> { <fatship_gpu::probe::api::Api>::check(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this mut fatship_gpu::Catalog, a1: fatship_gpu::ArchInfo) { <fatship_gpu::Catalog>::declare(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this mut fatship_gpu::probe::Machine, a1: fatship_gpu::Backend, a2: Option<fatship_gpu::Version>) { <fatship_gpu::probe::Machine>::assume_runtime(a0, a1, a2) } };
const _: () = { fn f<K, V>(v: Box<fatship_gpu::probe::Env>) -> Box<impl ?Sized + std::iter::FromIterator<(K, V)>> where K: std::convert::Into<String>, V: std::convert::Into<std::ffi::OsString> { v } };
const _: () = { fn f<T>(v: Box<T>) -> Box<impl ?Sized + fatship_gpu::device::Argument> where T: fatship_gpu::device::Element { v } };
const _: () = { fn f<T>(v: Box<fatship_gpu::device::Buffer<T>>) -> Box<impl ?Sized + fatship_gpu::device::Argument + std::ops::Drop> { v } };
const _: () = { fn f<T>(v: Box<fatship_gpu::device::Buffer<T>>) -> Box<impl ?Sized + std::fmt::Debug> where T: std::fmt::Debug { v } };
const _: () = { fn f<T>(v: Box<fatship_gpu::device::Buffer<T>>) -> Box<impl ?Sized + std::marker::Unpin> where T: std::marker::Unpin { v } };
const _: () = { fn f<T>(v: Box<fatship_gpu::device::Buffer<T>>) -> Box<impl ?Sized + std::panic::RefUnwindSafe> where T: std::panic::RefUnwindSafe { v } };
const _: () = { fn f<T>(v: Box<fatship_gpu::device::Buffer<T>>) -> Box<impl ?Sized + std::panic::UnwindSafe> where T: std::panic::UnwindSafe { v } };
const _: () = { fn f(v: &fatship_fatbin::Codec) { match v {
    fatship_fatbin::Codec::Lz4 => {}
    fatship_fatbin::Codec::Zlib => {}
    fatship_fatbin::Codec::Zstd => {}
} } };
const _: () = { fn f(v: &fatship_fatbin::Container) { match v {
    fatship_fatbin::Container::File => {}
    fatship_fatbin::Container::Folder => {}
    fatship_fatbin::Container::Zip => {}
    fatship_fatbin::Container::Tar => {}
    fatship_fatbin::Container::TarGz => {}
} } };
const _: () = { fn f(v: &fatship_fatbin::Coverage) { match v {
    fatship_fatbin::Coverage { covered: _covered, missing: _missing, via: _via, mismatch: _mismatch, .. } => { type_of(_covered).is::<usize>(); type_of(_missing).is::<Vec<usize>>(); type_of(_via).is::<std::collections::BTreeSet<(fatship_gpu::Fit, fatship_gpu::Image)>>(); type_of(_mismatch).is::<Option<fatship_gpu::Mismatch>>(); }
} } };
const _: () = { fn f(v: &fatship_fatbin::Detail) { match v {
    fatship_fatbin::Detail::Images => {}
    fatship_fatbin::Detail::Kernels => {}
} } };
const _: () = { fn f(v: &fatship_fatbin::Error) { match v {
    fatship_fatbin::Error::Malformed { offset: _offset, problem: _problem } => { type_of(_offset).is::<u64>(); type_of(_problem).is::<String>(); }
    fatship_fatbin::Error::Limit(_0) => { type_of(_0).is::<String>(); }
    fatship_fatbin::Error::Unsupported { problem: _problem, help: _help } => { type_of(_problem).is::<String>(); type_of(_help).is::<&'static str>(); }
    fatship_fatbin::Error::Within { place: _place, error: _error } => { type_of(_place).is::<String>(); type_of(_error).is::<Box<fatship_fatbin::Error>>(); }
    fatship_fatbin::Error::Io(_0) => { type_of(_0).is::<std::io::Error>(); }
    _ => {}
} } };
const _: () = { fn f(v: &fatship_fatbin::Extent) { match v {
    fatship_fatbin::Extent::Every => {}
    fatship_fatbin::Extent::Some => {}
    fatship_fatbin::Extent::None => {}
} } };
const _: () = { fn f(v: &fatship_fatbin::Foreign) { match v {
    fatship_fatbin::Foreign { target: _target, format: _format, size: _size, .. } => { type_of(_target).is::<String>(); type_of(_format).is::<fatship_fatbin::Format>(); type_of(_size).is::<u64>(); }
} } };
const _: () = { fn f(v: &fatship_fatbin::Format) { match v {
    fatship_fatbin::Format::CodeObject => {}
    fatship_fatbin::Format::Cubin => {}
    fatship_fatbin::Format::Ptx => {}
    fatship_fatbin::Format::LtoIr => {}
    fatship_fatbin::Format::Bitcode => {}
    fatship_fatbin::Format::Spirv => {}
    fatship_fatbin::Format::Unknown => {}
} } };
const _: () = { fn f(v: &fatship_fatbin::Found) { match v {
    fatship_fatbin::Found { arch: _arch, format: _format, size: _size, codec: _codec, relocatable: _relocatable, generic_version: _generic_version, code_object_version: _code_object_version, ccob_version: _ccob_version, ptx_version: _ptx_version, toolkit: _toolkit, kernels: _kernels, fingerprint: _fingerprint, .. } => { type_of(_arch).is::<fatship_gpu::Arch>(); type_of(_format).is::<fatship_fatbin::Format>(); type_of(_size).is::<u64>(); type_of(_codec).is::<Option<fatship_fatbin::Codec>>(); type_of(_relocatable).is::<bool>(); type_of(_generic_version).is::<Option<u8>>(); type_of(_code_object_version).is::<Option<u8>>(); type_of(_ccob_version).is::<Option<u16>>(); type_of(_ptx_version).is::<Option<fatship_gpu::Version>>(); type_of(_toolkit).is::<Option<fatship_gpu::Version>>(); type_of(_kernels).is::<Vec<fatship_fatbin::code_object::Kernel>>(); type_of(_fingerprint).is::<Option<[u8; 32]>>(); }
} } };
const _: () = { fn f(v: &fatship_fatbin::KpackRef) { match v {
    fatship_fatbin::KpackRef { name: _name, search_paths: _search_paths, .. } => { type_of(_name).is::<String>(); type_of(_search_paths).is::<Vec<String>>(); }
} } };
const _: () = { fn f(v: &fatship_fatbin::Link) { match v {
    fatship_fatbin::Link::Symbolic(_0) => { type_of(_0).is::<String>(); }
    fatship_fatbin::Link::Hard(_0) => { type_of(_0).is::<String>(); }
} } };
const _: () = { fn f<'a>(v: &fatship_fatbin::Member<'a>) { match v {
    fatship_fatbin::Member { path: _path, mode: _mode, link: _link, .. } => { type_of(_path).is::<String>(); type_of(_mode).is::<Option<u32>>(); type_of(_link).is::<Option<fatship_fatbin::Link>>(); }
} } };
const _: () = { fn f<'a>(v: &fatship_fatbin::Reader<'a>) { match v {
    fatship_fatbin::Reader { .. } => { }
} } };
const _: () = { fn f<'a>(v: &fatship_fatbin::Region<'a>) { match v {
    fatship_fatbin::Region { .. } => { }
} } };
const _: () = { fn f<T>(v: fatship_fatbin::Result<T>) -> std::result::Result<T, fatship_fatbin::Error> { v } };
const _: () = { fn f(v: &fatship_fatbin::Role) { match v {
    fatship_fatbin::Role::Loaded => {}
    fatship_fatbin::Role::LinkerInput => {}
    fatship_fatbin::Role::Linked => {}
    fatship_fatbin::Role::LinkStub => {}
} } };
const _: () = { fn f(v: &fatship_fatbin::Scan) { match v {
    fatship_fatbin::Scan { units: _units, kpack: _kpack, warnings: _warnings, .. } => { type_of(_units).is::<Vec<fatship_fatbin::Unit>>(); type_of(_kpack).is::<Option<fatship_fatbin::KpackRef>>(); type_of(_warnings).is::<Vec<String>>(); }
} } };
const _: () = { #[derive(Clone, Copy)] struct Own; impl fatship_fatbin::Source for Own { fn fill(self: &Self, offset: u64, buffer: &mut [u8]) -> std::io::Result<()> { loop {} } } };
const _: () = { fn f<'this>(a0: &'this dyn fatship_fatbin::Source, a1: u64, a2: &mut [u8]) -> std::io::Result<()> { fatship_fatbin::Source::fill(a0, a1, a2) } };
const _: () = { fn f<'a>(v: &fatship_fatbin::Tally<'a>) { match v {
    fatship_fatbin::Tally { .. } => { }
} } };
const _: () = { fn f(v: &fatship_fatbin::Unit) { match v {
    fatship_fatbin::Unit { kind: _kind, role: _role, vendor: _vendor, name: _name, offset: _offset, images: _images, foreign: _foreign, relink: _relink, .. } => { type_of(_kind).is::<fatship_fatbin::UnitKind>(); type_of(_role).is::<fatship_fatbin::Role>(); type_of(_vendor).is::<Option<fatship_gpu::Vendor>>(); type_of(_name).is::<Option<String>>(); type_of(_offset).is::<u64>(); type_of(_images).is::<Vec<fatship_fatbin::Found>>(); type_of(_foreign).is::<Vec<fatship_fatbin::Foreign>>(); type_of(_relink).is::<Vec<fatship_fatbin::Found>>(); }
} } };
const _: () = { fn f(v: &fatship_fatbin::UnitKind) { match v {
    fatship_fatbin::UnitKind::Bundle => {}
    fatship_fatbin::UnitKind::Ccob => {}
    fatship_fatbin::UnitKind::Offload => {}
    fatship_fatbin::UnitKind::Fatbin => {}
    fatship_fatbin::UnitKind::Kpack => {}
    fatship_fatbin::UnitKind::Bare => {}
} } };
const _: () = { fn f(a0: fatship_fatbin::Region<'_>) -> fatship_fatbin::Result<Option<&'static str>> { fatship_fatbin::archive_kind(a0) } };
const _: () = { fn f<'u>(a0: impl std::iter::IntoIterator<Item = &'u fatship_fatbin::Unit>) -> Vec<fatship_gpu::Arch> { fatship_fatbin::archs(a0) } };
const _: () = { use fatship_fatbin::bundle as _; };
const _: () = { fn f<'a>(v: &fatship_fatbin::bundle::Entry<'a>) { match v {
    fatship_fatbin::bundle::Entry { id: _id, payload: _payload } => { type_of(_id).is::<String>(); type_of(_payload).is::<fatship_fatbin::Region<'a>>(); }
} } };
const _: () = { const C: &[u8] = fatship_fatbin::bundle::MAGIC; };
const _: () = { fn f(v: &fatship_fatbin::bundle::TooManyArchs) { match v {
    fatship_fatbin::bundle::TooManyArchs(_0) => { type_of(_0).is::<usize>(); }
} } };
const _: () = { fn f(a0: fatship_fatbin::Region<'_>) -> fatship_fatbin::Result<(Vec<fatship_fatbin::bundle::Entry<'_>>, u64)> { fatship_fatbin::bundle::read(a0) } };
const _: () = { fn f(a0: &str) -> &str { fatship_fatbin::bundle::target_id(a0) } };
const _: () = { fn f(a0: &[(&fatship_gpu::Arch, &[u8])]) -> std::result::Result<Vec<u8>, fatship_fatbin::bundle::TooManyArchs> { fatship_fatbin::bundle::write(a0) } };
const _: () = { use fatship_fatbin::code_object as _; };
const _: () = { fn f(v: &fatship_fatbin::code_object::Kernel) { match v {
    fatship_fatbin::code_object::Kernel { name: _name, lds: _lds, scratch: _scratch, dynamic_stack: _dynamic_stack, kernarg: _kernarg, wave: _wave, max_workgroup: _max_workgroup, sgprs: _sgprs, vgprs: _vgprs, agprs: _agprs, sgpr_spills: _sgpr_spills, vgpr_spills: _vgpr_spills, .. } => { type_of(_name).is::<String>(); type_of(_lds).is::<u64>(); type_of(_scratch).is::<u64>(); type_of(_dynamic_stack).is::<bool>(); type_of(_kernarg).is::<u64>(); type_of(_wave).is::<u32>(); type_of(_max_workgroup).is::<u32>(); type_of(_sgprs).is::<u32>(); type_of(_vgprs).is::<u32>(); type_of(_agprs).is::<u32>(); type_of(_sgpr_spills).is::<u32>(); type_of(_vgpr_spills).is::<u32>(); }
} } };
const _: () = { fn f(a0: fatship_fatbin::Region<'_>) -> fatship_fatbin::Result<Vec<fatship_fatbin::code_object::Kernel>> { fatship_fatbin::code_object::kernels(a0) } };
const _: () = { fn f(a0: fatship_fatbin::Region<'_>, a1: &fatship_gpu::Catalog) -> fatship_fatbin::Result<fatship_fatbin::Found> { fatship_fatbin::code_object::read(a0, a1) } };
const _: () = { use fatship_fatbin::cuda as _; };
const _: () = { const C: &[u8] = fatship_fatbin::cuda::MAGIC; };
const _: () = { fn f(a0: fatship_fatbin::Region<'_>) -> fatship_fatbin::Result<(Vec<fatship_fatbin::Found>, u64)> { fatship_fatbin::cuda::read(a0) } };
const _: () = { use fatship_fatbin::limits as _; };
const _: () = { const C: u64 = fatship_fatbin::limits::EXPANSION_RATIO; };
const _: () = { const C: u64 = fatship_fatbin::limits::FREE_EXPANSION; };
const _: () = { const C: u64 = fatship_fatbin::limits::MAX_EXPANDED; };
const _: () = { const C: u64 = fatship_fatbin::limits::MAX_LISTING; };
const _: () = { const C: u64 = fatship_fatbin::limits::MAX_MEMBERS; };
const _: () = { const C: usize = fatship_fatbin::limits::MAX_PATH; };
const _: () = { fn f<'u>(a0: impl std::iter::IntoIterator<Item = &'u fatship_fatbin::Unit>) -> Vec<fatship_gpu::Arch> { fatship_fatbin::partial(a0) } };
const _: () = { fn f(a0: fatship_fatbin::Region<'_>, a1: &fatship_gpu::Catalog) -> fatship_fatbin::Result<fatship_fatbin::Scan> { fatship_fatbin::scan(a0, a1) } };
const _: () = { fn f(a0: &std::path::Path, a1: impl std::ops::FnMut(fatship_fatbin::Member<'_>)) -> fatship_fatbin::Result<fatship_fatbin::Container> { fatship_fatbin::walk(a0, a1) } };
const _: () = { fn f(a0: fatship_fatbin::Region<'_>, a1: &str, a2: impl std::ops::FnMut(fatship_fatbin::Member<'_>)) -> fatship_fatbin::Result<fatship_fatbin::Container> { fatship_fatbin::walk_region(a0, a1, a2) } };
const _: () = { const C: &'static [&'static str] = <fatship_fatbin::Codec>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_fatbin::Extent>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_fatbin::Format>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_fatbin::Role>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_fatbin::UnitKind>::NAMES; };
const _: () = { const C: &'static [fatship_fatbin::Codec] = <fatship_fatbin::Codec>::ALL; };
const _: () = { const C: &'static [fatship_fatbin::Extent] = <fatship_fatbin::Extent>::ALL; };
const _: () = { const C: &'static [fatship_fatbin::Format] = <fatship_fatbin::Format>::ALL; };
const _: () = { const C: &'static [fatship_fatbin::Role] = <fatship_fatbin::Role>::ALL; };
const _: () = { const C: &'static [fatship_fatbin::UnitKind] = <fatship_fatbin::UnitKind>::ALL; };
const _: () = { const C: &str = <fatship_fatbin::KpackRef>::PLACEHOLDER; };
const _: () = { fn f(a0: fatship_fatbin::Codec) -> &'static str { <fatship_fatbin::Codec>::name(a0) } };
const _: () = { fn f(a0: fatship_fatbin::Extent) -> &'static str { <fatship_fatbin::Extent>::name(a0) } };
const _: () = { fn f(a0: fatship_fatbin::Format) -> &'static str { <fatship_fatbin::Format>::name(a0) } };
const _: () = { fn f(a0: fatship_fatbin::Role) -> &'static str { <fatship_fatbin::Role>::name(a0) } };
const _: () = { fn f(a0: fatship_fatbin::UnitKind) -> &'static str { <fatship_fatbin::UnitKind>::name(a0) } };
const _: () = { fn f(v: Box<Vec<u8>>) -> Box<impl ?Sized + fatship_fatbin::Source> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Codec>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Container>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Coverage>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Detail>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Error>) -> Box<impl ?Sized + Send + Sync + std::convert::From<std::io::Error> + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Extent>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Foreign>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Format>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Found>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::KpackRef>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Link>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Role>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Scan>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::Unit>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::UnitKind>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::bundle::TooManyArchs>) -> Box<impl ?Sized + Send + Sync + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_fatbin::code_object::Kernel>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<std::fs::File>) -> Box<impl ?Sized + fatship_fatbin::Source> { v } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Member<'a>) -> fatship_fatbin::Result<fatship_fatbin::Region<'a>> { <fatship_fatbin::Member<'a>>::content(a0) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Member<'a>, a1: &fatship_gpu::Catalog) -> fatship_fatbin::Result<fatship_fatbin::Scan> { <fatship_fatbin::Member<'a>>::fingerprint(a0, a1) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Member<'a>, a1: &fatship_gpu::Catalog) -> fatship_fatbin::Result<fatship_fatbin::Scan> { <fatship_fatbin::Member<'a>>::scan(a0, a1) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Member<'a>, a1: &fatship_gpu::Catalog, a2: fatship_fatbin::Detail) -> (fatship_fatbin::Scan, Vec<fatship_fatbin::Error>) { <fatship_fatbin::Member<'a>>::salvage(a0, a1, a2) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Region<'a>) -> bool { <fatship_fatbin::Region<'a>>::is_empty(a0) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Region<'a>) -> fatship_fatbin::Reader<'a> { <fatship_fatbin::Region<'a>>::reader(a0) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Region<'a>) -> u64 { <fatship_fatbin::Region<'a>>::len(a0) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Region<'a>, a1: &[u8]) -> bool { <fatship_fatbin::Region<'a>>::starts_with(a0, a1) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Region<'a>, a1: u64) -> fatship_fatbin::Result<Vec<u8>> { <fatship_fatbin::Region<'a>>::head(a0, a1) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Region<'a>, a1: u64, a2: u64, a3: &str) -> fatship_fatbin::Result<Vec<u8>> { <fatship_fatbin::Region<'a>>::bytes(a0, a1, a2, a3) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Region<'a>, a1: u64, a2: u64, a3: &str) -> fatship_fatbin::Result<fatship_fatbin::Region<'a>> { <fatship_fatbin::Region<'a>>::slice(a0, a1, a2, a3) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_fatbin::Tally<'a>, a1: &fatship_gpu::Target) -> fatship_fatbin::Coverage { <fatship_fatbin::Tally<'a>>::coverage(a0, a1) } };
const _: () = { fn f<'a, 'u>(a0: impl std::iter::IntoIterator<Item = &'u fatship_fatbin::Unit>, a1: &'a fatship_gpu::Catalog) -> fatship_fatbin::Tally<'a> { <fatship_fatbin::Tally<'a>>::new(a0, a1) } };
const _: () = { fn f<'a>(a0: &'a dyn fatship_fatbin::Source, a1: u64) -> fatship_fatbin::Region<'a> { <fatship_fatbin::Region<'a>>::new(a0, a1) } };
const _: () = { fn f<'a>(a0: fatship_fatbin::Member<'a>) -> fatship_fatbin::Result<()> { <fatship_fatbin::Member<'a>>::verify(a0) } };
const _: () = { fn f<'a>(v: Box<fatship_fatbin::Member<'a>>) -> Box<impl ?Sized + std::marker::Unpin> { v } };
const _: () = { fn f<'a>(v: Box<fatship_fatbin::Reader<'a>>) -> Box<impl ?Sized + std::marker::Unpin> { v } };
const _: () = { fn f<'a>(v: Box<fatship_fatbin::Region<'a>>) -> Box<impl ?Sized + Clone + Copy + std::convert::From<&'a Vec<u8>> + std::marker::Unpin> { v } };
const _: () = { fn f<'a>(v: Box<fatship_fatbin::Tally<'a>>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f<'a>(v: Box<fatship_fatbin::bundle::Entry<'a>>) -> Box<impl ?Sized + std::marker::Unpin> { v } };
const _: () = { fn f<'de>(v: Box<fatship_fatbin::Codec>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_fatbin::Extent>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_fatbin::Format>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_fatbin::Role>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_fatbin::UnitKind>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'impl_>(v: Box<fatship_fatbin::Reader<'impl_>>) -> Box<impl ?Sized + std::io::Read + std::io::Seek> { v } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::Coverage) -> fatship_fatbin::Extent { <fatship_fatbin::Coverage>::extent(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::Error) -> &'static str { <fatship_fatbin::Error>::help(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::Found, a1: &fatship_gpu::Catalog) -> fatship_gpu::Image { <fatship_fatbin::Found>::image(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::KpackRef, a1: &str) -> impl std::iter::Iterator<Item = String> { <fatship_fatbin::KpackRef>::patterns(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::KpackRef, a1: &str, a2: &str) -> bool { <fatship_fatbin::KpackRef>::reaches(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::Scan) -> Vec<fatship_gpu::Arch> { <fatship_fatbin::Scan>::archs(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::Scan) -> Vec<fatship_gpu::Arch> { <fatship_fatbin::Scan>::partial(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::Scan) -> bool { <fatship_fatbin::Scan>::is_empty(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::Scan) -> impl std::iter::Iterator<Item = &'this fatship_fatbin::Found> { <fatship_fatbin::Scan>::images(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::Scan, a1: &fatship_gpu::Catalog, a2: &fatship_gpu::Target) -> fatship_fatbin::Coverage { <fatship_fatbin::Scan>::coverage(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::Unit) -> bool { <fatship_fatbin::Unit>::counts(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_fatbin::Unit) -> impl std::iter::Iterator<Item = &'this fatship_fatbin::Found> { <fatship_fatbin::Unit>::usable(a0) } };
const _: () = { fn f<'this>(a0: &'this mut fatship_fatbin::Scan, a1: &fatship_fatbin::Scan) -> bool { <fatship_fatbin::Scan>::attach(a0, a1) } };
const _: () = { fn f(v: &fatship_packaging::Code) { match v {
    fatship_packaging::Code { .. } => { }
} } };
const _: () = { fn f(v: &fatship_packaging::CodeHashes) { match v {
    fatship_packaging::CodeHashes(_0) => { type_of(_0).is::<std::collections::BTreeMap<String, fatship_packaging::Digest>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::Compiler) { match v {
    fatship_packaging::Compiler { name: _name, kind: _kind, compiler: _compiler } => { type_of(_name).is::<String>(); type_of(_kind).is::<String>(); type_of(_compiler).is::<String>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::Component) { match v {
    fatship_packaging::Component { name: _name, required: _required, fallback: _fallback, archs: _archs, dropped: _dropped, fatbins: _fatbins } => { type_of(_name).is::<String>(); type_of(_required).is::<bool>(); type_of(_fallback).is::<Option<String>>(); type_of(_archs).is::<Vec<fatship_gpu::Arch>>(); type_of(_dropped).is::<Vec<fatship_packaging::Dropped>>(); type_of(_fatbins).is::<Vec<fatship_packaging::Fatbin>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::Cpu) { match v {
    fatship_packaging::Cpu::V1 => {}
    fatship_packaging::Cpu::V2 => {}
    fatship_packaging::Cpu::V3 => {}
    fatship_packaging::Cpu::V4 => {}
} } };
const _: () = { fn f(v: &fatship_packaging::Digest) { match v {
    fatship_packaging::Digest(_0) => { type_of(_0).is::<[u8; 32]>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::Dropped) { match v {
    fatship_packaging::Dropped { arch: _arch, reason: _reason } => { type_of(_arch).is::<fatship_gpu::Arch>(); type_of(_reason).is::<String>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::Engine) { match v {
    fatship_packaging::Engine { path: _path, smoke: _smoke, smoke_program: _smoke_program, bench: _bench, .. } => { type_of(_path).is::<String>(); type_of(_smoke).is::<fatship_packaging::Smoke>(); type_of(_smoke_program).is::<Option<String>>(); type_of(_bench).is::<Option<fatship_packaging::smoke::Bench>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::Error) { match v {
    fatship_packaging::Error::Damaged { archive: _archive, problem: _problem } => { type_of(_archive).is::<std::path::PathBuf>(); type_of(_problem).is::<String>(); }
    fatship_packaging::Error::TooNew { archive: _archive, schema: _schema } => { type_of(_archive).is::<std::path::PathBuf>(); type_of(_schema).is::<u32>(); }
    fatship_packaging::Error::Member { path: _path, problem: _problem } => { type_of(_path).is::<String>(); type_of(_problem).is::<String>(); }
    fatship_packaging::Error::Unreadable { path: _path, problem: _problem } => { type_of(_path).is::<std::path::PathBuf>(); type_of(_problem).is::<String>(); }
    fatship_packaging::Error::Bundle { problem: _problem, fix: _fix } => { type_of(_problem).is::<String>(); type_of(_fix).is::<String>(); }
    fatship_packaging::Error::Io(_0) => { type_of(_0).is::<std::io::Error>(); }
    _ => {}
} } };
const _: () = { fn f(v: &fatship_packaging::Fatbin) { match v {
    fatship_packaging::Fatbin { path: _path, images: _images } => { type_of(_path).is::<String>(); type_of(_images).is::<Vec<fatship_gpu::Image>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::File) { match v {
    fatship_packaging::File { path: _path, size: _size, sha256: _sha256, executable: _executable } => { type_of(_path).is::<String>(); type_of(_size).is::<u64>(); type_of(_sha256).is::<fatship_packaging::Digest>(); type_of(_executable).is::<bool>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::Floors) { match v {
    fatship_packaging::Floors { glibc: _glibc, glibcxx: _glibcxx, cpu: _cpu } => { type_of(_glibc).is::<Option<fatship_gpu::Version>>(); type_of(_glibcxx).is::<Option<fatship_gpu::Version>>(); type_of(_cpu).is::<Option<fatship_packaging::Cpu>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::HipRuntime) { match v {
    fatship_packaging::HipRuntime::System => {}
    fatship_packaging::HipRuntime::Bundled => {}
} } };
const _: () = { fn f(v: &fatship_packaging::Manifest) { match v {
    fatship_packaging::Manifest { schema: _schema, name: _name, product: _product, platform: _platform, backend: _backend, variant: _variant, archs: _archs, images: _images, floors: _floors, policy: _policy, defines: _defines, engine: _engine, components: _components, toolchains: _toolchains, experimental: _experimental, commit: _commit, dirty: _dirty, repository: _repository, files: _files, .. } => { type_of(_schema).is::<u32>(); type_of(_name).is::<String>(); type_of(_product).is::<fatship_packaging::Product>(); type_of(_platform).is::<fatship_gpu::Platform>(); type_of(_backend).is::<fatship_gpu::Backend>(); type_of(_variant).is::<String>(); type_of(_archs).is::<Vec<fatship_gpu::Arch>>(); type_of(_images).is::<Vec<fatship_gpu::Image>>(); type_of(_floors).is::<fatship_packaging::Floors>(); type_of(_policy).is::<fatship_packaging::Policy>(); type_of(_defines).is::<Vec<String>>(); type_of(_engine).is::<Option<fatship_packaging::Engine>>(); type_of(_components).is::<Vec<fatship_packaging::Component>>(); type_of(_toolchains).is::<Vec<fatship_packaging::Compiler>>(); type_of(_experimental).is::<std::collections::BTreeMap<String, u32>>(); type_of(_commit).is::<Option<String>>(); type_of(_dirty).is::<bool>(); type_of(_repository).is::<Option<String>>(); type_of(_files).is::<Vec<fatship_packaging::File>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::OptionalLibrary) { match v {
    fatship_packaging::OptionalLibrary { library: _library, arch: _arch, reason: _reason } => { type_of(_library).is::<String>(); type_of(_arch).is::<fatship_gpu::Arch>(); type_of(_reason).is::<String>(); }
} } };
const _: () = { fn f<R>(v: &fatship_packaging::Package<R>) { match v {
    fatship_packaging::Package { .. } => { }
} } };
const _: () = { fn f(v: &fatship_packaging::Policy) { match v {
    fatship_packaging::Policy { floors: _floors, hip_runtime: _hip_runtime, system: _system, optional: _optional, .. } => { type_of(_floors).is::<fatship_packaging::Floors>(); type_of(_hip_runtime).is::<Option<fatship_packaging::HipRuntime>>(); type_of(_system).is::<Vec<String>>(); type_of(_optional).is::<Vec<fatship_packaging::OptionalLibrary>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::Product) { match v {
    fatship_packaging::Product { name: _name, version: _version } => { type_of(_name).is::<String>(); type_of(_version).is::<String>(); }
} } };
const _: () = { fn f<T>(v: fatship_packaging::Result<T>) -> std::result::Result<T, fatship_packaging::Error> { v } };
const _: () = { fn f(v: &fatship_packaging::Run) { match v {
    fatship_packaging::Run { args: _args, expect: _expect } => { type_of(_args).is::<Vec<String>>(); type_of(_expect).is::<Vec<String>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::Smoke) { match v {
    fatship_packaging::Smoke::Selftest => {}
    fatship_packaging::Smoke::Command { start: _start, gpu: _gpu } => { type_of(_start).is::<fatship_packaging::Run>(); type_of(_gpu).is::<Option<fatship_packaging::Run>>(); }
    fatship_packaging::Smoke::None => {}
    _ => {}
} } };
const _: () = { use fatship_packaging::atomic as _; };
const _: () = { const C: &str = fatship_packaging::atomic::PREFIX; };
const _: () = { fn f(a0: &std::path::Path, a1: impl std::io::Read) -> std::io::Result<bool> { fatship_packaging::atomic::create(a0, a1) } };
const _: () = { fn f(a0: &std::path::Path) -> std::io::Result<tempfile::NamedTempFile> { fatship_packaging::atomic::temporary(a0) } };
const _: () = { fn f(a0: &std::path::Path, a1: &[u8]) -> std::io::Result<()> { fatship_packaging::atomic::write(a0, a1) } };
const _: () = { fn f(a0: &std::path::Path, a1: &[u8]) -> std::io::Result<()> { fatship_packaging::atomic::write_unsynced(a0, a1) } };
#[cfg(feature = "all")] const _: () = { use fatship_packaging::build as _; };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_packaging::build::Audit) { match v {
    fatship_packaging::build::Audit { findings: _findings, notes: _notes, platform: _platform, archs: _archs, images: _images, floors: _floors, files: _files, binaries: _binaries, .. } => { type_of(_findings).is::<Vec<fatship_packaging::build::Finding>>(); type_of(_notes).is::<Vec<String>>(); type_of(_platform).is::<Option<fatship_gpu::Platform>>(); type_of(_archs).is::<Vec<fatship_gpu::Arch>>(); type_of(_images).is::<Vec<fatship_gpu::Image>>(); type_of(_floors).is::<fatship_packaging::Floors>(); type_of(_files).is::<usize>(); type_of(_binaries).is::<usize>(); }
} } };
#[cfg(feature = "all")] const _: () = { fn f<'a>(v: &fatship_packaging::build::Bundle<'a>) { match v {
    fatship_packaging::build::Bundle { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { const C: &str = fatship_packaging::build::COMPILE_COMMANDS; };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_packaging::build::Claims) { match v {
    fatship_packaging::build::Claims { platform: _platform, archs: _archs, are_cards: _are_cards, partly: _partly, engine: _engine, policy: _policy, .. } => { type_of(_platform).is::<Option<fatship_gpu::Platform>>(); type_of(_archs).is::<Vec<fatship_gpu::Arch>>(); type_of(_are_cards).is::<bool>(); type_of(_partly).is::<Vec<fatship_gpu::Arch>>(); type_of(_engine).is::<Option<String>>(); type_of(_policy).is::<fatship_packaging::Policy>(); }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_packaging::build::Finding) { match v {
    fatship_packaging::build::Finding { kind: _kind, file: _file, problem: _problem, fix: _fix, .. } => { type_of(_kind).is::<fatship_packaging::build::Kind>(); type_of(_file).is::<String>(); type_of(_problem).is::<String>(); type_of(_fix).is::<String>(); }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_packaging::build::Ingredient) { match v {
    fatship_packaging::build::Ingredient { name: _name, version: _version, purl: _purl, license: _license, path: _path, license_files: _license_files } => { type_of(_name).is::<String>(); type_of(_version).is::<Option<String>>(); type_of(_purl).is::<Option<String>>(); type_of(_license).is::<Option<String>>(); type_of(_path).is::<Option<String>>(); type_of(_license_files).is::<Vec<std::path::PathBuf>>(); }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_packaging::build::Kind) { match v {
    fatship_packaging::build::Kind::ArchMissing => {}
    fatship_packaging::build::Kind::LibraryCode => {}
    fatship_packaging::build::Kind::LibraryData => {}
    fatship_packaging::build::Kind::UnresolvedImport => {}
    fatship_packaging::build::Kind::BuilderPath => {}
    fatship_packaging::build::Kind::Floor => {}
    fatship_packaging::build::Kind::NativeCpu => {}
    fatship_packaging::build::Kind::HipRuntime => {}
    fatship_packaging::build::Kind::Name => {}
    fatship_packaging::build::Kind::ExecuteBit => {}
    fatship_packaging::build::Kind::WrongPlatform => {}
    fatship_packaging::build::Kind::Damaged => {}
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_packaging::build::Role) { match v {
    fatship_packaging::build::Role::Program => {}
    fatship_packaging::build::Role::Data => {}
    fatship_packaging::build::Role::ByContent => {}
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_packaging::build::Stage) { match v {
    fatship_packaging::build::Stage { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path, a1: &fatship_gpu::Catalog, a2: impl std::ops::FnOnce(&mut fatship_packaging::build::Claims)) -> fatship_packaging::Result<fatship_packaging::build::Audit> { fatship_packaging::build::audit(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &str, a1: impl std::io::Read) -> Option<fatship_packaging::build::Finding> { fatship_packaging::build::check_compile_commands(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &[fatship_gpu::Arch], a1: &fatship_gpu::Catalog) -> Vec<fatship_gpu::Arch> { fatship_packaging::build::devices(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &[std::path::PathBuf], a1: fatship_gpu::Platform, a2: &str) -> Option<std::path::PathBuf> { fatship_packaging::build::find_library(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &str) -> bool { fatship_packaging::build::is_native_flag(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &str, a1: &str) -> bool { fatship_packaging::build::is_part_of(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path, a1: &[fatship_gpu::Arch], a2: &fatship_packaging::Policy, a3: &fatship_gpu::Catalog) -> Vec<fatship_gpu::Arch> { fatship_packaging::build::lacks_data(a0, a1, a2, a3) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path) -> Vec<std::path::PathBuf> { fatship_packaging::build::licenses_in(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &fatship_packaging::Manifest, a1: &std::path::Path, a2: impl std::io::Write + std::io::Seek) -> std::io::Result<()> { fatship_packaging::build::write_archive(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: (&str, &[u8]), a1: &[fatship_packaging::File], a2: &std::path::Path, a3: impl std::io::Write + std::io::Seek) -> std::io::Result<()> { fatship_packaging::build::write_zip(a0, a1, a2, a3) } };
const _: () = { use fatship_packaging::folder as _; };
const _: () = { fn f(a0: &std::path::Path) -> Vec<std::path::PathBuf> { fatship_packaging::folder::children(a0) } };
const _: () = { use fatship_packaging::member as _; };
const _: () = { const C: usize = fatship_packaging::member::MAX_PATH; };
const _: () = { fn f<'a>(a0: impl std::iter::IntoIterator<Item = &'a str>) -> fatship_packaging::Result<()> { fatship_packaging::member::check_all(a0) } };
const _: () = { fn f(a0: &str) -> Option<String> { fatship_packaging::member::problem(a0) } };
const _: () = { use fatship_packaging::smoke as _; };
const _: () = { fn f(v: &fatship_packaging::smoke::Bench) { match v {
    fatship_packaging::smoke::Bench { program: _program, args: _args, figures: _figures, .. } => { type_of(_program).is::<Option<String>>(); type_of(_args).is::<Vec<String>>(); type_of(_figures).is::<Vec<fatship_packaging::smoke::Reading>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::smoke::Check) { match v {
    fatship_packaging::smoke::Check { name: _name, component: _component, passed: _passed, detail: _detail, .. } => { type_of(_name).is::<String>(); type_of(_component).is::<Option<String>>(); type_of(_passed).is::<bool>(); type_of(_detail).is::<Option<String>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::smoke::CpuDevice) { match v {
    fatship_packaging::smoke::CpuDevice { driver: _driver, libraries: _libraries, .. } => { type_of(_driver).is::<std::path::PathBuf>(); type_of(_libraries).is::<Vec<std::path::PathBuf>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::smoke::Evidence) { match v {
    fatship_packaging::smoke::Evidence::Built => {}
    fatship_packaging::smoke::Evidence::Verified => {}
} } };
const _: () = { fn f(v: &fatship_packaging::smoke::Examined) { match v {
    fatship_packaging::smoke::Examined { record: _record, outcome: _outcome, checks: _checks, log: _log, .. } => { type_of(_record).is::<fatship_packaging::smoke::Record>(); type_of(_outcome).is::<String>(); type_of(_checks).is::<Vec<fatship_packaging::smoke::Check>>(); type_of(_log).is::<String>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::smoke::Figure) { match v {
    fatship_packaging::smoke::Figure { name: _name, unit: _unit, median: _median, min: _min, max: _max, count: _count, .. } => { type_of(_name).is::<String>(); type_of(_unit).is::<String>(); type_of(_median).is::<f64>(); type_of(_min).is::<f64>(); type_of(_max).is::<f64>(); type_of(_count).is::<u32>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::smoke::Reading) { match v {
    fatship_packaging::smoke::Reading { name: _name, unit: _unit, samples: _samples, line: _line, .. } => { type_of(_name).is::<String>(); type_of(_unit).is::<String>(); type_of(_samples).is::<Option<String>>(); type_of(_line).is::<Option<String>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::smoke::Record) { match v {
    fatship_packaging::smoke::Record { schema: _schema, package: _package, archive_sha256: _archive_sha256, device: _device, arch: _arch, wine: _wine, passed: _passed, evidence: _evidence, summary: _summary, runtime: _runtime, checks: _checks, failures: _failures, .. } => { type_of(_schema).is::<u32>(); type_of(_package).is::<String>(); type_of(_archive_sha256).is::<fatship_packaging::Digest>(); type_of(_device).is::<Option<String>>(); type_of(_arch).is::<Option<fatship_gpu::Arch>>(); type_of(_wine).is::<bool>(); type_of(_passed).is::<bool>(); type_of(_evidence).is::<fatship_packaging::smoke::Evidence>(); type_of(_summary).is::<String>(); type_of(_runtime).is::<Option<fatship_packaging::smoke::Runtime>>(); type_of(_checks).is::<usize>(); type_of(_failures).is::<Vec<String>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::smoke::Runtime) { match v {
    fatship_packaging::smoke::Runtime { path: _path, version: _version } => { type_of(_path).is::<Option<String>>(); type_of(_version).is::<Option<String>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::smoke::Timing) { match v {
    fatship_packaging::smoke::Timing { figures: _figures, error: _error, wrong: _wrong, .. } => { type_of(_figures).is::<Vec<fatship_packaging::smoke::Figure>>(); type_of(_error).is::<Option<String>>(); type_of(_wrong).is::<Option<String>>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::smoke::Venue) { match v {
    fatship_packaging::smoke::Venue::Gpu { name: _name, target: _target, env: _env, own_runtime: _own_runtime } => { type_of(_name).is::<String>(); type_of(_target).is::<fatship_gpu::Target>(); type_of(_env).is::<Vec<(String, std::ffi::OsString)>>(); type_of(_own_runtime).is::<bool>(); }
    fatship_packaging::smoke::Venue::Cpu { why: _why, wine: _wine } => { type_of(_why).is::<Option<String>>(); type_of(_wine).is::<Option<fatship_packaging::smoke::Wine>>(); }
    fatship_packaging::smoke::Venue::Nowhere { why: _why } => { type_of(_why).is::<String>(); }
} } };
const _: () = { fn f(v: &fatship_packaging::smoke::Wine) { match v {
    fatship_packaging::smoke::Wine { program: _program, prefix: _prefix } => { type_of(_program).is::<std::path::PathBuf>(); type_of(_prefix).is::<std::path::PathBuf>(); }
} } };
const _: () = { fn f(a0: &fatship_packaging::Manifest, a1: &std::path::Path, a2: fatship_packaging::Digest, a3: &fatship_packaging::smoke::Venue, a4: std::time::Duration, a5: &std::path::Path) -> fatship_packaging::Result<fatship_packaging::smoke::Examined> { fatship_packaging::smoke::examine(a0, a1, a2, a3, a4, a5) } };
const _: () = { fn f(a0: &std::path::Path, a1: &fatship_packaging::smoke::Venue, a2: &std::path::Path, a3: std::time::Duration) -> fatship_packaging::Result<fatship_packaging::smoke::Record> { fatship_packaging::smoke::run(a0, a1, a2, a3) } };
const _: () = { fn f(a0: &fatship_packaging::Manifest, a1: &std::path::Path, a2: fatship_packaging::Digest, a3: &fatship_packaging::smoke::Venue, a4: std::time::Duration) -> fatship_packaging::Result<fatship_packaging::smoke::Record> { fatship_packaging::smoke::run_unpacked(a0, a1, a2, a3, a4) } };
const _: () = { fn f(a0: &std::path::Path, a1: &fatship_packaging::smoke::Venue, a2: Option<&fatship_packaging::smoke::CpuDevice>, a3: &std::path::Path, a4: std::time::Duration) -> fatship_packaging::Result<fatship_packaging::smoke::Record> { fatship_packaging::smoke::run_with(a0, a1, a2, a3, a4) } };
const _: () = { fn f(a0: &fatship_packaging::Manifest, a1: &std::path::Path, a2: &fatship_packaging::smoke::Venue, a3: Option<&std::path::Path>, a4: std::time::Duration, a5: &std::path::Path) -> fatship_packaging::smoke::Timing { fatship_packaging::smoke::time(a0, a1, a2, a3, a4, a5) } };
const _: () = { use fatship_packaging::text as _; };
const _: () = { fn f(a0: impl std::io::Read, a1: u64, a2: &str) -> std::io::Result<Vec<u8>> { fatship_packaging::text::at_most(a0, a1, a2) } };
const _: () = { fn f(a0: &str) -> String { fatship_packaging::text::markdown(a0) } };
const _: () = { fn f(a0: &std::path::Path, a1: u64) -> std::io::Result<String> { fatship_packaging::text::read(a0, a1) } };
const _: () = { const C: &'static [&'static str] = <fatship_packaging::Cpu>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_packaging::HipRuntime>::NAMES; };
#[cfg(feature = "all")] const _: () = { const C: &'static [&'static str] = <fatship_packaging::build::Kind>::NAMES; };
const _: () = { const C: &'static [&'static str] = <fatship_packaging::smoke::Evidence>::NAMES; };
const _: () = { const C: &'static [fatship_packaging::Cpu] = <fatship_packaging::Cpu>::ALL; };
const _: () = { const C: &'static [fatship_packaging::HipRuntime] = <fatship_packaging::HipRuntime>::ALL; };
#[cfg(feature = "all")] const _: () = { const C: &'static [fatship_packaging::build::Kind] = <fatship_packaging::build::Kind>::ALL; };
const _: () = { const C: &'static [fatship_packaging::smoke::Evidence] = <fatship_packaging::smoke::Evidence>::ALL; };
const _: () = { const C: &str = <fatship_packaging::Manifest>::PATH; };
const _: () = { const C: u32 = <fatship_packaging::Manifest>::SCHEMA; };
const _: () = { const C: u32 = <fatship_packaging::smoke::Record>::SCHEMA; };
const _: () = { fn f() -> fatship_gpu::Version { <fatship_packaging::Floors>::default_glibc() } };
const _: () = { fn f(a0: &[u8]) -> fatship_packaging::Digest { <fatship_packaging::Digest>::of(a0) } };
const _: () = { fn f(a0: &fatship_packaging::Manifest, a1: &fatship_gpu::probe::Machine, a2: fatship_gpu::probe::Choice) -> std::result::Result<fatship_packaging::smoke::Venue, String> { <fatship_packaging::smoke::Venue>::on_card(a0, a1, a2) } };
const _: () = { fn f(a0: &std::path::Path) -> Option<fatship_packaging::smoke::Record> { <fatship_packaging::smoke::Record>::beside(a0) } };
const _: () = { fn f(a0: &std::path::Path) -> Vec<fatship_packaging::smoke::Record> { <fatship_packaging::smoke::Record>::all_in(a0) } };
const _: () = { fn f(a0: &std::path::Path) -> fatship_packaging::Result<fatship_packaging::Manifest> { <fatship_packaging::Manifest>::read(a0) } };
const _: () = { fn f(a0: &std::path::Path) -> fatship_packaging::Result<fatship_packaging::Package> { <fatship_packaging::Package>::open(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path) -> fatship_packaging::build::Stage { <fatship_packaging::build::Stage>::new(a0) } };
const _: () = { fn f(a0: &std::path::Path) -> std::io::Result<fatship_packaging::Digest> { <fatship_packaging::Digest>::of_file(a0) } };
const _: () = { fn f(a0: &std::path::Path) -> std::path::PathBuf { <fatship_packaging::smoke::Record>::path(a0) } };
const _: () = { fn f(a0: &std::path::Path, a1: &fatship_packaging::Manifest, a2: &fatship_gpu::Catalog) -> fatship_packaging::Result<fatship_packaging::Code> { <fatship_packaging::Code>::read(a0, a1, a2) } };
const _: () = { fn f(a0: String, a1: fatship_packaging::Smoke) -> fatship_packaging::Engine { <fatship_packaging::Engine>::new(a0, a1) } };
const _: () = { fn f(a0: fatship_gpu::Platform, a1: fatship_gpu::Backend, a2: &str) -> String { <fatship_packaging::Manifest>::package_name(a0, a1, a2) } };
const _: () = { fn f(a0: fatship_packaging::Cpu) -> &'static str { <fatship_packaging::Cpu>::name(a0) } };
const _: () = { fn f(a0: fatship_packaging::HipRuntime) -> &'static str { <fatship_packaging::HipRuntime>::name(a0) } };
const _: () = { fn f(a0: fatship_packaging::Product, a1: fatship_gpu::Platform, a2: fatship_gpu::Backend, a3: &str) -> fatship_packaging::Manifest { <fatship_packaging::Manifest>::new(a0, a1, a2, a3) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: fatship_packaging::build::Kind) -> &'static str { <fatship_packaging::build::Kind>::name(a0) } };
const _: () = { fn f(a0: fatship_packaging::smoke::Evidence) -> &'static str { <fatship_packaging::smoke::Evidence>::name(a0) } };
const _: () = { fn f(a0: impl std::io::Read, a1: impl std::io::Write) -> std::io::Result<(fatship_packaging::Digest, u64)> { <fatship_packaging::Digest>::copy(a0, a1) } };
const _: () = { fn f(a0: std::path::PathBuf) -> fatship_packaging::smoke::CpuDevice { <fatship_packaging::smoke::CpuDevice>::new(a0) } };
const _: () = { fn f(v: Box<fatship_packaging::Code>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::CodeHashes>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Compiler>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Component>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Cpu>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Digest>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = &'static str>> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Dropped>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Engine>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Error>) -> Box<impl ?Sized + Send + Sync + std::convert::From<std::io::Error> + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Fatbin>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::File>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Floors>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::HipRuntime>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Manifest>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::OptionalLibrary>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Policy>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Product>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Run>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::Smoke>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_packaging::build::Audit>) -> Box<impl ?Sized + Clone + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_packaging::build::Claims>) -> Box<impl ?Sized + Clone + Send + Sync + for<'any> std::convert::From<&'any fatship_packaging::Manifest> + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_packaging::build::Finding>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_packaging::build::Ingredient>) -> Box<impl ?Sized + Clone + Send + Sync + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_packaging::build::Kind>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_packaging::build::Role>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_packaging::build::Stage>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::Bench>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::Check>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::CpuDevice>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::Evidence>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::Examined>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::Figure>) -> Box<impl ?Sized + Clone + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::Reading>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::Record>) -> Box<impl ?Sized + Clone + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::Runtime>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::Timing>) -> Box<impl ?Sized + Clone + Send + Sync + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::Venue>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_packaging::smoke::Wine>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_packaging::build::Bundle<'a>) -> Vec<&'this str> { <fatship_packaging::build::Bundle<'a>>::programs(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_packaging::build::Bundle<'a>) -> Vec<fatship_packaging::build::Finding> { <fatship_packaging::build::Bundle<'a>>::check_libraries(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_packaging::build::Bundle<'a>, a1: &std::path::Path) -> std::collections::BTreeMap<std::path::PathBuf, std::path::PathBuf> { <fatship_packaging::build::Bundle<'a>>::links_out_of(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_packaging::build::Bundle<'a>, a1: &str) -> bool { <fatship_packaging::build::Bundle<'a>>::has(a0, a1) } };
const _: () = { fn f<'a, 'this>(a0: &'this fatship_packaging::smoke::Bench, a1: &'a fatship_packaging::Manifest) -> std::result::Result<&'a str, String> { <fatship_packaging::smoke::Bench>::program_in(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this mut fatship_packaging::build::Bundle<'a>) -> fatship_packaging::Result<()> { <fatship_packaging::build::Bundle<'a>>::follow_imports(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this mut fatship_packaging::build::Bundle<'a>, a1: &str) -> fatship_packaging::Result<()> { <fatship_packaging::build::Bundle<'a>>::add_library(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this mut fatship_packaging::build::Bundle<'a>, a1: &str) { <fatship_packaging::build::Bundle<'a>>::set_engine(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this mut fatship_packaging::build::Bundle<'a>, a1: &str, a2: &std::path::Path, a3: bool) -> fatship_packaging::Result<usize> { <fatship_packaging::build::Bundle<'a>>::add(a0, a1, a2, a3) } };
const _: () = { fn f<'a>(a0: &fatship_packaging::Manifest, a1: impl std::ops::FnOnce() -> &'a fatship_gpu::probe::Machine, a2: Option<&fatship_packaging::smoke::Wine>) -> fatship_packaging::smoke::Venue { <fatship_packaging::smoke::Venue>::choose(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'a>(a0: fatship_gpu::Platform, a1: fatship_packaging::build::Claims, a2: &[std::path::PathBuf], a3: &'a fatship_gpu::Catalog) -> fatship_packaging::build::Bundle<'a> { <fatship_packaging::build::Bundle<'a>>::new(a0, a1, a2, a3) } };
#[cfg(feature = "all")] const _: () = { fn f<'a>(v: Box<fatship_packaging::build::Bundle<'a>>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::CodeHashes>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Compiler>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Component>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Cpu>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Digest>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Dropped>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Engine>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Fatbin>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::File>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Floors>) -> Box<impl ?Sized + serde::Deserialize<'de>> where fatship_packaging::Floors: std::default::Default { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::HipRuntime>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Manifest>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::OptionalLibrary>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Policy>) -> Box<impl ?Sized + serde::Deserialize<'de>> where fatship_packaging::Policy: std::default::Default { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Product>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Run>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::Smoke>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
#[cfg(feature = "all")] const _: () = { fn f<'de>(v: Box<fatship_packaging::build::Kind>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::smoke::Bench>) -> Box<impl ?Sized + serde::Deserialize<'de>> where fatship_packaging::smoke::Bench: std::default::Default { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::smoke::Check>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::smoke::Evidence>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::smoke::Figure>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::smoke::Reading>) -> Box<impl ?Sized + serde::Deserialize<'de>> where fatship_packaging::smoke::Reading: std::default::Default { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::smoke::Record>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::smoke::Runtime>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_packaging::smoke::Timing>) -> Box<impl ?Sized + serde::Deserialize<'de>> where fatship_packaging::smoke::Timing: std::default::Default { v } };
#[cfg(feature = "all")] const _: () = { fn f<'impl_, 'this>(a0: &'this fatship_packaging::build::Bundle<'impl_>, a1: &mut fatship_packaging::build::Stage) -> fatship_packaging::Result<Vec<fatship_packaging::build::Ingredient>> { <fatship_packaging::build::Bundle<'impl_>>::install(a0, a1) } };
const _: () = { fn f<'this, R>(a0: &'this fatship_packaging::Package<R>) -> &'this fatship_packaging::Manifest where R: std::io::Read + std::io::Seek { <fatship_packaging::Package<R>>::manifest(a0) } };
const _: () = { fn f<'this, R>(a0: &'this fatship_packaging::Package<R>) -> fatship_packaging::Digest where R: std::io::Read + std::io::Seek { <fatship_packaging::Package<R>>::manifest_sha256(a0) } };
const _: () = { fn f<'this, R>(a0: &'this mut fatship_packaging::Package<R>) -> fatship_packaging::Result<()> where R: std::io::Read + std::io::Seek { <fatship_packaging::Package<R>>::check(a0) } };
const _: () = { fn f<'this, R>(a0: &'this mut fatship_packaging::Package<R>, a1: &std::path::Path) -> fatship_packaging::Result<()> where R: std::io::Read + std::io::Seek { <fatship_packaging::Package<R>>::unpack(a0, a1) } };
const _: () = { fn f<'this, R>(a0: &'this mut fatship_packaging::Package<R>, a1: &std::path::Path, a2: impl std::ops::Fn(&fatship_packaging::File) -> Option<std::path::PathBuf>) -> fatship_packaging::Result<()> where R: std::io::Read + std::io::Seek { <fatship_packaging::Package<R>>::unpack_reusing(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_packaging::Code, a1: &fatship_gpu::Arch, a2: &fatship_gpu::Catalog) -> fatship_packaging::CodeHashes { <fatship_packaging::Code>::for_card(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_packaging::CodeHashes) -> Option<fatship_packaging::Digest> { <fatship_packaging::CodeHashes>::digest(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_packaging::Digest) -> String { <fatship_packaging::Digest>::short(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_packaging::Floors) -> Option<fatship_gpu::Version> { <fatship_packaging::Floors>::glibcxx_or_implied(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_packaging::Manifest) -> String { <fatship_packaging::Manifest>::archive_name(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_packaging::Manifest, a1: &str, a2: &str) -> Option<&'this fatship_packaging::Fatbin> { <fatship_packaging::Manifest>::fatbin(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_packaging::build::Audit) -> impl std::iter::Iterator<Item = &'this fatship_gpu::Image> { <fatship_packaging::build::Audit>::claimed_images(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_packaging::build::Ingredient) -> String { <fatship_packaging::build::Ingredient>::license_folder(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_packaging::build::Stage) -> &'this std::path::Path { <fatship_packaging::build::Stage>::dir(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_packaging::build::Stage) -> fatship_packaging::Result<Vec<fatship_packaging::File>> { <fatship_packaging::build::Stage>::files(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_packaging::build::Stage) -> fatship_packaging::Result<Vec<fatship_packaging::File>> { <fatship_packaging::build::Stage>::files_with_manifest(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_packaging::smoke::Reading) -> Option<String> { <fatship_packaging::smoke::Reading>::problem(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_packaging::smoke::Record) -> bool { <fatship_packaging::smoke::Record>::failed(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_packaging::smoke::Venue, a1: &fatship_packaging::smoke::Record) -> bool { <fatship_packaging::smoke::Venue>::adds_to(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_packaging::smoke::Wine, a1: &std::path::Path, a2: &std::path::Path) -> std::io::Result<std::process::Command> { <fatship_packaging::smoke::Wine>::command(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this mut fatship_packaging::Floors, a1: fatship_packaging::Floors) { <fatship_packaging::Floors>::raise(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this mut fatship_packaging::build::Stage, a1: &[fatship_packaging::build::Ingredient]) -> fatship_packaging::Result<()> { <fatship_packaging::build::Stage>::add_licenses(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this mut fatship_packaging::build::Stage, a1: &mut fatship_packaging::Manifest, a2: &[fatship_packaging::build::Ingredient], a3: &fatship_gpu::Catalog) -> fatship_packaging::Result<fatship_packaging::build::Audit> { <fatship_packaging::build::Stage>::seal(a0, a1, a2, a3) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this mut fatship_packaging::build::Stage, a1: &str, a2: fatship_packaging::build::Role, a3: impl std::io::Read) -> fatship_packaging::Result<()> { <fatship_packaging::build::Stage>::add(a0, a1, a2, a3) } };
const _: () = { fn f<R>(a0: &std::path::Path, a1: R) -> fatship_packaging::Result<fatship_packaging::Package<R>> where R: std::io::Read + std::io::Seek { <fatship_packaging::Package<R>>::from_reader(a0, a1) } };
const _: () = { fn f<R>(v: Box<fatship_packaging::Package<R>>) -> Box<impl ?Sized + Send> where R: Send { v } };
const _: () = { fn f<R>(v: Box<fatship_packaging::Package<R>>) -> Box<impl ?Sized + Sync> where R: Sync { v } };
const _: () = { fn f<R>(v: Box<fatship_packaging::Package<R>>) -> Box<impl ?Sized + std::marker::Unpin> where R: std::marker::Unpin { v } };
const _: () = { fn f<R>(v: Box<fatship_packaging::Package<R>>) -> Box<impl ?Sized + std::panic::RefUnwindSafe> where R: std::panic::RefUnwindSafe { v } };
const _: () = { fn f<R>(v: Box<fatship_packaging::Package<R>>) -> Box<impl ?Sized + std::panic::UnwindSafe> where R: std::panic::UnwindSafe { v } };
const _: () = { fn f(v: &fatship_feed_gen::Component) { match v {
    fatship_feed_gen::Component { name: _name, archs: _archs } => { type_of(_name).is::<String>(); type_of(_archs).is::<Vec<fatship_gpu::Arch>>(); }
} } };
const _: () = { fn f(v: &fatship_feed_gen::Entry) { match v {
    fatship_feed_gen::Entry { name: _name, version: _version, revision: _revision, platform: _platform, backend: _backend, archs: _archs, images: _images, components: _components, floors: _floors, hip_runtime: _hip_runtime, evidence: _evidence, code: _code, failing: _failing, experimental: _experimental, format: _format, url: _url, size: _size, sha256: _sha256, manifest_sha256: _manifest_sha256, installed_size: _installed_size, requires: _requires, .. } => { type_of(_name).is::<String>(); type_of(_version).is::<String>(); type_of(_revision).is::<u32>(); type_of(_platform).is::<fatship_gpu::Platform>(); type_of(_backend).is::<fatship_gpu::Backend>(); type_of(_archs).is::<Vec<fatship_gpu::Arch>>(); type_of(_images).is::<Vec<fatship_gpu::Image>>(); type_of(_components).is::<Vec<fatship_feed_gen::Component>>(); type_of(_floors).is::<fatship_packaging::Floors>(); type_of(_hip_runtime).is::<Option<fatship_packaging::HipRuntime>>(); type_of(_evidence).is::<std::collections::BTreeMap<String, String>>(); type_of(_code).is::<std::collections::BTreeMap<String, fatship_packaging::Digest>>(); type_of(_failing).is::<std::collections::BTreeMap<String, u32>>(); type_of(_experimental).is::<std::collections::BTreeMap<String, fatship_feed_gen::Trial>>(); type_of(_format).is::<String>(); type_of(_url).is::<String>(); type_of(_size).is::<u64>(); type_of(_sha256).is::<fatship_packaging::Digest>(); type_of(_manifest_sha256).is::<fatship_packaging::Digest>(); type_of(_installed_size).is::<u64>(); type_of(_requires).is::<Vec<String>>(); }
} } };
const _: () = { fn f(v: &fatship_feed_gen::Error) { match v {
    fatship_feed_gen::Error::Missing { source_name: _source_name, file: _file } => { type_of(_source_name).is::<String>(); type_of(_file).is::<String>(); }
    fatship_feed_gen::Error::Malformed { file: _file, problem: _problem } => { type_of(_file).is::<String>(); type_of(_problem).is::<String>(); }
    fatship_feed_gen::Error::Altered { file: _file, key: _key } => { type_of(_file).is::<String>(); type_of(_key).is::<fatship_feed_gen::KeyId>(); }
    fatship_feed_gen::Error::Untrusted { file: _file, signer: _signer, retired: _retired, trusted: _trusted } => { type_of(_file).is::<String>(); type_of(_signer).is::<Option<fatship_feed_gen::KeyId>>(); type_of(_retired).is::<bool>(); type_of(_trusted).is::<Vec<fatship_feed_gen::KeyId>>(); }
    fatship_feed_gen::Error::Other { what: _what, found: _found, wanted: _wanted } => { type_of(_what).is::<&'static str>(); type_of(_found).is::<String>(); type_of(_wanted).is::<String>(); }
    fatship_feed_gen::Error::Replayed { found: _found, seen: _seen } => { type_of(_found).is::<u64>(); type_of(_seen).is::<u64>(); }
    fatship_feed_gen::Error::Expired { expires_at: _expires_at, now: _now } => { type_of(_expires_at).is::<jiff::Timestamp>(); type_of(_now).is::<jiff::Timestamp>(); }
    fatship_feed_gen::Error::Refused { problem: _problem, fix: _fix } => { type_of(_problem).is::<String>(); type_of(_fix).is::<String>(); }
    fatship_feed_gen::Error::Package(_0) => { type_of(_0).is::<fatship_packaging::Error>(); }
    fatship_feed_gen::Error::Io(_0) => { type_of(_0).is::<std::io::Error>(); }
    _ => {}
} } };
const _: () = { fn f(v: &fatship_feed_gen::Feed) { match v {
    fatship_feed_gen::Feed { schema: _schema, product: _product, channel: _channel, sequence: _sequence, previous: _previous, generated_at: _generated_at, expires_at: _expires_at, keys: _keys, version: _version, withdrawn: _withdrawn, reports: _reports, .. } => { type_of(_schema).is::<u32>(); type_of(_product).is::<String>(); type_of(_channel).is::<String>(); type_of(_sequence).is::<u64>(); type_of(_previous).is::<Option<fatship_feed_gen::Link>>(); type_of(_generated_at).is::<jiff::Timestamp>(); type_of(_expires_at).is::<jiff::Timestamp>(); type_of(_keys).is::<fatship_feed_gen::KeySet>(); type_of(_version).is::<Option<String>>(); type_of(_withdrawn).is::<Vec<fatship_feed_gen::Withdrawal>>(); type_of(_reports).is::<Option<fatship_feed_gen::Reports>>(); }
} } };
const _: () = { #[derive(Clone, Copy)] struct Own; impl fatship_feed_gen::Fetch for Own { fn name(self: &Self) -> String { loop {} } fn fetch(self: &Self, file: &str, limit: u64) -> std::io::Result<Option<Vec<u8>>> { loop {} } } };
const _: () = { fn f<'this>(a0: &'this dyn fatship_feed_gen::Fetch) -> String { fatship_feed_gen::Fetch::name(a0) } };
const _: () = { fn f<'this>(a0: &'this dyn fatship_feed_gen::Fetch, a1: &str, a2: u64) -> std::io::Result<Option<Vec<u8>>> { fatship_feed_gen::Fetch::fetch(a0, a1, a2) } };
const _: () = { fn f(v: &fatship_feed_gen::Folder) { match v {
    fatship_feed_gen::Folder(_0) => { type_of(_0).is::<std::path::PathBuf>(); }
} } };
const _: () = { fn f(v: &fatship_feed_gen::KeyId) { match v {
    fatship_feed_gen::KeyId { .. } => { }
} } };
const _: () = { fn f(v: &fatship_feed_gen::KeySet) { match v {
    fatship_feed_gen::KeySet { trusted: _trusted, retired: _retired, changed_in: _changed_in } => { type_of(_trusted).is::<Vec<fatship_feed_gen::PublicKey>>(); type_of(_retired).is::<std::collections::BTreeSet<fatship_feed_gen::KeyId>>(); type_of(_changed_in).is::<Vec<u64>>(); }
} } };
const _: () = { fn f(v: &fatship_feed_gen::Level) { match v {
    fatship_feed_gen::Level::Built => {}
    fatship_feed_gen::Level::SameCode => {}
    fatship_feed_gen::Level::Reported => {}
    fatship_feed_gen::Level::Verified => {}
    _ => {}
} } };
const _: () = { fn f(v: &fatship_feed_gen::Link) { match v {
    fatship_feed_gen::Link { sequence: _sequence, sha256: _sha256 } => { type_of(_sequence).is::<u64>(); type_of(_sha256).is::<fatship_packaging::Digest>(); }
} } };
const _: () = { const C: u64 = fatship_feed_gen::MAX_KEY_FILE; };
const _: () = { fn f(v: &fatship_feed_gen::Pointer) { match v {
    fatship_feed_gen::Pointer { schema: _schema, sequence: _sequence } => { type_of(_schema).is::<u32>(); type_of(_sequence).is::<u64>(); }
} } };
const _: () = { fn f(v: &fatship_feed_gen::PublicKey) { match v {
    fatship_feed_gen::PublicKey { .. } => { }
} } };
const _: () = { fn f(v: &fatship_feed_gen::Reports) { match v {
    fatship_feed_gen::Reports { ids: _ids, sha256: _sha256, matched: _matched, .. } => { type_of(_ids).is::<std::collections::BTreeSet<String>>(); type_of(_sha256).is::<fatship_packaging::Digest>(); type_of(_matched).is::<std::collections::BTreeSet<String>>(); }
} } };
const _: () = { fn f<T>(v: fatship_feed_gen::Result<T>) -> std::result::Result<T, fatship_feed_gen::Error> { v } };
const _: () = { fn f(v: &fatship_feed_gen::Signed) { match v {
    fatship_feed_gen::Signed { feed: _feed, link: _link, .. } => { type_of(_feed).is::<fatship_feed_gen::Feed>(); type_of(_link).is::<fatship_feed_gen::Link>(); }
} } };
const _: () = { use fatship_feed_gen::Timestamp as _; };
const _: () = { fn f(v: &fatship_feed_gen::Trial) { match v {
    fatship_feed_gen::Trial { needed: _needed, passed: _passed, promoted: _promoted, images: _images, .. } => { type_of(_needed).is::<u32>(); type_of(_passed).is::<u32>(); type_of(_promoted).is::<bool>(); type_of(_images).is::<Vec<fatship_gpu::Image>>(); }
} } };
const _: () = { fn f(v: &fatship_feed_gen::Trust) { match v {
    fatship_feed_gen::Trust { .. } => { }
} } };
const _: () = { fn f(v: &fatship_feed_gen::Withdrawal) { match v {
    fatship_feed_gen::Withdrawal { version: _version, reason: _reason } => { type_of(_version).is::<String>(); type_of(_reason).is::<String>(); }
} } };
const _: () = { fn f(a0: &str) -> bool { fatship_feed_gen::is_web(a0) } };
#[cfg(feature = "all")] const _: () = { use fatship_feed_gen::release as _; };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_feed_gen::release::Built) { match v {
    fatship_feed_gen::release::Built { archive: _archive, manifest: _manifest, .. } => { type_of(_archive).is::<std::path::PathBuf>(); type_of(_manifest).is::<fatship_packaging::Manifest>(); }
} } };
#[cfg(feature = "all")] const _: () = { fn f<'a>(v: &fatship_feed_gen::release::Draft<'a>) { match v {
    fatship_feed_gen::release::Draft { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f<'a>(v: &fatship_feed_gen::release::Ledger<'a>) { match v {
    fatship_feed_gen::release::Ledger { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_feed_gen::release::Outbox) { match v {
    fatship_feed_gen::release::Outbox { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_feed_gen::release::SecretKey) { match v {
    fatship_feed_gen::release::SecretKey { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_feed_gen::release::Shelves) { match v {
    fatship_feed_gen::release::Shelves { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_feed_gen::release::Site) { match v {
    fatship_feed_gen::release::Site { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_feed_gen::release::Staged) { match v {
    fatship_feed_gen::release::Staged { signed: _signed, previous: _previous, files: _files, .. } => { type_of(_signed).is::<fatship_feed_gen::Signed>(); type_of(_previous).is::<Option<fatship_feed_gen::Feed>>(); type_of(_files).is::<Vec<String>>(); }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_feed_gen::release::Standing) { match v {
    fatship_feed_gen::release::Standing::Current => {}
    fatship_feed_gen::release::Standing::OtherBuild => {}
    fatship_feed_gen::release::Standing::Foreign => {}
    _ => {}
} } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path, a1: &std::path::Path) -> fatship_feed_gen::Result<Vec<String>> { fatship_feed_gen::release::publish(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path, a1: &[std::path::PathBuf], a2: &[fatship_feed_gen::release::SecretKey]) -> fatship_feed_gen::Result<std::path::PathBuf> { fatship_feed_gen::release::sign_archives(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { use fatship_feed_gen::release::strata as _; };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_feed_gen::release::strata::Key) { match v {
    fatship_feed_gen::release::strata::Key { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &str) -> fatship_feed_gen::Result<()> { fatship_feed_gen::release::strata::check_version(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &fatship_feed_gen::release::Site) -> bool { fatship_feed_gen::release::strata::is_published(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &fatship_feed_gen::Feed, a1: &fatship_feed_gen::release::Site, a2: &fatship_feed_gen::release::Outbox, a3: &fatship_feed_gen::release::strata::Key, a4: u64, a5: bool) -> fatship_feed_gen::Result<Vec<String>> { fatship_feed_gen::release::strata::write(a0, a1, a2, a3, a4, a5) } };
const _: () = { use fatship_feed_gen::report as _; };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_feed_gen::report::Accepted) { match v {
    fatship_feed_gen::report::Accepted { id: _id, at: _at, origin: _origin, .. } => { type_of(_id).is::<String>(); type_of(_at).is::<jiff::Timestamp>(); type_of(_origin).is::<fatship_feed_gen::report::Origin>(); }
} } };
const _: () = { fn f(v: &fatship_feed_gen::report::Card) { match v {
    fatship_feed_gen::report::Card { name: _name, arch: _arch, override_arch: _override_arch, pci_id: _pci_id, memory_mib: _memory_mib, integrated: _integrated, .. } => { type_of(_name).is::<String>(); type_of(_arch).is::<Option<fatship_gpu::Arch>>(); type_of(_override_arch).is::<Option<fatship_gpu::Arch>>(); type_of(_pci_id).is::<Option<String>>(); type_of(_memory_mib).is::<Option<u64>>(); type_of(_integrated).is::<bool>(); }
} } };
const _: () = { fn f(v: &fatship_feed_gen::report::Check) { match v {
    fatship_feed_gen::report::Check { name: _name, component: _component, passed: _passed, detail: _detail, .. } => { type_of(_name).is::<String>(); type_of(_component).is::<Option<String>>(); type_of(_passed).is::<bool>(); type_of(_detail).is::<Option<String>>(); }
} } };
const _: () = { use fatship_feed_gen::report::Figure as _; };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_feed_gen::report::Filed) { match v {
    fatship_feed_gen::report::Filed { report: _report, accepted: _accepted, arch: _arch, path: _path, .. } => { type_of(_report).is::<fatship_feed_gen::report::Report>(); type_of(_accepted).is::<fatship_feed_gen::report::Accepted>(); type_of(_arch).is::<fatship_gpu::Arch>(); type_of(_path).is::<std::path::PathBuf>(); }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_feed_gen::report::Origin) { match v {
    fatship_feed_gen::report::Origin::Published => {}
    fatship_feed_gen::report::Origin::OwnBuild => {}
    fatship_feed_gen::report::Origin::OtherCompiler => {}
    fatship_feed_gen::report::Origin::Unmatched => {}
} } };
const _: () = { fn f(v: &fatship_feed_gen::report::Report) { match v {
    fatship_feed_gen::report::Report { schema: _schema, created_at: _created_at, made_by: _made_by, package: _package, gpu: _gpu, other_gpus: _other_gpus, system: _system, code: _code, passed: _passed, summary: _summary, kernels: _kernels, figures: _figures, notes: _notes, .. } => { type_of(_schema).is::<u32>(); type_of(_created_at).is::<jiff::Timestamp>(); type_of(_made_by).is::<String>(); type_of(_package).is::<fatship_feed_gen::report::Subject>(); type_of(_gpu).is::<Option<fatship_feed_gen::report::Card>>(); type_of(_other_gpus).is::<Vec<fatship_feed_gen::report::Card>>(); type_of(_system).is::<fatship_feed_gen::report::System>(); type_of(_code).is::<fatship_packaging::CodeHashes>(); type_of(_passed).is::<bool>(); type_of(_summary).is::<String>(); type_of(_kernels).is::<Vec<fatship_feed_gen::report::Check>>(); type_of(_figures).is::<Vec<fatship_packaging::smoke::Figure>>(); type_of(_notes).is::<Vec<String>>(); }
} } };
const _: () = { fn f(v: &fatship_feed_gen::report::Subject) { match v {
    fatship_feed_gen::report::Subject { name: _name, product: _product, platform: _platform, backend: _backend, self_built: _self_built, commit: _commit, dirty: _dirty, toolchains: _toolchains, .. } => { type_of(_name).is::<String>(); type_of(_product).is::<fatship_packaging::Product>(); type_of(_platform).is::<fatship_gpu::Platform>(); type_of(_backend).is::<fatship_gpu::Backend>(); type_of(_self_built).is::<bool>(); type_of(_commit).is::<Option<String>>(); type_of(_dirty).is::<bool>(); type_of(_toolchains).is::<Vec<fatship_packaging::Compiler>>(); }
} } };
const _: () = { fn f(v: &fatship_feed_gen::report::System) { match v {
    fatship_feed_gen::report::System { os: _os, cpu: _cpu, ram_mib: _ram_mib, driver: _driver, runtime: _runtime, runtime_path: _runtime_path, .. } => { type_of(_os).is::<Option<String>>(); type_of(_cpu).is::<Option<String>>(); type_of(_ram_mib).is::<Option<u64>>(); type_of(_driver).is::<Option<String>>(); type_of(_runtime).is::<Option<String>>(); type_of(_runtime_path).is::<Option<String>>(); }
} } };
const _: () = { fn f(a0: &str, a1: Option<fatship_feed_gen::KeyId>) -> String { fatship_feed_gen::signature_name(a0, a1) } };
const _: () = { const C: &'static [&'static str] = <fatship_feed_gen::Level>::NAMES; };
#[cfg(feature = "all")] const _: () = { const C: &'static [&'static str] = <fatship_feed_gen::report::Origin>::NAMES; };
const _: () = { const C: &'static [fatship_feed_gen::Level] = <fatship_feed_gen::Level>::ALL; };
#[cfg(feature = "all")] const _: () = { const C: &'static [fatship_feed_gen::report::Origin] = <fatship_feed_gen::report::Origin>::ALL; };
const _: () = { const C: &str = <fatship_feed_gen::Pointer>::FILE; };
const _: () = { const C: u32 = <fatship_feed_gen::Feed>::SCHEMA; };
const _: () = { const C: u32 = <fatship_feed_gen::report::Report>::SCHEMA; };
const _: () = { const C: u64 = <fatship_feed_gen::Feed>::LIMIT; };
const _: () = { const C: u64 = <fatship_feed_gen::report::Report>::LIMIT; };
const _: () = { const C: usize = <fatship_feed_gen::report::Report>::MAX_ITEMS; };
const _: () = { const C: usize = <fatship_feed_gen::report::Report>::MAX_TEXT; };
#[cfg(feature = "all")] const _: () = { fn f() -> fatship_feed_gen::Result<(String, String)> { <fatship_feed_gen::release::strata::Key>::generate() } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &[std::path::PathBuf]) -> fatship_feed_gen::Result<Vec<fatship_feed_gen::release::Built>> { <fatship_feed_gen::release::Built>::open_all(a0) } };
const _: () = { fn f(a0: &std::path::Path) -> fatship_feed_gen::Result<fatship_feed_gen::PublicKey> { <fatship_feed_gen::PublicKey>::load(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path) -> fatship_feed_gen::Result<fatship_feed_gen::release::Built> { <fatship_feed_gen::release::Built>::open(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path) -> fatship_feed_gen::Result<fatship_feed_gen::release::Outbox> { <fatship_feed_gen::release::Outbox>::create(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path, a1: &[fatship_feed_gen::release::SecretKey], a2: &[fatship_feed_gen::PublicKey]) -> fatship_feed_gen::Result<fatship_feed_gen::release::Site> { <fatship_feed_gen::release::Site>::open(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path, a1: &fatship_gpu::Catalog) -> fatship_feed_gen::Result<Vec<fatship_feed_gen::report::Filed>> { <fatship_feed_gen::report::Filed>::read_all(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path, a1: &std::path::Path) -> fatship_feed_gen::Result<fatship_feed_gen::release::Staged> { <fatship_feed_gen::release::Staged>::open(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &std::path::Path, a1: fatship_feed_gen::release::Shelves, a2: &[fatship_feed_gen::release::SecretKey], a3: &[fatship_feed_gen::PublicKey]) -> fatship_feed_gen::Result<fatship_feed_gen::release::Site> { <fatship_feed_gen::release::Site>::open_shelves(a0, a1, a2, a3) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &str) -> String { <fatship_feed_gen::release::Shelves>::version_tag(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &str, a1: &str) -> fatship_feed_gen::Result<fatship_feed_gen::release::strata::Key> { <fatship_feed_gen::release::strata::Key>::parse(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &str, a1: &str) -> fatship_feed_gen::Result<fatship_feed_gen::report::Report> { <fatship_feed_gen::report::Report>::read(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &str, a1: &str) -> fatship_feed_gen::release::Shelves { <fatship_feed_gen::release::Shelves>::new(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &str, a1: &str, a2: impl std::ops::FnOnce() -> std::io::Result<String>) -> fatship_feed_gen::Result<fatship_feed_gen::release::SecretKey> { <fatship_feed_gen::release::SecretKey>::parse(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: Option<String>) -> fatship_feed_gen::Result<(String, fatship_feed_gen::PublicKey)> { <fatship_feed_gen::release::SecretKey>::generate(a0) } };
const _: () = { fn f(a0: String, a1: &fatship_packaging::Manifest, a2: bool) -> fatship_feed_gen::report::Report { <fatship_feed_gen::report::Report>::new(a0, a1, a2) } };
const _: () = { fn f(a0: fatship_feed_gen::Level) -> &'static str { <fatship_feed_gen::Level>::name(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: fatship_feed_gen::release::Outbox, a1: &fatship_feed_gen::Feed) -> fatship_feed_gen::Result<()> { <fatship_feed_gen::release::Outbox>::close(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: fatship_feed_gen::report::Origin) -> &'static str { <fatship_feed_gen::report::Origin>::name(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: fatship_feed_gen::report::Origin) -> bool { <fatship_feed_gen::report::Origin>::is_ours(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: fatship_feed_gen::report::Report, a1: fatship_feed_gen::report::Origin, a2: &std::path::Path, a3: &fatship_gpu::Catalog) -> fatship_feed_gen::Result<fatship_feed_gen::report::Filed> { <fatship_feed_gen::report::Filed>::new(a0, a1, a2, a3) } };
const _: () = { fn f(a0: u64) -> String { <fatship_feed_gen::Feed>::file(a0) } };
const _: () = { fn f(v: Box<fatship_feed_gen::Component>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Entry>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Error>) -> Box<impl ?Sized + Send + Sync + std::convert::From<fatship_packaging::Error> + std::convert::From<std::io::Error> + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Feed>) -> Box<impl ?Sized + Clone + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Folder>) -> Box<impl ?Sized + Clone + Send + Sync + fatship_feed_gen::Fetch + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::KeyId>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = &'static str>> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::KeySet>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Level>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Link>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Pointer>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::PublicKey>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = &'static str>> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Reports>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Signed>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Trial>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Trust>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::Withdrawal>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_feed_gen::release::Built>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_feed_gen::release::Outbox>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_feed_gen::release::SecretKey>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_feed_gen::release::Shelves>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_feed_gen::release::Site>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_feed_gen::release::Staged>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_feed_gen::release::Standing>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_feed_gen::release::strata::Key>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_feed_gen::report::Accepted>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::report::Card>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::report::Check>) -> Box<impl ?Sized + Clone + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_feed_gen::report::Filed>) -> Box<impl ?Sized + Clone + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_feed_gen::report::Origin>) -> Box<impl ?Sized + Clone + Copy + Eq + PartialEq + Send + Sync + serde::Serialize + std::cmp::Ord + std::cmp::PartialOrd + std::fmt::Debug + std::fmt::Display + std::hash::Hash + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe + std::str::FromStr<Err = fatship_gpu::UnknownName>> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::report::Report>) -> Box<impl ?Sized + Clone + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::report::Subject>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_feed_gen::report::System>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + serde::Serialize + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 's>(a0: &'s fatship_feed_gen::release::Ledger<'a>, a1: fatship_gpu::Platform, a2: &'s fatship_gpu::Arch) -> &'s [(&'s fatship_feed_gen::report::Filed, fatship_feed_gen::release::Standing)] { <fatship_feed_gen::release::Ledger<'a>>::reports(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_feed_gen::release::Draft<'a>) -> Vec<fatship_feed_gen::Entry> { <fatship_feed_gen::release::Draft<'a>>::entries(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_feed_gen::release::Draft<'a>) -> bool { <fatship_feed_gen::release::Draft<'a>>::is_changed(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_feed_gen::release::Draft<'a>, a1: &fatship_gpu::Catalog) -> Vec<String> { <fatship_feed_gen::release::Draft<'a>>::drops(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_feed_gen::release::Draft<'a>, a1: &str, a2: &[String], a3: bool) -> fatship_feed_gen::Result<()> { <fatship_feed_gen::release::Draft<'a>>::check_names(a0, a1, a2, a3) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_feed_gen::release::Draft<'a>, a1: &str, a2: &str, a3: bool) -> fatship_feed_gen::Result<()> { <fatship_feed_gen::release::Draft<'a>>::check_version(a0, a1, a2, a3) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_feed_gen::release::Ledger<'a>) -> Option<fatship_feed_gen::Reports> { <fatship_feed_gen::release::Ledger<'a>>::summary(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_feed_gen::release::Ledger<'a>, a1: &fatship_feed_gen::Entry) -> fatship_feed_gen::Entry { <fatship_feed_gen::release::Ledger<'a>>::weigh(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_feed_gen::release::Ledger<'a>, a1: &fatship_feed_gen::Entry, a2: &fatship_gpu::Arch) -> Option<&'this fatship_gpu::Arch> { <fatship_feed_gen::release::Ledger<'a>>::twin(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_feed_gen::release::Ledger<'a>, a1: fatship_gpu::Platform, a2: &fatship_gpu::Arch) -> u32 { <fatship_feed_gen::release::Ledger<'a>>::streak(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this fatship_feed_gen::release::Shelves, a1: &'a str) -> Option<&'a str> { <fatship_feed_gen::release::Shelves>::path(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this mut fatship_feed_gen::release::Draft<'a>, a1: &[fatship_feed_gen::release::Built], a2: bool) -> fatship_feed_gen::Result<()> { <fatship_feed_gen::release::Draft<'a>>::release(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this mut fatship_feed_gen::release::Draft<'a>, a1: &[fatship_feed_gen::report::Filed], a2: &fatship_gpu::Catalog) -> fatship_feed_gen::Result<()> { <fatship_feed_gen::release::Draft<'a>>::weigh(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this mut fatship_feed_gen::release::Draft<'a>, a1: &fatship_feed_gen::PublicKey) -> fatship_feed_gen::Result<()> { <fatship_feed_gen::release::Draft<'a>>::add_key(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this mut fatship_feed_gen::release::Draft<'a>, a1: &std::path::Path) -> fatship_feed_gen::Result<bool> { <fatship_feed_gen::release::Draft<'a>>::attach(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this mut fatship_feed_gen::release::Draft<'a>, a1: &str, a2: &str) -> fatship_feed_gen::Result<()> { <fatship_feed_gen::release::Draft<'a>>::withdraw(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this mut fatship_feed_gen::release::Draft<'a>, a1: fatship_feed_gen::KeyId) -> fatship_feed_gen::Result<()> { <fatship_feed_gen::release::Draft<'a>>::retire_key(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'a, 'this>(a0: &'this mut fatship_feed_gen::release::Draft<'a>, a1: u32) { <fatship_feed_gen::release::Draft<'a>>::continue_from(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'a>(a0: &'a fatship_feed_gen::release::Site, a1: Option<&str>, a2: &[fatship_feed_gen::release::SecretKey]) -> fatship_feed_gen::Result<fatship_feed_gen::release::Draft<'a>> { <fatship_feed_gen::release::Draft<'a>>::new(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'a>(a0: fatship_feed_gen::release::Draft<'a>, a1: &fatship_feed_gen::release::Outbox, a2: &[fatship_feed_gen::release::SecretKey], a3: jiff::Timestamp, a4: jiff::SignedDuration) -> fatship_feed_gen::Result<fatship_feed_gen::Feed> { <fatship_feed_gen::release::Draft<'a>>::finish(a0, a1, a2, a3, a4) } };
#[cfg(feature = "all")] const _: () = { fn f<'a>(a0: impl std::iter::IntoIterator<Item = &'a fatship_feed_gen::report::Filed>, a1: &[fatship_feed_gen::Entry], a2: Option<&fatship_feed_gen::Reports>, a3: &'a fatship_gpu::Catalog) -> fatship_feed_gen::release::Ledger<'a> { <fatship_feed_gen::release::Ledger<'a>>::new(a0, a1, a2, a3) } };
#[cfg(feature = "all")] const _: () = { fn f<'a>(v: Box<fatship_feed_gen::release::Draft<'a>>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f<'a>(v: Box<fatship_feed_gen::release::Ledger<'a>>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::Component>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::Entry>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::Feed>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::KeyId>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::KeySet>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::Level>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::Link>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::Pointer>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::PublicKey>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::Reports>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::Trial>) -> Box<impl ?Sized + serde::Deserialize<'de>> where fatship_feed_gen::Trial: std::default::Default { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::Trust>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::Withdrawal>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
#[cfg(feature = "all")] const _: () = { fn f<'de>(v: Box<fatship_feed_gen::report::Accepted>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::report::Card>) -> Box<impl ?Sized + serde::Deserialize<'de>> where fatship_feed_gen::report::Card: std::default::Default { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::report::Check>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
#[cfg(feature = "all")] const _: () = { fn f<'de>(v: Box<fatship_feed_gen::report::Origin>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::report::Report>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::report::Subject>) -> Box<impl ?Sized + serde::Deserialize<'de>> { v } };
const _: () = { fn f<'de>(v: Box<fatship_feed_gen::report::System>) -> Box<impl ?Sized + serde::Deserialize<'de>> where fatship_feed_gen::report::System: std::default::Default { v } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Entry) -> bool { <fatship_feed_gen::Entry>::is_elsewhere(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Entry) -> fatship_feed_gen::Entry { <fatship_feed_gen::Entry>::with_experimental(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Entry, a1: &fatship_gpu::Arch) -> Option<&'this fatship_feed_gen::Trial> { <fatship_feed_gen::Entry>::trial_for(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Entry, a1: &fatship_gpu::Arch) -> Option<fatship_packaging::Digest> { <fatship_feed_gen::Entry>::code_for(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Entry, a1: &fatship_gpu::Arch) -> u32 { <fatship_feed_gen::Entry>::failing_on(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Entry, a1: Option<&fatship_gpu::Arch>) -> fatship_feed_gen::Level { <fatship_feed_gen::Entry>::level_for(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Entry, a1: Option<&fatship_gpu::Arch>) -> fatship_packaging::smoke::Evidence { <fatship_feed_gen::Entry>::evidence_for(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Feed) -> Vec<fatship_feed_gen::Entry> { <fatship_feed_gen::Feed>::entries(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Feed) -> usize { <fatship_feed_gen::Feed>::package_count(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::PublicKey) -> String { <fatship_feed_gen::PublicKey>::to_file(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::PublicKey) -> fatship_feed_gen::KeyId { <fatship_feed_gen::PublicKey>::id(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Signed, a1: &dyn fatship_feed_gen::Fetch) -> fatship_feed_gen::Result<Option<fatship_feed_gen::Signed>> { <fatship_feed_gen::Signed>::previous(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Trust, a1: &dyn fatship_feed_gen::Fetch, a2: &str, a3: impl std::io::Read + std::io::Seek) -> fatship_feed_gen::Result<fatship_feed_gen::KeyId> { <fatship_feed_gen::Trust>::check_signature(a0, a1, a2, a3) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::Trust, a1: &fatship_feed_gen::Trust) -> bool { <fatship_feed_gen::Trust>::has_learned_since(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::release::Built) -> fatship_packaging::Digest { <fatship_feed_gen::release::Built>::sha256(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::release::Outbox, a1: &str, a2: &[u8]) -> fatship_feed_gen::Result<()> { <fatship_feed_gen::release::Outbox>::write(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::release::SecretKey) -> &'this fatship_feed_gen::PublicKey { <fatship_feed_gen::release::SecretKey>::public(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::release::SecretKey, a1: impl std::io::Read, a2: &str) -> fatship_feed_gen::Result<String> { <fatship_feed_gen::release::SecretKey>::sign(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::release::Shelves, a1: &str) -> String { <fatship_feed_gen::release::Shelves>::address(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::release::Site) -> Option<&'this fatship_feed_gen::Signed> { <fatship_feed_gen::release::Site>::newest(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::release::Site) -> bool { <fatship_feed_gen::release::Site>::is_live(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::release::Site, a1: &str) -> std::path::PathBuf { <fatship_feed_gen::release::Site>::path(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::release::Staged) -> Vec<(fatship_feed_gen::Entry, &'this str)> { <fatship_feed_gen::release::Staged>::archives(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::release::Staged) -> fatship_feed_gen::Result<Vec<String>> { <fatship_feed_gen::release::Staged>::missing(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::report::Filed) -> fatship_feed_gen::Result<()> { <fatship_feed_gen::report::Filed>::save(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::report::Report) -> Option<fatship_gpu::Arch> { <fatship_feed_gen::report::Report>::arch(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::report::Report) -> String { <fatship_feed_gen::report::Report>::id(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_feed_gen::report::Report, a1: &fatship_gpu::Catalog) -> fatship_feed_gen::Result<fatship_gpu::Arch> { <fatship_feed_gen::report::Report>::speaks_for(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this mut fatship_feed_gen::Trust, a1: &dyn fatship_feed_gen::Fetch, a2: &str, a3: jiff::Timestamp) -> fatship_feed_gen::Result<fatship_feed_gen::Signed> { <fatship_feed_gen::Trust>::newest(a0, a1, a2, a3) } };
const _: () = { fn f<'this>(a0: &'this mut fatship_feed_gen::Trust, a1: &dyn fatship_feed_gen::Fetch, a2: Option<&str>) -> fatship_feed_gen::Result<fatship_feed_gen::Signed> { <fatship_feed_gen::Trust>::newest_of_any_age(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this mut fatship_feed_gen::Trust, a1: impl std::iter::IntoIterator<Item = fatship_feed_gen::PublicKey>) { <fatship_feed_gen::Trust>::add_keys(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this mut fatship_feed_gen::release::Shelves, a1: &str, a2: impl std::iter::IntoIterator<Item = fatship_packaging::Digest>) { <fatship_feed_gen::release::Shelves>::add(a0, a1, a2) } };
const _: () = { use fatship_updater::Backend as _; };
const _: () = { use fatship_updater::EnvChange as _; };
const _: () = { fn f(v: &fatship_updater::Error) { match v {
    fatship_updater::Error::NothingFits(_0) => { type_of(_0).is::<Vec<String>>(); }
    fatship_updater::Error::Mismatch { file: _file, problem: _problem } => { type_of(_file).is::<String>(); type_of(_problem).is::<&'static str>(); }
    fatship_updater::Error::Selftest { package: _package, reason: _reason } => { type_of(_package).is::<String>(); type_of(_reason).is::<String>(); }
    fatship_updater::Error::Root { root: _root, problem: _problem } => { type_of(_root).is::<std::path::PathBuf>(); type_of(_problem).is::<String>(); }
    fatship_updater::Error::NoReport(_0) => { type_of(_0).is::<String>(); }
    fatship_updater::Error::Description(_0) => { type_of(_0).is::<String>(); }
    fatship_updater::Error::Feed(_0) => { type_of(_0).is::<fatship_feed_gen::Error>(); }
    fatship_updater::Error::Package(_0) => { type_of(_0).is::<fatship_packaging::Error>(); }
    fatship_updater::Error::Io(_0) => { type_of(_0).is::<std::io::Error>(); }
    _ => {}
} } };
const _: () = { fn f(v: &fatship_updater::Event) { match v {
    fatship_updater::Event::Waiting => {}
    fatship_updater::Event::Picked { package: _package, version: _version } => { type_of(_package).is::<String>(); type_of(_version).is::<String>(); }
    fatship_updater::Event::Downloading { done: _done, total: _total } => { type_of(_done).is::<u64>(); type_of(_total).is::<u64>(); }
    fatship_updater::Event::DownloadingChanges { done: _done } => { type_of(_done).is::<u64>(); }
    fatship_updater::Event::Testing => {}
    fatship_updater::Event::Checking => {}
    fatship_updater::Event::Timing => {}
    _ => {}
} } };
const _: () = { fn f(v: &fatship_updater::Installed) { match v {
    fatship_updater::Installed { path: _path, manifest: _manifest, revision: _revision, withdrawn: _withdrawn, .. } => { type_of(_path).is::<std::path::PathBuf>(); type_of(_manifest).is::<fatship_packaging::Manifest>(); type_of(_revision).is::<Option<u32>>(); type_of(_withdrawn).is::<Option<String>>(); }
} } };
const _: () = { fn f(v: &fatship_updater::Network) { match v {
    fatship_updater::Network { timeout: _timeout, retries: _retries, proxy: _proxy, .. } => { type_of(_timeout).is::<std::time::Duration>(); type_of(_retries).is::<u32>(); type_of(_proxy).is::<Option<String>>(); }
} } };
const _: () = { fn f(v: &fatship_updater::Outcome) { match v {
    fatship_updater::Outcome { engine: _engine, changed: _changed, downloaded_bytes: _downloaded_bytes, selftest: _selftest, notes: _notes, .. } => { type_of(_engine).is::<fatship_updater::Installed>(); type_of(_changed).is::<bool>(); type_of(_downloaded_bytes).is::<u64>(); type_of(_selftest).is::<Option<fatship_packaging::smoke::Record>>(); type_of(_notes).is::<Vec<String>>(); }
} } };
const _: () = { fn f(v: &fatship_updater::Pc) { match v {
    fatship_updater::Pc { platform: _platform, machine: _machine, has: _has, probed: _probed, .. } => { type_of(_platform).is::<Option<fatship_gpu::Platform>>(); type_of(_machine).is::<fatship_gpu::probe::Machine>(); type_of(_has).is::<fatship_packaging::Floors>(); type_of(_probed).is::<bool>(); }
} } };
const _: () = { fn f(v: &fatship_updater::Pick) { match v {
    fatship_updater::Pick { entry: _entry, choice: _choice, advice: _advice, alternatives: _alternatives, rejected: _rejected, .. } => { type_of(_entry).is::<Option<fatship_feed_gen::Entry>>(); type_of(_choice).is::<Option<fatship_gpu::probe::Choice>>(); type_of(_advice).is::<Vec<String>>(); type_of(_alternatives).is::<Vec<fatship_updater::Wish>>(); type_of(_rejected).is::<Vec<fatship_updater::Rejection>>(); }
} } };
const _: () = { use fatship_updater::Platform as _; };
const _: () = { use fatship_updater::PublicKey as _; };
const _: () = { fn f(v: &fatship_updater::Rejection) { match v {
    fatship_updater::Rejection { package: _package, reason: _reason } => { type_of(_package).is::<String>(); type_of(_reason).is::<String>(); }
} } };
const _: () = { fn f<T>(v: fatship_updater::Result<T>) -> std::result::Result<T, fatship_updater::Error> { v } };
const _: () = { fn f(v: &fatship_updater::Root) { match v {
    fatship_updater::Root { .. } => { }
} } };
const _: () = { fn f(v: &fatship_updater::Source) { match v {
    fatship_updater::Source { .. } => { }
} } };
const _: () = { use fatship_updater::Timestamp as _; };
const _: () = { fn f(v: &fatship_updater::Updater) { match v {
    fatship_updater::Updater { channel: _channel, wish: _wish, network: _network, now: _now, undo_rollback: _undo_rollback, .. } => { type_of(_channel).is::<String>(); type_of(_wish).is::<fatship_updater::Wish>(); type_of(_network).is::<fatship_updater::Network>(); type_of(_now).is::<Option<jiff::Timestamp>>(); type_of(_undo_rollback).is::<bool>(); }
} } };
const _: () = { fn f(v: &fatship_updater::Wish) { match v {
    fatship_updater::Wish { backend: _backend, package: _package, experimental: _experimental, .. } => { type_of(_backend).is::<Option<fatship_gpu::Backend>>(); type_of(_package).is::<Option<String>>(); type_of(_experimental).is::<bool>(); }
} } };
#[cfg(feature = "all")] const _: () = { use fatship_updater::cli as _; };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_updater::cli::Command) { match v {
    fatship_updater::cli::Command::Pick(_0) => { type_of(_0).is::<fatship_updater::cli::PickArgs>(); }
    fatship_updater::cli::Command::Install(_0) => { type_of(_0).is::<fatship_updater::cli::InstallArgs>(); }
    fatship_updater::cli::Command::Rollback(_0) => { type_of(_0).is::<fatship_updater::cli::RootArgs>(); }
    fatship_updater::cli::Command::Status(_0) => { type_of(_0).is::<fatship_updater::cli::RootArgs>(); }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_updater::cli::DoctorArgs) { match v {
    fatship_updater::cli::DoctorArgs { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_updater::cli::InstallArgs) { match v {
    fatship_updater::cli::InstallArgs { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_updater::cli::PickArgs) { match v {
    fatship_updater::cli::PickArgs { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_updater::cli::Report) { match v {
    fatship_updater::cli::Report { ok: _ok, text: _text, json: _json } => { type_of(_ok).is::<bool>(); type_of(_text).is::<String>(); type_of(_json).is::<serde_json::Value>(); }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_updater::cli::RootArgs) { match v {
    fatship_updater::cli::RootArgs { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(a0: clap::Command) -> clap::Command { fatship_updater::cli::name_examples(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: impl std::ops::FnMut(String)) -> impl std::ops::FnMut(fatship_updater::Event) { fatship_updater::cli::progress_lines(a0) } };
const _: () = { use fatship_updater::doctor as _; };
const _: () = { fn f(v: &fatship_updater::doctor::Examination) { match v {
    fatship_updater::doctor::Examination { machine: _machine, diagnoses: _diagnoses, .. } => { type_of(_machine).is::<fatship_gpu::probe::Machine>(); type_of(_diagnoses).is::<Vec<fatship_gpu::probe::Diagnosis>>(); }
} } };
const _: () = { fn f(a0: &str) -> fatship_updater::Result<(fatship_gpu::Arch, Option<&'static str>)> { fatship_updater::one_gpu(a0) } };
const _: () = { fn f(a0: &[fatship_feed_gen::Entry], a1: &fatship_updater::Pc, a2: &fatship_updater::Wish) -> fatship_updater::Pick { fatship_updater::pick(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { use fatship_updater::report as _; };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_updater::report::ReportArgs) { match v {
    fatship_updater::report::ReportArgs { .. } => { }
} } };
#[cfg(feature = "all")] const _: () = { fn f(v: &fatship_updater::report::Repository) { match v {
    fatship_updater::report::Repository { .. } => { }
} } };
const _: () = { fn f() -> rustls::crypto::CryptoProvider { fatship_updater::tls_provider() } };
const _: () = { fn f() -> fatship_updater::Pc { <fatship_updater::Pc>::probe() } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &str) -> Option<fatship_updater::report::Repository> { <fatship_updater::report::Repository>::at(a0) } };
#[cfg(feature = "all")] const _: () = { fn f(a0: &str) -> Option<fatship_updater::report::Repository> { <fatship_updater::report::Repository>::named(a0) } };
const _: () = { fn f(a0: &str, a1: &fatship_updater::Network) -> std::io::Result<fatship_updater::Source> { <fatship_updater::Source>::new(a0, a1) } };
const _: () = { fn f(a0: &str, a1: impl std::iter::IntoIterator<Item = fatship_feed_gen::PublicKey>, a2: impl std::convert::AsRef<std::path::Path>) -> fatship_updater::Updater { <fatship_updater::Updater>::new(a0, a1, a2) } };
const _: () = { fn f(a0: Option<&std::path::Path>) -> fatship_updater::doctor::Examination { <fatship_updater::doctor::Examination>::new(a0) } };
const _: () = { fn f(a0: fatship_gpu::Platform, a1: &[impl std::convert::AsRef<str>]) -> fatship_updater::Result<fatship_updater::Pc> { <fatship_updater::Pc>::described(a0, a1) } };
const _: () = { fn f(a0: impl std::convert::AsRef<std::path::Path>) -> fatship_updater::Root { <fatship_updater::Root>::new(a0) } };
const _: () = { fn f(v: Box<fatship_updater::Error>) -> Box<impl ?Sized + Send + Sync + std::convert::From<fatship_feed_gen::Error> + std::convert::From<fatship_packaging::Error> + std::convert::From<std::io::Error> + std::error::Error + std::fmt::Debug + std::fmt::Display + std::marker::Unpin> { v } };
const _: () = { fn f(v: Box<fatship_updater::Event>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_updater::Installed>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_updater::Network>) -> Box<impl ?Sized + Clone + Send + Sync + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_updater::Outcome>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_updater::Pc>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_updater::Pick>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_updater::Rejection>) -> Box<impl ?Sized + Clone + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_updater::Root>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_updater::Source>) -> Box<impl ?Sized + Send + Sync + fatship_feed_gen::Fetch + std::marker::Unpin> { v } };
const _: () = { fn f(v: Box<fatship_updater::Updater>) -> Box<impl ?Sized + Clone + Send + Sync + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_updater::Wish>) -> Box<impl ?Sized + Clone + Send + Sync + std::default::Default + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_updater::cli::Command>) -> Box<impl ?Sized + Send + Sync + clap::FromArgMatches + clap::Subcommand + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_updater::cli::DoctorArgs>) -> Box<impl ?Sized + Send + Sync + clap::Args + clap::FromArgMatches + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_updater::cli::InstallArgs>) -> Box<impl ?Sized + Send + Sync + clap::Args + clap::FromArgMatches + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_updater::cli::PickArgs>) -> Box<impl ?Sized + Send + Sync + clap::Args + clap::FromArgMatches + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_updater::cli::Report>) -> Box<impl ?Sized + Send + Sync + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_updater::cli::RootArgs>) -> Box<impl ?Sized + Send + Sync + clap::Args + clap::FromArgMatches + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f(v: Box<fatship_updater::doctor::Examination>) -> Box<impl ?Sized + Clone + Send + Sync + serde::Serialize + std::fmt::Debug + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_updater::report::ReportArgs>) -> Box<impl ?Sized + Send + Sync + clap::Args + clap::FromArgMatches + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
#[cfg(feature = "all")] const _: () = { fn f(v: Box<fatship_updater::report::Repository>) -> Box<impl ?Sized + Clone + Eq + PartialEq + Send + Sync + std::fmt::Debug + std::fmt::Display + std::marker::Unpin + std::panic::RefUnwindSafe + std::panic::UnwindSafe> { v } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Installed) -> Option<std::path::PathBuf> { <fatship_updater::Installed>::program(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Installed) -> bool { <fatship_updater::Installed>::is_self_built(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Installed, a1: &fatship_updater::Pc) -> fatship_updater::Result<fatship_gpu::probe::EnvChange> { <fatship_updater::Installed>::env(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Installed, a1: &fatship_updater::Pc) -> fatship_updater::Result<std::process::Command> { <fatship_updater::Installed>::command(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Pick) -> Option<&'static str> { <fatship_updater::Pick>::via(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Pick) -> fatship_gpu::probe::EnvChange { <fatship_updater::Pick>::env(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Root) -> fatship_updater::Result<Option<fatship_updater::Installed>> { <fatship_updater::Root>::current(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Root) -> fatship_updater::Result<Option<fatship_updater::Installed>> { <fatship_updater::Root>::previous(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Root) -> fatship_updater::Result<fatship_updater::Installed> { <fatship_updater::Root>::rollback(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Root, a1: &std::path::Path, a2: &fatship_updater::Pc, a3: &mut dyn std::ops::FnMut(fatship_updater::Event)) -> fatship_updater::Result<fatship_updater::Outcome> { <fatship_updater::Root>::install_file(a0, a1, a2, a3) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Source, a1: &fatship_feed_gen::Entry) -> std::io::Result<()> { <fatship_updater::Source>::reaches(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Source, a1: &str, a2: &std::path::Path) -> std::io::Result<()> { <fatship_updater::Source>::save(a0, a1, a2) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Updater) -> &'this fatship_updater::Root { <fatship_updater::Updater>::root(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Updater, a1: &fatship_updater::Pc) -> fatship_updater::Result<fatship_updater::Pick> { <fatship_updater::Updater>::pick(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::Updater, a1: &fatship_updater::Pc, a2: &mut dyn std::ops::FnMut(fatship_updater::Event)) -> fatship_updater::Result<fatship_updater::Outcome> { <fatship_updater::Updater>::update(a0, a1, a2) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_updater::cli::Command, a1: &mut dyn std::ops::FnMut(fatship_updater::Event)) -> fatship_updater::cli::Report { <fatship_updater::cli::Command>::run(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_updater::cli::DoctorArgs) -> fatship_updater::cli::Report { <fatship_updater::cli::DoctorArgs>::run(a0) } };
const _: () = { fn f<'this>(a0: &'this fatship_updater::doctor::Examination) -> Vec<(&'static str, String)> { <fatship_updater::doctor::Examination>::rows(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_updater::report::ReportArgs) -> bool { <fatship_updater::report::ReportArgs>::names_package(a0) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_updater::report::ReportArgs, a1: &fatship_updater::Pc) -> fatship_updater::Result<()> { <fatship_updater::report::ReportArgs>::check(a0, a1) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_updater::report::ReportArgs, a1: &fatship_updater::Pc, a2: &std::path::Path, a3: Option<fatship_updater::report::Repository>, a4: &mut dyn std::ops::FnMut(fatship_updater::Event)) -> fatship_updater::cli::Report { <fatship_updater::report::ReportArgs>::run_built(a0, a1, a2, a3, a4) } };
#[cfg(feature = "all")] const _: () = { fn f<'this>(a0: &'this fatship_updater::report::ReportArgs, a1: &mut dyn std::ops::FnMut(fatship_updater::Event)) -> fatship_updater::cli::Report { <fatship_updater::report::ReportArgs>::run(a0, a1) } };
const _: () = { fn f<'this>(a0: &'this mut fatship_updater::Pc, a1: &fatship_gpu::Version) { <fatship_updater::Pc>::assume_driver(a0, a1) } };
