/* The calls that move elements by a key: scatters, pack and particle binning. */
#include <string.h>

#include "recipe.h"

/* Keys from `first`, and with `strays` some out of range. */
static void fill_keys(array *key, int64_t first, int64_t bins, key_order order, bool strays) {
    const int64_t far = key->view.type == CUATOM_I64 ? INT64_C(1) << 32 : INT32_MAX;
    const int64_t outside[] = {first - 1, first + bins, INT32_MIN, far, -far, -2};
    const int64_t *cell = draw_cells(key->count, bins, order), rarity = random_size(key->count + 1);
    /* Strays at the ends alone may leave sorted keys in order. */
    const bool at_ends = order != SCATTERED_KEYS && one_in(2);
    const int64_t head = one_in(2) ? 0 : rarity / 4, tail = one_in(3) ? 0 : 1 + rarity / 4;
    for (int64_t i = 0; i < key->count; i++) {
        int64_t value = first + cell[i];
        if (bins == 0 || (strays && !at_ends && one_in(rarity)))
            value = PICK(outside);
        else if (strays && at_ends && (i < head || i >= key->count - tail))
            value = outside[i >= head];
        key->value[i] = integer(value);
    }
    store(key);
    if (strays)
        describe("some are out of range%s", at_ends ? ", at the ends" : "");
}

static key_order any_order(void) {
    return one_in(3) ? (key_order)random_below(KEY_ORDERS) : SCATTERED_KEYS;
}

static void fill_table(array *table, cuatom_op op) {
    table->exact_nans = op != CUATOM_OP_SUM;
    if (one_in(3))
        fill_constant(table, identity(table->view.type, op));
    else if (op == CUATOM_OP_SUM && is_real(table->view.type) && !exact_oracle)
        fill(table, SUMMABLE);
    else
        fill_for(table, op);
}

static cuatom_status want_table(const recipe *r, const selection *s, const array *x,
                                const array *slot, array *table) {
    cuatom_status status = CUATOM_SUCCESS;
    number *place = wanted(table), *term = case_scratch(x->count, sizeof *term);
    int64_t *cell = case_scratch(x->count, sizeof *cell);
    for (int64_t i = 0; i < x->count; i++) {
        const int64_t k = slot->value[i].integer - origin(s->options.flags);
        cell[i] = -1;
        if (!selects(s, x, i, &term[i]))
            continue;
        if (k < 0 || k >= table->count)
            status = CUATOM_ERROR_DATA;
        else if (r->op == CUATOM_OP_SUM)
            cell[i] = k;
        else
            place[k] = fold_into(r->type, r->op, place[k], term[i]);
    }
    if (r->op == CUATOM_OP_SUM && !want_cell_sums(table, cell, term, x->count))
        status = CUATOM_ERROR_DATA;
    return status;
}

static void want_winners(const selection *s, const array *x, const array *slot, const array *table,
                         array *index) {
    const int64_t first = origin(s->options.flags);
    number *winner = wanted(index), value;
    for (int64_t k = 0; k < table->count; k++)
        winner[k] = integer(first - 1);
    for (int64_t i = x->count - 1; i >= 0; i--) {
        const int64_t k = slot->value[i].integer - first;
        if (k >= 0 && k < table->count && selects(s, x, i, &value) &&
            equal(x->view.type, value, table->value[k]))
            winner[k] = integer(first + i);
    }
}

static cuatom_status typed_scatter(cuatom_context *ctx, const recipe *r, const void *x,
                                   const void *slot, void *table, int64_t slots) {
    const int64_t n = count_of(r->shape);
    if (r->op == CUATOM_OP_SUM)
        return TYPED_CALL(scatter_add, r->type, ctx, x, slot, n, table, slots);
    return r->op == CUATOM_OP_MIN ? TYPED_CALL(scatter_min, r->type, ctx, x, slot, n, table, slots)
                                  : TYPED_CALL(scatter_max, r->type, ctx, x, slot, n, table, slots);
}

void check_ordered_slots(const recipe *r, int64_t slots, key_order order) {
    const bool general = r->manner != TYPED;
    array *x = new_input(r, "x");
    fill_for(x, r->op);
    const selection s = choose_selection(r, x);
    array *slot = new_companion(r, "slot", general && one_in(2) ? CUATOM_I64 : CUATOM_I32, false);
    fill_keys(slot, origin(s.options.flags), slots, order, one_in(5));

    const layout layouts = r->manner == FILTERED && one_in(2) ? OUTPUT_LAYOUTS : SHIFTED + 1;
    const shape places = general && slots % 3 == 0 ? (shape){2, {3, slots / 3}} : VECTOR(slots);
    array *table = new_array("table", r->type, places, (layout)random_below(layouts), input_memory);
    fill_table(table, r->op);
    const cuatom_status status = want_table(r, &s, x, slot, table);
    array *index = NULL;
    if (general && r->op != CUATOM_OP_SUM && one_in(2)) {
        index = new_array("index", CUATOM_I64, places, (layout)random_below(layouts), input_memory);
        want_winners(&s, x, slot, table, index);
    }
    const cuatom_options *options = options_of(&s);
    cuatom_context *ctx = begin_call();
    end_call(general
                 ? cuatom_scatter(ctx, r->op, &x->view, &slot->view, options, &table->view,
                                  view_of(index))
                 : typed_scatter(ctx, r, x->view.data, slot->view.data, table->view.data, slots),
             status);
}

