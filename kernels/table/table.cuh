/* A block's private copy of a table of cells, for histograms and scatters.
 *
 * A table that fits is kept whole in shared memory. A larger one is updated in
 * global memory through a small cache, which the busiest cells claim first, so
 * that samples which pile up do not queue on one address. Counts in between are
 * packed into fields of a few bits, and only their carries go further. */
#ifndef CUATOM_KERNELS_TABLE_TABLE_CUH
#define CUATOM_KERNELS_TABLE_TABLE_CUH

#include "kernels/device/add.cuh"
#include "kernels/plan/table.hpp"
#include "kernels/source/source.cuh"
#include "kernels/table/crowds.cuh"

namespace cuatom {

template <class Source>
constexpr int THREADS_FOR = with_registers(TABLE_THREADS, Source::COMPUTES);

inline Grid grid_for(const TablePlan &plan, int threads, int shared) {
    Grid grid{plan.blocks, threads, shared};
    grid.blocks.y = plan.rows;
    return grid;
}

/* An operator has a Local type for shared memory, with none() and join(), a CellKind, and
 * the atomic updates to_shared() and to_global(). */

struct Counting {
    using Local = int; /* signed, because a carry out of one packed field is a debt of the next */
    static constexpr CellKind KIND{sizeof(Local), sizeof(int64_t), true};

    void *table;
    bool is_narrow = false; /* of unsigned, not int64_t */

    static __device__ Local none() { return 0; }
    static __device__ Local join(Local a, Local b) { return a + b; }
    static __device__ void to_shared(Local *cell, Local n) { atomicAdd(cell, n); }
    __device__ void to_global(int64_t cell, Local n) const {
        if (is_narrow)
            atomicAdd(global<unsigned>(static_cast<char *>(table)) + cell, unsigned(n));
        else
            atomic_add(static_cast<int64_t *>(table) + cell, n);
    }
};

/* Sum is double, or unsigned. */
template <class Sum>
struct Adding {
    using Local = Sum;
    static constexpr CellKind KIND{sizeof(Sum), sizeof(Sum), false};

    Sum *table;

    /* -0 is the one real that changes nothing. */
    static __device__ Sum none() { return is_real<Sum> ? Sum(-0.0) : Sum(); }
    static __device__ Sum join(Sum a, Sum b) { return a + b; }
    static __device__ void to_shared(Sum *cell, Sum x) { add_to_shared(cell, x); }
    __device__ void to_global(int64_t cell, Sum x) const { add_to_global(table + cell, x); }
};

__device__ inline unsigned cell_in_plan(const TablePlan &plan, int64_t cell, bool chosen) {
    return chosen && uint64_t(cell - plan.first) < plan.cells ? unsigned(cell - plan.first)
                                                              : NO_CELL;
}

template <class Op>
class Table {
  public:
    using Local = typename Op::Local;
    static constexpr bool COUNTS = Op::KIND.counts;

    __device__ Table(const TablePlan &plan, Op op) : plan(plan), op(op) {}

    /* Calls take(first) for each of the warp's spans of `batch` elements a thread. */
    template <int batch, class Take>
    __device__ __forceinline__ void fill(int64_t count, Take take) {
        /* The cache is emptied now and then, in case other cells have become the busy ones. */
        constexpr int tiles_between_drains = 32;
        clear();
        /* A round has a tile for each block of a row. The loop keeps only that number, since more
         * would be spilled and delay each tile's loads. */
        for (unsigned round = 0;;) {
            const int64_t tile =
                int64_t(uint64_t(round) * gridDim.x + blockIdx.x) * (blockDim.x * batch);
            if (tile >= count)
                break;
            take(tile + warp() * WARP * batch);
            const bool shares = shares_tiles();
            round = opaque(round + (!shares ? 1 : round ? plan.windows : 1 + window()));
            if (!plan.copies &&
                (shares ? round / opaque(plan.windows) : round) % tiles_between_drains == 0)
                drain_cache();
        }
        busy.give_up(committer());
        if (plan.copies) {
            drain_copies();
            return;
        }
        drain_cache();
        if constexpr (COUNTS)
            drain_fields();
    }

    /* Whether this window's row is the one to speak for the tile that is about to be added. */
    __device__ bool owns_tile() const { return window() == 0 || shares_tiles(); }

    /* For the whole block, once for each tile. value(k) is what the sample of cell[k] brings. */
    template <int N, class Value>
    __device__ __forceinline__ void add(unsigned (&cell)[N], Value value) {
        if (COUNTS && plan.copies) {
            /* The hardware combines the lanes that add one to the same word. A spare word takes the
             * samples that have no cell, which saves a branch. */
            each_item<N>([&](int k) {
                atomicAdd(dynamic_shared<unsigned>() + min(cell[k], plan.cells), 1U);
            });
            return;
        }
        if (plan.windows > 1 && share() != Share::tiles)
            keep_own_share(cell);
        if (!busy.take(cell, value, committer()))
            return;
        const bool in_runs = come_in_runs(cell[0]);
        if (!busy.take_rivals(cell, value, committer()))
            return;
        if (in_runs)
            add_runs(cell, value);
        else if (COUNTS && plan.fields.cells)
            each_item<N / ITEMS>([&](int group) { count_in_fields(cell + group * ITEMS); });
        else
            each_item<N>([&](int k) { commit(cell[k], value(k)); });
    }

