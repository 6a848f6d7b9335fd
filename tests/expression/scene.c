#include "scene.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { NAME_SIZE = 16, MOST_EXPRESSIONS = 3 * MOST_FIELDS };

static cuatom_expression *expressions[MOST_EXPRESSIONS];
static int expression_count;
static char field_names[MOST_FIELDS][NAME_SIZE];
static cuatom_view field_views[MOST_FIELDS];

void drop_expressions(void) {
    while (expression_count > 0)
        EXPECT_SUCCESS(cuatom_expression_destroy(expressions[--expression_count]));
}

static cuatom_view kept(cuatom_status status) {
    if (!expect_status(status, CUATOM_SUCCESS, "making an expression"))
        abandon_test();
    return cuatom_expression_view(expressions[expression_count++]);
}

shape random_shape(int64_t most_elements) {
    shape s = {.rank =
                   one_in(4) ? (int)random_below(CUATOM_MAX_RANK + 1) : 1 + (int)random_below(3)};
    int64_t left = random_size(most_elements);
    const int last = s.rank ? (int)random_below(s.rank) : 0;
    for (int k = 1; k <= s.rank; k++) {
        const int d = (last + k) % s.rank;
        s.extent[d] = d == last ? left : random_size(one_in(2) && left > 40 ? 40 : left);
        left /= s.extent[d];
    }
    if (s.rank && one_in(40))
        s.extent[last] = 0;
    return s;
}

static void fill_field(array *a) {
    const int type = a->view.type;
    const bool special = type != CUATOM_I8 && one_in(5), zeros = one_in(2);
    if (special)
        fill(a, SPECIAL);
    for (int64_t i = 0; i < a->count; i++) {
        const int64_t small = (zeros ? 0 : 1) + random_below(9), sign = one_in(3) ? -1 : 1;
        const double fraction = one_in(4) ? 0 : random_fraction();
        if (!special)
            a->value[i] = is_real(type)
                              ? narrow(type, real((double)sign * ((double)small + fraction)))
                              : integer(sign * small);
        else if (is_nan(type, a->value[i]))
            a->value[i] = real(NAN); /* a stored NaN keeps its bits, and the evaluator has one */
    }
    store(a);
}

/* Its dimensions may lie in any order, and a scalar on either side. */
static void make_field(scene *s, int f, layout how) {
    int64_t dims[CUATOM_MAX_RANK] = {0}, step = 1;
    shape with_halo = {.rank = 0};
    const bool shuffled = f > 0 && one_in(8);
    for (int d = 0; d < s->shape.rank; d++)
        if (s->fields.dims[f] >> d & 1) {
            const int64_t at = shuffled ? random_below(with_halo.rank + 1) : with_halo.rank;
            dims[with_halo.rank++] = dims[at];
            dims[at] = d;
        }
    for (int k = 0; k < with_halo.rank; step *= with_halo.extent[k++]) {
        with_halo.extent[k] = s->shape.extent[dims[k]] + INT64_C(2) * s->fields.halo[dims[k]];
        s->step[f][dims[k]] = step;
    }
    snprintf(field_names[f], NAME_SIZE, "a%d", f);
    array *a = s->field[f] = new_array(field_names[f], s->fields.type[f], with_halo, how,
                                       with_halo.rank ? input_memory : result_memory());
    fill_field(a);
    cuatom_view section = a->view;
    for (int k = 0; k < section.rank; k++) {
        section.extent[k] = s->shape.extent[dims[k]];
        section.data = (char *)section.data + s->fields.halo[dims[k]] * section.stride[k];
    }
    const bool has_dims = shuffled || section.rank < s->shape.rank;
    if (has_dims && section.rank)
        describe("    over the dimensions %#x%s", s->fields.dims[f], shuffled ? ", shuffled" : "");
    field_views[f] = kept(cuatom_expression_array(&section, has_dims ? dims : NULL, &a->view,
                                                  &expressions[expression_count]));
}

scene *new_scene_in(layout how, shape of, int fields, int tree_size) {
    drop_expressions();
    scene *s = case_scratch(1, sizeof *s);
    *s = (scene){
        .shape = of, .count = count_of(of), .layout = how, .tree_size = tree_size, .dim = -1};
    s->fields.count = fields;
    s->fields.rank = of.rank;
    char text[200] = "";
    int64_t padded = s->count;
    for (int d = 0, used = 0; d < of.rank; d++) {
        const int halo = (int)random_below(3);
        const int64_t extent = of.extent[d] ? of.extent[d] : 1;
        if (padded / extent * (extent + INT64_C(2) * halo) <= 2 * s->count + 2000)
            s->fields.halo[d] = halo;
        padded = padded / extent * (extent + INT64_C(2) * s->fields.halo[d]);
        used += snprintf(text + used, sizeof text - (size_t)used, " %" PRId64 "+%d", of.extent[d],
                         s->fields.halo[d]);
    }
    describe("extent+halo:%s", text);
    /* Back ends have their fastest ways for one type in one layout. */
    const bool one_type = one_in(3), one_layout = one_in(2);
    const int first_type = CUATOM_F64 + (int)random_below(one_in(2) ? 2 : 4);
    const unsigned all = (1U << of.rank) - 1;
    for (int f = 0; f < fields; f++) {
        s->fields.type[f] = f == 0 || one_type ? first_type : CUATOM_F64 + (int)random_below(5);
        s->fields.dims[f] = f == 0 || !one_in(3) ? all : all & (unsigned)random_bits();
        make_field(s, f,
                   how != ANY_LAYOUT ? how
                   : one_layout      ? DENSE
                                     : (layout)random_below(OUTPUT_LAYOUTS));
    }
    return s;
}

