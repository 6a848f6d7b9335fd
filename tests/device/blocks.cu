/* The block-wide forms, in blocks of every shape and with threads that leave early. */
#include "reference.cuh"

namespace {

enum class Leaving { none, tail, first_warp, scattered, all_but_one_a_warp };

__host__ __device__ bool leaves(Leaving leaving, int thread, int threads) {
    return (leaving == Leaving::tail && thread > threads / 2) ||
           (leaving == Leaving::first_warp && thread < 32) ||
           (leaving == Leaving::scattered && thread % 3 == 0) ||
           (leaving == Leaving::all_but_one_a_warp && thread % 32 != 5);
}

template <class T>
__device__ void offer_for_block(Op op, T *target, T value) {
    if (op == Op::min)
        cuatom::block_atomic_min(target, value);
    else if (op == Op::max)
        cuatom::block_atomic_max(target, value);
    else
        cuatom::block_atomic_add(target, value);
}

template <class T>
__device__ void offer_for_block([[maybe_unused]] Op op, [[maybe_unused]] located<T> *target,
                                [[maybe_unused]] located<T> x) {
#if CUATOM_HAS_ATOMIC_MINLOC
    if (op == Op::min)
        cuatom::block_atomic_minloc(target, x.value, x.index);
    else
        cuatom::block_atomic_maxloc(target, x.value, x.index);
#endif
}

/* Two calls in a row: to the grid's target, then to the block's own in shared memory,
 * which every thread reads straight away. */
template <class Cell>
__global__ void __launch_bounds__(1024)
    reduce(Op op, Leaving leaving, const Cell *x, Cell start, Cell *overall, Cell *seen) {
    __shared__ Cell own;
    const int threads = int(blockDim.x * blockDim.y * blockDim.z);
    const int thread = int(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
    const int i = int(blockIdx.x) * threads + thread;
    if (thread == 0)
        own = start;
    __syncthreads();
    if (leaves(leaving, thread, threads))
        return;
    offer_for_block(op, overall, x[i]);
    offer_for_block(op, &own, x[i]);
    seen[i] = own;
}

template <class Cell>
void check_shape(const std::string &type, Op op, dim3 shape, Leaving leaving, unsigned variant) {
    const int blocks = is_small_run() ? 2 : 40, threads = int(shape.x * shape.y * shape.z);
    std::mt19937 random(variant);
    std::vector<Cell> x(size_t(blocks) * threads);
    for (Cell &cell : x)
        cell = draw<Cell>(random, op, int(random() % 100000), variant % 2);
    const Cell start = start_of<Cell>(op, variant);
    const DeviceArray<Cell> device_x(x), overall(1, start), device_seen(x.size(), start);
    reduce<<<blocks, shape>>>(op, leaving, device_x.get(), start, overall.get(), device_seen.get());
    const std::vector<Cell> seen = device_seen.read();

    Cell expected = start;
    bool blocks_agree = true;
    for (int block = 0; block < blocks; block++) {
        std::vector<int> staying;
        for (int thread = 0; thread < threads; thread++)
            if (!leaves(leaving, thread, threads))
                staying.push_back(block * threads + thread);
        Cell own = start;
        for (int i : staying)
            own = serial(op, own, x[i]);
        for (int i : staying)
            blocks_agree &= identity_of(op, seen[i]) == identity_of(op, own);
        expected = serial(op, expected, own);
    }
    const std::string what = type + " block " + name_of(op) + ", " + std::to_string(threads) +
                             " threads, leaving pattern " + std::to_string(int(leaving));
    expect(identity_of(op, overall.read()[0]) == identity_of(op, expected), what + ", global");
    expect(blocks_agree, what + ", shared");
}

template <class Cell>
void check_type(const std::string &type) {
    const std::vector<dim3> few = {{33}, {7, 5, 3}};
    const std::vector<dim3> many = {{1},       {31},     {32},       {33},    {256},      {1000},
                                    {7, 5, 3}, {16, 16}, {1, 1, 64}, {3, 11}, {8, 8, 16}, {1024}};
    unsigned variant = 0;
    for (Op op : Cells<Cell>::ops())
        for (dim3 shape : is_small_run() ? few : many)
            for (Leaving leaving : {Leaving::none, Leaving::tail, Leaving::first_warp,
                                    Leaving::scattered, Leaving::all_but_one_a_warp})
                check_shape<Cell>(type, op, shape, leaving, variant++);
}

} // namespace

void test_blocks() {
    check_type<double>("double");
    check_type<float>("float");
    check_type<unsigned long>("unsigned long");
    if (has_minloc())
        check_type<located<double>>("located<double>");
}
