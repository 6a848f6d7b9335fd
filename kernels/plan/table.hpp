/* Plans how blocks hold a table of cells, for histograms and scatters. */
#ifndef CUATOM_KERNELS_PLAN_TABLE_HPP
#define CUATOM_KERNELS_PLAN_TABLE_HPP

#include "backend/error.h"
#include "kernels/plan/gpu.hpp"

namespace cuatom {

constexpr int FEWEST_CACHE_ENTRIES = 1024, MOST_COPIES = 16;

/* What a cell is, in shared memory and in the table itself. */
struct CellKind {
    int local_bytes, global_bytes;
    bool counts;
};

/* Counts of a few bits each, for the leading cells of a window. */
struct CountFields {
    /* Narrower ones would carry too often. */
    static constexpr int FEWEST_PER_WORD = 4, MOST_PER_WORD = 10;

    unsigned cells = 0, words = 0;
    unsigned per_word = 0, bits = 0;
    unsigned inverse = 0; /* of per_word, times 2^32 */

    /* The widest that hold all the cells in so many words, or else as many as do fit. */
    static constexpr CountFields within(int64_t cells, int64_t words) {
        const auto bits = unsigned(
            32 / std::clamp<int64_t>(divide_up(cells, words), FEWEST_PER_WORD, MOST_PER_WORD));
        const unsigned per_word = 32 / bits;
        const int64_t held = std::min(cells, words * per_word);
        return {unsigned(held), unsigned(divide_up(held, per_word)), per_word, bits,
                unsigned(divide_up(int64_t(1) << 32, per_word))};
    }
};

/* How the cells [first, first + cells) are held. Each *window* of them has a row of blocks, which
 * reads all the samples unless they keep close together. A launch has the rows from `first_window`
 * on. */
struct TablePlan {
    int64_t first = 0;
    unsigned cells = 0, window = 0;
    unsigned windows = 1, first_window = 0, rows = 1;
    int copies = 0; /* of a whole table, so that lanes seldom collide; 0 for the cache */
    unsigned cache_entries = FEWEST_CACHE_ENTRIES;
    CountFields fields;
    int bytes = 0;
    int64_t blocks = 0; /* in a row */
};

/* A block's counts must fit an int. */
inline int64_t table_blocks(const Gpu &gpu, int64_t samples, int batch, int rows_at_once = 1) {
    const int64_t tiles = divide_up(samples, int64_t(TABLE_THREADS) * batch);
    return std::max((samples >> 30) + 1,
                    std::min<int64_t>(tiles, gpu.multiprocessors / rows_at_once));
}

/* Only the cells, and the shared memory on offer: enough for a kernel that plans for itself. */
constexpr TablePlan plan_cells(int64_t first, int64_t cells, int64_t blocks, int shared) {
    TablePlan plan;
    plan.first = first;
    plan.window = plan.cells = unsigned(cells);
    plan.bytes = shared;
    plan.blocks = blocks;
    return plan;
}

constexpr TablePlan plan_table(CellKind kind, int64_t first, int64_t cells, int64_t samples,
                               int64_t blocks, int shared, int windows = 1) {
    const int64_t size = kind.local_bytes, cache = FEWEST_CACHE_ENTRIES * (size + 4);
    const int64_t per_block = samples / blocks / windows, window = divide_up(cells, windows);
    TablePlan plan = plan_cells(first, cells, blocks, int(cache));
    plan.windows = windows;
    plan.window = unsigned(window);
    /* A private table pays only if its cells are hit more often than they are merged. */
    if ((cells + 1) * size <= shared && (cells <= per_block || cells <= FEWEST_CACHE_ENTRIES)) {
        plan.copies = 1;
        while (!kind.counts && plan.copies < MOST_COPIES &&
               2 * cells * plan.copies <= std::min(shared / size, per_block))
            plan.copies *= 2;
        plan.bytes = int((plan.copies * cells + int(kind.counts)) * size);
    } else if (kind.counts) {
        /* Cells beyond the fields go to global memory, which is fine for a share of them. Merging
         * a field costs less than that, as its neighbours go with it. */
        const CountFields fields = CountFields::within(window, (shared - cache) / 4);
        if (window <= fields.cells * int64_t(5) / 2 && window <= 2 * per_block) {
            plan.fields = fields;
            plan.bytes += int(fields.words * 4);
        }
    }
    return plan;
}

/* Reading the input again for each window costs less than updating a table that does not stay in
 * the L2 cache. With few samples it does not, and this gives 0. */
inline int64_t cached_windows(const Gpu &gpu, int64_t cells, int cell_bytes, int64_t samples) {
    if (samples < gpu.tuning.samples_per_cell_for_windows * cells)
        return 0;
    return divide_up(cells * cell_bytes, gpu.cache_bytes / gpu.tuning.window_share);
}

struct TableWork {
    CellKind kind;
    int64_t cells, samples;
    int limbs;  /* 0, or the most that a cell of exact sums may turn out to have */
    int batch;  /* a thread's samples at a time */
    int shared; /* bytes on offer */
};

inline TablePlan plan_windows(const Gpu &gpu, const TableWork &work, int64_t first, int64_t cells) {
    const auto in_windows = [&](int64_t windows, int at_once) {
        TablePlan plan = plan_table(work.kind, first, cells, work.samples,
                                    table_blocks(gpu, work.samples, work.batch, at_once),
                                    work.shared, int(windows));
        plan.rows = at_once;
        return plan;
    };
    if (work.limbs)
        return plan_cells(first, cells, table_blocks(gpu, work.samples, work.batch), work.shared);
    /* Two windows of fields run side by side, so that the L2 cache serves the second reading. */
    const int64_t most_fields = int64_t(work.shared) / 4 * CountFields::MOST_PER_WORD;
    if (const TablePlan halves = in_windows(2, 2);
        halves.fields.cells > 0 && cells > most_fields + most_fields / 8)
        return halves;
    const int64_t cached = cached_windows(gpu, cells, work.kind.global_bytes, work.samples);
    TablePlan plan = in_windows(cached > 0 && cached <= gpu.tuning.most_windows ? cached : 1, 1);
    /* In a larger cache, fewer busy cells find their entry taken. */
    while (!plan.copies && !plan.fields.cells && 4 * plan.bytes <= work.shared &&
           plan.cache_entries < unsigned(gpu.tuning.most_cache_entries) &&
           plan.cache_entries * plan.blocks < work.samples / WARP) {
        plan.cache_entries *= 2;
        plan.bytes *= 2;
    }
    return plan;
}

/* Calls launch(plan) until the table is covered. A cell's number takes 31 bits within a plan. */
template <class Launch>
cuatom_status for_launches(const Gpu &gpu, const TableWork &work, Launch launch) {
    const int64_t most = INT32_MAX / std::max(work.limbs, 1);
    int64_t first = 0;
    do {
        for (TablePlan plan = plan_windows(gpu, work, first, std::min(most, work.cells - first));
             plan.first_window < plan.windows; plan.first_window += plan.rows)
            CUATOM_TRY(launch(plan));
        first += most;
    } while (first < work.cells);
    return CUATOM_SUCCESS;
}

} // namespace cuatom

#endif
