/* Eight threads make 10^5 calls of every family, and memory does not grow. Other processes
 * slow a GPU down and change its free memory, so without CUATOM_TEST_SIZE=large, which runs
 * one test at a time, the GPU gets a tenth of the calls and only scratch is measured there. */
#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>

#include "mixed_calls.h"
#include "side.h"
#include "support/recipe.h"

enum { THREADS = 8, ROUNDS = 10, WARM_ROUNDS = 3, CALLS_IN_A_SHORT_LIFE = 250, OFFSETS = 8 };

typedef enum lifetime {
    THREADS_DEFAULT, /* left alive when the thread ends */
    SHORT,
    WHOLE_TEST
} lifetime;

typedef struct step {
    int call, offset;
    int64_t n;
    bool exact;
} step;

typedef struct worker {
    pthread_t thread;
    void *stream;
    request whole;
    step *steps; /* the same in each round */
    int step_count;
    lifetime lifetime;
    char mistake[640];
} worker;

static bool open_context(worker *w) {
    cuatom_context **ctx = &w->whole.ctx;
    return !cuatom_context_create(ctx) && !cuatom_set_stream(*ctx, w->stream) &&
           !cuatom_set_async(*ctx, w->whole.async);
}

static bool take_step(worker *w, int k) {
    const step s = w->steps[k];
    if (w->lifetime == SHORT && k % CALLS_IN_A_SHORT_LIFE == 0 &&
        (cuatom_context_destroy(w->whole.ctx) || !open_context(w)))
        return false;
    request r = w->whole;
    r.n = s.n;
    r.x += s.offset;
    r.x_on_host += s.offset;
    r.key += s.offset;
    r.key_on_host += s.offset;
    return !cuatom_set_exact(r.ctx, s.exact) && mixed_calls[s.call].is_right(&r);
}

static void *work(void *argument) {
    worker *w = argument;
    for (int k = 0; k < w->step_count && !w->mistake[0]; k++)
        if (!take_step(w, k))
            snprintf(w->mistake, sizeof w->mistake, "%s of %" PRId64 "%s; last message: %s",
                     mixed_calls[w->steps[k].call].name, w->steps[k].n,
                     w->steps[k].exact ? " in exact mode" : "", cuatom_error_message());
    return NULL;
}

static request new_data(int64_t longest) {
    const int64_t n = longest + OFFSETS;
    array *x = new_vector("x", CUATOM_F64, n), *key = new_vector("key", CUATOM_I32, n);
    int32_t *key_on_host = case_scratch(n, sizeof *key_on_host);
    for (int64_t i = 0; i < n; i++) {
        x->value[i] = whole(CUATOM_F64, random_below(2001) - 1000);
        key->value[i] = integer(key_on_host[i] = (int32_t)random_below(KEYS));
    }
    store(x);
    store(key);
    return (request){.x = data_of(x),
                     .x_on_host = &x->value->real,
                     .key = data_of(key),
                     .key_on_host = key_on_host,
                     .out = data_of(new_vector("out", CUATOM_I64, n + KEYS)),
                     .out_on_host = case_scratch(n + KEYS, sizeof(int64_t))};
}

static void prepare(worker *w, int id, int calls) {
    const int64_t longest = affordable_length(200000);
    *w = (worker){.lifetime = id < 2   ? THREADS_DEFAULT
                              : id < 4 ? SHORT
                                       : WHOLE_TEST,
                  .whole = new_data(longest),
                  .steps = case_scratch(calls, sizeof(step)),
                  .step_count = calls};
    for (int k = 0; k < calls; k++)
        w->steps[k] =
            (step){(int)random_below(mixed_call_count), (int)random_below(OFFSETS),
                   one_in(200) ? 1 + random_below(longest) : random_size(5000), one_in(4)};
    if (w->lifetime == THREADS_DEFAULT)
        return;
    w->stream = new_stream();
    w->whole.async = on_device && id % 2;
    ck_assert(open_context(w));
}

static void run_round(worker *workers) {
    for (int t = 0; t < THREADS; t++)
        ck_assert_int_eq(pthread_create(&workers[t].thread, NULL, work, &workers[t]), 0);
    for (int t = 0; t < THREADS; t++)
        pthread_join(workers[t].thread, NULL);
    for (int t = 0; t < THREADS; t++)
        if (workers[t].mistake[0])
            ck_abort_msg("thread %d: wrong %s", t, workers[t].mistake);
}

typedef struct usage {
    int64_t scratch, heap, device;
} usage;

/* What ended threads leave is released with the next context, so one goes first. */
static usage measure(const worker *workers) {
    REQUIRE_SUCCESS(cuatom_context_destroy(NULL));
    const struct mallinfo2 heap = mallinfo2();
    usage u = {0, (int64_t)(heap.uordblks + heap.hblkhd), device_bytes_in_use()};
    for (int t = 0; t < THREADS; t++) {
        int64_t bytes = 0;
        REQUIRE_SUCCESS(cuatom_get_scratch_bytes(workers[t].whole.ctx, &bytes));
        u.scratch += bytes;
    }
    return u;
}

START_TEST(memory_does_not_grow) {
    /* Less than the smallest block for each call of one family. */
    const int64_t heap_noise = 128 << 10;
    /* Blocks of 2 MiB that the driver divides among small allocations. */
    const int64_t device_noise = 8 << 20;
    const bool alone = requested_size() == SIZE_LARGE;
    const int calls = repetitions(on_device && !alone ? 10000 : 100000) / (ROUNDS * THREADS);
    worker workers[THREADS];
    for (int t = 0; t < THREADS; t++)
        prepare(&workers[t], t, calls);
    upload_arrays();

    for (int round = 0; round < WARM_ROUNDS; round++)
        run_round(workers);
    const usage warm = measure(workers);
    for (int round = WARM_ROUNDS; round < ROUNDS; round++)
        run_round(workers);
    const usage last = measure(workers);
    printf("%d calls; growth in bytes: scratch %" PRId64 ", heap %" PRId64 ", GPU %" PRId64 "\n",
           calls * ROUNDS * THREADS, last.scratch - warm.scratch, last.heap - warm.heap,
           last.device - warm.device);
    EXPECT(last.scratch == warm.scratch);
    EXPECT(last.heap <= warm.heap + heap_noise);
    EXPECT(!alone || last.device <= warm.device + device_noise);
    for (int t = 0; t < THREADS; t++)
        EXPECT_SUCCESS(cuatom_context_destroy(workers[t].whole.ctx));
}

int main(void) {
    const test_entry tests[] = {{memory_does_not_grow, 1}};
    return run_tests(tests, COUNT_OF(tests));
}
