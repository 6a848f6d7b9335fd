/* Counts one stored variable in even bins. */
#include "kernels/source/dense.cuh"
#include "kernels/table/histogram.cuh"

namespace cuatom {
namespace {

using Task = HistogramTask;

template <class T>
__device__ unsigned plain_cell(const Task &task, T x, bool chosen) {
    const cuatom_bins &bins = task.axis[0].job.bins;
    unsigned bin = 0;
    if constexpr (is_real<T>) {
        chosen &= both(x >= T(bins.even.lo), x <= T(bins.even.hi));
        bin = unsigned(sizeof(T) == 8 ? cuatom_even_half_open(&bins.even, x)
                                      : cuatom_rounded_half_open(&bins.even, float(x)));
    } else {
        const Word<T> offset = Word<T>(x) - Word<T>(bins.integer.lo);
        chosen &= offset <= Word<T>(bins.integer.hi - bins.integer.lo);
        bin = unsigned(cuatom_narrow_half_open(&bins.integer, uint32_t(offset)));
    }
    return chosen ? min(bin, unsigned(bins.bins) - 1) : NO_CELL;
}

/* The source's elements are compared as the type Sample. */
template <class Sample, class Source>
__device__ void count_into(const Reading<Source, Task> &reading, const TablePlan &plan,
                           Counting totals) {
    constexpr int items = Source::BATCH;
    const Task &task = reading.task;
    Table<Counting> table(plan, totals);
    table.template fill<items>(task.count, [&](int64_t first) {
        unsigned cell[items];
        int filled = 0;
        reading.source.line(0).read(first, task.count, [&](const auto &batch) {
            each_item<sizeof batch.item / sizeof *batch.item>([&](int k) {
                cell[filled++] = plain_cell(task, Sample(batch.item[k]), has(batch.chosen, k));
            });
        });
        table.add(cell, [](int /*k*/) { return 1; });
    });
}

template <class Sample, class Source>
__global__ void __launch_bounds__(TABLE_THREADS, 1)
    count_plain(const __grid_constant__ Reading<Source, Task> reading) {
    const Task &task = reading.task;
    count_into<Sample>(reading, task.plan, {task.counts, task.has_narrow_counts});
}

/* Few cells are summed in the control block, which is zero already, and the last
 * block moves them out. That saves the launch that would clear the counts. */
template <class Sample, class Source>
__global__ void __launch_bounds__(TABLE_THREADS, 1)
    count_few(const __grid_constant__ Reading<Source, Task> reading) {
    const Task &task = reading.task;
    unsigned *const totals = task.control->counter + 1;
    TablePlan one_copy;
    one_copy.cells = task.plan.cells;
    one_copy.copies = 1;
    count_into<Sample>(reading, one_copy, {totals, true});
    __syncthreads();
    if (!arrives_last(task.control->counter, gridDim.x))
        return;
    for (unsigned cell = threadIdx.x; cell < task.plan.cells; cell += TABLE_THREADS) {
        static_cast<int64_t *>(task.counts)[cell] = totals[cell];
        totals[cell] = 0;
    }
}

struct Widening {
    const unsigned *narrow;
    int64_t *counts, cells;
};

__global__ void add_narrow(const __grid_constant__ Widening task) {
    stride_over(task.cells, [&](int64_t i) { task.counts[i] += task.narrow[i]; });
}

template <class Sample, class Source>
cuatom_status count_samples(Workspace &workspace, const Source &source, Task &task) {
    CellKind kind = Counting::KIND;
    kind.global_bytes /= task.has_narrow_counts ? 2 : 1;
    return fill_counts<count_plain<Sample, Source>>(workspace, kind, source, task);
}

/* Counts of half the width need half the windows, and fields merge into them twice as fast. */
template <class Sample, class Source>
cuatom_status count_narrow(Workspace &workspace, const cuatom_histogram_job &job,
                           const Source &source, Task &task) {
    unsigned *narrow = nullptr;
    CUATOM_TRY(scratch(workspace, job.cells, narrow));
    CUATOM_TRY(start_histogram(workspace, job, task));
    CUATOM_TRY(fill_bytes(workspace, narrow, 0, job.cells * int64_t(sizeof *narrow)));
    task.counts = narrow;
    task.has_narrow_counts = true;
    CUATOM_TRY(count_samples<Sample>(workspace, source, task));
    return launch<add_narrow>(workspace, striding_grid(workspace, job.cells),
                              Widening{narrow, static_cast<int64_t *>(job.counts), job.cells});
}

template <class Sample, class Source>
cuatom_status count_with(Workspace &workspace, const cuatom_histogram_job &job, HistogramWay way,
                         const Source &source, Task &task) {
    if (way == HistogramWay::few_plain) {
        task.plan.cells = unsigned(job.cells);
        const Grid grid(table_blocks(workspace, task.count, Source::BATCH), TABLE_THREADS,
                        int((job.cells + 1) * sizeof(int)));
        return launch_reader<count_few<Sample, Source>, 1>(workspace, grid, source, task);
    }
    if (way == HistogramWay::narrow_plain)
        return count_narrow<Sample>(workspace, job, source, task);
    CUATOM_TRY(start_histogram(workspace, job, task));
    return count_samples<Sample>(workspace, source, task);
}

} // namespace

cuatom_status count_plainly(Workspace &workspace, const cuatom_histogram_job &job, HistogramWay way,
                            HistogramTask &task) {
    return with_type(job.field.x.type, [&](auto zero) {
        using T = decltype(zero);
        const Inputs inputs = Inputs::of(job);
        const auto count = [&](const auto &source) {
            if constexpr (std::is_same<T, int32_t>::value)
                if (job.axis[0].bins.lookup == CUATOM_LOOKUP_EVEN)
                    return count_with<double>(workspace, job, way, source, task);
            return count_with<T>(workspace, job, way, source, task);
        };
        return inputs.are_dense() ? with_this_source<Dense<T>>(workspace, inputs, count)
                                  : with_this_source<Stored<T>>(workspace, inputs, count);
    });
}

} // namespace cuatom
