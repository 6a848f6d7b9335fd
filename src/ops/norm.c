/* The norm of rules/norm.h. One result that the host waits for is finished there; others are
 * finished by small programs on the data's side. */
#include "rules/norm.h"

#include "ops/general.h"
#include "ops/subject.h"
#include "runtime/formula.h"

typedef struct norm {
    cuatom_subject subject;
    const cuatom_options *options;
    const cuatom_view *value;
    unsigned along;
    bool left_to_host; /* the call only gives `squares` */
    double squares;
} norm;

static cuatom_status sum_squares(cuatom_workspace *workspace, const cuatom_field *field,
                                 double *squares) {
    const cuatom_reduce_job job = {.field = *field,
                                   .report = {.value = squares,
                                              .value_type = CUATOM_F64,
                                              .op = CUATOM_OP_SUM,
                                              .shape = {.type = CUATOM_F64}}};
    return workspace->backend->reduce(workspace, &job);
}

/* ---- On the data's side ---- */

typedef enum finish { SCALE, IS_SCALED, NORM, SCALED_NORM } finish;

/* Vectors in scratch, with an element for each line. */
typedef struct ledger {
    cuatom_view squares, scales;
} ledger;

static int real_node(cuatom_graph *graph, double value) {
    return cuatom_constant_node(graph, CUATOM_F64, (cuatom_number){.real = value});
}

static int binary_node(cuatom_graph *graph, int operation, int a, int b) {
    return cuatom_operation_node(graph, operation, a, b, 0);
}

static int finish_node(cuatom_graph *g, const ledger *lines, finish what) {
    const int squares = cuatom_stored_node(g, &lines->squares);
    if (what == NORM || what == SCALED_NORM) {
        const int root = cuatom_operation_node(g, CUATOM_SQRT, squares, 0, 0);
        return what == NORM
                   ? root
                   : binary_node(g, CUATOM_DIVIDE, root, cuatom_stored_node(g, &lines->scales));
    }
    const int large = binary_node(g, CUATOM_IS_GREATER, squares, real_node(g, DBL_MAX));
    const int small = binary_node(g, CUATOM_IS_LESS, squares, real_node(g, CUATOM_SMALL_SQUARES));
    if (what == IS_SCALED)
        return binary_node(g, CUATOM_OR, large, small);
    const int otherwise = cuatom_operation_node(g, CUATOM_MERGE, real_node(g, CUATOM_NORM_SCALE),
                                                real_node(g, 1), small);
    return cuatom_operation_node(g, CUATOM_MERGE, real_node(g, 1 / CUATOM_NORM_SCALE), otherwise,
                                 large);
}

static cuatom_status compile_finish(cuatom_call *call, const ledger *lines, finish what, int type,
                                    cuatom_operand *operand) {
    const cuatom_view *const input[] = {&lines->squares, &lines->scales};
    const cuatom_role role = {.type = type, .shows_bits = true};
    cuatom_formulas formulas;
    CUATOM_TRY(cuatom_open_formulas(&formulas, call, &lines->squares, 2, input));
    const cuatom_root root = cuatom_root_in_role(
        formulas.graph, finish_node(formulas.graph, lines, what), &role, operand);
    return cuatom_close_formulas(&formulas, CUATOM_ALL_DIMS, 1, &root);
}

static cuatom_status store_finish(cuatom_call *call, const ledger *lines, finish what, int type,
                                  void *dense) {
    const cuatom_view vector = cuatom_view_vector(dense, type, lines->squares.extent[0]);
    cuatom_operand to, from;
    CUATOM_TRY(compile_finish(call, lines, what, type, &from));
    cuatom_make_operand(&to, &vector, CUATOM_ALL_DIMS);
    return call->workspace->backend->rearrange(call->workspace, &to, &from);
}

/* Waits. `flag` is on the data's side. */
static cuatom_status is_any_scaled(cuatom_call *call, const ledger *lines, int32_t *flag,
                                   bool *any) {
    cuatom_workspace *workspace = call->workspace;
    cuatom_reduce_job job = {.report = {.value = flag,
                                        .value_type = CUATOM_I32,
                                        .op = CUATOM_OP_MAX,
                                        .shape = {.type = CUATOM_I32}}};
    CUATOM_TRY(compile_finish(call, lines, IS_SCALED, CUATOM_I32, &job.field.x));
    CUATOM_TRY(workspace->backend->reduce(workspace, &job));
    CUATOM_TRY(
        workspace->backend->transfer(workspace, &workspace->fetched_flag, flag, sizeof *flag));
    CUATOM_TRY(cuatom_wait(workspace));
    *any = workspace->fetched_flag;
    return CUATOM_SUCCESS;
}

/* Programs are made before there is scratch, so the scales have this address at first. */
static const double no_scales_yet;

static cuatom_status add_scaled(cuatom_call *call, const norm *asked, cuatom_field *field) {
    const cuatom_view *x = asked->subject.x;
    cuatom_view scales = cuatom_view_array(&no_scales_yet, CUATOM_F64, x->rank, x->extent);
    int64_t stride = sizeof(double);
    for (int d = 0; d < x->rank; d++) {
        const bool along = asked->along & CUATOM_BIT(d);
        scales.stride[d] = along ? 0 : stride;
        stride *= along ? 1 : x->extent[d];
    }
    const cuatom_subject scaled = {.kind = CUATOM_SQUARES, .x = x, .other = &scales};
    return cuatom_add_subject(call, &scaled, asked->along, field, NULL);
}

