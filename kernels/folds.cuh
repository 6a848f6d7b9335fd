/* What reductions compute. A fold takes one thread's batches in rising order of
 * place; its Partial then joins with those of other threads. */
#ifndef CUATOM_KERNELS_FOLDS_CUH
#define CUATOM_KERNELS_FOLDS_CUH

#include "source.cuh"
#include "workspace.cuh"

namespace cuatom {

template <class T>
struct BestFold {
    using Element = T;
    using Partial = cuatom_candidate;

    int flip;
    Key<T> best = NO_KEY<T>;
    int64_t index = CUATOM_NOWHERE;

    __device__ explicit BestFold(int op) : flip(cuatom_flip(op)) {}

    /* Most batches hold nothing better, so the place is looked for only in those that do. */
    template <int N, class Place>
    __device__ void take(const T (&item)[N], unsigned chosen, Place place) {
        Key<T> key[N], lowest = NO_KEY<T>;
#pragma unroll
        for (int k = 0; k < N; k++) {
            key[k] = has(chosen, k) ? key_of(item[k], flip) : NO_KEY<T>;
            lowest = key[k] < lowest ? key[k] : lowest;
        }
        const Key<T> tie = CUATOM_TIE_KEY(lowest, is_real<T>);
        if (tie < CUATOM_TIE_KEY(best, is_real<T>) || (index == CUATOM_NOWHERE && chosen)) {
            unsigned ties = 0;
#pragma unroll
            for (int k = 0; k < N; k++)
                ties |= unsigned(key[k] <= tie) << k;
            index = place(__ffs(int(ties & chosen)) - 1);
        }
        best = lowest < best ? lowest : best;
    }

    __device__ Partial partial() const {
        return {best, index};
    }
    static __device__ Partial none() {
        return cuatom_no_candidate();
    }
    static __device__ Partial join(Partial a, Partial b) {
        return cuatom_better(a, b, is_real<T>);
    }
};

template <class T>
struct SumFold {
    using Element = T;
    using Partial = std::conditional_t<is_real<T>, double, uint64_t>;

    Partial sum = 0;

    __device__ explicit SumFold(int /*op*/) {}

    template <int N, class Place>
    __device__ void take(const T (&item)[N], unsigned chosen, Place /*place*/) {
        Partial batch = 0;
#pragma unroll
        for (int k = 0; k < N; k++)
            batch += Partial(has(chosen, k) ? item[k] : T());
        sum += batch;
    }

    __device__ Partial partial() const {
        return sum;
    }
    static __device__ Partial none() {
        return 0;
    }
    static __device__ Partial join(Partial a, Partial b) {
        return a + b;
    }
};

template <class T>
struct SurveyFold {
    using Partial = cuatom_survey;

    BestFold<T> min{CUATOM_MIN}, max{CUATOM_MAX};
    int64_t count = 0, nans = 0;

    template <int N, class Place>
    __device__ void take(const T (&item)[N], unsigned chosen, Place place) {
        min.take(item, chosen, place);
        max.take(item, chosen, place);
        count += __popc(chosen);
        nans += __popc(chosen & where(item, [](T x) { return x != x; }));
    }

    __device__ Partial partial() const { return {min.partial(), max.partial(), count, nans}; }
    static __device__ Partial none() { return cuatom_empty_survey(); }
    static __device__ Partial join(Partial a, Partial b) {
        return cuatom_join_surveys(a, b, is_real<T>);
    }
};

constexpr int FOLD_THREADS = 256;
constexpr int FOLD_BLOCKS_PER_MULTIPROCESSOR = FOLD_BLOCKS;

/* One thread's join of partial[first], partial[first + step], ... before `end`. */
template <class Fold>
__device__ auto join_partials(const typename Fold::Partial *partial, int64_t first, int64_t step,
                              int64_t end) {
    auto joined = Fold::none();
#pragma unroll 3
    for (int64_t i = first; i < end; i += step)
        joined = Fold::join(joined, partial[i]);
    return joined;
}

/* One block's part in a line that `parts` blocks share. */
struct Share {
    unsigned line, part, parts;
    Control *control;
};

/* How many blocks should share each of `lines` lines. */
template <class T>
int parts_per_line(const Workspace &workspace, int64_t length, int64_t lines) {
    constexpr int64_t tile = FOLD_THREADS * DenseSource<T>::BATCH;
    const int resident = FOLD_BLOCKS_PER_MULTIPROCESSOR * workspace.multiprocessors;
    if (length <= 2 * tile)
        return 1;
    /* Long lines that leave a wave part empty do better in several waves. */
    const bool in_waves = lines > 1 && length * lines >= 64 * tile * resident;
    const int blocks = std::min(resident * (in_waves ? 4 : tune("WAVES", 1)), Control::SLOTS);
    return int(std::max<int64_t>(1, std::min(divide_up(length, tile), blocks / lines)));
}

/* Calls take(items, chosen, place) for this thread's batches in its block's share of a line. */
template <class Source, class Take>
__device__ void read_share(const Source &source, int64_t length, Share share, Take take) {
    constexpr int64_t per_warp = WARP * Source::BATCH, per_block = FOLD_THREADS * Source::BATCH;
    for (int64_t first = share.part * per_block + warp() * per_warp; first < length;
         first += share.parts * per_block)
        source.read(first, length, take);
}

/* Joins every thread's partial. The last block to finish has one of its threads report. */
template <class Fold, class Report>
__device__ void join_line(typename Fold::Partial own, Share share, Report report) {
    auto joined = fold_block(own, Fold::none(), Fold::join);
    if (share.parts > 1) {
        auto *partial = reinterpret_cast<typename Fold::Partial *>(share.control->partial) +
                        share.line * share.parts;
        if (threadIdx.x == 0)
            partial[share.part] = joined;
        if (!arrives_last(&share.control->counter[share.line], share.parts))
            return;
        joined = fold_block(join_partials<Fold>(partial, threadIdx.x, blockDim.x, share.parts),
                            Fold::none(), Fold::join);
    }
    if (threadIdx.x == 0)
        report(joined);
}

template <class Fold, class Source, class Report>
__device__ void fold_line(Fold fold, const Source &source, int64_t length, Share share,
                          Report report) {
    read_share(source, length, share, [&](const auto &item, unsigned chosen, auto place) {
        fold.take(item, chosen, place);
    });
    join_line<Fold>(fold.partial(), share, report);
}

} // namespace cuatom

#endif
