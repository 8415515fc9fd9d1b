//! The C calls of the HIP runtime and the CUDA driver, bound at run time.
//!
//! HIP's module API mirrors CUDA's driver API, so most calls are declared once, with both names.
//! The probes and `device` share them, and a test checks them against HIP's real headers.
#![allow(unsafe_code)]

use std::error::Error;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::ptr;

use libloading::Library;

use crate::Vendor;

/// What a call returns; 0 is success.
pub type Status = c_int;
/// An address in device memory.
pub type Address = *mut c_void;
/// A loaded fatbin.
pub type Module = *mut c_void;
/// A kernel in a module.
pub type Function = *mut c_void;
/// A queue of work; null is the default one.
pub type Stream = *mut c_void;
/// A point in a stream, with a time.
pub type Event = *mut c_void;
/// The number of a device attribute.
pub type Attribute = c_int;

/// A call's C names (HIP's first), its parameters and its result, as they are written below.
#[cfg(test)]
pub(super) type Declaration = (&'static [&'static str], &'static [&'static str], &'static str);

macro_rules! calls {
    ($(#[$doc:meta])* $table:ident {
        $($field:ident: $($name:literal)|+ ($($parameter:ty),*) -> $result:ty;)+
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy)]
        pub struct $table {
            $(
                $(#[doc = concat!("`", $name, "`")])+
                pub $field: unsafe extern "C" fn($($parameter),*) -> $result,
            )+
        }

        impl $table {
            #[cfg(test)]
            #[allow(dead_code, reason = "CUDA's calls are proved on a card instead")]
            pub(super) const DECLARATIONS: &[Declaration] =
                &[$((&[$($name),+], &[$(stringify!($parameter)),*], stringify!($result))),+];

            /// Looks up each call in the library. `column` says which of the call's names to use.
            fn bind(library: &Library, column: usize) -> Result<Self, LoadError> {
                Ok(Self {
                    // SAFETY: the type is the one that the vendor's header gives this name, and
                    // the library is never unloaded.
                    $($field: *unsafe { library.get([$($name),+][column].as_bytes()) }?,)+
                })
            }
        }
    };
}

calls! {
    /// The calls that HIP and CUDA have in the same form.
    Calls {
        version: "hipRuntimeGetVersion" | "cuDriverGetVersion" (*mut c_int) -> Status;
        device_count: "hipGetDeviceCount" | "cuDeviceGetCount" (*mut c_int) -> Status;
        device: "hipDeviceGet" | "cuDeviceGet" (*mut c_int, c_int) -> Status;
        device_name: "hipDeviceGetName" | "cuDeviceGetName" (*mut c_char, c_int, c_int) -> Status;
        device_bus: "hipDeviceGetPCIBusId" | "cuDeviceGetPCIBusId"
            (*mut c_char, c_int, c_int) -> Status;
        attribute: "hipDeviceGetAttribute" | "cuDeviceGetAttribute"
            (*mut c_int, Attribute, c_int) -> Status;
        allocate: "hipMalloc" | "cuMemAlloc_v2" (*mut Address, usize) -> Status;
        free: "hipFree" | "cuMemFree_v2" (Address) -> Status;
        write: "hipMemcpyHtoD" | "cuMemcpyHtoD_v2" (Address, *mut c_void, usize) -> Status;
        read: "hipMemcpyDtoH" | "cuMemcpyDtoH_v2" (*mut c_void, Address, usize) -> Status;
        copy: "hipMemcpyDtoDAsync" | "cuMemcpyDtoDAsync_v2"
            (Address, Address, usize, Stream) -> Status;
        load_module: "hipModuleLoadData" | "cuModuleLoadData" (*mut Module, *const c_void) -> Status;
        function: "hipModuleGetFunction" | "cuModuleGetFunction"
            (*mut Function, Module, *const c_char) -> Status;
        launch: "hipModuleLaunchKernel" | "cuLaunchKernel"
            (Function, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Stream,
                *mut *mut c_void, *mut *mut c_void) -> Status;
        synchronize: "hipDeviceSynchronize" | "cuCtxSynchronize" () -> Status;
        create_event: "hipEventCreateWithFlags" | "cuEventCreate" (*mut Event, c_uint) -> Status;
        record_event: "hipEventRecord" | "cuEventRecord" (Event, Stream) -> Status;
        await_event: "hipEventSynchronize" | "cuEventSynchronize" (Event) -> Status;
        milliseconds: "hipEventElapsedTime" | "cuEventElapsedTime"
            (*mut f32, Event, Event) -> Status;
    }
}

