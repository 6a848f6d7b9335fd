#include "ops/subject.h"

#include "check/filter.h"
#include "expression/intrinsic.h"
#include "runtime/formula.h"

static const char *other_name(const cuatom_subject *subject) {
    return subject->kind == CUATOM_MATCHES ? cuatom_words()->wanted : cuatom_words()->y;
}

cuatom_status cuatom_check_subject(const cuatom_call *call, const cuatom_subject *subject) {
    static const unsigned types[] = {
        [CUATOM_ELEMENTS] = CUATOM_NUMBERS,         [CUATOM_TRUTHS] = CUATOM_ALL_TYPES,
        [CUATOM_VACUOUS_TRUTHS] = CUATOM_ALL_TYPES, [CUATOM_MATCHES] = CUATOM_ALL_TYPES,
        [CUATOM_PRODUCTS] = CUATOM_NUMBERS,         [CUATOM_SQUARES] = CUATOM_REALS};
    const cuatom_view scalar = {.rank = 0};
    CUATOM_TRY(cuatom_check_input(call->names.x, subject->x, types[subject->kind]));
    if (subject->kind != CUATOM_MATCHES && subject->kind != CUATOM_PRODUCTS)
        return CUATOM_SUCCESS;
    CUATOM_TRY(cuatom_check_companion(other_name(subject), subject->other, types[subject->kind],
                                      call->names.x,
                                      subject->kind == CUATOM_MATCHES ? &scalar : subject->x));
    if (subject->kind == CUATOM_MATCHES && cuatom_is_computed(subject->other) &&
        subject->other->rank > 0)
        return cuatom_refuse("%s is an expression of arrays, but must be a scalar",
                             other_name(subject));
    return CUATOM_SUCCESS;
}

int cuatom_subject_type(const cuatom_subject *subject) {
    if (subject->kind == CUATOM_ELEMENTS)
        return cuatom_type_of(subject->x);
    if (subject->kind == CUATOM_PRODUCTS)
        return cuatom_promoted(cuatom_type_of(subject->x), cuatom_type_of(subject->other));
    return subject->kind == CUATOM_SQUARES ? CUATOM_F64 : CUATOM_I32;
}

/* `other` is 0 if the subject has none. */
static cuatom_root root_of(cuatom_graph *graph, const cuatom_subject *subject, int x, int other,
                           cuatom_filter *filter) {
    if (subject->kind == CUATOM_PRODUCTS)
        return (cuatom_root){.node = cuatom_operation_node(graph, CUATOM_MULTIPLY, x, other, 0)};
    if (subject->kind != CUATOM_SQUARES)
        return cuatom_test_of(graph, x, other, subject->kind == CUATOM_VACUOUS_TRUTHS, filter);
    if (!other && subject->scale != 1)
        other = cuatom_constant_node(graph, CUATOM_F64, (cuatom_number){.real = subject->scale});
    return cuatom_square_of(graph, x, other, filter);
}

static cuatom_status compute(cuatom_call *call, const cuatom_subject *subject, unsigned along,
                             cuatom_field *field) {
    const cuatom_view *const input[] = {subject->x, subject->other};
    cuatom_formulas formulas;
    int x = 0, other = 0;
    CUATOM_TRY(cuatom_open_formulas(&formulas, call, subject->x, 2, input));
    CUATOM_TRY(cuatom_lower_input(&formulas, call->names.x, subject->x, false, &x));
    if (subject->other)
        CUATOM_TRY(cuatom_lower_input(&formulas, other_name(subject), subject->other,
                                      subject->kind == CUATOM_MATCHES, &other));
    cuatom_root root = root_of(formulas.graph, subject, x, other, &field->filter);
    root.operand = &field->x;
    return cuatom_close_formulas(&formulas, along, 1, &root);
}

static cuatom_status add_derived(cuatom_call *call, const cuatom_subject *subject, unsigned along,
                                 cuatom_field *field) {
    const cuatom_view *x = subject->x;
    cuatom_role role = {.shape = x};
    CUATOM_TRY(cuatom_add_reads(call, call->names.x, x, &role));
    role.is_scalar = subject->kind == CUATOM_MATCHES;
    if (subject->kind == CUATOM_MATCHES || subject->kind == CUATOM_PRODUCTS)
        CUATOM_TRY(cuatom_add_reads(call, other_name(subject), subject->other, &role));
    CUATOM_TRY(cuatom_add_selection(call, x, along, field));
    const int type = cuatom_subject_type(subject);
    field->filter = cuatom_filter_of(&call->options, subject->kind == CUATOM_PRODUCTS
                                                         ? type
                                                         : cuatom_value_type(cuatom_type_of(x)));
    if (cuatom_count(x) > 0)
        return compute(call, subject, along, field);
    cuatom_make_empty(&field->x, x, type, along);
    field->filter = (cuatom_filter){.bounded = false};
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_add_subject(cuatom_call *call, const cuatom_subject *subject, unsigned along,
                                 cuatom_field *field, cuatom_walk *places) {
    const cuatom_view *x = subject->x;
    if (subject->kind == CUATOM_ELEMENTS) {
        const cuatom_role role = {.shape = x, .along = along, .shows_bits = subject->shows_bits};
        CUATOM_TRY(cuatom_add_role(call, call->names.x, x, &role, &field->x));
        CUATOM_TRY(cuatom_add_selection(call, x, along, field));
    } else {
        CUATOM_TRY(add_derived(call, subject, along, field));
    }
    cuatom_follow_memory(field, x, along, 0, NULL, places);
    return CUATOM_SUCCESS;
}
