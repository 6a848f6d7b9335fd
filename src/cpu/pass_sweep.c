/* Takes a step on many lines of a pass at a time. */
#include "cpu/lanes.h"
#include "cpu/pass.h"
#include "cpu/places.h"
#include "cpu/terms.h"

_Static_assert((int)CUATOM_CPU_SWEPT_LINES <= CUATOM_CPU_LANES, "each line needs a lane");

/* One for each request. */
struct cuatom_cpu_sweeper {
    union {
        cuatom_cpu_lanes lanes;
        cuatom_cpu_columns columns;
    };
    /* For each line: the NaNs that the mask selects, and the other elements that are left out. */
    int64_t nans[CUATOM_CPU_SWEPT_LINES], left_out[CUATOM_CPU_SWEPT_LINES];
    int64_t places;
};

int64_t cuatom_cpu_sweeper_bytes(int requests) {
    return requests * (int64_t)sizeof(cuatom_cpu_sweeper);
}

CUATOM_CPU_TEMPLATE void tally_typed(int type, int64_t *restrict nans, int64_t *restrict left_out,
                                     const cuatom_cpu_batch *batch) {
    const void *restrict x = batch->x;
    const uint8_t *restrict unmasked = batch->unmasked, *restrict selected = batch->selected;
    const int length = batch->span.length;
    for (int j = 0; !selected && cuatom_is_real(type) && j < length; j++) {
        const double real = cuatom_load_number(x, type, j).real;
        nans[j] += real != real;
    }
    for (int j = 0; selected && j < length; j++) {
        const double real = cuatom_is_real(type) ? cuatom_load_number(x, type, j).real : 0;
        const int nan = (real != real) & (unmasked ? unmasked[j] : 1);
        nans[j] += nan;
        left_out[j] += 1 - (selected[j] | nan);
    }
}

CUATOM_CPU_SIMD void tally(int64_t *nans, int64_t *left_out, const cuatom_cpu_batch *batch) {
    CUATOM_CPU_FOR_TYPE(tally_typed, batch->type, nans, left_out, batch);
}

static void take_batch(cuatom_cpu_sweeper *own, cuatom_question question, int first,
                       const cuatom_cpu_batch *batch, int64_t place) {
    const bool adds_reals = cuatom_adds_reals(question.op, question.type);
    if (adds_reals) {
        cuatom_cpu_buffer buffer;
        cuatom_cpu_add_to_lanes(&own->lanes, first, cuatom_cpu_terms(batch, CUATOM_OP_SUM, &buffer),
                                batch->span.length, &(cuatom_cpu_ahead){.input = batch->ahead});
    } else {
        cuatom_cpu_add_to_columns(&own->columns, first, batch, place);
    }
    if (batch->selected || !adds_reals || own->lanes.has_specials)
        tally(own->nans + first, own->left_out + first, batch);
}

static void sweep_place(const cuatom_cpu_reader *reader, const cuatom_box *box,
                        cuatom_cpu_range lines, int64_t place, cuatom_cpu_sweeper *sweeper) {
    const cuatom_field *const *field = box->pattern->field;
    cuatom_cpu_batch batch;
    cuatom_cpu_open_across(&batch, reader->workspace, field[0], place - box->first_place, lines);
    cuatom_cpu_enter_box(&batch, reader, box);
    const int64_t own_place = cuatom_cpu_own_place(field[0]->places, place);
    for (; cuatom_cpu_next(&batch); batch.field = field[0])
        for (int k = 0; k < reader->pass->requests; k++) {
            if (k > 0 && field[k] != field[k - 1])
                cuatom_cpu_turn_to(&batch, field[k]);
            /* Later programs mostly read what the first requests do. */
            if (k == 0)
                cuatom_cpu_expect(&field[k]->x, batch.span);
            take_batch(&sweeper[k], reader->pass->question[k],
                       (int)(batch.span.first - lines.first), &batch, own_place);
            batch.ahead.size = 0;
        }
}

void cuatom_cpu_sweep(const cuatom_cpu_reader *reader, cuatom_cpu_range lines,
                      cuatom_cpu_range places, cuatom_cpu_sweeper *sweeper) {
    const cuatom_pass *pass = reader->pass;
    const int width = (int)(lines.end - lines.first);
    for (int k = 0; k < pass->requests; k++) {
        cuatom_cpu_sweeper *own = &sweeper[k];
        if (cuatom_adds_reals(pass->question[k].op, pass->question[k].type))
            cuatom_cpu_open_lanes(&own->lanes, width, 0, NULL);
        else
            cuatom_cpu_open_columns(&own->columns, pass->question[k].op, true, width, 0);
        memset(own->nans, 0, (size_t)width * sizeof *own->nans);
        memset(own->left_out, 0, (size_t)width * sizeof *own->left_out);
        own->places = places.end - places.first;
    }
    const cuatom_box *box = cuatom_cpu_box_at(pass, places.first);
    for (int64_t place = places.first; place < places.end; place++) {
        box += place == cuatom_cpu_end_of(box);
        sweep_place(reader, box, lines, place, sweeper);
    }
}

cuatom_finding cuatom_cpu_swept(const cuatom_cpu_sweeper *sweeper, const cuatom_pass *pass, int k,
                                int j) {
    const cuatom_cpu_sweeper *own = &sweeper[k];
    const cuatom_question question = pass->question[k];
    cuatom_finding found = cuatom_nothing_found(question);
    found.nans = own->nans[j];
    if (!cuatom_is_sum(question.op)) {
        found.best = cuatom_cpu_column_best(&own->columns, j);
        found.count = own->places - own->left_out[j];
    } else if (cuatom_is_real(question.type)) {
        found.estimate = cuatom_cpu_lane_estimate(&own->lanes, j);
    } else {
        cuatom_find_integer(&found, cuatom_cpu_column_sum(&own->columns, j));
    }
    return found;
}
