/* The CUDA back end's state, and what every launch shares. */
#ifndef CUATOM_KERNELS_WORKSPACE_CUH
#define CUATOM_KERNELS_WORKSPACE_CUH

#include <algorithm>

#include "backend.h"
#include "driver.cuh"

namespace cuatom {

/* Device memory that a workspace always has, so that small calls are one launch. */
struct Control {
    static constexpr int SLOTS = 4096;
    static constexpr int LEDGER_ENTRIES = 1024 + 32;

    /* Every kernel leaves these two zero. */
    unsigned counter[SLOTS];
    ulonglong2 ledger[LEDGER_ENTRIES];

    cuatom_survey partial[SLOTS]; /* room for any kind of partial result */
};

struct Workspace : cuatom_workspace {
    static constexpr int STATIC_SHARED = 1024; /* the most that any kernel declares */

    cudaStream_t stream;
    Control *control;
    int multiprocessors;
    int shared_per_block; /* dynamic bytes */
    int shared_per_multiprocessor;
    int cache_bytes;

    Binding binding;
    unsigned long long control_id;
    cudaEvent_t last_work;
    bool unfinished;
};

inline Workspace &gpu(cuatom_workspace *workspace) {
    return *static_cast<Workspace *>(workspace);
}

template <class T>
cuatom_status scratch(Workspace &workspace, int64_t count, T *&memory) {
    memory = static_cast<T *>(cuatom_scratch(&workspace, count * int64_t(sizeof(T))));
    return memory ? CUATOM_SUCCESS : CUATOM_ERROR_MEMORY;
}

inline cuatom_status fill_bytes(Workspace &workspace, void *memory, int value, int64_t bytes) {
    return check(cudaMemsetAsync(memory, value, bytes, workspace.stream), "clearing memory");
}

struct Grid {
    dim3 blocks;
    int threads;
    int shared = 0;

    Grid(int64_t blocks, int threads, int shared = 0)
        : blocks(unsigned(blocks)), threads(threads), shared(shared) {}
};

cuatom_status launch_kernel(Workspace &workspace, const void *kernel, Grid grid, const void *task);

/* Each kernel takes one struct. */
template <class Task>
cuatom_status launch(Workspace &workspace, void (*kernel)(Task), Grid grid, const Task &task) {
    return launch_kernel(workspace, reinterpret_cast<const void *>(kernel), grid, &task);
}

__host__ __device__ constexpr int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

/* For a kernel whose threads stride over `count` items. */
inline Grid striding_grid(const Workspace &workspace, int64_t count) {
    constexpr int threads = 256;
    return {std::clamp<int64_t>(divide_up(count, threads), 1, 4 * workspace.multiprocessors),
            threads};
}

template <class Visit>
__device__ void stride_over(int64_t count, Visit visit) {
    const int64_t step = int64_t(gridDim.x) * blockDim.x;
    for (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count; i += step)
        visit(i);
}

/* Calls `body` with a zero of the element type. */
template <class Body>
cuatom_status with_type(int type, Body body) {
#define CUATOM_CASE(suffix, T, TYPE)                                                               \
    if (type == (TYPE))                                                                            \
        return body(T());
    CUATOM_TYPES(CUATOM_CASE)
#undef CUATOM_CASE
    return cuatom_refuse("the type %d has no kernel", type);
}

/* No fence here: one in a kernel makes all its atomics wait for their results. */
__device__ inline void raise(cuatom_fault *fault, int64_t detail) {
    fault->detail = detail;
    fault->raised = 1;
}

cuatom_status rearrange(cuatom_workspace *workspace, const cuatom_operand *to,
                        const cuatom_operand *from);
cuatom_status reduce(cuatom_workspace *workspace, const cuatom_reduce_job *job);
cuatom_status extrema(cuatom_workspace *common, const cuatom_extrema_job *jobs, int count);
cuatom_status histogram(cuatom_workspace *common, const cuatom_histogram_job *job);
cuatom_status scan(cuatom_workspace *common, const cuatom_scan_job *job);
cuatom_status scatter(cuatom_workspace *common, const cuatom_scatter_job *job);
cuatom_status pack(cuatom_workspace *common, const cuatom_pack_job *job);
cuatom_status group(cuatom_workspace *common, const cuatom_group_job *job);
cuatom_status span(cuatom_workspace *workspace, const cuatom_field *field, cuatom_span *span);

} // namespace cuatom

#endif
