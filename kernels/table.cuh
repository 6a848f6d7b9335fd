/* A block's private copy of a table of cells, for histograms and scatters.
 *
 * A table that fits is kept whole in shared memory. A larger one is updated in
 * global memory through a small cache, which the busiest cells claim first, so
 * that samples which pile up do not queue on one address. Counts in between are
 * packed into fields of a few bits, and only their carries go further. */
#ifndef CUATOM_KERNELS_TABLE_CUH
#define CUATOM_KERNELS_TABLE_CUH

#include "cuatom_device.cuh"
#include "source.cuh"
#include "workspace.cuh"

namespace cuatom {

constexpr int TABLE_THREADS = 1024;
constexpr unsigned NO_CELL = ~0U;
constexpr int CACHE_ENTRIES = 1024;

/* An operator has a Local type for shared memory, with none() and join(), and
 * the atomic updates to_shared() and to_global(). */

struct Counting {
    using Local = int; /* signed, because a carry out of one packed field is a debt of the next */
    static constexpr bool counts = true;

    int64_t *table;

    static __device__ Local none() { return 0; }
    static __device__ Local join(Local a, Local b) { return a + b; }
    static __device__ void to_shared(Local *cell, Local n) { atomicAdd(cell, n); }
    __device__ void to_global(int64_t cell, Local n) const { atomic_add(table + cell, n); }
};

template <class T>
struct Adding {
    using Local = std::conditional_t<is_real<T>, double, Word<T>>;
    static constexpr bool counts = false;

    T *table;

    /* -0 is the one real that changes nothing. */
    static __device__ Local none() { return is_real<T> ? Local(-0.0) : Local(); }
    static __device__ Local join(Local a, Local b) { return a + b; }
    static __device__ void to_shared(Local *cell, Local x) { atomic_add(cell, x); }
    __device__ void to_global(int64_t cell, Local x) const { atomic_add(table + cell, T(x)); }
};

/* How one launch holds the cells [first, first + cells). */
struct TablePlan {
    int64_t first;
    unsigned cells;
    int copies;      /* of a whole table, so that lanes seldom collide; 0 for the cache */
    int field_bits;  /* of packed counts */
    unsigned packed; /* the number of leading cells that have a field */
    int bytes;
    int64_t blocks;

    __device__ unsigned cell_of(int64_t cell, bool chosen) const {
        return chosen && uint64_t(cell - first) < cells ? unsigned(cell - first) : NO_CELL;
    }
};

template <class Op>
TablePlan plan_table(const Workspace &workspace, int64_t first, int64_t cells, int64_t samples,
                     int batch, int shared) {
    constexpr int64_t size = sizeof(typename Op::Local), cache = CACHE_ENTRIES * (size + 4);
    /* A block's counts must fit an int. */
    const int64_t tiles = divide_up(samples, TABLE_THREADS * batch), fewest = (samples >> 30) + 1;
    const int64_t blocks = std::max(fewest, std::min<int64_t>(tiles, workspace.multiprocessors));
    const int64_t per_block = samples / blocks;
    TablePlan plan{first, unsigned(cells), 0, 0, 0, int(cache), blocks};
    /* A private table pays only if its cells are hit more often than they are merged. */
    if (cells * size <= shared && cells <= std::max<int64_t>(per_block, CACHE_ENTRIES)) {
        plan.copies = 1;
        while (!Op::counts && plan.copies < tune("COPIES", WARP) &&
               2 * plan.copies * cells <= std::min(shared / size, per_block))
            plan.copies *= 2;
        plan.bytes = int(plan.copies * cells * size);
    } else if (Op::counts) {
        const int64_t bytes = (shared - cache) / 4 * 4;
        plan.field_bits = cells <= bytes * tune("FIELD8", 13) / 10 ? 8 : 4;
        const int64_t packed = std::min(cells, bytes * 8 / plan.field_bits);
        if (cells <= packed * tune("FIELD4", 25) / 10 &&
            2 * cells <= per_block * tune("FIELDN", 1) + 0) {
            plan.packed = unsigned(packed);
            plan.bytes += int(divide_up(packed * plan.field_bits, 32) * 4);
        }
    }
    return plan;
}

/* Calls pass(first, cells) for windows that cover the table. Reading the input
 * again costs less than updating a table that does not stay in the L2 cache. */
template <class Pass>
cuatom_status for_windows(const Workspace &workspace, int64_t cells, int cell_bytes,
                          int64_t samples, Pass pass) {
    constexpr int64_t most_passes = 8, most_cells = INT32_MAX;
    const int64_t cached = int64_t(workspace.cache_bytes) * tune("L2_SHARE", 70) / 100;
    int64_t passes = divide_up(cells * cell_bytes, cached);
    if (passes > most_passes || samples < 4 * cells)
        passes = divide_up(cells, most_cells);
    const int64_t window = divide_up(cells, std::max<int64_t>(passes, 1));
    int64_t first = 0;
    do {
        CUATOM_TRY(pass(first, std::min(window, cells - first)));
        first += window;
    } while (first < cells);
    return CUATOM_SUCCESS;
}

template <class Op>
class Table {
  public:
    using Local = typename Op::Local;