    /* Lanes that part ways in here do not come together by themselves. */
    __device__ void commit_alone(unsigned cell, Local value) const {
        if (cell == NO_CELL)
            return;
        if (!COUNTS && plan.copies)
            Op::to_shared(values() + cell * plan.copies + (lane() & (plan.copies - 1)), value);
        else
            through_cache(cell, value);
    }

  private:
    /* What the windows' rows share out. Samples that keep close to each other need no windows,
     * and are read only once. The blocks of a column decide alike, from the same first tile. */
    enum class Share { undecided, cells, tiles };

    const TablePlan &plan;
    Op op;
    BusyCell<Op> busy;

    /* For a whole warp. */
    __device__ void commit(unsigned cell, Local value) const {
        commit_alone(cell, value);
        __syncwarp();
    }

    __device__ auto committer() const {
        return [this](unsigned cell, Local value) { commit(cell, value); };
    }

    static __device__ Share &share() {
        __shared__ Share of_block;
        return of_block;
    }

    __device__ bool shares_tiles() const { return plan.windows > 1 && share() == Share::tiles; }

    __device__ unsigned window() const { return plan.first_window + blockIdx.y; }
    __device__ unsigned window_start() const { return window() * plan.window; }

    template <int N>
    __device__ void keep_own_share(unsigned (&cell)[N]) {
        constexpr unsigned close = 1024;
        if (share() == Share::undecided) {
            const unsigned before = from_lane(cell[0], lane() - 1);
            const bool is_pair = both(cell[0] != NO_CELL, before != NO_CELL);
            const int pairs = __syncthreads_count(is_pair);
            const int near = __syncthreads_count(is_pair && cell[0] - before + close < 2 * close);
            if (threadIdx.x == 0)
                share() = 2 * near > pairs ? Share::tiles : Share::cells;
            __syncthreads();
        }
        const unsigned kept = share() == Share::cells ? plan.window : window() ? 0 : plan.cells;
        each_item<N>([&](int k) { cell[k] = cell[k] - window_start() < kept ? cell[k] : NO_CELL; });
    }

    template <int N, class Value>
    __device__ __forceinline__ void add_runs(const unsigned (&cell)[N], Value value) {
        Local run = Op::none();
        each_item<N>([&](int k) {
            const bool goes_on = k + 1 < N && cell[k] == cell[(k + 1) % N];
            unsigned ending = goes_on ? NO_CELL : cell[k];
            Local joined = Op::join(run, value(k));
            run = goes_on ? joined : Op::none();
            join_runs<Op>(ending, joined);
            commit(ending, joined);
        });
    }

    static __device__ Local *values() { return dynamic_shared<Local>(); }
    __device__ unsigned *tags() const {
        return dynamic_shared<unsigned>(plan.cache_entries * sizeof(Local));
    }
    __device__ unsigned *fields() const { return tags() + plan.cache_entries; }

    /* The last window may be short. */
    __device__ unsigned field_count() const {
        return min(plan.fields.cells, plan.cells - window_start());
    }

    struct Field {
        unsigned *word, shift;
    };

    __device__ Field field_of(unsigned in_window) const {
        const unsigned word = __umulhi(in_window, plan.fields.inverse);
        return {fields() + word, (in_window - word * plan.fields.per_word) * plan.fields.bits};
    }

    __device__ void clear() {
        const unsigned size = plan.copies ? plan.copies * plan.cells : plan.cache_entries;
        for (unsigned i = threadIdx.x; i < size; i += blockDim.x)
            values()[i] = Op::none();
        for (unsigned i = threadIdx.x; !plan.copies && i < size + plan.fields.words;
             i += blockDim.x)
            tags()[i] = i < plan.cache_entries ? NO_CELL : 0;
        if (threadIdx.x == 0)
            share() = Share::undecided;
        __syncthreads();
    }

    __device__ void through_cache(unsigned cell, Local value) const {
        const unsigned entry = __umulhi(cell * 0x9e3779b1U, plan.cache_entries);
        const unsigned owner = atomicCAS(tags() + entry, NO_CELL, cell);
        if (owner == NO_CELL || owner == cell)
            Op::to_shared(values() + entry, value);
        else
            op.to_global(plan.first + cell, value);
    }

