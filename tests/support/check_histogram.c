/* cuatom_histogram and its typed calls. */
#include "check_histogram.h"

#include <inttypes.h>

enum { BELOW = -1, ABOVE = -2, NOT_A_NUMBER = -3, OUTSIDES = 3 };

typedef struct variable {
    cuatom_axis axis;
    array *x, *edges, *outside;
    double *edge;  /* the reference's own */
    int64_t first; /* the key of the first bin */
} variable;

static bool is_logarithmic(const cuatom_axis *axis) {
    return axis->binning == CUATOM_BINS_LOG || axis->binning == CUATOM_BINS_LOG_AUTO;
}

static bool is_automatic(const cuatom_axis *axis) {
    return axis->binning == CUATOM_BINS_EVEN_AUTO || axis->binning == CUATOM_BINS_LOG_AUTO;
}

static bool is_integral(const cuatom_axis *axis) {
    return axis->binning == CUATOM_BINS_INTEGER || axis->binning == CUATOM_BINS_KEYS;
}

cuatom_binning even_binning(int type) {
    return is_real(type) ? CUATOM_BINS_EVEN : CUATOM_BINS_INTEGER;
}

cuatom_binning random_binning(int type) {
    if (one_in(4))
        return even_binning(type);
    return (cuatom_binning)(1 + random_below(is_real(type) ? CUATOM_BINS_GIVEN : CUATOM_BINS_KEYS));
}

cuatom_axis random_axis(int type, cuatom_binning binning, int64_t bins) {
    cuatom_axis axis = CUATOM_AXIS_INIT;
    axis.binning = binning;
    axis.bins = bins;
    if (binning == CUATOM_BINS_INTEGER) {
        const int64_t most = identity(type, CUATOM_OP_MIN).integer;
        axis.integer_lo = one_in(5) ? -most - 1 : 100 - random_size(most / 2);
        axis.integer_hi = one_in(5) ? most : axis.integer_lo + random_size(most / 2);
    } else if (is_logarithmic(&axis)) {
        axis.lo = exp(is_real(type) ? 40 * random_fraction() - 30 : 3 * random_fraction());
        if (type == CUATOM_I64 && one_in(3))
            axis.lo *= 0x1p48;
        axis.hi = axis.lo * (1 + (double)random_size(is_real(type) ? 1000000000000 : 10000000) / 4);
    } else if (binning != CUATOM_BINS_KEYS) {
        const double scale = (double)random_size(1000000) * (is_real(type) ? 1e-3 : 10);
        axis.lo = one_in(4) ? 0 : scale * (4 * random_fraction() - 3);
        if (type == CUATOM_I64 && one_in(3))
            axis.lo = (double)(int64_t)random_bits() / 2;
        axis.hi = fmax(axis.lo + scale, nextafter(axis.lo, INFINITY));
    }
    return axis;
}

/* ---- Edges ---- */

static void even_edges(double *edge, double lo, double hi, int64_t bins) {
    const double scale = isinf(hi - lo) ? 2 : 1, step = (hi / scale - lo / scale) / (double)bins;
    for (int64_t k = 0; k < bins; k++) {
        const volatile double unfused = (double)k * step;
        edge[k] = scale * (lo / scale + unfused);
    }
    edge[bins] = hi;
}

/* The last bit of some edges is the library's to choose; the host has to choose the same. */
static void ask_for_edges(double *edge, cuatom_axis axis, const double *sample) {
    axis.edges = edge;
    axis.outside = NULL;
    const cuatom_view x = cuatom_view_scalar(sample, CUATOM_F64);
    const cuatom_view counts =
        cuatom_view_vector(case_scratch(axis.bins, sizeof(int64_t)), CUATOM_I64, axis.bins);
    REQUIRE_SUCCESS(cuatom_histogram(NULL, 1, &x, &axis, NULL, &counts));
}

static void log_edges(double *edge, cuatom_axis axis) {
    axis.binning = CUATOM_BINS_LOG;
    ask_for_edges(edge, axis, &axis.lo);
    EXPECT(edge[0] == axis.lo && edge[axis.bins] == axis.hi);
    const long double growth = logl((long double)axis.hi / axis.lo) / axis.bins;
    for (int64_t k = 1; k <= axis.bins; k += 1 + axis.bins / 1000) {
        const long double exact = axis.lo * expl(growth * k);
        if (edge[k] < edge[k - 1] ||
            fabsl(edge[k] - exact) > 2 * DBL_EPSILON * exact + DBL_TRUE_MIN) {
            fail_case("edge %" PRId64 " is %.17g, wanted %.20Lg", k, edge[k], exact);
            return;
        }
    }
}

