/* Prefix sums of reals. Threads that share a line get their carries from exact sums of pieces. */
#include "cpu/lanes.h"
#include "cpu/operations.h"
#include "cpu/prefixes.h"
#include "cpu/segments.h"
#include "cpu/terms.h"

typedef struct summary {
    cuatom_wide sum; /* of the piece's last segment; later, the carry out of the piece */
    bool restarted;
} summary;

typedef struct scanning {
    cuatom_workspace *workspace;
    const cuatom_scan_job *job;
    double start;
    int threads;
    int64_t lines, length, groups, pieces;
    summary *summaries;       /* [lines][pieces] */
    cuatom_cpu_spill *spills; /* [threads][width] */
    int64_t width;
    cuatom_cpu_slabs *slabs; /* [pieces] */
} scanning;

/* `before` is the sum at the start of the range; NULL stands for the scan's start. */
static void scan_range(const scanning *plan, cuatom_cpu_carry *carry, const cuatom_wide *before,
                       int64_t line, int64_t part, cuatom_cpu_range range) {
    const cuatom_scan_job *job = plan->job;
    const bool totals = job->total && range.end == plan->length;
    uint8_t flags[CUATOM_CPU_BATCH];
    cuatom_cpu_batch batch;
    cuatom_cpu_buffer widened, buffer;
    cuatom_cpu_set_carry(carry, before);
    cuatom_cpu_open(&batch, plan->workspace, &job->field, line, range);
    cuatom_cpu_use_slabs(&batch, plan->slabs, part, &plan->job->out);
    const cuatom_operand *prefixes = cuatom_cpu_output(&batch, &job->out);
    while (cuatom_cpu_next(&batch)) {
        const cuatom_cpu_span span = batch.span;
        void *out = cuatom_cpu_destination(prefixes, span, &buffer);
        carry->ahead.input = batch.ahead;
        if (!job->in_place)
            carry->ahead.output = cuatom_cpu_forecast_beside(&batch, prefixes, out, &buffer);
        cuatom_cpu_scan_terms(
            carry, out, cuatom_cpu_terms(&batch, CUATOM_OP_SUM, &widened),
            cuatom_cpu_heads(plan->workspace, flags, &job->segments, span), span.length,
            totals || range.end < plan->length || span.first + span.length < range.end);
        cuatom_cpu_put(prefixes, span, out);
    }
    if (totals)
        cuatom_store_rounded(job->total, job->total_type, line,
                             cuatom_cpu_round_carry(carry, job->total_type));
    if (carry->went_wide)
        cuatom_cpu_note_wide(plan->workspace);
}

static void scan_lines(void *argument, int64_t group) {
    const scanning *plan = argument;
    const cuatom_scan_job *job = plan->job;
    const cuatom_cpu_range lines = cuatom_cpu_share(plan->lines, plan->threads, group);
    cuatom_cpu_carry carry;
    cuatom_cpu_open_carry(&carry, job->out.type, job->exclusive, plan->start);
    for (int64_t line = lines.first; line < lines.end; line++)
        scan_range(plan, &carry, job->wide_start, line, 0, (cuatom_cpu_range){0, plan->length});
}

/* ---- Few long lines, in two passes ---- */

static void scan_piece(const scanning *plan, int64_t task, int64_t piece) {
    const cuatom_scan_job *job = plan->job;
    const int64_t line = task / plan->pieces;
    summary *own = &plan->summaries[line * plan->pieces];
    cuatom_cpu_carry carry;
    cuatom_cpu_open_carry(&carry, job->out.type, job->exclusive, plan->start);
    scan_range(plan, &carry, piece > 0 ? &own[piece - 1].sum : job->wide_start, line, task,
               cuatom_cpu_scan_piece(plan->length, plan->pieces, piece));
    if (piece == 0)
        own->sum = *cuatom_cpu_settle_carry(&carry);
}

