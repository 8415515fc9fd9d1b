// What the parts of the stand-in runtime share.
#pragma once

constexpr int kThreads = 256;

using Thread = void (*)(void** arguments);

struct Entry {
    const char* name;
    const char* emulates;
    Thread run;
};

// Written by mod.rs from engine/cpu/units.rs; ends in a null name.
extern const Entry kEntries[];

extern "C" void fatship_cpu_meet(int threads);
void run_grid(Thread entry, int blocks, void** arguments);
