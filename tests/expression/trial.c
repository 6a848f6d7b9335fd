#include "trial.h"

#include <inttypes.h>
#include <string.h>

enum { X, SECOND, THIRD, MASK, WEIGHTS, SEGMENTS, SLOT, ROLES };
enum { MOST_OUTPUTS = 3, BINS = 7, RECORD_WORDS = sizeof(cuatom_extrema_record) / sizeof(int64_t) };

typedef struct trial {
    scene *scene;
    family family;
    cuatom_op op;
    bool exact, may_spoil;
    int variables;
    cuatom_axis axis[CUATOM_MAX_VARIABLES];
    cuatom_options options;
    const input *input[ROLES];
    array *output[MOST_OUTPUTS];
} trial;

static cuatom_status make_call(const trial *t, cuatom_context *ctx, const cuatom_view *in,
                               const cuatom_view *const *out) {
    cuatom_options options = t->options;
    options.mask = t->input[MASK] ? &in[MASK] : NULL;
    options.weights = t->input[WEIGHTS] ? &in[WEIGHTS] : NULL;
    options.segments = t->input[SEGMENTS] ? &in[SEGMENTS] : NULL;
    REQUIRE_SUCCESS(cuatom_set_exact(ctx, t->exact));
    switch (t->family) {
    case TRY_COPY:
        return cuatom_copy_view(ctx, out[0], in);
    case TRY_REDUCE:
        return cuatom_reduce(ctx, t->op, in, &options, out[0], out[1]);
    case TRY_CHECKSUM:
        return cuatom_checksum(ctx, in, &options, out[0]->data);
    case TRY_EXTREMA:
        return cuatom_extrema(ctx, t->variables, in,
                              (cuatom_options[]){options, CUATOM_OPTIONS_INIT, options},
                              out[0]->data);
    case TRY_HISTOGRAM:
        return cuatom_histogram(ctx, t->variables, in, t->axis, &options, out[0]);
    case TRY_SCAN:
        return cuatom_scan(ctx, t->op, in, &options, out[0], out[1]);
    case TRY_SCATTER:
        return cuatom_scatter(ctx, t->op, in, &in[SLOT], &options, out[0], out[1]);
    case TRY_PACK:
        return cuatom_pack(ctx, t->input[X] ? in : NULL, &options, out[0], out[1], out[2]->data);
    default:
        return cuatom_bin_particles(ctx, in, BINS, &options, out[0], out[1], out[2]);
    }
}

static bool uses_spoiled(const trial *t) {
    const input *mask = t->input[MASK], *x = t->input[X];
    const bool inverted = t->options.flags & CUATOM_INVERT_MASK;
    for (int role = 0; role < ROLES; role++) {
        const input *in = t->input[role];
        for (int64_t i = 0; in && in->any_spoiled && i < t->scene->count; i++) {
            bool used = !mask || (as_double(mask->type, mask->value[i]) != 0) != inverted;
            if (role != X && x && (t->options.flags & CUATOM_ABOVE))
                used = used && as_double(x->type, x->value[i]) > 0;
            if (in->spoiled[i] && (used || role == MASK || role == SEGMENTS))
                return true;
        }
    }
    return false;
}

/* The same call on the CPU, with dense arrays of the evaluator's values. */
static void want_as_for_stored(const trial *t) {
    const shape *of = &t->scene->shape;
    cuatom_view in[ROLES], twin[MOST_OUTPUTS];
    const cuatom_view *out[MOST_OUTPUTS] = {NULL};
    for (int role = 0; role < ROLES; role++)
        if (t->input[role])
            in[role] = t->input[role]->stored;
    if (t->input[MASK]) {
        bool *flags = case_scratch(t->scene->count, 1);
        for (int64_t i = 0; i < t->scene->count; i++)
            flags[i] = as_double(t->input[MASK]->type, t->input[MASK]->value[i]) != 0;
        in[MASK] = cuatom_view_array(flags, CUATOM_I8, of->rank, of->extent);
    }
    for (int k = 0; k < MOST_OUTPUTS; k++) {
        array *a = t->output[k];
        if (!a)
            continue;
        const int type = a->view.type;
        char *dense = case_scratch(a->count, sizeof(number));
        recall(a);
        for (int64_t i = 0; i < a->count; i++)
            write_element(dense + i * size_of(type), type, a->value[i]);
        twin[k] = cuatom_view_array(dense, type, a->view.rank, a->view.extent);
        out[k] = &twin[k];
    }
    REQUIRE_SUCCESS(make_call(t, NULL, in, out));
    for (int k = 0; k < MOST_OUTPUTS; k++)
        for (int64_t i = 0; out[k] && i < t->output[k]->count; i++)
            wanted(t->output[k])[i] =
                read_element((char *)out[k]->data + i * size_of(out[k]->type), out[k]->type);
}

