/* An imitation of NVIDIA's management library, for the cards of ../cudadriver.
 *
 * MEMGEN_TEST_NVML picks how it behaves at each call: "unsupported" (GB10,
 * Jetson), "denied" (a MIG parent), "mig", "hidden", "lost" or "unloaded".
 * With OLD_DRIVER it has only the oldest functions. With NVIDIA_HEADER, the
 * types and prototypes are nvml.h's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC visibility push(default)

#ifdef NVIDIA_HEADER
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
#else
typedef int nvmlReturn_t;
typedef struct nvmlDevice_st *nvmlDevice_t;
typedef struct { unsigned long long total, free, used; } nvmlMemory_t;
typedef struct { unsigned version; unsigned long long total, reserved, free, used; } nvmlMemory_v2_t;
typedef struct { unsigned pid; unsigned long long usedGpuMemory; unsigned gpuInstanceId, computeInstanceId; } nvmlProcessInfo_t;
enum {
    NVML_SUCCESS = 0,
    NVML_ERROR_NOT_SUPPORTED = 3,
    NVML_ERROR_NO_PERMISSION = 4,
    NVML_ERROR_NOT_FOUND = 6,
    NVML_ERROR_INSUFFICIENT_SIZE = 7,
    NVML_ERROR_DRIVER_NOT_LOADED = 9,
    NVML_ERROR_GPU_IS_LOST = 15,
    NVML_ERROR_ARGUMENT_VERSION_MISMATCH = 25,
};
#define nvmlMemory_v2 (sizeof(nvmlMemory_v2_t) | 2 << 24)
#endif

#define MiB (1ULL << 20)

/* In the opposite order to CUDA's. */
static struct nvmlDevice_st {
    const char *uuid;
    unsigned long long total, reserved, used;
} cards[] = {
    {"b0b1b2b3-b4b5-b6b7-b8b9-babbbcbdbebf", 8192 * MiB, 256 * MiB, 0},
    {"a0a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf", 24576 * MiB, 512 * MiB, 20480 * MiB},
};

static int mode(const char *name) {
    const char *chosen = getenv("MEMGEN_TEST_NVML");
    return chosen && !strcmp(chosen, name);
}

static nvmlReturn_t refusal(void) {
    if (mode("unsupported")) return NVML_ERROR_NOT_SUPPORTED;
    if (mode("denied")) return NVML_ERROR_NO_PERMISSION;
    return mode("lost") ? NVML_ERROR_GPU_IS_LOST : NVML_SUCCESS;
}

nvmlReturn_t nvmlInit_v2(void) { return mode("unloaded") ? NVML_ERROR_DRIVER_NOT_LOADED : NVML_SUCCESS; }

const char *nvmlErrorString(nvmlReturn_t result) {
    return result == NVML_ERROR_DRIVER_NOT_LOADED ? "Driver Not Loaded" : result == NVML_ERROR_GPU_IS_LOST ? "GPU is lost" : "Refused";
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *handle) {
    for (int i = 0; i < 2 && !mode("hidden"); i++) {
        if (strncmp(uuid, mode("mig") ? "MIG-" : "GPU-", 4) || strcmp(uuid + 4, cards[i].uuid)) continue;
        *(struct nvmlDevice_st **)handle = &cards[i];
        return NVML_SUCCESS;
    }
    return NVML_ERROR_NOT_FOUND;
}

#define CARD(handle) (*(struct nvmlDevice_st **)&(handle))

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t handle, nvmlMemory_t *memory) {
    if (refusal()) return refusal();
    unsigned long long used = CARD(handle)->used + CARD(handle)->reserved;
    *memory = (nvmlMemory_t){.total = CARD(handle)->total, .used = used, .free = CARD(handle)->total - used};
    return NVML_SUCCESS;
}

#ifndef OLD_DRIVER
nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t handle, nvmlMemory_v2_t *memory) {
    if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    if (refusal()) return refusal();
    memory->total = CARD(handle)->total;
    memory->reserved = CARD(handle)->reserved;
    memory->used = CARD(handle)->used;
    memory->free = memory->total - memory->reserved - memory->used;
    return NVML_SUCCESS;
}

static nvmlReturn_t list(nvmlDevice_t handle, const nvmlProcessInfo_t *all, unsigned length, unsigned *count, nvmlProcessInfo_t *out) {
    if (refusal()) return refusal();
    unsigned room = *count;
    *count = CARD(handle)->used ? length : 0;
    if (room < *count) return NVML_ERROR_INSUFFICIENT_SIZE;
    memcpy(out, all, *count * sizeof *all);
    return NVML_SUCCESS;
}

/* No real process has these numbers: Linux stops at 4194304. */
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t handle, unsigned *count, nvmlProcessInfo_t *out) {
    const nvmlProcessInfo_t all[] = {
        {.pid = getpid(), .usedGpuMemory = 1024 * MiB},
        {.pid = 5000004, .usedGpuMemory = -1ULL},
        {.pid = 5000001, .usedGpuMemory = 18432 * MiB},
        {.pid = 5000002, .usedGpuMemory = 768 * MiB},
    };
    return list(handle, all, 4, count, out);
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t handle, unsigned *count, nvmlProcessInfo_t *out) {
    const nvmlProcessInfo_t all[] = {{.pid = 5000002, .usedGpuMemory = 768 * MiB}, {.pid = 5000003, .usedGpuMemory = 256 * MiB}};
    return list(handle, all, 2, count, out);
}

nvmlReturn_t nvmlSystemGetProcessName(unsigned pid, char *name, unsigned size) {
    if (pid != 5000001 && pid != 5000002) return NVML_ERROR_NOT_FOUND;
    snprintf(name, size, "%s", pid == 5000001 ? "/usr/bin/python3" : "two\nlines");
    return NVML_SUCCESS;
}
#endif