static summary summarise(const scanning *plan, int64_t line, int64_t piece) {
    const cuatom_scan_job *job = plan->job;
    cuatom_cpu_total total;
    bool restarted = false;
    uint8_t flags[CUATOM_CPU_BATCH];
    cuatom_cpu_batch batch;
    cuatom_cpu_open_total(&total, job->field.x.type, true);
    cuatom_cpu_open(&batch, plan->workspace, &job->field, line,
                    cuatom_cpu_scan_piece(plan->length, plan->pieces, piece));
    cuatom_cpu_use_slabs(&batch, plan->slabs, piece, NULL);
    while (job->segments.type ? cuatom_cpu_next(&batch) : cuatom_cpu_next_long(&batch)) {
        const uint8_t *heads = cuatom_cpu_heads(plan->workspace, flags, &job->segments, batch.span);
        if (heads) {
            cuatom_cpu_skip_to_last_head(&batch, heads);
            cuatom_cpu_clear_total(&total);
            cuatom_cpu_add_term(&total, plan->start);
            restarted = true;
        }
        cuatom_cpu_add_batch(&total, &batch);
    }
    return (summary){*cuatom_cpu_settle_total(&total), restarted};
}

static void begin_piece(void *argument, int64_t task) {
    const scanning *plan = argument;
    const int64_t line = task / plan->pieces, piece = task % plan->pieces;
    if (piece == 0)
        scan_piece(plan, task, 0);
    else
        plan->summaries[task] = summarise(plan, line, piece);
}

static void carry_along(const scanning *plan, summary *pieces) {
    for (summary *piece = pieces + 1; piece < pieces + plan->pieces; piece++) {
        if (!piece->restarted)
            cuatom_wide_join(&piece->sum, &piece[-1].sum);
        cuatom_wide_settle(&piece->sum);
    }
}

static void finish_piece(void *argument, int64_t task) {
    const scanning *plan = argument;
    scan_piece(plan, task, task % plan->pieces + 1);
}

static cuatom_status scan_in_two_passes(scanning *plan) {
    const int64_t tasks = plan->lines * plan->pieces;
    plan->summaries = cuatom_scratch(plan->workspace, tasks * (int64_t)sizeof(summary));
    if (!plan->summaries)
        return CUATOM_ERROR_MEMORY;
    cuatom_cpu_run(plan->threads, tasks, begin_piece, plan);
    for (int64_t line = 0; line < plan->lines; line++)
        carry_along(plan, plan->summaries + line * plan->pieces);
    cuatom_cpu_run(plan->threads, tasks, finish_piece, plan);
    return CUATOM_SUCCESS;
}

/* ---- Across many lines ---- */

/* Takes one step on each line that the batch crosses. False if a rounding is open. */
static bool step_lines(const scanning *plan, cuatom_cpu_lanes *lanes, int first,
                       const cuatom_cpu_batch *batch) {
    const cuatom_scan_job *job = plan->job;
    const cuatom_cpu_span span = batch->span;
    uint8_t flags[CUATOM_CPU_LANES];
    cuatom_cpu_buffer widened, buffer;
    const double *terms = cuatom_cpu_terms(batch, CUATOM_OP_SUM, &widened);
    const uint8_t *heads = cuatom_cpu_heads(plan->workspace, flags, &job->segments, span);
    void *out = cuatom_cpu_destination(&job->out, span, &buffer);
    const cuatom_cpu_ahead ahead = {
        batch->ahead,
        cuatom_cpu_forecast_beside(batch, job->in_place ? NULL : &job->out, out, &buffer)};
    cuatom_cpu_expect(&job->field.x, span);
    if (heads)
        cuatom_cpu_restart_lanes(lanes, first, heads, span.length, plan->start);
    if (job->exclusive && out == terms)
        out = &buffer;
    if (job->exclusive && !cuatom_cpu_round_lanes(lanes, first, span.length, out, job->out.type))
        return false;
    cuatom_cpu_add_to_lanes(lanes, first, terms, span.length, &ahead);
    if (!job->exclusive && !cuatom_cpu_round_lanes(lanes, first, span.length, out, job->out.type))
        return false;
    cuatom_cpu_put(&job->out, span, out);
    return true;
}

