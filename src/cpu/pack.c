/* Lists the selected elements. Threads first count, to learn where their parts begin. */
#include "cpu/batch.h"
#include "cpu/operations.h"
#include "cpu/simd.h"

typedef struct packing {
    cuatom_workspace *workspace;
    const cuatom_pack_job *job;
    int parts;
    cuatom_cpu_slabs *slabs;
    int64_t before[CUATOM_CPU_MAX_THREADS + 1]; /* elements selected ahead of each part */
    int64_t selected;
} packing;

static void open_part(cuatom_cpu_batch *batch, const packing *plan, const cuatom_field *field,
                      int64_t part) {
    cuatom_cpu_open(batch, plan->workspace, field, 0,
                    cuatom_cpu_share(plan->job->count, plan->parts, part));
    cuatom_cpu_use_slabs(batch, plan->slabs, part, NULL);
}

static void count_part(void *argument, int64_t part) {
    packing *plan = argument;
    int64_t count = 0;
    cuatom_cpu_batch batch;
    cuatom_field field = plan->job->field;
    if (field.mask.type && !field.filter.bounded && !field.x.program)
        field.x.type = 0;
    for (open_part(&batch, plan, &field, part); cuatom_cpu_next(&batch);)
        count += batch.count;
    plan->before[part + 1] = count;
}

static void list_places(uint16_t *restrict place, const uint8_t *restrict selected, int length) {
    size_t listed = 0;
#pragma GCC unroll 4
    for (int i = 0; i < length; i++) {
        place[listed] = (uint16_t)i;
        listed += selected ? selected[i] : 1;
    }
}

CUATOM_CPU_TEMPLATE void pick(size_t size, char *restrict to, const char *restrict x,
                              const uint16_t *place, int count) {
    for (int i = 0; i < count; i++)
        memcpy(to + (size_t)i * size, x + place[i] * size, size);
}

CUATOM_CPU_TEMPLATE void number(int type, void *restrict to, int64_t first,
                                const uint16_t *restrict place, int count) {
    for (int i = 0; i < count; i++)
        cuatom_store_number(to, type, i, (cuatom_number){.integer = first + place[i]});
}

static void append(const cuatom_pack_job *job, const cuatom_cpu_batch *batch,
                   cuatom_cpu_span span) {
    uint16_t place[CUATOM_CPU_BATCH] = {0};
    cuatom_cpu_buffer buffer;
    list_places(place, batch->selected, batch->span.length);
    if (job->values.type) {
        void *values = cuatom_cpu_destination(&job->values, span, &buffer);
        if (cuatom_type_size(batch->type) == sizeof(int64_t))
            pick(sizeof(int64_t), values, batch->x, place, span.length);
        else
            pick(sizeof(int32_t), values, batch->x, place, span.length);
        cuatom_cpu_put(&job->values, span, values);
    }
    if (job->indices.type) {
        void *indices = cuatom_cpu_destination(&job->indices, span, &buffer);
        const int64_t first = cuatom_location(batch->span.first, job->fortran);
        if (job->indices.type == CUATOM_I64)
            number(CUATOM_I64, indices, first, place, span.length);
        else
            number(CUATOM_I32, indices, first, place, span.length);
        cuatom_cpu_put(&job->indices, span, indices);
    }
}

static void list_part(void *argument, int64_t part) {
    packing *plan = argument;
    int64_t listed = plan->before[part];
    cuatom_cpu_batch batch;
    for (open_part(&batch, plan, &plan->job->field, part); cuatom_cpu_next(&batch);
         listed += batch.count) {
        const int fitting = (int)cuatom_cpu_clamp(plan->job->room - listed, 0, batch.count);
        if (fitting > 0)
            append(plan->job, &batch, (cuatom_cpu_span){.first = listed, .length = fitting});
    }
    if (part == plan->parts - 1)
        plan->selected = listed;
}

cuatom_status cuatom_cpu_pack(cuatom_workspace *workspace, const cuatom_pack_job *job) {
    const bool lists = job->values.type || job->indices.type;
    packing plan;
    cuatom_cpu_log(workspace, lists ? "pack.list" : "pack.count", cuatom_cpu_computes(&job->field));
    plan.workspace = workspace;
    plan.job = job;
    plan.parts = cuatom_cpu_threads(job->count);
    plan.before[0] = 0;
    plan.selected = 0;
    CUATOM_TRY(cuatom_cpu_plan_slabs(workspace, &job->field, NULL, plan.parts, &plan.slabs));
    if (plan.parts > 1 || !lists) {
        cuatom_cpu_run(plan.parts, plan.parts, count_part, &plan);
        for (int part = 0; part < plan.parts; part++)
            plan.before[part + 1] += plan.before[part];
        plan.selected = plan.before[plan.parts];
    }
    if (lists)
        cuatom_cpu_run(plan.parts, plan.parts, list_part, &plan);
    if (job->selected)
        *job->selected = plan.selected;
    if (plan.selected > job->room)
        cuatom_cpu_raise(workspace, CUATOM_FAULT_ROOM, plan.selected);
    return CUATOM_SUCCESS;
}
