/* Puts jobs off, with a copy of all that the caller may take away, and has the CPU run them. */
#include <stdlib.h>
#include <string.h>

#include "backend/float_mode.h"
#include "backend/program.h"
#include "backend/scratch.h"
#include "parts.h"

typedef struct kept {
    struct kept *next;
    max_align_t data[];
} kept;

typedef struct work work;
typedef cuatom_status job_runner(cuatom_workspace *cpu, const work *w);

struct work {
    standin_task task;
    job_runner *runner;
    int device;
    bool opens_every_gpu;
    cuatom_fault *faults;
    int64_t *went_wide;
    void *job;
    kept *copies;
};

static void *keep(work *w, const void *original, size_t bytes) {
    kept *copy = standin_new(sizeof *copy + bytes);
    if (bytes > 0)
        memcpy(copy->data, original, bytes);
    copy->next = w->copies;
    w->copies = copy;
    return copy->data;
}

static void expose(const work *w, bool open) {
    for (int device = 0; device < STANDIN_GPUS; device++)
        if (device == w->device || w->opens_every_gpu)
            standin_expose(device, open);
}

static void run(standin_task *task) {
    static cuatom_workspace *cpu;
    work *w = (work *)task;
    if (!cpu && cuatom_cpu_backend.create(CUATOM_CPU, NULL, &cpu) != CUATOM_SUCCESS)
        standin_abort("%s", cuatom_error_message());
    cpu->faults = w->faults;
    cpu->went_wide = w->went_wide;
    cuatom_reuse_scratch(cpu);
    const cuatom_float_mode callers_mode = cuatom_enter_default_mode();
    expose(w, true);
    if (w->runner(cpu, w) != CUATOM_SUCCESS)
        standin_abort("%s", cuatom_error_message());
    expose(w, false);
    cuatom_restore_mode(callers_mode);
    while (w->copies) {
        kept *next = w->copies->next;
        free(w->copies);
        w->copies = next;
    }
    free(w);
}

/* Only the host's own memory can be open to a job unnoticed, so its addresses are checked. */
static void require_reach(const work *w, const void *address) {
    if (address && !standin_reaches(w->device, address))
        standin_abort("a job has the address %p, which GPU %d cannot use", address, w->device);
}

static void require_stored(const work *w, const cuatom_operand *operand) {
    if (operand->type && operand->along.count > 0 && operand->across.count > 0)
        require_reach(w, operand->data);
}

static void keep_operand(work *w, cuatom_operand *operand) {
    require_stored(w, operand);
    if (!operand->type || !operand->program)
        return;
    cuatom_program *program = keep(w, operand->program, sizeof *program);
    program->step = keep(w, program->step, (size_t)program->steps * sizeof *program->step);
    program->array = keep(w, program->array, (size_t)program->arrays * sizeof *program->array);
    operand->program = program;
    for (int i = 0; i < program->arrays; i++)
        require_stored(w, &program->array[i]);
    for (int i = 0; i < program->steps; i++)
        if (program->step[i].from == CUATOM_FROM_SCALAR)
            require_reach(w, program->step[i].address);
}

static void keep_field(work *w, cuatom_field *field) {
    keep_operand(w, &field->x);
    keep_operand(w, &field->mask);
    if (field->places)
        field->places = keep(w, field->places, sizeof *field->places);
}

/* Each kind of job has a function that makes its copy stand alone, and one that runs it. */
static cuatom_status put_off(cuatom_workspace *workspace, const void *job, size_t bytes,
                             void (*detach)(work *w), job_runner *runner) {
    standin_stream *stream = standin_entered(workspace)->stream;
    workspace->variant = "standin";
    CUATOM_TRY(standin_request("enqueuing"));
    work *w = standin_new(sizeof *w);
    *w = (work){.task.run = run,
                .runner = runner,
                .device = workspace->device,
                .faults = workspace->faults,
                .went_wide = workspace->went_wide};
    w->job = keep(w, job, bytes);
    detach(w);
    standin_enqueue(stream, &w->task);
    return CUATOM_SUCCESS;
}

