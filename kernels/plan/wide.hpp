/* Plans the kernels that redo a real sum or scan whose estimate left a rounding open. */
#ifndef CUATOM_KERNELS_PLAN_WIDE_HPP
#define CUATOM_KERNELS_PLAN_WIDE_HPP

#include "kernels/plan/scan.hpp"

namespace cuatom {

/* The exact sum of a part of a line. Its odd number of words keeps lanes in different banks. */
struct WideSum {
    cuatom_wide wide;
    unsigned has_head; /* then the sum is from the last one on */
    unsigned arrived;  /* the parts that have been added */
};

/* A block is one warp. Each lane has a WideSum in shared memory, and there is one to spare. */
constexpr int WIDE_SHARED = (WARP + 1) * int(sizeof(WideSum));

inline int64_t wide_blocks(const Gpu &gpu) {
    int each = 1;
    while (gpu.shared_for_each_of(each + 1) + STATIC_SHARED >= WIDE_SHARED)
        each++;
    return int64_t(each) * gpu.multiprocessors;
}

/* Lines cut into parts, for a thread each. */
struct LineParts {
    int64_t length, lines, parts, part_length;

    static LineParts of(const cuatom_operand &x, int64_t most_parts) {
        const int64_t length = x.along.count;
        const int64_t part_length =
            std::max<int64_t>(1, divide_up(length, std::max<int64_t>(1, most_parts)));
        return {length, x.across.count, std::max<int64_t>(1, divide_up(length, part_length)),
                part_length};
    }

    constexpr int64_t threads() const { return lines * parts; }

    struct Piece {
        int64_t part, line, begin, end;
    };

    constexpr Piece piece(int64_t thread) const {
        const int64_t part = parts > 1 ? unsigned(thread) / unsigned(lines) : 0;
        return {part, thread - part * lines, part * part_length,
                std::min((part + 1) * part_length, length)};
    }
};

/* Otherwise a part of a line goes to one thread. */
inline bool sums_widely_by_warps(const cuatom_operand &x) {
    return !lines_interleave(x) && x.along.count / STRIP >= 4;
}

/* As many parts as fill the GPU, each for so many threads, and short enough to need no settling. */
inline LineParts wide_parts(const Gpu &gpu, const cuatom_operand &x, int threads) {
    const int64_t filling = wide_blocks(gpu) * (WARP / threads) / x.across.count;
    const int64_t parts =
        std::min(filling, x.along.count / threads / gpu.tuning.shortest_wide_part);
    return LineParts::of(
        x, std::max(parts, divide_up(x.along.count, CUATOM_ADDS_BETWEEN_SETTLING / 2)));
}

} // namespace cuatom

#endif
