/* How an operand's lines lie in memory. */
#ifndef CUATOM_KERNELS_PLAN_LAYOUT_HPP
#define CUATOM_KERNELS_PLAN_LAYOUT_HPP

#include <cstdlib>

#include "backend/walk.h"

namespace cuatom {

/* Whether neighbouring lines are closer in memory than a line's own elements. */
inline bool lines_interleave(const cuatom_operand &operand) {
    return operand.across.count > 1 &&
           std::abs(operand.across.stride[0]) < std::abs(operand.along.stride[0]);
}

/* The walk over all an operand's lines, one after another. */
inline cuatom_walk joined_walk(const cuatom_operand &operand) {
    cuatom_walk walk = operand.along;
    const cuatom_walk &across = operand.across;
    if (walk.count == 1)
        return across;
    for (int d = 0; across.count > 1 && d < across.rank; d++)
        cuatom_extend_walk(&walk, across.extent[d], across.stride[d]);
    return walk;
}

/* If the operand's elements are cut into lines of `length`, which ends a dimension: so many of
 * those lie side by side. */
inline int64_t lines_side_by_side(const cuatom_operand &operand, int64_t length) {
    const cuatom_walk walk = joined_walk(operand);
    int d = 0;
    for (; d < walk.rank && length >= walk.extent[d]; d++)
        length /= walk.extent[d];
    const bool are_closer =
        d < walk.rank && std::abs(walk.stride[d] * length) < std::abs(walk.stride[0]);
    return are_closer ? walk.extent[d] / length : 1;
}

/* For an operand of one line whose neighbours in memory are far apart in element order: the length
 * of the lines to cut it into, so that they interleave. Otherwise 0. */
inline int64_t length_before_fastest(const cuatom_operand &operand) {
    constexpr int64_t far_bytes = 24, narrow_bytes = 64, longest_within_a_tile = 1536;
    const cuatom_walk &walk = operand.along;
    int fastest = 0;
    int64_t length = 0;
    for (int64_t d = 0, period = 1; d < walk.rank; period *= walk.extent[d++])
        if (walk.stride[d] != 0 && std::abs(walk.stride[d]) < std::abs(walk.stride[fastest])) {
            fastest = int(d);
            length = period;
        }
    if (fastest == 0 || operand.across.count != 1 || std::abs(walk.stride[0]) < far_bytes)
        return 0;
    /* A few components share their sectors with the next in the dimension before. */
    const int64_t shorter = length / walk.extent[fastest - 1];
    const bool is_narrow = std::abs(walk.stride[fastest - 1]) < narrow_bytes;
    return is_narrow && shorter > longest_within_a_tile ? shorter : length;
}

} // namespace cuatom

#endif
