#include "recipe.h"

#include <inttypes.h>
#include <stdio.h>

enum { SMALL_MOST = 70001 };

case_check *const family_checks[FAMILIES] = {check_reduce,    check_per_dim, check_atomic,
                                             check_extrema,   check_scan,    check_scatter,
                                             check_histogram, check_pack,    check_particles};

int random_variant(case_check *check) {
    return (int)random_below(check == check_atomic ? TYPES_BY_EXTREMA : TYPES_BY_OPS);
}

recipe recipe_for(int variant, int64_t n) {
    return (recipe){(cuatom_type)(CUATOM_F64 + variant % TYPES),
                    (cuatom_op)(CUATOM_OP_MIN + variant / TYPES),
                    VECTOR(n),
                    DENSE,
                    PLAIN,
                    NO_DIM,
                    false};
}

int64_t affordable_length(int64_t n) {
    return requested_size() == SIZE_SMALL && n > SMALL_MOST ? SMALL_MOST : n;
}

int64_t large_count(void) {
    const int64_t count = on_device ? 100000 * random_size(40) : 40000 * random_size(4);
    return affordable_length(count + random_below(10000));
}

shape swapped_shape(int64_t elements) {
    shape s = {.rank = 2 + (int)random_below(3)};
    int64_t left = 1 + elements / (s.extent[s.rank - 1] = 1 + random_size(499));
    const int longest = (int)random_below(s.rank - 1);
    for (int d = 0; d < s.rank - 1; d++)
        if (d != longest)
            left /= s.extent[d] = random_size((int64_t)sqrt((double)left));
    s.extent[longest] = left;
    return s;
}

int repetitions(int usual) {
    if (requested_size() == SIZE_SMALL)
        return 1 + usual / 25;
    return usual;
}

/* The serial reference sets the pace, so a sweep leaves out some long cases. */
static void offer(const recipe *r, case_check *check) {
    const int64_t count = count_of(r->shape);
    if (requested_size() == SIZE_SMALL
            ? count > SMALL_MOST || !one_in(32)
            : (exact_oracle && count < 1000 && one_in(2)) ||
                  (exact_oracle ? 3 : 1) * random_below(count) > (on_device ? 100000 : 20000))
        return;
    begin_case();
    check(r);
}

void sweep_lengths(int variant, case_check *check, manner simplest) {
    static const int64_t lengths[] = {
        0,     1,     2,     3,     4,     5,     7,      8,      9,      15,
        16,    17,    31,    32,    33,    63,    64,     65,     127,    128,
        129,   255,   256,   257,   511,   513,   1023,   1024,   1025,   2047,
        2049,  4095,  4096,  4097,  7168,  8191,  8193,   14335,  14336,  14337,
        16384, 28671, 28672, 28673, 32769, 65536, 100003, 262145, 458753, 1000003};
    for (int k = 0; k < COUNT_OF(lengths); k++) {
        recipe r = recipe_for(variant, lengths[k]);
        for (int way = 0; way < 5; way++) {
            r.layout = way % 2 ? SHIFTED : DENSE;
            r.manner = way < 2 ? simplest : way < 4 ? FILTERED : PLAIN;
            offer(&r, check);
        }
    }
}

void sweep_rows(int variant, case_check *check) {
    static const int64_t wide[] = {33, 64, 100, 256, 513, 5001};
    enum { NARROW = 20 };
    for (int k = 0; k < NARROW + COUNT_OF(wide); k++) {
        const int64_t width = k < NARROW ? k + 1 : wide[k - NARROW];
        for (int way = 0; way < 4; way++) {
            recipe r = recipe_for(variant, 0);
            const int64_t rows = 1 + random_size(way == 3 ? 300000 : 30000) / width;
            const int64_t planes = 1 + random_below(5);
            r.shape = (shape){3, {width, 1 + rows / planes, planes}};
            if (way == 3 && k >= NARROW)
                r.shape = (shape){3, {width, 13, 1 + 30000 / width}};
            r.layout = way == 2 ? PITCHED : HALO;
            r.manner = way == 0 || one_in(3) ? PLAIN : FILTERED;
            offer(&r, check);
        }
    }
}

recipe random_recipe(int variant, int64_t most) {
    recipe r = recipe_for(variant, 0);
    r.shape.rank = (int)(one_in(2) ? 1 + random_below(3) : random_below(CUATOM_MAX_RANK + 1));
    int64_t left = random_size(most);
    for (int d = 0; d < r.shape.rank; d++) {
        const int64_t share = (int64_t)pow((double)left, 1.0 / (r.shape.rank - d));
        const int64_t extent = d + 1 == r.shape.rank ? left : random_size(3 * share);
        const int64_t place = random_below(d + 1);
        r.shape.extent[d] = r.shape.extent[place];
        r.shape.extent[place] = one_in(60) ? 0 : extent;
        left = (left + extent - 1) / extent;
    }
    r.layout = one_in(3) ? MIXED : (layout)random_below(INPUT_LAYOUTS);
    r.manner = one_in(4) ? PLAIN : FILTERED;
    if (r.shape.rank > 0 && one_in(2))
        r.dim = (int)random_below(r.shape.rank);
    return r;
}