/* Uneven, with some repeats, and in clusters between rare jumps. */
static void clustered_edges(double *edge, const cuatom_axis *axis) {
    const int64_t jumps = random_size(axis->bins);
    const double jump = one_in(2) ? 1e3 : 1e9;
    edge[0] = 0;
    for (int64_t k = 1; k <= axis->bins; k++)
        edge[k] = edge[k - 1] + (one_in(10) ? 0 : random_fraction() * (one_in(jumps) ? jump : 1));
    const double scale = (axis->hi - axis->lo) / (edge[axis->bins] + 1e-3);
    for (int64_t k = 0; k <= axis->bins; k++)
        edge[k] = axis->lo + scale * edge[k];
}

static void random_edges(double *edge, const cuatom_axis *axis) {
    const int64_t bins = axis->bins, middle = random_below(bins + 1);
    const double growth = (5 + 35 * random_fraction()) / (double)bins;
    const bool logarithmic = one_in(3), far = one_in(3); /* the first, on both sides of zero */
    if (!logarithmic)
        clustered_edges(edge, axis);
    for (int64_t k = 0; logarithmic && k <= bins; k++)
        edge[k] = 1e-3 * sinh(growth * (double)(k - middle));
    if (far || one_in(8))
        edge[0] = far ? -1e30 : -INFINITY;
    if (far || one_in(8))
        edge[bins] = far ? 1e30 : INFINITY;
    describe("%s edges from %g to %g", logarithmic ? "doubly logarithmic" : "clustered", edge[0],
             edge[bins]);
}

static int64_t integer_edge(const variable *v, int64_t k) {
    const cuatom_axis *axis = &v->axis;
    if (axis->binning == CUATOM_BINS_KEYS)
        return v->first + k;
    const int128 width = (int128)axis->integer_hi - axis->integer_lo;
    return (int64_t)(axis->integer_lo + (k * width + axis->bins - 1) / axis->bins);
}

/* Edges for floats are floats, if the bins are wider than the gaps between floats. */
static void round_edges(variable *v) {
    const int64_t bins = v->axis.bins;
    const double lo = v->edge[0], hi = v->edge[bins], largest = fmax(fabs(lo), fabs(hi));
    const double margin = 1 + 0x1p-20;
    if (v->x->view.type != CUATOM_F32 || isinf((float)largest) || largest < FLT_TRUE_MIN)
        return;
    const double gap = fmax(ldexp(FLT_EPSILON, ilogb(nextafter(largest, 0))), FLT_TRUE_MIN);
    const bool distinct =
        is_logarithmic(&v->axis)
            ? lo >= FLT_TRUE_MIN &&
                  logl((long double)hi / lo) / bins > margin * fmax(FLT_EPSILON, FLT_TRUE_MIN / lo)
            : (hi - lo) / (double)bins > margin * gap;
    for (int64_t k = 0; distinct && k <= bins; k++) {
        v->edge[k] = (float)v->edge[k];
        EXPECT(k == 0 || v->edge[k - 1] < v->edge[k]);
    }
}

static void set_edges(variable *v) {
    const cuatom_axis *axis = &v->axis;
    if (is_logarithmic(axis))
        log_edges(v->edge, *axis);
    else if (axis->binning == CUATOM_BINS_GIVEN)
        random_edges(v->edge, axis);
    else if (!is_integral(axis))
        even_edges(v->edge, axis->lo, axis->hi, axis->bins);
    else
        for (int64_t k = 0; k <= axis->bins; k++)
            v->edge[k] = (double)integer_edge(v, k);
    if (axis->binning != CUATOM_BINS_GIVEN)
        round_edges(v);
}

static void widen_constant(variable *v, double sample) {
    const int64_t bins = v->axis.bins;
    if (!is_logarithmic(&v->axis) && fabs(sample) * (double)bins < 1e14) {
        even_edges(v->edge, sample - 0.5, sample + 0.5, bins);
        return;
    }
    ask_for_edges(v->edge, v->axis, &sample);
    bool rising = true;
    for (int64_t k = 0; k < bins; k++)
        rising &= v->edge[k] < v->edge[k + 1];
    EXPECT(rising || sample < DBL_MIN);
    EXPECT(v->edge[0] <= sample && sample <= v->edge[bins]);
}

static bool sample_of(const variable *all, int which, const selection *s, int64_t i, number *x) {
    if (!selects(s, all[0].x, i, x))
        return false;
    if (which > 0)
        *x = all[which].x->value[i];
    return true;
}

