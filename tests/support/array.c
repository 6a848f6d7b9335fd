#include "array.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "random.h"

enum { GUARD_BYTES = 256, POOL_BYTES = 8 << 20, MEMORIES = CUATOM_MEMORY_PINNED + 1 };

cuatom_memory input_memory;
static array *arrays;

/* CUDA's allocations and waits cost more than a small case does, so small arrays
 * share a block and travel together. */
static struct pool {
    char *start, *image;
    int64_t used;
} pools[MEMORIES];

static struct scratch {
    struct scratch *next;
    max_align_t data[];
} * scratches;

int64_t count_of(shape s) {
    int64_t count = 1;
    for (int d = 0; d < s.rank; d++)
        count *= s.extent[d];
    return count;
}

shape without_dim(shape s, int dim) {
    s.rank--;
    for (int d = dim; d < s.rank; d++)
        s.extent[d] = s.extent[d + 1];
    return s;
}

void *case_scratch(int64_t count, size_t size) {
    struct scratch *scratch = malloc(sizeof *scratch + (size_t)count * size);
    if (!scratch)
        abort();
    scratch->next = scratches;
    scratches = scratch;
    return scratch->data;
}

void release_arrays(void) {
    for (; arrays; arrays = arrays->next)
        if (!arrays->pooled)
            cuatom_free(NULL, arrays->block);
    while (scratches) {
        struct scratch *next = scratches->next;
        free(scratches);
        scratches = next;
    }
    for (int m = 0; m < MEMORIES; m++)
        pools[m].used = 0;
    input_memory = on_device ? CUATOM_MEMORY_DEVICE : CUATOM_MEMORY_HOST;
}

/* ---- Layouts ---- */

/* Where a dimension's elements lie among `room` places. */
typedef struct spacing {
    int64_t first, step, room;
} spacing;

static spacing choose_spacing(layout how, int64_t extent, bool fastest, int64_t size) {
    spacing s = {0, 1, extent};
    if (how == HALO || ((how == MIXED || how == SHUFFLED) && one_in(2))) {
        s.first = 1 + random_below(2);
        s.room += s.first + random_below(3);
    }
    if (how == PITCHED && fastest)
        s.room += 16 / size - extent % (16 / size);
    if ((how == STEPPED && fastest) || (how == MIXED && one_in(4))) {
        s.step = 2 + random_below(2);
        s.room *= s.step;
    }
    return s;
}

/* Sets the strides and the first element's offset, and gives the bytes spanned. */
static int64_t lay_out(cuatom_view *view, layout how, int64_t count, int64_t *first) {
    const int64_t size = size_of(view->type);
    int order[CUATOM_MAX_RANK] = {0};
    const bool shuffled = how == SHUFFLED || (how == MIXED && one_in(3));
    for (int k = 0; k < view->rank; k++) {
        const int place = shuffled ? (int)random_below(k + 1) : k;
        order[k] = order[place];
        order[place] = how == TRANSPOSED ? view->rank - 1 - k : k;
    }
    const int64_t shift = how == SHIFTED ? size * (1 + random_below(16 / size - 1)) : 0;
    int64_t span = size, padded = count;
    *first = shift;
    for (int k = 0; k < view->rank; k++) {
        const int d = order[k];
        const int64_t extent = view->extent[d] ? view->extent[d] : 1;
        spacing s = choose_spacing(how, extent, k == 0, size);
        if (how == BROADCAST && one_in(2))
            s = (spacing){0, 0, 1};
        else if (padded / extent * s.room > 4 * count + 50000 ||
                 span * s.room > 64 * count + 500000)
            s = (spacing){0, 1, extent};
        padded = padded / extent * s.room;
        const bool backwards = how == REVERSED || ((how == MIXED || how == SHUFFLED) && one_in(4));
        view->stride[d] = (backwards ? -s.step : s.step) * span;
        *first += (s.first + (backwards ? (extent - 1) * s.step : 0)) * span;
        span *= s.room;
    }
    return shift + span;
}

static void describe_array(const array *a) {
    static const char *const types[] = {"", "f64", "f32", "i32", "i64", "i8"};
    static const char *const memories[] = {"auto", "host", "device", "managed", "pinned"};
    char dims[400] = "";
    for (int d = 0, used = 0; d < a->view.rank; d++)
        used += snprintf(dims + used, sizeof dims - (size_t)used, "%s%" PRId64 ":%" PRId64,
                         d ? ", " : "", a->view.extent[d], a->view.stride[d]);
    describe("%s: %s, extent:stride (%s), %s memory at 16n+%d", a->name, types[a->view.type], dims,
             memories[a->memory], (int)((uintptr_t)a->view.data % 16));
}