void sweep_sections(int variant, case_check *check, int cases) {
    for (int k = 0; k < repetitions(cases); k++) {
        begin_case();
        const recipe r = random_recipe(variant, affordable_length(k % 8 ? 5000 : 200000));
        check(&r);
    }
}

void sweep_lines(int variant, case_check *check) {
    static const shape shapes[] = {
        {2, {3, 1000000}},  {2, {1000000, 3}},  {2, {5, 60001}},    {2, {60001, 5}},
        {2, {10000, 70}},   {2, {70, 10000}},   {2, {1024, 300}},   {2, {32, 2049}},
        {2, {2500, 33}},    {2, {16, 52000}},   {3, {64, 64, 64}},  {3, {33, 100, 17}},
        {3, {2, 40001, 3}}, {3, {256, 9, 240}}, {3, {130, 513, 2}}, {4, {7, 12, 31, 9}},
        {2, {0, 300}},      {3, {40, 0, 5}},    {2, {1, 30000}},    {1, {70000}}};
    static const layout others[] = {HALO, HALO, HALO, SHIFTED, PITCHED, TRANSPOSED, MIXED, DENSE};
    for (int k = 0; k < COUNT_OF(shapes); k++) {
        recipe r = recipe_for(variant, 0);
        r.shape = shapes[k];
        for (r.dim = 0; r.dim < r.shape.rank; r.dim++) {
            r.layout = DENSE;
            r.manner = PLAIN;
            offer(&r, check);
            r.layout = PICK(others);
            r.manner = one_in(3) ? PLAIN : FILTERED;
            offer(&r, check);
        }
    }
}

void sweep_memories(int variant, case_check *check) {
    for (int k = 0; k < repetitions(6); k++) {
        begin_case();
        if (k == 0)
            input_memory = CUATOM_MEMORY_MANAGED;
        else
            input_memory = one_in(3) ? CUATOM_MEMORY_PINNED : CUATOM_MEMORY_HOST;
        const recipe r = random_recipe(variant, 2000);
        check(&r);
    }
}

array *new_input(const recipe *r, const char *name) {
    static const char *const ops[] = {"", "min", "max", "sum"};
    describe("%s call, op %s", r->manner == TYPED ? "typed" : "general", ops[r->op]);
    return new_array(name, r->type, r->shape, r->layout, input_memory);
}

array *new_companion(const recipe *r, const char *name, int type, bool is_output) {
    const layout choices = is_output ? OUTPUT_LAYOUTS : INPUT_LAYOUTS;
    layout how = r->layout;
    if (is_output && r->manner == CROSSED)
        how = how == TRANSPOSED || how == SHUFFLED ? DENSE : TRANSPOSED;
    else if (how >= choices || (r->manner == FILTERED && one_in(3)))
        how = (layout)random_below(choices);
    else if (how <= SHIFTED && one_in(5))
        how = how == DENSE ? SHIFTED : DENSE;
    return new_array(name, type, r->shape, how, input_memory);
}

/* ---- Selections ---- */

void add_mask(selection *s, const recipe *r) {
    s->mask = new_companion(r, "mask", one_in(2) ? CUATOM_I8 : CUATOM_I32, false);
    fill_mask(s->mask);
    s->options.mask = &s->mask->view;
    s->options.flags |= one_in(3) ? CUATOM_INVERT_MASK : 0;
}

/* Mostly at or beside an element, where `>` and `>=` part. */
static double random_bound(const array *x) {
    static const double landmarks[] = {0.0,    -0.0,   0.5,     INFINITY, -INFINITY, 1e300,
                                       -1e300, 0x1p63, -0x1p63, 0x1p31,   -0x1p31,   1e-320};
    const double near = x->count ? as_double(x->view.type, x->value[random_below(x->count)]) : 0;
    if (isnan(near) || one_in(5))
        return PICK(landmarks);
    return one_in(2) ? near : nextafter(near, one_in(2) ? INFINITY : -INFINITY);
}

void choose_filter(cuatom_options *options, const array *x) {
    if (one_in(4))
        options->flags |= CUATOM_ABSOLUTE;
    const double a = random_bound(x), b = random_bound(x);
    if (one_in(4)) {
        options->flags |= one_in(2) ? CUATOM_ABOVE : CUATOM_AT_LEAST;
        options->lower = fmin(a, b);
    }
    if (one_in(4)) {
        options->flags |= one_in(2) ? CUATOM_BELOW : CUATOM_AT_MOST;
        options->upper = fmax(a, b);
    }
}

