/* Follows one line of a pass from box to box. */
#include "cpu/pass.h"

#include "cpu/best.h"
#include "cpu/simd.h"
#include "cpu/sum.h"

const cuatom_box *cuatom_cpu_box_at(const cuatom_pass *pass, int64_t place) {
    const cuatom_box *box = pass->box;
    for (int64_t left = pass->boxes; left > 1; left -= left / 2)
        box += box[left / 2].first_place <= place ? left / 2 : 0;
    return box;
}

/* Counts have the elements' width, which suits vectors. */
#define COUNT_NANS(suffix, T, Count)                                                               \
    CUATOM_CPU_SIMD Count count_nans_##suffix(const T *x, const uint8_t *selected, int length) {   \
        Count nans = 0;                                                                            \
        if (selected) {                                                                            \
            for (int i = 0; i < length; i++)                                                       \
                nans += (x[i] != x[i]) & selected[i];                                              \
        } else {                                                                                   \
            for (int i = 0; i < length; i++)                                                       \
                nans += x[i] != x[i];                                                              \
        }                                                                                          \
        return nans;                                                                               \
    }
COUNT_NANS(f64, double, int64_t)
COUNT_NANS(f32, float, int32_t)

static int64_t count_nans(const cuatom_cpu_batch *batch) {
    return batch->type == CUATOM_F64
               ? count_nans_f64(batch->x, batch->unmasked, batch->span.length)
               : count_nans_f32(batch->x, batch->unmasked, batch->span.length);
}

/* Requests that share this box's field need not have shared earlier ones, so the weakest decide. */
static bool is_dull(const cuatom_pass *pass, int first, int end, const cuatom_cpu_batch *batch,
                    int64_t origin, const cuatom_cpu_haul *haul) {
    const cuatom_candidate *least = NULL, *most = NULL;
    for (int k = first; k < end; k++) {
        const cuatom_candidate *best = &haul->found[k].best;
        if (pass->question[k].op == CUATOM_OP_MIN && (!least || best->key > least->key))
            least = best;
        else if (pass->question[k].op == CUATOM_OP_MAX && (!most || best->key > most->key))
            most = best;
    }
    return (least || most) && cuatom_cpu_is_dull(least, most, batch, origin);
}

/* For the requests from `first` to before `end`, which all read this batch. */
static void take_batch(const cuatom_pass *pass, int first, int end, const cuatom_cpu_batch *batch,
                       int64_t origin, cuatom_cpu_haul *haul) {
    enum { BOTH_EXTREMA = 1 << CUATOM_OP_MIN | 1 << CUATOM_OP_MAX };
    const bool real = cuatom_is_real(batch->type), bounded = batch->field->filter.bounded;
    unsigned passed_over = 0;
    const bool dull = real && is_dull(pass, first, end, batch, origin, haul);
    bool nan_free = !real || dull;
    for (int k = first; k < end; k++) {
        const int op = (uint8_t)pass->question[k].op;
        cuatom_finding *found = &haul->found[k];
        if (!cuatom_is_sum(op)) {
            found->count += batch->count;
            if (!dull && !cuatom_cpu_challenge(&found->best, batch, cuatom_flip(op), origin))
                passed_over |= 1U << op;
        } else if (real) {
            const int64_t *word = haul->total[k].wide.word;
            cuatom_cpu_add_batch(&haul->total[k], batch);
            nan_free |= !word[CUATOM_RISING] || !word[CUATOM_FALLING];
        } else {
            cuatom_find_integer(found,
                                cuatom_integer_found(found) + cuatom_cpu_sum_integers(batch));
        }
    }
    /* NaN passes no bound, so the requests have not seen it. */
    if (bounded ? !real || batch->count == batch->unmasked_count
                : nan_free || passed_over == BOTH_EXTREMA)
        return;
    const int64_t nans = count_nans(batch);
    for (int k = first; nans > 0 && k < end; k++) {
        haul->found[k].nans += nans;
        haul->found[k].count += bounded && !cuatom_is_sum(pass->question[k].op) ? nans : 0;
    }
}

void cuatom_cpu_open_haul(cuatom_cpu_haul *haul, const cuatom_pass *pass, bool exact) {
    for (int k = 0; k < pass->requests; k++)
        if (cuatom_adds_reals(pass->question[k].op, pass->question[k].type))
            cuatom_cpu_open_total(&haul->total[k], pass->question[k].type, exact);
}

/* ---- Small boxes ----
 * They end before the hardware has learnt to run ahead of their reading, so later ones are asked
 * for while this one is folded. */

static uintptr_t start_of(const cuatom_box *box, int64_t line) {
    const cuatom_operand *x = &box->pattern->field[0]->x;
    return (uintptr_t)x->data +
           (uintptr_t)(box->displacement * cuatom_type_size(x->type) + line * x->across.stride[0]);
}

