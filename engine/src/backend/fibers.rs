//! Runs a GPU grid on one CPU thread, with a fiber for each thread of a block.
//!
//! A wave keeps running until it must wait for the rest of the block, and odd blocks run their
//! waves in reverse order. A missing barrier therefore gives a wrong result every time, while on a
//! GPU it would only do so occasionally.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::{io, ptr};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::THREADS;

/// Runs one thread of a kernel.
pub type Thread = unsafe extern "C" fn(arguments: *mut *mut c_void);

/// The smallest group of threads that wait for one another.
const WAVE: usize = 32;
const STACK_BYTES: usize = 64 << 10;

/// A fiber yields the size of the group of threads that it is waiting for.
type Fiber<'s> = Coroutine<(), usize, (), &'s mut DefaultStack>;

/// The fiber that is running.
struct Current {
    block: Cell<c_int>,
    thread: Cell<c_int>,
    yielder: Cell<*const Yielder<(), usize>>,
}

thread_local! {
    static CURRENT: Current = const {
        Current { block: Cell::new(0), thread: Cell::new(0), yielder: Cell::new(ptr::null()) }
    };
}

#[unsafe(no_mangle)]
extern "C" fn fatship_cpu_block() -> c_int {
    CURRENT.with(|current| current.block.get())
}

#[unsafe(no_mangle)]
extern "C" fn fatship_cpu_thread() -> c_int {
    CURRENT.with(|current| current.thread.get())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn fatship_cpu_meet(threads: c_int) {
    CURRENT.with(|current| {
        let thread = current.thread.get();
        let yielder = current.yielder.get();
        // SAFETY: only kernels call this, and they run on a fiber, which set `yielder` when it last
        // got its turn.
        unsafe { (*yielder).suspend(threads as usize) };
        current.thread.set(thread);
        current.yielder.set(yielder);
    });
}

/// Some threads of a block waited at a barrier or a wave instruction that others never reached.
pub struct Divergence {
    pub block: u32,
}

/// The stacks of one block's threads.
pub struct Fibers(Vec<DefaultStack>);

impl Fibers {
    pub fn new() -> io::Result<Self> {
        (0..THREADS).map(|_| DefaultStack::new(STACK_BYTES)).collect::<io::Result<_>>().map(Self)
    }

    /// Runs every thread of `blocks` blocks.
    ///
    /// # Safety
    /// `arguments` must be what the kernel takes, and no other grid may be running: shared memory
    /// is a static.
    pub unsafe fn run(
        &mut self,
        kernel: Thread,
        blocks: u32,
        arguments: *mut *mut c_void,
    ) -> Result<(), Divergence> {
        for block in 0..blocks {
            CURRENT.with(|current| current.block.set(block as c_int));
            let start = |(thread, stack)| {
                let body = move |yielder: &Yielder<(), usize>, ()| {
                    CURRENT.with(|current| {
                        current.thread.set(thread as c_int);
                        current.yielder.set(yielder);
                    });
                    // SAFETY: the caller vouches for the arguments, and they outlive the fibers.
                    unsafe { kernel(arguments) }
                };
                // SAFETY: the stack is borrowed for as long as the fiber lives, and the body
                // borrows nothing.
                unsafe { Coroutine::with_stack_unchecked(stack, body) }
            };
            let mut fibers: Vec<Fiber> = self.0.iter_mut().enumerate().map(start).collect();
            if advance(&mut fibers, block % 2 == 1) != Some(Stop::Finished) {
                for fiber in &mut fibers {
                    // SAFETY: a kernel's frames own nothing, so they can be abandoned.
                    unsafe { fiber.force_reset() };
                }
                return Err(Divergence { block });
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    Finished,
    /// The threads are waiting for a group of this size.
    Waiting(usize),
}

/// Runs these threads until they finish, or wait for threads outside `fibers`. Returns `None` if
/// they do not all stop in the same way.
fn advance(fibers: &mut [Fiber], backwards: bool) -> Option<Stop> {
    let count = fibers.len();
    loop {
        let stop = if count == WAVE {
            let mut stops = fibers.iter_mut().map(|fiber| match fiber.resume(()) {
                CoroutineResult::Yield(threads) => Stop::Waiting(threads),
                CoroutineResult::Return(()) => Stop::Finished,
            });
            let first = stops.next()?;
            stops.all(|stop| stop == first).then_some(first)?
        } else {
            let (low, high) = fibers.split_at_mut(count / 2);
            let (first, second) = if backwards { (high, low) } else { (low, high) };
            let stop = advance(first, backwards)?;
            (advance(second, backwards)? == stop).then_some(stop)?
        };
        if stop != Stop::Waiting(count) {
            return Some(stop);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs two blocks of a kernel whose one argument is a cell for each thread.
    fn run(kernel: Thread) -> Result<[i32; 256], u32> {
        let mut cells = [0; 256];
        // SAFETY: the kernels below take just this pointer and use no static.
        let result = unsafe { Fibers::new().unwrap().run(kernel, 2, (&raw mut cells).cast()) };
        result.map(|()| cells).map_err(|divergence| divergence.block)
    }

    unsafe extern "C" fn reverse<const BARRIER: bool>(cells: *mut *mut c_void) {
        let cells = cells.cast::<i32>();
        let thread = fatship_cpu_thread();
        // SAFETY: this is a fiber, and there is a cell for each thread.
        unsafe {
            *cells.add(thread as usize) = fatship_cpu_block() * 1000 + thread;
            if BARRIER {
                fatship_cpu_meet(256);
            }
            let other = *cells.add(255 - thread as usize);
            fatship_cpu_meet(256);
            *cells.add(fatship_cpu_thread() as usize) = other;
        }
    }

    #[test]
    fn a_barrier_orders_the_block_and_its_absence_shows() {
        let reversed = std::array::from_fn(|thread| 1255 - thread as i32);
        assert_eq!(run(reverse::<true>), Ok(reversed));
        assert_ne!(run(reverse::<false>).unwrap(), reversed);
    }

    #[test]
    fn a_barrier_that_one_thread_skips_is_an_error_and_no_hang() {
        unsafe extern "C" fn skip(_: *mut *mut c_void) {
            if (fatship_cpu_block(), fatship_cpu_thread()) != (1, 77) {
                // SAFETY: this is a fiber.
                unsafe { fatship_cpu_meet(256) }
            }
        }
        assert_eq!(run(skip), Err(1));
    }
}
