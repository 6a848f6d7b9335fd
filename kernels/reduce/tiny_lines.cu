/* Reduces lines so short that one of them gives a thread too few loads to keep memory busy. A warp
 * reads many of them in memory's order, and its lanes then fold them from shared memory. */
#include "kernels/reduce/reduce.cuh"

namespace cuatom {
namespace {

struct Task {
    TinyLines plan;
    SmallDivisor length; /* if a gap follows each line */
    Results results;
};

template <class T>
struct SmallBatch {
    static constexpr int SIZE = ITEMS / 2;

    T item[SIZE];
    unsigned chosen;
    int first, step;

    __device__ int64_t place(int k) const { return first + k * step; }
};

/* A warp's elements. Those that a sum leaves out are zeros, and other folds have them marked. */
template <class T, bool sums>
class Stage {
  public:
    __device__ explicit Stage(const Task &task)
        : task(task), element(dynamic_shared<T>(warp() * task.plan.bytes_per_warp())),
          is_chosen(reinterpret_cast<bool *>(element + task.plan.slots())) {}

    /* `strip` counts the elements that the warp has read before. */
    __device__ void put(unsigned strip, const SpacedBatch<T> &batch) const {
        each_item([&](int k) {
            const unsigned i = strip + lane() + k * WARP, slot = i + task.length.quotient(i);
            if (!has(batch.exists, k))
                return;
            element[slot] = !sums || has(batch.chosen, k) ? batch.item[k] : T();
            if (!sums && task.plan.marks)
                is_chosen[slot] = has(batch.chosen, k);
        });
    }

    /* A line's items from the place `first` on, which exists. */
    __device__ SmallBatch<T> get(int line, int first) const {
        const TinyLines &plan = task.plan;
        const int slot = line * plan.line_pitch + first * plan.place_pitch;
        const int step = plan.lanes * plan.place_pitch;
        SmallBatch<T> batch{{}, sums ? (1U << batch.SIZE) - 1 : 0, first, plan.lanes};
        each_item<batch.SIZE>([&](int k) {
            if (k > 0 && first + k * plan.lanes >= plan.length)
                return;
            batch.item[k] = element[slot + k * step];
            if (!sums && (!plan.marks || is_chosen[slot + k * step]))
                batch.chosen |= 1U << k;
        });
        return batch;
    }

  private:
    const Task &task;
    T *element;
    bool *is_chosen;
};

template <class Fold, class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT<Source>)
    reduce_tiny_lines(const __grid_constant__ Reading<Source, Task> reading) {
    using T = typename Source::Element;
    const TinyLines &plan = reading.task.plan;
    const Results &results = reading.task.results;
    const int64_t first_line = (int64_t(blockIdx.x) * warps() + warp()) * plan.lines_per_warp;
    if (first_line >= plan.lines)
        return;
    const auto lines = int(min(plan.lines - first_line, int64_t(plan.lines_per_warp)));
    const Stage<T, !std::is_same<Fold, BestFold<T>>::value> stage(reading.task);

    /* Lines that interleave are read in a stretch for each place, and others in one. */
    const int stretches = plan.interleave ? plan.length : 1;
    const int count = plan.interleave ? lines : lines * plan.length;
    int64_t first = plan.interleave ? first_line : first_line * plan.length;
#pragma unroll 1
    for (int stretch = 0; stretch < stretches; stretch++, first += plan.lines)
#pragma unroll 1
        for (int done = 0; done < count;)
            reading.source.line(0).read(first + done, first + count, [&](const auto &batch) {
                stage.put(stretch * plan.place_pitch + done, batch);
                done += STRIP;
            });
    __syncwarp();

    const int member = lane() & (plan.lanes - 1), shift = __ffs(plan.lanes) - 1;
#pragma unroll 1
    for (int done = 0; done < lines; done += WARP >> shift) {
        const int line = done + (lane() >> shift), length = line < lines ? plan.length : 0;
        Fold fold(results.report.op);
#pragma unroll 1
        for (int place = member; place < length; place += SmallBatch<T>::SIZE * plan.lanes)
            fold.take(stage.get(line, place));
        const auto result = Fold::join_short(fold.partial(), plan.lanes);
        if (line < lines && member == 0)
            results.put<T>(first_line + line, result);
    }
}

} // namespace

cuatom_status reduce_tiny(Workspace &workspace, const cuatom_reduce_job &job,
                          const Results &results) {
    const TinyLines plan(workspace, job);
    cuatom_field field = job.field;
    if (plan.interleave) {
        std::swap(field.x.along, field.x.across);
        std::swap(field.mask.along, field.mask.across);
    }
    Inputs inputs(field);
    inputs.joined = true;
    const Task task{plan,
                    plan.line_pitch > plan.length ? SmallDivisor::of(plan.length) : SmallDivisor{},
                    results};
    const Grid grid{plan.blocks(), BLOCK_THREADS, BLOCK_THREADS / WARP * plan.bytes_per_warp()};
    return with_type(field.x.type, [&](auto zero) {
        using T = decltype(zero);
        return with_source<Stored<T>, Computed<Wide<T>>>(workspace, inputs, [&](const auto &any) {
            return with_fold<true>(job, any, [&](auto folding, const auto &source) {
                using Source = std::decay_t<decltype(source)>;
                return launch_reader<reduce_tiny_lines<typename decltype(folding)::Type, Source>,
                                     RESIDENT<Source>>(workspace, grid, source, task);
            });
        });
    });
}

} // namespace cuatom
