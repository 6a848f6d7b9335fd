/* Reduces short lines and interleaved ones, with a team of threads to each. */
#include "kernels/reduce/reduce.cuh"

namespace cuatom {
namespace {

struct Task {
    Teams teams;
    Control *control;
    void *partial;
    Results results;
};

template <class Fold, class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT<Source>)
    reduce_many_lines(const __grid_constant__ Reading<Source, Task> reading) {
    const Task &task = reading.task;
    const Teams &teams = task.teams;
    const int64_t team =
        (int64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x) >> (__ffs(teams.lanes) - 1);
    const unsigned member = lane() & (teams.lanes - 1);
    const unsigned part = teams.parts > 1 ? unsigned(team) / unsigned(teams.lines) : 0;
    const int64_t line = team - part * teams.lines;
    const bool idle = team >= teams.lines * teams.parts;
    const unsigned own_row = teams.row_step > 1 ? part / teams.row_parts : 0,
                   column = (part - own_row * teams.row_parts) * teams.width + member;
    const int64_t own_length =
        idle || member >= unsigned(teams.width) ? 0 : teams.row_length - column;

    Parked<Fold, Source> fold(Fold(task.results.report.op));
    const auto reader = reading.source.line(line);
    for (int64_t row = own_row; row - own_row < teams.rows; row += teams.row_step) {
        const int64_t first = row * teams.row_length + column;
        auto way = reader.row(first, teams.step);
        const int64_t left = row >= teams.rows ? 0 : own_length;
        for (int64_t done = 0; done < teams.row_length; done += Source::BATCH * teams.step) {
            if (teams.interleaved)
                keep_in_step();
            way.read(first + done, left - done, [&](const auto &batch) { fold.take(batch); });
        }
    }
    const auto result =
        teams.lanes > 1 ? Fold::join_short(fold.partial(), teams.lanes) : fold.partial();
    if (idle || member != 0)
        return;
    if (teams.parts > 1)
        static_cast<typename Fold::Partial *>(task.partial)[team] = result;
    else
        task.results.put<typename Fold::Element>(line, result);
}

template <class Fold>
__global__ void join_parts(const __grid_constant__ Task task) {
    const int64_t lines = task.teams.lines, part = int64_t(blockIdx.y) * blockDim.x + threadIdx.x;
    const auto *partial = static_cast<const typename Fold::Partial *>(task.partial) + blockIdx.x;
    join_line<Fold>(join_partials<Fold>(partial, part * lines, gridDim.y * blockDim.x * lines,
                                        task.teams.parts * lines),
                    {blockIdx.x, blockIdx.y, gridDim.y, task.control}, [&](auto result) {
                        task.results.put<typename Fold::Element>(blockIdx.x, result);
                    });
}

template <class Fold, class Source>
cuatom_status reduce_with(Workspace &workspace, const Source &source, Task task) {
    const Teams &teams = task.teams;
    if (teams.parts > 1) {
        typename Fold::Partial *partial = nullptr;
        CUATOM_TRY(scratch(workspace, teams.lines * teams.parts, partial));
        task.partial = partial;
    }
    CUATOM_TRY((launch_folder<reduce_many_lines<Fold, Source>, Fold>(workspace, teams.blocks(),
                                                                     source, task)));
    if (teams.parts == 1)
        return CUATOM_SUCCESS;
    Grid grid{teams.lines, teams.joining_threads()};
    grid.blocks.y = unsigned(teams.joining_blocks_per_line());
    return launch<join_parts<Fold>>(workspace, grid, task);
}

} // namespace

cuatom_status reduce_by_teams(Workspace &workspace, const cuatom_reduce_job &job,
                              const Teams &teams, const Results &results) {
    Inputs inputs(job.field);
    inputs.step = teams.step;
    const Task task{teams, workspace.control, nullptr, results};
    return with_fold_of_lines(workspace, job, inputs, [&](auto folding, const auto &source) {
        return reduce_with<typename decltype(folding)::Type>(workspace, source, task);
    });
}

} // namespace cuatom
