/* Minima, maxima, sums and checksums of an array, or of each of its long lines. */
#include "kernels/reduce/reduce.cuh"

#include "kernels/source/dense.cuh"

namespace cuatom {
namespace {

struct Task {
    int64_t length;
    Split split;
    Control *control;
    Results results;
};

template <class Fold, class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT<Source>)
    reduce_long_lines(const __grid_constant__ Reading<Source, Task> reading) {
    const Task &task = reading.task;
    const unsigned parts = task.split.parts, line = gridDim.x > parts ? blockIdx.x / parts : 0;
    fold_line(Fold(task.results.report.op), reading.source, line, task.length, task.split,
              {line, blockIdx.x - line * parts, parts, task.control},
              [&](auto result) { task.results.put<typename Fold::Element>(line, result); });
}

template <class Fold, class Source>
cuatom_status reduce_by_blocks(Workspace &workspace, const cuatom_reduce_job &job,
                               const Results &results, const Source &source, int lead = 0) {
    const int64_t length = lead + job.field.x.along.count, lines = job.field.x.across.count;
    const Task task{length, split_for<Source, typename Fold::Partial>(workspace, length, lines),
                    workspace.control, results};
    return launch_folder<reduce_long_lines<Fold, Source>, Fold>(workspace, lines * task.split.parts,
                                                                source, task);
}

template <class T>
cuatom_status reduce_dense(Workspace &workspace, const cuatom_reduce_job &job,
                           const Results &results) {
    Dense<T> dense;
    CUATOM_TRY(dense.prepare(workspace, Inputs(job.field)));
    dense.lead = lead_of(workspace, job.field.x);
    return with_fold(job, dense, [&](auto folding, const Dense<T> &source) {
        return reduce_by_blocks<typename decltype(folding)::Type>(workspace, job, results, source,
                                                                  source.lead);
    });
}

} // namespace

cuatom_status reduce(Workspace &workspace, const cuatom_reduce_job &job, const Doubts &doubts) {
    const cuatom_field &field = job.field;
    const Results results = Results::of(workspace, job, doubts);
    switch (choose_way(REDUCE_VARIANTS, workspace, job)) {
    case ReduceWay::checksum:
        return with_source<Stored<Bits, LINES, uint32_t>>(
            workspace, Inputs(field), [&](const auto &source) {
                return reduce_by_blocks<ChecksumFold>(workspace, job, results, source);
            });
    case ReduceWay::dense:
        return with_type(field.x.type, [&](auto zero) {
            return reduce_dense<decltype(zero)>(workspace, job, results);
        });
    case ReduceWay::interleaved:
        return reduce_by_teams(workspace, job, teams_for_interleaved(workspace, field), results);
    case ReduceWay::tiny_lines:
        return reduce_tiny(workspace, job, results);
    case ReduceWay::narrow_rows:
        return reduce_by_teams(workspace, job, teams_for_narrow_rows(workspace, field), results);
    case ReduceWay::short_lines:
        return reduce_by_teams(workspace, job, teams_for_short_lines(workspace, job), results);
    case ReduceWay::long_lines:
        break;
    }
    return with_fold_of_lines(workspace, job, Inputs(field), [&](auto folding, const auto &source) {
        return reduce_by_blocks<typename decltype(folding)::Type>(workspace, job, results, source);
    });
}

} // namespace cuatom
