// Calls, chosen and seeded, on the shapes, layouts and data that simulations have. The right answer
// is the CPU back end's, on a dense copy.
#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numeric>

#include "data.cuh"
#include "dice.cuh"
#include "row.cuh"

namespace bench {
namespace {

constexpr int random_rows = 120, random_key_rows = 30;
constexpr int64_t sector = 32;

enum class Work { sum, minloc, scan, histogram, pack };
constexpr const char *work_names[] = {"sum", "minloc", "scan", "hist", "pack"};

int size_of(int type) {
    return type == CUATOM_I8 ? 1 : type == CUATOM_F32 || type == CUATOM_I32 ? 4 : 8;
}

int64_t count_of(const cuatom_view &view) {
    return std::accumulate(view.extent, view.extent + view.rank, int64_t{1}, std::multiplies<>());
}

struct Case {
    Work work;
    cuatom_type type;
    Spread spread;
    int rank, halo, components;
    int64_t extent[4] = {};
    int order[4] = {0, 1, 2, 3}; // the dimensions, from the fastest in memory
    int mask_type;               // or 0
    uint32_t flag = 0;
    int dim;
    int64_t bins;

    explicit Case(Dice &dice)
        : work(static_cast<Work>(dice.below(std::size(work_names)))),
          type(dice.pick({CUATOM_F64, CUATOM_F64, CUATOM_F64, CUATOM_F32, CUATOM_F32, CUATOM_I32})),
          spread(
              dice.pick({Spread::uniform, Spread::normal, Spread::falling, Spread::log_uniform})),
          rank(dice.pick({1, 2, 2, 3, 3, 3, 4})), halo(dice.pick({0, 0, 1, 2, 3})),
          components(dice.pick({1, 1, 1, 1, 1, 2, 5})),
          mask_type(dice.pick<int>({0, 0, 0, CUATOM_I8, CUATOM_I32})), dim(dice.below(rank)),
          bins(dice.pick({32, 256, 4096})) {
        draw_extents(dice);
        if (dice.below(5) == 0)
            swapped();
        if (rank > 1 && work <= Work::scan && dice.below(2) == 0)
            flag = work != Work::scan && dice.below(2) == 0 ? CUATOM_PER_DIM : CUATOM_ALONG_DIM;
        if (work == Work::pack && mask_type == 0)
            mask_type = CUATOM_I8;
    }

    // Dense uniform data, for the settings below to change.
    Case(Work work, cuatom_type type, std::initializer_list<int64_t> extents)
        : work(work), type(type), spread(Spread::uniform), rank(static_cast<int>(extents.size())),
          halo(0), components(1), mask_type(work == Work::pack ? CUATOM_I8 : 0), dim(0), bins(256) {
        std::copy(extents.begin(), extents.end(), extent);
    }

    Case &in_halo() {
        halo = 2;
        return *this;
    }

    Case &swapped() {
        std::reverse(order, order + rank);
        return *this;
    }

    Case &with(uint32_t dim_flag, int dimension) {
        flag = dim_flag;
        dim = dimension;
        return *this;
    }

    std::string name() const {
        const auto unless = [](bool usual, const std::string &text) { return usual ? "" : text; };
        std::string text = std::string(work_names[static_cast<int>(work)]) +
                           unless(work != Work::histogram, "." + size_name(bins)) +
                           (type == CUATOM_I32 ? ".i" : ".f") + std::to_string(8 * size_of(type));
        for (int d = 0; d < rank; d++)
            text += (d == 0 ? "." : "x") + std::to_string(extent[d]);
        return text + unless(halo == 0, ".halo" + std::to_string(halo)) +
               unless(components == 1, ".of" + std::to_string(components)) +
               unless(order[0] == 0, ".swapped") +
               unless(mask_type == 0, ".mask" + std::to_string(8 * size_of(mask_type))) +
               unless(flag == 0, (flag == CUATOM_PER_DIM ? ".per" : ".dim") + std::to_string(dim)) +
               "." + name_of(spread);
    }

