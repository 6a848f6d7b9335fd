/* The CUDA back end's tables, and the life of a workspace. */
#include <cstdio>
#include <new>

#include <nvtx3/nvToolsExt.h>

#include "workspace.cuh"

namespace cuatom {
namespace {

struct HostPage {
    cuatom_fault faults[CUATOM_FAULT_KINDS];
    alignas(64) char mailbox[CUATOM_MAILBOX_BYTES];
};

cuatom_status read_limits(Workspace &workspace) {
    const auto read = [&](int &value, cudaDeviceAttr attribute) {
        return check(cudaDeviceGetAttribute(&value, attribute, workspace.device),
                     "reading the GPU's properties");
    };
    CUATOM_TRY(read(workspace.multiprocessors, cudaDevAttrMultiProcessorCount));
    CUATOM_TRY(read(workspace.cache_bytes, cudaDevAttrL2CacheSize));
    CUATOM_TRY(read(workspace.shared_per_block, cudaDevAttrMaxSharedMemoryPerBlockOptin));
    workspace.shared_per_block -= Workspace::STATIC_SHARED;
    return read(workspace.shared_per_multiprocessor, cudaDevAttrMaxSharedMemoryPerMultiprocessor);
}

/* On a stream of its own: the caller's may be busy, or being captured. */
cuatom_status clear_control(Workspace &workspace) {
    const char *const activity = "preparing the context's GPU memory";
    cudaStream_t stream = nullptr;
    CUATOM_TRY(check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), activity));
    cudaError_t error = cudaMemsetAsync(workspace.control, 0, sizeof(Control), stream);
    if (error == cudaSuccess)
        error = cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
    return check(error, activity);
}

cuatom_status furnish(Workspace &workspace) {
    const char *const activity = "allocating the context's GPU memory";
    const Excursion excursion(workspace.device);
    CUATOM_TRY(excursion.status());
    CUATOM_TRY(read_limits(workspace));
    CUATOM_TRY(check(cudaMalloc(&workspace.control, sizeof(Control)), activity));
    workspace.control_id = allocation_id(workspace.control);
    HostPage *page = nullptr;
    CUATOM_TRY(check(cudaHostAlloc(&page, sizeof *page, cudaHostAllocMapped), activity));
    *page = {};
    workspace.faults = page->faults;
    workspace.mailbox = page->mailbox;
    workspace.fixed_bytes = sizeof(Control) + sizeof(HostPage);
    CUATOM_TRY(
        check(cudaEventCreateWithFlags(&workspace.last_work, cudaEventDisableTiming), activity));
    return clear_control(workspace);
}

/* A device reset, or the end of the process, takes the memory with it. */
bool is_alive(const Workspace &workspace) {
    return workspace.control && allocation_id(workspace.control) == workspace.control_id;
}

void destroy(cuatom_workspace *common) {
    Workspace *workspace = &gpu(common);
    if (is_alive(*workspace)) {
        const Excursion excursion(workspace->device);
        if (workspace->unfinished)
            cudaEventSynchronize(workspace->last_work);
        cudaFree(workspace->control);
        cudaFreeHost(workspace->faults);
        if (workspace->last_work)
            cudaEventDestroy(workspace->last_work);
    }
    delete workspace;
}

cuatom_status create(int device, cuatom_workspace **created) {
    auto *workspace = new (std::nothrow) Workspace();
    if (!workspace)
        return cuatom_fail(CUATOM_ERROR_MEMORY, "out of host memory for the context");
    workspace->backend = cuatom_cuda_platform.backend;
    workspace->device = device;
    const cuatom_status status = furnish(*workspace);
    if (status == CUATOM_SUCCESS)
        *created = workspace;
    else
        destroy(workspace);
    return status;
}

/* Scratch passes from call to call, so a new stream waits for the old one's work.
 * An event stands for that work because the old stream may be gone by now. */
cuatom_status follow_stream(Workspace &workspace, cudaStream_t stream) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    if (stream)
        CUATOM_TRY(check(cudaStreamIsCapturing(stream, &capture), "using the stream"));
    workspace.captured = capture != cudaStreamCaptureStatusNone;
    /* The per-thread handle is a different stream in each thread. */
    if (workspace.unfinished && (stream != workspace.stream || stream == cudaStreamPerThread)) {
        const Excursion excursion(workspace.device);
        CUATOM_TRY(check(workspace.captured ? cudaEventSynchronize(workspace.last_work)
                                            : cudaStreamWaitEvent(stream, workspace.last_work),
                         "ordering the stream after earlier work"));
    }
    workspace.stream = stream;
    return CUATOM_SUCCESS;
}

