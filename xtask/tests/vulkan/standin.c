/* Stands in for Vulkan's loader on a PC with a card. It lists the devices in VK_STANDIN_DEVICES,
   which has a line for each: its type, vendor, device, driver and name. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct properties {
    uint32_t api, driver, vendor, device, type;
    char name[256];
};

static struct properties devices[8];
static uint32_t count;

int vkCreateInstance(const void *info, const void *allocator, void **instance) {
    const char *line = getenv("VK_STANDIN_DEVICES");
    for (count = 0; line && count < 8; count++) {
        struct properties *own = &devices[count];
        own->api = 1 << 22 | 3 << 12;
        if (sscanf(line, "%u %x %x %u %255[^\n]", &own->type, &own->vendor, &own->device, &own->driver, own->name) != 5) break;
        line = strchr(line + 1, '\n');
    }
    if (getenv("VK_STANDIN_LOG")) fputs("asked\n", stderr);
    *instance = devices;
    return count ? 0 : -9;
}

int vkEnumeratePhysicalDevices(void *instance, uint32_t *listed, void **handles) {
    for (uint32_t index = 0; handles && index < count; index++) handles[index] = &devices[index];
    *listed = count;
    return 0;
}

void vkGetPhysicalDeviceProperties(struct properties *device, struct properties *out) { *out = *device; }

void vkDestroyInstance(void *instance, const void *allocator) {}
