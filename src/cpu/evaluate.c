/* Values are passed by address: an array is read where it lies, and saving a value only changes the
 * owner of its room. */
#include "cpu/evaluate.h"

#include "cpu/actions.h"
#include "cpu/registers.h"

enum { CONDITION = CUATOM_PROGRAM_SAVES, SAVES, AHEAD_BYTES = 2048 };

typedef struct strip_room {
    _Alignas(CUATOM_CPU_CACHE_LINE) int64_t words[CUATOM_CPU_STRIP];
} strip_room;

typedef struct value {
    const void *at;
    bool is_one; /* a single element stands for the strip */
    cuatom_cpu_lanes spoiled;
} value;

typedef struct machine {
    const cuatom_program *program;
    int length; /* of the strip */
    value saved[SAVES];
    /* The accumulator's room, the one for its next value, and those of the saved values. */
    strip_room *own, *next, *saved_room[SAVES];
    strip_room rooms[2 + SAVES], argument_room, spread_room[3];
    cuatom_cpu_position *position; /* of each array */
} machine;

static inline void exchange(strip_room **a, strip_room **b) {
    strip_room *const was = *a;
    *a = *b;
    *b = was;
}

static inline value read_array(const machine *m, const cuatom_step *step, strip_room *room) {
    const cuatom_cpu_position *at = &m->position[step->index];
    const int64_t stride = at->walk->stride[0], size = cuatom_type_size(step->type);
    const char *const first = at->address + step->offset;
    if (cuatom_cpu_left_in_row(at) >= m->length && (stride == size || stride == 0)) {
        for (int64_t byte = 0; byte < m->length * stride; byte += CUATOM_CPU_CACHE_LINE)
            __builtin_prefetch(first + AHEAD_BYTES + byte);
        return (value){first, stride == 0, 0};
    }
    cuatom_cpu_position shifted = *at;
    shifted.address += step->offset;
    cuatom_cpu_gather(room, &shifted, (int)size, m->length, NULL);
    return (value){room, false, 0};
}

/* Uses `room` only for an argument that cannot be used where it is. */
static inline value argument_of(const machine *m, const cuatom_step *step, strip_room *room) {
    if (step->from == CUATOM_FROM_ARRAY)
        return read_array(m, step, room);
    if (step->from == CUATOM_FROM_SAVED)
        return m->saved[step->index];
    if (step->from == CUATOM_FROM_SCALAR)
        return (value){step->address, true, 0};
    if (cuatom_type_size(step->type) == sizeof step->constant)
        return (value){&step->constant, true, 0};
    if (step->type == CUATOM_I8)
        *(int8_t *)room = (int8_t)step->constant.integer;
    else
        cuatom_store_number(room, step->type, 0, step->constant);
    return (value){room, true, 0};
}

static inline const void *in_full(const machine *m, value x, int type, void *room) {
    if (!x.is_one)
        return x.at;
    cuatom_cpu_spread(type, room, x.at, m->length);
    return room;
}

/* A value in another save's room is copied, since that one may be replaced first. */
static inline value save(machine *m, int index, value x) {
    if (x.at == m->own) {
        exchange(&m->own, &m->saved_room[index]);
    } else if ((uintptr_t)x.at - (uintptr_t)m->rooms < sizeof m->rooms) {
        x.at = memmove(m->saved_room[index], x.at, sizeof(strip_room));
    }
    return m->saved[index] = x;
}

static value pick(machine *m, int type, void *result, value a, value b) {
    const value condition = m->saved[CONDITION];
    const int32_t *holds = in_full(m, condition, CUATOM_I32, &m->spread_room[2]);
    cuatom_cpu_pick(type, result, holds, in_full(m, a, type, &m->spread_room[0]),
                    in_full(m, b, type, &m->spread_room[1]), m->length);
    cuatom_cpu_lanes spoiled = condition.spoiled;
    for (int i = 0; (a.spoiled | b.spoiled) && i < m->length; i++)
        spoiled |= (holds[i] ? a.spoiled : b.spoiled) & (cuatom_cpu_lanes)1 << i;
    return (value){result, false, spoiled};
}

