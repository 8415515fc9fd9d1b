// A stand-in for libamdhip64, for tests on machines with no AMD card.
//
// It keeps HIP's rules where the engine could break them: the visibility and override variables, a module that
// must have code for every visible device, and copies that must stay inside an allocation. A launch runs the
// kernel's source through the CPU emulation. `standin.conf` beside the library says what it pretends to be.
#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "standin.h"

namespace {

enum Status { kOk = 0, kInvalidValue = 1, kNoDevice = 100, kInvalidDevice = 101, kInvalidImage = 200, kNoBinary = 209, kNotFound = 500 };

struct Card {
    std::string arch, generic, name;
    int integrated, bus;
    std::string processor() const { return arch.substr(0, arch.find(':')); }
};

struct State {
    int version = 0;
    std::string fault;
    std::vector<Card> cards;
    int current = 0;
    std::map<char*, size_t> allocations;
};

void mask(std::vector<Card>& cards, const char* list) {
    std::vector<Card> kept;
    for (char* end; *list; list = end + (*end == ',')) {
        const size_t index = strtoul(list, &end, 10);
        if (end == list || index >= cards.size()) break;
        kept.push_back(cards[index]);
    }
    cards = kept;
}

State start() {
    Dl_info self;
    dladdr(reinterpret_cast<void*>(&mask), &self);
    const std::string library = self.dli_fname;
    std::ifstream config(library.substr(0, library.rfind('/')) + "/standin.conf");
    State state;
    config >> state.version >> state.fault;
    for (Card card; config >> card.arch >> card.generic >> card.integrated >> card.bus >> std::ws;) {
        getline(config, card.name);
        state.cards.push_back(card);
    }

    if (const char* list = getenv("ROCR_VISIBLE_DEVICES")) mask(state.cards, list);
    bool blind = state.fault == "Blind";
    for (const Card& card : state.cards) blind |= card.integrated && state.fault == "BlindBesideIntegrated";
    for (const char* name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
        const char* list = getenv(name);
        if (!list) continue;
        mask(state.cards, list);
        break;
    }
    if (const char* value = getenv("HSA_OVERRIDE_GFX_VERSION")) {
        unsigned major = 0, minor = 0, stepping = 0;
        blind |= sscanf(value, "%u.%u.%u", &major, &minor, &stepping) != 3;
        char arch[40];
        snprintf(arch, sizeof arch, "gfx%u%x%x", major, minor, stepping);
        for (Card& card : state.cards) card.arch = arch;
    }
    if (blind) state.cards.clear();
    return state;
}

// Like HIP, it reads the environment once.
State& state() {
    static State state = start();
    return state;
}

const Card* card(int device) { return size_t(device) < state().cards.size() ? &state().cards[device] : nullptr; }

bool allocated(void* address, size_t bytes) {
    auto after = state().allocations.upper_bound(static_cast<char*>(address));
    if (after == state().allocations.begin()) return false;
    --after;
    return static_cast<char*>(address) + bytes <= after->first + after->second;
}

Status copy(bool allowed, void* to, void* from, size_t bytes) {
    if (allowed) memcpy(to, from, bytes);
    return allowed ? kOk : kInvalidValue;
}

// The code object that a bundle has for a card: the exact one, or else the generic one.
std::string_view code_for(const char* bundle, const Card& card) {
    const auto number = [&](size_t at) {
        uint64_t value;
        memcpy(&value, bundle + at, sizeof value);
        return value;
    };
    std::string_view found;
    for (size_t entry = 0, at = 32; entry < number(24); ++entry, at += 24 + number(at + 16)) {
        const std::string id(bundle + at + 24, number(at + 16));
        const size_t target = id.find("-gfx") + 1;
        const std::string processor = id.substr(target, id.find(':') - target);
        const std::string_view code(bundle + number(at), number(at + 8));
        if (processor == card.processor()) return code;
        if (processor == card.generic && state().version >= 60400000) found = code;
    }
    return found;
}

Status properties(char* out, int device, size_t size, size_t arch_offset) {
    if (!card(device)) return kInvalidDevice;
    memset(out, 0, size);
    strcpy(out, card(device)->name.c_str());
    strcpy(out + arch_offset, card(device)->arch.c_str());
    return kOk;
}

using Clock = std::chrono::steady_clock;

}  // namespace

