/* The source for Inputs::are_stored: arrays in any layout, with their selection. */
#ifndef CUATOM_KERNELS_SOURCE_STORED_CUH
#define CUATOM_KERNELS_SOURCE_STORED_CUH

#include <array>

#include "kernels/device/slab.cuh"
#include "kernels/host/workspace.cuh"
#include "kernels/plan/inputs.hpp"
#include "kernels/source/batch.cuh"
#include "kernels/source/selection.cuh"

namespace cuatom {

/* What a kernel needs of it. The rest costs neither arguments nor registers. */
enum Needs : unsigned {
    LINES = 1,
    SEGMENTS = 2,
    NO_SELECTION = 4,
    MAY_LACK_X = 8,
    COMPANION = 16 /* times any */
};

/* With a `Narrower` type, one kernel serves arrays of either. */
template <class T, unsigned needs = 0, class Narrower = T>
struct Stored {
    using Element = T;
    static constexpr const char *NAME = "stored";
    static constexpr int BATCH = full_batch(sizeof(T));
    static constexpr bool COMPUTES = false;

    Array x, mask;
    cuatom_filter filter;
    /* If the mask lies as x does, its offsets are those of x shifted right by this; else -1. */
    int mask_shift;
    int64_t x_step, mask_step; /* between a thread's items along a row */
    std::array<Array, needs / COMPANION> companions;
    std::array<Array, (needs & SEGMENTS) ? 1 : 0> segments;
    std::array<Walk, (needs & LINES) ? ((needs & SEGMENTS) ? 3 : 2) : 0> across;

    cuatom_status prepare(Workspace & /*workspace*/, const Inputs &inputs) {
        const cuatom_operand *const lined[] = {&inputs.field.x, &inputs.field.mask,
                                               inputs.segments};
        x = Array::of(inputs.field.x, inputs.joined);
        mask = Array::of(inputs.field.mask, inputs.joined);
        filter = inputs.field.filter;
        mask_shift = shift_to_mask();
        x_step = x.walk.distance_to(inputs.step);
        mask_step = mask.walk.distance_to(inputs.step);
        for (size_t c = 0; c != companions.size(); c++)
            companions[c] = Array::of(*inputs.companion[c], inputs.joined);
        for (Array &each : segments)
            each = Array::of(*inputs.segments, inputs.joined);
        for (size_t i = 0; i != across.size(); i++)
            across[i] = Walk::of(lined[i]->across);
        return CUATOM_SUCCESS;
    }

    int claim_shared(int used, int /*most*/, int /*threads*/) { return used; }

    void leave_out_values() { x.type = filter.bounded ? x.type : 0; }

    /* Fetching and selecting are apart, so that several batches can be in flight. */
    struct Batch : SpacedBatch<T> {
        const Stored *source;

        /* `locate(array, is_mask)` finds this thread's items in x or in the mask. */
        template <class Locate>
        __device__ void fetch(const Stored &from, int64_t first, int step, int64_t left,
                              Locate locate) {
            source = &from;
            this->first = first;
            this->step = step;
            this->unmasked = this->exists = present(left, step);
            if (!(needs & MAY_LACK_X) || from.x.type)
                from.load_x(locate(from.x, false), this->item);
            else
                each_item([&](int k) { this->item[k] = T(); });
            if (SELECTS && from.mask.type)
                this->unmasked &= from.passes_mask(locate(from.mask, true));
        }

        __device__ Batch &select() {
            this->chosen = this->unmasked;
            if constexpr (SELECTS)
                this->chosen &= apply_filter(source->filter, source->own_type(), this->item);
            return *this;
        }

        template <class U>
        __device__ void companion(int c, U (&value)[ITEMS]) const {
            const Array &array = source->companions[c];
            load<Narrow<U>, U>(array.strip(this->first - lane(), this->exists), value,
                               array.type == type_of(U()));
        }
    };

    struct Row;
    struct InOrder;

    struct Reader {
        const Stored &source;
        char *x, *mask, *segments;

        template <class Take>
        __device__ void read(int64_t first, int64_t end, Take take) const {
            Batch batch[STRIPS];
            each_item<STRIPS>([&](int s) { fetch_strip(batch[s], first + s * STRIP, end); });
            each_item<STRIPS>([&](int s) { take(batch[s].select()); });
        }

