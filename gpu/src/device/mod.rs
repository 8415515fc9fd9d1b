//! Runs the kernels of a fatbin through HIP or CUDA, on the GPU that a probe has chosen.
//!
//! The crate `fatship-packaging` has a whole program in `examples/load.rs`.
#![allow(unsafe_code)]

mod container;
mod error;
mod memory;
mod module;

use std::ffi::{c_int, c_void};
use std::ptr;

pub use error::{Error, Result};
pub use memory::{Buffer, Element};
pub use module::{Argument, Kernel, Module};

use crate::probe::api::{Api, Status, VendorCalls};
use crate::probe::{Choice, Machine};
use crate::{Catalog, Vendor};

/// An open GPU. Its context and its modules last as long as the process.
///
/// Work goes to the default stream, and so takes effect in order.
#[derive(Debug, Clone)]
pub struct Device {
    api: Api,
    vendor: Vendor,
    ordinal: c_int,
    /// CUDA's primary context. It is null for HIP, which selects a device by its ordinal.
    context: *mut c_void,
}

impl Device {
    /// Opens the chosen GPU with the runtime that the probe found.
    ///
    /// Check [`Machine::needs_restart`] first. On a PC with several AMD GPUs, loading a fatbin may
    /// fail without that restart.
    pub fn open(machine: &Machine, choice: &Choice) -> Result<Self> {
        let gpu = &choice.gpu;
        let vendor = choice.gpu.vendor;
        let (Some(runtime), Some(ordinal)) = (machine.runtime(vendor.backend()), gpu.ordinal)
        else {
            return Err(Error::Unseen(machine.diagnose_unseen(Catalog::builtin(), gpu)));
        };
        let api = Api::load(vendor, &runtime.path)
            .map_err(|source| Error::Runtime { path: runtime.path.clone(), source })?;
        let mut device = Self { api, vendor, ordinal: ordinal as c_int, context: ptr::null_mut() };
        if let VendorCalls::Cuda(cuda) = device.api.vendor {
            let check = |status| device.check("open the device", status);
            let mut handle = 0;
            let mut context = ptr::null_mut();
            // SAFETY: the first call takes flags, which must be 0; the others write one value each.
            unsafe {
                check((cuda.init)(0))?;
                check((device.api.calls.device)(&mut handle, device.ordinal))?;
                check((cuda.retain_context)(&mut context, handle))?;
            }
            device.context = context;
        }
        device.enter()?;
        Ok(device)
    }

    /// Waits for all work that has been started. A kernel's fault is reported here, not at its
    /// launch.
    pub fn finish(&self) -> Result<()> {
        let calls = &self.enter()?.calls;
        // SAFETY: the call takes nothing.
        self.check("finish the kernel", unsafe { (calls.synchronize)() })
    }

    /// Makes this the thread's current device, and returns the runtime's C calls.
    pub fn enter(&self) -> Result<&Api> {
        // SAFETY: HIP takes any number, and CUDA's context is never released.
        let status = unsafe {
            match self.api.vendor {
                VendorCalls::Hip(hip) => (hip.set_device)(self.ordinal),
                VendorCalls::Cuda(cuda) => (cuda.set_context)(self.context),
            }
        };
        self.check("open the device", status)?;
        Ok(&self.api)
    }

    /// Turns a C call's status into a result. An error reads "cannot {action}".
    pub fn check(&self, action: &'static str, status: Status) -> Result<()> {
        self.api.check(status).map_err(|source| Error::Call { action, source })
    }
}
