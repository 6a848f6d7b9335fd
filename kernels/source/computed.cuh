/* The source for any inputs, expressions among them. It runs one machine for each batch, which
 * yields the data, the selection and the companions together. */
#ifndef CUATOM_KERNELS_SOURCE_COMPUTED_CUH
#define CUATOM_KERNELS_SOURCE_COMPUTED_CUH

#include "kernels/device/slab.cuh"
#include "kernels/source/batch.cuh"
#include "kernels/source/interpreter.cuh"
#include "kernels/source/selection.cuh"

namespace cuatom {

/* T is the data's type, the wide type of their kind, or Bits. */
template <class T>
struct Computed {
    using Element = T;
    static constexpr const char *NAME = "computed";
    static constexpr int BATCH = ITEMS;
    static constexpr bool COMPUTES = true;

    Machine machine;

    cuatom_status prepare(Workspace &workspace, const Inputs &inputs) {
        return machine.assemble(workspace, inputs, std::is_same<T, double>::value);
    }

    int claim_shared(int used, int most, int threads) {
        return machine.claim_shared(used, most, threads);
    }

    void leave_out_values() {}

    struct Batch : SpacedBatch<T> {
        const Machine &machine;
        Slots::Local &local;

        __device__ Batch(const Machine &machine, Slots::Local &local)
            : machine(machine), local(local) {}

        template <class U>
        __device__ void companion(int c, U (&value)[ITEMS]) const {
            Value saved[ITEMS];
            Slots(machine, local).restore(machine.companion_slot[c], saved);
            each_item([&](int k) { value[k] = saved[k].as<U>(); });
        }
    };

    struct Row;
    struct InOrder;

    struct Reader {
        const Machine &machine;
        int64_t start; /* of the line, among the joined lines */

        template <class Take>
        __device__ __forceinline__ void evaluate(int64_t first, int step, int64_t left,
                                                 Take take) const {
            Slots::Local local;
            Batch batch(machine, local);
            batch.step = step;
            batch.exists = present(left, step);
            Interpreter<Machine> interpreter({machine, start + first, step, batch.exists}, local);
            int next = 0;
            interpreter.run(next);
            batch.first = interpreter.places.first_place() - start;
            each_item([&](int k) { batch.item[k] = element_of(interpreter.accumulator[k]); });
            batch.heads = interpreter.marked(HEADS) & batch.exists;
            choose_items(batch, machine.has_mask, interpreter.marked(MASK), machine.filter,
                         machine.type);
            if (machine.may_spoil) {
                unsigned used = machine.type ? interpreter.spoiled & batch.unmasked : 0;
#pragma unroll 1
                for (int slot = 0; slot < machine.companions; slot++)
                    used |= local.spoiled[slot] & batch.chosen;
                interpreter.report(used);
            }
            take(batch);
        }

        template <class Take>
        __device__ __forceinline__ void read_strip(int64_t first, int64_t end, Take take) const {
            evaluate(first + lane(), WARP, end - first - lane(), take);
        }

        template <class Take>
        __device__ __forceinline__ void read(int64_t first, int64_t end, Take take) const {
            read_strip(first, end, take);
        }

        __device__ Row row(int64_t /*first*/, int step) const {
            return {*this, step};
        }
        __device__ InOrder in_order(int64_t /*begin*/, int64_t end) const {
            return {*this, end};
        }

        __device__ __forceinline__ unsigned choices(int64_t first, int length, int64_t end) const {
            return gather_choices<unsigned>(int(min(int64_t(length), end - first)), [&](int from) {
                unsigned chosen = 0;
                read_strip(first + from, end, [&](const Batch &batch) { chosen = batch.chosen; });
                return chosen;
            });
        }

        __device__ __forceinline__ void values(int64_t first, int64_t end, unsigned wanted,
                                               T (&item)[ITEMS]) const {
            if (__any_sync(ALL_LANES, wanted != 0))
                read_strip(first, end, [&](const Batch &batch) {
                    each_item([&](int k) { item[k] = batch.item[k]; });
                });
        }

        template <class Slot>
        __device__ Slot *slab_start() const {
            return Slab<Slot>::start_like({});
        }

        template <class Slot>
        __device__ __forceinline__ SlabBits begin_slab(const Slab<Slot> &slab,
                                                       Ahead /*ahead*/) const {
            typename Slab<Slot>::Votes heads;
            const auto chosen =
                gather_choices<typename Slab<Slot>::LaneBits>(slab.count, [&](int from) {
                    unsigned in_strip = 0;
                    read_strip(slab.first + from, slab.first + slab.count, [&](const Batch &batch) {
                        each_item([&](int k) {
                            if (has(batch.exists, k))
                                slab.slot[from + k * WARP + lane()] =
                                    bit_cast<Word<T>>(batch.item[k]);
                        });
                        in_strip = batch.chosen;
                        if (machine.has_segments)
                            each_item([&](int k) { heads.add(from, k, has(batch.heads, k)); });
                    });
                    return in_strip;
                });
            slab.clear_rest();
            return {chosen, heads.of_row(slab), false};
        }

        template <class Slot>
        __device__ void end_slab(const Slab<Slot> & /*slab*/, Ahead /*ahead*/) const {
            __syncwarp();
        }

        __device__ bool finish(T & /*element*/) const {
            return true;
        }

      private:
        __device__ T element_of(Value value) const {
            if constexpr (std::is_same<T, Bits>::value)
                if (cuatom_type_size(machine.type) < 8)
                    return machine.type == CUATOM_F32 ? uint32_t(value.high())
                                                      : value.as<uint32_t>();
            return value.as<T>();
        }
    };

    struct Row {
        Reader line;
        int step;

        template <class Take>
        __device__ __forceinline__ void read(int64_t first, int64_t left, Take take) const {
            line.evaluate(first, step, left, take);
        }
    };

    struct InOrder {
        Reader line;
        int64_t end;

        template <class Take>
        __device__ __forceinline__ void read(int64_t first, Take take) const {
            line.evaluate(first, 1, end - first, take);
        }
    };

    __device__ Reader line(int64_t j) const {
        return {machine, j * machine.line_length};
    }
};

} // namespace cuatom

#endif
