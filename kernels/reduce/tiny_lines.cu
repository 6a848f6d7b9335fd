/* Reduces lines so short that one of them gives a thread too few loads to keep memory busy. */
#include "kernels/reduce/reduce.cuh"

namespace cuatom {
namespace {

struct Task {
    TinyLines plan;
    Results results;
};

template <class T>
struct SmallBatch {
    static constexpr int SIZE = ITEMS / 2;

    T item[SIZE];
    unsigned chosen = 0;
    int first, step;

    __device__ int64_t place(int k) const { return first + k * step; }
};

/* A warp's elements, with a gap after every 32 so that lines of any length use many banks. */
template <class T>
class Stage {
  public:
    __device__ explicit Stage(const TinyLines &plan)
        : selects(plan.selects), element(dynamic_shared<T>(warp() * plan.bytes_per_warp())),
          is_chosen(reinterpret_cast<bool *>(element + plan.slots())) {}

    __device__ void put(int strip, const SpacedBatch<T> &batch) const {
        const int first = slot(strip) + lane();
        each_item([&](int k) { element[first + k * (WARP + 1)] = batch.item[k]; });
        if (selects)
            each_item([&](int k) { is_chosen[first + k * (WARP + 1)] = has(batch.chosen, k); });
    }

    /* From the place `first` on, of the line that starts at `start`. */
    __device__ SmallBatch<T> get(int start, int first, int step, int length) const {
        SmallBatch<T> batch;
        batch.first = first;
        batch.step = step;
        each_item<batch.SIZE>([&](int k) {
            const bool exists = first + k * step < length;
            const int at = slot(start + first + k * step);
            batch.item[k] = exists ? element[at] : T();
            batch.chosen |= unsigned(exists && (!selects || is_chosen[at])) << k;
        });
        return batch;
    }

  private:
    bool selects;
    T *element;
    bool *is_chosen;

    static __device__ int slot(unsigned i) { return int(i + i / WARP); }
};

/* A warp reads many lines end to end, and its lanes then fold them from shared memory. */
template <class Fold, class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT<Source>)
    reduce_tiny_lines(const __grid_constant__ Reading<Source, Task> reading) {
    using T = typename Source::Element;
    const TinyLines &plan = reading.task.plan;
    const Results &results = reading.task.results;
    const int64_t first_line = (int64_t(blockIdx.x) * warps() + warp()) * plan.lines_per_warp;
    const auto lines = int(min(plan.lines - first_line, int64_t(plan.lines_per_warp)));
    const int64_t first = first_line * plan.length;
    const Stage<T> stage(plan);
#pragma unroll 1
    for (int done = 0; done < lines * plan.length;)
        reading.source.line(0).read(first + done, first + lines * plan.length,
                                    [&](const SpacedBatch<T> &batch) {
                                        stage.put(done, batch);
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
            fold.take(stage.get(line * plan.length, place, plan.lanes, length));
        const auto result = Fold::join_short(fold.partial(), plan.lanes);
        if (line < lines && member == 0)
            results.put<T>(first_line + line, result);
    }
}

struct InterleavedTask {
    int64_t lines;
    int length, turns;
    Results results;
};

/* A thread takes several lines in turn, and asks for all the later ones at once. */
template <class Fold, class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    reduce_in_turns(const __grid_constant__ Reading<Source, InterleavedTask> reading) {
    const InterleavedTask &task = reading.task;
    const int64_t span = task.turns * BLOCK_THREADS, first = blockIdx.x * span + threadIdx.x;
    const int64_t end = min((blockIdx.x + 1) * span, task.lines);
#pragma unroll 1
    for (int64_t line = first + BLOCK_THREADS; line < end; line += BLOCK_THREADS)
        reading.source.line(line).row(0, 1).expect(task.length);
#pragma unroll 1
    for (int64_t line = first; line < end; line += BLOCK_THREADS) {
        Fold fold(task.results.report.op);
        auto way = reading.source.line(line).row(0, 1);
#pragma unroll 1
        for (int done = 0; done < task.length; done += Source::BATCH)
            way.read(done, task.length - done, [&](const auto &batch) { fold.take(batch); });
        task.results.put<typename Fold::Element>(line, fold.partial());
    }
}

} // namespace

cuatom_status reduce_tiny_interleaved(Workspace &workspace, const cuatom_reduce_job &job,
                                      const Results &results) {
    const cuatom_operand &x = job.field.x;
    Inputs inputs(job.field);
    inputs.step = 1;
    const InterleavedTask task{x.across.count, int(x.along.count), int(turns_for(workspace, x)),
                               results};
    const Grid grid{divide_up(task.lines, int64_t(task.turns) * BLOCK_THREADS), BLOCK_THREADS};
    return with_type(x.type, [&](auto zero) {
        using Source = Stored<decltype(zero), LINES>;
        return with_this_source<Source>(workspace, inputs, [&](const Source &any) {
            return with_fold<true>(job, any, [&](auto folding, const Source &source) {
                return launch_reader<reduce_in_turns<typename decltype(folding)::Type, Source>>(
                    workspace, grid, source, task);
            });
        });
    });
}

cuatom_status reduce_tiny(Workspace &workspace, const cuatom_reduce_job &job,
                          const Results &results) {
    Inputs inputs(job.field);
    inputs.joined = true;
    const Task task{TinyLines(workspace, job.field), results};
    const Grid grid{task.plan.blocks(), BLOCK_THREADS,
                    BLOCK_THREADS / WARP * task.plan.bytes_per_warp()};
    return with_type(job.field.x.type, [&](auto zero) {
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
