/* Division by multiplication. */
#ifndef CUATOM_KERNELS_DEVICE_DIVISOR_CUH
#define CUATOM_KERNELS_DEVICE_DIVISOR_CUH

#include "rules/exact.h"

namespace cuatom {

/* For numerators below 2^63. */
struct Divisor {
    uint64_t value, inverse;

    static Divisor of(int64_t value) {
        return {uint64_t(value), value > 0 ? UINT64_MAX / value : 0};
    }

    __device__ uint64_t divide(uint64_t n, uint64_t &rest) const {
        return (n | value) >> 32 ? divide_large(n, rest) : divide_small(unsigned(n), rest);
    }

    __device__ uint64_t divide_large(uint64_t n, uint64_t &rest) const {
        return correct(n, value, __umul64hi(n, inverse), rest);
    }

    /* For a value below 2^32 too. */
    __device__ unsigned divide_small(unsigned n, uint64_t &rest) const {
        return correct(n, unsigned(value), __umulhi(n, unsigned(inverse >> 32)), rest);
    }

    __device__ unsigned divide_small(unsigned n) const {
        uint64_t rest = 0;
        return divide_small(n, rest);
    }

  private:
    template <class T, class Guess>
    static __device__ T correct(T n, T divisor, Guess quotient, uint64_t &rest) {
        const T over = n - T(quotient) * divisor;
        rest = over < divisor ? over : T(over - divisor);
        return over < divisor ? T(quotient) : T(quotient + 1);
    }
};

/* Granlund and Montgomery's, for numerators below 2^31 and values from 2 up to that. One that is
 * all zeros gives 0. */
struct SmallDivisor {
    unsigned value, inverse, shift;

    static SmallDivisor of(uint64_t value) {
        const unsigned shift = cuatom_bit_length(value - 1) - 1;
        return {unsigned(value), unsigned((uint64_t(1) << (32 + shift)) / value + 1), shift};
    }

    __device__ unsigned quotient(unsigned n) const { return __umulhi(n, inverse) >> shift; }
};

} // namespace cuatom

#endif
