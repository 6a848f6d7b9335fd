/* The layouts and data that have ways of their own on a GPU, at sizes that take many blocks. */
#include "support/check_histogram.h"
#include "support/oracle.h"

static int cases(int on_a_gpu) {
    return repetitions(on_device ? on_a_gpu : (on_a_gpu + 2) / 3);
}

/* Begins a case. */
static recipe shaped(int variant, shape s, layout how, int dim) {
    recipe r = recipe_for(variant, 0);
    begin_case();
    r.shape = s;
    r.layout = how;
    r.manner = one_in(2) ? PLAIN : FILTERED;
    r.dim = dim;
    return r;
}

static layout dense_or_halo(void) {
    return one_in(3) ? HALO : DENSE;
}

static layout swapped_somehow(void) {
    return one_in(2) ? TRANSPOSED : SHUFFLED;
}

/* ---- Reductions ---- */

static void locate_in(int variant, int64_t elements, int k) {
    const shape s = swapped_shape(elements);
    const int dim = k % 3 == 1 && s.rank > 2 ? (int)random_below(s.rank) : NO_DIM;
    const recipe r = shaped(variant, s, swapped_somehow(), dim);
    (k % 3 == 2 ? check_extrema : check_per_dim)(&r);
}

START_TEST(locations_in_small_swapped_views) {
    for (int k = 0; k < repetitions(120); k++)
        locate_in(_i, random_size(20000), k);
}

START_TEST(locations_in_large_swapped_views) {
    for (int k = 0; k < cases(9); k++)
        locate_in(_i, large_count(), k);
}

/* The lines of `per` are side by side in memory, and their own dimensions are swapped. */
START_TEST(locations_in_interleaved_swapped_lines) {
    for (int k = 0; k < cases(6); k++) {
        const int64_t width = 1 + random_size(700), rows = 1 + random_size(200);
        const shape s = {3, {2 + large_count() / width / rows, rows, width}};
        const recipe r = shaped(_i, s, TRANSPOSED, 2);
        check_per_dim(&r);
    }
}

/* Even from the back, nothing but NaN is located at its first selected element. */
START_TEST(nans_from_the_back_of_swapped_views) {
    for (int k = 0; k < repetitions(40); k++) {
        const shape s = swapped_shape(k < 2 ? large_count() : random_size(20000));
        const recipe r = shaped(_i, s, swapped_somehow(), k % 2 ? s.rank - 1 : NO_DIM);
        array *x = new_input(&r, "x");
        array *index = new_result("index", CUATOM_I64, k % 2 ? VECTOR(s.extent[r.dim]) : SCALAR);
        selection chosen = {.options = {.size = sizeof chosen.options, .flags = CUATOM_BACK}};
        fill_constant(x, real(NAN));
        add_mask(&chosen, &r);
        choose_dim(&chosen, r.dim, CUATOM_PER_DIM);
        const int64_t length = x->count / index->count;
        for (int64_t line = 0; line < index->count; line++) {
            int64_t place = 0;
            while (place < length && !selects(&chosen, NULL, line * length + place, NULL))
                place++;
            wanted(index)[line] = integer(place < length ? place : -1);
        }
        const cuatom_options *options = options_of(&chosen);
        end_call(cuatom_reduce(begin_call(), r.op, &x->view, options, NULL, &index->view),
                 CUATOM_SUCCESS);
    }
}

START_TEST(short_adjacent_lines) {
    for (int k = 0; k < cases(6); k++) {
        const int64_t length = k % 2 ? random_size(8) : 1 + random_below(40);
        const recipe r =
            shaped(_i, (shape){2, {length, large_count() / length}}, dense_or_halo(), 0);
        check_reduce(&r);
    }
}

START_TEST(per_middle_dimension_of_short_rows) {
    for (int k = 0; k < cases(3); k++) {
        const int64_t row = 2 + random_below(19), results = 1 + random_size(2000);
        const shape s = {3, {row, results, 1 + large_count() / row / results}};
        const recipe r = shaped(_i, s, dense_or_halo(), 1);
        check_per_dim(&r);
    }
}

/* ---- Scans and packs ---- */

/* After the types and operations come real sums that are hard to round. */
enum { SCAN_VARIANTS = TYPES_BY_OPS + REAL_TYPES };

static int scan_variant(int variant) {
    if (variant < TYPES_BY_OPS)
        return variant;
    exact_oracle = &mpfr_oracle;
    return REAL_SUMS + variant - TYPES_BY_OPS;
}

/* The oracle is slow. */
static int64_t scanned_count(void) {
    return large_count() / (exact_oracle ? 3 : 1);
}

START_TEST(scans_of_few_interleaved_lines) {
    const int variant = scan_variant(_i);
    for (int k = 0; k < cases(6); k++) {
        const int64_t width = k == 2 ? 3 : k == 3 ? 55 : 1 + random_size(299);
        const int64_t groups = one_in(4) ? 1 + random_size(5) : 1;
        const shape s = {3, {width, 1 + scanned_count() / width / groups, groups}};
        const recipe r = shaped(variant, s, dense_or_halo(), 1);
        check_scan(&r);
    }
}

START_TEST(whole_scans_of_swapped_views) {
    const int variant = scan_variant(_i);
    for (int k = 0; k < cases(4); k++) {
        recipe r = shaped(variant, swapped_shape(scanned_count()), swapped_somehow(), NO_DIM);
        r.manner = k % 2 ? r.manner : CROSSED;
        check_scan(&r);
    }
}

