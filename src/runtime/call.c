#include "runtime/call.h"

#include "check/filter.h"
#include "check/overlap.h"
#include "runtime/fault.h"
#include "runtime/formula.h"
#include "runtime/log.h"
#include "runtime/side.h"
#include "runtime/staging.h"
#include "runtime/synchronize.h"

void cuatom_begin(cuatom_call *call, cuatom_context *ctx, cuatom_names names) {
    if (cuatom_gpus)
        cuatom_gpus->begin_range(names.function);
    call->ctx = cuatom_use(ctx, names.function);
    call->names = names;
    call->callers_mode = cuatom_enter_default_mode();
    call->side_name = call->sent_name = call->scalar_name = call->frozen_name = NULL;
    call->scalars = NULL;
    call->known = NULL;
    call->fortran = call->has_managed = call->has_formulas = call->result_comes_last = false;
    call->rounds = call->in_place = call->awaited = false;
    call->workspace = NULL;
    call->faults = 0;
    call->mailbox_used = call->outputs = 0;
    call->logged.type = 0;
    /* So that the earliest refusal is logged; a bad value is refused at the next step. */
    if (!call->ctx->log_known)
        (void)cuatom_learn_log(call->ctx);
}

cuatom_status cuatom_take_turn(cuatom_call *call) {
    CUATOM_TRY(cuatom_learn_log(call->ctx));
    CUATOM_TRY(cuatom_learn_side(call->ctx));
    return call->ctx->async ? CUATOM_SUCCESS : cuatom_catch_up(call->ctx);
}

cuatom_status cuatom_add_options(cuatom_call *call, const cuatom_options *options, int64_t i,
                                 unsigned taken) {
    CUATOM_TRY(cuatom_take_turn(call));
    CUATOM_TRY(cuatom_learn_mode(call->ctx));
    CUATOM_TRY(cuatom_read_options(options, i, taken, &call->options));
    call->fortran = call->options.flags & CUATOM_FORTRAN;
    if (call->fortran && strcmp(call->names.x, "x") == 0)
        call->names.x = cuatom_words()->x;
    return CUATOM_SUCCESS;
}

