/* Makes the fields that a pass reads of each box, or finds those of an earlier box that will do. */
#include "expression/intrinsic.h"
#include "ops/hash.h"
#include "ops/requests.h"

typedef struct lists {
    const cuatom_inquiry *inquiry;
    int requests, count;
    int64_t filled; /* boxes that are not empty */
    bool locates;
    const cuatom_wish *wish[CUATOM_PASS_REQUESTS];
    const cuatom_view *list[CUATOM_MOST_ROOTS]; /* distinct data and masks; the first is data */
} lists;

/* ---- New patterns ---- */

typedef struct reading {
    cuatom_root x, mask; /* the second has the node 0 if there is none */
    cuatom_filter filter;
} reading;

static bool same_filter(const cuatom_filter *a, const cuatom_filter *b) {
    return a->invert_mask == b->invert_mask && a->absolute == b->absolute &&
           a->bounded == b->bounded && a->lower.integer == b->lower.integer &&
           a->upper.integer == b->upper.integer;
}

static bool reads_alike(const reading *a, const reading *b) {
    return a->x.node == b->x.node && a->mask.node == b->mask.node &&
           same_filter(&a->filter, &b->filter);
}

static cuatom_status lower(cuatom_formulas *formulas, const cuatom_wish *wish, int64_t box,
                           reading *read) {
    const cuatom_view *x = &wish->x[box];
    *read = (reading){.mask.takes_bytes = true, .filter = wish->filter};
    if (wish->mask)
        CUATOM_TRY(cuatom_lower_input(formulas, "mask", &wish->mask[box],
                                      cuatom_is_scalar_mask(&wish->mask[box], x),
                                      &read->mask.node));
    CUATOM_TRY(cuatom_lower_input(formulas, formulas->call->names.x, x, false, &read->x.node));
    if (wish->counts)
        read->x = cuatom_test_of(formulas->graph, read->x.node, 0, false, &read->filter);
    return CUATOM_SUCCESS;
}

/* The fields share batches and saved values, so all take the order of the first. */
static cuatom_status follow_memory(const lists *all, const cuatom_view *shape, unsigned along,
                                   int fields, cuatom_field *const *field) {
    if (fields == 0 || field[0]->x.along.rank == 1 || (all->locates && all->filled > 1))
        return CUATOM_SUCCESS;
    cuatom_operand *others[CUATOM_MOST_ROOTS];
    int count = 0;
    for (int f = 1; f < fields; f++) {
        others[count++] = &field[f]->x;
        others[count++] = &field[f]->mask;
    }
    cuatom_walk *places =
        all->locates ? cuatom_call_memory(all->inquiry->call, 1, sizeof *places) : NULL;
    if (all->locates && !places)
        return CUATOM_ERROR_MEMORY;
    cuatom_follow_memory(field[0], shape, along, count, others, places);
    for (int f = 1; f < fields; f++)
        field[f]->places = field[0]->places;
    return CUATOM_SUCCESS;
}

static cuatom_status make_fields(const lists *all, int64_t box, cuatom_pattern *pattern) {
    const cuatom_inquiry *inquiry = all->inquiry;
    const cuatom_view *input[CUATOM_MOST_ROOTS];
    int inputs = 0, roots = 0, fields = 0;
    for (int k = 0; k < all->requests; k++) {
        input[inputs++] = &all->wish[k]->x[box];
        if (all->wish[k]->mask)
            input[inputs++] = &all->wish[k]->mask[box];
    }
    cuatom_formulas formulas;
    CUATOM_TRY(cuatom_open_formulas(&formulas, inquiry->call, &all->list[0][box], inputs, input));
    cuatom_root root[CUATOM_MOST_ROOTS];
    cuatom_field *distinct[CUATOM_PASS_REQUESTS];
    reading read, last = {.x.node = 0};
    for (int k = 0; k < all->requests; k++, last = read) {
        CUATOM_TRY(cuatom_name_box(inquiry, all->wish[k], box,
                                   lower(&formulas, all->wish[k], box, &read)));
        if (k > 0 && reads_alike(&read, &last)) {
            pattern->field[k] = pattern->field[k - 1];
            continue;
        }
        cuatom_field *field = cuatom_call_memory(inquiry->call, 1, sizeof *field);
        if (!field)
            return CUATOM_ERROR_MEMORY;
        field->filter = read.filter;
        field->places = NULL;
        read.mask.operand = &field->mask;
        read.x.operand = &field->x;
        if (read.mask.node)
            root[roots++] = read.mask;
        else
            cuatom_make_operand(&field->mask, NULL, 0);
        root[roots++] = read.x;
        pattern->field[k] = distinct[fields++] = field;
    }
    const unsigned along = CUATOM_ALL_DIMS & ~(inquiry->per < 0 ? 0 : CUATOM_BIT(inquiry->per));
    CUATOM_TRY(cuatom_close_formulas(&formulas, along, roots, root));
    return follow_memory(all, &all->list[0][box], along, fields, distinct);
}