selection choose_selection(const recipe *r, const array *x) {
    selection s = {CUATOM_OPTIONS_INIT, NULL};
    if (r->manner != TYPED && one_in(4))
        s.options.flags |= CUATOM_FORTRAN;
    if (r->manner == CROSSED ? one_in(2) : r->manner != FILTERED)
        return s;
    if (!one_in(3))
        add_mask(&s, r);
    choose_filter(&s.options, x);
    return s;
}

void choose_dim(selection *s, int dim, uint32_t flag) {
    if (dim != NO_DIM) {
        s->options.flags |= flag;
        s->options.dim = dim + origin(s->options.flags);
    }
}

const cuatom_options *options_of(const selection *s) {
    static const char *const names[] = {
        "INVERT_MASK", "ABSOLUTE", "ABOVE",      "AT_LEAST",  "BELOW",   "AT_MOST", "FORTRAN",
        "ALONG_DIM",   "PER_DIM",  "ACCUMULATE", "EXCLUSIVE", "REVERSE", "BACK"};
    const cuatom_options *o = &s->options;
    char flags[160] = "";
    for (int bit = 0, used = 0; bit < COUNT_OF(names); bit++)
        if (o->flags >> bit & 1)
            used += snprintf(flags + used, sizeof flags - (size_t)used, " %s", names[bit]);
    if (o->flags)
        describe("flags%s; lower %.17g, upper %.17g, dim %" PRId64, flags, o->lower, o->upper,
                 o->dim);
    const bool none = !o->flags && !o->mask && !o->weights && !o->segments && !o->start;
    return none && one_in(2) ? NULL : o;
}

/* A long double holds every double and every 64-bit integer. */
static bool within_bounds(const cuatom_options *o, int type, number value) {
    if (is_nan(type, value))
        return false;
    const long double x = is_real(type) ? (long double)value.real : (long double)value.integer;
    return (!(o->flags & CUATOM_ABOVE) || x > o->lower) &&
           (!(o->flags & CUATOM_AT_LEAST) || x >= o->lower) &&
           (!(o->flags & CUATOM_BELOW) || x < o->upper) &&
           (!(o->flags & CUATOM_AT_MOST) || x <= o->upper);
}

bool selects(const selection *s, const array *x, int64_t i, number *value) {
    const uint32_t flags = s->options.flags;
    if (s->mask && (s->mask->value[i].integer != 0) == ((flags & CUATOM_INVERT_MASK) != 0))
        return false;
    if (!x)
        return true;
    const int type = x->view.type;
    *value = x->value[i];
    if (flags & CUATOM_ABSOLUTE && is_real(type))
        value->real = fabs(value->real);
    else if (flags & CUATOM_ABSOLUTE && value->integer < 0)
        *value = narrow(type, integer((int64_t)(0 - (uint64_t)value->integer)));
    return !(flags & BOUNDS) || within_bounds(&s->options, type, *value);
}

lines lines_of(shape s, int dim) {
    if (dim == NO_DIM)
        return (lines){1, count_of(s), 1};
    lines l = {count_of(without_dim(s, dim)), s.extent[dim], 1};
    for (int d = 0; d < dim; d++)
        l.step *= s.extent[d];
    return l;
}

bool want_cell_sums(array *cells, const int64_t *cell, const number *term, int64_t n) {
    const int type = cells->view.type;
    number *sum = wanted_from(cells, CUATOM_OP_SUM);
    if (is_real(type) && !exact_oracle) {
        for (int64_t i = 0; i < n; i++)
            if (cell[i] >= 0)
                sum[cell[i]].real += term[i].real;
        return true;
    }
    /* The oracle keeps one sum at a time, so each cell's terms are chained. */
    int64_t *last = case_scratch(cells->count, sizeof *last);
    int64_t *earlier = case_scratch(n, sizeof *earlier);
    for (int64_t k = 0; k < cells->count; k++)
        last[k] = -1;
    for (int64_t i = 0; i < n; i++)
        if (cell[i] >= 0) {
            earlier[i] = last[cell[i]];
            last[cell[i]] = i;
        }
    cuatom_status status = CUATOM_SUCCESS;
    for (int64_t k = 0; k < cells->count; k++) {
        fold f = empty_fold(type, CUATOM_OP_SUM, 0);
        fold_in(&f, sum[k], 0);
        for (int64_t i = last[k]; i >= 0; i = earlier[i])
            fold_in(&f, term[i], 0);
        sum[k] = reported(&f, type, &status);
    }
    return status == CUATOM_SUCCESS;
}

int64_t line_start(lines l, int64_t j) {
    return j % l.step + j / l.step * l.step * l.length;
}
