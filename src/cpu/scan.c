/* Prefix scans of integer sums, minima and maxima. Threads that share a line get their carries from
 * a first pass. */
#include "cpu/best.h"
#include "cpu/operations.h"
#include "cpu/segments.h"
#include "cpu/sum.h"
#include "cpu/terms.h"

enum { NARROWEST_SWEEP = 64, STEP = 64 /* terms between requests to the cache */ };

typedef struct summary {
    cuatom_number term; /* of the piece's last segment; later, the carry out of the piece */
    bool restarted;
} summary;

typedef struct scanning {
    cuatom_workspace *workspace;
    const cuatom_scan_job *job;
    cuatom_cpu_fold fold;
    cuatom_number start; /* as a term */
    int64_t lines, length, pieces, groups;
    summary *summaries; /* [lines][pieces], for two passes */
    cuatom_cpu_slabs *slabs;
} scanning;

static cuatom_number first_term(const cuatom_scan_job *job, cuatom_cpu_fold fold) {
    if (!job->has_start && !job->start_at)
        return cuatom_cpu_identity(fold);
    cuatom_number start =
        job->start_at ? cuatom_load_number(job->start_at, job->start_type, 0) : job->start;
    if (fold == CUATOM_CPU_LOWEST_KEY)
        start.integer = cuatom_number_key(start, job->out.type, cuatom_flip(job->op));
    return start;
}

static void make_values(const scanning *plan, void *values, int type, const void *terms,
                        int length) {
    if (!cuatom_cpu_values(values, type, terms, length, plan->job->op, plan->job->fortran))
        cuatom_cpu_raise(plan->workspace, CUATOM_FAULT_OVERFLOW, type);
}

static void store_totals(const scanning *plan, int64_t line, const void *terms, int lines) {
    const cuatom_scan_job *job = plan->job;
    if (job->total)
        make_values(plan, (char *)job->total + line * cuatom_type_size(job->total_type),
                    job->total_type, terms, lines);
}

static bool terms_are_values(const cuatom_scan_job *job) {
    return cuatom_is_sum(job->op) && job->out.type == (int)cuatom_wide_type(job->out.type);
}

static void store_prefixes(const scanning *plan, const cuatom_cpu_batch *batch, const void *terms) {
    const cuatom_operand *out = cuatom_cpu_output(batch, &plan->job->out);
    const cuatom_cpu_span span = batch->span;
    if (terms_are_values(plan->job)) {
        cuatom_cpu_put(out, span, terms);
        return;
    }
    cuatom_cpu_buffer buffer;
    void *values = cuatom_cpu_destination(out, span, &buffer);
    make_values(plan, values, out->type, terms, span.length);
    cuatom_cpu_put(out, span, values);
}

static inline void foresee(cuatom_cpu_ahead *ahead, const cuatom_scan_job *job,
                           const cuatom_cpu_batch *batch) {
    ahead->input.size = ahead->output.size = 0;
    if (!batch->ahead.size)
        return;
    ahead->input = batch->ahead;
    const cuatom_operand *out = cuatom_cpu_output(batch, &job->out);
    if (!job->in_place)
        cuatom_cpu_foresee(&ahead->output, out, &batch->span,
                           cuatom_cpu_destination(out, batch->span, NULL), NULL);
}

/* For an element whose addition wrapped round 64 bits. The first prefix that does not fit comes
 * from such an addition, but an exclusive scan does not report the last sum of a segment. */
static __attribute__((cold)) void note_wrap(const scanning *plan, int64_t line, int64_t place) {
    const cuatom_scan_job *job = plan->job;
    if (__atomic_load_n(&plan->workspace->faults[CUATOM_FAULT_OVERFLOW].raised, __ATOMIC_RELAXED))
        return;
    const cuatom_cpu_span next = {.line = line, .first = place + 1, .length = 1};
    uint8_t head = 0;
    if (!job->exclusive ||
        (next.first < plan->length ? !cuatom_cpu_heads(NULL, &head, &job->segments, next)
                                   : job->total != NULL))
        cuatom_cpu_raise(plan->workspace, CUATOM_FAULT_OVERFLOW, job->out.type);
}

