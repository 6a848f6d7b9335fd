/* The planners, with the figures of four GPUs, and of one held to 48 KB a block. Every plan must
 * cover its work once, and fit the GPU and the control block. No GPU is needed. */
#include <cstdio>
#include <cstring>
#include <vector>

#include "kernels/plan/histogram.hpp"
#include "kernels/plan/pack.hpp"
#include "kernels/plan/particles.hpp"
#include "kernels/plan/passes.hpp"
#include "kernels/plan/reduce.hpp"
#include "kernels/plan/scatter.hpp"
#include "kernels/plan/wide.hpp"

using namespace cuatom;

namespace {

constexpr int KB = 1024, MB = KB * KB;

struct Model {
    const char *name;
    Gpu gpu;
};

constexpr Model models[] = {
    {"48 KB", {132, 48 * KB - STATIC_SHARED, 228 * KB, 50 * MB, tuning_for(90)}},
    {"T4", {40, 64 * KB - STATIC_SHARED, 64 * KB, 4 * MB, tuning_for(75)}},
    {"A100", {108, 163 * KB - STATIC_SHARED, 164 * KB, 40 * MB, tuning_for(80)}},
    {"H100", {132, 227 * KB - STATIC_SHARED, 228 * KB, 50 * MB, tuning_for(90)}},
    {"B200", {148, 227 * KB - STATIC_SHARED, 228 * KB, 126 * MB, tuning_for(100)}},
};

const int64_t sizes[] = {1,     3,      255,       2049,       4097,
                         70001, MB + 1, 125000000, 1000000007, (1LL << 33) + 5};

const char *model_name;
int checks, failures;

void expect(bool holds, const char *what, int64_t a, int64_t b) {
    checks++;
    if (!holds && ++failures <= 40)
        printf("%s, sizes %ld and %ld: not %s\n", model_name, a, b, what);
}
#define EXPECT(condition) expect(condition, #condition, a, b)

/* Dense doubles, with lines of `length` that lie side by side if `interleaved`. */
cuatom_field field_of(int64_t length, int64_t lines, bool interleaved) {
    cuatom_field field{};
    field.x.type = CUATOM_F64;
    field.x.along = {1, length, {length}, {interleaved ? 8 * lines : 8}};
    field.x.across = {1, lines, {lines}, {interleaved ? 8 : 8 * length}};
    return field;
}

bool covers_once(const Split &split, int64_t length, unsigned tile) {
    std::vector<char> taken(divide_up(length, tile));
    for (unsigned part = 0; part < split.parts; part++) {
        const auto [begin, end, step] = split.stretch(part, length, tile);
        for (int64_t first = begin; first < end; first += step)
            if (first % tile != 0 || (end % tile != 0 && end != length) || taken[first / tile]++)
                return false;
    }
    return std::count(taken.begin(), taken.end(), 0) == 0;
}

/* For lines of a elements, b of them. */
void check_reductions(const Gpu &gpu, int64_t a, int64_t b) {
    constexpr unsigned tile = BLOCK_THREADS * ITEMS;
    const Split split = split_lines(gpu, a, b, ITEMS, gpu.resident_blocks());
    EXPECT(covers_once(split, a, tile));
    EXPECT(split.parts == 1 || split.parts * b <= CONTROL_SLOTS);
    for (const int room : {CONTROL_SLOTS, SMALL_PARTIALS}) {
        const Split waves = split_in_waves(gpu, a, room);
        EXPECT(b > 1 || (covers_once(waves, a, tile) && waves.parts <= unsigned(room)));
    }

    const Teams across = teams_for_interleaved(gpu, field_of(a, b, true));
    EXPECT(across.parts == across.row_step * across.step && across.parts <= a);
    EXPECT(across.parts == 1 || across.parts * b <= gpu.tuning.waves * gpu.resident_threads());
    EXPECT(across.joining_blocks_per_line() == 1 ||
           across.joining_blocks_per_line() * b <= CONTROL_SLOTS);
    cuatom_reduce_job job{};
    job.field = field_of(a, b, false);
    const TinyLines tiny(gpu, job);
    EXPECT(tiny.bytes_per_warp() * (BLOCK_THREADS / WARP) <= gpu.shared_per_block);
    EXPECT(tiny.bytes_per_warp() % 8 == 0);
    const Teams along = teams_for_short_lines(gpu, job);
    EXPECT(WARP % along.lanes == 0 && along.rows * along.row_length == a);
}

/* For three boxes, each with b lines of a elements. */
void check_passes(const Gpu &gpu, int64_t a, int64_t b, bool interleaved) {
    const cuatom_field field = field_of(a, b, interleaved);
    const cuatom_pattern pattern{{}, {&field}};
    const cuatom_box boxes[] = {{&pattern, 0, 0, 0}, {&pattern, 0, a, 1}, {&pattern, 0, 2 * a, 2}};
    const cuatom_pass pass{1, {}, 3, boxes};
    cuatom_many_job job{1, 1, &pass, {}};
    job.outlet.lines = b;
    const Crews crews(gpu, pass, b, tiles_for_each_block(gpu, job));
    EXPECT(WARP % crews.lanes == 0 && crews.runs == 3 * divide_up(a, int64_t(crews.lanes) * ITEMS));
    EXPECT(crews.runs > 4LL * MB || covers_once(crews.split, crews.runs, crews.tile()));
    EXPECT(crews.split.parts == 1 || crews.split.parts * b <= gpu.resident_threads());
    EXPECT(3 * a / wide_parts(gpu, job) <= CUATOM_ADDS_BETWEEN_SETTLING / 2);
}

void check_scans(const Gpu &gpu, int64_t a, int64_t b) {
    const cuatom_operand x = field_of(a, b, true).x;
    for (const LineParts parts : {wide_parts(gpu, x, 1), wide_parts(gpu, x, WARP)}) {
        EXPECT(parts.piece(0).begin == 0 && parts.piece(parts.threads() - 1).end == a);
        EXPECT(parts.piece(parts.threads() - 1).begin < a);
    }
    const LineParts wide = wide_parts(gpu, x, 1);
    EXPECT(wide.part_length <= CUATOM_ADDS_BETWEEN_SETTLING);
    EXPECT(wide.parts == 1 || wide.threads() * sizeof(WideSum) <= 32LL * MB);
    for (const auto &[slot, computing] : {std::pair{4, false}, {8, false}, {4, true}, {8, true}}) {
        const Tiling tiling = tile_scan(gpu, a * b, slot, computing);
        const int64_t per_tile = int64_t(tiling.warps) * WARP * slab_row(slot);
        EXPECT(tiling.warps >= 1 && tiling.warps <= TILE_WARPS);
        EXPECT(tiling.tiles == divide_up(a * b, per_tile));
        EXPECT(tiling.shared_bytes <= gpu.shared_for_each_of(TILES_PER_MULTIPROCESSOR));
        EXPECT(look_back_entries(
                   tile_scan(gpu, std::min(a * b, LONGEST_SCAN_WITHOUT_SCRATCH), slot, false).tiles,
                   16) <= CONTROL_LOOK_BACK);
    }
    const PackTiling pack = tile_pack(gpu, a * b);
    EXPECT(pack.tiles == divide_up(a * b, int64_t(pack.warps) * pack.slab));
}

void check_bundles(const Gpu &gpu, int64_t a, int64_t b) {
    for (const int slot : {4, 8})
        for (const bool computing : {false, true})
            for (const bool are_cuts : {false, true}) {
                const Bundles plan(gpu, field_of(a, b, true).x, a, slot, computing, are_cuts);
                EXPECT(plan.pieces == divide_up(a, int64_t(plan.rows) * bundle_row(slot)));
                EXPECT(plan.bundles == divide_up(b, plan.width));
                EXPECT(plan.width * plan.rows <= plan.threads);
                EXPECT(plan.threads <= with_registers(TILE_WARPS, computing) * WARP);
                EXPECT(plan.chain_rows() % WARP == 0 ||
                       (WARP % plan.chain_rows() == 0 && plan.steps() == 1));
                EXPECT(plan.shared_bytes() <= gpu.shared_for_each_of(TILES_PER_MULTIPROCESSOR));
            }
}

/* For a samples and b cells. */
void check_tables(const Gpu &gpu, int64_t a, int64_t b) {
    AxisPlan axis{};
    axis.job.bins.lookup = CUATOM_LOOKUP_GIVEN;
    axis.job.bins.bins = b;
    const int room = lay_out_guides(gpu, &axis, 1, gpu.shared_per_block);
    EXPECT(room >= gpu.shared_per_block / 2 && room % 8 == 0);
    for (const CellKind kind :
         {CellKind{4, 8, true}, CellKind{8, 8, false}, CellKind{16, 16, false}}) {
        int64_t covered = 0;
        for_launches(gpu, {kind, b, a, 0, ITEMS, room}, [&](const TablePlan &plan) {
            EXPECT(plan.first == covered && plan.cells <= INT32_MAX);
            EXPECT(plan.bytes <= room && plan.fields.cells <= plan.window);
            EXPECT(plan.window == divide_up(plan.cells, plan.windows));
            EXPECT(plan.windows == 1 || plan.copies == 0);
            const CountFields &fields = plan.fields;
            const uint64_t last = fields.cells - 1;
            EXPECT(fields.cells == 0 || last * fields.inverse >> 32 == fields.words - 1);
            EXPECT(divide_up(a, plan.blocks) <= INT32_MAX);
            covered += plan.first_window + plan.rows == plan.windows ? plan.cells : 0;
            return CUATOM_SUCCESS;
        });
        EXPECT(covered == b);
    }
    if (a > INT32_MAX || b > INT32_MAX)
        return;
    const ParticlePlan sort = plan_particles(gpu, a, b);
    EXPECT(sort.warps >= 1 &&
           sort.shared_bytes() <= gpu.shared_for_each_of(TILES_PER_MULTIPROCESSOR));
    EXPECT(int64_t(sort.chunks) * sort.tiles_per_chunk * sort.warps * WARP * ParticlePlan::KEYS >=
           a);
    for (Digit digit = sort.first_digit;; digit = digit.next(unsigned(b))) {
        EXPECT(digit.values <= MOST_DIGITS && digit.of(unsigned(b)) < digit.values);
        if (digit.later_passes == 0)
            break;
        EXPECT((digit.mask + 1) << digit.shift == 1U << digit.next(unsigned(b)).shift);
    }
    EXPECT(int64_t(sort.chunks) * MOST_DIGITS <= LONGEST_SCAN_WITHOUT_SCRATCH);
}

/* The same call takes different variants on different GPUs. */
void check_choices(const Gpu &gpu) {
    const auto expect_scan = [&](int64_t a, int64_t b, bool interleaved, const char *name) {
        cuatom_scan_job job;
        memset(&job, 0, sizeof job);
        job.op = CUATOM_OP_SUM;
        job.field = field_of(a, b, interleaved);
        job.out = job.field.x;
        EXPECT(strcmp(choose(SCAN_VARIANTS, gpu, job).name, name) == 0);
    };
    expect_scan(MB, 1, false, "scan.plain_tiles");
    expect_scan(MB, 3, true, "scan.bundles");
    expect_scan(100, 120000, true, gpu.multiprocessors <= 108 ? "scan.even_lines" : "scan.across");

    const int64_t a = 1LL << 28, b = 4LL * MB;
    const TableWork work{{8, 8, false}, b, a, 0, ITEMS, gpu.shared_per_block};
    const bool outgrows_cache = gpu.cache_bytes < 64 * MB, is_hopeless = gpu.cache_bytes < 8 * MB;
    EXPECT((plan_windows(gpu, work, 0, b).windows > 1) == (outgrows_cache && !is_hopeless));
}

} // namespace

int main() {
    for (const auto &[name, gpu] : models) {
        model_name = name;
        check_choices(gpu);
        for (const int64_t a : sizes)
            for (const int64_t b : sizes) {
                check_tables(gpu, a, b);
                if (a > (1LL << 36) / b)
                    continue;
                check_reductions(gpu, a, b);
                check_passes(gpu, a, b, false);
                check_passes(gpu, a, b, true);
                check_scans(gpu, a, b);
                check_bundles(gpu, a, b);
            }
    }
    printf("%d checks, %d failed\n", checks, failures);
    return failures != 0;
}
