/* Chooses how to scan, and has the single-pass scan. A block holds its tile in shared memory while
 * the tile's prefix arrives, and each thread scans a row of consecutive elements. Lines are scanned
 * end to end, as segments. */
#include "kernels/scan/scan.cuh"

#include "kernels/scan/rows.cuh"
#include "kernels/scan/tile_sum.cuh"

namespace cuatom {
namespace {

struct Task {
    Array out;
    int64_t count;
    Divisor line_length;
    int64_t lookahead;
    unsigned wave;
    ScanRules rules;
    LookBack look_back;
};

template <class Slot>
__device__ Marks mark_row(const Task &task, const Slab<Slot> &slab, uint64_t segment_heads) {
    Marks marks{};
    uint64_t place = 0;
    marks.line = int64_t(task.line_length.divide(slab.first + lane() * slab.ROW, place));
    const uint64_t length = task.line_length.value;
    for (uint64_t k = length - 1 - place; k < slab.ROW; k += length)
        marks.line_ends |= uint64_t(1) << k;
    marks.heads = ((marks.line_ends << 1 | (place == 0)) & slab.row_exists()) | segment_heads;
    marks.line_ends &= task.rules.total ? slab.row_exists() : 0;
    return marks;
}

/* For a whole warp: turns a slab's elements into terms. Those of a sum are mostly so already. */
template <class Op, class Reader, class Slot>
__device__ __forceinline__ void make_terms(const Reader &reader, const Slab<Slot> &slab,
                                           SlabBits bits, const ScanRules &rules) {
    constexpr int items = Slab<Slot>::ROW, unrolled = Slab<Slot>::UNROLL;
    Slot *const slot = slab.slot + lane();
    if (!Op::is_sum || bits.is_unfinished) {
#pragma unroll unrolled
        for (int j = 0; j < items; j++) {
            auto x = bit_cast<typename Op::In>(slot[j * WARP]);
            const bool passes = reader.finish(x);
            slot[j * WARP] = bit_cast<Word<typename Op::Term>>(
                Op::term(x, both(bits.chosen >> j & 1, passes), rules));
        }
    } else if (__any_sync(ALL_LANES, bits.chosen != (uint64_t(1) << items) - 1)) {
        each_item<items>([&](int j) {
            if (!(bits.chosen >> j & 1))
                slot[j * WARP] = 0;
        });
    }
    __syncwarp();
}

/* A `plain` scan is a sum of one line, with no selection and no segments. */
template <class Op, bool plain, class Source>
__global__ void __launch_bounds__(with_registers(TILE_WARPS, Source::COMPUTES) * WARP,
                                  TILES_PER_MULTIPROCESSOR)
    scan_tiles(const __grid_constant__ Reading<Source, Task> reading) {
    using Term = typename Op::Term;
    using Slot = Word<typename Op::Out>;
    using S = Slab<Slot>;
    const Task &task = reading.task;
    const ScanRules &rules = task.rules;
    const auto reader = reading.source.line(0);
    const bool keeps_sum = Op::estimates && rules.doubts.sums;
    TileSum &tile_sum = *dynamic_shared<TileSum>(warps() * S::BYTES + CACHE_LINE);
    if (keeps_sum)
        tile_sum.clear();

    const unsigned tile = task.look_back.take_tile();
    const int64_t first = (int64_t(tile) * warps() + warp()) * S::SIZE;
    const S slab{reader.template slab_start<Slot>() + warp() * S::SIZE, first,
                 int(min(max(task.count - first, 0L), int64_t(S::SIZE)))};
    /* If the first wave kept in step, memory would stand idle while all its tiles add. */
    if (const unsigned lag = task.wave / 3; tile >= lag && tile < task.wave && lag > 0)
        task.look_back.await_sum<Op>(tile - lag);
    const Ahead ahead{task.lookahead, task.count};
    const SlabBits bits = reader.begin_slab(slab, ahead);
    const Marks marks = plain ? Marks() : mark_row(task, slab, bits.heads);
    reader.end_slab(slab, ahead);

    if constexpr (!plain)
        make_terms<Op>(reader, slab, bits, rules);
    Slot *const row = slab.row();
    const RowScan<Op, S, plain ? Rows::plain : Rows::of_joined_lines> own(row, marks.heads, rules);
    if (keeps_sum)
        tile_sum.note_heads(marks.heads);

    const Run<Op> up_to = scan_runs(Run<Op>{own.sum, marks.heads != 0});
    const Run<Op> before_warp = task.look_back.before_warp(tile, up_to);
    if constexpr (Op::estimates)
        if (keeps_sum)
            tile_sum.add_row<S::ROW>(own.sum, up_to.value, marks.heads,
                                     [&](int k) { return bit_cast<Term>(row[k]); });
    const Run<Op> before = before_lane(before_warp, up_to);

    const int left = slab.count - lane() * S::ROW;
    const bool ends_line = plain && left > 0 && left <= S::ROW && first + slab.count == task.count;
    const bool failed = !own.finish(before.value, left, marks, rules, ends_line);
    if (failed)
        Op::estimates ? rules.doubts.mark(tile) : rules.fail<Op>();
    if (keeps_sum) {
        const bool is_doubted = __syncthreads_or(failed);
        tile_sum.copy_to(rules.doubts.sums[tile]);
        if (is_doubted)
            return;
    }
    __syncwarp();
    slab.write(task.out);
}

template <class Op, bool plain, class Source>
cuatom_status scan_with(Workspace &workspace, const Source &source, const cuatom_scan_job &job,
                        const ScanRules &rules) {
    const cuatom_operand &x = job.field.x;
    const int64_t count = x.along.count * x.across.count;
    const Tiling tiling = tile_scan(workspace, count, sizeof(typename Op::Out), Source::COMPUTES);
    Task task{};
    task.out = Array::of(job.out, true);
    task.count = count;
    task.line_length = Divisor::of(x.along.count);
    task.lookahead = tiling.lookahead;
    task.wave = tiling.wave;
    task.rules = rules;
    CUATOM_TRY(task.look_back.open<Op>(workspace, tiling.tiles));
    return launch_reader<scan_tiles<Op, plain, Source>, TILES_PER_MULTIPROCESSOR>(
        workspace, {tiling.tiles, tiling.warps * WARP, tiling.shared_bytes}, source, task);
}

template <class Op>
cuatom_status scan_by_tiles(Workspace &workspace, const cuatom_scan_job &job,
                            const ScanRules &rules, bool plain) {
    using In = typename Op::In;
    Inputs inputs = Inputs::of(job);
    inputs.joined = true;
    inputs.lookahead = tile_scan(workspace, 1, sizeof(typename Op::Out), true).lookahead / 4;
    if constexpr (Op::is_sum)
        if (plain)
            return with_this_source<Stored<In, NO_SELECTION>>(
                workspace, inputs, [&](const auto &source) {
                    return scan_with<Op, true>(workspace, source, job, rules);
                });
    return with_source<Stored<In, SEGMENTS>>(workspace, inputs, [&](const auto &source) {
        return scan_with<Op, false>(workspace, source, job, rules);
    });
}

} // namespace

cuatom_status scan(Workspace &workspace, const cuatom_scan_job &job, const Doubts &doubts) {
    const ScanRules rules = ScanRules::of(workspace, job, doubts);
    const ScanWay way = choose_way(SCAN_VARIANTS, workspace, job);
    if (way == ScanWay::bundles)
        return scan_bundles(workspace, job, rules);
    if (way == ScanWay::even_lines)
        return scan_even_lines(workspace, job, rules);
    if (way == ScanWay::across)
        return scan_across(workspace, job, rules);
    return with_scan_operator(job, [&](auto op) {
        return scan_by_tiles<decltype(op)>(workspace, job, rules, way == ScanWay::plain_tiles);
    });
}

} // namespace cuatom