static void allocate_block(array *a, bool tight) {
    const int64_t rounded = (a->bytes + 255) / 256 * 256;
    a->pooled = !tight && a->memory != CUATOM_MEMORY_MANAGED &&
                pools[a->memory].used + rounded <= POOL_BYTES;
    void *address = pools[a->memory].start;
    if (!a->pooled || !address)
        REQUIRE_SUCCESS(
            cuatom_allocate(NULL, a->memory, a->pooled ? POOL_BYTES : a->bytes, &address));
    if (!a->pooled) {
        a->block = address;
        a->image = case_scratch(rounded, 1);
        return;
    }
    static max_align_t images[MEMORIES][POOL_BYTES / sizeof(max_align_t)];
    struct pool *pool = &pools[a->memory];
    pool->start = address;
    pool->image = (char *)images[a->memory];
    a->block = pool->start + pool->used;
    a->image = pool->image + pool->used;
    pool->used += rounded;
}

static array *place_array(const char *name, cuatom_view view, int64_t count, int64_t first,
                          int64_t bytes, cuatom_memory memory) {
    /* A sanitizer sees stray reads too, but only past the end of an allocation. */
    const bool tight = requested_size() == SIZE_SMALL && memory != CUATOM_MEMORY_PINNED;
    const int64_t guard = tight ? 0 : GUARD_BYTES;
    array *a = case_scratch(1, sizeof *a);
    *a = (array){.name = name, .view = view, .memory = memory, .count = count, .next = arrays};
    a->bytes = bytes + 2 * guard;
    allocate_block(a, tight);
    a->view.data = a->block + guard + first;
    a->value = case_scratch(count, sizeof(number));

    uint64_t noise = random_bits();
    for (int64_t byte = 0; byte < a->bytes; byte += 8, noise += 0x9e3779b97f4a7c15)
        memcpy(a->image + byte, &noise, 8);
    describe_array(a);
    return arrays = a;
}

array *new_array(const char *name, int type, shape s, layout how, cuatom_memory memory) {
    cuatom_view view = {.type = type, .rank = s.rank};
    memcpy(view.extent, s.extent, (size_t)s.rank * sizeof s.extent[0]);
    int64_t first = 0;
    const int64_t bytes = lay_out(&view, how, count_of(s), &first);
    return place_array(name, view, count_of(s), first, bytes, memory);
}

array *moved_copy(const array *a, int64_t elements) {
    const int64_t shift = elements * size_of(a->view.type);
    const int64_t first = (char *)a->view.data - a->block + shift;
    array *copy = place_array(a->name, a->view, a->count, first, a->bytes + shift, a->memory);
    memcpy(copy->value, a->value, (size_t)a->count * sizeof(number));
    copy->is_output = a->is_output;
    if (!a->is_output)
        store(copy);
    return copy;
}

array *new_vector(const char *name, int type, int64_t n) {
    return new_array(name, type, VECTOR(n), DENSE, input_memory);
}

static array *listed(array *a, const double *list) {
    for (int64_t i = 0; i < a->count; i++)
        a->value[i] = is_real(a->view.type) ? real(list[i]) : integer((int64_t)list[i]);
    return a;
}

array *input_list(int type, const double *list, int64_t n) {
    array *a = listed(new_vector("input", type, n), list);
    store(a);
    return a;
}

array *output_list(int type, const double *list, int64_t n) {
    array *a = listed(new_vector("output", type, n), list);
    a->is_output = true;
    return a;
}

const cuatom_view *view_of(const array *a) {
    return a ? &a->view : NULL;
}

void *data_of(const array *a) {
    return a ? a->view.data : NULL;
}

/* ---- Elements ---- */

typedef struct cursor {
    int64_t offset, subscript[CUATOM_MAX_RANK];
} cursor;

static cursor first_element(const array *a) {
    return (cursor){.offset = (char *)a->view.data - a->block};
}

static inline void advance(cursor *c, const cuatom_view *view) {
    for (int d = 0; d < view->rank; d++) {
        c->offset += view->stride[d];
        if (++c->subscript[d] < view->extent[d])
            return;
        c->offset -= view->extent[d] * view->stride[d];
        c->subscript[d] = 0;
    }
}

static void gather(array *a, const char *bytes) {
    cursor c = first_element(a);
    for (int64_t i = 0; i < a->count; i++, advance(&c, &a->view))
        a->value[i] = read_element(bytes + c.offset, a->view.type);
}

