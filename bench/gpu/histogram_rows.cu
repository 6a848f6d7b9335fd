// Histograms: even, weighted, joint, between stored edges, and over the data's own range.
#include <cmath>
#include <type_traits>

#include "cub_peers.cuh"
#include "for_each.cuh"
#include "reference.cuh"

namespace bench {
namespace {

constexpr Spread spreads[] = {Spread::uniform, Spread::normal, Spread::equal};

template <class T>
struct Samples {
    const T *x;
    const T *y = nullptr;
    const double *weights = nullptr;
    int n = large_n;
};

cuatom_axis axis_of(cuatom_binning kind, Binning binning) {
    cuatom_axis axis = CUATOM_AXIS_INIT;
    axis.binning = kind;
    axis.bins = binning.bins;
    axis.lo = binning.lo;
    axis.hi = binning.hi;
    axis.integer_lo = static_cast<int64_t>(binning.lo);
    axis.integer_hi = static_cast<int64_t>(binning.hi);
    if (kind == CUATOM_BINS_GIVEN)
        axis.edges = const_cast<double *>(binning.edges);
    return axis;
}

// Makes CUB's launch once there are counters for it to fill.
using CubHistogram = std::function<Launch(uint32_t *)>;

template <class T>
Trial histogram_trial(Samples<T> in, cuatom_binning kind, Binning binning, Target target,
                      const CubHistogram &cub = {}) {
    const int variables = in.y ? 2 : 1;
    const int64_t bins = in.y ? binning.bins * binning.bins : binning.bins;
    const int64_t extent[] = {binning.bins, binning.bins};
    const double *right = reference_histogram(in.x, in.y, in.weights, in.n, binning);

    Trial trial;
    if (in.weights)
        trial.outputs = {expect(take<double>(bins), right, bins, 1e-10)};
    else
        trial.outputs = {expect(take<int64_t>(bins), converted<int64_t>(right, bins), bins)};
    const cuatom_view counts = cuatom_view_array(
        trial.outputs[0].actual, in.weights ? CUATOM_F64 : CUATOM_I64, variables, extent);
    const cuatom_view x[] = {vector_view(in.x, in.n), vector_view(in.y, in.n)};
    const cuatom_view weights = vector_view(in.weights, in.n);
    const cuatom_axis axes[] = {axis_of(kind, binning), axis_of(kind, binning)};
    trial.call = [=](cuatom_context *ctx) {
        cuatom_options options = CUATOM_OPTIONS_INIT;
        options.weights = in.weights ? &weights : nullptr;
        return cuatom_histogram(ctx, variables, x, axes, &options, &counts);
    };
    if (cub) {
        uint32_t *narrow = take<uint32_t>(bins);
        trial.peer = {"cub", cub(narrow), {expect(narrow, converted<uint32_t>(right, bins), bins)}};
    }
    trial.traffic = {Limit::read, in.n * (variables * int64_t{sizeof(T)} + (in.weights ? 8 : 0))};
    const bool plain = !in.y && !in.weights && !binning.edges && bins <= 32768;
    trial.scratch_budget = scratch_budget(trial.traffic.bytes, (plain ? 8 : 16) * bins);
    trial.target = target;
    return trial;
}

// Powers of two of bins over [0, top] have exact edges, so every peer can get the same counts.
template <class T>
Trial even_trial(cuatom_binning kind, int bins, Spread spread, T top, Target target = {},
                 Span span = {}) {
    const T *x = samples<T>(span.n + span.skipped, spread, top) + span.skipped;
    return histogram_trial<T>(
        {x, nullptr, nullptr, span.n}, kind, {bins, 0, static_cast<double>(top)}, target,
        [=](uint32_t *counts) { return cub_histogram_even<T>(x, span.n, 0, top, bins, counts); });
}

Target even_target(int bins) {
    if (bins <= 32768)
        return {0.90};
    return {bins <= 1 << 18   ? 0.70
            : bins <= 1 << 20 ? 0.40
                              : 0,
            bins <= 1 << 18 ? 1.5 : level, "fastest"};
}

Target two_array_target(Spread spread) {
    return {spread == Spread::equal ? 0.40 : 0.80};
}

Trial weighted_trial(int bins, Spread spread) {
    const Samples<double> in{samples<double>(large_n, spread), nullptr,
                             samples<double>(large_n, Spread::uniform, 1, 2)};
    return histogram_trial(in, CUATOM_BINS_EVEN, {bins, 0, 1},
                           bins <= 4096 ? two_array_target(spread) : Target{});
}

Trial joint_trial(Spread spread) {
    const Samples<double> in{samples<double>(large_n, spread),
                             samples<double>(large_n, spread, 1, 2)};
    return histogram_trial(in, CUATOM_BINS_EVEN, {128, 0, 1}, two_array_target(spread));
}

// The range has to be known before the first sample is counted, so the limit is two reads.
Trial auto_range_trial() {
    const double *x = samples<double>(large_n, Spread::normal);
    const cuatom_extrema_record range = reference_extrema(x, Grid(large_n));
    Trial trial = histogram_trial<double>({x}, CUATOM_BINS_EVEN_AUTO,
                                          {256, range.min.value, range.max.value}, {});
    trial.traffic.bytes *= 2;
    return trial;
}

std::vector<double> squared_edges(int bins) {
    std::vector<double> edges;
    for (int k = 0; k <= bins; k++)
        edges.push_back(std::pow(static_cast<double>(k) / bins, 2));
    return edges;
}

// The library's own edges, which decide the last bit, held against the math library's.
std::vector<double> log_edges(int bins) {
    std::vector<double> edges(bins + 1);
    std::vector<int64_t> counts(bins);
    cuatom_axis axis = axis_of(CUATOM_BINS_LOG, {bins, log_uniform_lo, 1});
    axis.edges = edges.data();
    const cuatom_view x = vector_view(filled(1, 0.5), 1);
    const cuatom_view counts_view = vector_view(counts.data(), bins);
    require(cuatom_histogram(nullptr, 1, &x, &axis, nullptr, &counts_view));
    for (int k = 0; k <= bins; k++) {
        const double right = std::pow(log_uniform_lo, 1 - static_cast<double>(k) / bins);
        if (!(std::fabs(edges[k] - right) <= 1e-13 * right))
            throw std::runtime_error("logarithmic edge " + std::to_string(k) + " is off");
    }
    return edges;
}

Trial stored_edges_trial(cuatom_binning kind, int bins, bool catches_all = false) {
    const bool log = kind == CUATOM_BINS_LOG;
    std::vector<double> on_host = log ? log_edges(bins) : squared_edges(bins);
    if (catches_all) {
        on_host.front() = -1e30;
        on_host.back() = 1e30;
    }
    const double *edges = upload(on_host.data(), bins + 1);
    const double *x = samples<double>(large_n, log ? Spread::log_uniform : Spread::uniform);
    return histogram_trial<double>(
        {x}, kind, {bins, on_host.front(), on_host.back(), edges}, {0, 2, "cub"},
        [=](uint32_t *counts) { return cub_histogram_range(x, large_n, edges, bins, counts); });
}

void add_even_rows(Rows &rows) {
    for (const int bins : {16, 256, 4096, 32768, 1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24})
        for (const Spread spread : spreads)
            rows.push_back({"hist." + size_name(bins) + "." + name_of(spread), [=] {
                                return even_trial(CUATOM_BINS_EVEN, bins, spread, 1.0,
                                                  even_target(bins));
                            }});
    constexpr Spread uniform = Spread::uniform;
    rows.push_back({"hist.256.unaligned",
                    [] { return even_trial(CUATOM_BINS_EVEN, 256, uniform, 1.0, {}, unaligned); }});
    rows.push_back(
        {"hist.256.f32", [] { return even_trial(CUATOM_BINS_EVEN, 256, uniform, 1.0F); }});
    rows.push_back(
        {"hist.256.i32", [] { return even_trial(CUATOM_BINS_INTEGER, 256, uniform, 1 << 20); }});
    for (const int bins : {256, 1 << 20})
        rows.push_back({"bincount." + size_name(bins),
                        [=] { return even_trial(CUATOM_BINS_KEYS, bins, uniform, bins); }});
}

template <class T>
void sweep(Rows &rows, cuatom_binning kind, T top) {
    add_sweep<T>(rows, "hist",
                 [=](Span span) { return even_trial(kind, 256, Spread::uniform, top, {}, span); });
}

} // namespace

void add_histogram_sweep(Rows &rows) {
    sweep<double>(rows, CUATOM_BINS_EVEN, 1);
    sweep<float>(rows, CUATOM_BINS_EVEN, 1);
    sweep<int64_t>(rows, CUATOM_BINS_INTEGER, 1 << 20);
    sweep<int32_t>(rows, CUATOM_BINS_INTEGER, 1 << 20);
}

void add_histogram_rows(Rows &rows) {
    add_even_rows(rows);
    rows.push_back({"hist.auto.256", auto_range_trial});
    for (const int bins : {256, 4096}) {
        rows.push_back({"hist.given." + size_name(bins),
                        [=] { return stored_edges_trial(CUATOM_BINS_GIVEN, bins); }});
        rows.push_back({"hist.log." + size_name(bins),
                        [=] { return stored_edges_trial(CUATOM_BINS_LOG, bins); }});
    }
    rows.push_back({"hist.given.1024.far_ends",
                    [] { return stored_edges_trial(CUATOM_BINS_GIVEN, 1024, true); }});
    for (const Spread spread : {Spread::uniform, Spread::equal}) {
        const std::string suffix = std::string(".") + name_of(spread);
        for (const int bins : {256, 4096, 1 << 20})
            rows.push_back({"weighted." + size_name(bins) + suffix,
                            [=] { return weighted_trial(bins, spread); }});
        rows.push_back({"joint.128x128" + suffix, [=] { return joint_trial(spread); }});
    }
}

} // namespace bench