/* For the jobs that are one struct. */
#define PLAIN_JOB(name, type)                                                                      \
    static cuatom_status run_##name(cuatom_workspace *cpu, const work *w) {                        \
        return cuatom_cpu_backend.name(cpu, w->job);                                               \
    }                                                                                              \
    static cuatom_status name(cuatom_workspace *workspace, const type *job) {                      \
        return put_off(workspace, job, sizeof *job, detach_##name, run_##name);                    \
    }

static standin_watcher watcher;

void standin_watch(standin_watcher given) {
    watcher = given;
}

static void detach_reduce(work *w) {
    cuatom_reduce_job *job = w->job;
    if (watcher.reduce)
        watcher.reduce(job);
    keep_field(w, &job->field);
    require_reach(w, job->report.value);
    require_reach(w, job->report.index);
    require_reach(w, job->report.first_selected);
    require_reach(w, job->unrounded);
    require_reach(w, job->estimates);
}
PLAIN_JOB(reduce, cuatom_reduce_job)

static void detach_histogram(work *w) {
    cuatom_histogram_job *job = w->job;
    keep_field(w, &job->field);
    keep_operand(w, &job->weights);
    require_reach(w, job->counts);
    for (int v = 0; v < job->variables; v++) {
        if (v > 0)
            keep_operand(w, &job->other[v - 1]);
        require_reach(w, job->axis[v].edges);
        require_reach(w, job->axis[v].outside);
    }
}
PLAIN_JOB(histogram, cuatom_histogram_job)

static void detach_scan(work *w) {
    cuatom_scan_job *job = w->job;
    keep_field(w, &job->field);
    keep_operand(w, &job->segments);
    keep_operand(w, &job->out);
    require_reach(w, job->start_at);
    require_reach(w, job->wide_start);
    require_reach(w, job->total);
}
PLAIN_JOB(scan, cuatom_scan_job)

static void detach_scatter(work *w) {
    cuatom_scatter_job *job = w->job;
    keep_field(w, &job->field);
    keep_operand(w, &job->slot);
    require_reach(w, job->table);
    require_reach(w, job->index);
}
PLAIN_JOB(scatter, cuatom_scatter_job)

static void detach_pack(work *w) {
    cuatom_pack_job *job = w->job;
    keep_field(w, &job->field);
    keep_operand(w, &job->values);
    keep_operand(w, &job->indices);
    require_reach(w, job->selected);
}
PLAIN_JOB(pack, cuatom_pack_job)

static void detach_bin_particles(work *w) {
    cuatom_particles_job *job = w->job;
    keep_operand(w, &job->key);
    require_reach(w, job->counts);
    require_reach(w, job->offsets);
    require_reach(w, job->permutation);
}
PLAIN_JOB(bin_particles, cuatom_particles_job)

static void require_displaced(const work *w, const cuatom_operand *operand, int64_t elements) {
    if (operand->data)
        require_reach(w, operand->data + elements * cuatom_type_size(operand->type));
}

static const cuatom_pattern *keep_pattern(work *w, const cuatom_pattern *original, int requests) {
    cuatom_pattern *pattern = keep(w, original, sizeof *pattern);
    for (int k = 0; k < requests; k++) {
        if (k > 0 && original->field[k] == original->field[k - 1]) {
            pattern->field[k] = pattern->field[k - 1];
            continue;
        }
        cuatom_field *field = keep(w, original->field[k], sizeof *field);
        keep_field(w, field);
        pattern->field[k] = field;
    }
    return pattern;
}

static void keep_boxes(work *w, cuatom_pass *pass) {
    cuatom_box *box = keep(w, pass->box, (size_t)pass->boxes * sizeof *box);
    for (int64_t b = 0; b < pass->boxes; b++) {
        box[b].pattern = b > 0 && pass->box[b].pattern == pass->box[b - 1].pattern
                             ? box[b - 1].pattern
                             : keep_pattern(w, pass->box[b].pattern, pass->requests);
        require_displaced(w, &box[b].pattern->field[0]->x, box[b].displacement);
        require_displaced(w, &box[b].pattern->field[0]->mask, box[b].displacement);
    }
    pass->box = box;
}

static void detach_reduce_many(work *w) {
    cuatom_many_job *job = w->job;
    if (watcher.reduce_many)
        watcher.reduce_many(job);
    cuatom_pass *pass = keep(w, job->pass, (size_t)job->passes * sizeof *pass);
    for (int64_t p = 0; p < job->passes; p++)
        keep_boxes(w, &pass[p]);
    job->pass = pass;
    require_reach(w, job->outlet.results);
    require_reach(w, job->outlet.records);
    require_reach(w, job->outlet.findings);
    require_reach(w, job->outlet.unrounded);
}
PLAIN_JOB(reduce_many, cuatom_many_job)

typedef struct bit_range_job {
    cuatom_field field;
    cuatom_bit_range *found;
} bit_range_job;

static void detach_bit_range(work *w) {
    keep_field(w, &((bit_range_job *)w->job)->field);
}

static cuatom_status run_bit_range(cuatom_workspace *cpu, const work *w) {
    const bit_range_job *job = w->job;
    return cuatom_cpu_backend.bit_range(cpu, &job->field, job->found);
}

static cuatom_status bit_range(cuatom_workspace *workspace, const cuatom_field *field,
                               cuatom_bit_range *found) {
    const bit_range_job job = {.field = *field, .found = found};
    return put_off(workspace, &job, sizeof job, detach_bit_range, run_bit_range);
}

typedef struct rearrange_job {
    cuatom_operand to, from;
} rearrange_job;

static void detach_rearrange(work *w) {
    rearrange_job *job = w->job;
    keep_operand(w, &job->to);
    keep_operand(w, &job->from);
}

static cuatom_status run_rearrange(cuatom_workspace *cpu, const work *w) {
    const rearrange_job *job = w->job;
    return cuatom_cpu_backend.rearrange(cpu, &job->to, &job->from);
}

static cuatom_status rearrange(cuatom_workspace *workspace, const cuatom_operand *to,
                               const cuatom_operand *from) {
    const rearrange_job job = {.to = *to, .from = *from};
    return put_off(workspace, &job, sizeof job, detach_rearrange, run_rearrange);
}

typedef struct transfer_job {
    void *to;
    const void *from;
    size_t bytes;
} transfer_job;

/* CUDA has read ordinary host memory by the time that a copy is enqueued. */
static void detach_transfer(work *w) {
    transfer_job *job = w->job;
    w->opens_every_gpu = true;
    if (!standin_knows(job->from))
        job->from = keep(w, job->from, job->bytes);
}

static cuatom_status run_transfer(cuatom_workspace *cpu, const work *w) {
    const transfer_job *job = w->job;
    return cuatom_cpu_backend.transfer(cpu, job->to, job->from, job->bytes);
}

static cuatom_status transfer(cuatom_workspace *workspace, void *to, const void *from,
                              size_t bytes) {
    const transfer_job job = {.to = to, .from = from, .bytes = bytes};
    return put_off(workspace, &job, sizeof job, detach_transfer, run_transfer);
}

void standin_add_jobs(cuatom_backend *backend) {
    backend->transfer = transfer;
    backend->rearrange = rearrange;
    backend->reduce = reduce;
    backend->reduce_many = reduce_many;
    backend->histogram = histogram;
    backend->scan = scan;
    backend->scatter = scatter;
    backend->pack = pack;
    backend->bin_particles = bin_particles;
    backend->bit_range = bit_range;
}

standin_workspace *standin_entered(cuatom_workspace *common) {
    standin_workspace *workspace = (standin_workspace *)common;
    if (!workspace->stream)
        standin_abort("a workspace is used without being entered");
    return workspace;
}
