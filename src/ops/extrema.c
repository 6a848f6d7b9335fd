#include "ops/extrema.h"

#include <inttypes.h>

#include "ops/private.h"
#include "ops/subject.h"
#include "runtime/exact.h"
#include "runtime/formula.h"

void cuatom_make_survey(cuatom_pass *pass, cuatom_surveyed *surveyed, cuatom_shape shape,
                        int64_t number) {
    const cuatom_field *field = &surveyed->field;
    const int8_t type = (int8_t)field->x.type;
    surveyed->pattern = (cuatom_pattern){.shape = shape, .field = {field, field}};
    surveyed->box = (cuatom_box){.pattern = &surveyed->pattern};
    *pass = (cuatom_pass){
        .requests = 2,
        .question = {{(int32_t)(2 * number), CUATOM_OP_MIN, type, type, shape.fortran},
                     {(int32_t)(2 * number + 1), CUATOM_OP_MAX, type, type, shape.fortran}},
        .boxes = field->x.along.count > 0,
        .box = &surveyed->box};
}

cuatom_status cuatom_run_surveys(cuatom_workspace *workspace, const cuatom_pass *pass,
                                 int64_t fields, cuatom_extrema_record *records) {
    const cuatom_many_job job = {.requests = 2 * fields,
                                 .passes = fields,
                                 .pass = pass,
                                 .outlet = {.records = records, .lines = 1, .per = -1}};
    return workspace->backend->reduce_many(workspace, &job);
}

static cuatom_status add_survey(cuatom_call *call, const cuatom_view *x,
                                const cuatom_options *options, int64_t f, cuatom_pass *pass,
                                cuatom_surveyed *surveyed) {
    CUATOM_TRY(cuatom_add_options(call, options, f, CUATOM_TAKES_SELECTION));
    CUATOM_TRY(cuatom_check_input(call->names.x, &x[f], CUATOM_NUMBERS));
    CUATOM_TRY(cuatom_add_subject(call, &(cuatom_subject){.x = &x[f]}, CUATOM_ALL_DIMS,
                                  &surveyed->field, &surveyed->places));
    cuatom_make_survey(pass, surveyed, cuatom_shape_of(&x[f], call->fortran), f);
    return CUATOM_SUCCESS;
}

static cuatom_status extrema(cuatom_call *call, int64_t fields, const cuatom_view *x,
                             const cuatom_options *options, cuatom_extrema_record *records) {
    if (fields < 0 || fields > CUATOM_MOST_PARTS)
        return cuatom_refuse("fields is %" PRId64 ", outside 0 to %d", fields, CUATOM_MOST_PARTS);
    if (fields == 0)
        return CUATOM_SUCCESS;
    const cuatom_output *output = NULL;
    CUATOM_REQUIRE_POINTER(x);
    CUATOM_TRY(cuatom_add_words(call, "records", records, sizeof *records, fields, CUATOM_RESULT,
                                &output));
    cuatom_pass *pass = cuatom_call_memory(call, fields, sizeof *pass);
    cuatom_surveyed *surveyed = cuatom_call_memory(call, fields, sizeof *surveyed);
    if (!pass || !surveyed)
        return CUATOM_ERROR_MEMORY;
    for (int64_t f = 0; f < fields; f++) {
        const cuatom_status status = add_survey(call, x, options, f, &pass[f], &surveyed[f]);
        if (status != CUATOM_SUCCESS)
            return fields > 1 ? cuatom_name_part(status, "field", f + call->fortran) : status;
    }
    CUATOM_TRY(cuatom_start(call));
    return cuatom_run_surveys(call->workspace, pass, fields, cuatom_dense(output));
}

cuatom_status cuatom_extrema(cuatom_context *ctx, int64_t fields, const cuatom_view *x,
                             const cuatom_options *options, cuatom_extrema_record *records) {
    cuatom_call call;
    cuatom_begin(&call, ctx, (cuatom_names){.function = __func__, .x = "x", .result = "records"});
    return cuatom_end(&call, extrema(&call, fields, x, options, records));
}
