#include "cpu/segments.h"

#include "cpu/simd.h"

CUATOM_CPU_SIMD void compare_labels(int type, uint8_t *restrict differs, const void *a,
                                    const void *b, int length) {
    if (type == CUATOM_I8) {
        for (int i = 0; i < length; i++)
            differs[i] = ((const int8_t *)a)[i] != ((const int8_t *)b)[i];
    } else {
        for (int i = 0; i < length; i++)
            differs[i] = ((const int32_t *)a)[i] != ((const int32_t *)b)[i];
    }
}

/* Flags the elements of `span` whose segment is not that of their partners in `before`. */
static void find_heads(uint8_t *heads, const cuatom_operand *segments, cuatom_cpu_span span,
                       cuatom_cpu_span before) {
    cuatom_cpu_buffer own, earlier;
    compare_labels(segments->type, heads, cuatom_cpu_fetch(segments, span, &own),
                   cuatom_cpu_fetch(segments, before, &earlier), span.length);
}

const uint8_t *cuatom_cpu_heads_along(uint8_t *heads, const cuatom_operand *segments,
                                      cuatom_cpu_span span) {
    if (!segments->type)
        return NULL;
    const int skipped = span.first == 0 ? 1 : 0;
    const cuatom_cpu_span rest = {span.line, span.first + skipped, span.length - skipped};
    heads[0] = 0;
    if (rest.length > 0)
        find_heads(heads + skipped, segments, rest,
                   (cuatom_cpu_span){rest.line, rest.first - 1, rest.length});
    return memchr(heads, 1, (size_t)span.length) ? heads : NULL;
}

const uint8_t *cuatom_cpu_heads_across(uint8_t *heads, const cuatom_operand *segments,
                                       cuatom_cpu_span span) {
    if (!segments->type || span.line == 0)
        return NULL;
    find_heads(heads, segments, span, (cuatom_cpu_span){span.line - 1, span.first, span.length});
    return memchr(heads, 1, (size_t)span.length) ? heads : NULL;
}

cuatom_scan_job cuatom_cpu_transposed_scan(const cuatom_scan_job *job) {
    cuatom_scan_job transposed = *job;
    cuatom_cpu_transpose(&transposed.field.x);
    cuatom_cpu_transpose(&transposed.field.mask);
    cuatom_cpu_transpose(&transposed.segments);
    cuatom_cpu_transpose(&transposed.out);
    return transposed;
}
