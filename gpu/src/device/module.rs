//! Loaded fatbins, their kernels, and launches.

use std::ffi::{CString, c_void};
use std::path::{Path, PathBuf};
use std::{fs, ptr};

use super::{Buffer, Device, Element, Error, Result, container};
use crate::probe::api;

/// A fatbin that is loaded on a device.
#[derive(Debug, Clone)]
pub struct Module {
    device: Device,
    path: PathBuf,
    handle: api::Module,
}

/// A kernel that is ready to launch.
#[derive(Debug, Clone)]
pub struct Kernel {
    device: Device,
    handle: api::Function,
}

/// An argument of a kernel: an [`Element`] by value, or a [`Buffer`] as a pointer.
pub trait Argument {
    /// A pointer to the bytes that are passed to the kernel.
    fn value(&self) -> *const c_void;
}

impl<T: Element> Argument for T {
    fn value(&self) -> *const c_void {
        ptr::from_ref(self).cast()
    }
}

impl<T> Argument for Buffer<T> {
    fn value(&self) -> *const c_void {
        ptr::from_ref(&self.address).cast()
    }
}

impl Device {
    /// Loads a `.hipfb` (an uncompressed offload bundle) or a `.fatbin`. The runtime picks the
    /// image.
    pub fn load(&self, file: &Path) -> Result<Module> {
        let path = || file.to_owned();
        let bytes = fs::read(file).map_err(|source| Error::Read { path: path(), source })?;
        container::check(self.vendor, &bytes)
            .map_err(|problem| Error::Damaged { path: path(), problem })?;
        // Runtimes read the headers in place, so the copy is aligned. HIP may read it again at the
        // first launch, so it is never freed.
        let words = bytes.chunks(8).map(|chunk| {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            u64::from_ne_bytes(word)
        });
        let image = words.collect::<Vec<u64>>().leak();
        let api = self.enter()?;
        let mut handle = ptr::null_mut();
        // SAFETY: the call takes no length, but the container's headers point only at bytes that
        // are there.
        let status = unsafe { (api.calls.load_module)(&mut handle, image.as_ptr().cast()) };
        api.check(status).map_err(|source| Error::Refused { path: path(), source })?;
        Ok(Module { device: self.clone(), path: path(), handle })
    }
}

impl Module {
    /// The kernel with this symbol.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        // HIP and CUDA use the same status for a symbol that is not found.
        const NOT_FOUND: api::Status = 500;
        let absent = || Error::NoKernel { path: self.path.clone(), name: name.to_owned() };
        let symbol = CString::new(name).map_err(|_| absent())?;
        let calls = &self.device.enter()?.calls;
        let mut handle = ptr::null_mut();
        // SAFETY: the module is never unloaded, and the call writes one handle.
        match unsafe { (calls.function)(&mut handle, self.handle, symbol.as_ptr()) } {
            NOT_FOUND => return Err(absent()),
            status => self.device.check("load the kernel", status)?,
        }
        Ok(Kernel { device: self.device.clone(), handle })
    }
}

impl Kernel {
    /// Starts `blocks` blocks of `threads` threads, and does not wait for them.
    ///
    /// # Safety
    /// The arguments must have the number, order and types of the kernel's parameters, and the
    /// kernel must stay inside the buffers that it is given.
    pub unsafe fn launch(
        &self,
        blocks: u32,
        threads: u32,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        let mut values: Vec<_> = arguments.iter().map(|a| a.value().cast_mut()).collect();
        // SAFETY: the caller vouches for the arguments, which the runtime only reads.
        unsafe { self.launch_raw([blocks, 1, 1], [threads, 1, 1], 0, &mut values) }
    }

    /// [`Self::launch`] in three dimensions, with dynamic shared memory.
    ///
    /// # Safety
    /// As for [`Self::launch`]; `arguments` points at one value for each parameter.
    pub unsafe fn launch_raw(
        &self,
        blocks: [u32; 3],
        threads: [u32; 3],
        shared_bytes: u32,
        arguments: &mut [*mut c_void],
    ) -> Result<()> {
        let launch = self.device.enter()?.calls.launch;
        let [bx, by, bz] = blocks;
        let [tx, ty, tz] = threads;
        let stream = ptr::null_mut();
        let arguments = arguments.as_mut_ptr();
        let extra = ptr::null_mut();
        // SAFETY: the caller vouches for the arguments, which the call copies before it returns.
        let status = unsafe {
            launch(self.handle, bx, by, bz, tx, ty, tz, shared_bytes, stream, arguments, extra)
        };
        self.device.check("launch the kernel", status)
    }
}