static cuatom_status make_pattern(const lists *all, cuatom_box *box) {
    cuatom_call *call = all->inquiry->call;
    cuatom_pattern *pattern = cuatom_call_memory(call, 1, sizeof *pattern);
    if (!pattern)
        return CUATOM_ERROR_MEMORY;
    *pattern =
        (cuatom_pattern){.shape = cuatom_shape_of(&all->list[0][box->number], call->fortran)};
    box->pattern = pattern;
    box->displacement = 0;
    return make_fields(all, box->number, pattern);
}

/* ---- Known patterns ---- */

/* Scalars stay where they are. */
static bool stays(const cuatom_view *input, const cuatom_view *x) {
    return cuatom_is_computed(input) || cuatom_is_scalar_mask(input, x);
}

static bool may_share(const lists *all, int64_t box) {
    bool may = !cuatom_is_computed(&all->list[0][box]);
    for (int i = 1; may && i < all->count; i++) {
        const cuatom_view *input = &all->list[i][box];
        may = !cuatom_is_computed(input) || ((const cuatom_expression *)input->data)->arrays == 0;
    }
    return may;
}

/* In elements from the address 0. */
static int64_t position(const cuatom_view *stored) {
    return (int64_t)((uintptr_t)stored->data >> __builtin_ctz(cuatom_type_size(stored->type)));
}

static uint64_t hash_layouts(const lists *all, int64_t box) {
    const cuatom_view *x = &all->list[0][box];
    uint64_t hash = 0;
    for (int i = 0; i < all->count; i++) {
        const cuatom_view *input = &all->list[i][box];
        if (stays(input, x)) {
            hash = cuatom_mix(hash, (uintptr_t)input->data);
            continue;
        }
        hash =
            cuatom_mix(hash, (uint64_t)(position(input) - position(x)) * 8 + (uint64_t)input->type);
        for (int d = 0; d < input->rank; d++)
            hash =
                cuatom_mix(hash, ((uint64_t)input->extent[d] << 40) + (uint64_t)input->stride[d]);
    }
    return hash;
}

/* False, with the box as it was, unless `model` has a pattern that suits it. */
static bool take_pattern(const lists *all, cuatom_box *box, const cuatom_box *model) {
    const cuatom_view *x = &all->list[0][box->number], *model_x = &all->list[0][model->number];
    if (x->type != model_x->type)
        return false;
    const int64_t distance = position(x) - position(model_x);
    for (int i = 0; i < all->count; i++) {
        const cuatom_view *own = &all->list[i][box->number], *other = &all->list[i][model->number];
        if (!cuatom_same_layout(own, other) ||
            (stays(own, x) ? own->data != other->data
                           : position(own) - position(other) != distance))
            return false;
    }
    box->pattern = model->pattern;
    box->displacement = model->displacement + distance;
    return true;
}

/* `first` is that of the pass, and `models` is opened when it is first needed. */
static cuatom_status find_pattern(const lists *all, cuatom_hash_table *models,
                                  const cuatom_box *first, cuatom_box *box) {
    if (!may_share(all, box->number) || all->filled == 1)
        return make_pattern(all, box);
    if (box > first && take_pattern(all, box, box - 1))
        return CUATOM_SUCCESS;
    if (!models->entry)
        CUATOM_TRY(cuatom_open_hashes(all->inquiry->call, models, all->filled));
    int64_t *model = cuatom_item_of(models, hash_layouts(all, box->number));
    if (*model != CUATOM_NO_ITEM && take_pattern(all, box, first + *model))
        return CUATOM_SUCCESS;
    *model = box - first;
    return make_pattern(all, box);
}

static void add_list(lists *all, const cuatom_view *list) {
    for (int i = 0; i < all->count; i++)
        if (all->list[i] == list)
            return;
    if (list)
        all->list[all->count++] = list;
}

cuatom_status cuatom_add_boxes(const cuatom_inquiry *inquiry, const cuatom_wish *wish,
                               cuatom_pass *pass) {
    const cuatom_wish *leader = &wish[pass->question[0].request];
    lists all = {.inquiry = inquiry,
                 .requests = pass->requests,
                 .count = 1,
                 .filled = leader->filled,
                 .list = {leader->x}};
    for (int k = 0; k < pass->requests; k++) {
        all.wish[k] = &wish[pass->question[k].request];
        all.locates |= !cuatom_is_sum(pass->question[k].op);
        add_list(&all, all.wish[k]->x);
        add_list(&all, all.wish[k]->mask);
    }
    cuatom_box *box = cuatom_call_memory(inquiry->call, leader->filled, sizeof *box);
    if (!box)
        return CUATOM_ERROR_MEMORY;
    pass->box = box;
    pass->boxes = leader->filled;
    cuatom_hash_table models = {.entry = NULL};
    for (int64_t number = 0, place = 0; number < leader->boxes; number++) {
        const int64_t elements = cuatom_count(&leader->x[number]);
        if (elements == 0)
            continue;
        *box = (cuatom_box){.first_place = place, .number = number};
        CUATOM_TRY(find_pattern(&all, &models, pass->box, box++));
        place += inquiry->per < 0 ? elements : elements / inquiry->lines;
    }
    return CUATOM_SUCCESS;
}
