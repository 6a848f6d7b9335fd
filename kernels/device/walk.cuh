/* From places in element order to addresses. */
#ifndef CUATOM_KERNELS_DEVICE_WALK_CUH
#define CUATOM_KERNELS_DEVICE_WALK_CUH

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "kernels/device/divisor.cuh"
#include "kernels/device/items.cuh"
#include "kernels/device/warp.cuh"
#include "kernels/plan/layout.hpp"

namespace cuatom {

/* Spares each access the test of a generic address. */
template <class T>
__device__ T *global(char *address) {
    __builtin_assume(__isGlobal(address));
    return reinterpret_cast<T *>(address);
}

/* The ways to say where a thread's items are. `each` calls visit(k, pointer). */

struct Packed {
    char *first; /* the rest follow a warp apart */

    template <class Held, class Visit>
    __device__ void each(Visit visit) const {
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            visit(k, global<Held>(first) + k * WARP);
    }
};

struct Listed {
    char *at[ITEMS];

    /* Items that do not exist repeat the first, so that loads need no conditions. */
    template <class Address>
    __device__ Listed(Address address, unsigned exists) : at() {
        one_by_one(at, [&](int k, char *) { return address(has(exists, k) ? k : 0); });
    }

    template <class Held, class Visit>
    __device__ void each(Visit visit) const {
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            visit(k, global<Held>(at[k]));
    }
};

/* At distances that fit 32 bits, which take half the registers and instructions. */
struct Near {
    char *first;
    int distance[ITEMS];

    template <class Held, class Visit>
    __device__ void each(Visit visit) const {
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            visit(k, global<Held>(first + distance[k]));
    }
};

/* Finds each address as it is needed, which takes fewer registers than a list. */
struct Stepped {
    char *first;
    int64_t step;
    unsigned exists;

    template <class Held, class Visit>
    __device__ void each(Visit visit) const {
        char *at = first;
#pragma unroll
        for (int k = 0; k < ITEMS; k++, at += step) {
            forget_origin(at);
            if (has(exists, k))
                visit(k, global<Held>(at));
        }
    }
};

__device__ inline auto evenly_spaced(char *first, int64_t step, unsigned exists) {
    return [=](auto use) { use(Stepped{first, step, exists}); };
}

/* Element i is i strides on, plus a jump for each row, plane and so on that it
 * has completed. The terms may wrap; their sum does not. */
struct Walk {
    static constexpr int USUAL_GAPS = 3;

    int gaps;
    int8_t
        near_gaps; /* the first ones, whose jumps leave a strip Near; -1 if the stride does not */
    bool is_small; /* no more gaps than usual, and every number fits 31 bits */
    bool unit_stride;
    int64_t stride;

    struct SmallGap {
        SmallDivisor period;
        int jump;
    } small_gap[USUAL_GAPS];

    struct Gap {
        Divisor period;
        uint64_t jump;

        SmallGap small() const { return {SmallDivisor::of(period.value), int(jump)}; }
    } gap[CUATOM_MAX_RANK - 1];

    static Walk of(const cuatom_walk &from, int type = 0) {
        Walk walk{};
        walk.gaps = std::max(from.rank - 1, 0);
        walk.stride = from.stride[0];
        walk.unit_stride = walk.stride == cuatom_type_size(type);
        int64_t period = 1, largest = std::abs(walk.stride);
        double reach = STRIP * std::abs(double(walk.stride)), span = 0;
        for (int d = 0; d < from.rank; d++)
            span += double(from.extent[d]) * std::abs(double(from.stride[d]));
        walk.near_gaps = std::min(reach, span) < INT32_MAX ? 0 : -1;
        for (int d = 0; d < walk.gaps; d++) {
            period *= from.extent[d];
            const int64_t jump = from.stride[d + 1] - from.extent[d] * from.stride[d];
            walk.gap[d] = {Divisor::of(period), uint64_t(jump)};
            largest = std::max(largest, std::abs(jump));
            reach += (STRIP / std::max(double(period), 1.0) + 1) * std::abs(double(jump));
            if (std::min(reach, span) < INT32_MAX && d < USUAL_GAPS)
                walk.near_gaps++;
        }
        walk.is_small = period > 1 && walk.gaps <= USUAL_GAPS && largest <= INT32_MAX &&
                        period * from.extent[walk.gaps] <= INT32_MAX;
        for (int d = 0; walk.is_small && d < USUAL_GAPS; d++)
            walk.small_gap[d] =
                d < walk.gaps ? walk.gap[d].small() : SmallGap{{UINT32_MAX, 0, 0}, 0};
        return walk;
    }