void recall(array *a) {
    gather(a, a->image);
}

void store(array *a) {
    cursor c = first_element(a);
    for (int64_t i = 0; i < a->count; i++, advance(&c, &a->view))
        write_element(a->image + c.offset, a->view.type, a->value[i]);
    bool repeats = false;
    for (int d = 0; d < a->view.rank; d++)
        repeats |= a->view.stride[d] == 0;
    if (repeats)
        recall(a);
}

number *wanted_from(array *a, cuatom_op op) {
    a->exact_nans |= is_exact(a->view.type, op);
    return wanted(a);
}

number *wanted(array *a) {
    a->is_output = true;
    return a->value;
}

static void transfer(cuatom_memory memory, void *to, const void *from, int64_t bytes) {
    if (memory == CUATOM_MEMORY_DEVICE)
        REQUIRE_SUCCESS(cuatom_copy(NULL, to, from, bytes));
    else
        memcpy(to, from, (size_t)bytes);
}

static bool in_device_pool(const array *a) {
    return a->pooled && a->memory == CUATOM_MEMORY_DEVICE;
}

/* Lasts until the next download. */
static char *download(const array *a) {
    static char *copy;
    free(copy);
    copy = malloc((size_t)a->bytes);
    if (!copy)
        abort();
    transfer(a->memory, copy, a->block, a->bytes);
    return copy;
}

void fetch(array *a) {
    gather(a, download(a));
}

void upload_arrays(void) {
    const struct pool *pool = &pools[CUATOM_MEMORY_DEVICE];
    if (pool->used)
        transfer(CUATOM_MEMORY_DEVICE, pool->start, pool->image, pool->used);
    for (const array *a = arrays; a; a = a->next)
        if (!in_device_pool(a))
            transfer(a->memory, a->block, a->image, a->bytes);
}

bool any_array_in(cuatom_memory memory) {
    const array *a = arrays;
    while (a && a->memory != memory)
        a = a->next;
    return a != NULL;
}

/* ---- Comparison ---- */

static void print_number(char text[32], int type, number x) {
    if (is_real(type))
        snprintf(text, 32, "%.17g", x.real);
    else
        snprintf(text, 32, "%" PRId64, x.integer);
}

/* Puts the elements of `now` back as they were, which leaves only stray writes. */
static void expect_elements(const array *a, char *now) {
    const int type = a->view.type;
    int64_t wrong = 0, unwritten = 0, first = 0, last = 0;
    char got_text[32], wanted_text[32];
    cursor c = first_element(a);
    for (int64_t i = 0; i < a->count; i++, advance(&c, &a->view)) {
        const number got = read_element(now + c.offset, type), want = narrow(type, a->value[i]);
        if (got.integer != want.integer &&
            (a->exact_nans || !is_nan(type, got) || !is_nan(type, want))) {
            if (wrong++ == 0) {
                first = i;
                print_number(got_text, type, got);
                print_number(wanted_text, type, want);
            }
            last = i;
            unwritten += got.integer == read_element(a->image + c.offset, type).integer;
        }
        if (size_of(type) == 8)
            memcpy(now + c.offset, a->image + c.offset, 8);
        else if (size_of(type) == 4)
            memcpy(now + c.offset, a->image + c.offset, 4);
        else
            now[c.offset] = a->image[c.offset];
    }
    if (wrong)
        fail_case("%s[%" PRId64 "] is %s, wanted %s; %" PRId64 " of %" PRId64 " wrong (%" PRId64
                  " as before the call), the last at %" PRId64,
                  a->name, first, got_text, wanted_text, wrong, a->count, unwritten, last);
}

static void compare_arrays(bool written) {
    const struct pool *pool = &pools[CUATOM_MEMORY_DEVICE];
    char *pool_now = case_scratch(pool->used, 1);
    if (pool->used)
        transfer(CUATOM_MEMORY_DEVICE, pool_now, pool->start, pool->used);
    for (const array *a = arrays; a; a = a->next) {
        char *now = in_device_pool(a) ? pool_now + (a->block - pool->start) : download(a);
        if (a->is_output && written)
            expect_elements(a, now);
        if (memcmp(now, a->image, (size_t)a->bytes) == 0)
            continue;
        int64_t byte = 0;
        while (now[byte] == a->image[byte])
            byte++;
        fail_case("%s: stray write %" PRId64 " bytes from the first element", a->name,
                  byte - first_element(a).offset);
    }
}

void expect_arrays(void) {
    compare_arrays(true);
}

void expect_untouched(void) {
    compare_arrays(false);
}