/* A long double holds every double and every 64-bit integer. */
static long double exactly(int type, number x) {
    return is_real(type) ? (long double)x.real : (long double)x.integer;
}

static double rounded_towards(long double x, double direction) {
    const double near = (double)x;
    return (direction < 0 ? near > x : near < x) ? nextafter(near, direction) : near;
}

static void fit_edges(variable *all, int which, const selection *s) {
    variable *v = &all[which];
    const bool log = is_logarithmic(&v->axis);
    fold min = empty_fold(CUATOM_F64, CUATOM_OP_MIN, 0),
         max = empty_fold(CUATOM_F64, CUATOM_OP_MAX, 0);
    number sample;
    for (int64_t i = 0; i < v->x->count; i++) {
        const long double x =
            sample_of(all, which, s, i, &sample) ? exactly(v->x->view.type, sample) : NAN;
        if (isfinite(x) && (!log || x > 0)) {
            fold_in(&min, real(rounded_towards(x, -INFINITY)), i);
            fold_in(&max, real(rounded_towards(x, INFINITY)), i);
        }
    }
    v->axis.lo = min.index < 0 ? (log ? 1 : 0) : min.value.real;
    v->axis.hi = min.index < 0 ? (log ? 10 : 1) : max.value.real;
    describe("the data of variable %d span [%.17g, %.17g]", which, v->axis.lo, v->axis.hi);
    if (v->axis.lo == v->axis.hi) {
        widen_constant(v, v->axis.lo);
        round_edges(v);
    } else {
        set_edges(v);
    }
    v->axis.lo = v->axis.hi = 0;
}

/* ---- Samples ---- */

static number nearest(int type, double x) {
    if (is_real(type))
        return narrow(type, real(x));
    const double most = type == CUATOM_I32 ? 2e9 : 9e18;
    return integer((int64_t)fmax(fmin(x, most), -most));
}

/* Edge k, or the value of the samples' type next below or above it. */
static number beside_edge(const variable *v, int type, int64_t k, int side) {
    if (!is_real(type)) {
        const int64_t edge =
            is_integral(&v->axis) ? integer_edge(v, k) : nearest(type, v->edge[k]).integer;
        return narrow(type, integer((int64_t)((uint64_t)edge + (uint64_t)side)));
    }
    if (side == 0)
        return nearest(type, v->edge[k]);
    const float toward = side > 0 ? INFINITY : -INFINITY;
    return real(type == CUATOM_F32 ? nextafterf((float)v->edge[k], toward)
                                   : nextafter(v->edge[k], toward));
}

static number inside_bin(const variable *v, int type, int64_t k) {
    const double share = random_fraction(), x = v->edge[k] * (1 - share) + v->edge[k + 1] * share;
    if (!is_integral(&v->axis))
        return nearest(type, x);
    return fabs(x) < 0x1p62 ? narrow(type, integer((int64_t)floor(x))) : beside_edge(v, type, k, 1);
}

static number stray_sample(const variable *v, int type) {
    static const double reals[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0};
    if (one_in(2))
        return one_in(2) ? beside_edge(v, type, 0, -1) : beside_edge(v, type, v->axis.bins, 1);
    if (is_real(type))
        return real(PICK(reals));
    if (type == CUATOM_I64 && one_in(3))
        return integer((INT64_C(1) << 32) + 1);
    return identity(type, one_in(2) ? CUATOM_OP_MIN : CUATOM_OP_MAX);
}

static void fill_samples(const variable *v, sampling how) {
    array *x = v->x;
    const int type = x->view.type;
    const int64_t bins = v->axis.bins, centre = random_below(bins), spread = random_size(40);
    const int64_t rarity = one_in(3) ? INT64_MAX : 4 * random_size(x->count + 1);
    const number constant = inside_bin(v, type, centre);
    static const key_order orders[] = {[SORTED] = SORTED_KEYS, HOT_KEYS, CROWDED_KEYS};
    const int64_t *bin = how >= SORTED ? draw_cells(x->count, bins, orders[how]) : NULL;
    for (int64_t i = 0; i < x->count; i++) {
        if (how == ON_EDGES)
            x->value[i] = beside_edge(v, type, (i / 3 + centre) % (bins + 1), (int)(i % 3) - 1);
        else if (one_in(rarity))
            x->value[i] = stray_sample(v, type);
        else if (how == EQUAL)
            x->value[i] = constant;
        else if (how == CLUSTERED && !one_in(10))
            x->value[i] = inside_bin(v, type, (centre + random_size(spread)) % bins);
        else
            x->value[i] = inside_bin(v, type, bin ? bin[i] : random_below(bins));
    }
    store(x);
}

