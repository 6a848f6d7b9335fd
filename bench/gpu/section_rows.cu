// Reductions of 3-D sections: whole, masked, along a dimension, by level, and several at once.
#include <array>
#include <memory>

#include "cub_peers.cuh"
#include "for_each.cuh"
#include "reference.cuh"

namespace bench {
namespace {

constexpr Target whole_target{0.92}, along_target{0.90};

struct Reduction {
    const char *name;
    cuatom_op op;
    bool located;
};

constexpr Reduction lowest{"min", CUATOM_OP_MIN, false},
    lowest_place{"minloc", CUATOM_OP_MIN, true}, highest{"max", CUATOM_OP_MAX, false},
    total{"sum", CUATOM_OP_SUM, false};

// What a reduction gives one result for.
struct Lines {
    uint32_t flag = 0;
    int dim = 0;

    unsigned kept() const {
        if (flag == 0)
            return 0;
        return flag == CUATOM_ALONG_DIM ? all_but(dim) : 1U << dim;
    }
};

// Random doubles, and a mask of `mask_bytes` an element that selects half of them.
struct Section {
    const double *x;
    Mask mask;
    cuatom_view view, mask_view{};
    int64_t bytes;

    Section(const Grid &grid, int mask_bytes, uint64_t seed = 1)
        : x(samples<double>(grid.allocated, Spread::uniform, 1, seed)), view(grid.view(x)),
          bytes(grid.count() * (8 + mask_bytes)) {
        if (mask_bytes == 1)
            mask_view = grid.view(mask.narrow = coin_flips<int8_t>(grid.allocated));
        if (mask_bytes == 4)
            mask_view = grid.view(mask.wide = coin_flips<int32_t>(grid.allocated));
    }

    cuatom_options options(Lines lines = {}) const {
        cuatom_options chosen = CUATOM_OPTIONS_INIT;
        chosen.flags = lines.flag;
        chosen.dim = lines.dim;
        chosen.mask = mask_view.data ? &mask_view : nullptr;
        return chosen;
    }

    Trial one_read(Target target) const {
        Trial trial;
        trial.traffic = {Limit::read, bytes};
        trial.scratch_budget = scratch_budget(bytes);
        trial.target = target;
        return trial;
    }
};

template <class T>
cuatom_view result_view(const T *result, const Grid &grid, unsigned kept) {
    int64_t extent[3] = {};
    int rank = 0;
    for (int d = 0; d < 3; d++)
        if (kept >> d & 1)
            extent[rank++] = grid.extent[d];
    return cuatom_view_array(result, type_of<T>, rank, extent);
}

struct BoundRow {
    Grid grid;
    unsigned kept;
    int *begin, *end;