/* Large enough for several threads, whose first pass must leave the input alone. */
START_TEST(whole_scans_of_swapped_views_in_place) {
    const shape s = {2,
                     {affordable_length(200000 + random_below(50000)) / 70, 70 + random_below(10)}};
    recipe r = shaped(scan_variant(_i), s, TRANSPOSED, NO_DIM);
    r.in_place = true;
    check_scan(&r);
}

START_TEST(scans_along_swapped_views) {
    const int variant = scan_variant(_i);
    for (int k = 0; k < cases(2); k++) {
        const shape s = swapped_shape(scanned_count());
        const recipe r = shaped(variant, s, TRANSPOSED, (int)random_below(s.rank));
        check_scan(&r);
    }
}

START_TEST(scans_into_another_layout) {
    const int variant = scan_variant(_i);
    for (int k = 0; k < cases(4); k++) {
        const shape s = swapped_shape(scanned_count());
        recipe r = shaped(variant, s, k % 2 ? dense_or_halo() : swapped_somehow(),
                          (int)random_below(s.rank + 1) - 1);
        r.manner = CROSSED;
        check_scan(&r);
    }
}

START_TEST(packs_of_swapped_views) {
    for (int k = 0; k < cases(9); k++) {
        const recipe r = shaped(_i, swapped_shape(large_count()), swapped_somehow(), NO_DIM);
        check_pack(&r);
    }
}

/* ---- Tables ---- */

START_TEST(even_bins_of_masked_sections) {
    for (int k = 0; k < cases(6); k++) {
        recipe r = shaped(_i, swapped_shape(large_count()), k % 3 ? HALO : SHUFFLED, NO_DIM);
        const cuatom_axis axis = random_axis(r.type, even_binning(r.type), random_size(5000));
        r.manner = FILTERED;
        check_plan(&r, &(histogram_plan){1, {axis}, (sampling)random_below(SAMPLINGS), false});
    }
}

START_TEST(uneven_edges) {
    for (int k = 0; k < cases(12); k++) {
        const recipe r = shaped(_i, VECTOR(large_count() / 2), DENSE, NO_DIM);
        const cuatom_axis axis = random_axis(r.type, CUATOM_BINS_GIVEN, random_size(20000));
        check_plan(&r, &(histogram_plan){1, {axis}, k % 2 ? ON_EDGES : UNIFORM, one_in(4)});
    }
}

static int64_t cells_from(int64_t fewest, int64_t most) {
    const int64_t cells = fewest * random_size(most / fewest) + random_below(fewest);
    return affordable_length(on_device ? cells : 1 + cells / 30);
}

START_TEST(scatters_of_sorted_and_hot_keys) {
    for (int k = 0; k < cases(4); k++) {
        const recipe r = shaped(_i, VECTOR(large_count()), DENSE, NO_DIM);
        check_ordered_slots(&r, cells_from(100, 10000000), k % 2 ? HOT_KEYS : SORTED_KEYS);
    }
}

static void count_in(const recipe *r, int64_t bins, sampling how, bool weighted) {
    const cuatom_binning binning = is_real(r->type) ? CUATOM_BINS_EVEN : CUATOM_BINS_KEYS;
    check_plan(r, &(histogram_plan){1, {random_axis(r->type, binning, bins)}, how, weighted});
}

START_TEST(bins_of_sorted_and_hot_samples) {
    for (int k = 0; k < cases(12); k++) {
        const recipe r = shaped(_i, VECTOR(large_count()), DENSE, NO_DIM);
        count_in(&r, cells_from(100, 10000000), k % 2 ? HOT : SORTED, k / 2 % 2);
    }
}

START_TEST(many_crowded_bins) {
    for (int k = 0; k < cases(3); k++) {
        const int64_t n = on_device ? affordable_length(4000001) : large_count();
        const recipe r = shaped(_i, VECTOR(n), DENSE, NO_DIM);
        count_in(&r, cells_from(100000, 3000000), CROWDED, false);
    }
}

START_TEST(particles_that_are_nearly_in_order) {
    for (int k = 0; k < cases(_i ? 24 : 12); k++) {
        const int64_t n = k % 4 == 3 ? random_size(50000) : large_count();
        const recipe r = shaped(0, VECTOR(n), one_in(4) ? SHIFTED : DENSE, NO_DIM);
        check_ordered_particles(&r, cells_from(2, 1 << 22), _i ? ONE_FALL : SORTED_KEYS);
    }
}

int main(void) {
    const test_entry tests[] = {{locations_in_small_swapped_views, TYPES_BY_EXTREMA},
                                {locations_in_large_swapped_views, TYPES_BY_EXTREMA},
                                {locations_in_interleaved_swapped_lines, TYPES_BY_EXTREMA},
                                {nans_from_the_back_of_swapped_views, REAL_TYPES},
                                {short_adjacent_lines, TYPES_BY_OPS},
                                {per_middle_dimension_of_short_rows, TYPES_BY_OPS},
                                {scans_of_few_interleaved_lines, SCAN_VARIANTS},
                                {whole_scans_of_swapped_views, SCAN_VARIANTS},
                                {whole_scans_of_swapped_views_in_place, SCAN_VARIANTS},
                                {scans_along_swapped_views, SCAN_VARIANTS},
                                {scans_into_another_layout, SCAN_VARIANTS},
                                {packs_of_swapped_views, TYPES},
                                {even_bins_of_masked_sections, TYPES},
                                {uneven_edges, TYPES},
                                {scatters_of_sorted_and_hot_keys, TYPES_BY_OPS},
                                {bins_of_sorted_and_hot_samples, TYPES},
                                {many_crowded_bins, TYPES},
                                {particles_that_are_nearly_in_order, 2}};
    return run_tests(tests, COUNT_OF(tests));
}