/* The outputs may then hold anything. */
static void expect_spoiled(const trial *t, const cuatom_view *in, const cuatom_view *const *out) {
    cuatom_context *ctx = NULL;
    const bool async = on_device && !any_array_in(CUATOM_MEMORY_HOST) && one_in(2);
    describe("a spoiled value is used%s", async ? ", asynchronously" : "");
    upload_arrays();
    if (async) {
        REQUIRE_SUCCESS(cuatom_context_create(&ctx));
        REQUIRE_SUCCESS(cuatom_set_async(ctx, 1));
        EXPECT_SUCCESS(make_call(t, ctx, in, out));
    }
    EXPECT_STATUS(async ? cuatom_synchronize(ctx) : make_call(t, ctx, in, out), CUATOM_ERROR_DATA);
    EXPECT_SUCCESS(cuatom_synchronize(ctx));
    if (async)
        EXPECT_SUCCESS(cuatom_context_destroy(ctx));
    drop_expressions();
}

static void run(const trial *t) {
    static const char *const names[] = {"copy", "reduce",  "checksum", "extrema",  "histogram",
                                        "scan", "scatter", "pack",     "particles"};
    cuatom_view in[ROLES];
    const cuatom_view *out[MOST_OUTPUTS];
    for (int role = 0; role < ROLES; role++)
        if (t->input[role])
            in[role] = t->input[role]->view;
    for (int k = 0; k < MOST_OUTPUTS; k++)
        out[k] = view_of(t->output[k]);
    describe("%s, op %d, flags %#x, dim %" PRId64 "%s", names[t->family], t->op, t->options.flags,
             t->options.dim, t->exact ? ", exact" : "");
    if (uses_spoiled(t)) {
        expect_spoiled(t, in, out);
        return;
    }
    if (t->family == TRY_COPY)
        memcpy(wanted(t->output[0]), t->input[X]->value, (size_t)t->scene->count * sizeof(number));
    else
        want_as_for_stored(t);
    const cuatom_status status = make_call(t, begin_call(), in, out);
    drop_expressions();
    end_call(status, CUATOM_SUCCESS);
}

/* ---- Choices ---- */

static array *beside(const char *name, int type, shape s) {
    return new_array(name, type, s, one_in(2) ? DENSE : (layout)random_below(OUTPUT_LAYOUTS),
                     input_memory);
}

static int random_type(const scene *s) {
    return one_in(2) ? s->fields.type[0] : CUATOM_F64 + (int)random_below(4);
}

static const input *add_input(trial *t, int role, demand wanted_tree) {
    static const char *const names[] = {"x", "x[1]", "x[2]", "mask", "weights", "segments", "slot"};
    wanted_tree.has_shape |= role == X;
    wanted_tree.may_spoil = t->may_spoil && (role == X || one_in(role == MASK ? 8 : 2));
    return t->input[role] = random_input(t->scene, names[role], wanted_tree);
}

/* Terms whose sum neither depends on the order nor overflows. */
static demand summable(trial *t, int type) {
    t->exact = is_real(type) && one_in(3);
    return (demand){.type = type, .limit = t->exact ? 0 : t->scene->count > 100000 ? 3 : 100};
}

