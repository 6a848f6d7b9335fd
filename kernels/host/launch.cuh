/* What every launch shares. */
#ifndef CUATOM_KERNELS_HOST_LAUNCH_CUH
#define CUATOM_KERNELS_HOST_LAUNCH_CUH

#include <type_traits>

#include "kernels/host/operations.cuh"
#include "kernels/host/workspace.cuh"
#include "kernels/plan/variant.hpp"

namespace cuatom {

template <class T>
cuatom_status scratch(Workspace &workspace, int64_t count, T *&memory) {
    memory = static_cast<T *>(cuatom_scratch(&workspace, count * int64_t(sizeof(T))));
    return memory ? CUATOM_SUCCESS : CUATOM_ERROR_MEMORY;
}

inline cuatom_status fill_bytes(Workspace &workspace, void *memory, int value, int64_t bytes) {
    return check(cudaMemsetAsync(memory, value, bytes, workspace.stream), "clearing memory");
}

/* The first way in the table that applies, which goes into the log. */
template <class Way, class Job, size_t rows>
Way choose_way(const Variant<Way, Job> (&table)[rows], Workspace &workspace, const Job &job) {
    const Variant<Way, Job> &chosen = choose(table, workspace, job);
    workspace.variant = chosen.name;
    return chosen.way;
}

struct Grid {
    dim3 blocks;
    int threads;
    int shared = 0;

    Grid(int64_t blocks, int threads, int shared = 0)
        : blocks(unsigned(blocks)), threads(threads), shared(shared) {}
};

/* For a kernel whose threads stride over `count` items. */
inline Grid striding_grid(const Gpu &gpu, int64_t count) {
    return {std::clamp<int64_t>(divide_up(count, BLOCK_THREADS), 1, gpu.resident_blocks()),
            BLOCK_THREADS};
}

/* Every kernel that can be launched puts itself on a list when the library is loaded. */
struct Kernel {
    const void *entry;
    const Kernel *next;

    explicit Kernel(const void *entry) noexcept;
    cuatom_status launch(Workspace &workspace, Grid grid, const void *task) const;
};

template <auto entry>
const Kernel listed_kernel{reinterpret_cast<const void *>(entry)};

/* CUDA loads a kernel at its first launch, and grows the threads' stacks when one needs more.
 * Either may wait for the whole GPU. This does both now, for every kernel. */
cuatom_status load_kernels();

/* Each kernel takes one struct. */
template <auto entry, class Task>
cuatom_status launch(Workspace &workspace, Grid grid, const Task &task) {
    static_assert(std::is_same<decltype(entry), void (*)(Task)>::value);
    static_assert(sizeof(Task) <= MOST_ARGUMENT_BYTES);
    return listed_kernel<entry>.launch(workspace, grid, &task);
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

} // namespace cuatom

#endif
