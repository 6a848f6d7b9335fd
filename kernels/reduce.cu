/* Minima, maxima and sums of an array, or of each of its lines. */
#include "cuatom_device.cuh"
#include "exact.cuh"
#include "folds.cuh"

namespace cuatom {
namespace {

template <class T>
__device__ void report_line(const cuatom_report &report, int64_t line, cuatom_candidate best) {
    if (!report.atomic) {
        cuatom_report_candidate(&report, line, best);
    } else if (best.index != CUATOM_NOWHERE) {
        T *const target = static_cast<T *>(report.value);
        const T value = value_of_key<T>(best.key, cuatom_flip(report.op), false);
        if (report.op == CUATOM_MIN)
            atomic_min(target, value);
        else
            atomic_max(target, value);
    }
}

template <class T>
__device__ void report_line(const cuatom_report &report, int64_t line,
                            typename SumFold<T>::Partial sum) {
    cuatom_store_number(report.value, report.value_type, line, bit_cast<cuatom_number>(sum));
}

struct DenseTask {
    const void *x;
    int64_t count;
    Split split;
    Control *control;
    cuatom_report report;
};

template <class Fold, class T = typename Fold::Element>
__global__ void __launch_bounds__(FOLD_THREADS, FOLD_BLOCKS_PER_MULTIPROCESSOR)
    reduce_dense(const __grid_constant__ DenseTask task) {
    fold_line(Fold(task.report.op), DenseSource<T>{static_cast<const T *>(task.x)}, task.count,
              task.split, {0, blockIdx.x, gridDim.x, task.control},
              [&](auto result) { report_line<T>(task.report, 0, result); });
}

struct LinesTask {
    Lines lines;
    cuatom_report report;
    Split split; /* among blocks */
    int parts;   /* threads that share a line through memory */
    int lanes;   /* threads that share a line within a warp */
    Control *control;
    void *partial;
};

/* Blocks to a line, for long lines. */
template <class Fold, class T = typename Fold::Element>
__global__ void __launch_bounds__(FOLD_THREADS, FOLD_BLOCKS_PER_MULTIPROCESSOR)
    reduce_long_lines(const __grid_constant__ LinesTask task) {
    const unsigned line = blockIdx.x / task.split.parts, part = blockIdx.x % task.split.parts;
    fold_line(Fold(task.report.op), task.lines.line<T>(line), task.lines.length, task.split,
              {line, part, task.split.parts, task.control},
              [&](auto result) { report_line<T>(task.report, line, result); });
}

/* Threads to a line, for short lines and for interleaved ones. */
template <class Fold, class T = typename Fold::Element>
__global__ void __launch_bounds__(FOLD_THREADS, FOLD_BLOCKS_PER_MULTIPROCESSOR)
    reduce_many_lines(const __grid_constant__ LinesTask task) {
    constexpr int batches = FieldSource<T>::STRIPS;
    const Lines &lines = task.lines;
    const int64_t thread = int64_t(blockIdx.x) * FOLD_THREADS + threadIdx.x;
    const int64_t team = thread >> (__ffs(task.lanes) - 1);
    const int member = lane() & (task.lanes - 1);
    const int64_t part = task.parts > 1 ? unsigned(team) / unsigned(lines.count) : 0;
    const int64_t line = team - part * lines.count;
    const bool idle = team >= lines.count * task.parts;
    const int64_t length = idle ? 0 : lines.length, sharers = task.lanes * task.parts;
    /* Consecutive elements seldom straddle a gap, which costs a division for each. */
    const bool in_runs = task.parts > 1 && lines.field.x.walk.gaps > 0;
    const int64_t step = in_runs ? 1 : sharers;

    const FieldSource<T> source = lines.line<T>(line);
    Fold fold(task.report.op);
    for (int64_t first = in_runs ? part * batches * ITEMS : part + member; first < length;
         first += batches * ITEMS * sharers) {
        Batch<T> batch[batches];
#pragma unroll
        for (int b = 0; b < batches; b++)
            source.fetch_spaced(batch[b], first + b * ITEMS * step, step, length);
#pragma unroll
        for (int b = 0; b < batches; b++) {
            const unsigned chosen = batch[b].select(lines.field);
            fold.take(batch[b].item, chosen, [=](int k) { return first + (b * ITEMS + k) * step; });
        }
    }
    const auto result = fold_lanes(fold.partial(), task.lanes, Fold::join);
    if (idle || member != 0)
        return;
    if (task.parts > 1)
        static_cast<typename Fold::Partial *>(task.partial)[team] = result;
    else
        report_line<T>(task.report, line, result);
}

template <class Fold, class T = typename Fold::Element>
__global__ void join_parts(const __grid_constant__ LinesTask task) {
    const int64_t lines = task.lines.count, part = int64_t(blockIdx.y) * blockDim.x + threadIdx.x;
    const auto *partial = static_cast<const typename Fold::Partial *>(task.partial) + blockIdx.x;
    join_line<Fold>(join_partials<Fold>(partial, part * lines, gridDim.y * blockDim.x * lines,
                                        task.parts * lines),
                    {blockIdx.x, blockIdx.y, gridDim.y, task.control},
                    [&](auto result) { report_line<T>(task.report, blockIdx.x, result); });
}

/* Splits interleaved lines until the GPU is full, within the bound on scratch. */
int threads_per_line(const Workspace &workspace, const Lines &lines) {
    const int64_t resident =
        int64_t(workspace.multiprocessors) * FOLD_BLOCKS_PER_MULTIPROCESSOR * FOLD_THREADS;
    if (lines.count >= resident)
        return 1;
    const int64_t one_wave = std::min(resident / lines.count, lines.length / (2 * ITEMS));
    const int64_t four_waves = std::min(4 * resident / lines.count, lines.length / 512);
    return int(std::max<int64_t>(1, lines.count > resident / 8 ? std::max(one_wave, four_waves)
                                                               : one_wave));
}

template <class Fold, class T = typename Fold::Element>
cuatom_status reduce_lines(Workspace &workspace, const cuatom_reduce_job &job) {
    LinesTask task{Lines::of(job.field), job.report, {}, 1, 1, workspace.control, nullptr};
    const int64_t length = task.lines.length, count = task.lines.count;
    const bool plenty = count >= Control::SLOTS && job.field.x.along.rank == 1;
    if (lines_interleave(job.field.x)) {
        task.parts = threads_per_line(workspace, task.lines);
    } else if (count == 1 || length >= (plenty ? 64 : 8) * STRIP) {
        task.split = split_lines<T>(workspace, length, count);
        return launch(workspace, reduce_long_lines<Fold>, {count * task.split.parts, FOLD_THREADS},
                      task);
    } else {
        /* Lanes of their own spare a line's threads the joining, once they read whole sectors. */
        while (task.lanes < WARP &&
               2 * task.lanes * (task.lanes < 4 || !plenty ? ITEMS : tune("LANE_ITEMS", 64)) <=
                   length)
            task.lanes *= 2;
    }
    if (task.parts > 1) {
        typename Fold::Partial *partial = nullptr;
        CUATOM_TRY(scratch(workspace, count * task.parts, partial));
        task.partial = partial;
    }
    const int64_t blocks = divide_up(count * task.lanes * task.parts, FOLD_THREADS);
    CUATOM_TRY(launch(workspace, reduce_many_lines<Fold>, {blocks, FOLD_THREADS}, task));
    if (task.parts == 1)
        return CUATOM_SUCCESS;
    Grid grid{count, task.parts > 4 * WARP ? FOLD_THREADS : WARP};
    grid.blocks.y = unsigned(std::max<int64_t>(
        1, std::min<int64_t>(task.parts / (4 * FOLD_THREADS), Control::SLOTS / count)));
    return launch(workspace, join_parts<Fold>, grid, task);
}

template <class Fold, class T = typename Fold::Element>
cuatom_status reduce_with(Workspace &workspace, const cuatom_reduce_job &job) {
    if (!DenseSource<T>::suits(job.field))
        return reduce_lines<Fold>(workspace, job);
    const int64_t count = job.field.x.along.count;
    const DenseTask task{job.field.x.data, count, split_lines<T>(workspace, count, 1),
                         workspace.control, job.report};
    return launch(workspace, reduce_dense<Fold>, {task.split.parts, FOLD_THREADS}, task);
}

} // namespace

cuatom_status reduce(cuatom_workspace *workspace, const cuatom_reduce_job *job) {
    if (job->field.x.across.count == 0)
        return CUATOM_SUCCESS;
    if (job->exact)
        return sum_exactly(gpu(workspace), *job);
    return with_type(job->field.x.type, [&](auto zero) {
        using T = decltype(zero);
        return job->report.op == CUATOM_SUM ? reduce_with<SumFold<T>>(gpu(workspace), *job)
                                            : reduce_with<BestFold<T>>(gpu(workspace), *job);
    });
}

} // namespace cuatom