extern "C" {

const char* hipGetErrorString(int status) {
    if (status == kNoDevice) return "no ROCm-capable device is detected";
    return status == kNoBinary ? "no kernel image is available for execution on the device" : "invalid argument";
}

Status hipRuntimeGetVersion(int* version) { return *version = state().version, kOk; }
Status hipGetDeviceCount(int* count) { return (*count = int(state().cards.size())) ? kOk : kNoDevice; }
Status hipDeviceGet(int* handle, int device) { return *handle = device, card(device) ? kOk : kInvalidDevice; }
Status hipSetDevice(int device) { return hipDeviceGet(&state().current, device); }
Status hipGetDeviceProperties(char* out, int device) { return properties(out, device, 792, 396); }
Status hipGetDevicePropertiesR0600(char* out, int device) { return properties(out, device, 1472, 1160); }

Status hipDeviceGetName(char* name, int length, int device) {
    if (!card(device)) return kInvalidDevice;
    snprintf(name, length, "%s", card(device)->name.c_str());
    return kOk;
}

Status hipDeviceGetPCIBusId(char* id, int length, int device) {
    if (!card(device)) return kInvalidDevice;
    snprintf(id, length, "0000:%02x:00.0", card(device)->bus);
    return kOk;
}

Status hipDeviceGetAttribute(int* value, int attribute, int device) {
    if (!card(device) || attribute != 16) return kInvalidValue;
    *value = card(device)->integrated;
    return kOk;
}

Status hipMalloc(void** address, size_t bytes) {
    if (posix_memalign(address, 256, bytes)) return kInvalidValue;
    state().allocations[static_cast<char*>(*address)] = bytes;
    return kOk;
}

Status hipFree(void* address) {
    if (!state().allocations.erase(static_cast<char*>(address))) abort();
    free(address);
    return kOk;
}

Status hipMemcpyHtoD(void* to, void* from, size_t bytes) { return copy(allocated(to, bytes), to, from, bytes); }
Status hipMemcpyDtoH(void* to, void* from, size_t bytes) { return copy(allocated(from, bytes), to, from, bytes); }

Status hipMemcpyDtoDAsync(void* to, void* from, size_t bytes, void*) {
    return copy(allocated(to, bytes) && allocated(from, bytes), to, from, bytes);
}

Status hipModuleLoadData(const char** module, const char* bundle) {
    if (memcmp(bundle, "__CLANG_OFFLOAD_BUNDLE__", 24) != 0) return kInvalidImage;
    for (const Card& card : state().cards) {
        if (code_for(bundle, card).empty()) return kNoBinary;
    }
    *module = bundle;
    return kOk;
}

Status hipModuleGetFunction(const Entry** function, const char* module, const char* name) {
    const Card& current = *card(state().current);
    if (code_for(module, current).find(std::string(name) + ".kd") == std::string_view::npos) return kNotFound;
    *function = nullptr;
    for (const Entry* entry = kEntries; entry->name; ++entry) {
        if (strcmp(entry->name, name) == 0 && (!*function || entry->emulates == current.processor())) *function = entry;
    }
    return *function ? kOk : kNotFound;
}

Status hipModuleLaunchKernel(const Entry* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                             unsigned block_y, unsigned block_z, unsigned, void*, void** arguments, void** extra) {
    if (!grid_x || grid_y != 1 || grid_z != 1 || block_x != kThreads || block_y != 1 || block_z != 1 || extra) {
        return kInvalidValue;
    }
    const std::string& fault = state().fault;
    if (fault == "Crash") abort();
    while (fault == "Hang") pause();
    // The faults below spoil one kernel, whose third argument is its output and whose fourth is its width.
    const bool victim = strcmp(function->name, "rmsnorm_f32") == 0;
    if (victim && fault == "NoResult") return kOk;
    run_grid(function->run, grid_x, arguments);
    if (victim) {
        float* output = *static_cast<float**>(arguments[2]);
        if (fault == "WrongResult") output[0] *= 1.001f;
        if (fault == "Overrun") output[grid_x * *static_cast<int*>(arguments[3])] = 0;
    }
    return kOk;
}

Status hipDeviceSynchronize() { return kOk; }
Status hipEventCreateWithFlags(Clock::time_point** event, unsigned) { return *event = new Clock::time_point, kOk; }
Status hipEventRecord(Clock::time_point* event, void*) { return *event = Clock::now(), kOk; }
Status hipEventSynchronize(Clock::time_point*) { return kOk; }

Status hipEventElapsedTime(float* milliseconds, Clock::time_point* start, Clock::time_point* stop) {
    *milliseconds = std::chrono::duration<float, std::milli>(*stop - *start).count();
    return kOk;
}

}  // extern "C"
