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

/* A thread's place among the teams. It is worked out twice, to keep the loop's registers free. */
struct Member {
    int64_t team, line;
    unsigned part, rank;
    bool idle;

    __device__ explicit Member(const Teams &teams) {
        const unsigned thread = opaque(threadIdx.x);
        team = (int64_t(blockIdx.x) * BLOCK_THREADS + thread) >> (__ffs(teams.lanes) - 1);
        rank = thread & (teams.lanes - 1);
        part = teams.parts > 1 ? unsigned(team) / unsigned(teams.lines) : 0;
        line = team - part * teams.lines;
        idle = team >= teams.lines * teams.parts || rank >= unsigned(teams.width);
    }
};

template <class Fold, class Source>
__device__ __forceinline__ auto fold_share(const Source &source, const Teams &teams, int op) {
    const Member member(teams);
    const unsigned own_row = teams.row_step > 1 ? member.part / teams.row_parts : 0;
    const unsigned column = (member.part - own_row * teams.row_parts) * teams.width + member.rank;
    Parked<Fold, Source> fold((Fold(op)));
    const auto reader = source.line(member.line);
    int64_t first = member.idle ? teams.length : own_row * teams.row_length + column;
    for (int64_t row = 0; row < teams.rows; row += teams.row_step) {
        auto way = reader.row(first, teams.step);
        const int64_t left = first < teams.length ? teams.row_length - column : 0;
        for (int64_t done = 0; done < teams.row_length; done += Source::BATCH * teams.step) {
            if (teams.interleaved)
                keep_in_step();
            way.read(first + done, left - done, [&](const auto &batch) { fold.take(batch); });
        }
        first += teams.row_step * teams.row_length;
    }
    return fold.partial();
}

template <class Fold, class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, RESIDENT<Source>)
    reduce_many_lines(const __grid_constant__ Reading<Source, Task> reading) {
    const Task &task = reading.task;
    const Teams &teams = task.teams;
    auto result = fold_share<Fold>(reading.source, teams, task.results.report.op);
    if (teams.lanes > 1)
        result = Fold::join_short(result, teams.lanes);
    const Member member(teams);
    if (member.idle || member.rank != 0)
        return;
    if (teams.parts > 1)
        static_cast<typename Fold::Partial *>(task.partial)[member.team] = result;
    else
        task.results.put<typename Fold::Element>(member.line, result);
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
