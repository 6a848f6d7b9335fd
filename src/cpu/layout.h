/* Presents stored operands as dense batches that fit in the first-level cache. */
#ifndef CUATOM_CPU_LAYOUT_H
#define CUATOM_CPU_LAYOUT_H

#include "backend/backend.h"
#include "cpu/prefetch.h"

enum { CUATOM_CPU_BATCH = 1024, CUATOM_CPU_LONG_ROW = 64 };

/* Room for a batch of any type. */
typedef union cuatom_cpu_buffer {
    _Alignas(CUATOM_CPU_CACHE_LINE) double f64[CUATOM_CPU_BATCH];
    float f32[CUATOM_CPU_BATCH];
    int32_t i32[CUATOM_CPU_BATCH];
    int64_t i64[CUATOM_CPU_BATCH];
    int8_t i8[CUATOM_CPU_BATCH];
} cuatom_cpu_buffer;

/* Neighbouring elements of a line: at least 1, and few enough for a buffer unless dense. */
typedef struct cuatom_cpu_span {
    int64_t line, first;
    int length;
    bool crosses; /* the roles are exchanged: it has one place, `line`, of the lines from `first` */
    /* In a pass: its box's displacement, and what programs have saved for later ones. */
    int64_t displacement;
    struct cuatom_cpu_legacy *legacy;
} cuatom_cpu_span;

static inline const cuatom_walk *cuatom_cpu_walk_of(const cuatom_operand *operand, bool across) {
    return across ? &operand->across : &operand->along;
}

/* Of two that are not negative. Many processors divide 32 bits much faster than 64. */
static inline int64_t cuatom_cpu_quotient(int64_t a, int64_t b) {
    if (a < b)
        return 0;
    return a <= UINT32_MAX ? (uint32_t)a / (uint32_t)b : a / b;
}

/* Whether pieces of `bytes` at this stride leave only small gaps. */
static inline bool cuatom_cpu_adjoins(int64_t bytes, int64_t stride) {
    return stride >= bytes && stride - bytes <= bytes / 4;
}

static inline bool cuatom_cpu_rows_adjoin(const cuatom_walk *walk) {
    return walk->rank > 1 && cuatom_cpu_adjoins(walk->extent[0] * walk->stride[0], walk->stride[1]);
}

/* Whether a batch for each row costs less than copying several. Rows that adjoin are copied fast.
 */
static inline bool cuatom_cpu_has_long_rows(const cuatom_operand *operand,
                                            const cuatom_walk *walk) {
    enum { LONG_ROW_BYTES = 1100 };
    return walk->rank > 1 && walk->extent[0] >= CUATOM_CPU_LONG_ROW &&
           (operand->program || walk->extent[0] * walk->stride[0] >= LONG_ROW_BYTES ||
            !cuatom_cpu_rows_adjoin(walk));
}

/* Moves on to the next span before `end`; false if there is none. A walk begins with a span of no
 * length. Spans stop with a long row of `leader`, which then needs no copy. One that is
 * computed needs none anyway, and takes as many whole rows as fit. */
static inline bool cuatom_cpu_advance(cuatom_cpu_span *span, const cuatom_operand *leader,
                                      int64_t end) {
    const cuatom_walk *walk = cuatom_cpu_walk_of(leader, span->crosses);
    const int64_t first = span->first + span->length;
    if (first >= end)
        return false;
    int64_t length = cuatom_cpu_least(end - first, CUATOM_CPU_BATCH);
    if (cuatom_cpu_has_long_rows(leader, walk)) {
        const int64_t row = walk->extent[0],
                      left = (cuatom_cpu_quotient(first, row) + 1) * row - first;
        if (left < length)
            length = leader->program ? length - (length - left) % row : left;
    }
    span->first = first;
    span->length = (int)length;
    return true;
}

/* Where an element of a stored operand lies. */
typedef struct cuatom_cpu_position {
    const cuatom_walk *walk; /* that the span follows */
    char *address;
    int64_t subscript[CUATOM_MAX_RANK];
} cuatom_cpu_position;

static inline void cuatom_cpu_seek(cuatom_cpu_position *at, const cuatom_walk *walk,
                                   int64_t place) {
    const int last = walk->rank - 1;
    at->walk = walk;
    at->subscript[0] = 0;
    for (int d = 0; d < last; d++) {
        const int64_t rest = cuatom_cpu_quotient(place, walk->extent[d]);
        at->subscript[d] = place - rest * walk->extent[d];
        at->address += at->subscript[d] * walk->stride[d];
        place = rest;
    }
    at->subscript[last] = place;
    at->address += place * walk->stride[last];
}