static cuatom_status sum_scaled(cuatom_call *call, const ledger *lines,
                                const cuatom_field *scaled) {
    const cuatom_program *program = scaled->x.program;
    for (int a = 0; a < program->arrays; a++)
        if (program->array[a].data == (const char *)&no_scales_yet)
            program->array[a].data = lines->scales.data;
    CUATOM_TRY(store_finish(call, lines, SCALE, CUATOM_F64, lines->scales.data));
    return sum_squares(call->workspace, scaled, lines->squares.data);
}

static cuatom_status finish_beside(cuatom_call *call, const norm *asked, const cuatom_field *plain,
                                   const cuatom_output *output) {
    const int64_t count = plain->x.across.count;
    const cuatom_view *x = asked->subject.x;
    bool scales = cuatom_type_of(x) == CUATOM_F64 && cuatom_count(x) > 0;
    cuatom_field scaled;
    if (scales)
        CUATOM_TRY(add_scaled(call, asked, &scaled));
    CUATOM_TRY(cuatom_start(call));
    if (count == 0)
        return CUATOM_SUCCESS;
    double *room =
        cuatom_scratch(call->workspace, (scales ? 2 : 1) * count * (int64_t)sizeof *room);
    if (!room)
        return CUATOM_ERROR_MEMORY;
    const ledger lines = {cuatom_view_vector(room, CUATOM_F64, count),
                          cuatom_view_vector(room + count, CUATOM_F64, count)};
    CUATOM_TRY(sum_squares(call->workspace, plain, room));
    const char *variant = call->workspace->variant, *source = call->workspace->source;
    if (scales && !call->ctx->async)
        CUATOM_TRY(is_any_scaled(call, &lines, lines.scales.data, &scales));
    if (scales)
        CUATOM_TRY(sum_scaled(call, &lines, &scaled));
    CUATOM_TRY(store_finish(call, &lines, scales ? SCALED_NORM : NORM, asked->value->type,
                            cuatom_dense(output)));
    call->workspace->variant = variant;
    call->workspace->source = source;
    return CUATOM_SUCCESS;
}

/* ---- The call ---- */

static cuatom_status take_norm(cuatom_call *call, norm *asked, const cuatom_view *index) {
    const cuatom_view *x = asked->subject.x;
    const cuatom_output *output = NULL;
    cuatom_field field;
    CUATOM_TRY(cuatom_add_options(call, asked->options, 0,
                                  CUATOM_TAKES_SELECTION | CUATOM_ALONG_DIM | CUATOM_PER_DIM));
    CUATOM_TRY(cuatom_check_subject(call, &asked->subject));
    CUATOM_TRY(cuatom_line_dims(&call->options, x, &asked->along));
    CUATOM_TRY(cuatom_check_locates(CUATOM_OP_NORM2, index));
    CUATOM_TRY(cuatom_check_like(call->names.result, asked->value,
                                 cuatom_result_types(CUATOM_OP_NORM2, cuatom_type_of(x)),
                                 call->names.x, x, ~asked->along));
    call->rounds = true;
    CUATOM_TRY(cuatom_add_output(call, call->names.result, asked->value, CUATOM_RESULT, &output));
    CUATOM_TRY(cuatom_add_subject(call, &asked->subject, asked->along, &field, NULL));
    asked->left_to_host =
        !call->ctx->async && field.x.across.count == 1 && cuatom_on_host(output->residence);
    if (!asked->left_to_host)
        return finish_beside(call, asked, &field, output);
    const cuatom_view squares = cuatom_view_scalar(&asked->squares, CUATOM_F64);
    call->outputs = 0;
    CUATOM_TRY(cuatom_add_output(call, call->names.result, &squares, CUATOM_RESULT, &output));
    CUATOM_TRY(cuatom_start(call));
    return sum_squares(call->workspace, &field, cuatom_dense(output));
}

static cuatom_status call_norm(cuatom_names names, cuatom_context *ctx, norm *asked,
                               const cuatom_view *index) {
    cuatom_call call;
    cuatom_begin(&call, ctx, names);
    return cuatom_end(&call, take_norm(&call, asked, index));
}

/* Out of line, so that its arithmetic stays between the changes of floating-point mode. */
static __attribute__((noinline)) cuatom_status find_norm(cuatom_names names, cuatom_context *ctx,
                                                         norm *asked, const cuatom_view *index) {
    CUATOM_TRY(call_norm(names, ctx, asked, index));
    if (!asked->left_to_host)
        return CUATOM_SUCCESS;
    const double scale = cuatom_norm_scale(asked->squares, cuatom_type_of(asked->subject.x));
    asked->subject.scale = scale;
    if (scale != 1)
        CUATOM_TRY(call_norm(names, ctx, asked, index));
    cuatom_store_rounded(asked->value->data, asked->value->type, 0,
                         cuatom_norm_of(asked->squares, scale));
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_norm_as(cuatom_names names, cuatom_context *ctx, const cuatom_view *x,
                             const cuatom_options *options, const cuatom_view *value,
                             const cuatom_view *index) {
    norm asked = {.subject = {.kind = CUATOM_SQUARES, .x = x, .scale = 1},
                  .options = options,
                  .value = value};
    const cuatom_float_mode callers_mode = cuatom_enter_default_mode();
    const cuatom_status status = find_norm(names, ctx, &asked, index);
    cuatom_restore_mode(callers_mode);
    return status;
}
