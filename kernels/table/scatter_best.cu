/* Scatters minima and maxima, and finds the elements that won. */
#include "kernels/device/flag.cuh"
#include "kernels/table/scatter.cuh"

namespace cuatom {
namespace {

struct Task {
    Slotting slotting;
    int flip;
    void *table;
    int64_t *index;
    bool searched; /* for NaNs in the table */
    Flag holds_nan;
};

/* Minima and maxima, as keys until they reach the caller's table. */
template <class T>
struct Lowering {
    using Local = Key<T>;
    static constexpr CellKind KIND{sizeof(T), sizeof(T), false};

    T *table;
    int flip;
    bool may_hold_nan;

    static __device__ Local none() { return NO_KEY<T>; }
    static __device__ Local join(Local a, Local b) { return b < a ? b : a; }
    static __device__ void to_shared(Local *cell, Local key) { detail::bare_min(cell, key); }

    /* Replacing a NaN takes a look at the target, which a table without any can skip. */
    __device__ void to_global(int64_t cell, Local key) const {
        const T value = value_of_key<T>(key, flip, false);
        if (is_real<T> && may_hold_nan)
            flip ? atomic_store_max(table + cell, value) : atomic_store_min(table + cell, value);
        else
            flip ? detail::bare_max(table + cell, value) : detail::bare_min(table + cell, value);
    }
};

template <class T>
__global__ void search_for_nan(const __grid_constant__ Task task) {
    bool found = false;
    stride_over(task.slotting.slots,
                [&](int64_t i) { found |= isnan(static_cast<const T *>(task.table)[i]); });
    task.holds_nan.set(blockIdx.x, found);
}

template <class Source>
__global__ void __launch_bounds__(THREADS_FOR<Source>, 1)
    lower_slots(const __grid_constant__ Reading<Source, Task> reading) {
    using T = typename Source::Element;
    const Task &task = reading.task;
    const Slotting &slotting = task.slotting;
    const bool may_hold_nan = !task.searched || task.holds_nan.is_raised();
    const Lowering<T> op{static_cast<T *>(task.table), task.flip, may_hold_nan};
    slotting.offer(
        reading.source,
        [&](auto strip) { fill_table<Key<T>>(slotting.plan, op, slotting.count, strip); },
        [&](T x) { return key_of(x, task.flip); });
}

/* As unsigned numbers, every index is below the -1 that a slot starts from. */
template <class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    find_winners(const __grid_constant__ Reading<Source, Task> reading) {
    const Task &task = reading.task;
    const auto *const table = static_cast<const typename Source::Element *>(task.table);
    const int64_t first = (int64_t(blockIdx.x) * warps() + warp()) * STRIP;
    reading.source.line(0).read_strip(first, task.slotting.count, [&](const auto &batch) {
        int64_t slot[ITEMS];
        task.slotting.read(batch, slot);
        unsigned won = 0;
        each_item([&](int k) {
            won |= unsigned(has(batch.chosen, k) && task.slotting.in_range(slot[k]) &&
                            batch.item[k] == __ldg(table + slot[k]))
                   << k;
        });
        each_item([&](int k) {
            if (has(won, k))
                atomic_store_min(reinterpret_cast<uint64_t *>(task.index) + slot[k],
                                 batch.place(k));
        });
    });
}

__global__ void count_from_one(const __grid_constant__ Task task) {
    stride_over(task.slotting.slots, [&](int64_t i) { task.index[i]++; });
}

template <class Source>
cuatom_status lower(Workspace &workspace, const Source &source, Task &task) {
    using T = typename Source::Element;
    const Slotting &slotting = task.slotting;
    return for_launches(
        workspace, slotting.work(workspace, Lowering<T>::KIND), [&](const TablePlan &plan) {
            if constexpr (is_real<T>)
                if (!task.searched && !plan.copies && slotting.slots <= slotting.count) {
                    const Grid grid = striding_grid(workspace, slotting.slots);
                    task.searched = true;
                    task.holds_nan = {workspace.control->flag, int(grid.blocks.x)};
                    CUATOM_TRY(launch<search_for_nan<T>>(workspace, grid, task));
                }
            return scatter_into<lower_slots<Source>>(workspace, plan, source, task);
        });
}

template <class Source>
cuatom_status locate(Workspace &workspace, const Source &source, const Task &task) {
    const Slotting &slotting = task.slotting;
    const Grid grid{divide_up(slotting.count, int64_t(BLOCK_THREADS) * ITEMS), BLOCK_THREADS};
    CUATOM_TRY(fill_bytes(workspace, task.index, -1, slotting.slots * int64_t(sizeof *task.index)));
    if (slotting.count > 0)
        CUATOM_TRY(launch_reader<find_winners<Source>>(workspace, grid, source, task));
    if (slotting.first_slot == 0)
        return CUATOM_SUCCESS;
    return launch<count_from_one>(workspace, striding_grid(workspace, slotting.slots), task);
}

} // namespace

cuatom_status scatter_best(Workspace &workspace, const cuatom_scatter_job &job) {
    Task task{Slotting::of(workspace, job), cuatom_flip(job.op), job.table, job.index, false, {}};
    return with_type(job.field.x.type, [&](auto zero) {
        return with_source<Stored<decltype(zero), COMPANION>>(
            workspace, Inputs::of(job), [&](const auto &source) {
                CUATOM_TRY(lower(workspace, source, task));
                return task.index ? locate(workspace, source, task) : CUATOM_SUCCESS;
            });
    });
}

} // namespace cuatom