    /* As `offset`, on the host. */
    int64_t distance_to(int64_t i) const {
        uint64_t bytes = uint64_t(i) * stride;
        for (int d = 0; d < gaps && uint64_t(i) >= gap[d].period.value && gap[d].period.value; d++)
            bytes += i / gap[d].period.value * gap[d].jump;
        return int64_t(bytes);
    }

    struct Position {
        int64_t offset;
        /* The elements before the next row starts, the next plane, and so on; or fewer. */
        unsigned to_gap[USUAL_GAPS] = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
    };

    __device__ Position position(int64_t i) const {
        if (is_small) {
            Position at{int64_t(int(i)) * int(stride)};
#pragma unroll
            for (int d = 0; d < USUAL_GAPS; d++) {
                const unsigned periods = small_gap[d].period.quotient(unsigned(i));
                at.offset += int64_t(int(periods)) * small_gap[d].jump;
                at.to_gap[d] = (periods + 1) * small_gap[d].period.value - unsigned(i);
            }
            return at;
        }
        Position at{int64_t(uint64_t(i) * stride)};
#pragma unroll 1
        for (int d = gaps - 1; d >= 0; d--) {
            uint64_t rest = 0;
            at.offset = int64_t(at.offset + gap[d].period.divide_large(i, rest) * gap[d].jump);
            at.to_gap[2] = at.to_gap[1];
            at.to_gap[1] = at.to_gap[0];
            at.to_gap[0] = unsigned(min(gap[d].period.value - rest, uint64_t(UINT32_MAX)));
        }
        return at;
    }

    __device__ int64_t offset(int64_t i) const {
        return position(i).offset;
    }

    /* These give a function that calls use(one of the ways above), unless no item exists. */

    /* The elements first + k * step, for one thread. */
    __device__ auto spaced(char *data, int64_t first, int64_t step, unsigned exists) const {
        return [=](auto use) {
            if (!exists)
                return;
            const Position start = position(first);
            if (start.to_gap[0] > uint64_t((__popc(exists) - 1) * step))
                return use(Stepped{data + start.offset, step * stride, exists});
            use(Listed([&](int k) { return data + offset(first + k * step); }, exists));
        };
    }

    /* The elements first + lane + k * WARP. */
    __device__ auto strip(char *data, int64_t first, Position at, unsigned exists) const {
        return [=](auto use) {
            char *const start = data + at.offset;
            if (unit_stride && at.to_gap[0] >= STRIP && exists == ALL_ITEMS)
                return use(Packed{start + lane() * int(stride)});
            if (!exists)
                return;
            if (Near near{start, {}}; find_near(near, at, exists))
                return use(near);
            use(Listed([&](int k) { return data + offset(first + lane() + k * WARP); }, exists));
        };
    }