/* The position of the span's first element. */
CUATOM_CPU_TEMPLATE void cuatom_cpu_find(cuatom_cpu_position *at, const cuatom_operand *operand,
                                         cuatom_cpu_span span) {
    at->address = operand->data + span.displacement * cuatom_type_size(operand->type);
    cuatom_cpu_seek(at, cuatom_cpu_walk_of(operand, !span.crosses), span.line);
    cuatom_cpu_seek(at, cuatom_cpu_walk_of(operand, span.crosses), span.first);
}

static inline int64_t cuatom_cpu_left_in_row(const cuatom_cpu_position *at) {
    return at->walk->extent[0] - at->subscript[0];
}

static inline void cuatom_cpu_next_row(cuatom_cpu_position *at) {
    const cuatom_walk *walk = at->walk;
    at->address -= at->subscript[0] * walk->stride[0];
    at->subscript[0] = 0;
    for (int d = 1; d < walk->rank; d++) {
        if (++at->subscript[d] < walk->extent[d]) {
            at->address += walk->stride[d];
            return;
        }
        at->address -= (walk->extent[d] - 1) * walk->stride[d];
        at->subscript[d] = 0;
    }
}

static inline void cuatom_cpu_move_on(cuatom_cpu_position *at, int64_t elements) {
    for (; elements >= cuatom_cpu_left_in_row(at); cuatom_cpu_next_row(at))
        elements -= cuatom_cpu_left_in_row(at);
    at->subscript[0] += elements;
    at->address += elements * at->walk->stride[0];
}

CUATOM_CPU_TEMPLATE void cuatom_cpu_copy_row(int64_t size, char *restrict to, int64_t to_stride,
                                             const char *restrict from, int64_t from_stride,
                                             int64_t length) {
    enum { WORTH_A_CALL = 16 };
    if (to_stride == size && from_stride == size && length >= WORTH_A_CALL) {
        memcpy(to, from, (size_t)(length * size));
        return;
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; i++)
        memcpy(to + i * to_stride, from + i * from_stride, (size_t)size);
}

/* Copies the elements from `at` on, each of `size` bytes. It may move `at`. `ahead` may be NULL. */
void cuatom_cpu_gather(void *to, cuatom_cpu_position *at, int size, int length,
                       const cuatom_cpu_forecast *ahead);

static inline bool cuatom_cpu_is_dense(const cuatom_cpu_position *at, int size, int length) {
    return at->walk->stride[0] == size && length <= cuatom_cpu_left_in_row(at);
}

/* The span's own address if it is dense, else `buffer`. */
static inline void *cuatom_cpu_destination(const cuatom_operand *operand, cuatom_cpu_span span,
                                           cuatom_cpu_buffer *buffer) {
    cuatom_cpu_position at;
    cuatom_cpu_find(&at, operand, span);
    return cuatom_cpu_is_dense(&at, cuatom_type_size(operand->type), span.length)
               ? (void *)at.address
               : buffer;
}

/* The span's elements: where they lie, or gathered in `buffer`. Copying the span for a call would
 * stall. */
CUATOM_CPU_TEMPLATE const void *cuatom_cpu_read(const cuatom_operand *operand, cuatom_cpu_span span,
                                                cuatom_cpu_buffer *buffer) {
    const int size = cuatom_type_size(operand->type);
    cuatom_cpu_position at;
    cuatom_cpu_find(&at, operand, span);
    if (cuatom_cpu_is_dense(&at, size, span.length))
        return at.address;
    cuatom_cpu_gather(buffer, &at, size, span.length, NULL);
    return buffer;
}

/* Stores dense elements in the span, unless they are there already. */
void cuatom_cpu_put(const cuatom_operand *operand, cuatom_cpu_span span, const void *elements);

/* True when it is faster to take a step on many lines at a time than to follow each line. */
bool cuatom_cpu_should_sweep(const cuatom_operand *operand);

/* The groups of at most `widest` lines that are swept together, and the lines of one of them. */
int64_t cuatom_cpu_groups(const cuatom_operand *operand, int64_t widest);
cuatom_cpu_range cuatom_cpu_group(const cuatom_operand *operand, int64_t groups, int64_t group);

#endif
