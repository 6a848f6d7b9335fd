/* Each thread's atomics, for every type: edge values, and contention. */
#include "offers.cuh"

namespace {

struct Pattern {
    const char *name;
    int slots;
    int run;       /* neighbouring threads that share a slot */
    bool diverges; /* whether some threads sit out, and slots differ in their operator */
};

const Pattern patterns[] = {
    {"one slot", 1, 1, false}, {"runs of 5", 300, 5, false}, {"divergent warps", 7, 3, true}};

template <class Cell>
void check_contention(const std::string &type, const Pattern &pattern, int variant) {
    const std::vector<Op> ops = Cells<Cell>::ops();
    const auto op_of = [&](int slot) {
        return ops[(variant + (pattern.diverges ? slot : 0)) % ops.size()];
    };
    std::mt19937 random(variant);
    std::vector<Cell> start(pattern.slots);
    for (int slot = 0; slot < pattern.slots; slot++)
        start[slot] = start_of<Cell>(op_of(slot), slot + variant / ops.size());

    std::vector<Offer<Cell>> offers;
    for (int i = 0, slot = 0, n = is_small_run() ? 300 : 4000; i < n; i++) {
        if (i % pattern.run == 0)
            slot = int(random() % pattern.slots);
        const bool sits_out = pattern.diverges && random() % 3 == 0;
        const bool trend = variant / ops.size() != 0;
        offers.push_back(
            {draw<Cell>(random, op_of(slot), i, trend), sits_out ? -1 : slot, op_of(slot), true});
    }
    check_every_way(type + ", " + pattern.name, start, offers);
}

template <class Cell>
void check_type(const std::string &type) {
    check_edge_values<Cell>(type);
    /* Each operator, from each kind of start. */
    const int variants = int(Cells<Cell>::ops().size()) * (is_small_run() ? 1 : 3);
    for (const Pattern &pattern : patterns)
        for (int variant = 0; variant < variants; variant++)
            check_contention<Cell>(type, pattern, variant);
}

} // namespace

void test_atomics() {
    check_type<double>("double");
    check_type<float>("float");
    check_type<int>("int");
    check_type<unsigned>("unsigned");
    check_type<long>("long");
    check_type<unsigned long long>("unsigned long long");
    if (has_minloc()) {
        check_type<located<double>>("located<double>");
        check_type<located<int>>("located<int>");
    }
}
