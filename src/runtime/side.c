#include "runtime/side.h"

#include <stdio.h>

#include "runtime/device.h"
#include "runtime/synchronize.h"

cuatom_status cuatom_await_kernels(cuatom_call *call) {
    if (call->awaited)
        return CUATOM_SUCCESS;
    call->awaited = true;
    return cuatom_wait_if_shared(call->ctx);
}

enum { RESIDENCE_TEXT = 32 };

static const char *spell_residence(char text[RESIDENCE_TEXT], cuatom_residence residence) {
    if (residence.memory != CUATOM_MEMORY_DEVICE)
        return cuatom_on_host(residence) ? "in host memory" : "in managed memory";
    (void)snprintf(text, RESIDENCE_TEXT, "on GPU %d", residence.device);
    return text;
}

static cuatom_status join_side(cuatom_call *call, const char *name, cuatom_residence residence) {
    const bool on_device = residence.memory == CUATOM_MEMORY_DEVICE;
    call->has_managed |= residence.memory == CUATOM_MEMORY_MANAGED;
    if (call->side_name) {
        const bool decided = call->side.memory == CUATOM_MEMORY_DEVICE;
        char text[2][RESIDENCE_TEXT];
        if (cuatom_on_host(residence) != cuatom_on_host(call->side) ||
            (decided && on_device && residence.device != call->side.device))
            return cuatom_refuse("%s is %s but %s is %s; they must be on the same side", name,
                                 spell_residence(text[0], residence), call->side_name,
                                 spell_residence(text[1], call->side));
        if (decided || !on_device)
            return CUATOM_SUCCESS;
    }
    call->side_name = name;
    call->side = residence;
    return CUATOM_SUCCESS;
}

/* ---- Host data for the GPU ---- */

static cuatom_status require_sharing(const char *name, int device) {
    if (cuatom_gpus->shares_memory(device))
        return CUATOM_SUCCESS;
    return cuatom_refuse("%s is in host memory that GPU %d cannot use, but the side is set to the "
                         "GPU; pass its device address, as host_data or use_device_addr does",
                         name, device);
}

/* From here on it counts as managed. Ordinary memory is checked once the GPU is settled. */
static cuatom_status send_to_gpu(const cuatom_context *ctx, const char *name, const void *address,
                                 cuatom_residence *residence) {
    CUATOM_TRY(cuatom_require_gpu(0));
    const int device = cuatom_preferred_device(ctx);
    if (residence->memory == CUATOM_MEMORY_PINNED && !cuatom_gpus->shares_address(device, address))
        CUATOM_TRY(require_sharing(name, device));
    *residence = (cuatom_residence){.memory = CUATOM_MEMORY_MANAGED, .device = device};
    return CUATOM_SUCCESS;
}

static bool is_for_gpu(const cuatom_context *ctx, cuatom_residence residence) {
    return ctx->side == CUATOM_SIDE_GPU && cuatom_on_host(residence);
}

cuatom_status cuatom_device_of(cuatom_context *ctx, const void *address, int *device) {
    ctx = cuatom_use(ctx, __func__);
    CUATOM_REQUIRE_POINTER(device);
    CUATOM_TRY(cuatom_learn_side(ctx));
    cuatom_residence residence;
    CUATOM_TRY(cuatom_find(ctx, "address", address, &residence));
    const bool ordinary = residence.memory == CUATOM_MEMORY_HOST;
    if (is_for_gpu(ctx, residence)) {
        CUATOM_TRY(send_to_gpu(ctx, "address", address, &residence));
        if (ordinary)
            CUATOM_TRY(require_sharing("address", residence.device));
    }
    *device = cuatom_side_of(ctx, residence);
    return CUATOM_SUCCESS;
}

/* ---- Joining ---- */

/* Only a scalar can have kept a call on the host against the setting. */
static cuatom_status join_data(cuatom_call *call, const char *name, const void *address,
                               cuatom_residence *residence) {
    if (is_for_gpu(call->ctx, *residence) && !(call->side_name && cuatom_on_host(call->side))) {
        if (residence->memory == CUATOM_MEMORY_HOST && !call->sent_name)
            call->sent_name = name;
        CUATOM_TRY(send_to_gpu(call->ctx, name, address, residence));
    }
    return join_side(call, name, *residence);
}

