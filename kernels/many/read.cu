/* Reads every pass in one launch. Each part of each line leaves a finding for each request. */
#include "kernels/many/many.cuh"
#include "kernels/many/running.cuh"

namespace cuatom {
namespace {

struct Task {
    cuatom_finding *findings;
};

/* A thread's place among those of its pass. */
struct Member {
    int64_t line;
    unsigned part;
    bool idle;

    __device__ Member(const Passes::Pass &pass, unsigned lines) {
        const Crews &crews = pass.crews;
        const unsigned block = blockIdx.x - pass.first_block;
        if (crews.by_blocks) {
            line = block / crews.split.parts;
            part = block % crews.split.parts;
            idle = false;
        } else {
            const auto team =
                unsigned((int64_t(block) * PASS_THREADS + threadIdx.x) >> (__ffs(crews.lanes) - 1));
            line = team % lines;
            part = team / lines;
            idle = part >= crews.split.parts;
        }
    }

    __device__ Passes::Runs runs(const Crews &crews) const {
        const auto [begin, end, step] = crews.split.stretch(part, crews.runs, crews.tile());
        return {line, begin + (crews.by_blocks ? warp() : 0), idle ? 0 : end, step};
    }
};

/* A block that is one part has a warp join each request. Otherwise each team joins its own. */
__device__ void leave_findings(const Passes &source, const Passes::Pass &pass,
                               cuatom_finding *findings) {
    const Crews &crews = pass.crews;
    const Member member(pass, unsigned(source.lines));
    const bool by_block = crews.by_blocks;
    __syncthreads();
#pragma unroll 1
    for (int r = by_block ? warp() : 0; r < pass.requests; r += by_block ? warps() : 1) {
        const cuatom_question question = source.question(pass.first_question + r).asked;
        const auto join = [&](cuatom_finding a, cuatom_finding b) {
            return cuatom_join_findings(question, a, b);
        };
        cuatom_finding found = cuatom_nothing_found(question);
#pragma unroll 1
        for (unsigned thread = by_block ? lane() : threadIdx.x; thread < PASS_THREADS;
             thread += by_block ? WARP : PASS_THREADS)
            with_running(r, thread, question, [&](const auto &running) {
                cuatom_finding own = cuatom_nothing_found(question);
                running.tell(own, question.type);
                found = join(found, own);
            });
        found = fold_lanes(found, crews.lanes, join);
        if (!member.idle && (lane() & (crews.lanes - 1)) == 0)
            findings[pass.first_finding + (r * source.lines + member.line) * crews.split.parts +
                     member.part] = found;
    }
}

template <bool reorders>
__global__ void __launch_bounds__(PASS_THREADS, PASS_BLOCKS_PER_MULTIPROCESSOR)
    fold_passes(const __grid_constant__ Reading<Passes, Task> reading) {
    const Passes &source = reading.source;
    const int p = source.pass_of_block(blockIdx.x);
    const Passes::Pass pass = source.pass(p);
#pragma unroll 1
    for (int r = 0; r < pass.requests; r++) {
        const cuatom_question question = source.question(pass.first_question + r).asked;
        with_running(r, threadIdx.x, question, [&](auto &running) {
            running = std::decay_t<decltype(running)>(question.op);
        });
    }
    source.read(p, pass.requests, Member(pass, unsigned(source.lines)).runs(pass.crews),
                [&](int r, int op, const auto &batch) {
                    using T = std::decay_t<decltype(batch.item[0])>;
                    with_running<T>(r, opaque(threadIdx.x), op, [&](auto &parked) {
                        auto running = parked;
                        if constexpr (reorders)
                            running.take(source.reordered(p, batch));
                        else
                            running.take(batch);
                        parked = running;
                    });
                });
    leave_findings(source, source.pass(opaque(p)), reading.task.findings);
}

} // namespace

cuatom_status read_passes(Workspace &workspace, const Passes &source, cuatom_finding *findings) {
    Reading<Passes, Task> reading{source, {findings}};
    const int running = source.most_requests * RUNNING_BYTES * PASS_THREADS;
    /* Saved values go before further resident blocks. The kernel declares no shared memory. */
    const auto room = [&](int blocks) {
        return std::min(workspace.shared_for_each_of(blocks) + STATIC_SHARED,
                        workspace.shared_per_block);
    };
    int resident = PASS_BLOCKS_PER_MULTIPROCESSOR;
    while (resident > 3 &&
           room(resident) < running + source.slots * Setup::SLOT_BYTES * PASS_THREADS)
        resident--;
    const int shared = reading.source.claim_shared(running, room(resident), PASS_THREADS);
    const Grid grid{source.blocks, PASS_THREADS, shared};
    return source.reorders ? launch<fold_passes<true>>(workspace, grid, reading)
                           : launch<fold_passes<false>>(workspace, grid, reading);
}

} // namespace cuatom