/* ---- Along one line ---- */

/* Comparing a run of keys first leaves one step of each run waiting for the run before. */
CUATOM_CPU_TEMPLATE int64_t lower_run(bool exclusive, int64_t carry, int64_t *out,
                                      const int64_t *keys, int length) {
    int64_t run = INT64_MAX, lowest = carry;
#pragma GCC unroll 4
    for (int k = 0; k < length; k++) {
        const int64_t before = lowest;
        run = cuatom_cpu_least(run, keys[k]);
        lowest = cuatom_cpu_least(carry, run);
        out[k] = exclusive ? before : lowest;
    }
    return lowest;
}

/* Scans the terms from `i` to before `end`. `out` may be `terms`. */
CUATOM_CPU_TEMPLATE int64_t scan_step(const scanning *plan, bool exclusive, int64_t carry,
                                      int64_t *out, const int64_t *terms, const uint8_t *heads,
                                      const cuatom_cpu_span *span, int64_t i, int64_t end) {
    enum { RUN = 4 };
    const int64_t start = plan->start.integer;
    if (plan->fold == CUATOM_CPU_LOWEST_KEY) {
        for (; !heads && i + RUN <= end; i += RUN)
            carry = lower_run(exclusive, carry, out + i, terms + i, RUN);
        for (; i < end; i++)
            carry = lower_run(exclusive, heads && heads[i] ? start : carry, out + i, terms + i, 1);
        return carry;
    }
#pragma GCC unroll 4
    for (; i < end; i++) {
        const int64_t before = heads && heads[i] ? start : carry;
        if (__builtin_add_overflow(before, terms[i], &carry))
            note_wrap(plan, span->line, span->first + i);
        out[i] = exclusive ? before : carry;
    }
    return carry;
}

static int64_t scan_batch(const scanning *plan, int64_t carry, int64_t *out, const int64_t *terms,
                          const uint8_t *heads, const cuatom_cpu_batch *batch) {
    const bool exclusive = plan->job->exclusive;
    const cuatom_cpu_span *span = &batch->span;
    cuatom_cpu_ahead ahead;
    foresee(&ahead, plan->job, batch);
    CUATOM_CPU_IN_STEPS(first, end, STEP, span->length, cuatom_cpu_look_ahead, &ahead) {
        if (heads)
            carry = scan_step(plan, exclusive, carry, out, terms, heads, span, first, end);
        else if (exclusive)
            carry = scan_step(plan, true, carry, out, terms, NULL, span, first, end);
        else
            carry = scan_step(plan, false, carry, out, terms, NULL, span, first, end);
    }
    return carry;
}

static cuatom_number scan_range(const scanning *plan, int64_t task, int64_t line,
                                cuatom_cpu_range range, cuatom_number carry) {
    const cuatom_scan_job *job = plan->job;
    uint8_t flags[CUATOM_CPU_BATCH];
    cuatom_cpu_batch batch;
    cuatom_cpu_buffer buffer;
    cuatom_cpu_open(&batch, plan->workspace, &job->field, line, range);
    cuatom_cpu_use_slabs(&batch, plan->slabs, task, &plan->job->out);
    const cuatom_operand *prefixes = cuatom_cpu_output(&batch, &job->out);
    while (cuatom_cpu_next(&batch)) {
        const void *terms = cuatom_cpu_terms(&batch, job->op, &buffer);
        const uint8_t *heads = cuatom_cpu_heads(plan->workspace, flags, &job->segments, batch.span);
        void *out =
            terms_are_values(job) ? cuatom_cpu_destination(prefixes, batch.span, &buffer) : &buffer;
        carry.integer = scan_batch(plan, carry.integer, out, terms, heads, &batch);
        store_prefixes(plan, &batch, out);
    }
    if (range.end == plan->length)
        store_totals(plan, line, &carry, 1);
    return carry;
}

