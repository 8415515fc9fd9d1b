//! Arrays in device memory.

use std::marker::PhantomData;
use std::ptr;

use super::{Device, Result};
use crate::probe::api::Address;

/// A type that is copied to and from a device as its bytes.
///
/// # Safety
/// It must have no padding, and every pattern of bits must be a value of it.
pub unsafe trait Element: Copy {}

macro_rules! elements {
    ($($number:ty),+) => {$(
        // SAFETY: a number has no padding, and any bits are one.
        unsafe impl Element for $number {}
    )+};
}

elements!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);

/// An array in device memory, which is freed when this is dropped.
#[derive(Debug)]
pub struct Buffer<T> {
    device: Device,
    pub(super) address: Address,
    len: usize,
    element: PhantomData<T>,
}

impl Device {
    /// Copies values into a new buffer.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>> {
        let calls = &self.enter()?.calls;
        let bytes = size_of_val(values);
        let mut address = ptr::null_mut();
        // SAFETY: the call writes one address. CUDA refuses a size of 0.
        let status = unsafe { (calls.allocate)(&mut address, bytes.max(1)) };
        self.check("allocate device memory", status)?;
        let buffer =
            Buffer { device: self.clone(), address, len: values.len(), element: PhantomData };
        // SAFETY: both sides have `bytes` bytes. HIP declares the source mutable, but only reads
        // it.
        let status = unsafe { (calls.write)(address, values.as_ptr().cast_mut().cast(), bytes) };
        self.check("copy to the device", status)?;
        Ok(buffer)
    }
}

impl<T: Element> Buffer<T> {
    /// Waits for all kernels that have been launched, and copies the values back to the host.
    pub fn download(&self) -> Result<Vec<T>> {
        self.device.finish()?;
        let mut values = Vec::<T>::with_capacity(self.len);
        let to = values.as_mut_ptr().cast();
        let bytes = self.len * size_of::<T>();
        // SAFETY: both sides have room for `len` elements.
        let status = unsafe { (self.device.api.calls.read)(to, self.address, bytes) };
        self.device.check("copy from the device", status)?;
        // SAFETY: the call has written every byte, and any bytes are an `Element`.
        unsafe { values.set_len(self.len) };
        Ok(values)
    }

    /// The buffer's device address, for use with the C calls that [`Device::enter`] returns.
    pub fn address(&self) -> Address {
        self.address
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // Either call fails only on a device that has already failed.
        if let Ok(api) = self.device.enter() {
            // SAFETY: the buffer is the allocation's only owner.
            unsafe { (api.calls.free)(self.address) };
        }
    }
}
