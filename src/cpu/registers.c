#include "cpu/registers.h"

#include <math.h>

#include "cpu/actions.h"
#include "cpu/simd.h"

/* GCC keeps a vector that is wider than a register on the stack. */
#ifdef __x86_64__
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif
enum { VECTORS = CUATOM_CPU_REGISTER_BYTES / VECTOR_BYTES, AHEAD_BYTES = 1024 };

typedef enum instruction_code {
    UNSUITED = 0,

    /* Each is followed by its form for an argument that is one element. */
    LOAD = 1,
    ADD = 3,
    SUBTRACT = 5,
    SUBTRACT_FROM = 7,
    MULTIPLY = 9,
    DIVIDE = 11,
    DIVIDE_INTO = 13,
    THROUGH_MEMORY = 15,

    SAVE = 17,
    NEGATE,
    ABS,
    SQUARE,
    SQRT,
    END
} instruction_code;

static instruction_code code_of(const cuatom_step *step) {
    static const uint8_t codes[CUATOM_DO_PICK + 1] = {[CUATOM_DO_LOAD] = LOAD,
                                                      [CUATOM_DO_SAVE] = SAVE,
                                                      [CUATOM_DO_ADD] = ADD,
                                                      [CUATOM_DO_SUBTRACT] = SUBTRACT,
                                                      [CUATOM_DO_MULTIPLY] = MULTIPLY,
                                                      [CUATOM_DO_DIVIDE] = DIVIDE,
                                                      [CUATOM_DO_MIN] = THROUGH_MEMORY,
                                                      [CUATOM_DO_MAX] = THROUGH_MEMORY,
                                                      [CUATOM_DO_SIGN] = THROUGH_MEMORY,
                                                      [CUATOM_DO_NEGATE] = NEGATE,
                                                      [CUATOM_DO_ABS] = ABS,
                                                      [CUATOM_DO_SQUARE] = SQUARE,
                                                      [CUATOM_DO_SQRT] = SQRT,
                                                      [CUATOM_DO_FLOOR] = THROUGH_MEMORY};
    const instruction_code code = codes[step->action];
    if (step->swapped && (code == SUBTRACT || code == DIVIDE))
        return code == SUBTRACT ? SUBTRACT_FROM : DIVIDE_INTO;
    return code;
}

/* The base of an argument that stays put, whose offset is then its address. */
static char *const no_base = NULL;

static void take_argument(cuatom_cpu_instruction *to, const cuatom_cpu_position *position) {
    const cuatom_step *step = to->step;
    bool is_one = step->from == CUATOM_FROM_SCALAR || step->from == CUATOM_FROM_CONSTANT;
    if (step->from == CUATOM_FROM_ARRAY) {
        is_one = position[step->index].walk->stride[0] == 0;
        to->base = &position[step->index].address;
        to->offset = step->offset;
        to->moves = is_one ? 0 : -1;
    } else if (step->from == CUATOM_FROM_SCALAR) {
        to->offset = (intptr_t)step->address;
    } else if (step->from == CUATOM_FROM_CONSTANT) {
        to->constant = (float)step->constant.real;
        to->offset = step->type == CUATOM_F32 ? (intptr_t)&to->constant : (intptr_t)&step->constant;
    }
    to->code += is_one;
}

/* `written` has a bit for each save that the program has written by this step. */
static void take_save(cuatom_cpu_instruction *to, const cuatom_cpu_routine *routine,
                      const cuatom_program *program, unsigned written) {
    const int save = to->step->index;
    if (written >> save & ~program->bequeaths >> save & 1) {
        to->offset = (intptr_t)&routine->saved[save];
        return;
    }
    to->base = written >> save & 1 ? &routine->bequeathed[save] : &routine->inherited[save];
    to->moves = -1;
}

bool cuatom_cpu_translate(cuatom_cpu_routine *routine, const cuatom_program *program,
                          const cuatom_cpu_position *position) {
    const int type = program->step->type;
    if (!cuatom_is_real(type) || program->steps >= CUATOM_CPU_MOST_INSTRUCTIONS)
        return false;
    for (const cuatom_cpu_position *at = position; at < position + program->arrays; at++)
        if (at->walk->stride[0] != 0 && at->walk->stride[0] != cuatom_type_size(type))
            return false;
    cuatom_cpu_instruction *to = routine->instruction;
    unsigned written = 0;
    for (const cuatom_step *step = program->step; step < program->step + program->steps; step++) {
        *to = (cuatom_cpu_instruction){.code = (int)code_of(step), .base = &no_base, .step = step};
        if (to->code == UNSUITED || step->type != type)
            return false;
        written |= to->code == SAVE ? 1U << step->index : 0;
        if (to->code == SAVE || step->from == CUATOM_FROM_SAVED)
            take_save(to++, routine, program, written);
        else
            take_argument(to++, position);
    }
    *to = (cuatom_cpu_instruction){.code = END, .base = &no_base};
    return true;
}

