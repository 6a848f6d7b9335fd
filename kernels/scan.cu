/* The single-pass scan. A block holds its tile in shared memory while the
 * tile's prefix arrives, and each thread scans a row of consecutive elements.
 * Lines are scanned end to end, as segments. */
#include <cuda_pipeline_primitives.h>

#include "cuatom_device.cuh"
#include "scan.cuh"

namespace cuatom {
namespace {

constexpr int MOST_WARPS = 16;

/* A warp's part of a tile. Rows are odd, so that lanes use different banks, and
 * as long as lets two tiles share a multiprocessor that has 228 KB. */
template <class Slot>
struct Slab {
    static constexpr int ROW = sizeof(Slot) == 8 ? 27 : 55;
    static constexpr int UNROLL = sizeof(Slot) == 8 ? 9 : 11;
    static constexpr int SIZE = WARP * ROW;
    static constexpr int BYTES = SIZE * sizeof(Slot);

    Slot *slot;
    int64_t first;
    int count; /* of the elements that exist */

    __device__ Slot *row() const { return slot + lane() * ROW; }

    __device__ unsigned exists(int from) const { return present(count - from - lane(), WARP); }

    /* Calls visit(address in the array, slot) for each of this lane's share of the elements. */
    template <class Stored, class Visit>
    __device__ void pair_with(const Array &array, Visit visit) const {
#pragma unroll 1
        for (int from = 0; from < count; from += STRIP) {
            const unsigned wanted = exists(from);
            for_chosen<Stored>(
                array.strip(first + from, wanted), wanted,
                [&](int k, Stored *element) { visit(element, slot + from + k * WARP + lane()); });
        }
    }

    /* The same for 16 bytes at a time, where the array allows it. */
    template <class Visit>
    __device__ bool pair_vectors_with(const Array &array, Visit visit) const {
        if (count < SIZE || !array.takes_vectors() || cuatom_type_size(array.type) != sizeof(Slot))
            return false;
        auto *const vector = reinterpret_cast<uint4 *>(array.data + first * sizeof(Slot));
#pragma unroll
        for (int from = 0; from < BYTES / 16; from += WARP)
            if (from + lane() < BYTES / 16)
                visit(vector + from + lane(), reinterpret_cast<uint4 *>(slot) + from + lane());
        return true;
    }

    template <class In>
    __device__ void start_loading(const Array &x) const {
        if (!pair_vectors_with(
                x, [](uint4 *from, uint4 *to) { __pipeline_memcpy_async(to, from, sizeof *to); }))
            pair_with<In>(
                x, [](In *from, Slot *to) { __pipeline_memcpy_async(to, from, sizeof(In)); });
        __pipeline_commit();
        for (int i = count + lane(); i < SIZE; i += WARP)
            slot[i] = 0;
    }

    __device__ void write(const Array &out) const {
        if (!pair_vectors_with(out, [](uint4 *to, const uint4 *from) { __stcs(to, *from); }))
            pair_with<Slot>(out, [](Slot *to, const Slot *from) { *to = *from; });
    }

    /* Tests each flag as test(flag, the flag before), and gives the bits of this lane's row. */
    template <class Test>
    __device__ uint64_t row_bits(const Array &flags, int before, Test test) const {
        unsigned word[2] = {0, 0}; /* lane j keeps the slab's words j and j + 32 */
#pragma unroll 1
        for (int from = 0; from < count; from += STRIP) {
            int flag[ITEMS];
            load_flags(flags, flags.strip(first + from, exists(from)), flag);
#pragma unroll
            for (int k = 0; k < ITEMS; k++) {
                const int rotated = from_lane(flag[k], lane() - 1);
                const unsigned bits =
                    __ballot_sync(ALL_LANES, test(flag[k], lane() == 0 ? before : rotated));
                before = rotated;
                word[0] = from / WARP + k == lane() ? bits : word[0];
                if (ROW > WARP)
                    word[1] = from / WARP + k == lane() + WARP ? bits : word[1];
            }
        }
        const auto word_at = [&](int j) {
            const unsigned low = from_lane(word[0], j), high = from_lane(word[1], j);
            return j < WARP ? low : high;
        };
        const int j = lane() * ROW / WARP, shift = lane() * ROW % WARP;
        const unsigned a = word_at(j), b = word_at(j + 1), c = word_at(j + 2);
        return (uint64_t(__funnelshift_r(b, c, shift)) << 32 | __funnelshift_r(a, b, shift)) &
               row_exists();
    }

