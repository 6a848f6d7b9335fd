/* Where an interpreter's items lie in the arrays that it reads. */
#ifndef CUATOM_KERNELS_SOURCE_PLACES_CUH
#define CUATOM_KERNELS_SOURCE_PLACES_CUH

#include "kernels/device/walk.cuh"
#include "kernels/source/registers.cuh"

namespace cuatom {

template <class Code>
class Places {
  public:
    const Code &code;
    unsigned exists;

    /* Item k is element first + k * step of the joined lines, if it `exists`. Arrays lie
     * `displacement` elements beyond where the code has them. */
    __device__ Places(const Code &code, int64_t first, int step, unsigned exists,
                      int64_t displacement = 0)
        : code(code), exists(exists), first(opaque(exists ? first : 0)), step(step),
          displacement(displacement) {}

    /* Spares the caller a copy of its own in registers. */
    __device__ int64_t first_place() const { return opaque(first); }

    /* Items that do not exist repeat one that does, so that loads need no conditions. */
    __device__ __forceinline__ void lay_out(const Instruction &layout, int &next) {
        const int behind = layout.flags & Instruction::BEHIND ? 1 : 0;
        const unsigned last = (ITEMS - 1) * step;
        base = displacement + (first - behind) * int64_t(layout.payload);
        each_item([&](int k) { offset[k] = int(k * (unsigned(step) * unsigned(layout.payload))); });
#pragma unroll 1
        for (const int end = next + 2 * int(layout.detail); next < end; next += 2) {
            const auto period = at<Divisor>(next);
            const auto jump = at<uint64_t>(next + 1);
            uint64_t rest = 0;
            base += int64_t(
                (period.divide(first + (behind ? period.value - 1 : 0), rest) - behind) * jump);
            const uint64_t to_gap = period.value - rest;
            if (to_gap > last)
                continue;
            if (period.value > last)
                each_item([&](int k) {
                    offset[k] = int(offset[k] +
                                    (unsigned(k * step) >= unsigned(to_gap) ? unsigned(jump) : 0));
                });
            else
                each_item([&](int k) {
                    offset[k] = int(offset[k] + period.divide_small(unsigned(rest) + k * step) *
                                                    unsigned(jump));
                });
        }
        /* The very first element counts as its own predecessor. */
        const bool starts = behind && first == 0;
        if (exists != ALL_ITEMS || starts) {
            const unsigned valid = starts ? exists & ~1U : exists;
            each_item([&](int k) {
                offset[k] = has(valid, k) ? offset[k] : starts ? int(-base) : 0;
            });
        }
    }

    __device__ __forceinline__ void lay_out_small(const Instruction &layout, int &next) {
        const auto place = unsigned(first), stride = unsigned(layout.payload);
        base = displacement + int64_t(int(place)) * int(stride);
        each_item([&](int k) { offset[k] = int(k * (step * stride)); });
#pragma unroll 1
        for (const int end = next + int(layout.detail); next < end; next++) {
            const auto gap = at<Walk::SmallGap>(next);
            const auto periods = [&](unsigned n) { return gap.period.quotient(n); };
            const unsigned completed = periods(place), rest = place - completed * gap.period.value;
            const unsigned to_gap = gap.period.value - rest, last = (ITEMS - 1) * step;
            base += int64_t(int(completed)) * gap.jump;
            if (to_gap > last)
                continue;
            if (gap.period.value > last)
                each_item([&](int k) {
                    if (k > 0 && unsigned(k * step) >= to_gap)
                        offset[k] = int(offset[k] + unsigned(gap.jump));
                });
            else
                each_item([&](int k) {
                    if (k > 0)
                        offset[k] = int(offset[k] + periods(rest + k * step) * gap.jump);
                });
        }
        if (exists != ALL_ITEMS)
            each_item([&](int k) { offset[k] = has(exists, k) ? offset[k] : 0; });
    }

    /* Frees its registers for an instruction that needs many. */
    __device__ void forget_layout() {
        base = 0;
        each_item([&](int k) { offset[k] = 0; });
    }

    /* The lanes spread over the strip. */
    __device__ void prefetch_strips(const Instruction &now, int &next) const {
        const int64_t within = (base + lane() * (ITEMS - 1)) * int(now.slot);
#pragma unroll 1
        for (const int end = next + int(now.detail); next < end; next++)
            if (first < int64_t(now.payload))
                prefetch(at<const char *>(next) + within);
    }

    template <class T>
    __device__ __forceinline__ void read(const Instruction &now, Value (&to)[ITEMS]) const {
        T *start = global<T>(reinterpret_cast<char *>(now.payload)) + base;
        forget_origin(start);
        each_item(
            [&](int k) { to[k].set(*global<T>(reinterpret_cast<char *>(start + offset[k]))); });
    }

    __device__ Value far_item(const Instruction &now, int next, int k) const {
        int64_t place = first + (has(exists, k) ? k * int64_t(step) : 0);
        const int head = next - int(now.detail);
        const auto layout = at<Instruction>(head);
        place = max(place - (layout.flags & Instruction::BEHIND ? 1 : 0), int64_t(0));
        uint64_t distance = displacement + place * layout.payload, rest = 0;
#pragma unroll 1
        for (int d = 0; d < int(layout.detail); d++)
            distance +=
                at<Divisor>(head + 1 + 2 * d).divide(place, rest) * at<uint64_t>(head + 2 + 2 * d);
        return Value::at(reinterpret_cast<const void *>(now.payload), now.type, int64_t(distance));
    }

  private:
    int64_t first;
    int step;
    int64_t displacement;

    /* In the current layout, item k is `base + offset[k]` elements into an array. */
    int64_t base = 0;
    int offset[ITEMS] = {};

    template <class Content>
    __device__ Content at(int word) const {
        return code.template at<Content>(word);
    }
};

} // namespace cuatom

#endif
