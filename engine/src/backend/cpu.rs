//! The CPU backend: the kernels' own source, compiled by `build.rs` and run on fibers.

use std::alloc::{self, Layout};
use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr;
use std::time::Instant;

use super::fibers::{Fibers, Thread};
use super::{Address, Device, Driver, Function};
use crate::error::{Error, Result};
use crate::kernels::{KERNELS, Kernel};

struct CpuKernel {
    name: &'static str,
    emulates: Option<&'static str>,
    run: Thread,
}

include!(concat!(env!("OUT_DIR"), "/cpu_kernels.rs"));

/// Opens the CPU with the kernels that `wanted` accepts.
pub fn open(wanted: impl Fn(&Kernel) -> bool) -> Result<Device> {
    let mut functions = Vec::new();
    for kernel in KERNELS.iter().filter(|kernel| wanted(kernel)) {
        let entries = CPU_KERNELS.iter().enumerate().filter(|(_, entry)| entry.name == kernel.name);
        functions.extend(entries.map(|(handle, entry)| Function {
            kernel,
            emulates: entry.emulates,
            handle,
        }));
    }
    let fibers = RefCell::new(Fibers::new().map_err(|_| Error::HostMemory)?);
    Ok(Device { driver: Box::new(Cpu { fibers }), functions })
}

struct Cpu {
    fibers: RefCell<Fibers>,
}

fn layout(bytes: usize) -> Result<Layout> {
    Layout::from_size_align(bytes.max(1), 16).map_err(|_| Error::HostMemory)
}

impl Driver for Cpu {
    fn allocate(&self, bytes: usize) -> Result<Address> {
        // SAFETY: the layout is never empty.
        let address = unsafe { alloc::alloc_zeroed(layout(bytes)?) };
        if address.is_null() { Err(Error::HostMemory) } else { Ok(address.cast()) }
    }

    unsafe fn free(&self, address: Address, bytes: usize) {
        if let Ok(layout) = layout(bytes) {
            // SAFETY: `allocate` made it with this layout.
            unsafe { alloc::dealloc(address.cast(), layout) }
        }
    }

    unsafe fn write(&self, to: Address, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for `to`, and the slice is only read.
        unsafe { self.copy(to, bytes.as_ptr().cast_mut().cast(), bytes.len()) }
    }

    unsafe fn read(&self, from: Address, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the caller vouches for `from`.
        unsafe { self.copy(bytes.as_mut_ptr().cast(), from, bytes.len()) }
    }

    unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { ptr::copy(from.cast::<u8>(), to.cast(), bytes) };
        Ok(())
    }

    unsafe fn launch(
        &self,
        function: &Function,
        blocks: u32,
        arguments: &mut [*mut c_void],
    ) -> Result<()> {
        let kernel = CPU_KERNELS[function.handle].run;
        // SAFETY: the caller vouches for the arguments, and a process opens one device.
        unsafe { self.fibers.borrow_mut().run(kernel, blocks, arguments.as_mut_ptr()) }
            .map_err(|divergence| Error::Divergence { block: divergence.block })
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<f64> {
        let start = Instant::now();
        work()?;
        Ok(start.elapsed().as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_engine_and_the_build_script_list_the_same_kernels() {
        for kernel in KERNELS {
            assert!(CPU_KERNELS.iter().any(|entry| entry.name == kernel.name), "{}", kernel.name);
        }
        for entry in CPU_KERNELS {
            assert!(KERNELS.iter().any(|kernel| kernel.name == entry.name), "{}", entry.name);
        }
    }
}
