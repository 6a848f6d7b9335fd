/* The source for a field that has `places`: another one's batches, which can tell where their items
 * stand in element order. It has only `read` and `row`. */
#ifndef CUATOM_KERNELS_SOURCE_REORDERED_CUH
#define CUATOM_KERNELS_SOURCE_REORDERED_CUH

#include "kernels/device/walk.cuh"
#include "kernels/host/workspace.cuh"
#include "kernels/plan/inputs.hpp"
#include "kernels/source/batch.cuh"

namespace cuatom {

/* position(place of the reading) gives the Walk::Position in element order. */
template <class T, class Position>
struct ReorderedBatch : SpacedBatch<T> {
    Position position;

    __device__ ReorderedBatch(const SpacedBatch<T> &batch, Position position)
        : SpacedBatch<T>(batch), position(position) {}

    /* A fold that took this for an element's place would locate wrongly. */
    int64_t place(int k) const = delete;

    /* The lowest place in element order that any of a set has. Places rise along a row. */
    __device__ int64_t earliest(unsigned set) const {
        int64_t lowest = CUATOM_NOWHERE;
#pragma unroll 1
        while (set) {
            const int k = __ffs(int(set)) - 1;
            const Walk::Position at = position(SpacedBatch<T>::place(k));
            lowest = min(lowest, at.offset);
            set &= ~(present(at.to_gap[0], this->step) << k);
        }
        return lowest;
    }
};

template <class Source>
struct Reordered : Source {
    using T = typename Source::Element;

    Walk places;

    cuatom_status prepare(Workspace &workspace, const Inputs &inputs) {
        places = Walk::of(*inputs.field.places);
        return Source::prepare(workspace, inputs);
    }

    /* Wraps the other source's reader of a line, or of a row. */
    template <class Inner>
    struct Reader {
        Inner inner;
        const Walk &places;

        template <class Take>
        __device__ __forceinline__ void read(int64_t first, int64_t bound, Take take) {
            inner.read(first, bound, [&](const SpacedBatch<T> &batch) {
                take(ReorderedBatch(batch, [&](int64_t read) { return places.position(read); }));
            });
        }

        __device__ auto row(int64_t first, int step) const {
            return Reader<typename Source::Row>{inner.row(first, step), places};
        }
    };

    __device__ Reader<typename Source::Reader> line(int64_t j) const {
        return {Source::line(j), places};
    }
};

} // namespace cuatom

#endif
