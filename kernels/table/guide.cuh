/* Narrows the search among stored edges. */
#ifndef CUATOM_KERNELS_TABLE_GUIDE_CUH
#define CUATOM_KERNELS_TABLE_GUIDE_CUH

#include "kernels/device/numbers.cuh"

namespace cuatom {

/* Maps values to cells without ever going backwards. A table of the first bin
 * in each cell then leaves only an edge or two to compare with. */
class Guide {
  public:
    /* For a whole block. Tries even cells and logarithmic ones, between edges further and further
     * in, since the outer ones are often far out to catch everything. */
    static __device__ Guide best_for(const double *edge, int bins, int cells) {
        constexpr int candidates = 6;
        Guide best{};
        int least = INT32_MAX;
#pragma unroll 1
        for (int c = 0; c < candidates && least > 0; c++) {
            const int left_out = min(c < 2 ? 1 : c < 4 ? 3 : bins / 8, (bins - 1) / 2);
            Guide tried{};
            tried.fit(edge[left_out], edge[bins - left_out], cells, c % 2 != 0);
            if (const int found = tried.crowding(edge, bins); found < least) {
                least = found;
                best = tried;
            }
        }
        return best;
    }

    /* Any cell for a NaN. */
    __device__ int cell(double x) const {
        const unsigned above = shift == 0 ? truncate_to_unsigned((x - origin) * scale)
                                          : max((key(x) >> shift) - first_key, 0);
        return int(min(above, unsigned(last_cell)));
    }

  private:
    double origin, scale;
    int shift, first_key; /* 0 to use `scale` */
    int last_cell;

    /* Its scale is nearly logarithmic. Adding zero gives the two zeros one key. */
    static __device__ int key(double x) {
        const int high = __double2hiint(x + 0.0);
        return high ^ (high >> 31 & INT32_MAX);
    }

    __device__ void fit(double lo, double hi, int cells, bool logarithmic) {
        last_cell = cells - 1;
        origin = lo;
        scale = last_cell / (hi - lo);
        if (!logarithmic && scale > 0 && scale <= DBL_MAX)
            return;
        for (shift = 1; (key(hi) >> shift) - (key(lo) >> shift) > last_cell;)
            shift++;
        first_key = key(lo) >> shift;
    }

    /* Grows with the steps that a search within a cell would take, for a sample of the edges. */
    __device__ int crowding(const double *edge, int bins) const {
        const int64_t k = 1 + int64_t(threadIdx.x) * divide_up(bins, blockDim.x);
        int found = 0;
#pragma unroll 1
        for (int64_t apart = 1; apart < bins; apart *= 4) {
            const int sharing =
                __syncthreads_count(k + apart < bins && cell(edge[k]) == cell(edge[k + apart]));
            if (sharing == 0)
                break;
            found += sharing;
        }
        return found;
    }
};

} // namespace cuatom

#endif
