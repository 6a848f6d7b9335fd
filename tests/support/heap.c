#include "heap.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A sanitizer allocates before it is ready to check this code. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

/* The C library's function, or a sanitizer's. */
#define NEXT(function)                                                                             \
    static __typeof__(function) *next;                                                             \
    if (!next)                                                                                     \
    *(void **)&next = dlsym(RTLD_NEXT, #function)

enum { MOST_WATCHED = 256 };

static _Thread_local bool armed;
static _Thread_local int watched_count;
static int left_to_spare;
static void *watched[MOST_WATCHED];

void fail_allocation_after(int spared) {
    left_to_spare = spared;
    armed = true;
}

bool stop_failing(void) {
    armed = false;
    return left_to_spare < 0;
}

int watched_blocks(void) {
    return watched_count;
}

UNCHECKED static bool is_ours(const void *caller) {
    Dl_info object;
    return armed && dladdr(caller, &object) && strstr(basename(object.dli_fname), "libcuatom");
}

UNCHECKED static bool fails(const void *caller) {
    if (!is_ours(caller) || left_to_spare-- != 0)
        return false;
    errno = ENOMEM;
    return true;
}

UNCHECKED static void *watch(const void *caller, void *block) {
    if (block && is_ours(caller)) {
        if (watched_count == MOST_WATCHED)
            abort();
        watched[watched_count++] = block;
    }
    return block;
}

UNCHECKED static __typeof__(free) *next_free(void) {
    NEXT(free);
    return next;
}

#define CALLER __builtin_return_address(0)

UNCHECKED void *malloc(size_t size) {
    NEXT(malloc);
    next_free(); /* now, since later dlsym may itself have something to free */
    return fails(CALLER) ? NULL : watch(CALLER, next(size));
}

UNCHECKED void *calloc(size_t nmemb, size_t size) {
    NEXT(calloc);
    return fails(CALLER) ? NULL : watch(CALLER, next(nmemb, size));
}

UNCHECKED void *aligned_alloc(size_t alignment, size_t size) {
    NEXT(aligned_alloc);
    return fails(CALLER) ? NULL : watch(CALLER, next(alignment, size));
}

UNCHECKED int posix_memalign(void **memptr, size_t alignment, size_t size) {
    NEXT(posix_memalign);
    const int error = fails(CALLER) ? ENOMEM : next(memptr, alignment, size);
    if (!error)
        watch(CALLER, *memptr);
    return error;
}

UNCHECKED void free(void *ptr) {
    for (int k = 0; k < watched_count; k++)
        if (watched[k] == ptr)
            watched[k] = watched[--watched_count];
    next_free()(ptr);
}