    /* For a whole warp. What takes longer is left to the end, so that the additions overlap. */
    __device__ __forceinline__ void count_in_fields(const unsigned *cell) const {
        const unsigned largest = (1U << plan.fields.bits) - 1;
        unsigned before[ITEMS], unsettled = 0;
        each_item([&](int k) {
            const unsigned in_window = cell[k] - window_start();
            const Field field = field_of(in_window);
            before[k] = cell[k] == NO_CELL ? 0 : largest;
            if (in_window < plan.fields.cells)
                before[k] = atomicAdd(field.word, 1U << field.shift) >> field.shift;
        });
        each_item([&](int k) { unsettled |= unsigned((before[k] & largest) == largest) << k; });
#pragma unroll 1
        for (; unsettled; unsettled &= unsettled - 1) {
            const unsigned lowest = unsettled & -unsettled;
            unsigned own = cell[0], own_before = before[0];
            each_item([&](int k) {
                own = has(lowest, k) ? cell[k] : own;
                own_before = has(lowest, k) ? before[k] : own_before;
            });
            settle(own, own_before);
        }
        __syncwarp();
    }

    /* For a cell without a field, or whose field has overflowed into its neighbours, which held
     * `before`. Whatever each field then fails to hold, or holds too much, is passed on, so no
     * count is lost. */
    __device__ void settle(unsigned cell, unsigned before) const {
        const unsigned bits = plan.fields.bits, largest = (1U << bits) - 1;
        const bool has_field = cell - window_start() < plan.fields.cells;
        unsigned shift = has_field ? field_of(cell - window_start()).shift : 32;
        int owed = has_field ? int(largest) + 1 : 1;
#pragma unroll 1
        for (;; owed = (before & largest) == largest ? int(largest) : -1) {
            if constexpr (COUNTS)
                through_cache(cell, owed);
            shift += bits;
            before >>= bits;
            if (owed < 0 || shift + bits > 32 || ++cell - window_start() >= field_count())
                return;
        }
    }

    __device__ void merge(unsigned cell, Local value) {
        if (!same_bits(value, Op::none()))
            op.to_global(plan.first + cell, value);
    }

    __device__ void drain_copies() {
        __syncthreads();
        for (unsigned cell = threadIdx.x; cell < plan.cells; cell += blockDim.x) {
            Local value = Op::none();
            for (int copy = 0; copy < plan.copies; copy++)
                value = Op::join(
                    value, values()[cell * plan.copies + ((copy + lane()) & (plan.copies - 1))]);
            merge(cell, value);
        }
    }

    __device__ void drain_cache() {
        __syncthreads();
#pragma unroll 1
        for (unsigned i = threadIdx.x; i < plan.cache_entries; i += blockDim.x) {
            merge(tags()[i], values()[i]);
            tags()[i] = NO_CELL;
            values()[i] = Op::none();
        }
        __syncthreads();
    }

    __device__ void drain_fields() {
        const CountFields &all = plan.fields;
        for (unsigned w = threadIdx.x; w - lane() < all.words; w += blockDim.x) {
            if (!__any_sync(ALL_LANES, w < all.words && fields()[w]))
                continue;
            const unsigned first = (w - lane()) * all.per_word;
            for (unsigned i = first + lane(); i < min(first + WARP * all.per_word, field_count());
                 i += WARP) {
                const Field field = field_of(i);
                merge(window_start() + i, int(*field.word >> field.shift & ((1U << all.bits) - 1)));
            }
        }
    }
};

/* Runs over a field's strips; strip(first, is_owned, cell, term) gives each sample's cell among the
 * plan's, and what it brings. Several rows may read a strip, and one owns it. */
template <class Term, class Op, class Strip>
__device__ __forceinline__ void fill_table(const TablePlan &plan, Op op, int64_t count,
                                           Strip strip) {
    using Local = typename Op::Local;
    Table<Op> table(plan, op);
    table.template fill<ITEMS>(count, [&](int64_t first) {
        unsigned cell[ITEMS];
        Term term[ITEMS];
        strip(first, table.owns_tile(), cell, term);
        table.add(cell, [&](int k) { return Local(term[k]); });
    });
}

/* The same for exact sums of doubles. Each limb is a cell of an integer table,
 * planned here because only the device may know how many there are. */
template <class Strip>
__device__ __forceinline__ void fill_limbs(const TablePlan &offer, const cuatom_limb_table &exact,
                                           int64_t count, Strip strip) {
    using Op = Adding<uint64_t>;
    constexpr CellKind kind = Op::KIND;
    const cuatom_limb_layout layout = cuatom_limb_layout_of(*exact.bit_range, count);
    const TablePlan plan =
        plan_table(kind, offer.first * layout.limbs, int64_t(offer.cells) * layout.limbs, count,
                   offer.blocks, offer.bytes);
    Table<Op> table(plan, {reinterpret_cast<uint64_t *>(exact.limbs)});
    table.fill<ITEMS>(count, [&](int64_t first) {
        unsigned cell[ITEMS];
        double term[ITEMS];
        strip(first, true, cell, term);
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            const cuatom_addend addend = cuatom_limb_addend(&layout, term[k]);
            const unsigned limb = cell[k] * layout.limbs + addend.first;
#pragma unroll
            for (int p = 0; p < 3; p++)
                table.commit_alone(both(cell[k] != NO_CELL, addend.part[p] != 0) ? limb + p
                                                                                 : NO_CELL,
                                   uint64_t(addend.part[p]));
            __syncwarp();
        }
    });
}

} // namespace cuatom

#endif