static void scan_lines(void *argument, int64_t group) {
    const scanning *plan = argument;
    const cuatom_cpu_range lines = cuatom_cpu_share(plan->lines, plan->groups, group);
    for (int64_t line = lines.first; line < lines.end; line++)
        scan_range(plan, group, line, (cuatom_cpu_range){0, plan->length}, plan->start);
}

/* ---- Few long lines, in two passes ---- */

static cuatom_number fold_batch(const scanning *plan, cuatom_number term,
                                const cuatom_cpu_batch *batch) {
    if (plan->fold == CUATOM_CPU_ADD_INTEGERS)
        return cuatom_cpu_combine(
            plan->fold, term, (cuatom_number){.integer = (int64_t)cuatom_cpu_sum_integers(batch)});
    cuatom_candidate best = cuatom_no_candidate();
    cuatom_cpu_challenge(&best, batch, cuatom_flip(plan->job->op), 0);
    return (cuatom_number){.integer = cuatom_cpu_least(term.integer, best.key)};
}

static summary summarise(const scanning *plan, int64_t task, int64_t line, cuatom_cpu_range range) {
    const cuatom_scan_job *job = plan->job;
    summary own = {cuatom_cpu_identity(plan->fold), false};
    uint8_t flags[CUATOM_CPU_BATCH];
    cuatom_cpu_batch batch;
    cuatom_cpu_open(&batch, plan->workspace, &job->field, line, range);
    cuatom_cpu_use_slabs(&batch, plan->slabs, task, NULL);
    while (cuatom_cpu_next(&batch)) {
        const uint8_t *heads = cuatom_cpu_heads(plan->workspace, flags, &job->segments, batch.span);
        if (heads) {
            own = (summary){plan->start, true};
            cuatom_cpu_skip_to_last_head(&batch, heads);
        }
        own.term = fold_batch(plan, own.term, &batch);
    }
    return own;
}

static void begin_piece(void *argument, int64_t task) {
    const scanning *plan = argument;
    const int64_t line = task / plan->pieces, piece = task % plan->pieces;
    const cuatom_cpu_range range = cuatom_cpu_scan_piece(plan->length, plan->pieces, piece);
    plan->summaries[task] = piece == 0
                                ? (summary){scan_range(plan, task, line, range, plan->start), true}
                                : summarise(plan, task, line, range);
}

static void finish_piece(void *argument, int64_t task) {
    const scanning *plan = argument;
    scan_range(plan, task, task / plan->pieces,
               cuatom_cpu_scan_piece(plan->length, plan->pieces, task % plan->pieces + 1),
               plan->summaries[task].term);
}

static cuatom_status scan_in_two_passes(scanning *plan, int threads) {
    const int64_t tasks = plan->lines * plan->pieces;
    summary *all = plan->summaries = cuatom_scratch(plan->workspace, tasks * (int64_t)sizeof *all);
    if (!all)
        return CUATOM_ERROR_MEMORY;
    cuatom_cpu_run(threads, tasks, begin_piece, plan);
    for (int64_t task = 1; task < tasks; task++)
        if (!all[task].restarted)
            all[task].term = cuatom_cpu_combine(plan->fold, all[task - 1].term, all[task].term);
    cuatom_cpu_run(threads, tasks, finish_piece, plan);
    return CUATOM_SUCCESS;
}

/* ---- Across many lines ---- */

static void restart_segments(const scanning *plan, int64_t *running, cuatom_cpu_span span) {
    uint8_t flags[CUATOM_CPU_BATCH];
    const uint8_t *heads = cuatom_cpu_heads(plan->workspace, flags, &plan->job->segments, span);
    for (int j = 0; heads && j < span.length; j++)
        running[j] = heads[j] ? plan->start.integer : running[j];
}