/* ---- The reference ---- */

static int64_t integer_bin(const variable *v, int64_t x) {
    const cuatom_axis *axis = &v->axis;
    const bool keys = axis->binning == CUATOM_BINS_KEYS;
    const int128 lo = keys ? v->first : axis->integer_lo;
    const int128 hi = keys ? v->first + axis->bins - 1 : axis->integer_hi;
    if (x < lo || x > hi)
        return x < lo ? BELOW : ABOVE;
    if (x == hi)
        return axis->bins - 1;
    return (int64_t)(keys ? x - lo : (x - lo) * axis->bins / (hi - lo));
}

static int64_t bin_of(const variable *v, number sample) {
    if (is_integral(&v->axis))
        return integer_bin(v, sample.integer);
    const long double x = exactly(v->x->view.type, sample);
    const double *edge = v->edge;
    const int64_t bins = v->axis.bins;
    if (isnan(x))
        return NOT_A_NUMBER;
    if (x < edge[0] || x > edge[bins])
        return x < edge[0] ? BELOW : ABOVE;
    /* A guess that proves right saves the search. */
    const double guess = ((double)x - edge[0]) / (edge[bins] - edge[0]) * (double)bins;
    int64_t k = guess >= 0 && guess < (double)bins ? (int64_t)guess : 0;
    if (edge[k] <= x && x < edge[k + 1])
        return k;
    k = 0;
    for (int64_t left = bins; left > 1; left -= left / 2)
        k += edge[k + left / 2] <= x ? left / 2 : 0;
    return k;
}

static void want_counts(const variable *all, int variables, int64_t n, const selection *s,
                        const array *weights, array *counts) {
    int64_t *cells = case_scratch(weights ? n : 0, sizeof *cells);
    number sample;
    for (int64_t i = 0; i < n; i++) {
        int64_t cell = 0;
        bool inside = true;
        for (int v = variables - 1; v >= 0; v--) {
            if (!sample_of(all, v, s, i, &sample)) {
                inside = false;
                break;
            }
            const int64_t bin = bin_of(&all[v], sample);
            if (bin < 0 && all[v].outside)
                all[v].outside->value[-1 - bin].integer++;
            inside &= bin >= 0;
            cell = cell * all[v].axis.bins + bin;
        }
        if (weights)
            cells[i] = inside ? cell : -1;
        else if (inside)
            counts->value[cell].integer++;
    }
    if (weights)
        want_cell_sums(counts, cells, weights->value, n);
}

/* ---- The call ---- */

static void start_tally(array *tally, bool accumulate) {
    number *value = wanted(tally);
    for (int64_t k = 0; k < tally->count; k++)
        value[k] = whole(tally->view.type, accumulate ? UINT32_MAX - k % 5 : 0);
    if (accumulate && is_exact(tally->view.type, CUATOM_OP_SUM))
        exact_oracle->fill(tally);
    else if (accumulate)
        store(tally);
}

static void add_axis_arrays(variable *v, bool accumulate) {
    const bool given = v->axis.binning == CUATOM_BINS_GIVEN;
    if (given || (v->axis.bins < 1000000 && one_in(2))) {
        v->edges = new_array("edges", CUATOM_F64, VECTOR(v->axis.bins + 1), DENSE, result_memory());
        for (int64_t k = 0; k <= v->axis.bins; k++)
            v->edges->value[k] = real(v->edge[k]);
        v->edges->is_output = !given;
        if (given)
            store(v->edges);
    }
    if (one_in(2)) {
        v->outside = new_array("outside", CUATOM_I64, VECTOR(OUTSIDES), SHIFTED, result_memory());
        start_tally(v->outside, accumulate);
    }
    v->axis.edges = data_of(v->edges);
    v->axis.outside = data_of(v->outside);
}

static cuatom_status typed_histogram(cuatom_context *ctx, const variable *v, int64_t *counts) {
    const cuatom_axis *a = &v->axis;
    const void *x = v->x->view.data;
    const int type = v->x->view.type;
    const int64_t n = v->x->count;
    if (a->binning == CUATOM_BINS_KEYS)
        return INTEGER_CALL(bincount, type, ctx, x, n, a->bins, counts);
    if (type == CUATOM_I32)
        return cuatom_histogram_i32(ctx, x, n, (int32_t)a->integer_lo, (int32_t)a->integer_hi,
                                    a->bins, counts);
    if (type == CUATOM_I64)
        return cuatom_histogram_i64(ctx, x, n, a->integer_lo, a->integer_hi, a->bins, counts);
    return REAL_CALL(histogram, type, ctx, x, n, a->lo, a->hi, a->bins, counts);
}

