/* Histograms from 1 to 2^24 bins: each change of strategy, with spread and piled-up samples. */
#include "support/check_histogram.h"

static const int64_t bin_counts[] = {1,      2,      16,     33,     256,    1000,    4096,
                                     4097,   12289,  29000,  32768,  56000,  58200,   65536,
                                     112000, 117000, 262144, 460000, 530000, 1048577, 1 << 24};

static int64_t samples_for(int64_t bins) {
    if (!on_device)
        return bins < 100000 ? 150001 : 60001;
    return affordable_length(1500001) / (requested_size() == SIZE_SMALL ? 8 : 1);
}

static void check_bins(int variant, int64_t n, histogram_plan plan) {
    begin_case();
    recipe r = recipe_for(variant, n);
    r.manner = one_in(5) ? FILTERED : PLAIN;
    r.layout = one_in(4) ? SHIFTED : DENSE;
    check_plan(&r, &plan);
}

static int64_t affordable_bins(int64_t bins) {
    return bins > 2000000 && (requested_size() == SIZE_SMALL || !on_device) ? 2500000 : bins;
}

START_TEST(even_bins) {
    const int64_t bins = affordable_bins(bin_counts[_i]), most = samples_for(bins);
    for (sampling how = UNIFORM; how <= CLUSTERED; how++) {
        const int variant = how == UNIFORM ? 0 : (int)random_below(TYPES);
        const int type = recipe_for(variant, 0).type;
        const bool keys = !is_real(type) && one_in(2);
        const cuatom_axis axis =
            random_axis(type, keys ? CUATOM_BINS_KEYS : even_binning(type), bins);
        check_bins(variant, how == EQUAL || most < 2000000 ? most : 2000000,
                   (histogram_plan){1, {axis}, how, false});
    }
}

START_TEST(weighted_bins) {
    const int64_t bins = affordable_bins(bin_counts[_i] < 2000000 ? bin_counts[_i] : 3000000);
    for (sampling how = UNIFORM; how <= EQUAL; how++) {
        const cuatom_axis axis = random_axis(CUATOM_F64, CUATOM_BINS_EVEN, bins);
        check_bins((int)random_below(REAL_TYPES), samples_for(1) / 3,
                   (histogram_plan){1, {axis}, how, true});
    }
}

START_TEST(stored_edges) {
    static const int64_t counts[] = {1, 256, 4096, 9000, 20000, 70000, 300000};
    static const cuatom_binning binnings[] = {CUATOM_BINS_GIVEN, CUATOM_BINS_LOG,
                                              CUATOM_BINS_LOG_AUTO, CUATOM_BINS_EVEN_AUTO};
    for (int k = 0; k < COUNT_OF(counts); k++) {
        const cuatom_axis axis = random_axis(CUATOM_F64, binnings[_i], counts[k]);
        const sampling how = (sampling)random_below(SAMPLINGS);
        check_bins((int)random_below(REAL_TYPES), samples_for(1) / 3,
                   (histogram_plan){1, {axis}, how, one_in(4)});
    }
}

START_TEST(joint_bins) {
    static const shape grids[] = {{2, {128, 128}},   {2, {240, 240}},  {2, {300, 350}},
                                  {2, {1000, 700}},  {2, {1, 70000}},  {3, {16, 16, 16}},
                                  {3, {64, 64, 64}}, {3, {2, 9000, 3}}};
    for (int way = 0; way < 3; way++) {
        const int variant = way == 0 ? 0 : (int)random_below(TYPES);
        const int type = recipe_for(variant, 0).type;
        histogram_plan plan = {.variables = grids[_i].rank, .weighted = way == 2};
        plan.sampling = way == 1 ? EQUAL : UNIFORM;
        for (int v = 0; v < plan.variables; v++)
            plan.axis[v] = random_axis(type, way == 2 ? random_binning(type) : even_binning(type),
                                       grids[_i].extent[v]);
        check_bins(variant, samples_for(1) / 3, plan);
    }
}

/* Tables a little too large for shared memory are packed into narrow fields, but
 * only for very many samples. Keys repeated by a zero stride give those cheaply,
 * and the piles make fields carry into their neighbours. */
START_TEST(very_many_samples) {
    static const int64_t tables[] = {65537, 200001, 262144, 440003, 1000001};
    const int64_t bins = tables[_i], n = affordable_length(1000003);
    const int64_t repeats = on_device && requested_size() != SIZE_SMALL ? 150 : 3;
    begin_case();
    array *keys = new_vector("key", CUATOM_I32, n),
          *counts = new_vector("counts", CUATOM_I64, bins);
    number *count = wanted(counts);
    for (int64_t k = 0; k < bins; k++)
        count[k] = integer(0);
    for (int64_t i = 0; i < n; i++) {
        const int64_t pile = one_in(2) ? random_below(20) : bins - 1 - random_below(20);
        keys->value[i] = integer(one_in(4) ? pile : random_below(bins));
        count[keys->value[i].integer].integer += repeats;
    }
    store(keys);
    cuatom_view repeated = cuatom_view_array(data_of(keys), CUATOM_I32, 2, (int64_t[]){n, repeats});
    repeated.stride[1] = 0;
    const cuatom_axis axis = {.size = sizeof axis, .binning = CUATOM_BINS_KEYS, .bins = bins};
    end_call(cuatom_histogram(begin_call(), 1, &repeated, &axis, NULL, &counts->view),
             CUATOM_SUCCESS);
}

/* Counts that would not stay in the GPU's cache are kept in 32 bits, if samples are plenty. */
START_TEST(a_table_beyond_the_cache) {
    const int64_t bins = 4000001;
    recipe r = recipe_for(_i, 4 * bins + 5);
    r.manner = TYPED;
    const cuatom_axis axis = random_axis(r.type, even_binning(r.type), bins);
    check_plan(&r, &(histogram_plan){1, {axis}, _i % 2 ? CLUSTERED : UNIFORM, false});
}

START_TEST(adding_to_a_table_twice_the_cache) {
    const int64_t bins = 8000001, n = 4 * bins;
    array *keys = new_vector("key", CUATOM_I32, n),
          *counts = new_vector("counts", CUATOM_I64, bins);
    fill_constant(counts, integer(UINT32_MAX));
    number *count = wanted(counts);
    for (int64_t i = 0; i < n; i++) {
        keys->value[i] = integer(one_in(4) ? bins - 1 : random_below(bins));
        count[keys->value[i].integer].integer++;
    }
    store(keys);
    const cuatom_axis axis = {.size = sizeof axis, .binning = CUATOM_BINS_KEYS, .bins = bins};
    const cuatom_options options = {.size = sizeof options, .flags = CUATOM_ACCUMULATE};
    end_call(cuatom_histogram(begin_call(), 1, &keys->view, &axis, &options, &counts->view),
             CUATOM_SUCCESS);
}

int main(void) {
    const bool has_room = on_device && requested_size() != SIZE_SMALL;
    const test_entry tests[] = {{even_bins, COUNT_OF(bin_counts)},
                                {weighted_bins, COUNT_OF(bin_counts)},
                                {stored_edges, 4},
                                {joint_bins, 8},
                                {very_many_samples, 5},
                                {a_table_beyond_the_cache, has_room ? TYPES : 0},
                                {adding_to_a_table_twice_the_cache, has_room}};
    return run_tests(tests, COUNT_OF(tests));
}