/* Takes one step on each line that the batch crosses. */
static void step_lines(const scanning *plan, int64_t *running, const cuatom_cpu_batch *batch) {
    const cuatom_scan_job *job = plan->job;
    const cuatom_cpu_span span = batch->span;
    cuatom_cpu_buffer before, buffer;
    cuatom_cpu_expect(&job->field.x, span);
    cuatom_cpu_ahead ahead;
    foresee(&ahead, job, batch);
    restart_segments(plan, running, span);
    if (job->exclusive)
        memcpy(&before, running, (size_t)span.length * sizeof *running);
    const int64_t *terms = cuatom_cpu_terms(batch, job->op, &buffer);
    const bool wrapped = cuatom_cpu_combine_each(plan->fold, running, terms, span.length, &ahead);
    for (int j = 0; wrapped && j < span.length; j++)
        if (cuatom_cpu_wrap_sign(running[j], terms[j]) < 0)
            note_wrap(plan, span.first + j, span.line);
    store_prefixes(plan, batch, job->exclusive ? before.i64 : running);
}

static void sweep_lines(void *argument, int64_t group) {
    const scanning *plan = argument;
    const cuatom_cpu_range lines = cuatom_cpu_group(&plan->job->field.x, plan->groups, group);
    const int width = (int)(lines.end - lines.first);
    cuatom_cpu_batch batch;
    cuatom_cpu_buffer running;
    cuatom_cpu_fill(&running, width, plan->start);
    for (int64_t place = 0; place < plan->length; place++) {
        cuatom_cpu_open_across(&batch, plan->workspace, &plan->job->field, place, lines);
        while (cuatom_cpu_next(&batch))
            step_lines(plan, running.i64 + (batch.span.first - lines.first), &batch);
    }
    store_totals(plan, lines.first, &running, width);
}

static void sweep(scanning plan, int threads) {
    const int64_t width =
        cuatom_cpu_clamp(cuatom_cpu_cover(plan.lines, threads), NARROWEST_SWEEP, CUATOM_CPU_BATCH);
    plan.groups = cuatom_cpu_groups(&plan.job->field.x, width);
    cuatom_cpu_run(threads, plan.groups, sweep_lines, &plan);
}

cuatom_status cuatom_cpu_scan(cuatom_workspace *workspace, const cuatom_scan_job *job) {
    const cuatom_operand *x = &job->field.x;
    scanning plan = {.workspace = workspace,
                     .job = job,
                     .fold = cuatom_cpu_fold_of(job->op, x->type),
                     .lines = x->across.count,
                     .length = x->along.count};
    const bool computed = cuatom_cpu_computes(&job->field) || job->segments.program;
    cuatom_cpu_log(workspace, "scan.lines", computed);
    if (plan.lines == 0 || (plan.length == 0 && !job->total))
        return CUATOM_SUCCESS;
    plan.start = first_term(job, plan.fold);
    const int threads = cuatom_cpu_threads(plan.lines * plan.length);
    const bool sweeps = cuatom_cpu_should_sweep(x);
    plan.pieces = cuatom_cpu_pieces(plan.lines, threads);
    const bool two_passes = !sweeps && plan.pieces > 1;
    if (sweeps || two_passes)
        cuatom_cpu_log(workspace, sweeps ? "scan.sweep" : "scan.two_passes", computed);
    if (plan.fold == CUATOM_CPU_ADD_REALS)
        return cuatom_cpu_scan_reals(workspace, job, plan.start.real);
    CUATOM_TRY(cuatom_cpu_plan_slabs(workspace, &job->field, &job->out, plan.pieces, &plan.slabs));
    if (two_passes)
        return scan_in_two_passes(&plan, threads);
    plan.groups = threads;
    if (sweeps)
        sweep(plan, threads);
    else
        cuatom_cpu_run(threads, plan.groups, scan_lines, &plan);
    return CUATOM_SUCCESS;
}
