/* What a reduction folds: the elements of x, or something that is computed from each. */
#ifndef CUATOM_OPS_SUBJECT_H
#define CUATOM_OPS_SUBJECT_H

#include "runtime/call.h"

typedef enum cuatom_subject_kind {
    CUATOM_ELEMENTS,
    CUATOM_TRUTHS,         /* 1 where an element is not zero, and passes the bounds */
    CUATOM_VACUOUS_TRUTHS, /* 1 where it is not zero, or fails the bounds */
    CUATOM_MATCHES,        /* 1 where it equals `other`, a scalar, and passes the bounds */
    CUATOM_PRODUCTS,       /* with `other`; the filter is for the product */
    CUATOM_SQUARES /* as F64, of the element times `scale`, or `other` unless that is NULL */
} cuatom_subject_kind;

typedef struct cuatom_subject {
    cuatom_subject_kind kind;
    const cuatom_view *x;
    const cuatom_view *other; /* for squares, a stored view in the library's own memory */
    double scale;
    bool shows_bits; /* of elements, as in cuatom_role */
} cuatom_subject;

/* Checks the views. The functions after this one take only subjects that passed it. */
cuatom_status cuatom_check_subject(const cuatom_call *call, const cuatom_subject *subject);

int cuatom_subject_type(const cuatom_subject *subject);

/* As cuatom_add_field, and then as cuatom_follow_memory. */
cuatom_status cuatom_add_subject(cuatom_call *call, const cuatom_subject *subject, unsigned along,
                                 cuatom_field *field, cuatom_walk *places);

#endif
