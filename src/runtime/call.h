/* The life of a computing call:
 *
 *     cuatom_begin, cuatom_add_output..., cuatom_add_input..., cuatom_start,
 *     the back end's work, cuatom_end
 *
 * Nothing is written before cuatom_start has accepted every argument. */
#ifndef CUATOM_RUNTIME_CALL_H
#define CUATOM_RUNTIME_CALL_H

#include "check/operand.h"
#include "check/options.h"
#include "expression/input.h"
#include "runtime/side.h"
#include "runtime/workspace.h"

void cuatom_begin(cuatom_call *call, cuatom_context *ctx, cuatom_names names);

/* After this step, a waiting call may touch host memory that earlier calls use. */
cuatom_status cuatom_take_turn(cuatom_call *call);

/* Takes that step, and reads the options, of which the call takes `taken`. */
cuatom_status cuatom_add_options(cuatom_call *call, const cuatom_options *options, int64_t i,
                                 unsigned taken);

/* These take checked views, or NULL for an argument that was left out. */
cuatom_status cuatom_add_output(cuatom_call *call, const char *name, const cuatom_view *view,
                                unsigned use, const cuatom_output **added);
cuatom_status cuatom_add_input(cuatom_call *call, const char *name, const cuatom_view *view,
                               unsigned along, cuatom_operand *operand);

/* The same, with all that an expression needs to know. */
cuatom_status cuatom_add_role(cuatom_call *call, const char *name, const cuatom_view *view,
                              const cuatom_role *role, cuatom_operand *operand);

/* That input's side and overlaps alone, for a call that makes its operand later. */
cuatom_status cuatom_add_reads(cuatom_call *call, const char *name, const cuatom_view *view,
                               const cuatom_role *role);

/* An input that is checked here to have the shape of x. */
cuatom_status cuatom_add_companion(cuatom_call *call, const char *name, const cuatom_view *view,
                                   unsigned types, const cuatom_view *x, unsigned along,
                                   cuatom_operand *operand);

/* The selection in the call's options, alone and with x itself. */
cuatom_status cuatom_add_selection(cuatom_call *call, const cuatom_view *x, unsigned along,
                                   cuatom_field *field);
cuatom_status cuatom_add_field(cuatom_call *call, const cuatom_view *x, unsigned along,
                               cuatom_field *field);

/* Makes the last checks, those of cuatom_accept, and enters the workspace. */
cuatom_status cuatom_start(cuatom_call *call);

/* After cuatom_start: where the back end finds an output; NULL for one left out. */
static inline void *cuatom_dense(const cuatom_output *output) {
    return output ? output->dense : NULL;
}

cuatom_status cuatom_end(cuatom_call *call, cuatom_status status);

#endif