void check_slots(const recipe *r, int64_t slots) {
    check_ordered_slots(r, slots, SCATTERED_KEYS);
}

void check_scatter(const recipe *r) {
    const int64_t slots = random_size(one_in(10) ? 70000 : 3000);
    check_ordered_slots(r, slots, any_order());
}

static array *new_list(const recipe *r, const char *name, int type, int64_t room) {
    const layout layouts = r->manner == FILTERED && one_in(2) ? OUTPUT_LAYOUTS : SHIFTED + 1;
    array *list = new_array(name, type, VECTOR(room), (layout)random_below(layouts), input_memory);
    recall(list);
    return list;
}

void check_pack(const recipe *r) {
    array *x = NULL;
    selection s = {CUATOM_OPTIONS_INIT, NULL};
    if (one_in(4)) {
        s.options.flags = one_in(2) ? CUATOM_FORTRAN : 0;
    } else {
        x = new_input(r, "x");
        fill_for(x, CUATOM_OP_MIN);
        s = choose_selection(r, x);
    }
    if (!x || r->manner == PLAIN)
        add_mask(&s, r);

    const int64_t n = count_of(r->shape);
    int64_t selected = 0;
    number value = {0};
    for (int64_t i = 0; i < n; i++)
        selected += selects(&s, x, i, &value);
    const int64_t rooms[] = {selected, selected, n, n + 3, selected - (selected > 0), selected / 2};
    const int64_t room = PICK(rooms);
    array *values = x && !one_in(3) ? new_list(r, "values", r->type, room) : NULL, *indices = NULL;
    if (!one_in(values ? 2 : 6))
        indices = new_list(r, "indices", one_in(2) ? CUATOM_I32 : CUATOM_I64, room);
    const bool listed = values || indices;
    array *count = listed && one_in(5) ? NULL : new_result("count", CUATOM_I64, SCALAR);
    if (count)
        wanted(count)[0] = integer(selected);
    for (int64_t i = 0, k = 0; i < n && k < room; i++) {
        if (!selects(&s, x, i, &value))
            continue;
        if (values)
            wanted(values)[k] = value;
        if (indices)
            wanted(indices)[k] = integer(i + origin(s.options.flags));
        k++;
    }
    const cuatom_options *options = options_of(&s);
    end_call(cuatom_pack(begin_call(), view_of(x), options, view_of(values), view_of(indices),
                         data_of(count)),
             listed && room < selected ? CUATOM_ERROR_DATA : CUATOM_SUCCESS);
}

void check_ordered_particles(const recipe *r, int64_t bins, key_order order) {
    selection s = {CUATOM_OPTIONS_INIT, NULL};
    s.options.flags = one_in(3) ? CUATOM_FORTRAN : 0;
    const int64_t first = origin(s.options.flags);
    array *key = new_array("key", CUATOM_I32, r->shape, r->layout, input_memory);
    fill_keys(key, first, bins, order, one_in(order == ONE_FALL ? 8 : 3));
    array *counts = one_in(4) ? NULL : new_result("counts", CUATOM_I64, VECTOR(bins));
    array *offsets = one_in(4) ? NULL : new_result("offsets", CUATOM_I64, VECTOR(bins + 1));
    array *permutation = new_list(r, "permutation", CUATOM_I32, key->count);

    /* A counting sort, with one more bin for the keys out of range. */
    int64_t *bin = case_scratch(key->count, sizeof *bin),
            *next = case_scratch(bins + 1, sizeof *next);
    memset(next, 0, (size_t)(bins + 1) * sizeof *next);
    for (int64_t i = 0; i < key->count; i++) {
        const int64_t k = key->value[i].integer - first;
        bin[i] = k >= 0 && k < bins ? k : bins;
        next[bin[i]]++;
    }
    for (int64_t k = 0, before = 0; k <= bins; k++) {
        const int64_t members = next[k];
        if (counts && k < bins)
            wanted(counts)[k] = integer(members);
        if (offsets)
            wanted(offsets)[k] = integer(first + before);
        next[k] = before;
        before += members;
    }
    for (int64_t i = 0; i < key->count; i++)
        wanted(permutation)[next[bin[i]]++] = integer(first + i);

    const cuatom_options *options = options_of(&s);
    end_call(cuatom_bin_particles(begin_call(), &key->view, bins, options, view_of(counts),
                                  view_of(offsets), &permutation->view),
             CUATOM_SUCCESS);
}

void check_particle_bins(const recipe *r, int64_t bins) {
    check_ordered_particles(r, bins, SCATTERED_KEYS);
}

void check_particles(const recipe *r) {
    const int64_t bins = random_size(one_in(10) ? 70000 : 3000);
    check_ordered_particles(r, bins, any_order());
}
