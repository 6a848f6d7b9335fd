/* How blocks fold a long line, and join their partial results. */
#ifndef CUATOM_KERNELS_REDUCE_LINES_CUH
#define CUATOM_KERNELS_REDUCE_LINES_CUH

#include "kernels/plan/reduce.hpp"
#include "kernels/source/source.cuh"

namespace cuatom {

/* For lines that are read by blocks of BLOCK_THREADS, which leave a Partial each. */
template <class Source, class Partial>
Split split_for(const Gpu &gpu, int64_t length, int64_t lines) {
    constexpr int64_t room = sizeof Control::partial, size = sizeof(Partial);
    if (Source::COMPUTES && lines == 1)
        return split_in_waves(gpu, length, std::min<int64_t>(SMALL_PARTIALS, room / size));
    return split_lines(gpu, length, lines, Source::BATCH, gpu.resident_blocks(Source::COMPUTES));
}

/* One thread's join of partial[first], partial[first + step], ... before `end`. */
template <class Fold>
__device__ auto join_partials(const typename Fold::Partial *partial, int64_t first, int64_t step,
                              int64_t end) {
    auto joined = Fold::none();
    constexpr int in_flight = sizeof joined > sizeof(cuatom_candidate) ? 2 : 8;
#pragma unroll in_flight
    for (int64_t i = first; i < end; i += step)
        joined = Fold::join(joined, partial[i]);
    return joined;
}

/* One block's part in a line. */
struct Share {
    unsigned line, part, parts;
    Control *control;
};

/* For a whole block: calls take(batch) for each thread's batches in one part of a line. Keeping
 * `in_step` pays when the work is light beside the loads. */
template <bool in_step, class Source, class Take>
__device__ __forceinline__ void read_part(const Source &source, unsigned line, int64_t length,
                                          const Split &split, unsigned part, Take take) {
    auto &&reader = source.line(line);
    const auto [begin, end, step] = split.stretch(part, length, BLOCK_THREADS * Source::BATCH);
    for (int64_t first = begin; first < end; first += step) {
        if (in_step)
            keep_in_step();
        if (const int64_t own = first + warp() * (WARP * Source::BATCH); own < end)
            reader.read(own, end, take);
    }
}

/* Joins every thread's partial. The last block to finish has one of its threads report. */
template <class Fold, class Report>
__device__ void join_line(typename Fold::Partial own, Share share, Report report) {
    auto joined = fold_block(own, Fold::none(), Fold::join_warp);
    if (share.parts > 1) {
        auto *partial = reinterpret_cast<typename Fold::Partial *>(share.control->partial) +
                        share.line * share.parts;
        if (threadIdx.x == 0)
            partial[share.part] = joined;
        if (!arrives_last(&share.control->counter[share.line], share.parts))
            return;
        joined = fold_block(join_partials<Fold>(partial, threadIdx.x, blockDim.x, share.parts),
                            Fold::none(), Fold::join_warp);
    }
    if (threadIdx.x == 0)
        report(joined);
}

/* An interpreter needs all the registers, and what it spills is slow to fetch again. So a thread's
 * fold then waits between batches in shared memory, where an odd stride avoids bank conflicts. */
template <class Fold, class Source>
class Parked {
  public:
    static constexpr int UNIT = std::max<int>(alignof(Fold), 8);
    static constexpr int STRIDE =
        Source::COMPUTES ? int(divide_up(sizeof(Fold), UNIT) | 1) * UNIT : 0;
    static constexpr int BLOCK_BYTES = STRIDE * BLOCK_THREADS;

    __device__ explicit Parked(Fold fold) : own(fold) { held() = fold; }

    template <class Batch>
    __device__ void take(const Batch &batch) {
        Fold fold = held();
        fold.take(batch);
        held() = fold;
    }

    __device__ auto partial() { return held().partial(); }

  private:
    Fold own;

    __device__ Fold &held() {
        if constexpr (Source::COMPUTES)
            return *dynamic_shared<Fold>(opaque(threadIdx.x) * STRIDE);
        else
            return own;
    }
};

template <class Source>
constexpr int RESIDENT = with_registers(BLOCKS_PER_MULTIPROCESSOR, Source::COMPUTES);

/* For a kernel that parks its folds. */
template <auto entry, class Fold, class Source, class Task>
cuatom_status launch_folder(Workspace &workspace, int64_t blocks, const Source &source,
                            const Task &task) {
    return launch_reader<entry, RESIDENT<Source>>(
        workspace, {blocks, BLOCK_THREADS, Parked<Fold, Source>::BLOCK_BYTES}, source, task);
}

/* Folds the source's `line`. */
template <class Fold, class Source, class Report>
__device__ __forceinline__ void fold_line(Fold empty, const Source &source, unsigned line,
                                          int64_t length, const Split &split, Share share,
                                          Report report) {
    Parked<Fold, Source> fold(empty);
    read_part<!Source::COMPUTES>(source, line, length, split, share.part,
                                 [&](const auto &batch) { fold.take(batch); });
    join_line<Fold>(fold.partial(), share, report);
}

} // namespace cuatom

#endif