scene *new_scene(shape of, int fields, int tree_size) {
    return new_scene_in(ANY_LAYOUT, of, fields, tree_size);
}

typedef struct element {
    const scene *scene;
    int64_t subscript[CUATOM_MAX_RANK];
} element;

static number read_field(const void *at, int field, const int *shift) {
    const element *e = at;
    const scene *s = e->scene;
    int64_t place = 0;
    for (int d = 0; d < s->shape.rank; d++)
        place += (e->subscript[d] + shift[d] + s->fields.halo[d]) * s->step[field][d];
    return s->field[field]->value[place];
}

static input *new_input(const scene *s, int type) {
    input *x = case_scratch(1, sizeof *x);
    void *elements = case_scratch(s->count, (size_t)size_of(type));
    *x = (input){.stored = cuatom_view_array(elements, type, s->shape.rank, s->shape.extent),
                 .type = type,
                 .value = case_scratch(s->count, sizeof(number)),
                 .spoiled = memset(case_scratch(s->count, 1), 0, (size_t)s->count)};
    return x;
}

static void set_element(input *x, int64_t i, number value) {
    x->value[i] = value;
    write_element((char *)x->stored.data + i * size_of(x->type), x->type, value);
}

/* Gives false at the first spoiled element, unless those are allowed. */
static bool evaluate_all(const scene *s, const tree *t, input *x, bool may_spoil) {
    element e = {.scene = s};
    for (int64_t i = 0; i < s->count; i++) {
        const tree_value result = evaluate_tree(t, read_field, &e);
        if (result.spoiled && !may_spoil)
            return false;
        x->any_spoiled |= x->spoiled[i] = result.spoiled;
        set_element(x, i, result.value);
        for (int d = 0; d < s->shape.rank && ++e.subscript[d] == s->shape.extent[d]; d++)
            e.subscript[d] = 0;
    }
    return true;
}

static input *with_expression(const scene *s, const char *name, tree *t, input *x) {
    enum { LINE = 400, SHOWN = 2 * LINE };
    static char text[MOST_TREE_TEXT];
    const char *names[MOST_FIELDS];
    for (int f = 0; f < s->fields.count; f++)
        names[f] = field_names[f];
    write_tree(t, text);
    describe("%s%s =", name, x->any_spoiled ? ", spoiled in places," : "");
    for (size_t at = 0; at < strlen(text) && at < SHOWN; at += LINE)
        describe("    %.*s", LINE, text + at);
    x->view = kept(cuatom_expression_create(text, s->fields.count, names, field_views,
                                            &expressions[expression_count]));
    return x;
}

input *input_of_tree(scene *s, const char *name, tree *t) {
    input *x = new_input(s, t->node[t->nodes - 1].type);
    evaluate_all(s, t, x, true);
    return with_expression(s, name, t, x);
}

input *random_input(scene *s, const char *name, demand wanted_tree) {
    /* No tree of this size is past a limit. */
    enum { LARGEST = 320 };
    static tree t;
    input *x = new_input(s, wanted_tree.type == TREE_LOGICAL ? CUATOM_I32 : wanted_tree.type);
    for (int tries = 0;; tries++) {
        const int size = s->full_trees ? s->tree_size : 1 + (int)random_below(s->tree_size);
        begin_tree(&t, &s->fields, random_bits());
        int root = random_node(&t, wanted_tree.type, size - (tries < size ? tries : 0) / 2);
        if (wanted_tree.limit)
            root = whole_node(&t, root, wanted_tree.limit);
        if (wanted_tree.positive)
            root = operation_node(&t, TREE_ABS, root, -1, -1);
        if (t.node[root].size <= LARGEST &&
            (!wanted_tree.has_shape || t.node[root].dims == s->fields.dims[0]) &&
            evaluate_all(s, &t, x, wanted_tree.may_spoil))
            return with_expression(s, name, &t, x);
    }
}

input *stored_mask(scene *s, const bool *selected) {
    static const double real_truths[] = {1, -0.5, NAN, 0x1p-149, INFINITY};
    const int type = CUATOM_F64 + (int)random_below(5);
    array *a = new_array("the stored mask", type, s->shape, (layout)random_below(OUTPUT_LAYOUTS),
                         input_memory);
    input *x = new_input(s, CUATOM_I32);
    for (int64_t i = 0; i < s->count; i++) {
        /* Its low half alone would pass for false. */
        const int64_t high = -(INT64_C(1) << (8 * size_of(type) - 2));
        if (is_real(type))
            a->value[i] = real(selected[i] ? PICK(real_truths) : one_in(2) ? 0.0 : -0.0);
        else
            a->value[i] = integer(!selected[i] ? 0 : one_in(2) ? 1 : high);
        set_element(x, i, integer(selected[i]));
    }
    store(a);
    x->view = a->view;
    return x;
}

input *both(scene *s, const input *a, const input *b) {
    input *x = new_input(s, CUATOM_I32);
    for (int64_t i = 0; i < s->count; i++) {
        x->any_spoiled |= x->spoiled[i] = a->spoiled[i] || b->spoiled[i];
        set_element(
            x, i,
            integer(as_double(a->type, a->value[i]) != 0 && as_double(b->type, b->value[i]) != 0));
    }
    describe("the mask is both");
    x->view = kept(cuatom_expression_create("a .and. b", 2, (const char *[]){"a", "b"},
                                            (cuatom_view[]){a->view, b->view},
                                            &expressions[expression_count]));
    return x;
}
