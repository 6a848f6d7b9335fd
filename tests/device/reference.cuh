/* The atomics' rules as plain serial host code, and values that try them.
 * A cell is a number or a located number. */
#ifndef CUATOM_TESTS_DEVICE_REFERENCE_CUH
#define CUATOM_TESTS_DEVICE_REFERENCE_CUH

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <random>
#include <type_traits>
#include <utility>

#include "support.cuh"

using cuatom::located;

enum class Op { min, max, add };

inline std::string name_of(Op op) {
    return op == Op::min ? "min" : op == Op::max ? "max" : "add";
}

template <class Cell>
struct Cells {
    using Number = Cell;
    static constexpr bool has_index = false;
    static Cell make(Number value, long long /*index*/) { return value; }
    static std::vector<Op> ops() { return {Op::min, Op::max, Op::add}; }
};

template <class T>
struct Cells<located<T>> {
    using Number = T;
    static constexpr bool has_index = true;
    static located<T> make(T value, long long index) {
        located<T> cell;
        memset(&cell, 0xa5, sizeof cell); // padding must not matter
        cell.value = value;
        cell.index = index;
        return cell;
    }
    static std::vector<Op> ops() { return {Op::min, Op::max}; }
};

template <class T>
T serial(Op op, T stored, T offered) {
    if (op == Op::add) {
        if constexpr (std::is_integral_v<T>)
            return T(uint64_t(stored) + uint64_t(offered));
        else
            return stored + offered;
    }
    if (std::isnan(offered))
        return stored;
    if (std::isnan(stored))
        return offered;
    if (stored == offered)
        return std::signbit(stored) == (op == Op::min) ? stored : offered;
    return (offered < stored) == (op == Op::min) ? offered : stored;
}

template <class T>
located<T> serial(Op op, located<T> stored, located<T> offered) {
    const T value = serial(op, stored.value, offered.value);
    const bool is_first =
        stored.index == -1 || (offered.index != -1 && offered.index < stored.index);
    const bool moves = offered.value == value && (stored.value != value || is_first);
    return {value, moves ? offered.index : stored.index};
}

/* Equal for cells that are the same, bit for bit. A sum's NaN may be any NaN. */
using Identity = std::pair<uint64_t, long long>;

template <class T>
Identity identity_of(Op op, T x) {
    if (op == Op::add && std::isnan(x))
        x = std::numeric_limits<T>::quiet_NaN();
    uint64_t bits = 0;
    memcpy(&bits, &x, sizeof x);
    return {bits, 0};
}

template <class T>
Identity identity_of(Op op, located<T> x) {
    return {identity_of(op, x.value).first, x.index};
}

template <class T>
std::vector<T> edge_values() {
    using limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>) {
        const T half = T(1) << (4 * sizeof(T));
        return {0,
                1,
                2,
                T(-1),
                T(-3),
                half,
                T(half - 1),
                T(0 - half),
                T(limits::max() / 2 + 1),
                limits::max(),
                limits::min()};
    } else {
        const T nan = limits::quiet_NaN(), tiny = limits::denorm_min();
        return {T(0),
                -T(0),
                1,
                2,
                -3,
                T(-2.5),
                tiny,
                -tiny,
                limits::min() + tiny,
                -limits::min(),
                limits::max(),
                limits::infinity(),
                -limits::infinity(),
                nan,
                -nan,
                -limits::signaling_NaN()};
    }
}

/* What a reduction starts from: the worst value, or for reals a NaN of either sign. */
template <class Cell>
Cell start_of(Op op, unsigned variant) {
    using T = typename Cells<Cell>::Number;
    using limits = std::numeric_limits<T>;
    T value = op == Op::add ? T(0) : op == Op::min ? limits::max() : limits::lowest();
    if constexpr (!std::is_integral_v<T>)
        if (op != Op::add && variant % 3 != 0)
            value = variant % 3 == 1 ? limits::quiet_NaN() : -limits::quiet_NaN();
    return Cells<Cell>::make(value, -1);
}

/* The offer at `place`. Terms are small and positive, so that every order gives one
 * exact sum. Others have both signs and many ties, and `trend` makes them ever better. */
template <class Cell>
Cell draw(std::mt19937 &random, Op op, int place, bool trend) {
    using T = typename Cells<Cell>::Number;
    const int noise = int(random() % 64);
    const int gain = trend ? place / 4 - 200 : 0;
    T value = T(op == Op::add ? 1 + noise % 4 : noise - 32 + (op == Op::min ? -gain : gain));
    if constexpr (!std::is_integral_v<T>)
        if (op != Op::add && random() % 8 == 0)
            value = std::copysign(noise % 2 ? T(0) : std::numeric_limits<T>::quiet_NaN(), value);
    return Cells<Cell>::make(value, (long long)random() << 8);
}

#endif