    __device__ Table(const TablePlan &plan, Op op) : plan(plan), op(op) {}

    /* Calls take(first) for each of the warp's spans of `batch` elements a thread. */
    template <int batch, class Take>
    __device__ void fill(int64_t count, Take take) {
        /* The cache is emptied now and then, in case other cells have become the busy ones. */
        constexpr int tiles_between_drains = 32;
        clear();
        int tiles = 0;
        for (int64_t tile = int64_t(blockIdx.x) * TABLE_THREADS * batch; tile < count;
             tile += int64_t(gridDim.x) * TABLE_THREADS * batch) {
            take(tile + warp() * WARP * batch);
            if (!plan.copies && ++tiles % tiles_between_drains == 0)
                drain_cache();
        }
        commit(run_cell, run);
        if (plan.copies) {
            drain_copies();
            return;
        }
        drain_cache();
        if constexpr (Op::counts)
            drain_fields();
    }

    /* cell(k) and value(k) describe N samples. */
    template <int N, class Cell, class Value>
    __device__ void add(Cell cell, Value value) {
        if (Op::counts && plan.copies) {
            /* The hardware combines the lanes that add one to the same word. */
#pragma unroll
            for (int k = 0; k < N; k++)
                if (cell(k) != NO_CELL)
                    atomicAdd(dynamic_shared<unsigned>() + cell(k), 1U);
            return;
        }
#pragma unroll
        for (int k = 0; k < N; k++) {
            if (cell(k) == NO_CELL)
                continue;
            if (cell(k) != run_cell) {
                commit(run_cell, run);
                run_cell = cell(k);
                run = Op::none();
            }
            run = Op::join(run, value(k));
        }
    }

  private:
    const TablePlan &plan;
    Op op;
    /* A thread's latest samples, while they go to one cell. */
    unsigned run_cell = NO_CELL;
    Local run = Op::none();

    static __device__ Local *values() {
        return dynamic_shared<Local>();
    }
    static __device__ unsigned *tags() {
        return dynamic_shared<unsigned>(CACHE_ENTRIES * sizeof(Local));
    }
    static __device__ unsigned *fields() {
        return tags() + CACHE_ENTRIES;
    }
    __device__ unsigned field_words() const {
        return (plan.packed * plan.field_bits + 31) / 32;
    }

    __device__ void clear() {
        const unsigned size = plan.copies ? plan.copies * plan.cells : CACHE_ENTRIES;
        for (unsigned i = threadIdx.x; i < size; i += TABLE_THREADS)
            values()[i] = Op::none();
        for (unsigned i = threadIdx.x; !plan.copies && i < size + field_words(); i += TABLE_THREADS)
            tags()[i] = i < CACHE_ENTRIES ? NO_CELL : 0;
        __syncthreads();
    }

