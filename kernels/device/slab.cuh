/* Moves a warp's part of a scan between memory and rows in shared memory. */
#ifndef CUATOM_KERNELS_DEVICE_SLAB_CUH
#define CUATOM_KERNELS_DEVICE_SLAB_CUH

#include <cuda_pipeline_primitives.h>

#include "cuatom_device.cuh"
#include "kernels/device/walk.cuh"

namespace cuatom {

/* How many elements on a later tile will read, and where the input ends. */
struct Ahead {
    int64_t distance, end;
};

/* A warp's part of a tile. */
template <class Slot>
struct Slab {
    static constexpr int ROW = slab_row(sizeof(Slot));
    static constexpr int UNROLL = sizeof(Slot) == 8 ? 9 : 11;
    static constexpr int SIZE = WARP * ROW;
    static constexpr int BYTES = SIZE * sizeof(Slot);
    using LaneBits = std::conditional_t<ROW <= 32, unsigned, uint64_t>; /* one for each element */

    Slot *slot;
    int64_t first;
    int count; /* of the elements that exist */

    /* Where a block's slabs start, so that they lie in cache lines as `model` does. */
    static __device__ Slot *start_like(const Array &model) {
        Slot *const start = dynamic_shared<Slot>();
        const unsigned shift = (holds_slots(model) ? past_line(model.data) : 0) - past_line(start);
        return start + shift % (CACHE_LINE / sizeof(Slot));
    }

    __device__ Slot *row() const { return slot + lane() * ROW; }

    __device__ unsigned exists(int from) const { return present(count - from - lane(), WARP); }

    /* Calls visit(address in the array, slot) for each of this lane's share of the elements. */
    template <class Held, class Visit>
    __device__ void pair_with(const Array &array, Visit visit) const {
#pragma unroll 1
        for (int from = 0; from < count; from += STRIP) {
            const unsigned wanted = exists(from);
            for_chosen<Held>(array.strip(first + from, wanted), wanted, [&](int k, Held *element) {
                visit(element, slot + from + k * WARP + lane());
            });
        }
    }

    /* The same for 16 bytes at a time, if the array lies as the slab does. */
    template <class Visit>
    __device__ bool pair_vectors_with(const Array &array, Visit visit) const {
        Slot *const element = global<Slot>(array.data) + first;
        if (!holds_slots(array) || past_line(element) % VECTOR != past_line(slot) % VECTOR)
            return false;
        /* The warp's accesses start on cache lines. */
        const int own = lane() * VECTOR - past_line(element);
#pragma unroll
        for (int from = 0; from < SIZE + CACHE_LINE / sizeof(Slot); from += WARP * VECTOR)
            if (const int i = own + from; (from > 0 || i >= 0) && i + VECTOR <= count)
                visit(reinterpret_cast<uint4 *>(element + i), reinterpret_cast<uint4 *>(slot + i));
        const int head = min(count, own & (VECTOR - 1)), tail = (count - head) % VECTOR;
        if (const int i = lane() < head ? lane() : count - 1 - (lane() - head);
            lane() < head + tail)
            visit(element + i, slot + i);
        return true;
    }

    template <class In>
    __device__ void start_loading(const Array &x) const {
        const auto load = [](auto *from, void *to) {
            __pipeline_memcpy_async(to, from, sizeof *from);
        };
        if (!pair_vectors_with(x, load))
            pair_with<In>(x, load);
        __pipeline_commit();
        clear_rest();
    }

    __device__ void clear_rest() const {
        for (int i = count + lane(); i < SIZE; i += WARP)
            slot[i] = 0;
    }

    __device__ void write(const Array &out) const {
        if (!pair_vectors_with(out, [](auto *to, const auto *from) { __stcs(to, *from); }))
            pair_with<Slot>(out, [](Slot *to, const Slot *from) { *to = *from; });
    }

    /* Turns a bit for each of the strips' items into a bit for each element of this lane's row. */
    class Votes {
      public:
        /* For a whole warp. */
        __device__ void add(int from, int k, bool vote) {
            const unsigned bits = __ballot_sync(ALL_LANES, vote);
            word[0] = from / WARP + k == lane() ? bits : word[0];
            if (ROW > WARP)
                word[1] = from / WARP + k == lane() + WARP ? bits : word[1];
        }

        __device__ uint64_t of_row(const Slab &slab) const {
            const int j = lane() * ROW / WARP, shift = lane() * ROW % WARP;
            const unsigned a = word_at(j), b = word_at(j + 1), c = word_at(j + 2);
            return (uint64_t(__funnelshift_r(b, c, shift)) << 32 | __funnelshift_r(a, b, shift)) &
                   slab.row_exists();
        }

      private:
        unsigned word[2] = {0, 0}; /* lane j keeps the slab's words j and j + 32 */

        __device__ unsigned word_at(int j) const {
            const unsigned low = from_lane(word[0], j), high = from_lane(word[1], j);
            return j < WARP ? low : high;
        }
    };

    /* The elements of this lane's row whose flag differs from the one before. */
    __device__ uint64_t changes_in(const Array &flags, int before) const {
        Votes votes;
#pragma unroll 1
        for (int from = 0; from < count; from += STRIP) {
            int flag[ITEMS];
            load_flags(flags, flags.strip(first + from, exists(from)), flag);
            each_item([&](int k) {
                const int rotated = from_lane(flag[k], lane() - 1);
                votes.add(from, k, flag[k] != (lane() == 0 ? before : rotated));
                before = rotated;
            });
        }
        return votes.of_row(*this);
    }

    __device__ uint64_t row_exists() const {
        return (uint64_t(1) << min(max(count - lane() * ROW, 0), ROW)) - 1;
    }

    /* Asks the L2 cache for the slab that a later tile will load. */
    __device__ void prefetch_like(const Array &array, Ahead ahead) const {
        const int element = cuatom_type_size(array.type);
        const int64_t later = first + ahead.distance;
        if (!array.type || llabs(array.walk.stride) != element || later + SIZE > ahead.end)
            return;
        const int per_line = element == 1   ? CACHE_LINE
                             : element == 4 ? CACHE_LINE / 4
                                            : CACHE_LINE / 8;
        for (int i = lane() * per_line; i < SIZE; i += WARP * per_line)
            prefetch(array.data + array.walk.offset(later + i));
    }

  private:
    static constexpr int VECTOR = sizeof(uint4) / sizeof(Slot);

    static __device__ bool holds_slots(const Array &array) {
        return array.is_dense() && array.walk.stride == sizeof(Slot);
    }

    static __device__ int past_line(const void *address) {
        return int(reinterpret_cast<uintptr_t>(address) % CACHE_LINE / sizeof(Slot));
    }
};

} // namespace cuatom

#endif