    __device__ uint64_t row_exists() const {
        return (uint64_t(1) << min(max(count - lane() * ROW, 0), ROW)) - 1;
    }
};

struct Task {
    Field field;
    Array segments, out;
    int64_t count;
    Divisor line_length;
    int64_t lookahead; /* in elements */
    ScanRules rules;
    Ledger ledger;
};

/* For the elements of a thread's row, a bit each. */
struct Marks {
    uint64_t chosen, heads, line_ends;
    int64_t line;
};

template <class Slot>
__device__ Marks mark_row(const Task &task, const Slab<Slot> &slab) {
    Marks marks{slab.row_exists(), 0, 0, 0};
    uint64_t place = 0;
    marks.line = int64_t(task.line_length.divide(slab.first + lane() * slab.ROW, place));
    const uint64_t length = task.line_length.value;
    for (uint64_t k = length - 1 - place; k < slab.ROW; k += length)
        marks.line_ends |= uint64_t(1) << k;
    marks.heads = (marks.line_ends << 1 | (place == 0)) & marks.chosen;
    marks.line_ends &= task.rules.total ? marks.chosen : 0;
    if (task.field.mask.type)
        marks.chosen = slab.row_bits(task.field.mask, 0, [&](int flag, int) {
            return (flag != 0) != task.field.filter.invert_mask;
        });
    if (task.segments.type && slab.count > 0) {
        const char *at = task.segments.data + task.segments.walk.offset(max(slab.first - 1, 0L));
        const int before = task.segments.type == CUATOM_I8 ? *reinterpret_cast<const int8_t *>(at)
                                                           : *reinterpret_cast<const int *>(at);
        marks.heads |= slab.row_bits(task.segments, before, [](int a, int b) { return a != b; });
    }
    return marks;
}

/* Keeps memory busy while blocks wait for each other. */
__device__ void prefetch_slab(const Array &array, int64_t first, int size, int64_t count) {
    const int bytes = cuatom_type_size(array.type);
    if (array.is_dense() && first + size <= count)
        prefetch(array.data + first * bytes, size * bytes, lane(), WARP);
}

/* A `plain` scan is a sum of one line, with no selection and no segments. */
template <class Op, bool plain>
__global__ void __launch_bounds__(MOST_WARPS *WARP, 2)
    scan_tiles(const __grid_constant__ Task task) {
    using In = typename Op::In;
    using Term = typename Op::Term;
    using Value = typename Op::Value;
    using Slot = Word<typename Op::Out>;
    using S = Slab<Slot>;
    const ScanRules &rules = task.rules;
    const cuatom_filter &filter = task.field.filter;

    const unsigned tile = task.ledger.take_tile();
    const int64_t first = (int64_t(tile) * warps() + warp()) * S::SIZE;
    const S slab{dynamic_shared<Slot>() + warp() * S::SIZE, first,
                 int(min(max(task.count - first, 0L), int64_t(S::SIZE)))};
    slab.template start_loading<In>(task.field.x);
    if (task.lookahead && !plain) {
        prefetch_slab(task.field.mask, first + task.lookahead, S::SIZE, task.count);
        prefetch_slab(task.segments, first + task.lookahead, S::SIZE, task.count);
    }
    const Marks marks = plain ? Marks() : mark_row(task, slab);
    const Value start = rules.first_value<Op>();
    __pipeline_wait_prior(0);
    __syncwarp();
    if (task.lookahead)
        prefetch_slab(task.field.x, first + task.lookahead, S::SIZE, task.count);

    Slot *const row = slab.row();
    Run<Op> own{Op::none(), marks.heads != 0};
#pragma unroll S::UNROLL
    for (int k = 0; k < S::ROW; k++) {
        Term term = bit_cast<Term>(row[k]);
        if constexpr (!plain) {
            const In x = filter.absolute ? magnitude(bit_cast<In>(term)) : bit_cast<In>(term);
            term = Op::term(x, (marks.chosen >> k & 1) && (!filter.bounded || within(filter, x)),
                            rules);
            row[k] = bit_cast<Word<Term>>(term);
        }
        own.value = Op::join(marks.heads >> k & 1 ? Op::none() : own.value, Value(term));
    }

    const Run<Op> up_to = scan_lanes(own, Run<Op>::join), earlier = from_lane(up_to, lane() - 1);
    Run<Op> before = task.ledger.before_warp(tile, up_to);
    if (lane() > 0)
        before = Run<Op>::join(before, earlier);

    Value running = Op::join(start, before.value);
    int64_t line = marks.line;
#pragma unroll S::UNROLL
    for (int k = 0; k < S::ROW; k++) {
        running = marks.heads >> k & 1 ? start : running;
        row[k] = bit_cast<Slot>(advance<Op>(running, bit_cast<Term>(row[k]), rules));
        if (marks.line_ends >> k & 1)
            rules.report_total<Op>(line++, running);
    }
    const int64_t left = task.count - first - lane() * S::ROW;
    if (plain && rules.total && left > 0 && left <= S::ROW)
        rules.report_total<Op>(0, running);
    __syncwarp();
    slab.write(task.out);
    if (task.ledger.is_small())
        task.ledger.close();
}

/* Large tiles wait least; small inputs take smaller ones, to use more of the GPU. */
int warps_per_tile(const Workspace &workspace, int64_t slabs, int slab_bytes) {
    constexpr int reserved = 1024 + Workspace::STATIC_SHARED;
    const int shared =
        std::min(workspace.shared_per_block, workspace.shared_per_multiprocessor / 2 - reserved);
    const int64_t spread = std::max<int64_t>(4, divide_up(slabs, 2 * workspace.multiprocessors));
    return int(std::min<int64_t>({tune("SCAN_WARPS", MOST_WARPS), shared / slab_bytes, spread}));
}

template <class Op>
cuatom_status scan_with(Workspace &workspace, const cuatom_scan_job &job) {
    using S = Slab<Word<typename Op::Out>>;
    const cuatom_field &field = job.field;
    Task task{{Array::joined(field.x), Array::joined(field.mask), field.filter},
              Array::joined(job.segments),
              Array::joined(job.out),
              field.x.along.count * field.x.across.count,
              Divisor::of(field.x.along.count),
              0,
              ScanRules::of(job),
              {}};
    const int64_t slabs = divide_up(task.count, S::SIZE);
    const int warps = warps_per_tile(workspace, slabs, S::BYTES);
    task.lookahead = int64_t(tune("SCAN_AHEAD", 0)) * 1024 / S::BYTES * S::SIZE;
    CUATOM_TRY(task.ledger.open(workspace, divide_up(slabs, warps)));
    auto kernel = scan_tiles<Op, false>;
    if constexpr (Op::is_sum)
        if (field.x.across.count == 1 && !field.mask.type && !job.segments.type &&
            !field.filter.absolute && !field.filter.bounded)
            kernel = scan_tiles<Op, true>;
    return launch(workspace, kernel, {task.ledger.tiles, warps * WARP, warps * S::BYTES}, task);
}

} // namespace

cuatom_status scan(cuatom_workspace *workspace, const cuatom_scan_job *job) {
    const cuatom_operand &x = job->field.x;
    if (x.across.count == 0 || (x.along.count == 0 && !job->total))
        return CUATOM_SUCCESS;
    if (x.along.count == 0 || (lines_interleave(x) && x.across.count >= WARP / 2))
        return scan_across(gpu(workspace), *job);
    return with_scan_operator(
        *job, [&](auto op) { return scan_with<decltype(op)>(gpu(workspace), *job); });
}

} // namespace cuatom