/* For a step with one operand, `b` is `a`. */
static inline value act(machine *m, const cuatom_step *step, void *result, value a, value b) {
    const cuatom_cpu_lanes inherited = a.spoiled | b.spoiled;
    if (a.is_one && b.is_one) {
        const bool spoils = cuatom_cpu_act(step, result, a.at, b.at, 0, 1);
        return (value){result, true, spoils ? ~(cuatom_cpu_lanes)0 : inherited};
    }
    int ones = (a.is_one ? CUATOM_CPU_ONE_A : 0) | (b.is_one ? CUATOM_CPU_ONE_B : 0);
    if (ones && !cuatom_cpu_takes_one(step)) {
        a.at = in_full(m, a, step->type, &m->spread_room[0]);
        b.at = in_full(m, b, step->type, &m->spread_room[1]);
        ones = 0;
    }
    return (value){result, false,
                   inherited | cuatom_cpu_act(step, result, a.at, b.at, ones, m->length)};
}

/* Leaves a strip's elements, of `type`, in `out`, and gives the spoiled ones. */
static cuatom_cpu_lanes run(machine *m, int type, void *out) {
    const cuatom_step *const last = m->program->step + m->program->steps - 1;
    value x = {m->own, false, 0};
    for (const cuatom_step *step = m->program->step; step <= last; step++) {
        void *const result = step == last ? out : m->next;
        if (step->action == CUATOM_DO_SAVE || step->action == CUATOM_DO_TEST) {
            x = save(m, step->action == CUATOM_DO_TEST ? CONDITION : step->index, x);
            continue;
        }
        if (step->action == CUATOM_DO_LOAD && step->type != CUATOM_I8) {
            x = argument_of(m, step, m->own);
            continue;
        }
        const value y =
            step->from == CUATOM_FROM_NOWHERE ? x : argument_of(m, step, &m->argument_room);
        if (step->action == CUATOM_DO_LOAD)
            x = y;
        const value a = step->swapped ? y : x, b = step->swapped ? x : y;
        x = step->action == CUATOM_DO_PICK ? pick(m, step->type, result, a, b)
                                           : act(m, step, result, a, b);
        exchange(&m->own, &m->next);
    }
    if (x.is_one) {
        memcpy(m->next, x.at, (size_t)cuatom_type_size(type));
        cuatom_cpu_spread(type, out, m->next, m->length);
    } else if (x.at != out) {
        memcpy(out, x.at, (size_t)m->length * (size_t)cuatom_type_size(type));
    }
    return x.spoiled;
}

static bool is_any_used(cuatom_cpu_lanes lanes, const uint8_t *used, int length) {
    for (int i = 0; lanes && i < length; i++, lanes >>= 1)
        if ((lanes & 1) && (!used || used[i]))
            return true;
    return false;
}

/* As many of `most` elements as lie in one row of every array. */
static int in_all_rows(const machine *m, int most) {
    for (int k = 0; k < m->program->arrays; k++)
        most = (int)cuatom_cpu_least(most, cuatom_cpu_left_in_row(&m->position[k]));
    return most;
}

/* ---- Saves that outlast their program ---- */

#define EACH_SAVE(s, set)                                                                          \
    for (unsigned left = (set), s; left && (s = (unsigned)__builtin_ctz(left), true);              \
         left &= left - 1)

static cuatom_cpu_bequest *room_of(cuatom_cpu_legacy *legacy, unsigned save, bool next) {
    return &legacy->room[save][(legacy->turn >> save & 1) ^ next];
}

static char *element_of(cuatom_cpu_bequest *bequest, int place) {
    return (char *)&bequest->values + (int64_t)place * cuatom_type_size(bequest->type);
}

