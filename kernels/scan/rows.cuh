/* How a thread scans its row of consecutive elements, which waits in shared memory. */
#ifndef CUATOM_KERNELS_SCAN_ROWS_CUH
#define CUATOM_KERNELS_SCAN_ROWS_CUH

#include "kernels/scan/scan.cuh"

namespace cuatom {

/* For the elements of a thread's row, a bit each. */
struct Marks {
    uint64_t heads, line_ends;
    int64_t line;
};

/* Scans a row of reals a few at a time, and calls scan_one(k) where that fails, or where a total or
 * a start comes in. */
template <class S, class T, bool plain, class Depth, class ScanOne>
__device__ __forceinline__ void scan_in_groups(RealSum<Depth> &running, Word<T> *row, Marks marks,
                                               const ScanRules &rules, ScanOne scan_one) {
    constexpr int group = S::ROW % 3 == 0 ? 3 : 5;
    static_assert(S::ROW % group == 0);
    const auto scan_quickly = [&](Word<T> *terms, unsigned heads) {
        return rules.exclusive ? running.template scan_quickly<T, group, true>(terms, heads)
                               : running.template scan_quickly<T, group, false>(terms, heads);
    };
    const uint64_t barred = marks.line_ends | (rules.starts_from_zero ? 0 : marks.heads);
    const bool is_marked = !plain && __any_sync(ALL_LANES, (marks.heads | marks.line_ends) != 0);
#pragma unroll 1
    for (int first = 0; first < S::ROW; first += group) {
        const auto in_group = [&](uint64_t bits) {
            return unsigned(bits >> first) % (1U << group);
        };
        if (is_marked && __any_sync(ALL_LANES, in_group(marks.heads | marks.line_ends))) {
            if (!__any_sync(ALL_LANES, in_group(barred)) &&
                scan_quickly(row + first, in_group(marks.heads)))
                continue;
        } else if (running.has_special()) {
            running.template scan_specials<T, group>(row + first, rules.exclusive);
            continue;
        } else if (scan_quickly(row + first, 0)) {
            continue;
        }
#pragma unroll 1
        for (int k = first; k < first + group; k++)
            scan_one(k);
    }
}

/* Turns the terms of a thread's row, of which `left` exist, into their results. False if one cannot
 * be trusted. Either the row `ends_line`, or its marks say where lines end. */
template <class Op, class S, bool plain, class Slot>
__device__ __forceinline__ bool scan_row(Slot *row, int left, typename Op::Value carry,
                                         const Marks &marks, const ScanRules &rules,
                                         bool ends_line) {
    constexpr int unrolled = plain ? S::UNROLL : 3;
    typename Op::Row running = Op::row(carry);
    int64_t line = marks.line;
    bool failed = false;
    const auto scan_one = [&](int k) {
        if (marks.heads >> k & 1)
            running = Op::row(Op::start(rules));
        row[k] = bit_cast<Slot>(
            advance<Op>(running, bit_cast<typename Op::Term>(row[k]), rules, k < left, failed));
        if (marks.line_ends >> k & 1)
            failed |= !Op::store_total(line++, running, rules);
    };
    if constexpr (Op::estimates) {
        scan_in_groups<S, typename Op::Term, plain>(running, row, marks, rules, scan_one);
    } else {
#pragma unroll unrolled
        for (int k = 0; k < S::ROW; k++)
            scan_one(k);
    }
    if (ends_line && rules.total)
        failed |= !Op::store_total(line, running, rules);
    return !failed;
}

/* Floats go without the middle double, which will not do for prefixes that cancel to almost
 * nothing. So a row's sum that lost anything is taken again with it, and so are the prefixes of
 * such a row, or after such a carry, if they can come near zero. Joined lines and segments go
 * without, since what one loses does not reach the next. */
using DeepFloats = RealScan<float, double>;

__device__ inline bool needs_depth(cuatom_estimate carry, bool row_lost, float magnitudes) {
    const bool has_low_bits = row_lost || carry.middle != 0 || carry.down != 0 || carry.up != 0;
    const double size = fabs(carry.high + carry.middle);
    return __any_sync(ALL_LANES, has_low_bits && size < 2 * magnitudes);
}

enum class Rows {
    plain, /* of a sum of one line, with no selection and no segments */
    of_joined_lines,
    of_bundle
};

/* S has the row's length. */
template <class Op, class S, Rows kind>
class RowScan {
    using Slot = Word<typename Op::Out>;

  public:
    typename Op::Value sum; /* from the last head on */

    /* For a whole warp, whose rows hold their terms. */
    __device__ __forceinline__ RowScan(Slot *row, uint64_t heads, const ScanRules &rules)
        : row(row) {
        const int last_head = heads ? 63 - __clzll(int64_t(heads)) : 0;
        if (kind != Rows::plain && __any_sync(ALL_LANES, last_head > 0))
            sum = fold_from<Op>(last_head, rules);
        else
            sum = fold_from<Op>(0, rules);
        if constexpr (MAY_DEEPEN) {
            has_lost = !cuatom_is_exact(sum);
            if (has_lost)
                sum = fold_from<DeepFloats>(last_head, rules);
        }
    }

    /* For a whole warp; as scan_row, from the fold of what comes `before` the row. */
    __device__ __forceinline__ bool finish(typename Op::Value before, int left, const Marks &marks,
                                           const ScanRules &rules, bool ends_line) const {
        constexpr bool plain = kind == Rows::plain;
        const auto carry = Op::join(Op::start(rules), before);
        if constexpr (MAY_DEEPEN)
            if (needs_depth(carry, has_lost, magnitudes))
                return scan_row<DeepFloats, S, plain>(row, left, carry, marks, rules, ends_line);
        return scan_row<Op, S, plain>(row, left, carry, marks, rules, ends_line);
    }

  private:
    static constexpr bool MAY_DEEPEN =
        kind != Rows::of_joined_lines && std::is_same<Op, RealScan<float>>::value;

    Slot *row;
    float magnitudes = 0;
    bool has_lost = false;

    template <class With>
    __device__ __forceinline__ auto fold_from(int first, const ScanRules &rules) {
        constexpr int unrolled = std::is_same<With, Op>::value ? S::UNROLL : S::UNROLL / 2;
        const auto nothing = Op::term({}, false, rules);
        typename With::Row own = With::row(With::none());
#pragma unroll unrolled
        for (int k = 0; k < S::ROW; k++) {
            const auto term = bit_cast<typename Op::Term>(row[k]);
            With::add(own, k >= first ? term : nothing);
            if constexpr (MAY_DEEPEN && std::is_same<With, Op>::value)
                magnitudes += fabsf(term);
        }
        return With::value(own);
    }
};

} // namespace cuatom

#endif