/* Nothing unless the box is small, has few gaps, and is followed by others. */
static cuatom_cpu_forecast forecast_of_boxes(const cuatom_pass *pass, const cuatom_box *box,
                                             int64_t line) {
    enum { SMALL_BOX = 4096, MOST_SPREAD = 3 };
    const cuatom_cpu_forecast none = {.size = 0};
    const cuatom_operand *x = &box->pattern->field[0]->x;
    const int64_t count = x->along.count;
    if (count > SMALL_BOX || box + 1 == pass->box + pass->boxes || !x->data || count == 0)
        return none;
    int64_t bytes = cuatom_type_size(x->type);
    for (int d = 0; d < x->along.rank; d++) {
        if (x->along.stride[d] < 0)
            return none;
        bytes += x->along.stride[d] * (x->along.extent[d] - 1);
    }
    if (bytes / MOST_SPREAD > cuatom_type_size(x->type) * count)
        return none;
    const uintptr_t here = start_of(box, line), next = start_of(box + 1, line);
    /* Boxes that follow each other in memory are read like one array. */
    if (next > here && next - here <= (uintptr_t)(bytes + bytes / 2))
        return cuatom_cpu_in_windows(
            here, cuatom_cpu_quotient((int64_t)(next - here) + count - 1, count));
    return cuatom_cpu_in_quarters(next, bytes, cuatom_cpu_quotient(bytes + count - 1, count));
}

/* ---- Lines ---- */

static void follow_box(const cuatom_cpu_reader *reader, const cuatom_box *box, int64_t line,
                       cuatom_cpu_range places, cuatom_cpu_haul *haul) {
    const cuatom_pass *pass = reader->pass;
    const cuatom_field *const *field = box->pattern->field;
    const int second = cuatom_cpu_next_field(pass, box, 0);
    cuatom_cpu_batch batch;
    cuatom_cpu_open(&batch, reader->workspace, field[0], line, places);
    cuatom_cpu_enter_box(&batch, reader, box);
    const cuatom_cpu_forecast ahead = forecast_of_boxes(pass, box, line);
    batch.beyond = ahead.size && second == pass->requests ? &ahead : NULL;
    while (second == pass->requests ? cuatom_cpu_next_long(&batch) : cuatom_cpu_next(&batch)) {
        take_batch(pass, 0, second, &batch, box->first_place, haul);
        for (int k = second, end; k < pass->requests; k = end) {
            end = cuatom_cpu_next_field(pass, box, k);
            cuatom_cpu_turn_to(&batch, field[k]);
            take_batch(pass, k, end, &batch, box->first_place, haul);
        }
        batch.field = field[0];
    }
}

void cuatom_cpu_follow(const cuatom_cpu_reader *reader, int64_t line, cuatom_cpu_range places,
                       cuatom_cpu_haul *haul) {
    const cuatom_pass *pass = reader->pass;
    for (int k = 0; k < pass->requests; k++) {
        haul->found[k] = cuatom_nothing_found(pass->question[k]);
        if (cuatom_adds_reals(pass->question[k].op, pass->question[k].type))
            cuatom_cpu_clear_total(&haul->total[k]);
    }
    for (const cuatom_box *box = cuatom_cpu_box_at(pass, places.first); places.first < places.end;
         box++) {
        const int64_t end = cuatom_cpu_least(cuatom_cpu_end_of(box), places.end);
        follow_box(reader, box, line,
                   (cuatom_cpu_range){places.first - box->first_place, end - box->first_place},
                   haul);
        places.first = end;
    }
}

static bool inherits(const cuatom_operand *operand) {
    return operand->program && operand->program->inherits;
}

void cuatom_cpu_locate_in_pass(const cuatom_cpu_reader *reader, int k, int64_t line,
                               cuatom_candidate *best) {
    if (best->index == CUATOM_NOWHERE || reader->pass->box->pattern->field[0]->places)
        return;
    const cuatom_box *box = cuatom_cpu_box_at(reader->pass, best->index);
    const cuatom_field *const *field = box->pattern->field;
    const int first = inherits(&field[k]->x) || inherits(&field[k]->mask) ? 0 : k;
    cuatom_cpu_batch batch;
    cuatom_cpu_open(&batch, NULL, field[first], line,
                    (cuatom_cpu_range){best->index - box->first_place, field[k]->x.along.count});
    cuatom_cpu_enter_box(&batch, reader, box);
    for (; cuatom_cpu_next(&batch); batch.field = field[first]) {
        for (int later = first + 1; later <= k; later++)
            if (field[later] != field[later - 1])
                cuatom_cpu_turn_to(&batch, field[later]);
        if (cuatom_cpu_pin_down(best, &batch, cuatom_flip(reader->pass->question[k].op),
                                box->first_place))
            return;
    }
}