/* False if what the program inherits may be spoiled. */
static bool open_legacy(cuatom_cpu_legacy *legacy, const cuatom_program *program) {
    for (int i = 0; program->bequeaths && i < program->steps; i++) {
        const cuatom_step *step = &program->step[i];
        if (step->action == CUATOM_DO_SAVE && (program->bequeaths >> step->index & 1)) {
            room_of(legacy, step->index, true)->type = step->type;
            room_of(legacy, step->index, true)->may_spoil = false;
        }
    }
    bool sound = true;
    EACH_SAVE(s, program->inherits)
    sound &= !room_of(legacy, s, false)->may_spoil;
    return sound;
}

static void inherit(machine *m, cuatom_cpu_legacy *legacy, int first) {
    EACH_SAVE(s, m->program->inherits) {
        cuatom_cpu_bequest *from = room_of(legacy, s, false);
        m->saved[s] = (value){element_of(from, first), false, 0};
        for (int i = 0; from->may_spoil && i < m->length; i++)
            m->saved[s].spoiled |= (cuatom_cpu_lanes)from->spoiled[first + i] << i;
    }
}

static void bequeath(const machine *m, cuatom_cpu_legacy *legacy, int first) {
    EACH_SAVE(s, m->program->bequeaths) {
        cuatom_cpu_bequest *to = room_of(legacy, s, true);
        const value x = m->saved[s];
        if (x.is_one)
            cuatom_cpu_spread(to->type, element_of(to, first), x.at, m->length);
        else
            memcpy(element_of(to, first), x.at,
                   (size_t)m->length * (size_t)cuatom_type_size(to->type));
        if (x.spoiled && !to->may_spoil) {
            memset(to->spoiled, 0, sizeof to->spoiled);
            to->may_spoil = true;
        }
        for (int i = 0; x.spoiled && i < m->length; i++)
            to->spoiled[first + i] = x.spoiled >> i & 1;
    }
}

static void aim_routine(cuatom_cpu_routine *routine, const cuatom_program *program,
                        cuatom_cpu_legacy *legacy, int first) {
    EACH_SAVE(s, program->inherits)
    routine->inherited[s] = element_of(room_of(legacy, s, false), first);
    EACH_SAVE(s, program->bequeaths)
    routine->bequeathed[s] = element_of(room_of(legacy, s, true), first);
}

/* ---- Spans ---- */

bool cuatom_cpu_evaluate(const cuatom_operand *operand, cuatom_cpu_span span, const uint8_t *used,
                         cuatom_cpu_buffer *buffer) {
    const int64_t size = cuatom_type_size(operand->type);
    cuatom_cpu_position position[operand->program->arrays + 1];
    machine m;
    m.position = position;
    m.program = operand->program;
    m.own = &m.rooms[SAVES];
    m.next = &m.rooms[SAVES + 1];
    for (int s = 0; s < SAVES; s++)
        m.saved_room[s] = &m.rooms[s];
    for (int k = 0; k < m.program->arrays; k++)
        cuatom_cpu_find(&position[k], &m.program->array[k], span);
    cuatom_cpu_routine routine;
    const bool translated =
        open_legacy(span.legacy, m.program) && cuatom_cpu_translate(&routine, m.program, position);
    bool sound = true;
    for (int done = 0;;) {
        void *const out = (char *)buffer + done * size;
        m.length = in_all_rows(&m, span.length - done);
        if (translated && m.length * size >= CUATOM_CPU_REGISTER_BYTES) {
            aim_routine(&routine, m.program, span.legacy, done);
            cuatom_cpu_run_routine(&routine, m.length * size, out);
        } else {
            /* Short rows are gathered into a whole strip. */
            m.length = (int)cuatom_cpu_least(m.length < CUATOM_CPU_LONG_ROW / 2 ? span.length - done
                                                                                : m.length,
                                             CUATOM_CPU_STRIP);
            inherit(&m, span.legacy, done);
            sound &= !is_any_used(run(&m, operand->type, out), used ? used + done : NULL, m.length);
            bequeath(&m, span.legacy, done);
        }
        done += m.length;
        if (done == span.length)
            break;
        for (int k = 0; k < m.program->arrays; k++)
            cuatom_cpu_move_on(&position[k], m.length);
    }
    if (m.program->bequeaths)
        span.legacy->turn ^= m.program->bequeaths;
    return sound;
}