static int add_data(trial *t, bool takes_op) {
    const int type = one_in(12) ? TREE_LOGICAL : random_type(t->scene);
    t->op = takes_op ? CUATOM_OP_MIN + (int)random_below(3) : CUATOM_OP_MIN;
    return add_input(t, X, t->op == CUATOM_OP_SUM ? summable(t, type) : (demand){.type = type})
        ->type;
}

/* Mostly hides the spoiled elements: all of them, or all but one. */
static void add_selection(trial *t) {
    scene *s = t->scene;
    bool *clean = case_scratch(s->count, 1), any_spoiled = false;
    const int64_t shown = s->count && one_in(3) ? random_below(s->count) : s->count;
    bool has_shown = false;
    for (int64_t i = 0; i < s->count; i++) {
        bool spoiled = false;
        for (int role = 0; role < ROLES; role++)
            spoiled |= t->input[role] && t->input[role]->spoiled[i];
        clean[i] = spoiled ? i >= shown && !has_shown : !one_in(4);
        has_shown |= spoiled && clean[i];
        any_spoiled |= spoiled;
    }
    if (any_spoiled || one_in(5)) {
        const input *stored = t->input[MASK] = stored_mask(s, clean);
        if (one_in(2))
            t->input[MASK] = both(s, stored, add_input(t, MASK, (demand){.type = TREE_LOGICAL}));
    } else if (one_in(2) || !t->input[X]) {
        add_input(
            t, MASK,
            (demand){.type = one_in(3) ? random_type(s) : TREE_LOGICAL, .has_shape = !t->input[X]});
        t->options.flags |= one_in(4) ? CUATOM_INVERT_MASK : 0;
    }
    if (t->input[X] && t->variables <= 1 && one_in(4))
        t->options.flags |= CUATOM_ABOVE;
}

/* Gives the shape of the results. */
static shape add_dim(trial *t, bool takes_per) {
    const shape *of = &t->scene->shape;
    const int given = t->scene->dim;
    if (given < 0 && (of->rank == 0 || one_in(2)))
        return SCALAR;
    const bool per = takes_per && given < 0 && one_in(2);
    const int dim = given < 0 ? (int)random_below(of->rank) : given;
    t->options.dim = dim;
    t->options.flags |= per ? CUATOM_PER_DIM : CUATOM_ALONG_DIM;
    return per ? VECTOR(of->extent[dim]) : without_dim(*of, dim);
}

static void plan_reduce(trial *t) {
    const int type = add_data(t, true);
    const shape results = add_dim(t, true);
    if (t->op != CUATOM_OP_SUM && t->options.flags == 0 && one_in(4)) {
        t->options.flags = CUATOM_ACCUMULATE;
        t->output[0] = beside("target", type, SCALAR);
        fill_constant(t->output[0], whole(type, 2));
        return;
    }
    t->output[0] = new_result("value", type, results);
    if (t->op != CUATOM_OP_SUM && !one_in(3))
        t->output[1] = new_result("index", CUATOM_I64, results);
}

static void plan_extrema(trial *t) {
    add_data(t, false);
    t->variables = 1 + (int)random_below(3);
    for (int v = 1; v < t->variables; v++)
        t->input[v] = random_input(t->scene, "another field",
                                   (demand){.type = random_type(t->scene), .has_shape = true});
    t->output[0] = new_array("records", CUATOM_I64, VECTOR((int64_t)t->variables * RECORD_WORDS),
                             DENSE, result_memory());
}

static void plan_histogram(trial *t, int variables, bool weighted) {
    const int type = add_data(t, false);
    shape cells = {.rank = t->variables = variables};
    for (int v = 0; v < variables; v++) {
        t->axis[v] = (cuatom_axis){.size = sizeof(cuatom_axis),
                                   .binning = one_in(3) ? CUATOM_BINS_EVEN_AUTO : CUATOM_BINS_EVEN,
                                   .bins = cells.extent[v] = random_size(v ? BINS : 5000),
                                   .lo = -5,
                                   .hi = 9};
        describe("binning %d", t->axis[v].binning);
        if (v > 0)
            add_input(t, v, (demand){.type = type});
    }
    if (weighted)
        add_input(t, WEIGHTS, summable(t, CUATOM_F64 + (int)random_below(2)));
    t->output[0] = new_result("counts", weighted ? CUATOM_F64 : CUATOM_I64, cells);
}

