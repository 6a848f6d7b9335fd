/* Simplifies checked views into what jobs hold. */
#ifndef CUATOM_CHECK_OPERAND_H
#define CUATOM_CHECK_OPERAND_H

#include "backend/job.h"

/* Lines run over the dimensions in `along`. NULL gives an absent operand. */
void cuatom_make_operand(cuatom_operand *operand, const cuatom_view *view, unsigned along);

/* Makes each line run from its last element to its first. */
void cuatom_reverse_lines(cuatom_operand *operand);

/* Makes the lines of a field, and of `count` companions, run in the order that the field's data
 * have in memory. All were made from views like `shape`. Work that locates gives room for `places`,
 * which become the field's if the order changes, and still hold once the lines are reversed. Work
 * that no order changes gives NULL. */
void cuatom_follow_memory(cuatom_field *field, const cuatom_view *shape, unsigned along, int count,
                          cuatom_operand *const *companions, cuatom_walk *places);

/* The same for the lines themselves. It turns the views of their `results` to match. */
void cuatom_sort_lines(cuatom_field *field, const cuatom_view *shape, unsigned along, int count,
                       cuatom_operand *const *companions, int results, cuatom_view *const *result);

cuatom_shape cuatom_shape_of(const cuatom_view *view, bool fortran);

#endif
