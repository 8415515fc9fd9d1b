//! The HIP and CUDA backends: `fatship_gpu`'s device, with untyped memory and timers.

use std::ffi::c_void;
use std::path::PathBuf;
use std::ptr;

use fatship_gpu::device;
use fatship_gpu::probe::api::{Calls, Event, Status};

use super::{Address, Device, Driver, Function, THREADS};
use crate::error::{Error, Result};
use crate::kernels::{KERNELS, Kernel};

/// A fatbin to load, and the component that it belongs to.
pub struct Fatbin<'a> {
    pub component: &'a str,
    pub path: PathBuf,
}

/// Loads the known kernels of `fatbins` on a device.
pub fn open(device: device::Device, fatbins: &[Fatbin]) -> Result<Device> {
    let calls = device.enter()?.calls;
    let mut gpu = Gpu { device, calls, events: [ptr::null_mut(); 2], kernels: Vec::new() };
    gpu.events = [gpu.event()?, gpu.event()?];

    let mut functions = Vec::new();
    for Fatbin { component, path } in fatbins {
        let module = gpu.device.load(path)?;
        let stem = path.file_stem().unwrap_or_default();
        let before = functions.len();
        let mut absent = Vec::new();
        for kernel in KERNELS.iter().filter(|k| k.component == *component && k.stem == stem) {
            match module.kernel(kernel.name) {
                Ok(loaded) => {
                    functions.push(Function { kernel, emulates: None, handle: gpu.kernels.len() });
                    gpu.kernels.push(loaded);
                }
                Err(device::Error::NoKernel { .. }) => absent.push(kernel),
                Err(error) => return Err(error.into()),
            }
        }
        let has_any = functions.len() > before;
        // Of two alternatives, one may be missing if the fatbin has the other.
        let is_required = |kernel: &&Kernel| !(has_any && kernel.is_alternative());
        if let Some(kernel) = absent.into_iter().find(is_required) {
            return Err(Error::MissingKernel { kernel: kernel.name, component: kernel.component });
        }
    }
    Ok(Device { driver: Box::new(gpu), functions })
}

/// The only device that this process opens, so it always stays the current one. The events are
/// never destroyed.
struct Gpu {
    device: device::Device,
    calls: Calls,
    events: [Event; 2],
    kernels: Vec<device::Kernel>,
}

impl Gpu {
    fn check(&self, action: &'static str, status: Status) -> Result<()> {
        Ok(self.device.check(action, status)?)
    }

    fn event(&self) -> Result<Event> {
        let mut event = ptr::null_mut();
        // SAFETY: the call writes one handle.
        self.check("create a timer", unsafe { (self.calls.create_event)(&mut event, 0) })?;
        Ok(event)
    }
}

impl Driver for Gpu {
    fn allocate(&self, bytes: usize) -> Result<Address> {
        let mut address = ptr::null_mut();
        // SAFETY: the call writes one address.
        self.check("allocate device memory", unsafe {
            (self.calls.allocate)(&mut address, bytes)
        })?;
        Ok(address)
    }

    unsafe fn free(&self, address: Address, _: usize) {
        // SAFETY: the caller vouches for the address. This fails only on a device that has already
        // failed.
        unsafe { (self.calls.free)(address) };
    }

    unsafe fn write(&self, to: Address, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for `to`. HIP declares the source mutable, but only reads it.
        let status =
            unsafe { (self.calls.write)(to, bytes.as_ptr().cast_mut().cast(), bytes.len()) };
        self.check("copy to the device", status)
    }

    unsafe fn read(&self, from: Address, bytes: &mut [u8]) -> Result<()> {
        // Waiting first keeps a kernel's fault from being reported as a failed copy.
        self.device.finish()?;
        // SAFETY: the caller vouches for `from`.
        let status = unsafe { (self.calls.read)(bytes.as_mut_ptr().cast(), from, bytes.len()) };
        self.check("copy from the device", status)
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges, and freeing either waits for the copy.
        self.check("copy on the device", unsafe {
            (self.calls.copy)(to, from, bytes, ptr::null_mut())
        })
    }

    unsafe fn launch(
        &self,
        function: &Function,
        blocks: u32,
        arguments: &mut [*mut c_void],
    ) -> Result<()> {
        let kernel = &self.kernels[function.handle];
        // SAFETY: the caller vouches for the arguments.
        Ok(unsafe { kernel.launch_raw([blocks, 1, 1], [THREADS, 1, 1], 0, arguments) }?)
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<f64> {
        let calls = &self.calls;
        let [start, stop] = self.events;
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
