/* Histograms of one to three variables. */
#include "kernels/table/histogram.cuh"

#include "kernels/device/fault.cuh"
#include "kernels/exact/limbs.cuh"
#include "kernels/table/axis.cuh"

namespace cuatom {
namespace {

using Task = HistogramTask;

/* Fits ranges to the data, writes edges and checks given ones; blockIdx.y is the variable. */
__global__ void prepare_axes(const __grid_constant__ Task task) {
    const AxisPlan &axis = task.axis[blockIdx.y];
    __shared__ cuatom_bins bins;
    if (threadIdx.x == 0) {
        bins = axis.job.bins;
        if (axis.fitted)
            cuatom_fit_to_extrema(&bins, axis.job.range);
        if (axis.fitted && blockIdx.x == 0)
            *axis.fitted = bins;
    }
    __syncthreads();
    int64_t bad = -1;
    if (bins.lookup == CUATOM_LOOKUP_GIVEN)
        stride_over(bins.bins, [&](int64_t k) {
            bad = bad < 0 && cuatom_bad_edges(axis.job.edges, k) ? k : bad;
        });
    else if (axis.job.edges)
        stride_over(bins.bins + 1, [&](int64_t k) { axis.job.edges[k] = cuatom_edge(&bins, k); });
    raise_if(bad >= 0, task.fault, bad);
    task.bad_edges.set(blockIdx.y * gridDim.x + blockIdx.x, bad >= 0);
}

__global__ void clear_counts(const __grid_constant__ Task task) {
    if (task.bad_edges.is_raised())
        return;
    stride_over(task.cells, [&](int64_t i) { static_cast<int64_t *>(task.counts)[i] = 0; });
    stride_over(task.variables * CUATOM_OUTSIDES, [&](int64_t i) {
        if (int64_t *outside = task.axis[i / CUATOM_OUTSIDES].job.outside)
            outside[i % CUATOM_OUTSIDES] = 0;
    });
}

/* Gives a strip's cells among this launch's. */
template <class Batch>
__device__ void find_cells(const Task &task, Axis *axis, Batch &batch, bool is_owned,
                           unsigned *cell) {
    const unsigned tallied = is_owned ? batch.chosen : 0;
    unsigned chosen = batch.chosen;
    int64_t stride = 1;
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        cell[k] = 0;
#pragma unroll 1
    for (int v = 0;; v++) {
        /* Only the last variable can take a cell's number beyond 32 bits. */
        const bool last = v + 1 == task.variables;
        const int64_t first = last ? task.plan.first : 0;
        axis[v].find(task.axis[v], batch.item, tallied, chosen, [&](int k, int64_t bin) {
            const uint64_t joint = cell[k] + uint64_t(bin) * stride - first;
            cell[k] = joint >> 32 ? NO_CELL : unsigned(joint);
        });
        if (last)
            break;
        stride *= task.axis[v].job.bins.bins;
        batch.companion(v, batch.item);
    }
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        cell[k] = has(chosen, k) && cell[k] < task.plan.cells ? cell[k] : NO_CELL;
}

/* The source's elements are double or int64_t. */
template <HistogramWay way, class Source>
__global__ void __launch_bounds__(THREADS_FOR<Source>, 1)
    tally(const __grid_constant__ Reading<Source, Task> reading) {
    __shared__ Axis axis[CUATOM_MAX_VARIABLES];
    const Task &task = reading.task;
    if (task.bad_edges.is_raised())
        return;
#pragma unroll 1
    for (int v = 0; v < task.variables; v++)
        axis[v].set_up(task.axis[v]);
    const auto strip = [&](int64_t first, bool is_owned, unsigned *cell, auto &term) {
        reading.source.line(0).read_strip(first, task.count, [&](auto &batch) {
            find_cells(task, axis, batch, is_owned, cell);
            if constexpr (way == HistogramWay::counts)
                each_item([&](int k) { term[k] = 1; });
            else
                batch.companion(Inputs::WEIGHTS, term);
        });
    };
    if constexpr (way == HistogramWay::counts)
        fill_table<int>(task.plan, Counting{task.counts}, task.count, strip);
    else if constexpr (way == HistogramWay::weights)
        fill_table<double>(task.plan, Adding<double>{static_cast<double *>(task.counts)},
                           task.count, strip);
    else
        fill_limbs(task.plan, task.exact, task.count, strip);
    for (int v = 0; task.plan.first == 0 && v < task.variables; v++)
        axis[v].report_outside(task.axis[v]);
}

template <class Source>
cuatom_status tally_with(Workspace &workspace, const cuatom_histogram_job &job, HistogramWay way,
                         const Source &source, Task &task) {
    using Way = HistogramWay;
    CUATOM_TRY(start_histogram(workspace, job, task));
    if (way == Way::counts)
        return fill_counts<tally<Way::counts, Source>>(workspace, Counting::KIND, source, task);
    if (way == Way::weights)
        return fill_counts<tally<Way::weights, Source>>(workspace, Adding<double>::KIND, source,
                                                        task);
    const LimbSums sums{job.exact,  job.cells,      task.count,    job.counts,
                        CUATOM_F64, job.accumulate, task.bad_edges};
    CUATOM_TRY(clear_limbs(workspace, sums));
    CUATOM_TRY((fill_counts<tally<Way::exact_weights, Source>>(workspace, Adding<uint64_t>::KIND,
                                                               source, task)));
    return round_limbs(workspace, sums);
}

template <class T>
cuatom_status tally_as(Workspace &workspace, const cuatom_histogram_job &job, HistogramWay way,
                       Task &task) {
    return with_source<Stored<T, MOST_COMPANIONS * COMPANION, Narrow<T>>>(
        workspace, Inputs::of(job),
        [&](const auto &source) { return tally_with(workspace, job, way, source, task); });
}

} // namespace

cuatom_status start_histogram(Workspace &workspace, const cuatom_histogram_job &job, Task &task) {
    int64_t most_edges = 0;
    for (int v = 0; v < job.variables; v++) {
        if (job.axis[v].range)
            CUATOM_TRY(scratch(workspace, 1, task.axis[v].fitted));
        if (job.axis[v].range || job.axis[v].edges)
            most_edges = std::max(most_edges, job.axis[v].edges ? job.axis[v].bins.bins + 1 : 1);
    }
    if (most_edges > 0) {
        Grid grid = striding_grid(workspace, most_edges);
        grid.blocks.y = job.variables;
        task.bad_edges = {workspace.control->flag, int(grid.blocks.x * grid.blocks.y)};
        CUATOM_TRY(launch<prepare_axes>(workspace, grid, task));
    }
    if (job.accumulate)
        return CUATOM_SUCCESS;
    return launch<clear_counts>(workspace, striding_grid(workspace, job.cells), task);
}

cuatom_status histogram(cuatom_workspace *common, const cuatom_histogram_job *job) {
    Workspace &workspace = gpu(common);
    Task task{};
    task.count = job->field.x.along.count;
    task.cells = job->cells;
    task.variables = job->variables;
    task.counts = job->counts;
    task.fault = &workspace.faults[CUATOM_FAULT_EDGES];
    task.exact = job->exact;
    task.control = workspace.control;
    for (int v = 0; v < job->variables; v++)
        task.axis[v].job = job->axis[v];
    const HistogramWay way = choose_way(HISTOGRAM_VARIANTS, workspace, *job);
    if (counts_plainly(workspace, *job))
        return count_plainly(workspace, *job, way, task);
    return cuatom_is_real(job->field.x.type) ? tally_as<double>(workspace, *job, way, task)
                                             : tally_as<int64_t>(workspace, *job, way, task);
}

} // namespace cuatom
