/* What a source hands to a kernel. source.cuh says what the members mean. */
#ifndef CUATOM_KERNELS_SOURCE_BATCH_CUH
#define CUATOM_KERNELS_SOURCE_BATCH_CUH

#include "kernels/device/items.cuh"
#include "kernels/device/warp.cuh"

namespace cuatom {

template <class T>
struct SpacedBatch {
    T item[ITEMS];
    unsigned exists, unmasked, chosen, heads = 0;
    int64_t first;
    int step;

    __device__ int64_t place(int k) const { return first + k * step; }
};

struct SlabBits {
    uint64_t chosen; /* as gather_choices gives them */
    uint64_t heads;  /* a bit for each element of the thread's row */
    bool is_unfinished;
};

/* Gives this lane's items of `length` elements: bit j is for the element lane + j * WARP.
 * chosen_in(from) gives those of the strip that starts there. */
template <class Word, class ChosenIn>
__device__ Word gather_choices(int length, ChosenIn chosen_in) {
    Word word = 0;
#pragma unroll 1
    for (int from = 0; from < length; from += STRIP)
        word |= Word(chosen_in(from)) << from / WARP;
    return word;
}

} // namespace cuatom

#endif
