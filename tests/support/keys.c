#include "keys.h"

#include <inttypes.h>

static void scatter(int64_t *cell, int64_t n, int64_t cells) {
    const int64_t run = one_in(2) ? 1 : random_size(n + 1);
    const int64_t used = one_in(3) ? random_size(cells) : cells;
    int64_t current = random_below(used);
    for (int64_t i = 0; i < n; i++) {
        current = one_in(run) ? random_below(used) : current;
        cell[i] = cells - 1 - current;
    }
    describe("keys in runs of about %" PRId64 " over %" PRId64 " cells", run, used);
}

static void sort(int64_t *cell, int64_t n, int64_t cells) {
    const int64_t fewest = 1 + n / (cells + 1), asked = one_in(4) ? 1 : random_size(100000);
    const int64_t run = asked > fewest ? asked : fewest, gap = cells * run / (n + 1);
    int64_t current = 0;
    for (int64_t i = 0; i < n; i++) {
        current += one_in(run) ? 1 + random_below(gap > 0 ? 2 * gap - 1 : 1) : 0;
        cell[i] = current < cells ? current : cells - 1;
    }
    describe("sorted keys in runs of about %" PRId64, run);
}

static void make_fall(int64_t *cell, int64_t n, int64_t cells) {
    static const int64_t units[] = {1, 32, 256, 8192};
    const int64_t unit = PICK(units);
    if (n < 2 || cells < 2)
        return;
    int64_t at = one_in(2) ? 1 : n - 1;
    if (n > unit && !one_in(3))
        at = unit * (1 + random_below((n - 1) / unit));
    /* The keys on each side of the fall stay in order. */
    for (int64_t i = 0; i < n; i++)
        cell[i] = cell[i] < cells - 1 ? cell[i] : cells - 2;
    cell[at - 1] = cell[at] + 1;
    describe("but key %" PRId64 " is below the one before it", at);
}

static void heat(int64_t *cell, int64_t n, int64_t cells, bool crowded) {
    const int64_t hot = crowded ? 1 + n / (200 + random_below(800)) : random_size(2000);
    const int64_t rarity = 1 + random_size(20);
    int64_t *chosen = case_scratch(hot, sizeof *chosen);
    const bool adjacent = one_in(3);
    for (int64_t k = 0; k < hot; k++)
        chosen[k] = adjacent && k > 0 ? (chosen[k - 1] + 1) % cells : random_below(cells);
    for (int64_t i = 0; i < n; i++) {
        const int64_t among = crowded ? hot : 1 + ((hot - 1) >> random_below(12));
        cell[i] = one_in(rarity) ? random_below(cells) : chosen[random_below(among)];
    }
    describe("all but one key in %" PRId64 " name %" PRId64 " cells", rarity, hot);
}

int64_t *draw_cells(int64_t n, int64_t cells, key_order order) {
    int64_t *cell = case_scratch(n, sizeof *cell);
    cells = cells > 0 ? cells : 1;
    if (order == SCATTERED_KEYS)
        scatter(cell, n, cells);
    else if (order == HOT_KEYS || order == CROWDED_KEYS)
        heat(cell, n, cells, order == CROWDED_KEYS);
    else
        sort(cell, n, cells);
    if (order == ONE_FALL)
        make_fall(cell, n, cells);
    return cell;
}
