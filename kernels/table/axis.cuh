/* A block's way from one variable's samples to their bins. */
#ifndef CUATOM_KERNELS_TABLE_AXIS_CUH
#define CUATOM_KERNELS_TABLE_AXIS_CUH

#include "cuatom_device.cuh"
#include "kernels/device/items.cuh"
#include "kernels/device/numbers.cuh"
#include "kernels/plan/histogram.hpp"
#include "kernels/table/guide.cuh"

namespace cuatom {

/* Lives in shared memory. */
struct Axis {
    cuatom_lookup lookup;
    cuatom_even_bins even; /* for stored edges, only lo and hi */
    cuatom_integer_bins integer;
    Guide guide;
    unsigned outside[CUATOM_OUTSIDES];

    /* For the whole block, which must pass a barrier before the first lookup. */
    __device__ void set_up(const AxisPlan &plan) {
        const double *edge = plan.job.edges;
        const int64_t bins = plan.job.bins.bins;
        if (threadIdx.x == 0) {
            lookup = plan.job.bins.lookup;
            even = plan.fitted ? plan.fitted->even : plan.job.bins.even;
            integer = plan.job.bins.integer;
            outside[0] = outside[1] = outside[2] = 0;
            if (plan.has_stored_edges()) {
                even.lo = edge[0];
                even.hi = edge[bins];
            }
        }
        if (!plan.guide_cells)
            return;
        if (plan.edges_at >= 0) {
            double *const copy = dynamic_shared<double>(plan.edges_at);
            for (int k = int(threadIdx.x); k <= bins; k += int(blockDim.x))
                copy[k] = edge[k];
            edge = copy;
        }
        __syncthreads();
        const Guide chosen = Guide::best_for(edge, int(bins), plan.guide_cells);
        if (threadIdx.x == 0)
            guide = chosen;
        for (int cell = int(threadIdx.x); cell <= plan.guide_cells; cell += int(blockDim.x)) {
            int first = 0, last = int(bins) - 1;
            while (first < last) {
                const int middle = last - (last - first) / 2;
                if (chosen.cell(edge[middle]) < cell)
                    first = middle;
                else
                    last = middle - 1;
            }
            dynamic_shared<int>(plan.guide_at)[cell] = first;
        }
    }

    /* Calls take(k, bin) for each item, with any bin for those that it drops from `chosen`. Those
     * that are `tallied` and have no bin count as outside. */
    template <class T, class Take>
    __device__ void find(const AxisPlan &plan, const T (&item)[ITEMS], unsigned tallied,
                         unsigned &chosen, Take take) {
        if constexpr (!is_real<T>)
            if (lookup == CUATOM_LOOKUP_INTEGER) {
                const cuatom_integer_bins bins = integer;
                screen(plan, item, bins.lo, bins.hi, tallied, chosen);
                each(item, [&](int k, T x) { take(k, cuatom_integer_inside(&bins, x)); });
                return;
            }
        screen(plan, item, even.lo, even.hi, tallied, chosen);
        if (is_real<T> && lookup == CUATOM_LOOKUP_EVEN && even.rounded) {
            const cuatom_even_bins bins = even;
            each(item, [&](int k, T x) { take(k, cuatom_rounded_guess(&bins, float(x))); });
        } else if (lookup == CUATOM_LOOKUP_EVEN && even.guessable) {
            const cuatom_even_bins bins = even;
            each(item, [&](int k, T x) { take(k, cuatom_even_guess(&bins, at_most<double>(x))); });
        } else if (plan.edges_at >= 0) {
            const Guide local = guide;
            const int *const first = dynamic_shared<int>(plan.guide_at);
            const double *const edge = dynamic_shared<double>(plan.edges_at);
            each(item, [&](int k, T x) {
                const int cell = local.cell(at_most<double>(x));
                int bin = first[cell];
                for (int last = has(chosen, k) ? first[cell + 1] : 0; bin < last;) {
                    const int middle = (bin + last + 1) / 2;
                    const bool reached = edge[middle] <= at_most<double>(x);
                    bin = reached ? middle : bin;
                    last = reached ? last : middle - 1;
                }
                take(k, bin);
            });
        } else {
            each(item, [&](int k, T x) {
                take(k, has(chosen, k) ? search(plan, at_most<double>(x)) : 0);
            });
        }
    }

    /* After a barrier. */
    __device__ void report_outside(const AxisPlan &plan) const {
        if (plan.job.outside && threadIdx.x < CUATOM_OUTSIDES && outside[threadIdx.x])
            atomic_add(plan.job.outside + threadIdx.x, outside[threadIdx.x]);
    }

  private:
    /* The nearest Bound on either side of x. */
    template <class Bound, class T>
    static __device__ Bound at_most(T x) {
        if constexpr (std::is_same<Bound, T>::value)
            return x;
        else
            return cuatom_rounded_down(x);
    }

    template <class Bound, class T>
    static __device__ Bound at_least(T x) {
        if constexpr (std::is_same<Bound, T>::value)
            return x;
        else
            return cuatom_rounded_up(x);
    }

    template <class T, class Visit>
    static __device__ void each(const T (&item)[ITEMS], Visit visit) {
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            visit(k, item[k]);
    }

    template <class T, class Bound>
    __device__ void screen(const AxisPlan &plan, const T (&item)[ITEMS], Bound lo, Bound hi,
                           unsigned tallied, unsigned &chosen) {
        const unsigned inside = where(
            item, [&](T x) { return both(at_most<Bound>(x) >= lo, at_least<Bound>(x) <= hi); });
        chosen &= inside;
        if (!plan.job.outside || !(tallied & ~inside))
            return;
        each(item, [&](int k, T x) {
            const int code = is_nan(x)                ? CUATOM_BIN_NAN
                             : at_most<Bound>(x) < lo ? CUATOM_BIN_BELOW
                                                      : CUATOM_BIN_ABOVE;
            if (has(tallied & ~inside, k))
                atomicAdd(&outside[-1 - code], 1U);
        });
    }

    __device__ int64_t search(const AxisPlan &plan, double x) const {
        if (lookup == CUATOM_LOOKUP_EVEN)
            return cuatom_even_search(&even, x);
        int64_t first = 0, last = plan.job.bins.bins - 1;
        if (plan.guide_cells) {
            const int *const bin = dynamic_shared<int>(plan.guide_at) + guide.cell(x);
            first = bin[0];
            last = bin[1];
        }
        return cuatom_search_edges(plan.job.edges, first, last, x);
    }
};

} // namespace cuatom

#endif
