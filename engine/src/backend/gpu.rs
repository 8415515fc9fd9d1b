//! The HIP and CUDA backends. They differ only in how a device is made current.

use std::ffi::{CString, c_int, c_void};
use std::path::{Path, PathBuf};
use std::{fs, ptr};

use fatship_gpu::Vendor;
use fatship_gpu::probe::api::{Api, Event, Module, Status, VendorCalls};

use super::{Address, Device, Driver, Function, THREADS, container};
use crate::error::{Error, Result};
use crate::kernels::KERNELS;

/// A fatbin to load, and the component that it belongs to.
pub struct Fatbin<'a> {
    pub component: &'a str,
    pub path: PathBuf,
}

/// Opens a device of the runtime in `file`, and loads the known kernels of `fatbins` on it.
pub fn open(vendor: Vendor, file: &Path, ordinal: usize, fatbins: &[Fatbin]) -> Result<Device> {
    let api = Api::load(vendor, file)
        .map_err(|source| Error::Runtime { path: file.to_owned(), source })?;
    let mut gpu = Gpu { api, events: [ptr::null_mut(); 2] };
    gpu.make_current(ordinal as c_int)?;
    gpu.events = [gpu.event()?, gpu.event()?];

    let mut functions = Vec::new();
    for Fatbin { component, path } in fatbins {
        let module = gpu.load(vendor, path)?;
        let stem = path.file_stem().unwrap_or_default();
        let kernels: Vec<_> =
            KERNELS.iter().filter(|k| k.component == *component && k.stem == stem).collect();
        let found: Vec<_> =
            kernels.iter().map(|kernel| gpu.function(module, kernel.name)).collect();
        for (&kernel, handle) in kernels.iter().zip(&found) {
            match *handle {
                Some(handle) => functions.push(Function { kernel, emulates: None, handle }),
                None if kernel.is_alternative() && found.iter().any(Option::is_some) => {}
                None => {
                    return Err(Error::MissingKernel {
                        kernel: kernel.name,
                        component: kernel.component,
                    });
                }
            }
        }
    }
    Ok(Device { driver: Box::new(gpu), functions })
}

/// The context, the modules and the events last as long as the process.
struct Gpu {
    api: Api,
    events: [Event; 2],
}

impl Gpu {
    fn check(&self, action: &'static str, status: Status) -> Result<()> {
        self.api.check(status).map_err(|source| Error::Call { action, source })
    }

    fn make_current(&self, ordinal: c_int) -> Result<()> {
        let check = |status| self.check("open the device", status);
        match self.api.vendor {
            // SAFETY: the call takes any number.
            VendorCalls::Hip(hip) => check(unsafe { (hip.set_device)(ordinal) }),
            // SAFETY: each call writes one value, which the next one takes.
            VendorCalls::Cuda(cuda) => unsafe {
                let (mut device, mut context) = (0, ptr::null_mut());
                check((cuda.init)(0))?;
                check((self.api.calls.device)(&mut device, ordinal))?;
                check((cuda.retain_context)(&mut context, device))?;
                check((cuda.set_context)(context))
            },
        }
    }

    fn event(&self) -> Result<Event> {
        let mut event = ptr::null_mut();
        // SAFETY: the call writes one handle.
        self.check("create a timer", unsafe { (self.api.calls.create_event)(&mut event, 0) })?;
        Ok(event)
    }

    fn load(&self, vendor: Vendor, path: &Path) -> Result<Module> {
        let bytes =
            fs::read(path).map_err(|source| Error::Read { path: path.to_owned(), source })?;
        container::check(vendor, &bytes).map_err(|problem| Error::Damaged {
            path: path.to_owned(),
            problem: problem.to_owned(),
        })?;
        // Runtimes read the headers in place, so the copy is aligned. HIP may read it again at the
        // first launch, so it is never freed.
        let words = bytes.chunks(8).map(|chunk| {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            u64::from_ne_bytes(word)
        });
        let image = words.collect::<Vec<u64>>().leak();
        let mut module = ptr::null_mut();
        // SAFETY: the call takes no length, but the container's headers point only at bytes that
        // are there.
        let status = unsafe { (self.api.calls.load_module)(&mut module, image.as_ptr().cast()) };
        self.api.check(status).map_err(|source| Error::Module { path: path.to_owned(), source })?;
        Ok(module)
    }

    fn function(&self, module: Module, name: &str) -> Option<usize> {
        let (name, mut function) = (CString::new(name).ok()?, ptr::null_mut());
        // SAFETY: the module is loaded, and the call writes one handle.
        let status = unsafe { (self.api.calls.function)(&mut function, module, name.as_ptr()) };
        (status == 0).then(|| function.expose_provenance())
    }
}

impl Driver for Gpu {
    fn allocate(&self, bytes: usize) -> Result<Address> {
        let mut address = ptr::null_mut();
        // SAFETY: the call writes one address.
        self.check("allocate device memory", unsafe {
            (self.api.calls.allocate)(&mut address, bytes)
        })?;
        Ok(address)
    }

    unsafe fn free(&self, address: Address, _: usize) {
        // SAFETY: the caller vouches for the address. This fails only on a device that has already
        // failed.
        unsafe { (self.api.calls.free)(address) };
    }

    unsafe fn write(&self, to: Address, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for `to`. HIP declares the source mutable, but only reads it.
        let status =
            unsafe { (self.api.calls.write)(to, bytes.as_ptr().cast_mut().cast(), bytes.len()) };
        self.check("copy to the device", status)
    }

    unsafe fn read(&self, from: Address, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the call takes nothing. It is made apart so that a kernel's fault is not blamed
        // on the copy.
        self.check("finish the kernel", unsafe { (self.api.calls.synchronize)() })?;
        // SAFETY: the caller vouches for `from`.
        let status = unsafe { (self.api.calls.read)(bytes.as_mut_ptr().cast(), from, bytes.len()) };
        self.check("copy from the device", status)
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges, and freeing either waits for the copy.
        self.check("copy on the device", unsafe {
            (self.api.calls.copy)(to, from, bytes, ptr::null_mut())
        })
    }

    unsafe fn launch(
        &self,
        function: &Function,
        blocks: u32,
        arguments: &mut [*mut c_void],
    ) -> Result<()> {
        let function = ptr::with_exposed_provenance_mut(function.handle);
        let (stream, arguments, extra) = (ptr::null_mut(), arguments.as_mut_ptr(), ptr::null_mut());
        // SAFETY: the caller vouches for the arguments, which the call copies before it returns.
        let status = unsafe {
            (self.api.calls.launch)(
                function, blocks, 1, 1, THREADS, 1, 1, 0, stream, arguments, extra,
            )
        };
        self.check("launch the kernel", status)
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<f64> {
        let (calls, [start, stop]) = (&self.api.calls, self.events);
        let check = |status| self.check("time the work", status);
        // SAFETY: the event is this context's.
        check(unsafe { (calls.record_event)(start, ptr::null_mut()) })?;
        work()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are this context's, and the last call writes one float.
        unsafe {
            check((calls.record_event)(stop, ptr::null_mut()))?;
            check((calls.await_event)(stop))?;
            check((calls.milliseconds)(&mut milliseconds, start, stop))?;
        }
        Ok(f64::from(milliseconds) / 1e3)
    }
}