        template <class Take>
        __device__ void read_strip(int64_t first, int64_t end, Take take) const {
            Batch batch;
            fetch_strip(batch, first, end);
            take(batch.select());
        }

        __device__ Row row(int64_t first, int step) const {
            return {source, x + source.x.walk.offset(first), mask + source.mask.walk.offset(first),
                    step};
        }

        __device__ InOrder in_order(int64_t begin, int64_t end) const {
            int previous = 0;
            if constexpr ((needs & SEGMENTS) != 0)
                if (source.segments[0].type && begin < end)
                    previous = label_before(begin);
            return {*this, end, previous};
        }

        __device__ unsigned choices(int64_t first, int length, int64_t end) const {
            if (source.mask.type == CUATOM_I8 && source.mask.takes_vectors() &&
                !source.filter.bounded && first + length <= end)
                return transpose_bits(
                    lane() * WARP >= length
                        ? 0
                        : cuatom_passes_mask(&source.filter,
                                             bits_of_bytes(mask + first + lane() * WARP)));
            return gather_choices<unsigned>(int(min(int64_t(length), end - first)), [&](int from) {
                const unsigned exists = present(end - first - from - lane(), WARP);
                unsigned chosen = exists;
                if (source.mask.type)
                    chosen &= source.passes_mask(source.mask.strip(first + from, exists));
                if (source.filter.bounded) {
                    T item[ITEMS];
                    source.load_x(source.x.strip(first + from, exists), item);
                    chosen &= apply_filter(source.filter, source.own_type(), item);
                }
                return chosen;
            });
        }

        __device__ void values(int64_t first, int64_t end, unsigned wanted,
                               T (&item)[ITEMS]) const {
            for_chosen<const T>(source.x.strip(first, present(end - first - lane(), WARP)), wanted,
                                [&](int k, const T *element) { item[k] = *element; });
            if (source.filter.absolute)
                each_item([&](int k) { item[k] = magnitude(item[k]); });
        }

        template <class Slot>
        __device__ Slot *slab_start() const {
            return Slab<Slot>::start_like(source.x);
        }

        template <class Slot>
        __device__ SlabBits begin_slab(const Slab<Slot> &slab, Ahead ahead) const {
            slab.template start_loading<T>(source.x);
            SlabBits bits{};
            if constexpr (SELECTS) {
                const Array &labels = source.segments[0];
                slab.prefetch_like(source.mask, ahead);
                slab.prefetch_like(labels, ahead);
                bits.is_unfinished = source.filter.absolute || source.filter.bounded;
                bits.chosen = (uint64_t(1) << (max(slab.count - lane(), 0) + WARP - 1) / WARP) - 1;
                if (source.mask.type)
                    bits.chosen &= gather_choices<uint64_t>(slab.count, [&](int from) {
                        return ALL_ITEMS & source.passes_mask(source.mask.strip(slab.first + from,
                                                                                slab.exists(from)));
                    });
                if (labels.type && slab.count > 0)
                    bits.heads = slab.changes_in(labels, label_before(slab.first));
            }
            return bits;
        }

        template <class Slot>
        __device__ void end_slab(const Slab<Slot> &slab, Ahead ahead) const {
            __pipeline_wait_prior(0);
            __syncwarp();
            slab.prefetch_like(source.x, ahead);
        }

        __device__ bool finish(T &element) const {
            element = source.filter.absolute ? magnitude(element) : element;
            return !source.filter.bounded || passes_bounds(source.filter, element);
        }

      private:
        __device__ void fetch_strip(Batch &batch, int64_t first, int64_t end) const {
            Walk::Position at = source.x.walk.position(first);
            batch.fetch(source, first + lane(), WARP, end - first - lane(),
                        [&](const Array &array, bool is_mask) {
                            if (is_mask && source.mask_shift >= 0)
                                at.offset >>= source.mask_shift;
                            else if (is_mask)
                                at = array.walk.position(first);
                            return array.walk.strip(is_mask ? mask : x, first, at, batch.exists);
                        });
        }

        /* The first element counts as its own predecessor. */
        __device__ int label_before(int64_t i) const {
            const Array &labels = source.segments[0];
            const char *at = segments + labels.walk.offset(i > 0 ? i - 1 : 0);
            return labels.type == CUATOM_I8 ? *reinterpret_cast<const int8_t *>(at)
                                            : *reinterpret_cast<const int *>(at);
        }
    };