calls! {
    /// The calls that only HIP has.
    HipCalls {
        set_device: "hipSetDevice" (c_int) -> Status;
        error_text: "hipGetErrorString" (Status) -> *const c_char;
    }
}

calls! {
    /// The calls that only CUDA has.
    CudaCalls {
        init: "cuInit" (c_uint) -> Status;
        retain_context: "cuDevicePrimaryCtxRetain" (*mut *mut c_void, c_int) -> Status;
        set_context: "cuCtxSetCurrent" (*mut c_void) -> Status;
        error_text: "cuGetErrorString" (Status, *mut *const c_char) -> Status;
    }
}

/// The calls that only one vendor has.
#[derive(Debug, Clone, Copy)]
pub enum VendorCalls {
    /// HIP's.
    Hip(HipCalls),
    /// CUDA's.
    Cuda(CudaCalls),
}

/// A library that does not load, or that lacks a call.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(String);

impl From<libloading::Error> for LoadError {
    fn from(error: libloading::Error) -> Self {
        // On Windows only the source says what went wrong.
        Self(error.source().map_or_else(|| error.to_string(), ToString::to_string))
    }
}

/// A call that failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text} (error {status})")]
pub struct CallError {
    /// The runtime's number for the error.
    pub status: Status,
    /// The runtime's description of the error.
    pub text: String,
}

/// A loaded runtime.
#[derive(Debug, Clone)]
pub struct Api {
    /// The calls of both vendors.
    pub calls: Calls,
    /// The calls that only this runtime's vendor has.
    pub vendor: VendorCalls,
    pub(super) library: &'static Library,
}

impl Api {
    /// Loads a runtime, by path or by the system's search. It stays loaded: both vendors' runtimes
    /// start threads that would crash if their code went away.
    pub fn load(vendor: Vendor, file: &Path) -> Result<Self, LoadError> {
        let library = &*Box::leak(Box::new(open(file)?));
        let (calls, vendor) = match vendor {
            Vendor::Amd => {
                (Calls::bind(library, 0)?, VendorCalls::Hip(HipCalls::bind(library, 0)?))
            }
            Vendor::Nvidia => {
                (Calls::bind(library, 1)?, VendorCalls::Cuda(CudaCalls::bind(library, 0)?))
            }
        };
        Ok(Self { calls, vendor, library })
    }

    /// Turns a call's status into a result.
    pub fn check(&self, status: Status) -> Result<(), CallError> {
        if status == 0 {
            return Ok(());
        }
        let mut text = ptr::null();
        // SAFETY: both calls take any number, and give null or a static C string.
        let text = unsafe {
            match self.vendor {
                VendorCalls::Hip(hip) => text = (hip.error_text)(status),
                VendorCalls::Cuda(cuda) => _ = (cuda.error_text)(status, &mut text),
            }
            if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
        };
        Err(CallError { status, text: text.to_string_lossy().into_owned() })
    }

    /// The file that was really loaded. The system's search may have found it in any folder.
    pub(super) fn file(&self) -> Option<PathBuf> {
        file_of(self.calls.version as *const c_void)
    }
}

#[cfg(unix)]
pub(super) fn open(file: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: this runs the library's initialisers, which is what a GPU runtime is installed for.
    unsafe { Library::new(file) }
}

#[cfg(unix)]
fn file_of(code: *const c_void) -> Option<PathBuf> {
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: `Dl_info` is plain data, and on success its name is null or the loader's C string.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let found = libc::dladdr(code, &mut info) != 0 && !info.dli_fname.is_null();
        found.then(|| CStr::from_ptr(info.dli_fname))?
    };
    Some(std::ffi::OsStr::from_bytes(name.to_bytes()).into())
}

#[cfg(windows)]
pub(super) fn open(file: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
    // The flag finds the DLLs that it needs beside it, before those of another HIP in System32.
    let flags = if file.is_absolute() { LOAD_WITH_ALTERED_SEARCH_PATH } else { 0 };
    // SAFETY: this runs the library's initialisers, which is what a GPU runtime is installed for.
    unsafe { Library::load_with_flags(file, flags) }.map(Into::into)
}

#[cfg(windows)]
fn file_of(code: *const c_void) -> Option<PathBuf> {
    use std::os::windows::ffi::OsStringExt;
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GetModuleFileNameW, GetModuleHandleExW,
    };
    let mut module = ptr::null_mut();
    let mut name = vec![0u16; 32_768];
    // SAFETY: with this flag the first call takes an address, and `name` is as long as is said.
    let len = unsafe {
        let found =
            GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, code.cast(), &mut module);
        (found != 0).then(|| GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32))?
    };
    (len > 0).then(|| std::ffi::OsString::from_wide(&name[..len as usize]).into())
}