static bool is_known(const cuatom_known_memory *known, const void *address) {
    for (int64_t k = known->count - 1; k >= 0 && k >= known->count - CUATOM_KNOWN_STRETCHES; k--) {
        const cuatom_stretch *stretch = &known->stretch[(uint64_t)k % CUATOM_KNOWN_STRETCHES];
        if ((uintptr_t)address - stretch->start < stretch->bytes)
            return true;
    }
    return false;
}

cuatom_status cuatom_add_data(cuatom_call *call, const char *name, const void *address,
                              bool is_scalar) {
    cuatom_known_memory *known = is_scalar ? NULL : call->known;
    cuatom_residence residence;
    cuatom_stretch around = {0, 0};
    if (known && is_known(known, address))
        return CUATOM_SUCCESS;
    CUATOM_TRY(cuatom_find_stretch(call->ctx, name, address, &residence, known ? &around : NULL));
    if (around.bytes)
        known->stretch[known->count++ % CUATOM_KNOWN_STRETCHES] = around;
    if (is_scalar && is_for_gpu(call->ctx, residence)) {
        call->scalar_name = name;
        return CUATOM_SUCCESS;
    }
    return join_data(call, name, address, &residence);
}

/* An empty input has no side, so the work goes where its results are. */
int cuatom_choose_device(const cuatom_call *call) {
    if (call->side_name)
        return cuatom_side_of(call->ctx, call->side);
    for (int i = 0; i < call->outputs; i++)
        if (!cuatom_on_host(call->output[i].residence))
            return cuatom_side_of(call->ctx, call->output[i].residence);
    return call->ctx->async ? cuatom_preferred_device(call->ctx) : CUATOM_CPU;
}

static cuatom_status check_reach(const cuatom_output *argument, int device) {
    const cuatom_residence residence = argument->residence;
    if (residence.memory == CUATOM_MEMORY_HOST ||
        (residence.memory == CUATOM_MEMORY_DEVICE && residence.device != device))
        return cuatom_refuse("%s is out of the GPU's reach; an asynchronous context needs it "
                             "in device, managed or pinned memory",
                             argument->name);
    return CUATOM_SUCCESS;
}

static cuatom_status check_async(const cuatom_call *call, int device) {
    if (call->side_name && device == CUATOM_CPU)
        return cuatom_refuse("%s is in host memory, but an asynchronous context takes device input",
                             call->side_name);
    for (int i = 0; i < call->outputs; i++)
        CUATOM_TRY(check_reach(&call->output[i], device));
    for (const cuatom_scalar *scalar = call->scalars; scalar; scalar = scalar->next)
        CUATOM_TRY(check_reach(&scalar->argument, device));
    return CUATOM_SUCCESS;
}

static cuatom_status join_scalars(cuatom_call *call) {
    cuatom_residence ordinary = {.memory = CUATOM_MEMORY_HOST, .device = CUATOM_CPU};
    return call->side_name ? join_data(call, call->scalar_name, NULL, &ordinary)
                           : join_side(call, call->scalar_name, ordinary);
}

cuatom_status cuatom_accept(cuatom_call *call) {
    if (call->scalar_name)
        CUATOM_TRY(join_scalars(call));
    for (cuatom_output *output = call->output; output < call->output + call->outputs; output++)
        if (output->use & CUATOM_BESIDE)
            CUATOM_TRY(join_data(call, output->name, output->view.data, &output->residence));
    if (call->has_managed && !cuatom_gpus)
        return cuatom_require_gpu(0);
    const int device = cuatom_choose_device(call);
    if (call->sent_name)
        CUATOM_TRY(require_sharing(call->sent_name, device));
    if (call->ctx->async)
        return check_async(call, device);
    return device == CUATOM_CPU ? cuatom_await_kernels(call) : CUATOM_SUCCESS;
}