    __device__ void commit(unsigned cell, Local value) {
        if (cell == NO_CELL)
            return;
        if constexpr (Op::counts)
            count(cell, value);
        else if (plan.copies)
            Op::to_shared(values() + cell * plan.copies + (lane() & (plan.copies - 1)), value);
        else
            through_cache(cell, value);
    }

    __device__ void through_cache(unsigned cell, Local value) {
        const unsigned entry = __umulhi(cell * 0x9e3779b1U, CACHE_ENTRIES);
        const unsigned owner = atomicCAS(tags() + entry, NO_CELL, cell);
        if (owner == NO_CELL || owner == cell)
            Op::to_shared(values() + entry, value);
        else
            op.to_global(plan.first + cell, value);
    }

    /* A field that overflows carries into its neighbours. Whatever each field
     * then fails to hold, or holds too much, is passed on, so no count is lost. */
    __device__ void count(unsigned cell, int n) {
        const unsigned largest = (1U << plan.field_bits) - 1;
        unsigned before = 0, after = 0;
        if (cell < plan.packed && unsigned(n) <= largest) {
            const unsigned bit = cell * plan.field_bits, added = unsigned(n) << bit % 32;
            const unsigned word = atomicAdd(fields() + bit / 32, added);
            before = word >> bit % 32;
            after = (word + added) >> bit % 32;
            if ((before & largest) + n <= largest)
                return;
        }
#pragma unroll 1
        do {
            through_cache(cell, n - int(after & largest) + int(before & largest));
            before >>= plan.field_bits;
            after >>= plan.field_bits;
            n = 0;
        } while (before != after && ++cell < plan.packed);
    }

    __device__ void merge(unsigned cell, Local value) {
        if (bit_cast<Word<Local>>(value) != bit_cast<Word<Local>>(Op::none()))
            op.to_global(plan.first + cell, value);
    }

    __device__ void drain_copies() {
        __syncthreads();
        for (unsigned cell = threadIdx.x; cell < plan.cells; cell += TABLE_THREADS) {
            Local value = Op::none();
            for (int copy = 0; copy < plan.copies; copy++)
                value = Op::join(
                    value, values()[cell * plan.copies + ((copy + lane()) & (plan.copies - 1))]);
            merge(cell, value);
        }
    }

    __device__ void drain_cache() {
        static_assert(CACHE_ENTRIES == TABLE_THREADS);
        __syncthreads();
        merge(tags()[threadIdx.x], values()[threadIdx.x]);
        tags()[threadIdx.x] = NO_CELL;
        values()[threadIdx.x] = Op::none();
        __syncthreads();
    }

    __device__ void drain_fields() {
        for (unsigned cell = threadIdx.x; cell < plan.packed; cell += TABLE_THREADS) {
            const unsigned bit = cell * plan.field_bits;
            merge(cell, int(fields()[bit / 32] >> bit % 32 & ((1U << plan.field_bits) - 1)));
        }
    }
};

/* An earlier kernel's blocks each leave a word here; any that is set raises the flag. */
struct Flag {
    int *word;
    int words;

    static Flag of(Workspace &workspace, int64_t blocks) {
        return {reinterpret_cast<int *>(workspace.control->partial), int(blocks)};
    }

    /* Both are for whole blocks. */
    __device__ void set(int block, bool raised) const {
        const int any = __syncthreads_or(raised);
        if (threadIdx.x == 0)
            word[block] = any;
    }

    __device__ bool is_raised() const {
        int raised = 0;
        for (int i = int(threadIdx.x); i < words; i += int(blockDim.x))
            raised |= word[i];
        return words > 0 && __syncthreads_or(raised);
    }
};

} // namespace cuatom

#endif