/* For the actions that have no code of their own. */
static void act_in_memory(const cuatom_cpu_instruction *at, cuatom_cpu_registers *result,
                          const void *accumulator, const void *argument) {
    const cuatom_step *step = at->step;
    const int length = CUATOM_CPU_REGISTER_BYTES / cuatom_type_size(step->type);
    cuatom_cpu_registers spread;
    if (step->from == CUATOM_FROM_NOWHERE)
        argument = accumulator;
    if (at->code != THROUGH_MEMORY) {
        cuatom_cpu_spread(step->type, &spread, argument, length);
        argument = &spread;
    }
    cuatom_cpu_act(step, result, step->swapped ? argument : accumulator,
                   step->swapped ? accumulator : argument, 0, length);
}

static inline char *argument_of(const cuatom_cpu_instruction *at, int64_t done) {
    return (char *)((intptr_t)*at->base + at->offset + (done & at->moves));
}

#define EACH _Pragma("GCC unroll 16") for (int64_t k = 0; k < VECTORS; k++)

/* Subtracting +0 spreads an element, and keeps a -0. */
#define WITH_ARGUMENT(code, T, expression)                                                         \
    case code:                                                                                     \
        EACH {                                                                                     \
            const vector y = ((const vector *)argument)[k];                                        \
            x[k] = expression;                                                                     \
            if (k * VECTOR_BYTES % CUATOM_CPU_CACHE_LINE == 0)                                     \
                __builtin_prefetch(argument + AHEAD_BYTES + k * VECTOR_BYTES);                     \
        }                                                                                          \
        continue;                                                                                  \
    case code + 1: {                                                                               \
        const vector y = *(const T *)argument - (vector){0};                                       \
        EACH x[k] = expression;                                                                    \
        continue;                                                                                  \
    }

/* The last pass overlaps the one before it, and so fills the registers too. */
#define RUN(suffix, T, Bits, MAGNITUDE_BITS, square_root)                                          \
    CUATOM_CPU_SIMD void run_##suffix(const cuatom_cpu_instruction *first, int64_t bytes,          \
                                      char *out) {                                                 \
        typedef T vector __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T))));           \
        typedef Bits bits __attribute__((vector_size(VECTOR_BYTES)));                              \
        vector x[VECTORS] = {{0}};                                                                 \
        cuatom_cpu_registers before, after;                                                        \
        const int64_t last = bytes - CUATOM_CPU_REGISTER_BYTES;                                    \
        int64_t done = 0;                                                                          \
        for (const cuatom_cpu_instruction *next = first;;) {                                       \
            const cuatom_cpu_instruction *const at = next++;                                       \
            char *const argument = argument_of(at, done);                                          \
            switch (at->code) {                                                                    \
                WITH_ARGUMENT(LOAD, T, y)                                                          \
                WITH_ARGUMENT(ADD, T, x[k] + y)                                                    \
                WITH_ARGUMENT(SUBTRACT, T, x[k] - y)                                               \
                WITH_ARGUMENT(SUBTRACT_FROM, T, y - x[k])                                          \
                WITH_ARGUMENT(MULTIPLY, T, x[k] * y)                                               \
                WITH_ARGUMENT(DIVIDE, T, x[k] / y)                                                 \
                WITH_ARGUMENT(DIVIDE_INTO, T, y / x[k])                                            \
            case THROUGH_MEMORY:                                                                   \
            case THROUGH_MEMORY + 1:                                                               \
                EACH((vector *)&before)[k] = x[k];                                                 \
                act_in_memory(at, &after, &before, argument);                                      \
                EACH x[k] = ((vector *)&after)[k];                                                 \
                continue;                                                                          \
            case SAVE:                                                                             \
                EACH((vector *)argument)[k] = x[k];                                                \
                continue;                                                                          \
            case NEGATE:                                                                           \
                EACH x[k] = -x[k];                                                                 \
                continue;                                                                          \
            case ABS:                                                                              \
                EACH x[k] = (vector)((bits)x[k] & (MAGNITUDE_BITS));                               \
                continue;                                                                          \
            case SQUARE:                                                                           \
                EACH x[k] *= x[k];                                                                 \
                continue;                                                                          \
            case SQRT:                                                                             \
                EACH((vector *)&before)[k] = x[k];                                                 \
                _Pragma("GCC unroll 8") for (size_t i = 0; i < sizeof before / sizeof(T); i++)(    \
                    (T *)&after)[i] = square_root(((T *)&before)[i]);                              \
                EACH x[k] = ((vector *)&after)[k];                                                 \
                continue;                                                                          \
            case END:                                                                              \
                EACH((vector *)(out + done))[k] = x[k];                                            \
                if (done == last)                                                                  \
                    return;                                                                        \
                done = cuatom_cpu_least(done + CUATOM_CPU_REGISTER_BYTES, last);                   \
                next = first;                                                                      \
                continue;                                                                          \
            default:                                                                               \
                __builtin_unreachable();                                                           \
            }                                                                                      \
        }                                                                                          \
    }
RUN(f64, double, int64_t, INT64_MAX, sqrt)
RUN(f32, float, int32_t, INT32_MAX, sqrtf)

void cuatom_cpu_run_routine(const cuatom_cpu_routine *routine, int64_t bytes, void *out) {
    if (routine->instruction->step->type == CUATOM_F64)
        run_f64(routine->instruction, bytes, out);
    else
        run_f32(routine->instruction, bytes, out);
}