    // Gives the elements to allocate, and the `first` of the view, which gets no data.
    int64_t lay_out(cuatom_view &view, int element_type, int of, int64_t &first) const {
        view = cuatom_view_array(nullptr, static_cast<cuatom_type>(element_type), rank, extent);
        int64_t stride = of;
        first = 0;
        for (int k = 0; k < rank; k++) {
            const int d = order[k];
            const int64_t around = extent[d] >= 16 ? halo : 0;
            view.stride[d] = stride * size_of(element_type);
            first += around * stride;
            stride *= extent[d] + 2 * around;
        }
        return stride;
    }

    // Of the sectors that hold a view's elements.
    int64_t touched_bytes(const cuatom_view &view) const {
        const int64_t length = extent[order[0]], step = view.stride[order[0]];
        int64_t row = length * std::min(step, sector);
        if (rank > 1 && step < sector)
            row = std::min(row + sector - step, view.stride[order[1]]);
        return count_of(view) / length * row;
    }

  private:
    // From 3 up, for some 300 MB in all; one dimension takes what the others leave.
    void draw_extents(Dice &dice) {
        const int longest = dice.below(rank);
        double left = 3e8 / size_of(type);
        for (int d = 0, others = rank - 1; d < rank; d++)
            if (d != longest) {
                const double most = std::pow(left, 1.5 / (1 + others--));
                extent[d] = std::llround(3 * std::pow(most / 3, std::sqrt(dice.fraction())));
                left /= static_cast<double>(extent[d]);
            }
        extent[longest] = std::max<int64_t>(3, std::llround(left));
    }
};

// Integers are small enough for every prefix to fit.
const void *values_for(int type, int64_t n, Spread spread) {
    if (type == CUATOM_F64)
        return samples<double>(n, spread);
    if (type == CUATOM_F32)
        return samples<float>(n, spread);
    return samples<int32_t>(n, spread, 16);
}

const void *flips_for(int type, int64_t n) {
    if (type == CUATOM_I8)
        return coin_flips<int8_t>(n);
    return coin_flips<int32_t>(n);
}

// A call's arrays on one side. Absent ones have no type.
struct Arrays {
    cuatom_view x{}, mask{}, result{}, index{};
};

Arrays inputs_on_device(const Case &drawn) {
    Arrays arrays;
    int64_t first = 0, n = drawn.lay_out(arrays.x, drawn.type, drawn.components, first);
    const auto place = [&](cuatom_view &view, const void *allocation) {
        view.data =
            const_cast<char *>(static_cast<const char *>(allocation)) + first * size_of(view.type);
    };
    place(arrays.x, values_for(drawn.type, n, drawn.spread));
    if (drawn.mask_type != 0) {
        n = drawn.lay_out(arrays.mask, drawn.mask_type, 1, first);
        place(arrays.mask, flips_for(drawn.mask_type, n));
    }
    return arrays;
}

// Dense views without data.
void shape_outputs(const Case &drawn, Arrays &arrays) {
    int64_t kept[4] = {}, selected = 0;
    int rank = 0;
    for (int d = 0; d < drawn.rank; d++)
        if (drawn.work == Work::scan ||
            (drawn.flag != 0 && (d == drawn.dim) == (drawn.flag == CUATOM_PER_DIM)))
            kept[rank++] = drawn.extent[d];
    arrays.result = cuatom_view_array(nullptr, drawn.type, rank, kept);
    if (drawn.work == Work::minloc)
        arrays.index = cuatom_view_array(nullptr, CUATOM_I64, rank, kept);
    if (drawn.work == Work::histogram)
        arrays.result = cuatom_view_vector(nullptr, CUATOM_I64, drawn.bins);
    if (drawn.work == Work::pack) {
        require(cuatom_reduce(nullptr, CUATOM_OP_COUNT, &arrays.mask, nullptr,
                              std::array{cuatom_view_scalar(&selected, CUATOM_I64)}.data(),
                              nullptr));
        arrays.result = cuatom_view_vector(nullptr, drawn.type, selected);
    }
}

cuatom_status call_on(cuatom_context *ctx, const Case &drawn, const Arrays &on) {
    cuatom_options options = CUATOM_OPTIONS_INIT;
    options.mask = on.mask.type != 0 ? &on.mask : nullptr;
    options.flags = drawn.flag;
    options.dim = drawn.dim;
    cuatom_axis axis = CUATOM_AXIS_INIT;
    axis.bins = drawn.bins;
    axis.hi = drawn.type == CUATOM_I32 ? 16 : 1;
    switch (drawn.work) {
    case Work::sum:
        return cuatom_reduce(ctx, CUATOM_OP_SUM, &on.x, &options, &on.result, nullptr);
    case Work::minloc:
        return cuatom_reduce(ctx, CUATOM_OP_MIN, &on.x, &options, &on.result, &on.index);
    case Work::scan:
        return cuatom_scan(ctx, CUATOM_OP_SUM, &on.x, &options, &on.result, nullptr);
    case Work::histogram:
        return cuatom_histogram(ctx, 1, &on.x, &axis, &options, &on.result);
    case Work::pack:
        break;
    }
    return cuatom_pack(ctx, &on.x, &options, &on.result, nullptr, nullptr);
}

int64_t bytes_of(const cuatom_view &view) {
    return view.type != 0 ? count_of(view) * size_of(view.type) : 0;
}

Trial random_trial(const Case &drawn) {
    require(cuatom_context_destroy(nullptr));
    Arrays device = inputs_on_device(drawn);
    shape_outputs(drawn, device);

    Arrays host = device;
    std::vector<std::unique_ptr<char[]>> memory;
    for (cuatom_view *view : {&host.x, &host.mask, &host.result, &host.index})
        if (view->type != 0)
            *view =
                cuatom_view_array(memory.emplace_back(new char[bytes_of(*view)]).get(),
                                  static_cast<cuatom_type>(view->type), view->rank, view->extent);
    require(cuatom_copy_view(nullptr, &host.x, &device.x));
    if (drawn.mask_type != 0)
        require(cuatom_copy_view(nullptr, &host.mask, &device.mask));
    require(call_on(nullptr, drawn, host));

    Trial trial;
    trial.traffic = {drawn.work == Work::scan ? Limit::copy : Limit::read,
                     drawn.touched_bytes(device.x) +
                         (drawn.mask_type != 0 ? drawn.touched_bytes(device.mask) : 0)};
    for (const auto output : {&Arrays::result, &Arrays::index})
        if (const int64_t bytes = bytes_of(host.*output); bytes > 0) {
            (device.*output).data = take_bytes(bytes);
            const char *right = upload(static_cast<const char *>((host.*output).data), bytes);
            trial.outputs.push_back(
                {(device.*output).data, right, bytes, size_of((host.*output).type)});
            trial.traffic.bytes += bytes;
        }
    trial.call = [=](cuatom_context *ctx) { return call_on(ctx, drawn, device); };
    const bool transposes = drawn.work == Work::scan && drawn.order[0] != 0 && drawn.flag == 0;
    trial.target = {transposes ? 0.50 : 0.70};
    return trial;
}

} // namespace

void add_layout_rows(Rows &rows) {
    constexpr int64_t side = 400, n = side * side * side;
    const auto add = [&](const Case &chosen) {
        rows.push_back({"layout." + chosen.name(), [=] { return random_trial(chosen); }});
    };
    for (const cuatom_type type : {CUATOM_F64, CUATOM_F32}) {
        for (const Work work : {Work::sum, Work::minloc, Work::scan, Work::histogram, Work::pack}) {
            add(Case(work, type, {side, side, side}).swapped());
            if (work >= Work::scan)
                add(Case(work, type, {side, side, side}).in_halo());
        }
        for (const int64_t few : {3, 55, 4000})
            add(Case(Work::scan, type, {few, n / few}).with(CUATOM_ALONG_DIM, 1));
        add(Case(Work::scan, type, {16, 16, 16, 16000}).in_halo().with(CUATOM_ALONG_DIM, 0));
        add(Case(Work::minloc, type, {5, side, n / side / 5}).with(CUATOM_PER_DIM, 1));
    }
}

void add_random_rows(Rows &rows, int seed) {
    Dice dice{std::mt19937_64(seed)};
    for (int r = 0; r < random_rows; r++) {
        const Case drawn(dice);
        rows.push_back({"random." + drawn.name(), [=] { return random_trial(drawn); }});
    }
    add_random_key_rows(rows, dice, random_key_rows);
}

} // namespace bench
