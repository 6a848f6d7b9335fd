/* Makes a list of offers to a table on the GPU, one a thread, and checks the table
 * and the returned values. Each file that includes this gets kernels of its own,
 * built with that file's flags. */
#ifndef CUATOM_TESTS_DEVICE_OFFERS_CUH
#define CUATOM_TESTS_DEVICE_OFFERS_CUH

#include <map>
#include <set>

#include "reference.cuh"

namespace {

/* In `both`, odd slots are in shared memory, and the compiler cannot tell which are. */
enum class Space { global, shared, both };
/* Its kernels are slow to compile, and integers have no path that reals lack. */
template <class Cell>
constexpr bool tries_both = std::is_floating_point_v<typename Cells<Cell>::Number>;

enum class Form { returning, without_result, either };

template <class Cell>
struct Offer {
    Cell value;
    int slot; /* -1 for a thread that sits out */
    Op op;    /* the same for all offers to a slot */
    bool returns;
};

template <class T>
__device__ void make_offer(T *target, const Offer<T> &offer, T *old) {
    if (offer.returns)
        *old = offer.op == Op::min   ? cuatom::atomic_min(target, offer.value)
               : offer.op == Op::max ? cuatom::atomic_max(target, offer.value)
                                     : cuatom::atomic_add(target, offer.value);
    else if (offer.op == Op::min)
        cuatom::atomic_store_min(target, offer.value);
    else if (offer.op == Op::max)
        cuatom::atomic_store_max(target, offer.value);
    else
        cuatom::atomic_store_add(target, offer.value);
}

template <class T>
__device__ void make_offer([[maybe_unused]] located<T> *target,
                           [[maybe_unused]] const Offer<located<T>> &offer,
                           [[maybe_unused]] located<T> *old) {
#if CUATOM_HAS_ATOMIC_MINLOC
    const located<T> x = offer.value;
    *old = offer.op == Op::min ? cuatom::atomic_minloc(target, x.value, x.index)
                               : cuatom::atomic_maxloc(target, x.value, x.index);
#endif
}

/* Shared memory needs a grid of one block. */
template <Space space, class Cell>
__global__ void make_offers(const Offer<Cell> *offers, int n, Cell *table, int slots, Cell *old) {
    Cell *const copy = cuatom::dynamic_shared<Cell>();
    const auto is_shared = [](int slot) {
        return space == Space::shared || (space == Space::both && slot % 2 == 1);
    };
    for (int slot = threadIdx.x; slot < slots; slot += blockDim.x)
        if (is_shared(slot))
            copy[slot] = table[slot];
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        if (const int slot = offers[i].slot; slot >= 0)
            make_offer((is_shared(slot) ? copy : table) + slot, offers[i], old + i);
    __syncthreads();
    for (int slot = threadIdx.x; slot < slots; slot += blockDim.x)
        if (is_shared(slot))
            table[slot] = copy[slot];
}

/* What one offer found in its slot, and so what it left there. */
struct Step {
    Identity before, after;
};

/* Whether the steps can be put in an order in which each finds what the last one left.
 * No slot comes back to an earlier state, so those that change it form one chain. */
bool is_serial(const std::vector<Step> &steps, Identity start, Identity end) {
    std::map<Identity, Identity> changes;
    for (const Step &step : steps)
        if (step.before != step.after && !changes.emplace(step.before, step.after).second)
            return false;
    std::set<Identity> states = {start};
    while (auto change = changes.extract(start))
        states.insert(start = change.mapped());
    for (const Step &step : steps)
        if (!states.count(step.before))
            return false;
    return start == end;
}

template <class Cell>
void check_offers(const std::string &what, Space space, Form form, const std::vector<Cell> &start,
                  std::vector<Offer<Cell>> offers) {
    const int n = int(offers.size()), slots = int(start.size());
    for (int i = 0; i < n; i++)
        offers[i].returns = form == Form::returning || (form == Form::either && i % 3 == 0);
    const DeviceArray<Offer<Cell>> device_offers(offers);
    const DeviceArray<Cell> table(start), returned(n, Cell());

    const int threads = 250; // the last warp is not whole
    auto kernel = make_offers<Space::global, Cell>;
    if (space == Space::shared)
        kernel = make_offers<Space::shared, Cell>;
    if constexpr (tries_both<Cell>)
        if (space == Space::both)
            kernel = make_offers<Space::both, Cell>;
    const bool is_global = space == Space::global;
    kernel<<<is_global ? n / threads + 1 : 1, threads, is_global ? 0 : slots * sizeof(Cell)>>>(
        device_offers.get(), n, table.get(), slots, returned.get());
    const std::vector<Cell> end = table.read(), old = returned.read();

    std::vector<Cell> expected = start;
    std::vector<Op> ops(slots, Op::min);
    std::vector<std::vector<Step>> steps(slots);
    for (int i = 0; i < n; i++) {
        const auto [value, slot, op, returns] = offers[i];
        if (slot < 0)
            continue;
        ops[slot] = op;
        expected[slot] = serial(op, expected[slot], value);
        steps[slot].push_back(
            {identity_of(op, old[i]), identity_of(op, serial(op, old[i], value))});
    }
    std::string fault;
    for (int slot = 0; slot < slots && fault.empty(); slot++) {
        const Op op = ops[slot];
        const Identity last = identity_of(op, end[slot]);
        if (last != identity_of(op, expected[slot]))
            fault = "wrong " + name_of(op) + " in slot " + std::to_string(slot);
        else if (form == Form::returning &&
                 !is_serial(steps[slot], identity_of(op, start[slot]), last))
            fault = "no serial order gives the old values of slot " + std::to_string(slot);
    }
    const char *const spaces[] = {"global", "shared", "global and shared"};
    const char *const forms[] = {"returning", "without a result", "both forms"};
    expect(fault.empty(),
           what + ", " + spaces[int(space)] + ", " + forms[int(form)] + ": " + fault);
}

template <class Cell>
void check_every_way(const std::string &what, const std::vector<Cell> &start,
                     const std::vector<Offer<Cell>> &offers) {
    for (Space space : {Space::global, Space::shared, Space::both})
        for (Form form : {Form::returning, Form::without_result, Form::either})
            if ((form == Form::returning || !Cells<Cell>::has_index) &&
                (space != Space::both || tries_both<Cell>))
                check_offers(what, space, form, start, offers);
}

/* Every edge value stored, with every edge value offered. For extrema the next lane
 * offers one as well, so that the two are combined. */
template <class Cell>
void check_edge_values(const std::string &type) {
    const auto values = edge_values<typename Cells<Cell>::Number>();
    const long long indices[] = {-1, 0, 7, (1LL << 31) + 5, (1LL << 32) + 1};
    std::mt19937 random(1);
    const auto cell = [&](auto value) { return Cells<Cell>::make(value, indices[random() % 5]); };
    for (Op op : Cells<Cell>::ops())
        for (int neighbours = 0; neighbours <= (op == Op::add ? 0 : 1); neighbours++) {
            std::vector<Cell> start;
            std::vector<Offer<Cell>> offers;
            for (auto stored : values)
                for (auto offered : values) {
                    const int slot = int(start.size());
                    start.push_back(cell(stored));
                    offers.push_back({cell(offered), slot, op, true});
                    if (neighbours)
                        offers.push_back({cell(values[random() % values.size()]), slot, op, true});
                }
            check_every_way(type + " edge values", start, offers);
        }
}

} // namespace

#endif
