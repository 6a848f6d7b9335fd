// Exact mode, beside the default mode: on magnitudes that span 2^30, and on the full range.
#include "exact_reference.cuh"
#include "reference.cuh"
#include "row.cuh"

namespace bench {
namespace {

constexpr int64_t side = 512;

struct Terms {
    const char *suffix;
    Binades binades;
    bool worst_case; // has no targets, and cancels so that the lowest binades decide the sums

    template <class T>
    const T *values(int64_t n) const {
        return signed_samples<T>(n, binades, worst_case);
    }

    // Values that cancel go to the same place. Either type gives the same whole parts.
    template <class T>
    const T *places(int64_t n, int64_t count) const {
        T *place = samples<T>(n, Spread::uniform, static_cast<double>(count), 2);
        if (worst_case)
            require(cudaMemcpyAsync(place + n / 2, place, n / 2 * sizeof(T), cudaMemcpyDefault));
        return place;
    }

    double target(double usual) const { return worst_case ? 0 : usual; }
};

// The full range stops where prefixes would overflow, since an infinite one checks little.
constexpr Terms narrow{"", {-30, -1}, false}, full_range{".full", {-1023, 1007}, true};

// The default mode's results are checked in its own rows; no tolerance suits sums that cancel.
Trial exact_trial(const Call &call, Output output, Traffic traffic, double most_times = 0) {
    Trial trial;
    trial.call = call;
    trial.exact = true;
    trial.outputs = {output};
    trial.baseline = {"default mode", call, {}, most_times};
    trial.traffic = traffic;
    return trial;
}

Trial streaming_trial(const Call &call, Output output, Limit limit, int64_t input_bytes,
                      double of_limit = 0) {
    Trial trial = exact_trial(call, output, {limit, (limit == Limit::copy ? 2 : 1) * input_bytes});
    trial.scratch_budget = input_bytes / 50 + (16 << 20);
    trial.target = {of_limit};
    return trial;
}

template <class T>
Trial sum_trial(Terms terms, double of_limit) {
    const T *x = terms.values<T>(large_n);
    T *sum = take<T>(1);
    const cuatom_view from = vector_view(x, large_n), to = cuatom_view_scalar(sum, type_of<T>);
    return streaming_trial(
        [=](cuatom_context *ctx) {
            return cuatom_reduce(ctx, CUATOM_OP_SUM, &from, nullptr, &to, nullptr);
        },
        expect(sum, exact_cell_sums(x, nullptr, large_n, 1, terms.binades), 1), Limit::read,
        large_n * int64_t{sizeof(T)}, terms.target(of_limit));
}

Trial scan_trial(Terms terms) {
    const double *x = terms.values<double>(large_n);
    double *out = take<double>(large_n);
    return streaming_trial(
        [=](cuatom_context *ctx) {
            return cuatom_inclusive_scan_f64(ctx, x, large_n, out, nullptr);
        },
        expect(out, exact_scan(x, large_n, terms.binades), large_n), Limit::copy, 8 * large_n,
        terms.target(0.55));
}

Trial along_trial(bool scan, int dim) {
    const Grid cube(side, side, side, 0);
    const double *x = narrow.values<double>(cube.count());
    const LineSums right = exact_sums_along(x, cube, dim, narrow.binades);
    const int64_t results = scan ? cube.count() : side * side;
    double *out = take<double>(results);
    const cuatom_view from = cube.view(x);
    const cuatom_view to = cuatom_view_array(out, CUATOM_F64, scan ? 3 : 2, cube.extent);
    const Call call = [=](cuatom_context *ctx) {
        cuatom_options options = CUATOM_OPTIONS_INIT;
        options.flags = CUATOM_ALONG_DIM;
        options.dim = dim;
        return (scan ? cuatom_scan : cuatom_reduce)(ctx, CUATOM_OP_SUM, &from, &options, &to,
                                                    nullptr);
    };
    return streaming_trial(call, expect(out, scan ? right.prefix : right.total, results),
                           scan ? Limit::copy : Limit::read, 8 * cube.count());
}

Trial weighted_trial(Terms terms, int64_t bins) {
    const double *weight = terms.values<double>(large_n);
    const double *right =
        exact_cell_sums(weight, terms.places<int32_t>(large_n, bins), large_n, bins, terms.binades);
    double *totals = take<double>(bins);
    const cuatom_view x = vector_view(terms.places<double>(large_n, bins), large_n);
    const cuatom_view weights = vector_view(weight, large_n), counts = vector_view(totals, bins);
    const Call call = [=](cuatom_context *ctx) {
        cuatom_axis axis = CUATOM_AXIS_INIT;
        axis.bins = bins;
        axis.hi = static_cast<double>(bins);
        cuatom_options options = CUATOM_OPTIONS_INIT;
        options.weights = &weights;
        return cuatom_histogram(ctx, 1, &x, &axis, &options, &counts);
    };
    return exact_trial(call, expect(totals, right, bins), {Limit::read, 16 * large_n},
                       terms.target(3));
}

Trial scatter_trial(Terms terms, int64_t slots) {
    const double *x = terms.values<double>(offers);
    const int32_t *slot = terms.places<int32_t>(offers, slots);
    double *table = take<double>(slots);
    Output output = expect(table, exact_cell_sums(x, slot, offers, slots, terms.binades), slots);
    output.initial = filled(slots, 0);
    return exact_trial(
        [=](cuatom_context *ctx) {
            return cuatom_scatter_add_f64(ctx, x, slot, offers, table, slots);
        },
        output, {Limit::read, 12 * offers}, terms.target(3));
}

void add_rows_for(Rows &rows, Terms terms) {
    const auto add = [&](const std::string &name, const std::function<Trial()> &prepare) {
        rows.push_back({"exact." + name + terms.suffix, prepare});
    };
    add("sum.f64", [=] { return sum_trial<double>(terms, 0.92); });
    add("scan.f64", [=] { return scan_trial(terms); });
    for (const int bins : {256, 4096, 1 << 20})
        add("weighted." + size_name(bins), [=] { return weighted_trial(terms, bins); });
    for (const int slots : {1, 1024, 1 << 20})
        add("scatter." + size_name(slots), [=] { return scatter_trial(terms, slots); });
}

} // namespace

void add_exact_rows(Rows &rows) {
    add_rows_for(rows, narrow);
    rows.push_back({"exact.sum.f32", [] { return sum_trial<float>(narrow, 0); }});
    for (const bool scan : {false, true})
        for (const int dim : {0, 2})
            rows.push_back({(scan ? "exact.scan.dim" : "exact.sum.dim") + std::to_string(dim),
                            [=] { return along_trial(scan, dim); }});
    add_rows_for(rows, full_range);
}

} // namespace bench
