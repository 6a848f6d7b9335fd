#include "intrinsic.h"

#include "support/recipe.h"

typedef struct attempt {
    scene *scene;
    intrinsic which;
    const input *x, *y, *mask;
    array terms; /* those that the filter sees */
    array *wanted, *value, *index;
    selection by_value;
    int dim;
} attempt;

/* ---- Choices ---- */

static input *of_array(const array *a, int64_t count) {
    input *x = case_scratch(1, sizeof *x);
    *x = (input){
        .view = a->view, .type = a->view.type, .value = case_scratch(count, sizeof(number))};
    x->type = x->type == CUATOM_I8 ? CUATOM_I32 : x->type;
    for (int64_t i = 0; i < count; i++)
        x->value[i] = a->value[a->view.rank ? i : 0];
    return x;
}

static input *stored_input(const attempt *t, const char *name, int type) {
    static const pattern few_values[] = {TIES, TIES, ZEROS, RARE_NUMBERS, CONSTANT, SPECIAL};
    layout how = t->scene->layout;
    if (how == ANY_LAYOUT)
        how = one_in(2) ? DENSE : (layout)random_below(INPUT_LAYOUTS);
    array *a = new_array(name, type, t->scene->shape, how, input_memory);
    if (type == CUATOM_I8)
        fill_mask(a);
    else if (t->which == DOT_PRODUCT && !is_real(type))
        fill(a, TIES);
    else if (t->which == NORM2 || t->which == DOT_PRODUCT)
        fill_for(a, one_in(4) ? CUATOM_OP_MIN : CUATOM_OP_SUM);
    else
        fill(a, PICK(few_values));
    return of_array(a, a->count);
}

static const input *choose_input(const attempt *t, const char *name) {
    const bool takes_bytes = t->which <= ALL || t->which == FINDLOC;
    const int type = CUATOM_F64 + (int)random_below(t->which == NORM2 ? 2 : takes_bytes ? 5 : 4);
    if (!t->scene->full_trees && one_in(2))
        return stored_input(t, name, type);
    return random_input(t->scene, name,
                        (demand){.type = type,
                                 .has_shape = true,
                                 .limit = t->which == DOT_PRODUCT && !is_real(type) ? 100 : 0});
}

static const input *choose_mask(const attempt *t) {
    if (one_in(3))
        return random_input(t->scene, "mask", (demand){.type = TREE_LOGICAL});
    const int type = one_in(2) ? CUATOM_I8 : CUATOM_I32;
    const bool scalar = t->scene->shape.rank > 0 && one_in(3);
    array *a = scalar ? new_array("the scalar mask", type, SCALAR, DENSE, result_memory())
                      : new_array("mask", type, t->scene->shape,
                                  (layout)random_below(INPUT_LAYOUTS), input_memory);
    fill_mask(a);
    return of_array(a, t->scene->count);
}

static number converted(int to, int from, number x) {
    if (!is_real(to) || is_real(from))
        return x;
    return real(to == CUATOM_F32 ? (float)x.integer : (double)x.integer);
}

static void multiply(attempt *t) {
    const int type = t->terms.view.type = common_type(t->x->type, t->y->type);
    t->terms.value = case_scratch(t->terms.count, sizeof(number));
    for (int64_t i = 0; i < t->terms.count; i++) {
        const number a = converted(type, t->x->type, t->x->value[i]);
        const number b = converted(type, t->y->type, t->y->value[i]);
        t->terms.value[i] =
            is_real(type) ? narrow(type, real(a.real * b.real)) : integer(a.integer * b.integer);
    }
}

static void choose_wanted(attempt *t) {
    const bool present = t->terms.count > 0 && !one_in(4);
    const int type = present ? t->x->type : CUATOM_F64 + (int)random_below(5);
    t->wanted = new_array("wanted", type, SCALAR, DENSE, result_memory());
    fill_constant(t->wanted, present ? t->x->value[random_below(t->terms.count)]
                                     : whole(type, random_below(3) - 1));
    describe("it is %.17g", as_double(type, t->wanted->value[0]));
}