static void plan_scan(trial *t) {
    const int type = add_data(t, true);
    const shape totals = add_dim(t, false);
    t->options.flags |= (one_in(2) ? CUATOM_EXCLUSIVE : 0) | (one_in(3) ? CUATOM_REVERSE : 0);
    if (one_in(3))
        add_input(t, SEGMENTS, (demand){.type = one_in(2) ? TREE_LOGICAL : CUATOM_I32});
    t->output[0] = beside("out", type, t->scene->shape);
    t->output[1] = one_in(2) ? new_result("total", type, totals) : NULL;
}

static void plan_scatter(trial *t) {
    const int type = add_data(t, true), last = (int)random_size(20);
    add_input(
        t, SLOT,
        (demand){.type = one_in(2) ? CUATOM_I32 : CUATOM_I64, .limit = last, .positive = true});
    t->output[0] = beside("table", type, VECTOR(last + 1));
    fill_constant(t->output[0], whole(type, 2));
    if (t->op != CUATOM_OP_SUM && one_in(2))
        t->output[1] = beside("index", CUATOM_I64, VECTOR(last + 1));
}

static void plan_pack(trial *t) {
    const shape list = VECTOR(t->scene->count);
    if (!one_in(4)) {
        t->output[0] = beside("values", add_data(t, false), list);
        t->output[0]->exact_nans = true;
        fill_constant(t->output[0], whole(t->input[X]->type, 2));
    }
    t->output[1] = beside("indices", one_in(2) ? CUATOM_I32 : CUATOM_I64, list);
    t->output[2] = new_result("count", CUATOM_I64, SCALAR);
}

static void plan_particles(trial *t) {
    add_input(t, X, (demand){.type = CUATOM_I32});
    t->output[0] = new_result("counts", CUATOM_I64, VECTOR(BINS));
    t->output[1] = new_result("offsets", CUATOM_I64, VECTOR(BINS + 1));
    t->output[2] = beside("permutation", CUATOM_I32, VECTOR(t->scene->count));
}

void try_copy(scene *s, const input *x) {
    const trial t = {.scene = s,
                     .family = TRY_COPY,
                     .input[X] = x,
                     .output[0] = beside("to", x->type, s->shape)};
    t.output[0]->exact_nans = true;
    run(&t);
}

void try_full_histogram(scene *s) {
    trial t = {.scene = s, .family = TRY_HISTOGRAM, .options = CUATOM_OPTIONS_INIT};
    plan_histogram(&t, CUATOM_MAX_VARIABLES, true);
    add_input(&t, MASK, (demand){.type = TREE_LOGICAL});
    run(&t);
}

void try_family(scene *s, family which, bool may_spoil) {
    trial t = {.scene = s, .family = which, .may_spoil = may_spoil, .options = CUATOM_OPTIONS_INIT};
    switch (which) {
    case TRY_COPY:
        try_copy(s,
                 random_input(s, "from", (demand){.type = random_type(s), .may_spoil = may_spoil}));
        return;
    case TRY_REDUCE:
        plan_reduce(&t);
        break;
    case TRY_CHECKSUM:
        add_data(&t, false);
        t.output[0] = new_result("checksum", CUATOM_I64, SCALAR);
        break;
    case TRY_EXTREMA:
        plan_extrema(&t);
        break;
    case TRY_HISTOGRAM:
        plan_histogram(&t, one_in(2) ? 1 : 1 + (int)random_below(3), one_in(2));
        break;
    case TRY_SCAN:
        plan_scan(&t);
        break;
    case TRY_SCATTER:
        plan_scatter(&t);
        break;
    case TRY_PACK:
        plan_pack(&t);
        break;
    default:
        plan_particles(&t);
    }
    if (which != TRY_PARTICLES)
        add_selection(&t);
    run(&t);
}
