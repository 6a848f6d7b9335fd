/* Turns programs and stored operands into a machine's instructions. */
#ifndef CUATOM_KERNELS_SOURCE_ASSEMBLER_CUH
#define CUATOM_KERNELS_SOURCE_ASSEMBLER_CUH

#include "kernels/device/walk.cuh"
#include "kernels/source/machine.cuh"
#include "kernels/source/reads.cuh"

namespace cuatom {

/* A batch's places reach a little beyond the count. */
inline bool suits_small_layout(const Walk &walk, int64_t count) {
    return count < INT32_MAX - INT32_MAX / ITEMS && cuatom_fits(walk.stride, CUATOM_I32) &&
           std::all_of(walk.gap, walk.gap + walk.gaps, [](const Walk::Gap &gap) {
               return gap.period.value > 1 && cuatom_fits(int64_t(gap.jump), CUATOM_I32);
           });
}

inline uint64_t constant_of(cuatom_number number, int type) {
    return type == CUATOM_F32 ? uint64_t(bit_cast<uint32_t>(float(number.real))) << 32
                              : uint64_t(number.integer);
}

struct ByType {
    Operate f64, f32, integer;

    Operate operator()(int type) const {
        return type == CUATOM_F64 ? f64 : type == CUATOM_F32 ? f32 : integer;
    }
};

constexpr ByType COMPARE{Operate::compare_f64, Operate::compare_f32, Operate::compare_integer};

inline Shortcut shortcut_of(const Instruction &instruction) {
    const Operate operate = instruction.operate;
    if (operate >= Operate::nothing)
        return Shortcut(shortcut_for(operate));
    if (operate >= Operate::sign_f64 || instruction.fetch == Fetch::far_array)
        return Shortcut::none;
    if (operate > Operate::move || instruction.fetch > Fetch::saved)
        return Shortcut::heavy;
    if (operate < Operate::move)
        return Shortcut(shortcut_for(operate, instruction.fetch));
    if (instruction.fetch == Fetch::array)
        return instruction.type == CUATOM_F32 ? Shortcut::load_f32 : Shortcut::load_8;
    return instruction.fetch == Fetch::saved ? Shortcut::restore : Shortcut::heavy;
}

class Assembler {
  public:
    /* For operands with `count` elements. `inputs` says only how they are read. */
    template <int inline_words>
    Assembler(Draft &draft, Code<inline_words> &code, const Inputs &inputs, int64_t count)
        : draft(draft), setup(code), inputs(inputs), count(count), near_words(inline_words) {}

    void add_heads(const cuatom_operand &segments) {
        behind = true;
        add_operand(segments);
        save(first_slot++);
        behind = false;
        add_operand(segments);
        add(Fetch::saved, COMPARE(segments.type), --first_slot).relation =
            Instruction::EQUAL | Instruction::INVERTED;
        last.mark = HEADS;
    }

    void add_mask(const cuatom_operand &mask) {
        add_operand(mask);
        mark_if_not_zero(mask.type, MASK, true);
    }

    /* Leaves the operand in the accumulator, as a double if it has floats and `widens`. */
    void add_widened(const cuatom_operand &operand, bool widens) {
        add_operand(operand);
        if (widens && operand.type == CUATOM_F32)
            add(Operate::f32_to_f64);
    }

    /* Gives the slot that it stays in. */
    int add_companion(const cuatom_operand &companion) {
        add_widened(companion, true);
        save(first_slot);
        return first_slot++;
    }

    /* If the inputs look ahead, its arrays are prefetched at the next read of one that lies as they
     * do. */
    void foresee(const cuatom_operand &operand) {
        if (inputs.lookahead > 0)
            prefetches.add(operand);
    }

    /* Later reads of the same elements take them from a slot. */
    void keep(const cuatom_operand &array, int64_t offset) {
        add_read(array, offset, Operate::move);
        save(first_slot);
        kept[first_slot++] = {&array, offset};
    }

    /* An interpreter that goes on from here still has its layout. `payload` is for its caller. */
    void stop(uint64_t payload = 0) {
        const int current = layout_word;
        add(Operate::stop, payload);
        flush();
        layout_word = current;
    }

    bool may_spoil() const { return spoils; }

  private:
    Draft &draft;
    Setup &setup;
    const Inputs &inputs;
    int64_t count;
    int near_words;

    /* The latest instruction is held back, since the next step may only add a flag to it. */
    Instruction last{};
    bool holds_last = false;
    Instruction load{}; /* the latest that is nothing but one, and its word */
    int load_word = -2;

    Layout layout;
    int layout_word = -1;
    bool far = false, behind = false, spoils = false;
    Read kept[MOST_COMPANIONS] = {};
    int first_slot = 0; /* of the program that is being added */

    Prefetches prefetches;

