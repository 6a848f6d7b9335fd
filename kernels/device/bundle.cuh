/* Moves a tile of plan/bundles.hpp between memory and rows in shared memory. For that, threads take
 * the elements in memory's order; in between, each works on a row in element order. */
#ifndef CUATOM_KERNELS_DEVICE_BUNDLE_CUH
#define CUATOM_KERNELS_DEVICE_BUNDLE_CUH

#include "cuatom_device.cuh"
#include "kernels/device/walk.cuh"
#include "kernels/plan/bundles.hpp"

namespace cuatom {

template <class Slot>
class Bundle {
  public:
    static constexpr int ROW = bundle_row(sizeof(Slot)), BATCHES = ROW / ITEMS, UNROLL = 6;

    /* Tiles that share sectors are neighbours, and so run at the same time. */
    __device__ Bundle(const Bundles &plan, unsigned tile)
        : plan(plan), tile(tile), piece(tile / unsigned(plan.bundles)) {}

    /* One of the threads that share a line's piece. */
    struct Seat {
        int64_t line;
        int64_t first; /* of the piece, among the joined lines */
        int count;     /* of its elements */
        int member;    /* from 0 to the line's rows */
        Slot *slot;    /* the piece's first */
        uint64_t *marks;

        __device__ Slot *row() const { return slot + member * (ROW + 1); }
        __device__ int left() const { return count - member * ROW; }
    };

    /* With so many lines side by side; 1 gives a thread its own row. */
    __device__ Seat seat(unsigned side = 1) const {
        /* Working it out again is cheaper than keeping it in registers. */
        const unsigned thread = opaque(threadIdx.x);
        const unsigned bundle = tile - piece * unsigned(plan.bundles);
        const unsigned rows = plan.rows, beside = is_spare() ? 1 : side;
        const unsigned turn = divide(thread, beside), group = divide(turn, rows);
        const unsigned own = group * beside + (thread - turn * beside);
        const int64_t line = int64_t(bundle) * plan.width + own;
        const int64_t begin = int64_t(piece) * (rows * ROW);
        const bool exists = line < plan.lines && !is_spare();
        return {line,
                line * plan.length + begin,
                exists ? int(min(plan.length - begin, int64_t(rows) * ROW)) : 0,
                int(turn - group * rows),
                dynamic_shared<Slot>(blockDim.x * sizeof(uint64_t)) +
                    own * (rows * (ROW + 1) + plan.gap),
                dynamic_shared<uint64_t>() + own * rows};
    }

    /* The number of this tile along its chains. */
    __device__ unsigned step() const { return plan.is_one_chain ? tile : piece; }

    /* A bit for each element of the thread's own row. */
    static __device__ uint64_t own_marks() {
        return dynamic_shared<uint64_t>()[threadIdx.x] & ((uint64_t(1) << ROW) - 1);
    }

    /* For a whole block. Fills every row, with what keep(batch, k) makes of each item, whether it
     * exists or not, and with the set that mark(batch) gives. */
    template <class Source, class Keep, class Mark>
    __device__ __forceinline__ void load(const Source &source, int side, Keep keep,
                                         Mark mark) const {
        const Seat at = seat(side);
#pragma unroll 1
        for (int round = 0; round < BATCHES; round++) {
            const unsigned number =
                is_spare() ? at.member * BATCHES + round : at.member + round * plan.rows;
            const int64_t first = at.first + number * ITEMS;
            auto way = source.line(0).in_order(first, at.first + at.count);
            way.read(first, [&](const auto &batch) {
                const unsigned row = number / BATCHES;
                each_item([&](int k) { at.slot[number * ITEMS + row + k] = keep(batch, k); });
                reinterpret_cast<uint8_t *>(at.marks + row)[number - row * BATCHES] =
                    uint8_t(mark(batch));
            });
        }
        __syncthreads();
    }

    /* For a whole block. */
    __device__ void store(const Array &to, int side) const {
        __syncthreads();
        const Seat at = seat(side);
#pragma unroll 1
        for (int first = at.member; first < at.count; first += ITEMS * plan.rows) {
            const unsigned exists = present(at.count - first, plan.rows);
            for_chosen<Slot>(to.walk.spaced(to.data, at.first + first, plan.rows, exists), exists,
                             [&](int k, Slot *element) {
                                 const unsigned i = first + k * plan.rows;
                                 *element = at.slot[i + i / ROW];
                             });
        }
    }

  private:
    const Bundles &plan;
    unsigned tile, piece;

    /* For numbers up to a block's threads, where the half leaves room for any error. */
    static __device__ unsigned divide(unsigned n, unsigned by) {
        return by == 1 ? n : unsigned(__fdividef(float(n) + 0.5F, float(by)));
    }

    /* Such a thread only fills up the last warp. */
    __device__ bool is_spare() const {
        return threadIdx.x >= unsigned(plan.width * plan.rows);
    }
};

} // namespace cuatom

#endif
