// Mesa's software Vulkan driver, with faults. It is loaded in that one's place, and steered by variables:
//
//   FAULTY_LOSE=N       the Nth submission loses its device
//   FAULTY_LOSE_FROM=N  so does every submission from the Nth on
//   FAULTY_LOSE_ON=PATH so does the first submission once this file exists, which is then deleted
//   FAULTY_REFUSE=N     there is no memory for the Nth buffer or image
//   FAULTY_REFUSE_3D=N  nor for the first N images of three dimensions
//   FAULTY_MEMORY=N     there are only N bytes of memory
//
// As on a real GPU, the submission seems to succeed, and the loss shows when it is waited for.
// Each fault is announced on stdout.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OUT_OF_DEVICE_MEMORY = -2, DEVICE_LOST = -4, IMAGE_TYPE_3D = 2, MOST = 256 };

// No call here has more than four arguments, and all are words.
typedef int32_t (*Call)(void *, void *, void *, void *);
typedef void *(*Lookup)(void *, const char *);
#define CALL(name) static Call real_##name; static int32_t name(void *a, void *b, void *c, void *d)

static _Atomic long submissions, resources, volumes, allocated;
// A device and its queues start with the same pointer.
static void *_Atomic lost[MOST];
static struct { void *_Atomic memory; long bytes; } allocations[MOST];

static long setting(const char *name) { return getenv(name) ? atol(getenv(name)) : 0; }

static int32_t announce(int32_t result) { return write(STDOUT_FILENO, "fault\n", 6), result; }

static int swap(void *_Atomic *slot, void *from, void *to) { return atomic_compare_exchange_strong(slot, &from, to); }

static int is_lost(void *handle) {
    for (int at = 0; at < MOST; at++)
        if (lost[at] == *(void **)handle) return 1;
    return 0;
}

static Call real_vkQueueWaitIdle;

CALL(vkQueueSubmit) {
    if (is_lost(a)) return DEVICE_LOST;
    long number = ++submissions, from = setting("FAULTY_LOSE_FROM");
    const char *trigger = getenv("FAULTY_LOSE_ON");
    int32_t result = real_vkQueueSubmit(a, b, c, d);
    if (number != setting("FAULTY_LOSE") && !(from && number >= from) && !(trigger && !unlink(trigger))) return result;
    for (int at = 0; at < MOST && !swap(&lost[at], NULL, *(void **)a); at++) {}
    // A lost GPU stops, but this driver would go on in memory that is about to be freed.
    real_vkQueueWaitIdle(a, b, c, d);
    return announce(result);
}

#define WAIT(name) CALL(name) { int32_t result = real_##name(a, b, c, d); return is_lost(a) ? DEVICE_LOST : result; }
WAIT(vkWaitSemaphores)
WAIT(vkGetSemaphoreCounterValue)
WAIT(vkQueueWaitIdle)
WAIT(vkDeviceWaitIdle)

CALL(vkDestroyDevice) {
    for (int at = 0; at < MOST; at++) swap(&lost[at], *(void **)a, NULL);
    return real_vkDestroyDevice(a, b, c, d);
}

CALL(vkCreateBuffer) {
    return ++resources == setting("FAULTY_REFUSE") ? announce(OUT_OF_DEVICE_MEMORY) : real_vkCreateBuffer(a, b, c, d);
}

CALL(vkCreateImage) {
    // VkImageCreateInfo::imageType
    int is_refused = ((int32_t *)b)[5] == IMAGE_TYPE_3D && ++volumes <= setting("FAULTY_REFUSE_3D");
    is_refused |= ++resources == setting("FAULTY_REFUSE");
    return is_refused ? announce(OUT_OF_DEVICE_MEMORY) : real_vkCreateImage(a, b, c, d);
}

CALL(vkAllocateMemory) {
    // VkMemoryAllocateInfo::allocationSize
    long bytes = ((long *)b)[2], most = setting("FAULTY_MEMORY");
    if (most && allocated + bytes > most) return announce(OUT_OF_DEVICE_MEMORY);
    int32_t result = real_vkAllocateMemory(a, b, c, d);
    for (int at = 0; at < MOST && !result; at++) {
        if (!swap(&allocations[at].memory, NULL, *(void **)d)) continue;
        allocations[at].bytes = bytes;
        allocated += bytes;
        break;
    }
    return result;
}

CALL(vkFreeMemory) {
    for (int at = 0; at < MOST && b; at++) {
        if (allocations[at].memory != b) continue;
        allocated -= allocations[at].bytes;
        allocations[at].memory = NULL;
    }
    return real_vkFreeMemory(a, b, c, d);
}

static Lookup real_device_lookup;

static void *device_lookup(void *device, const char *name) {
    void *real = real_device_lookup(device, name);
#define HOOK(own) if (real && !strcmp(name, #own)) return real_##own = real, own;
    HOOK(vkQueueSubmit) HOOK(vkWaitSemaphores) HOOK(vkGetSemaphoreCounterValue) HOOK(vkQueueWaitIdle)
    HOOK(vkDeviceWaitIdle) HOOK(vkDestroyDevice) HOOK(vkCreateBuffer) HOOK(vkCreateImage) HOOK(vkAllocateMemory)
    HOOK(vkFreeMemory)
    return strcmp(name, "vkGetDeviceProcAddr") ? real : device_lookup;
}

// The counts have to outlast an instance, with which a driver is unloaded.
__attribute__((constructor)) static void stay(void) {
    Dl_info own;
    if (dladdr(stay, &own)) dlopen(own.dli_fname, RTLD_NOW | RTLD_NODELETE);
}

static void *driver(const char *name) { return dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW), name); }

int32_t vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((int32_t (*)(uint32_t *))driver("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
    void *real = ((Lookup)driver("vk_icdGetInstanceProcAddr"))(instance, name);
    if (real && !strcmp(name, "vkGetDeviceProcAddr")) return real_device_lookup = real, device_lookup;
    return strcmp(name, "vk_icdGetInstanceProcAddr") ? real : vk_icdGetInstanceProcAddr;
}
