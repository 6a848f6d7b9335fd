/* What reductions compute. A fold takes one thread's batches in rising order of
 * place, unless they are reordered; its Partial then joins with those of other threads. */
#ifndef CUATOM_KERNELS_REDUCE_FOLDS_CUH
#define CUATOM_KERNELS_REDUCE_FOLDS_CUH

#include "kernels/device/items.cuh"
#include "kernels/device/real_sum.cuh"
#include "kernels/source/reordered.cuh"

namespace cuatom {

template <class T>
struct BestFold {
    using Element = T;
    using Partial = cuatom_candidate;

    int flip;
    T best = value_of_key<T>(NO_KEY<T>, flip, false);
    int64_t index = CUATOM_NOWHERE;
    bool has_number = false;

    __device__ explicit BestFold(int op) : flip(cuatom_flip(op)) {}

    /* Comparing values takes a third of the instructions that keys do. What it
     * cannot see (NaN, the identity itself, the sign of zero) has branches of its own. */
    template <class Batch>
    __device__ void take(const Batch &batch) {
        const auto &item = batch.item;
        const unsigned chosen = batch.chosen;
        int winner = improve(item, chosen);
        has_number |= winner >= 0;
        if (!has_number && chosen) {
            const unsigned numbers = chosen & where(item, [](T x) { return !is_nan(x); });
            has_number = numbers != 0;
            if (has_number || index == CUATOM_NOWHERE)
                winner = __ffs(int(has_number ? numbers : chosen)) - 1;
        }
        if (winner >= 0)
            index = batch.place(winner);
        prefer_zero(item, chosen);
    }

    /* Here a later item may have an earlier place, so every tie has to be looked at. */
    template <class Position>
    __device__ void take(const ReorderedBatch<T, Position> &batch) {
        const bool improves = improve(batch.item, batch.chosen) >= 0;
        const unsigned ties = batch.chosen & where(batch.item, [&](T x) { return x == best; });
        if (improves || (ties && !has_number))
            index = CUATOM_NOWHERE;
        has_number |= ties != 0;
        index = min(index, batch.earliest(has_number ? ties : batch.chosen));
        prefer_zero(batch.item, batch.chosen);
    }

    __device__ Partial partial() const {
        if (index == CUATOM_NOWHERE)
            return none();
        return {has_number ? key_of(best, flip) : NO_KEY<T> - 1, index};
    }
    static __device__ Partial none() { return cuatom_no_candidate(); }
    static __device__ Partial join(Partial a, Partial b) { return cuatom_better(a, b, is_real<T>); }

    static __device__ Partial join_warp(Partial own, int /*width*/) {
        return best_of<uint64_t>(own, [](auto x) { return lowest_in_warp(x); });
    }

    /* For each `width` lanes, whose indices are below 2^32. */
    static __device__ Partial join_short(Partial own, int width) {
        return best_of<unsigned>(own, [=](auto x) {
            for (int distance = 1; distance < width; distance *= 2)
                x = min(x, from_lane(x, lane() ^ distance));
            return x;
        });
    }

    /* The candidate for elements of `type`, which T may have widened. */
    static __device__ Partial as_type(Partial best, int type, int flip) {
        if constexpr (std::is_same<T, double>::value)
            if (type == CUATOM_F32 && best.index != CUATOM_NOWHERE)
                best.key = key_of(float(value_of_key<T>(best.key, flip, false)), flip);
        return best;
    }

  private:
    /* The key first, then its place. */
    template <class Index, class Lowest>
    static __device__ Partial best_of(Partial own, Lowest lowest_of) {
        constexpr Index nowhere = Index(CUATOM_NOWHERE);
        const Key<T> key = own.index == CUATOM_NOWHERE ? NO_KEY<T> : Key<T>(own.key),
                     lowest = lowest_of(key);
        const Index place =
            lowest_of(key <= CUATOM_TIE_KEY(lowest, is_real<T>) ? Index(own.index) : nowhere);
        return place == nowhere ? none() : Partial{lowest, int64_t(place)};
    }

    /* Gives the first item with a new best value, or -1. */
    template <int N>
    __device__ int improve(const T (&item)[N], unsigned chosen) {
        return flip ? compete(item, chosen, [](T x, T y) { return x > y; })
                    : compete(item, chosen, [](T x, T y) { return x < y; });
    }

    template <int N>
    __device__ void prefer_zero(const T (&item)[N], unsigned chosen) {
        if constexpr (is_real<T>) {
            const T better_zero = flip ? T(0) : -T(0);
            if (same_bits(best, -better_zero) &&
                (chosen & where(item, [&](T x) { return same_bits(x, better_zero); })))
                best = better_zero;
        }
    }