    __device__ void operator()(int64_t row) const {
        begin[row] = static_cast<int>(grid.offset(kept, row, 0));
        end[row] = begin[row] + static_cast<int>(grid.extent[0]);
    }
};

Launch cub_min_of_rows(const double *x, const Grid &grid, double *min) {
    const int rows = static_cast<int>(grid.lines(all_but(0)));
    const BoundRow bounds{grid, all_but(0), take<int>(rows), take<int>(rows)};
    for_each(rows, bounds);
    return cub_min_of_lines(x, rows, bounds.begin, bounds.end, min);
}

Trial reduce_trial(Reduction what, const Grid &grid, int mask_bytes, Lines lines, Target target) {
    const Section section(grid, mask_bytes);
    const unsigned kept = lines.kept();
    const int64_t results = grid.lines(kept);
    const Reduced<double> right = reference_reduce(what.op, section.x, grid, kept, section.mask);
    double *value = take<double>(results);
    int64_t *index = take<int64_t>(results);
    const cuatom_view value_view = result_view(value, grid, kept);
    const cuatom_view index_view = result_view(index, grid, kept);

    Trial trial = section.one_read(target);
    trial.call = [=](cuatom_context *ctx) {
        const cuatom_options options = section.options(lines);
        return cuatom_reduce(ctx, what.op, &section.view, &options, &value_view,
                             what.located ? &index_view : nullptr);
    };
    trial.outputs = {expect(value, right.value, results, what.op == CUATOM_OP_SUM ? 1e-12 : 0)};
    if (what.located)
        trial.outputs.push_back(expect(index, right.index, results));
    if (kept == all_but(0) && what.op == CUATOM_OP_MIN && !what.located && mask_bytes == 0)
        trial.peer = {"cub", cub_min_of_rows(section.x, grid, value), trial.outputs};
    // Short lines have results enough to count as traffic.
    if (results > grid.count() / 64)
        trial.traffic.bytes += results * (what.located ? 16 : 8);
    return trial;
}

Trial extrema_trial(const Grid &grid, int mask_bytes) {
    const Section section(grid, mask_bytes);
    const cuatom_extrema_record right = reference_extrema(section.x, grid, section.mask);
    auto *record = take<cuatom_extrema_record>(1);
    Trial trial = section.one_read(whole_target);
    trial.call = [=](cuatom_context *ctx) {
        const cuatom_options options = section.options();
        return cuatom_extrema(ctx, 1, &section.view, &options, record);
    };
    trial.outputs = {expect(record, upload(&right, 1), 1)};
    return trial;
}

// The baseline is the same call on the first field alone.
Trial five_fields_trial() {
    constexpr int fields = 5;
    using Records = std::array<cuatom_extrema_record, fields>;
    const Grid grid(64, 64, 64, 2);
    std::array<cuatom_view, fields> views{};
    Records on_host{};
    for (int f = 0; f < fields; f++) {
        const Section section(grid, 0, 1 + f);
        views[f] = section.view;
        on_host[f] = reference_extrema(section.x, grid);
    }
    const cuatom_extrema_record *right = upload(on_host.data(), fields);
    const auto records = std::make_shared<Records>();
    const auto survey = [=](cuatom_context *ctx, int count) {
        return cuatom_extrema(ctx, count, views.data(), nullptr, records->data());
    };

    Trial trial;
    trial.clock = Clock::wall;
    trial.call = [=](cuatom_context *ctx) { return survey(ctx, fields); };
    trial.outputs = {expect_on_host(records->data(), right, fields)};
    trial.baseline = {"one field",
                      [=](cuatom_context *ctx) { return survey(ctx, 1); },
                      {expect_on_host(records->data(), right, 1)},
                      2};
    return trial;
}

void add(Rows &rows, const std::string &place, Reduction what, const Grid &grid, int mask_bytes,
         Lines lines, Target target) {
    std::string name = place + "." + what.name;
    if (lines.flag != 0)
        name += (lines.flag == CUATOM_ALONG_DIM ? ".dim" : ".per") + std::to_string(lines.dim);
    if (mask_bytes != 0)
        name += mask_bytes == 1 ? ".mask8" : ".mask32";
    rows.push_back({name, [=] { return reduce_trial(what, grid, mask_bytes, lines, target); }});
}

// A dense array with lines of `length` along `dim`, and `across` in the other two dimensions.
Grid lines_along(int dim, int64_t length, int64_t across) {
    return {dim == 0 ? length : across, dim == 1 ? length : across, dim == 2 ? length : across, 0};
}

} // namespace

void add_section_rows(Rows &rows) {
    const Grid cube(512, 512, 512, 2);
    for (const Reduction what : {lowest, lowest_place}) {
        for (const int mask_bytes : {0, 1, 4})
            add(rows, "halo", what, cube, mask_bytes, {}, whole_target);
        add(rows, "rows64", what, Grid(64, 1024, 2048, 2), 0, {}, {});
        add(rows, "rows128", what, Grid(128, 1024, 1024, 2), 0, {}, {});
    }
    rows.push_back({"halo.extrema", [=] { return extrema_trial(cube, 0); }});
    rows.push_back({"halo.extrema.mask8", [=] { return extrema_trial(cube, 1); }});
    rows.push_back({"halo.extrema.mask32", [=] { return extrema_trial(cube, 4); }});
    rows.push_back({"five_fields.to_host", five_fields_trial});
    for (const int dim : {0, 1, 2}) {
        const Lines along{CUATOM_ALONG_DIM, dim};
        for (const Reduction what : {lowest, lowest_place, total})
            add(rows, "halo", what, cube, 0, along, along_target);
        add(rows, "halo", lowest, cube, 4, along, along_target);
        add(rows, "halo", highest, cube, 0, {CUATOM_PER_DIM, dim}, {});
        add(rows, "few_long", lowest, lines_along(dim, 1 << 23, 4), 0, along, {});
        add(rows, "many_short", lowest, lines_along(dim, 8, 4096), 0, along, {});
    }
}

} // namespace bench
