/* All of a job's inputs as one list of instructions, which interpreter.cuh runs on ITEMS elements
 * to a thread.
 *
 * A value is 64 bits: a double, a float in the high half, or an integer of either width with its
 * sign extended. An instruction fetches an argument, operates on the accumulator, and then does
 * what its flags say. */
#ifndef CUATOM_KERNELS_SOURCE_MACHINE_CUH
#define CUATOM_KERNELS_SOURCE_MACHINE_CUH

#include "backend/program.h"
#include "kernels/plan/inputs.hpp"
#include "kernels/source/words.cuh"

namespace cuatom {

enum class Fetch : unsigned {
    array, /* of the operation's own real type, or of any that has 64 bits */
    constant,
    saved,
    /* No operation has a shortcut with these. */
    array_i32,
    array_i8,
    far_array, /* of any type, and with any distances; its layout is `detail` words back */
    scalar,
    accumulator
};

/* X(name, type, result) for the commonest arithmetic, on an accumulator `a` and an argument `b`. */
#define CUATOM_LIGHT_OPERATIONS(X, suffix, T)                                                      \
    X(add_##suffix, T, a + b)                                                                      \
    X(subtract_##suffix, T, a - b)                                                                 \
    X(subtract_from_##suffix, T, b - a)                                                            \
    X(multiply_##suffix, T, a *b)

enum class Operate : unsigned {
#define CUATOM_NAME(name, T, result) name,
    CUATOM_LIGHT_OPERATIONS(CUATOM_NAME, f64, double)
        CUATOM_LIGHT_OPERATIONS(CUATOM_NAME, f32, float)
#undef CUATOM_NAME
            move,
    divide_f64,
    min_f64,
    max_f64,
    divide_f32,
    min_f32,
    max_f32,
    /* The rest of those with an argument have no shortcut. */
    sign_f64,
    sign_f32,
    compare_f64,
    compare_f32,
    add_integer,
    subtract_integer,
    multiply_integer,
    divide_integer,
    min_integer,
    max_integer,
    sign_integer,
    compare_integer,
    pick,

    /* Without an argument. */
    stop,
    /* Says where the items of the arrays that follow lie. `detail` is the number of gaps, and the
     * payload the stride; each gap has two further words. Distances are in elements. */
    layout,
    negate_real,
    floor_f64,
    f64_to_f32,
    integer_to_f64,
    integer_to_f32,
    f64_to_integer,

    /* The same, and common. */
    nothing,
    square_f64,
    square_f32,
    sqrt_f64,
    sqrt_f32,
    f32_to_f64,
    /* The strips that lie as the items do, from `detail` addresses on, which have a further word
     * each. `slot` is an element's size, and the payload the place at which to stop doing so. */
    prefetch,
    small_layout /* the same as `layout` in 32 bits, with a Walk::SmallGap for each gap */
};

/* The quick ways through the commonest instructions, numbered densely for a jump table. */
enum class Shortcut : unsigned {
    beyond, /* no instruction: the word is not among the kernel's arguments */
    load_8, /* these three move */
    load_f32,
    restore,
    heavy, /* another common operation on reals, with any argument but a far array */
    alone, /* and those after it: the common operations without an argument */
    light = alone + (unsigned(Operate::small_layout) - unsigned(Operate::nothing) + 1),
    pair = light + 3 * unsigned(Operate::move),
    none = UINT8_MAX
};

constexpr unsigned shortcut_for(Operate alone) {
    return unsigned(Shortcut::alone) + unsigned(alone) - unsigned(Operate::nothing);
}

/* With an array, a constant or a saved value. */
constexpr unsigned shortcut_for(Operate light, Fetch fetch) {
    return unsigned(Shortcut::light) + unsigned(fetch) * unsigned(Operate::move) + unsigned(light);
}

/* For a load that also does the next instruction, a light one with an array, so that both arrays
 * are on their way at once. */
constexpr unsigned shortcut_for_pair(Operate light) {
    return unsigned(Shortcut::pair) + unsigned(light);
}

/* Where a comparison's result goes: the accumulator, or a byte of marks. */
enum Mark : uint8_t { CONDITION, CONDITION_SPOILED, MASK, HEADS, ACCUMULATOR };

struct alignas(16) Instruction {
    enum Flag : uint8_t {
        THEN_ABS = 1,    /* of a real */
        THEN_NARROW = 2, /* an integer is spoiled unless it fits 32 bits */
        THEN_SAVE = 4,   /* in `slot` */
        AFTERWARDS = THEN_ABS | THEN_NARROW | THEN_SAVE,
        SWAPPED = 8,
        BEHIND = 16 /* a layout of each item's predecessor */
    };
    /* A comparison holds if any of the first three that it names does, unless it is inverted. */
    enum Relation : uint8_t { LESS = 1, EQUAL = 2, GREATER = 4, INVERTED = 8 };

    unsigned shortcut : 8;
    unsigned flags : 8;
    Operate operate : 8;
    Fetch fetch : 8;
    unsigned slot : 4;
    unsigned type : 4; /* of an array or a scalar */
    unsigned relation : 4;
    unsigned mark : 4;
    unsigned detail : 16;
    uint64_t payload; /* an address, a constant or a saved value's slot */
};
static_assert(sizeof(Instruction) == sizeof(uint4));

/* What an interpreter needs besides its instructions. */
struct Setup {
    /* Companion c is saved in slot c of those that the job has. */
    static constexpr int SLOTS = CUATOM_PROGRAM_SAVES + MOST_COMPANIONS;
    static constexpr int SLOT_BYTES = ITEMS * sizeof(double); /* for each thread */

    int slots, shared_slots; /* those from `shared_slots` on are in local memory */
    int shared_at;
    bool may_spoil;
    cuatom_fault *fault; /* NULL if spoiled values are not to be reported */

    void begin(cuatom_fault *spoiled) { *this = {0, 0, 0, false, spoiled}; }

    int claim_shared(int used, int most, int threads) {
        const int bytes = SLOT_BYTES * threads;
        shared_at = int(divide_up(used, VECTOR_BYTES)) * VECTOR_BYTES;
        shared_slots = std::clamp((most - shared_at) / bytes, 0, slots);
        return shared_slots ? shared_at + shared_slots * bytes : used;
    }
};

template <int inline_words>
struct Code : Words<inline_words>, Setup {};

struct Machine : Code<80> {
    int companions;
    uint8_t companion_slot[MOST_COMPANIONS];
    bool has_mask, has_segments;
    int type; /* of the data, before any widening */
    int64_t line_length;
    cuatom_filter filter;

    /* The data end up in the accumulator, as a double if they are floats and `widens`. */
    cuatom_status assemble(Workspace &workspace, const Inputs &inputs, bool widens);
};

} // namespace cuatom

#endif
