//! A device with memory and kernels, on any backend. All of the engine's `unsafe` code is in this
//! module.
#![allow(unsafe_code)]

pub mod cpu;
mod fibers;
pub mod gpu;
mod launch;

use std::ffi::c_void;

use crate::error::Result;
use crate::kernels::Kernel;
pub use launch::GemmShape;

/// Threads in a block, as in `kernels/include/portable.h`.
const THREADS: u32 = 256;

/// An address in the device's memory.
type Address = *mut c_void;

/// The operations of a backend. Calls take effect in order, and `read` waits for the earlier ones.
///
/// The callers of the unsafe methods promise that every byte touched lies in a live allocation of
/// this driver.
trait Driver {
    fn allocate(&self, bytes: usize) -> Result<Address>;
    unsafe fn free(&self, address: Address, bytes: usize);
    unsafe fn write(&self, to: Address, bytes: &[u8]) -> Result<()>;
    unsafe fn read(&self, from: Address, bytes: &mut [u8]) -> Result<()>;
    unsafe fn copy(&self, to: Address, from: Address, bytes: usize) -> Result<()>;
    /// `arguments` points at one value for each parameter of the function.
    unsafe fn launch(
        &self,
        function: &Function,
        blocks: u32,
        arguments: &mut [*mut c_void],
    ) -> Result<()>;
    /// The seconds that the device spends on what `work` asks of it.
    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<f64>;
}

/// A kernel that is ready to launch.
pub struct Function {
    pub kernel: &'static Kernel,
    /// On the CPU, the arch whose matrix instructions it emulates.
    pub emulates: Option<&'static str>,
    /// Its place in the driver's list of kernels.
    handle: usize,
}

/// An open device and the kernels that are loaded on it. A process opens one.
pub struct Device {
    driver: Box<dyn Driver>,
    functions: Vec<Function>,
}

impl Device {
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// Memory with unknown contents.
    pub fn allocate(&self, len: usize) -> Result<Buffer<'_>> {
        Ok(Buffer { driver: &*self.driver, address: self.driver.allocate(len)?, len })
    }

    /// The seconds that the device spends on what `work` asks of it.
    pub fn time(&self, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
        self.driver.time(&mut work)
    }
}

/// Device memory, aligned to 16 bytes or more.
pub struct Buffer<'d> {
    driver: &'d dyn Driver,
    address: Address,
    len: usize,
}

impl Buffer<'_> {
    /// The address of a range, which must lie in the buffer.
    fn range(&self, offset: usize, len: usize) -> Address {
        assert!(offset <= self.len && len <= self.len - offset, "a range lies outside its buffer");
        self.address.wrapping_byte_add(offset)
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: `range` checks the bounds.
        unsafe { self.driver.write(self.range(offset, bytes.len()), bytes) }
    }

    pub fn read(&self, offset: usize, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        // SAFETY: `range` checks the bounds.
        unsafe { self.driver.read(self.range(offset, len), &mut bytes)? };
        Ok(bytes)
    }

    /// Copies the first `len` bytes of another buffer.
    pub fn copy_from(&self, source: &Self, len: usize) -> Result<()> {
        // SAFETY: `range` checks the bounds of both.
        unsafe { self.driver.copy(self.range(0, len), source.range(0, len), len) }
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        // SAFETY: this driver made the allocation, and the buffer is its only owner.
        unsafe { self.driver.free(self.address, self.len) }
    }
}
