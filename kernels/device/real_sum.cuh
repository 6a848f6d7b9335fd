/* A thread's running sum of reals. rules/estimate.h says why its interval is safe. */
#ifndef CUATOM_KERNELS_DEVICE_REAL_SUM_CUH
#define CUATOM_KERNELS_DEVICE_REAL_SUM_CUH

#include "kernels/device/items.cuh"
#include "kernels/device/numbers.cuh"
#include "rules/estimate.h"

namespace cuatom {

/* Terms of type T. Floats have so few bits that they go without the middle double, and their sum
 * cannot overflow. */
template <class T>
class RealSum {
  public:
    RealSum() = default;

    __device__ explicit RealSum(cuatom_estimate start) : special(start.high * SHRINKING) {
        const cuatom_pair top = cuatom_exact_sum(start.high, start.middle);
        sum = {top.high, DEEP ? top.low : 0, start.down, start.up};
        widen_by(DEEP ? top.low * 0 : top.low); /* an overflow has to show in the interval */
    }

    __device__ void add(double x) {
        cuatom_pair level = cuatom_exact_sum(sum.high, x);
        sum.high = level.high;
        if constexpr (DEEP) {
            level = cuatom_exact_sum(sum.middle, level.low);
            sum.middle = level.high;
            special = fma(x, SHRINKING, special);
        }
        widen_by(level.low);
    }

    /* Adds the terms in fewer steps, if two doubles hold their sum, as they do unless the terms
     * span some 50 binades. Otherwise false, and nothing changes. */
    __device__ bool add_if_close(const double (&term)[ITEMS]) {
        RealSum<float> own;
        const cuatom_pair first = cuatom_exact_sum(term[0], term[1]);
        own.sum = {first.high, 0, first.low, first.low};
        each_item<ITEMS - 2>([&](int k) { own.add(term[k + 2]); });
        if (!cuatom_is_exact(own.sum))
            return false;
        add_pair(own.sum.high, own.sum.down);
        return true;
    }

    /* For a sum of doubles. */
    __device__ void add(const RealSum<float> &other) {
        add_pair(other.sum.high, other.sum.down);
        sum.up = __dadd_ru(sum.up, __dadd_ru(other.sum.up, -other.sum.down));
    }

    /* For floats, the interval's start moves to the middle, or joins would round into it. */
    __device__ cuatom_estimate estimate() const {
        if constexpr (DEEP)
            return cuatom_mend_estimate(sum, special);
        return cuatom_mend_estimate({sum.high, sum.down, 0, __dadd_ru(sum.up, -sum.down)},
                                    sum.high);
    }

    __device__ bool has_special() const { return !cuatom_is_finite(DEEP ? special : sum.high); }

    /* False if it takes more care to tell. */
    template <class Out>
    __device__ bool round_quickly(Out &rounded) const {
        return ends_agree(sum.high, DEEP ? __dadd_rd(sum.middle, sum.down) : sum.down,
                          DEEP ? __dadd_ru(sum.middle, sum.up) : sum.up, rounded);
    }

    /* False if the rounding is open. */
    template <class Out>
    __device__ bool round(Out &rounded) const {
        return round_quickly(rounded) || round_with_care(estimate(), rounded);
    }

    /* Turns the bits of N terms into those of their prefixes, without a branch between them so that
     * their additions overlap. The sum starts from zero at each of the `heads`. False, and
     * nothing changes, if one of them takes more care. */
    template <class Term, int N, bool exclusive>
    __device__ bool scan_quickly(Word<Term> *term, unsigned heads) {
        RealSum tried = *this;
        Term prefix[N];
        bool agree = true;
        each_item<N>([&](int k) {
            if (has(heads, k))
                tried = RealSum();
            if constexpr (exclusive)
                agree &= tried.round_quickly(prefix[k]);
            tried.add(bit_cast<Term>(term[k]));
            if constexpr (!exclusive)
                agree &= tried.round_quickly(prefix[k]);
        });
        if (!agree)
            return false;
        each_item<N>([&](int k) { term[k] = bit_cast<Word<Term>>(prefix[k]); });
        *this = tried;
        return true;
    }

    /* The same once it has_special, when the finite terms do not count. */
    template <class Term, int N>
    __device__ void scan_specials(Word<Term> *term, bool exclusive) {
        constexpr auto nan_bits =
            Word<Term>(sizeof(Term) == 8 ? CUATOM_NAN_BITS_F64 : CUATOM_NAN_BITS_F32);
        double &all = DEEP ? special : sum.high;
        each_item<N>([&](int k) {
            const double before = all;
            all += bit_cast<Term>(term[k]);
            const double prefix = exclusive ? before : all;
            term[k] = is_nan(prefix) ? nan_bits : bit_cast<Word<Term>>(Term(prefix));
        });
        sum = {all, 0, NAN, NAN};
    }

    /* As `round`, for an estimate, into element i of an array of F64 or F32. */
    static __device__ bool store_rounded(cuatom_estimate sum, void *array, int type, int64_t i) {
        const auto store = [&](auto rounded) {
            const bool is_certain = ends_agree(sum.high, __dadd_rd(sum.middle, sum.down),
                                               __dadd_ru(sum.middle, sum.up), rounded) ||
                                    round_with_care(sum, rounded);
            if (is_certain)
                static_cast<decltype(rounded) *>(array)[i] = rounded;
            return is_certain;
        };
        return type == CUATOM_F64 ? store(0.0) : store(0.0F);
    }

  private:
    friend class RealSum<double>;

    static constexpr bool DEEP = sizeof(T) == sizeof(double);
    static constexpr double SHRINKING = 0x1p-100;

    cuatom_estimate sum{};
    double special = 0; /* the terms, so much smaller that only an Inf or NaN makes this one */

    __device__ void widen_by(double rest) {
        sum.down = __dadd_rd(sum.down, rest);
        sum.up = __dadd_ru(sum.up, rest);
    }

    __device__ void add_pair(double high, double low) {
        add(high);
        const cuatom_pair level = cuatom_exact_sum(sum.middle, low);
        sum.middle = level.high;
        widen_by(level.low);
    }

    /* These round outwards, so they may disagree where the true ends do not. */
    static __device__ bool ends_agree(double high, double down, double up, double &rounded) {
        rounded = high + up;
        return high + down == rounded;
    }

    static __device__ bool ends_agree(double high, double down, double up, float &rounded) {
        rounded = float(__dadd_ru(high, up));
        return both(same_bits(float(__dadd_rd(high, down)), rounded), !is_nan(rounded));
    }

    template <class Out>
    static __device__ bool round_with_care(cuatom_estimate sum, Out &rounded) {
        double wide = 0;
        const bool is_certain = cuatom_round_estimate(sum, type_of(Out()), &wide);
        cuatom_store_rounded(&rounded, type_of(Out()), 0, wide);
        return is_certain;
    }
};

} // namespace cuatom

#endif