cuatom_status enter(cuatom_workspace *common, void *stream) {
    Workspace &workspace = gpu(common);
    CUATOM_TRY(workspace.binding.bind(workspace.device));
    const cuatom_status status = follow_stream(workspace, static_cast<cudaStream_t>(stream));
    if (status != CUATOM_SUCCESS)
        workspace.binding.unbind();
    return status;
}

void leave(cuatom_workspace *common, bool still_running) {
    Workspace &workspace = gpu(common);
    if (still_running && !workspace.captured)
        workspace.unfinished =
            cudaEventRecord(workspace.last_work, workspace.stream) == cudaSuccess;
    workspace.binding.unbind();
}

cuatom_status wait(cuatom_workspace *common) {
    gpu(common).unfinished = false;
    return check(cudaStreamSynchronize(gpu(common).stream), "waiting for the stream");
}

void *allocate(cuatom_workspace *workspace, size_t bytes) {
    const Excursion excursion(workspace->device);
    void *memory = nullptr;
    return check(cudaMalloc(&memory, bytes), "allocating") == CUATOM_SUCCESS ? memory : nullptr;
}

void release(cuatom_workspace *workspace, void *address) {
    if (!is_alive(gpu(workspace)))
        return;
    const Excursion excursion(workspace->device);
    cudaFree(address);
}

cuatom_status transfer(cuatom_workspace *workspace, void *to, const void *from, size_t bytes) {
    return check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gpu(workspace).stream),
                 "copying");
}

cuatom_status describe(int device, char *name, size_t size) {
    cudaDeviceProp properties{};
    CUATOM_TRY(check(cudaGetDeviceProperties(&properties, device), "reading the GPU's name"));
    (void)snprintf(name, size, "%s", properties.name);
    return CUATOM_SUCCESS;
}

int count_devices(const char **why_none) {
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    *why_none = error == cudaErrorInsufficientDriver
                    ? "the CUDA driver is missing, or older than this build's toolkit"
                    : cudaGetErrorString(error);
    return error == cudaSuccess ? count : 0;
}

cuatom_status select_device(int device) {
    return check(cudaSetDevice(device), "selecting the device");
}

int current_device() {
    int device = 0;
    return cudaGetDevice(&device) == cudaSuccess ? device : 0;
}

cuatom_status allocate_memory(int device, cuatom_memory memory, size_t bytes, void **address) {
    const Excursion excursion(device);
    CUATOM_TRY(excursion.status());
    void *allocated = nullptr;
    cudaError_t error = cudaSuccess;
    if (memory == CUATOM_MEMORY_PINNED)
        error = cudaHostAlloc(&allocated, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
    else if (memory == CUATOM_MEMORY_MANAGED)
        error = cudaMallocManaged(&allocated, bytes);
    else
        error = cudaMalloc(&allocated, bytes);
    if (error != cudaSuccess) {
        char activity[64];
        (void)snprintf(activity, sizeof activity, "allocating %zu bytes for GPU %d", bytes, device);
        return failure(error, activity);
    }
    *address = allocated;
    return CUATOM_SUCCESS;
}

cuatom_status release_memory(int device, cuatom_memory memory, void *address) {
    const Excursion excursion(device);
    CUATOM_TRY(excursion.status());
    return check(memory == CUATOM_MEMORY_PINNED ? cudaFreeHost(address) : cudaFree(address),
                 "freeing the address");
}

void begin_range(const char *name) {
    nvtxRangePushA(name);
}

void end_range() {
    nvtxRangePop();
}

const cuatom_backend backend = {create,  destroy,  enter,     leave,  wait,    allocate,
                                release, transfer, rearrange, reduce, extrema, histogram,
                                scan,    scatter,  pack,      group,  span,    describe};

} // namespace

cuatom_status launch_kernel(Workspace &workspace, const void *kernel, Grid grid, const void *task) {
    constexpr int without_asking = 48 * 1024 - Workspace::STATIC_SHARED;
    const char *const activity = "launching a kernel";
    /* Always the same value, since other threads launch the same kernel. */
    if (grid.shared > without_asking)
        CUATOM_TRY(check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                              workspace.shared_per_block),
                         activity));
    void *arguments[] = {const_cast<void *>(task)};
    return check(cudaLaunchKernel(kernel, grid.blocks, grid.threads, arguments, grid.shared,
                                  workspace.stream),
                 activity);
}

} // namespace cuatom

const cuatom_gpu_platform cuatom_cuda_platform = {&cuatom::backend,         cuatom::count_devices,
                                                  cuatom::select_device,    cuatom::current_device,
                                                  cuatom::device_of_stream, cuatom::identify,
                                                  cuatom::allocate_memory,  cuatom::release_memory,
                                                  cuatom::begin_range,      cuatom::end_range};