static void describe_plan(const histogram_plan *plan) {
    static const char *const binnings[] = {"",         "EVEN",  "LOG",     "EVEN_AUTO",
                                           "LOG_AUTO", "GIVEN", "INTEGER", "KEYS"};
    static const char *const samplings[] = {"uniform", "equal", "clustered", "on edges",
                                            "sorted",  "hot",   "crowded"};
    for (const cuatom_axis *a = plan->axis; a < plan->axis + plan->variables; a++)
        describe("%" PRId64 " %s bins, [%.17g, %.17g], integers [%" PRId64 ", %" PRId64
                 "], samples %s",
                 a->bins, binnings[a->binning], a->lo, a->hi, a->integer_lo, a->integer_hi,
                 samplings[plan->sampling]);
}

void check_plan(const recipe *r, const histogram_plan *plan) {
    describe_plan(plan);
    if (plan->variables < 1)
        abandon_test();
    const bool general = r->manner != TYPED;
    bool accumulate = general && one_in(4);
    const int64_t first = general && one_in(3) ? 1 : 0;
    variable all[CUATOM_MAX_VARIABLES] = {0};
    shape cells = {plan->variables, {0}};
    for (int k = 0; k < plan->variables; k++) {
        variable *v = &all[k];
        v->axis = plan->axis[k];
        v->first = first;
        v->x = k == 0 ? new_input(r, "x[0]") : new_companion(r, "next x", r->type, false);
        v->edge = case_scratch(v->axis.bins + 1, sizeof *v->edge);
        cells.extent[k] = v->axis.bins;
        accumulate &= !is_automatic(&v->axis);
        set_edges(v);
        fill_samples(v, plan->sampling);
    }
    selection s = choose_selection(r, all[0].x);
    s.options.flags &= ~(uint32_t)CUATOM_FORTRAN;
    s.options.flags |= (first ? CUATOM_FORTRAN : 0) | (accumulate ? CUATOM_ACCUMULATE : 0);
    for (int k = 1; k < plan->variables; k++)
        if (is_automatic(&all[k].axis)) /* refused together with bounds */
            s.options.flags &= ~(uint32_t)BOUNDS;

    cuatom_view views[CUATOM_MAX_VARIABLES];
    cuatom_axis axes[CUATOM_MAX_VARIABLES];
    for (int k = 0; k < plan->variables; k++) {
        if (is_automatic(&all[k].axis))
            fit_edges(all, k, &s);
        if (general)
            add_axis_arrays(&all[k], accumulate);
        views[k] = all[k].x->view;
        axes[k] = all[k].axis;
    }
    array *weights = NULL;
    if (plan->weighted) {
        weights = new_companion(r, "weights", one_in(2) ? CUATOM_F64 : CUATOM_F32, false);
        fill_for(weights, CUATOM_OP_SUM);
        s.options.weights = &weights->view;
    }
    const int count_type = weights ? CUATOM_F64 : CUATOM_I64;
    array *counts = general && count_of(cells) < 100000
                        ? new_result("counts", count_type, cells)
                        : new_array("counts", count_type, cells,
                                    r->layout == SHIFTED ? SHIFTED : DENSE, result_memory());
    start_tally(counts, accumulate);
    want_counts(all, plan->variables, count_of(r->shape), &s, weights, counts);

    const cuatom_options *options = options_of(&s);
    cuatom_context *ctx = begin_call();
    end_call(general ? cuatom_histogram(ctx, plan->variables, views, axes, options, &counts->view)
                     : typed_histogram(ctx, all, counts->view.data),
             CUATOM_SUCCESS);
}

void check_histogram(const recipe *r) {
    static const int64_t most_bins[] = {5000, 150, 30};
    const bool general = r->manner != TYPED;
    histogram_plan plan = {.variables = general && one_in(2) ? 1 + (int)random_below(3) : 1};
    plan.sampling = (sampling)random_below(SAMPLINGS);
    plan.weighted = general && (exact_oracle || one_in(3));
    for (int k = 0; k < plan.variables; k++) {
        cuatom_binning binning = general ? random_binning(r->type) : even_binning(r->type);
        if (!general && !is_real(r->type) && one_in(2))
            binning = CUATOM_BINS_KEYS;
        plan.axis[k] = random_axis(r->type, binning, random_size(most_bins[plan.variables - 1]));
    }
    check_plan(r, &plan);
}