static bool sweep_group(const scanning *plan, cuatom_cpu_range lines, cuatom_cpu_spill *spills) {
    const cuatom_scan_job *job = plan->job;
    const int width = (int)(lines.end - lines.first);
    cuatom_cpu_lanes lanes;
    cuatom_cpu_batch batch;
    cuatom_cpu_open_lanes(&lanes, width, plan->start, spills);
    for (int64_t place = 0; place < plan->length; place++) {
        cuatom_cpu_open_across(&batch, plan->workspace, &job->field, place, lines);
        while (cuatom_cpu_next(&batch))
            if (!step_lines(plan, &lanes, (int)(batch.span.first - lines.first), &batch))
                return false;
    }
    if (job->total) {
        const int64_t size = cuatom_type_size(job->total_type);
        if (!cuatom_cpu_round_lanes(&lanes, 0, width, &batch.spare, job->total_type))
            return false;
        memcpy((char *)job->total + lines.first * size, &batch.spare, (size_t)(width * size));
    }
    if (lanes.went_wide)
        cuatom_cpu_note_wide(plan->workspace);
    return true;
}

/* A scan in place has only one try, so it keeps everything from the first. */
static void sweep_groups(void *argument, int64_t thread) {
    const scanning *plan = argument;
    const cuatom_cpu_range groups = cuatom_cpu_share(plan->groups, plan->threads, thread);
    for (int64_t group = groups.first; group < groups.end; group++) {
        const cuatom_cpu_range lines = cuatom_cpu_group(&plan->job->field.x, plan->groups, group);
        if (!plan->job->in_place) {
            if (sweep_group(plan, lines, NULL))
                continue;
            cuatom_cpu_note_wide(plan->workspace);
        }
        sweep_group(plan, lines, plan->spills + thread * plan->width);
    }
}

static cuatom_status sweep(scanning *plan) {
    enum { NARROWEST = 64 };
    const int64_t each = cuatom_cpu_cover(plan->lines, plan->threads);
    plan->groups =
        cuatom_cpu_groups(&plan->job->field.x, cuatom_cpu_clamp(each, NARROWEST, CUATOM_CPU_LANES));
    plan->width = cuatom_cpu_cover(plan->lines, plan->groups);
    plan->threads = (int)cuatom_cpu_least(plan->threads, plan->groups);
    plan->spills = cuatom_scratch(plan->workspace,
                                  plan->threads * plan->width * (int64_t)sizeof *plan->spills);
    if (!plan->spills)
        return CUATOM_ERROR_MEMORY;
    cuatom_cpu_run(plan->threads, plan->threads, sweep_groups, plan);
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_cpu_scan_reals(cuatom_workspace *workspace, const cuatom_scan_job *job,
                                    double start) {
    const cuatom_operand *x = &job->field.x;
    scanning plan = {.workspace = workspace,
                     .job = job,
                     .start = start + 0.0, /* never -0 */
                     .threads = cuatom_cpu_threads(x->across.count * x->along.count),
                     .lines = x->across.count,
                     .length = x->along.count};
    plan.pieces = cuatom_cpu_pieces(plan.lines, plan.threads);
    if (cuatom_cpu_should_sweep(x))
        return sweep(&plan);
    CUATOM_TRY(cuatom_cpu_plan_slabs(workspace, &job->field, &job->out, plan.pieces, &plan.slabs));
    if (plan.pieces > 1)
        return scan_in_two_passes(&plan);
    cuatom_cpu_run(plan.threads, plan.threads, scan_lines, &plan);
    return CUATOM_SUCCESS;
}
