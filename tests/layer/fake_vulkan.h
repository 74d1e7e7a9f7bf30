/* A loader above the layer and a driver below it, which let a test see what a driver is given. */
#ifndef TESTS_FAKE_VULKAN_H
#define TESTS_FAKE_VULKAN_H

#include <stdbool.h>
#include <stddef.h>

#include "client/layer/newer_vulkan.h"

enum { MAX_SEEN = 8 };

/* Code is compared by its digest. 0 stands for a stage that has none. */
uint64_t digest(const void *code, size_t size_bytes);

/* One instance with one device, for one thread at a time unless it says otherwise. */
struct fake_gpu {
    struct dispatchable {
        void *table;
        struct fake_gpu *gpu;
    } instance, physical, device;
    VkDevice handle;

    /* How the driver behaves. */
    bool lacks_shader_objects;
    uint64_t only_accepts; /* Unless 0, it fails every pipeline after the first with other code. */
    VkShaderModule shared_module; /* Unless null, every module gets this handle. */

    VkResult operation_result; /* Its deferred operations share one state. */

    _Atomic int live_modules, live_objects;
};

/* What the driver saw in this thread's last call. */
struct seen {
    int calls;
    const void *infos;
    size_t count;
    uint64_t code[MAX_SEEN];
    char names[MAX_SEEN][16]; /* Their modules' debug names. */
};
extern _Thread_local struct seen seen;

void fake_load_layer(const char *path);
void fake_gpu_init(struct fake_gpu *gpu);
void fake_gpu_finish(struct fake_gpu *gpu);

PFN_vkVoidFunction fake_lookup(const struct fake_gpu *gpu, const char *name);
#define CALL(gpu, name, ...) ((PFN_##name)fake_lookup(gpu, #name))((gpu)->handle, __VA_ARGS__)

#endif
