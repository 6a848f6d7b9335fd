/* cuatom_scan and its typed calls. */
#include "recipe.h"

typedef struct scan_case {
    const recipe *recipe;
    selection selection;
    array *x, *segments, *start, *out, *total;
    cuatom_status status;
} scan_case;

static fold fresh_fold(const scan_case *c) {
    fold f = empty_fold(c->recipe->type, c->recipe->op, c->selection.options.flags);
    if (c->start)
        fold_in(&f, c->start->value[0], 0);
    return f;
}

static void want_line(scan_case *c, lines l, int64_t j) {
    const uint32_t flags = c->selection.options.flags;
    const int64_t step = flags & CUATOM_REVERSE ? -l.step : l.step;
    int64_t i = line_start(l, j) + (flags & CUATOM_REVERSE ? (l.length - 1) * l.step : 0);
    const number *segment = c->segments ? c->segments->value : NULL;
    number *out = wanted_from(c->out, c->recipe->op), value;
    fold f = fresh_fold(c);
    for (int64_t k = 0; k < l.length; k++, i += step) {
        if (segment && k > 0 && segment[i].integer != segment[i - step].integer)
            f = fresh_fold(c);
        const bool selected = selects(&c->selection, c->x, i, &value);
        if (flags & CUATOM_EXCLUSIVE)
            out[i] = reported(&f, c->out->view.type, &c->status);
        if (selected)
            fold_in(&f, value, k);
        if (!(flags & CUATOM_EXCLUSIVE))
            out[i] = reported(&f, c->out->view.type, &c->status);
    }
    if (c->total)
        wanted_from(c->total, f.op)[j] = reported(&f, c->total->view.type, &c->status);
}

static int maybe_wider(const recipe *r, int type) {
    return r->manner != TYPED && r->op == CUATOM_OP_SUM && one_in(2) ? (int)widened(type) : type;
}

static void choose_scan_options(scan_case *c) {
    const recipe *r = c->recipe;
    cuatom_options *options = &c->selection.options;
    choose_dim(&c->selection, r->dim, CUATOM_ALONG_DIM);
    if (one_in(4))
        options->flags |= CUATOM_REVERSE;
    if (one_in(r->manner == FILTERED ? 3 : 5)) {
        c->segments = new_companion(r, "segments", one_in(2) ? CUATOM_I8 : CUATOM_I32, false);
        fill_segments(c->segments);
        options->segments = &c->segments->view;
    }
    if (one_in(3)) {
        c->start = new_result("start", maybe_wider(r, c->out->view.type), SCALAR);
        fill_for(c->start, r->op);
        describe("start is %.17g", as_double(r->type, c->start->value[0]));
        options->start = &c->start->view;
    }
}

void check_scan(const recipe *r) {
    scan_case c = {.recipe = r, .x = new_input(r, "x")};
    fill_for(c.x, r->op);
    c.selection = choose_selection(r, c.x);
    const bool exclusive = one_in(2), typed = r->manner == TYPED && r->op == CUATOM_OP_SUM;
    c.selection.options.flags |= exclusive ? CUATOM_EXCLUSIVE : 0;
    if (r->in_place || (r->layout != BROADCAST && r->manner != CROSSED && one_in(4))) {
        describe("in place");
        c.out = c.x;
    } else {
        c.out = new_companion(r, "out", is_real(r->type) ? (int)r->type : maybe_wider(r, r->type),
                              true);
    }
    if (r->manner != TYPED)
        choose_scan_options(&c);
    if (!one_in(3))
        c.total = new_result("total", maybe_wider(r, c.out->view.type),
                             r->dim == NO_DIM ? SCALAR : without_dim(r->shape, r->dim));

    const lines l = lines_of(r->shape, r->dim);
    for (int64_t j = 0; j < l.count; j++)
        want_line(&c, l, j);

    const cuatom_options *options = options_of(&c.selection);
    cuatom_context *ctx = begin_call_in_any_mode();
    void *x = c.x->view.data, *out = c.out->view.data, *total = data_of(c.total);
    cuatom_status status;
    if (!typed)
        status = cuatom_scan(ctx, r->op, &c.x->view, options, &c.out->view, view_of(c.total));
    else if (exclusive)
        status = TYPED_CALL(exclusive_scan, r->type, ctx, x, l.length, out, total);
    else
        status = TYPED_CALL(inclusive_scan, r->type, ctx, x, l.length, out, total);
    end_call(status, c.status);
}