    template <int N, class Beats>
    __device__ int compete(const T (&item)[N], unsigned chosen, Beats beats) {
        int winner = -1;
#pragma unroll
        for (int k = 0; k < N; k++) {
            const bool wins = both(has(chosen, k), beats(item[k], best));
            best = wins ? item[k] : best;
            winner = wins ? k : winner;
        }
        return winner;
    }
};

/* A thread adds in an `Own`, and threads join in a `Joined`. */
template <class T, class Own, class Joined = Own>
struct AddingFold {
    using Element = T;
    using Partial = Joined;

    Own sum = 0;

    __device__ explicit AddingFold(int /*op*/) {}

    template <class Batch>
    __device__ void take(const Batch &batch) {
        Own added = 0;
        each_item<sizeof batch.item / sizeof(T)>(
            [&](int k) { added += Own(has(batch.chosen, k) ? batch.item[k] : T()); });
        sum += added;
    }

    __device__ Partial partial() const { return sum; }
    static __device__ Partial none() { return 0; }
    static __device__ Partial join(Partial a, Partial b) { return a + b; }
    static __device__ Partial join_short(Partial own, int width) {
        return fold_lanes(own, width, join);
    }
    static __device__ Partial join_warp(Partial own, int width) { return join_short(own, width); }
};

/* What a sum of reals may count on. */
enum class Terms {
    any,
    few,     /* floats then need no more care than their own */
    computed /* instructions are scarcer than bandwidth, so it pays to hope for an easy batch */
};

template <class T, Terms terms>
struct EstimatingFold {
    using Element = T;
    using Partial = cuatom_estimate;

    RealSum<std::conditional_t<terms == Terms::few, T, double>> sum;

    __device__ explicit EstimatingFold(int /*op*/) {}

    /* Floats are summed a batch at a time, which is cheaper and nearly as precise. */
    template <class Batch>
    __device__ void take(const Batch &batch) {
        if constexpr (terms == Terms::computed) {
            if (batch.chosen != ALL_ITEMS || !sum.add_if_close(batch.item))
                add_to(sum, batch);
        } else if constexpr (std::is_same<T, double>::value || terms == Terms::few) {
            add_to(sum, batch);
        } else {
            RealSum<T> own;
            add_to(own, batch);
            sum.add(own);
        }
    }

    __device__ Partial partial() const { return sum.estimate(); }
    static __device__ Partial none() { return {}; }
    static __device__ Partial join(Partial a, Partial b) { return cuatom_join_estimates(a, b); }
    static __device__ Partial join_short(Partial own, int width) {
        return fold_lanes(own, width, join);
    }
    static __device__ Partial join_warp(Partial own, int width) { return join_short(own, width); }

  private:
    /* A very short line leaves much of its batch empty. */
    template <class Batch>
    static __device__ void add_to(RealSum<T> &to, const Batch &batch) {
        constexpr int group = ITEMS / 2;
        each_item<int(sizeof batch.item) / int(sizeof(T)) / group>([&](int g) {
            if (batch.chosen >> g * group)
                each_item<group>([&](int k) {
                    to.add(has(batch.chosen, g * group + k) ? batch.item[g * group + k] : T());
                });
        });
    }
};

/* Sums of integers are true ones. No thread is given 2^32 elements. */
template <class T, Terms terms = Terms::any>
using SumFold = std::conditional_t<
    is_real<T>, EstimatingFold<T, terms>,
    AddingFold<T, std::conditional_t<sizeof(T) == 4, int64_t, cuatom_i128>, cuatom_i128>>;

using ChecksumFold = AddingFold<Bits, Bits>;

/* A NaN passes no bound, and is counted all the same. */
template <class Count>
struct Census {
    Count count = 0, nans = 0;

    template <class Batch>
    __device__ void take(const Batch &batch) {
        unsigned counted = batch.chosen;
        bool any_nan = false;
        each_item([&](int k) { any_nan |= is_nan(batch.item[k]); });
        if (any_nan) {
            const unsigned found =
                batch.unmasked & where(batch.item, [](auto x) { return is_nan(x); });
            nans += __popc(found);
            counted |= found;
        }
        count += __popc(counted);
    }
};

template <class T>
struct SurveyFold {
    using Partial = cuatom_survey;

    BestFold<T> min{CUATOM_OP_MIN}, max{CUATOM_OP_MAX};
    Census<int64_t> census;

    template <class Batch>
    __device__ void take(const Batch &batch) {
        min.take(batch);
        max.take(batch);
        max.has_number = min.has_number; /* they are equal; saying so saves a register */
        census.take(batch);
    }

    __device__ Partial partial() const {
        return {min.partial(), max.partial(), census.count, census.nans};
    }
    static __device__ Partial none() { return cuatom_empty_survey(); }
    static __device__ Partial join(Partial a, Partial b) {
        return cuatom_join_surveys(a, b, is_real<T>);
    }
    static __device__ Partial join_warp(Partial own, int width) {
        using Count = AddingFold<int64_t, int64_t>;
        return {BestFold<T>::join_warp(own.min, width), BestFold<T>::join_warp(own.max, width),
                Count::join_warp(own.count, width), Count::join_warp(own.nans, width)};
    }
};

} // namespace cuatom

#endif
