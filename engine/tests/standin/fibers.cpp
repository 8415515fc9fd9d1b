// The scheduler that engine/cpu/emulate.h needs, for a library that has no Rust in it.
#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

#include "standin.h"

namespace {

constexpr int kWave = 32, kFinished = 0;

struct Fiber {
    ucontext_t start;
    jmp_buf paused;
    bool started;
    alignas(16) char stack[64 << 10];
};

Fiber fibers[kThreads];
jmp_buf scheduler;
Thread kernel;
void** arguments;
int block, thread, awaited;

void serve() {
    for (;;) {
        kernel(arguments);
        fatship_cpu_meet(kFinished);
    }
}

// A context only starts a fiber. Jumps do the switching, because they make no system call.
int resume(int index) {
    thread = index;
    if (_setjmp(scheduler)) return awaited;
    Fiber& fiber = fibers[thread];
    if (fiber.started) _longjmp(fiber.paused, 1);
    fiber.started = true;
    getcontext(&fiber.start);
    fiber.start.uc_stack = {fiber.stack, 0, sizeof fiber.stack};
    makecontext(&fiber.start, serve, 0);
    setcontext(&fiber.start);
    abort();
}

// Runs threads until they finish or wait for more than `count`, and says which.
int advance(int first, int count) {
    const int step = count == kWave ? 1 : count / 2;
    int stop;
    do {
        for (int at = first; at < first + count; at += step) stop = step == 1 ? resume(at) : advance(at, step);
    } while (stop == count);
    return stop;
}

}  // namespace

extern "C" int fatship_cpu_thread() { return thread; }
extern "C" int fatship_cpu_block() { return block; }

extern "C" void fatship_cpu_meet(int threads) {
    awaited = threads;
    if (!_setjmp(fibers[thread].paused)) _longjmp(scheduler, 1);
}

void run_grid(Thread entry, int blocks, void** values) {
    kernel = entry;
    arguments = values;
    for (block = 0; block < blocks; ++block) advance(0, kThreads);
}
