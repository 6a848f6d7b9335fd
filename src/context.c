/* Contexts and their settings. */
#include "context.h"

#include <pthread.h>
#include <stdlib.h>

#include "workspace.h"

static const cuatom_context initial = {.stream_device = CUATOM_CPU, .device = CUATOM_CPU};

static _Thread_local cuatom_context thread_default;
static _Thread_local bool thread_has_default;
static pthread_key_t thread_exit;

static void clear(cuatom_context *ctx) {
    cuatom_destroy_workspaces(ctx);
    *ctx = initial;
}

static void clear_default(void *ctx) {
    clear(ctx);
    thread_has_default = false;
}

static void watch_thread_exits(void) {
    pthread_key_create(&thread_exit, clear_default);
}

cuatom_context *cuatom_use(cuatom_context *ctx, const char *function) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    cuatom_blame(function);
    if (ctx)
        return ctx;
    if (!thread_has_default) {
        thread_default = initial;
        thread_has_default = true;
        pthread_once(&once, watch_thread_exits);
        pthread_setspecific(thread_exit, &thread_default);
    }
    return &thread_default;
}

cuatom_status cuatom_context_create(cuatom_context **ctx) {
    cuatom_blame(__func__);
    CUATOM_REQUIRE_POINTER(ctx);
    cuatom_context *created = malloc(sizeof *created);
    if (!created)
        return cuatom_fail(CUATOM_ERROR_MEMORY, "out of host memory for the context");
    *created = initial;
    *ctx = created;
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_context_destroy(cuatom_context *ctx) {
    clear(cuatom_use(ctx, __func__));
    free(ctx);
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_set_stream(cuatom_context *ctx, void *stream) {
    ctx = cuatom_use(ctx, __func__);
    int device = CUATOM_CPU;
    if (stream && cuatom_gpus)
        CUATOM_TRY(cuatom_gpus->device_of_stream(stream, &device));
    ctx->stream = stream;
    ctx->stream_device = device;
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_get_stream(cuatom_context *ctx, void **stream) {
    ctx = cuatom_use(ctx, __func__);
    CUATOM_REQUIRE_POINTER(stream);
    *stream = ctx->stream;
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_set_async(cuatom_context *ctx, int async) {
    cuatom_use(ctx, __func__)->async = async != 0;
    return CUATOM_SUCCESS;
}

cuatom_status cuatom_get_async(cuatom_context *ctx, int *async) {
    ctx = cuatom_use(ctx, __func__);
    CUATOM_REQUIRE_POINTER(async);
    *async = ctx->async;
    return CUATOM_SUCCESS;
}