static int value_type(const attempt *t) {
    const int type = t->terms.view.type;
    if (t->which <= ALL)
        return one_in(2) ? CUATOM_I32 : t->which == COUNT ? CUATOM_I64 : CUATOM_I8;
    return t->which <= DOT_PRODUCT && one_in(2) ? (int)widened(type) : type;
}

/* ---- The reference ---- */

typedef struct line {
    int64_t length, *place; /* of the selected elements, along the line */
    number *value;
} line;

static double sum_of_squares(const line *l, double scale) {
    exact_oracle->clear();
    for (int64_t k = 0; k < l->length; k++)
        exact_oracle->add((l->value[k].real * scale) * (l->value[k].real * scale));
    return exact_oracle->rounded(CUATOM_F64);
}

/* The bits are those that the manual promises; a long double shows that they are a norm. */
static double norm_of(const line *l, int type) {
    const double plain = sum_of_squares(l, 1);
    const double scale = type == CUATOM_F32 ? 1
                         : isinf(plain)     ? 0x1p-600
                         : plain < 0x1p-900 ? 0x1p600
                                            : 1;
    const double norm = sqrt(sum_of_squares(l, scale)) / scale;
    long double wide = 0;
    for (int64_t k = 0; k < l->length; k++)
        wide += (long double)l->value[k].real * l->value[k].real;
    if (isfinite(norm))
        EXPECT(fabsl(norm - sqrtl(wide)) <= 1e-14L * sqrtl(wide) + DBL_TRUE_MIN);
    else
        EXPECT(!(sqrtl(wide) < DBL_MAX));
    return isnan(norm) ? NAN : norm;
}

static bool matches(const attempt *t, number x) {
    const int own = t->terms.view.type;
    const int other = t->wanted->view.type == CUATOM_I8 ? CUATOM_I32 : t->wanted->view.type;
    const int type = common_type(own, other);
    return equal(type, converted(type, own, x), converted(type, other, t->wanted->value[0]));
}

/* Gives the value, and sets the place of a location. */
static number reduce_line(const attempt *t, const line *l, int64_t *place, cuatom_status *status) {
    const int type = t->terms.view.type;
    const uint32_t flags = t->by_value.options.flags;
    const cuatom_op op = t->which == DOT_PRODUCT   ? CUATOM_OP_SUM
                         : t->which == MINLOC_BACK ? CUATOM_OP_MIN
                                                   : CUATOM_OP_MAX;
    fold f = empty_fold(type, op, flags);
    int64_t truths = 0;
    for (int64_t k = 0; k < l->length; k++) {
        truths += as_double(type, l->value[k]) != 0;
        fold_in(&f, l->value[k], l->place[k]);
    }
    *place = t->which == FINDLOC ? -1 : f.index;
    for (int64_t k = 0; t->which >= FINDLOC && k < l->length; k++)
        if ((t->which == FINDLOC ? matches(t, l->value[k]) : equal(type, l->value[k], f.value)) &&
            (*place < 0 || (flags & CUATOM_BACK)))
            *place = l->place[k];
    if (t->which <= ALL)
        return integer(t->which == COUNT ? truths
                       : t->which == ANY ? truths > 0
                                         : truths == l->length);
    if (t->which == NORM2)
        return real(norm_of(l, type));
    return t->value ? reported(&f, t->value->view.type, status) : f.value;
}

static void select_line(const attempt *t, lines all, int64_t result, line *l) {
    const uint32_t flags = t->by_value.options.flags;
    const bool per = flags & CUATOM_PER_DIM;
    l->length = 0;
    for (int64_t k = 0; k < (per ? all.count : all.length); k++) {
        const int64_t i = line_start(all, per ? k : result) + (per ? result : k) * all.step;
        if (t->mask && (t->mask->value[i].integer != 0) == ((flags & CUATOM_INVERT_MASK) != 0))
            continue;
        if (selects(&t->by_value, &t->terms, i, &l->value[l->length]))
            l->place[l->length++] = k;
    }
}