    void flush() {
        if (!holds_last)
            return;
        const Shortcut shortcut = shortcut_of(last);
        last.shortcut = unsigned(shortcut);
        holds_last = false;
        const int word = draft.put(last);
        if (word == load_word + 1 && word < near_words && last.operate < Operate::move &&
            last.fetch == Fetch::array) {
            load.shortcut = shortcut_for_pair(last.operate);
            draft.set(load_word, load);
        }
        if ((shortcut == Shortcut::load_8 || shortcut == Shortcut::load_f32) && !last.flags) {
            load = last;
            load_word = word;
        }
    }

    Instruction &add(Fetch fetch, Operate operate, uint64_t payload = 0) {
        flush();
        last = Instruction();
        last.fetch = fetch;
        last.operate = operate;
        last.payload = payload;
        holds_last = true;
        const Shortcut shortcut = shortcut_of(last);
        if (shortcut == Shortcut::heavy || shortcut == Shortcut::none)
            layout_word = -1; /* the interpreter forgets it */
        return last;
    }

    Instruction &add(Operate operate, uint64_t payload = 0) {
        return add(Fetch::constant, operate, payload);
    }

    /* Flags act in the order of their bits. */
    void then(Instruction::Flag flag) {
        if (!holds_last || (last.flags & Instruction::AFTERWARDS) >= flag)
            add(Operate::nothing);
        last.flags |= flag;
    }

    void save(int slot) {
        then(Instruction::THEN_SAVE);
        last.slot = slot;
        setup.slots = std::max(setup.slots, slot + 1);
    }

    void use_layout_of(const cuatom_operand &array) {
        const Layout wanted = Layout::of(array, behind);
        if (layout_word >= 0 && wanted == layout)
            return;
        layout = wanted;
        const Walk walk = Walk::of(layout.walk);
        far = layout.is_far(walk, inputs.step);
        const bool small = !far && !behind && suits_small_layout(walk, count);
        Instruction &head =
            add(small ? Operate::small_layout : Operate::layout, uint64_t(walk.stride));
        head.detail = walk.gaps;
        head.flags = behind ? Instruction::BEHIND : 0;
        layout_word = draft.words();
        flush();
        for (int d = 0; d < walk.gaps; d++) {
            if (small) {
                draft.put(walk.gap[d].small());
                continue;
            }
            draft.put(walk.gap[d].period);
            draft.put(walk.gap[d].jump);
        }
    }

    void prefetch_like(const cuatom_operand &array) {
        const cuatom_operand *alike[Prefetches::MOST_AT_ONCE];
        const int arrays = far ? 0 : prefetches.take_like(array, alike);
        if (arrays == 0)
            return;
        const int size = cuatom_type_size(array.type);
        add(Operate::prefetch, count - inputs.lookahead - int64_t(2) * STRIP).detail = arrays;
        last.slot = size;
        flush();
        for (int a = 0; a < arrays; a++)
            draft.put(uintptr_t(alike[a]->data) + inputs.lookahead * size);
    }

    Instruction &add_read(const cuatom_operand &array, int64_t offset, Operate operate) {
        for (int slot = 0; slot < MOST_COMPANIONS && kept[slot].array; slot++)
            if (kept[slot] == Read{&array, offset})
                return add(Fetch::saved, operate, slot);
        use_layout_of(array);
        prefetch_like(array);
        Fetch fetch = Fetch::array;
        if (far)
            fetch = Fetch::far_array;
        else if (array.type == CUATOM_I32 || array.type == CUATOM_I8)
            fetch = array.type == CUATOM_I32 ? Fetch::array_i32 : Fetch::array_i8;
        const int word_of_layout = layout_word;
        Instruction &read = add(fetch, operate, uintptr_t(array.data) + uint64_t(offset));
        read.type = array.type;
        read.detail = draft.words() + 1 - word_of_layout;
        return read;
    }

    Instruction &add_with_argument(const cuatom_program &program, const cuatom_step &step,
                                   Operate operate) {
        if (step.from == CUATOM_FROM_ARRAY)
            return add_read(program.array[step.index], step.offset, operate);
        if (step.from == CUATOM_FROM_SAVED)
            return add(Fetch::saved, operate, first_slot + step.index);
        if (step.from == CUATOM_FROM_SCALAR) {
            add(Fetch::scalar, operate, uintptr_t(step.address)).type = step.type;
            return last;
        }
        return add(Fetch::constant, operate, constant_of(step.constant, step.type));
    }

    /* Unless the accumulator is still wanted, a comparison can leave its result here at once. */
    void mark_if_not_zero(int type, Mark mark, bool frees_accumulator) {
        const bool follows_comparison =
            holds_last && last.relation && last.mark == ACCUMULATOR && !last.flags;
        if (!follows_comparison || !frees_accumulator)
            add(Fetch::constant, COMPARE(type)).relation =
                Instruction::EQUAL | Instruction::INVERTED;
        last.mark = mark;
    }

