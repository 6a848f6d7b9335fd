/* What a thread has so far for each of a pass's requests. It waits between batches in shared
 * memory, where all kinds take the same room, an odd number of words so that lanes use different
 * banks. */
#ifndef CUATOM_KERNELS_MANY_RUNNING_CUH
#define CUATOM_KERNELS_MANY_RUNNING_CUH

#include "kernels/reduce/folds.cuh"
#include "kernels/source/batch.cuh"
#include "rules/finding.h"

namespace cuatom {

constexpr int RUNNING_BYTES = 40;

/* No thread is given 2^32 elements. */
using ThreadCensus = Census<unsigned>;

template <class T>
struct RunningBest {
    BestFold<T> best;
    ThreadCensus census;

    __device__ explicit RunningBest(int op) : best(op) {}

    template <class Batch>
    __device__ void take(const Batch &batch) {
        best.take(batch);
        census.take(batch);
    }

    __device__ void tell(cuatom_finding &found, int type) const {
        found.best = BestFold<T>::as_type(best.partial(), type, best.flip);
        found.count = census.count;
        found.nans = census.nans;
    }
};

template <class T>
struct RunningSum;

template <>
struct RunningSum<double> {
    cuatom_estimate sum{};
    ThreadCensus census;

    __device__ explicit RunningSum(int /*op*/) {}

    __device__ void take(const SpacedBatch<double> &batch) {
        EstimatingFold<double, Terms::computed> fold(CUATOM_OP_SUM);
        fold.sum = RealSum<double>(sum);
        fold.take(batch);
        sum = fold.partial();
        if (is_nan(sum.high) || batch.chosen != batch.unmasked)
            census.take(batch);
    }

    __device__ void tell(cuatom_finding &found, int /*type*/) const {
        found.estimate = sum;
        found.nans = census.nans;
    }
};

template <>
struct RunningSum<int64_t> {
    uint64_t low = 0, high = 0; /* apart, since a whole one needs more alignment */

    __device__ explicit RunningSum(int /*op*/) {}

    __device__ cuatom_i128 whole() const { return cuatom_i128(cuatom_u128(high) << 64 | low); }

    __device__ void take(const SpacedBatch<int64_t> &batch) {
        SumFold<int64_t> fold(CUATOM_OP_SUM);
        fold.sum = whole();
        fold.take(batch);
        low = uint64_t(fold.sum);
        high = uint64_t(fold.sum >> 64);
    }

    __device__ void tell(cuatom_finding &found, int /*type*/) const {
        cuatom_find_integer(&found, whole());
    }
};

/* Calls visit(running) with a thread's own for the pass's request r, whose items are of type T. */
template <class T, class Visit>
__device__ __forceinline__ void with_running(int r, unsigned thread, int op, Visit visit) {
    static_assert(std::max(sizeof(RunningBest<T>), sizeof(RunningSum<T>)) <= RUNNING_BYTES);
    const unsigned at = (r * PASS_THREADS + thread) * RUNNING_BYTES;
    if (op == CUATOM_OP_SUM)
        visit(*dynamic_shared<RunningSum<T>>(at));
    else
        visit(*dynamic_shared<RunningBest<T>>(at));
}

template <class Visit>
__device__ void with_running(int r, unsigned thread, cuatom_question question, Visit visit) {
    if (cuatom_is_real(question.type))
        with_running<double>(r, thread, question.op, visit);
    else
        with_running<int64_t>(r, thread, question.op, visit);
}

} // namespace cuatom

#endif
