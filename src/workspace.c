#include "workspace.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "scratch.h"

/* GPU workspaces of threads that have ended. CUDA may already have forgotten such
 * a thread, so they wait for a later call that is not warm anyway. */
static _Atomic(cuatom_workspace *) abandoned;

static void destroy_all(cuatom_workspace *workspace) {
    while (workspace) {
        cuatom_workspace *next = workspace->next;
        cuatom_release_scratch(workspace);
        workspace->backend->destroy(workspace);
        workspace = next;
    }
}

void cuatom_destroy_workspaces(cuatom_context *ctx) {
    destroy_all(ctx->workspaces);
    ctx->workspaces = NULL;
    destroy_all(atomic_exchange(&abandoned, NULL));
}

void cuatom_abandon_workspaces(cuatom_context *ctx) {
    while (ctx->workspaces) {
        cuatom_workspace *workspace = ctx->workspaces;
        ctx->workspaces = workspace->next;
        workspace->next = NULL;
        if (workspace->device == CUATOM_CPU)
            destroy_all(workspace);
        else
            while (!atomic_compare_exchange_weak(&abandoned, &workspace->next, workspace))
                continue;
    }
}

static cuatom_status find(cuatom_context *ctx, int device, cuatom_workspace **found) {
    const cuatom_backend *backend = &cuatom_cpu_backend;
    uint64_t identity = 0;
    if (device != CUATOM_CPU) {
        if (!cuatom_gpus)
            return cuatom_fail(CUATOM_ERROR_NO_DEVICE,
                               "the data are on GPU %d, but libcuatom was built without CUDA",
                               device);
        if (ctx->stream_device != CUATOM_CPU && ctx->stream_device != device)
            return cuatom_refuse("the data are on GPU %d, but the context's stream is on GPU %d",
                                 device, ctx->stream_device);
        backend = cuatom_gpus->backend;
        CUATOM_TRY(cuatom_gpus->identify(device, &identity));
    }
    for (*found = ctx->workspaces; *found; *found = (*found)->next)
        if ((*found)->identity == identity)
            return CUATOM_SUCCESS;
    CUATOM_TRY(backend->create(device, found));
    (*found)->identity = identity;
    (*found)->next = ctx->workspaces;
    ctx->workspaces = *found;
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_open(cuatom_context *ctx, int device, cuatom_workspace **workspace) {
    const cuatom_workspace *newest = ctx->workspaces;
    cuatom_workspace *found = NULL;
    CUATOM_TRY(find(ctx, device, &found));
    if (found->backend->enter)
        CUATOM_TRY(found->backend->enter(found, ctx->stream));
    if (found->captured && !ctx->async) {
        cuatom_leave(found, false);
        return cuatom_refuse("the stream is being captured, which needs an asynchronous context");
    }
    if (ctx->workspaces != newest && !found->captured)
        destroy_all(atomic_exchange(&abandoned, NULL));
    cuatom_reuse_scratch(found);
    *workspace = found;
    return CUATOM_SUCCESS;
}

void cuatom_leave(cuatom_workspace *workspace, bool still_running) {
    if (workspace->backend->leave)
        workspace->backend->leave(workspace, still_running);
}

cuatom_status cuatom_wait(cuatom_workspace *workspace) {
    return workspace->backend->wait ? workspace->backend->wait(workspace) : CUATOM_SUCCESS;
}

cuatom_status cuatom_close(const cuatom_context *ctx, cuatom_workspace *workspace,
                           cuatom_status status) {
    if (status == CUATOM_SUCCESS && !ctx->async)
        status = cuatom_wait(workspace);
    cuatom_leave(workspace, ctx->async || status != CUATOM_SUCCESS);
    return status;
}

cuatom_status cuatom_take_fault(cuatom_workspace *workspace, cuatom_fault_kind kind) {
    cuatom_fault *fault = &workspace->faults[kind];
    if (!fault->raised)
        return CUATOM_SUCCESS;
    fault->raised = 0;
    if (kind == CUATOM_FAULT_SLOT)
        cuatom_set_message("slot holds %" PRId64 ", which is out of range for the table; the "
                           "elements in range were applied",
                           fault->detail);
    else if (kind == CUATOM_FAULT_EDGES)
        cuatom_set_message("edges fall or hold NaN after the first %" PRId64 " bins",
                           fault->detail);
    else
        cuatom_set_message("values or indices is too short: the list needs %" PRId64 " elements",
                           fault->detail);
    return CUATOM_ERROR_DATA;
}

static cuatom_status drain(cuatom_context *ctx, int device) {
    cuatom_workspace *workspace = NULL;
    CUATOM_TRY(cuatom_open(ctx, device, &workspace));
    cuatom_status status = workspace->captured
                               ? cuatom_refuse("a stream cannot be waited for while it is captured")
                               : cuatom_wait(workspace);
    cuatom_leave(workspace, false);
    CUATOM_TRY(status);
    for (int kind = 0; kind < CUATOM_FAULT_KINDS; kind++)
        if (cuatom_take_fault(workspace, (cuatom_fault_kind)kind) != CUATOM_SUCCESS)
            status = CUATOM_ERROR_DATA;
    return status;
}

cuatom_status cuatom_synchronize(cuatom_context *ctx) {
    ctx = cuatom_use(ctx, __func__);
    if (ctx->stream_device != CUATOM_CPU)
        return drain(ctx, ctx->stream_device);
    for (cuatom_workspace *workspace = ctx->workspaces; workspace; workspace = workspace->next)
        CUATOM_TRY(drain(ctx, workspace->device));
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_reserve(cuatom_context *ctx, int64_t bytes) {
    ctx = cuatom_use(ctx, __func__);
    if (bytes < 0)
        return cuatom_refuse("bytes is negative: %" PRId64, bytes);
    cuatom_workspace *workspace = NULL;
    CUATOM_TRY(cuatom_open(ctx, cuatom_preferred_device(ctx), &workspace));
    const bool reserved = cuatom_scratch(workspace, bytes) != NULL;
    cuatom_leave(workspace, false);
    return reserved ? CUATOM_SUCCESS : CUATOM_ERROR_MEMORY;
}

cuatom_status cuatom_get_scratch_bytes(cuatom_context *ctx, int64_t *bytes) {
    ctx = cuatom_use(ctx, __func__);
    CUATOM_REQUIRE_POINTER(bytes);
    *bytes = 0;
    for (const cuatom_workspace *each = ctx->workspaces; each; each = each->next)
        *bytes += each->fixed_bytes + cuatom_scratch_bytes(each);
    return CUATOM_SUCCESS;
}