    void add_operand(const cuatom_operand &operand) {
        const cuatom_program *program = operand.program;
        if (!program) {
            add_read(operand, 0, Operate::move);
            return;
        }
        spoils |= program->may_spoil;
        setup.may_spoil |= spoils;
        for (int s = 0; s < program->steps; s++) {
            const cuatom_step &step = program->step[s];
            if (step.action == CUATOM_DO_SAVE)
                save(first_slot + step.index);
            else if (step.action == CUATOM_DO_TEST)
                mark_if_not_zero(CUATOM_I32, CONDITION,
                                 program->step[s + 1].action == CUATOM_DO_LOAD);
            else if (step.action == CUATOM_DO_CONVERT)
                add_conversion(step.type, step.to);
            else if (step.from == CUATOM_FROM_NOWHERE)
                add_unary(step);
            else
                add_binary(*program, step);
        }
    }

    void add_conversion(int from, int to) {
        if (from == CUATOM_F32)
            add(Operate::f32_to_f64);
        if (!cuatom_is_real(from) && cuatom_is_real(to))
            add(to == CUATOM_F64 ? Operate::integer_to_f64 : Operate::integer_to_f32);
        else if (to == CUATOM_F32)
            add(Operate::f64_to_f32);
        else if (cuatom_is_real(from) && !cuatom_is_real(to))
            add(Operate::f64_to_integer);
        if (to == CUATOM_I32)
            then(Instruction::THEN_NARROW);
    }

    void add_unary(const cuatom_step &step) {
        const bool real = cuatom_is_real(step.type);
        if (step.action == CUATOM_DO_ABS && real) {
            then(Instruction::THEN_ABS);
        } else if (step.action == CUATOM_DO_ABS) {
            add(Fetch::constant, Operate::sign_integer, 1);
        } else if (step.action == CUATOM_DO_NEGATE && real) {
            add(Operate::negate_real);
        } else if (step.action == CUATOM_DO_NEGATE) {
            add(Fetch::constant, Operate::subtract_integer, 0).flags = Instruction::SWAPPED;
        } else if (step.action == CUATOM_DO_SQUARE) {
            add(Fetch::accumulator, ByType{Operate::square_f64, Operate::square_f32,
                                           Operate::multiply_integer}(step.type));
        } else if (step.action == CUATOM_DO_SQRT) {
            add(step.type == CUATOM_F64 ? Operate::sqrt_f64 : Operate::sqrt_f32);
        } else {
            add_conversion(step.type, CUATOM_F64);
            add(Operate::floor_f64);
            add_conversion(CUATOM_F64, step.type);
        }
        if (step.type == CUATOM_I32)
            then(Instruction::THEN_NARROW);
    }

    static ByType operation_of(int action, bool swapped) {
        using O = Operate;
        switch (action) {
        case CUATOM_DO_LOAD:
            return {O::move, O::move, O::move};
        case CUATOM_DO_ADD:
            return {O::add_f64, O::add_f32, O::add_integer};
        case CUATOM_DO_SUBTRACT:
            return swapped ? ByType{O::subtract_from_f64, O::subtract_from_f32, O::subtract_integer}
                           : ByType{O::subtract_f64, O::subtract_f32, O::subtract_integer};
        case CUATOM_DO_MULTIPLY:
            return {O::multiply_f64, O::multiply_f32, O::multiply_integer};
        case CUATOM_DO_DIVIDE:
            return {O::divide_f64, O::divide_f32, O::divide_integer};
        case CUATOM_DO_MIN:
            return {O::min_f64, O::min_f32, O::min_integer};
        case CUATOM_DO_MAX:
            return {O::max_f64, O::max_f32, O::max_integer};
        case CUATOM_DO_SIGN:
            return {O::sign_f64, O::sign_f32, O::sign_integer};
        case CUATOM_DO_PICK:
            return {O::pick, O::pick, O::pick};
        default:
            return COMPARE;
        }
    }

    static unsigned relation_of(int action, bool swapped) {
        const unsigned less = swapped ? Instruction::GREATER : Instruction::LESS;
        switch (action) {
        case CUATOM_DO_LESS:
            return less;
        case CUATOM_DO_AT_MOST:
            return less | Instruction::EQUAL;
        case CUATOM_DO_EQUAL:
            return Instruction::EQUAL;
        case CUATOM_DO_UNEQUAL:
            return Instruction::EQUAL | Instruction::INVERTED;
        default:
            return 0;
        }
    }

    void add_binary(const cuatom_program &program, const cuatom_step &step) {
        const int action = step.action;
        Instruction &added =
            add_with_argument(program, step, operation_of(action, step.swapped)(step.type));
        added.relation = relation_of(action, step.swapped);
        added.mark = ACCUMULATOR;
        if (step.swapped && !added.relation && added.operate > Operate::move)
            added.flags = Instruction::SWAPPED;
        const bool may_grow =
            (action >= CUATOM_DO_ADD && action <= CUATOM_DO_DIVIDE) || action == CUATOM_DO_SIGN;
        if (step.type == CUATOM_I32 && may_grow)
            then(Instruction::THEN_NARROW);
    }
};

} // namespace cuatom

#endif
