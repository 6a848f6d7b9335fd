#include "cpu/layout.h"

#include <stdlib.h>

#include "cpu/simd.h"
#include "cpu/threads.h"

/* Lengths at which the cost of starting on a run of elements stops mattering. */
enum { LONG_LINE = 32, MANY_LINES = 16, BETWEEN_ASKING = 32 };

/* How far a copy has come with a forecast. */
typedef struct asking {
    const cuatom_cpu_forecast *ahead;
    int64_t asked, due; /* bytes */
} asking;

CUATOM_CPU_TEMPLATE void keep_asking(asking *progress, int64_t elements) {
    if (!progress->ahead)
        return;
    progress->due += elements * progress->ahead->size;
    for (; progress->asked < progress->due; progress->asked += CUATOM_CPU_ASKED)
        cuatom_cpu_ask(progress->ahead, progress->asked);
}

typedef enum direction { GATHER, SCATTER } direction;

CUATOM_CPU_TEMPLATE void copy_rows(int64_t size, cuatom_cpu_position at, int length, char *dense,
                                   direction way, asking progress) {
    const int64_t stride = at.walk->stride[0];
    for (int64_t done = 0; done < length; cuatom_cpu_next_row(&at)) {
        const int64_t row = cuatom_cpu_least(length - done, cuatom_cpu_left_in_row(&at));
        const int64_t step = progress.ahead && stride != size ? BETWEEN_ASKING : row;
        for (int64_t first = 0; first < row; first += step) {
            const int64_t count = cuatom_cpu_least(row - first, step);
            char *const own = at.address + first * stride, *const other =
                                                               dense + (done + first) * size;
            keep_asking(&progress, count);
            if (way == SCATTER)
                cuatom_cpu_copy_row(size, own, stride, other, size, count);
            else
                cuatom_cpu_copy_row(size, other, size, own, stride, count);
        }
        done += row;
    }
}

static void copy_span(int size, const cuatom_cpu_position *at, int length, void *dense,
                      direction way, asking progress) {
    if (size == sizeof(int64_t))
        copy_rows(sizeof(int64_t), *at, length, dense, way, progress);
    else if (size == sizeof(int32_t))
        copy_rows(sizeof(int32_t), *at, length, dense, way, progress);
    else
        copy_rows(sizeof(int8_t), *at, length, dense, way, progress);
}

/* For 16, 32 or 64 bytes. memcpy would move half as much at a time. */
CUATOM_CPU_TEMPLATE void copy_piece(int64_t piece, char *restrict to, const char *restrict from) {
    typedef char vector __attribute__((vector_size(32), aligned(1)));
    if (piece < (int64_t)sizeof(vector))
        memcpy(to, from, (size_t)piece);
    else
        *(vector *)to = *(const vector *)from;
    if (piece > (int64_t)sizeof(vector))
        ((vector *)to)[1] = ((const vector *)from)[1];
}

/* Rows of `bytes`, from one to two times `piece`, are copied as two pieces that may overlap. */
CUATOM_CPU_TEMPLATE void gather_plane(int64_t piece, char *restrict to, const char *restrict from,
                                      int64_t bytes, int64_t pitch, int64_t rows) {
#pragma GCC unroll 2
    for (int64_t row = 0; row < rows; row++, to += bytes, from += pitch) {
        copy_piece(piece, to, from);
        copy_piece(piece, to + bytes - piece, from + bytes - piece);
    }
}

/* Takes as many whole rows as there are from the start of one, and gives their elements. */
CUATOM_CPU_SIMD int64_t gather_short_rows(char *dense, cuatom_cpu_position *at, int64_t length,
                                          asking *restrict progress) {
    const cuatom_walk *walk = at->walk;
    const int64_t row = walk->extent[0], bytes = row * walk->stride[0], pitch = walk->stride[1];
    const int64_t all = cuatom_cpu_quotient(length, row);
    for (int64_t left = all; left > 0; cuatom_cpu_next_row(at)) {
        const int64_t rows = cuatom_cpu_least(left, walk->extent[1] - at->subscript[1]);
        keep_asking(progress, rows * row);
        if (bytes > 64)
            gather_plane(64, dense, at->address, bytes, pitch, rows);
        else if (bytes > 32)
            gather_plane(32, dense, at->address, bytes, pitch, rows);
        else
            gather_plane(16, dense, at->address, bytes, pitch, rows);
        dense += rows * bytes;
        left -= rows;
        at->subscript[1] += rows - 1;
        at->address += (rows - 1) * pitch;
    }
    return all * row;
}

void cuatom_cpu_gather(void *to, cuatom_cpu_position *at, int size, int length,
                       const cuatom_cpu_forecast *ahead) {
    asking progress = {ahead, 0, 0};
    const cuatom_walk *walk = at->walk;
    const int64_t bytes = walk->extent[0] * size;
    char *dense = to;
    if (walk->rank > 1 && walk->stride[0] == size && at->subscript[0] == 0 && bytes >= 16 &&
        bytes <= 128) {
        const int64_t taken = gather_short_rows(dense, at, length, &progress);
        dense += taken * size;
        length -= (int)taken;
    }
    if (length > 0)
        copy_span(size, at, length, dense, GATHER, progress);
}

void cuatom_cpu_put(const cuatom_operand *operand, cuatom_cpu_span span, const void *elements) {
    cuatom_cpu_position at;
    cuatom_cpu_find(&at, operand, span);
    if (elements != at.address)
        copy_span(cuatom_type_size(operand->type), &at, span.length, (void *)elements, SCATTER,
                  (asking){NULL, 0, 0});
}

bool cuatom_cpu_should_sweep(const cuatom_operand *operand) {
    return operand->across.count >= MANY_LINES &&
           (operand->along.count < LONG_LINE ||
            llabs(operand->across.stride[0]) < llabs(operand->along.stride[0]));
}

/* A sweep that keeps to one row reads memory in order, or at least in long pieces. */
static bool is_swept_by_rows(const cuatom_operand *operand) {
    const cuatom_walk *walk = &operand->across;
    return !operand->program && walk->count > 0 && cuatom_cpu_has_long_rows(operand, walk);
}

int64_t cuatom_cpu_groups(const cuatom_operand *operand, int64_t widest) {
    const cuatom_walk *walk = &operand->across;
    const int64_t row = is_swept_by_rows(operand) ? walk->extent[0] : walk->count;
    return row > 0 ? walk->count / row * cuatom_cpu_cover(row, widest) : 0;
}

cuatom_cpu_range cuatom_cpu_group(const cuatom_operand *operand, int64_t groups, int64_t group) {
    const cuatom_walk *walk = &operand->across;
    const int64_t row = is_swept_by_rows(operand) ? walk->extent[0] : walk->count;
    const int64_t each = groups / (walk->count / row), first = group / each * row;
    const cuatom_cpu_range part = cuatom_cpu_share(row, each, group % each);
    return (cuatom_cpu_range){first + part.first, first + part.end};
}
