// A row of the benchmark: what to time, what the answer is, and what to hold the time against.
#pragma once

#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "memory.cuh"

namespace bench {

constexpr int64_t large_n = int64_t{1} << 28;
constexpr int64_t offers = 1 << 24; // to a scatter

// A result that is reset before every run and compared after it.
struct Output {
    void *actual;
    const void *expected; // on the device
    int64_t bytes;
    int word_bytes;
    double tolerance = 0;          // relative, for reals; 0 asks for the expected bits
    const void *initial = nullptr; // on the device; without it the result is poisoned
    bool on_host = false;
    bool repeatable = false; // every run must give the same bits
};

template <class T>
Output expect(T *actual, const T *expected, int64_t count, double tolerance = 0) {
    return {actual, expected, count * int64_t{sizeof(T)}, sizeof(T) == 4 ? 4 : 8, tolerance};
}

template <class T>
Output expect_on_host(T *actual, const T *expected, int64_t count) {
    Output output = expect(actual, expected, count);
    output.on_host = true;
    return output;
}

// Enqueues on the legacy default stream, and throws on failure.
using Launch = std::function<void()>;

struct Peer {
    const char *name = "";
    Launch launch; // empty for no peer
    std::vector<Output> outputs;
    Launch other_way{};      // may be empty; the faster of the two counts
    std::string shared_as{}; // rows that give one name share one timing of `launch`
};

using Call = std::function<cuatom_status(cuatom_context *)>;

// The library's own lighter call, in the default mode, of which the row's cost is a multiple.
struct Baseline {
    const char *name = "";
    Call call; // empty for no baseline
    std::vector<Output> outputs;
    double most_times = 0; // 0 for no target
};

enum class Limit { none, read, copy };

// The least traffic that does the row's work; for a copy, read and written together.
struct Traffic {
    Limit limit = Limit::none;
    int64_t bytes = 0;
};

// Least speeds, as fractions of the limit's and of a peer's; 0 for no target.
struct Target {
    double of_limit = 0;
    double of_peer = 0;
    const char *peer = ""; // a name, or "fastest"
};

constexpr double level = 0.97; // allows for noise

// Events time an asynchronous context; the wall clock times the default one.
enum class Clock { events, wall };

struct Trial {
    Call call;
    bool exact = false;
    std::vector<Output> outputs;
    Peer peer;
    Baseline baseline;
    Traffic traffic;
    Target target;
    Clock clock = Clock::events;
    int64_t scratch_budget = 0; // 0 for none
};

inline int64_t scratch_budget(int64_t input_bytes, int64_t for_output = 0) {
    return input_bytes / 100 + (4 << 20) + for_output;
}

struct Row {
    std::string name;
    std::function<Trial()> prepare;
};

using Rows = std::vector<Row>;

// "256", or "2^20" for the large powers of two that rows are named after.
inline std::string size_name(int64_t size) {
    const bool short_or_odd = size < (1 << 16) || (size & (size - 1)) != 0;
    return short_or_odd ? std::to_string(size) : "2^" + std::to_string(__builtin_ctzll(size));
}

// The length of an array, and how many elements past an aligned address it starts.
struct Span {
    int n = large_n, skipped = 0;
};

constexpr Span unaligned{large_n, 1};

template <class T>
void add_sweep(Rows &rows, const std::string &work, const std::function<Trial(Span)> &prepare) {
    const std::string type = (std::is_integral_v<T> ? ".i" : ".f") + std::to_string(8 * sizeof(T));
    for (const int skipped : {0, 1})
        for (int power = 10; power <= 30; power += 2)
            rows.push_back({work + type + (skipped > 0 ? ".unaligned.2^" : ".aligned.2^") +
                                std::to_string(power),
                            [=] {
                                return prepare({1 << power, skipped});
                            }});
}

void add_reduce_sweep(Rows &rows);
void add_histogram_sweep(Rows &rows);
void add_scan_sweep(Rows &rows);
void add_particles_sweep(Rows &rows);

struct Dice;
void add_random_rows(Rows &rows, int seed);
void add_random_key_rows(Rows &rows, Dice &dice, int count);

void add_reduce_rows(Rows &rows);
void add_histogram_rows(Rows &rows);
void add_scan_rows(Rows &rows);
void add_section_rows(Rows &rows);
void add_layout_rows(Rows &rows);
void add_scatter_rows(Rows &rows);
void add_key_rows(Rows &rows);
void add_pack_rows(Rows &rows);
void add_rounding_rows(Rows &rows);
void add_reproducible_rows(Rows &rows); // none before CUB 3.6
void add_exact_rows(Rows &rows);
void add_expression_rows(Rows &rows);
void add_many_rows(Rows &rows);

} // namespace bench
