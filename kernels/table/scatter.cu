/* Chooses how to scatter, and scatters sums. */
#include "kernels/table/scatter.cuh"

#include "kernels/exact/limbs.cuh"

namespace cuatom {
namespace {

/* Sums for every slot, or with `owner` for those that occur, in a hash table. */
template <class Sum>
struct SlotSums : Adding<Sum> {
    static constexpr unsigned long long NOBODY = ~0ULL;

    unsigned long long *owner;
    int64_t entries;

    __device__ void to_global(int64_t slot, Sum x) const {
        Adding<Sum>::to_global(owner ? entry_of(slot) : slot, x);
    }

  private:
    __device__ int64_t entry_of(unsigned long long slot) const {
        auto entry = int64_t(__umul64hi(slot * 0x9e3779b97f4a7c15ULL, entries));
#pragma unroll 1
        for (;; entry = entry + 1 < entries ? entry + 1 : 0)
            if (const auto found = atomicCAS(owner + entry, NOBODY, slot);
                found == NOBODY || found == slot)
                return entry;
    }
};

template <class Sum>
struct Task {
    Slotting slotting;
    SlotSums<Sum> sums;
    void *table;
    int type;
    cuatom_fault *overflow;
};

template <class Sum>
__global__ void clear_sums(const __grid_constant__ Task<Sum> task) {
    stride_over(task.sums.entries, [&](int64_t i) {
        task.sums.table[i] = task.sums.none();
        if (task.sums.owner)
            task.sums.owner[i] = task.sums.NOBODY;
    });
}

template <class Sum, class Source>
__global__ void __launch_bounds__(THREADS_FOR<Source>, 1)
    add_to_slots(const __grid_constant__ Reading<Source, Task<Sum>> reading) {
    using T = typename Source::Element;
    const Slotting &slotting = reading.task.slotting;
    slotting.offer(
        reading.source,
        [&](auto strip) { fill_table<T>(slotting.plan, reading.task.sums, slotting.count, strip); },
        [](T x) { return x; });
}

/* Adds each sum to its slot, with one rounding or one check. */
template <class Sum>
__global__ void narrow_sums(const __grid_constant__ Task<Sum> task) {
    stride_over(task.sums.entries, [&](int64_t i) {
        const Sum sum = task.sums.table[i];
        if (same_bits(sum, task.sums.none()))
            return;
        const int64_t slot = task.sums.owner ? int64_t(task.sums.owner[i]) : i;
        cuatom_number held = cuatom_load_number(task.table, task.type, slot);
        if constexpr (is_real<Sum>) {
            held.real += sum;
        } else {
            const cuatom_i128 total =
                held.integer + (sizeof(Sum) == 8 ? cuatom_i128(int64_t(sum)) : cuatom_i128(sum));
            if (!cuatom_fits(total, task.type))
                raise(task.overflow, task.type);
            held.integer = int64_t(total);
        }
        cuatom_store_number(task.table, task.type, slot, held);
    });
}

template <class Sum, class Source>
cuatom_status sum_with(Workspace &workspace, const cuatom_scatter_job &job, ScatterWay way,
                       const Source &source) {
    const bool direct = way == ScatterWay::direct_sums;
    Task<Sum> task{Slotting::of(workspace, job),
                   {{static_cast<Sum *>(job.table)}, nullptr, wide_entries(way, job)},
                   job.table,
                   job.field.x.type,
                   &workspace.faults[CUATOM_FAULT_OVERFLOW]};
    const Grid for_entries = striding_grid(workspace, task.sums.entries);
    if (way == ScatterWay::hashed_sums)
        CUATOM_TRY(scratch(workspace, task.sums.entries, task.sums.owner));
    if (!direct) {
        CUATOM_TRY(scratch(workspace, task.sums.entries, task.sums.table));
        CUATOM_TRY(launch<clear_sums<Sum>>(workspace, for_entries, task));
    }
    CUATOM_TRY(for_launches(
        workspace, task.slotting.work(workspace, Adding<Sum>::KIND), [&](const TablePlan &plan) {
            return scatter_into<add_to_slots<Sum, Source>>(workspace, plan, source, task);
        }));
    return direct ? CUATOM_SUCCESS : launch<narrow_sums<Sum>>(workspace, for_entries, task);
}

template <class Sum, class T>
cuatom_status sum_as(Workspace &workspace, const cuatom_scatter_job &job, ScatterWay way) {
    return with_source<Stored<T, COMPANION, Narrow<T>>>(
        workspace, Inputs::of(job),
        [&](const auto &source) { return sum_with<Sum>(workspace, job, way, source); });
}

struct ExactTask {
    Slotting slotting;
    cuatom_limb_table exact;
};

template <class Source>
__global__ void __launch_bounds__(THREADS_FOR<Source>, 1)
    add_to_limbs(const __grid_constant__ Reading<Source, ExactTask> reading) {
    const Slotting &slotting = reading.task.slotting;
    slotting.offer(
        reading.source,
        [&](auto strip) { fill_limbs(slotting.plan, reading.task.exact, slotting.count, strip); },
        [](double x) { return x; });
}

template <class Source>
cuatom_status sum_exactly_with(Workspace &workspace, const cuatom_scatter_job &job,
                               const Source &source) {
    ExactTask task{Slotting::of(workspace, job), job.exact};
    const LimbSums sums{job.exact, job.slots, task.slotting.count, job.table, job.field.x.type,
                        true,      {}};
    const TableWork work =
        task.slotting.work(workspace, Adding<uint64_t>::KIND, job.exact.most_limbs);
    CUATOM_TRY(clear_limbs(workspace, sums));
    CUATOM_TRY(for_launches(workspace, work, [&](const TablePlan &plan) {
        return scatter_into<add_to_limbs<Source>>(workspace, plan, source, task);
    }));
    return round_limbs(workspace, sums);
}

} // namespace

cuatom_status scatter(cuatom_workspace *common, const cuatom_scatter_job *job) {
    Workspace &workspace = gpu(common);
    const cuatom_operand &x = job->field.x;
    const ScatterWay way = choose_way(SCATTER_VARIANTS, workspace, *job);
    if (way == ScatterWay::best)
        return scatter_best(workspace, *job);
    if (way == ScatterWay::exact_sums)
        return with_source<Stored<double, COMPANION, float>>(
            workspace, Inputs::of(*job),
            [&](const auto &source) { return sum_exactly_with(workspace, *job, source); });
    if (cuatom_is_real(x.type))
        return sum_as<double, double>(workspace, *job, way);
    if (x.type == CUATOM_I32 && x.along.count <= UINT32_MAX)
        return sum_as<uint64_t, int64_t>(workspace, *job, way);
    return sum_as<cuatom_u128, int64_t>(workspace, *job, way);
}

} // namespace cuatom