  private:
    /* False if the strip is not Near. Items that do not exist repeat the strip's first. */
    __device__ bool find_near(Near &near, Position at, unsigned exists) const {
        const unsigned step = opaque(unsigned(stride));
        each_item([&](int k) { near.distance[k] = int((lane() + k * WARP) * step); });
        if (near_gaps > 0 && at.to_gap[1] >= STRIP && gap[0].period.value >= STRIP) {
            const int before_gap = int(min(at.to_gap[0], STRIP)) - lane();
            each_item([&](int k) {
                if (k * WARP >= before_gap)
                    near.distance[k] = int(near.distance[k] + unsigned(gap[0].jump));
            });
            at.to_gap[0] = STRIP;
        }
#pragma unroll 1
        for (int d = 0; d < gaps && at.to_gap[0] < STRIP; d++) {
            if (d >= near_gaps)
                return false;
            jump(near, gap[d], at.to_gap[0]);
            at.to_gap[0] = at.to_gap[1];
            at.to_gap[1] = at.to_gap[2];
        }
        if (exists != ALL_ITEMS)
            each_item([&](int k) { near.distance[k] = has(exists, k) ? near.distance[k] : 0; });
        return near_gaps >= 0;
    }

    /* Within a strip a longer period acts as one of STRIP, so 20 bits of its inverse are exact. */
    static __device__ void jump(Near &near, const Gap &gap, unsigned to_gap) {
        const bool is_long = gap.period.value >= STRIP;
        const unsigned period = is_long ? STRIP : unsigned(gap.period.value);
        const unsigned inverse =
            is_long ? (1U << 20) / STRIP : unsigned(gap.period.inverse >> 44) + 1;
        const unsigned scaled = (lane() + period - to_gap) * inverse;
        each_item([&](int k) {
            near.distance[k] =
                int(near.distance[k] + ((scaled + k * WARP * inverse) >> 20) * unsigned(gap.jump));
        });
    }
};

/* A stored operand as one line: its first, or all of them if `joined`. */
struct Array {
    char *data;
    int type; /* 0 when absent */
    Walk walk;

    static Array of(const cuatom_operand &operand, bool joined = false) {
        return {operand.data, operand.type,
                Walk::of(joined ? joined_walk(operand) : operand.along, operand.type)};
    }

    __device__ auto strip(int64_t first, unsigned exists) const {
        return walk.strip(data, first, walk.position(first), exists);
    }

    __host__ __device__ bool is_dense() const { return walk.unit_stride && walk.gaps == 0; }

    __host__ __device__ bool takes_vectors() const {
        return is_dense() && reinterpret_cast<uintptr_t>(data) % sizeof(uint4) == 0;
    }
};

template <class Held, class Addresses, class T>
__device__ void load_from(const Addresses &addresses, T (&item)[ITEMS]) {
    /* NOLINTNEXTLINE(bugprone-signed-char-misuse): bytes are numbers here */
    addresses.template each<const Held>([&](int k, const Held *from) { item[k] = T(*from); });
}

/* `locate` is from Walk::strip or Walk::spaced. The array holds Wider elements if `wide`. */
template <class Held, class Wider = Held, class Locate, class T>
__device__ void load(Locate locate, T (&item)[ITEMS], bool wide = false) {
#pragma unroll
    for (T &each : item)
        each = T();
    locate([&](const auto &addresses) {
        /* Two equal branches would be merged by moves, which wait for the loads. */
        if (!std::is_same<Held, Wider>::value && wide)
            load_from<Wider>(addresses, item);
        else
            load_from<Held>(addresses, item);
    });
}

template <class Held, class Locate, class Visit>
__device__ void for_chosen(Locate locate, unsigned chosen, Visit visit) {
    locate([&](const auto &addresses) {
        addresses.template each<Held>([&](int k, Held *element) {
            if (has(chosen, k))
                visit(k, element);
        });
    });
}

/* For masks and segments. */
template <class Locate>
__device__ void load_flags(const Array &array, Locate locate, int (&flag)[ITEMS]) {
    load<int8_t, int32_t>(locate, flag, array.type == CUATOM_I32);
}

template <class T>
__device__ void store(char *at, T value) {
    *global<T>(at) = value;
}

/* The low bytes of `bits`, as an element of `type`. */
__device__ inline void store_bits(char *at, uint64_t bits, int type) {
    if (cuatom_type_size(type) == 8)
        store(at, bits);
    else if (cuatom_type_size(type) == 4)
        store(at, uint32_t(bits));
    else
        store(at, uint8_t(bits));
}

} // namespace cuatom

#endif