    struct Row {
        const Stored &source;
        char *x, *mask;
        int step;

        template <class Take>
        __device__ void read(int64_t first, int64_t left, Take take) {
            const int64_t x_step = source.x_step, mask_step = source.mask_step;
            Batch batch[STRIPS];
            each_item<STRIPS>([&](int s) {
                batch[s].fetch(source, first, step, left, [&](const Array &, bool is_mask) {
                    return evenly_spaced(is_mask ? mask : x, is_mask ? mask_step : x_step,
                                         batch[s].exists);
                });
                x += ITEMS * x_step;
                mask += ITEMS * mask_step;
                first += ITEMS * step;
                left -= ITEMS * step;
            });
            each_item<STRIPS>([&](int s) { take(batch[s].select()); });
        }
    };

    struct InOrder {
        Reader line;
        int64_t end;
        int previous;

        template <class Take>
        __device__ void read(int64_t first, Take take) {
            Batch batch;
            batch.fetch(line.source, first, 1, end - first, [&](const Array &array, bool is_mask) {
                return array.walk.spaced(is_mask ? line.mask : line.x, first, 1, batch.exists);
            });
            if constexpr ((needs & SEGMENTS) != 0)
                find_heads(batch, first);
            take(batch.select());
        }

        __device__ void find_heads(Batch &batch, int64_t first) {
            if (const Array &labels = line.source.segments[0]; labels.type) {
                int label[ITEMS];
                load_flags(labels, labels.walk.spaced(line.segments, first, 1, batch.exists),
                           label);
                each_item([&](int k) {
                    batch.heads |= unsigned(label[k] != previous) << k;
                    previous = label[k];
                });
                batch.heads &= batch.exists;
            }
        }
    };

    __device__ Reader line(int64_t j) const {
        const auto start = [&](const Array &array, int i) {
            if constexpr ((needs & LINES) != 0)
                return array.data + across[i].offset(j);
            else
                return array.data;
        };
        if constexpr ((needs & SEGMENTS) != 0)
            return {*this, start(x, 0), start(mask, 1), start(segments[0], 2)};
        else
            return {*this, start(x, 0), start(mask, 1), nullptr};
    }

  private:
    static constexpr int STRIPS = BATCH / ITEMS;
    static constexpr bool SELECTS = !(needs & NO_SELECTION);

    int shift_to_mask() const {
        const int ratio = std::max(1, cuatom_type_size(x.type) / cuatom_type_size(mask.type));
        bool alike = x.walk.gaps == mask.walk.gaps && x.walk.stride == ratio * mask.walk.stride;
        for (int d = 0; alike && d < x.walk.gaps; d++)
            alike = x.walk.gap[d].period.value == mask.walk.gap[d].period.value &&
                    x.walk.gap[d].jump == ratio * mask.walk.gap[d].jump;
        return alike ? __builtin_ctz(ratio) : -1;
    }

    __device__ int own_type() const {
        if constexpr (!std::is_same<T, Narrower>::value)
            return x.type;
        else
            return type_of(T());
    }

    template <class Locate>
    __device__ void load_x(Locate locate, T (&item)[ITEMS]) const {
        load<Narrower, T>(locate, item, cuatom_type_size(x.type) == sizeof(T));
    }

    template <class Locate>
    __device__ unsigned passes_mask(Locate locate) const {
        int flag[ITEMS];
        load_flags(mask, locate, flag);
        return cuatom_passes_mask(&filter, where(flag, [](int each) { return each != 0; }));
    }

    /* The commonest mask: 32 bytes make a lane's word without any voting. */
    static __device__ unsigned bits_of_bytes(const char *bytes) {
        const auto *vector = reinterpret_cast<const uint4 *>(bytes);
        const uint4 low = __ldg(vector), high = __ldg(vector + 1);
        const unsigned word[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        unsigned bits = 0;
        /* The product gathers each byte's lowest bit. */
        each_item<8>(
            [&](int w) { bits |= (__vsetne4(word[w], 0) * 0x01020408U >> 24) << (4 * w); });
        return bits;
    }
};

} // namespace cuatom

#endif