static cuatom_status want_lines(const attempt *t, int64_t results) {
    const shape s = t->scene->shape;
    const int64_t first = origin(t->by_value.options.flags);
    line l = {.place = case_scratch(t->terms.count, sizeof *l.place),
              .value = case_scratch(t->terms.count, sizeof *l.value)};
    cuatom_status status = CUATOM_SUCCESS;
    for (int64_t j = 0; j < results; j++) {
        int64_t place = -1;
        select_line(t, lines_of(s, t->dim), j, &l);
        const number value = reduce_line(t, &l, &place, &status);
        if (t->value)
            wanted_from(t->value, t->which <= DOT_PRODUCT ? CUATOM_OP_SUM : CUATOM_OP_MIN)[j] =
                value;
        if (t->index && t->index->count == results)
            wanted(t->index)[j] = integer(place + first);
        for (int d = 0; t->index && t->index->count > results && d < s.rank; d++) {
            wanted(t->index)[d] = integer((place < 0 ? -1 : place % s.extent[d]) + first);
            place = place < 0 ? -1 : place / s.extent[d];
        }
    }
    return status;
}

/* ---- The call ---- */

static cuatom_status make_call(const attempt *t, cuatom_context *ctx,
                               const cuatom_options *options) {
    static const cuatom_op ops[INTRINSICS] = {CUATOM_OP_COUNT,
                                              CUATOM_OP_ANY,
                                              CUATOM_OP_ALL,
                                              CUATOM_OP_NORM2,
                                              [MINLOC_BACK] = CUATOM_OP_MIN,
                                              [MAXLOC_BACK] = CUATOM_OP_MAX};
    if (t->which == DOT_PRODUCT)
        return cuatom_dot_product(ctx, &t->x->view, &t->y->view, options, &t->value->view);
    if (t->which == FINDLOC)
        return cuatom_findloc(ctx, &t->x->view, &t->wanted->view, options, &t->index->view);
    return cuatom_reduce(ctx, ops[t->which], &t->x->view, options, view_of(t->value),
                         view_of(t->index));
}

static shape choose_options(attempt *t) {
    const shape s = t->scene->shape;
    cuatom_options *options = &t->by_value.options;
    *options = (cuatom_options)CUATOM_OPTIONS_INIT;
    if (one_in(2))
        choose_filter(options, &t->terms);
    t->mask = one_in(2) ? choose_mask(t) : NULL;
    options->mask = t->mask ? &t->mask->view : NULL;
    options->flags |= (t->mask && one_in(3) ? CUATOM_INVERT_MASK : 0) |
                      (one_in(3) ? CUATOM_FORTRAN : 0) |
                      (t->which > FINDLOC || (t->which == FINDLOC && one_in(2)) ? CUATOM_BACK : 0);
    t->dim = s.rank > 0 && one_in(2) ? (int)random_below(s.rank) : NO_DIM;
    const bool per = one_in(2);
    choose_dim(&t->by_value, t->dim, per ? CUATOM_PER_DIM : CUATOM_ALONG_DIM);
    return t->dim == NO_DIM ? SCALAR : per ? VECTOR(s.extent[t->dim]) : without_dim(s, t->dim);
}

void try_intrinsic(scene *s, intrinsic which) {
    static const char *const names[] = {"count",       "any",     "all",    "norm2",
                                        "dot_product", "findloc", "minloc", "maxloc"};
    attempt t = {.scene = s, .which = which};
    describe("%s", names[which]);
    t.x = choose_input(&t, "x");
    t.terms = (array){.view.type = t.x->type, .count = s->count, .value = t.x->value};
    if (which == DOT_PRODUCT) {
        t.y = one_in(8) ? t.x : choose_input(&t, "y");
        multiply(&t);
    } else if (which == FINDLOC) {
        choose_wanted(&t);
    }
    const shape results = choose_options(&t);
    if (which < FINDLOC || (which > FINDLOC && one_in(2)))
        t.value = new_result("value", value_type(&t), results);
    if (which >= FINDLOC)
        t.index = new_result(
            "index", CUATOM_I64,
            t.dim == NO_DIM && s->shape.rank > 0 && one_in(2) ? VECTOR(s->shape.rank) : results);
    const cuatom_status status = want_lines(&t, count_of(results));
    const cuatom_options *options = options_of(&t.by_value);
    const cuatom_status got = make_call(&t, begin_call_in_any_mode(), options);
    drop_expressions();
    end_call(got, status);
}