/* `written` says whether `view` is, since arguments that are only read may overlap. */
static cuatom_status check_apart(const cuatom_call *call, const char *name, const cuatom_view *view,
                                 bool written) {
    for (int i = 0; i < call->outputs; i++) {
        const cuatom_output *output = &call->output[i];
        if ((written || (output->use & CUATOM_WRITTEN)) && cuatom_overlap(&output->view, view))
            return cuatom_refuse("%s overlaps %s", output->name, name);
    }
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_add_output(cuatom_call *call, const char *name, const cuatom_view *view,
                                unsigned use, const cuatom_output **added) {
    *added = NULL;
    if (!view || cuatom_count(view) == 0)
        return CUATOM_SUCCESS;
    if ((use & CUATOM_WRITTEN) && cuatom_overlaps_itself(view))
        return cuatom_refuse("%s overlaps itself", name);
    CUATOM_TRY(check_apart(call, name, view, use & CUATOM_WRITTEN));
    cuatom_output *output = &call->output[call->outputs++];
    *output = (cuatom_output){.name = name,
                              .view = *view,
                              .use = use,
                              .bytes = cuatom_count(view) * cuatom_type_size(view->type),
                              .dense = view->data};
    CUATOM_TRY(cuatom_find(call->ctx, name, view->data, &output->residence));
    call->has_managed |= output->residence.memory == CUATOM_MEMORY_MANAGED;
    *added = output;
    return CUATOM_SUCCESS;
}

static cuatom_status check_unwritten(cuatom_call *call, const char *name, const cuatom_view *view,
                                     const cuatom_role *role) {
    for (int i = 0; i < call->outputs; i++) {
        const cuatom_output *output = &call->output[i];
        const bool may_replace = (output->use & CUATOM_REPLACES) && !role->sees_neighbours;
        if (!(output->use & CUATOM_WRITTEN) || !cuatom_reads(view, &output->view))
            continue;
        if (!may_replace || cuatom_reads_elsewhere(view, &output->view))
            return cuatom_refuse("%s overlaps %s", output->name, name);
        call->in_place = true;
    }
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_add_reads(cuatom_call *call, const char *name, const cuatom_view *view,
                               const cuatom_role *role) {
    if (call->ctx->logs && !call->logged.type)
        call->logged = cuatom_shape_of(view, call->fortran);
    if (cuatom_count(role->shape) == 0)
        return CUATOM_SUCCESS;
    CUATOM_TRY(check_unwritten(call, name, view, role));
    if (!cuatom_is_computed(view))
        return role->is_scalar ? CUATOM_SUCCESS
                               : cuatom_add_data(call, name, view->data, view->rank == 0);
    const cuatom_expression *e = view->data;
    for (int a = 0; a < e->arrays; a++)
        CUATOM_TRY(cuatom_add_data(call, a ? "another array of an expression" : name,
                                   e->array[a].data, false));
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_add_role(cuatom_call *call, const char *name, const cuatom_view *view,
                              const cuatom_role *role, cuatom_operand *operand) {
    if (view)
        CUATOM_TRY(cuatom_add_reads(call, name, view, role));
    if (view && (cuatom_is_computed(view) || role->is_scalar))
        return cuatom_add_formula(call, name, view, role, operand);
    cuatom_make_operand(operand, view, role->along);
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_add_input(cuatom_call *call, const char *name, const cuatom_view *view,
                               unsigned along, cuatom_operand *operand) {
    const cuatom_role role = {.shape = view, .along = along};
    return cuatom_add_role(call, name, view, &role, operand);
}

cuatom_status cuatom_add_companion(cuatom_call *call, const char *name, const cuatom_view *view,
                                   unsigned types, const cuatom_view *x, unsigned along,
                                   cuatom_operand *operand) {
    const cuatom_role role = {
        .shape = x, .along = along, .takes_bytes = types & CUATOM_BIT(CUATOM_I8)};
    if (view)
        CUATOM_TRY(cuatom_check_companion(name, view, types, call->names.x, x));
    return cuatom_add_role(call, name, view, &role, operand);
}

cuatom_status cuatom_add_selection(cuatom_call *call, const cuatom_view *x, unsigned along,
                                   cuatom_field *field) {
    field->filter = cuatom_filter_of(&call->options, cuatom_type_of(x));
    field->places = NULL;
    const cuatom_view *mask = call->options.mask;
    if (mask)
        CUATOM_TRY(cuatom_check_mask(mask, call->names.x, x));
    const cuatom_role role = {.shape = x,
                              .along = along,
                              .takes_bytes = true,
                              .is_scalar = mask && cuatom_is_scalar_mask(mask, x)};
    return cuatom_add_role(call, "mask", mask, &role, &field->mask);
}

cuatom_status cuatom_add_field(cuatom_call *call, const cuatom_view *x, unsigned along,
                               cuatom_field *field) {
    CUATOM_TRY(cuatom_add_input(call, call->names.x, x, along, &field->x));
    return cuatom_add_selection(call, x, along, field);
}

cuatom_status cuatom_start(cuatom_call *call) {
    CUATOM_TRY(cuatom_accept(call));
    CUATOM_TRY(cuatom_open(call->ctx, cuatom_choose_device(call), &call->workspace));
    if (cuatom_awaits_rounding(call))
        *call->workspace->went_wide = 0;
    if (call->has_formulas)
        CUATOM_TRY(cuatom_stage_formulas(call));
    return cuatom_stage(call);
}

static cuatom_status conclude(cuatom_call *call, cuatom_status status) {
    cuatom_workspace *workspace = call->workspace;
    /* The log is about the job, not the copies that deliver its results. */
    const char *variant = workspace->variant, *source = workspace->source;
    if (status == CUATOM_SUCCESS)
        status = cuatom_deliver(call);
    workspace->variant = variant;
    workspace->source = source;
    workspace->replayed |= workspace->captured && call->faults;
    CUATOM_TRY(cuatom_close(call->ctx, workspace, status));
    return call->ctx->async || !call->faults ? CUATOM_SUCCESS
                                             : cuatom_take_faults(workspace->faults, call->faults);
}

cuatom_status cuatom_end(cuatom_call *call, cuatom_status status) {
    if (call->workspace)
        status = conclude(call, status);
    if (call->ctx->logs)
        cuatom_log(call, status);
    if (call->has_formulas)
        cuatom_forget_programs(&call->ctx->compiler);
    cuatom_restore_mode(call->callers_mode);
    if (cuatom_gpus)
        cuatom_gpus->end_range();
    return status;
}
