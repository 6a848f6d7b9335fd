/* Scans of real sums: estimates first, then wide accumulators for what they left in doubt. That is
 * the marked tiles, or all of a scan that went another way. */
#include "kernels/exact/wide.cuh"
#include "kernels/scan/scan.cuh"

namespace cuatom {
namespace {

/* Warps draw tickets for three stages: to sum the parts, to turn the sums into what precedes each
 * part, and to scan. A ticket waits only for earlier ones, which running warps hold. */
struct Stages {
    unsigned summing, carrying, scanning; /* where each one's tickets end */
    unsigned *finished_blocks, *drawn, *done;

    __device__ unsigned draw() const {
        unsigned ticket = 0;
        if (lane() == 0) {
            ticket = atomicAdd(drawn, 1);
            const unsigned earlier = ticket < summing ? 0 : ticket < carrying ? summing : carrying;
            while (*static_cast<volatile unsigned *>(done) < earlier)
                __nanosleep(500);
            __threadfence();
        }
        __syncwarp();
        return from_lane(ticket, 0);
    }

    __device__ void finish(unsigned ticket) const {
        __syncwarp();
        if (lane() == 0 && ticket < carrying)
            increment_in_order(done, ~0U);
    }
};

constexpr int WORD_GROUPS = int(divide_up(CUATOM_WIDE_WORDS, WARP));

struct Task {
    /* With tiles, they are the parts of all the lines joined, and a warp's lanes share one. */
    LineParts work;
    bool by_tiles;
    int64_t line_length;
    WideSum *sums; /* for each part */
    Stages stages;
    LinesOut out;
    ScanRules rules;
    const cuatom_wide *wide_start;
};

/* A lane takes one word of one line through all its parts. */
__device__ void carry_through_parts(const Task &task, unsigned ticket) {
    constexpr int in_flight = 16;
    const int w = int(ticket % WORD_GROUPS) * WARP + lane();
    const int64_t lines = task.work.lines, parts = task.work.parts;
    WideSum *const sums = task.sums + ticket / WORD_GROUPS;
    int64_t before = 0;
    for (int64_t first = 0; first < parts && w < CUATOM_WIDE_WORDS; first += in_flight) {
        int64_t own[in_flight];
        unsigned has_head[in_flight];
        each_item<in_flight>([&](int k) {
            const WideSum &sum = sums[min(first + k, parts - 1) * lines];
            own[k] = sum.wide.word[w];
            has_head[k] = sum.has_head;
        });
        each_item<in_flight>([&](int k) {
            if (first + k < parts)
                sums[(first + k) * lines].wide.word[w] = before;
            before = has_head[k] ? own[k] : before + own[k];
        });
    }
}

/* One lane's way through some elements of the joined lines. */
class Walker {
  public:
    bool has_head = false;

    /* Without `scans` it only sums, from the last head on. Otherwise `wide` has to hold that sum
     * for what precedes the elements. */
    __device__ Walker(const Task &task, bool scans, cuatom_wide &wide, const cuatom_wide &start)
        : task(task), scans(scans), wide(wide), start(start) {
        if (scans) {
            cuatom_wide_join(&wide, &start);
            cuatom_wide_settle(&wide);
        } else {
            cuatom_wide_clear(&wide);
        }
    }

    template <class Source>
    __device__ __forceinline__ void walk(const Source &source, int64_t from, int64_t to) {
        while (from < to) {
            const int64_t line = from / task.line_length, begin = from - line * task.line_length;
            const int64_t end = min(task.line_length, begin + to - from);
            auto way = source.line(line).in_order(begin, end);
            for (int64_t first = begin; first < end; first += ITEMS)
                way.read(first, [&](auto &batch) { take(batch, line); });
            const ScanRules &rules = task.rules;
            if (scans && rules.total && end == task.line_length)
                cuatom_store_rounded(rules.total, rules.total_type, line,
                                     rounded(rules.total_type));
            from += end - begin;
        }
    }

  private:
    const Task &task;
    bool scans;
    cuatom_wide &wide;
    const cuatom_wide &start;
    int top = CUATOM_DIGITS - 1;

    __device__ double rounded(int type) { return cuatom_round_settled(&wide, &top, type); }

    __device__ void restart() {
        has_head = true;
        top = CUATOM_DIGITS - 1;
        if (scans)
            copy_alone(wide, start);
        else
            cuatom_wide_clear(&wide);
    }

    template <class Batch>
    __device__ void take(Batch &batch, int64_t line) {
        const Array &out = task.out.array;
        const unsigned heads = batch.heads | (batch.first == 0);
        one_by_one(batch.item, [&](int k, double x) {
            if (has(heads, k))
                restart();
            const double term = has(batch.chosen, k) ? x : 0;
            if (!scans) {
                cuatom_wide_add(&wide, term);
                return x;
            }
            const double before = task.rules.exclusive ? rounded(out.type) : 0;
            if (term != 0)
                cuatom_add_settled(&wide, &top, term);
            return task.rules.exclusive ? before : rounded(out.type);
        });
        if (scans)
            for_chosen<char>(
                out.walk.spaced(task.out.line(line), batch.first, 1, batch.exists), batch.exists,
                [&](int k, char *to) { cuatom_store_rounded(to, out.type, 0, batch.item[k]); });
    }
};

/* For a whole warp. */
__device__ void load_start(const Task &task, cuatom_wide &start) {
    copy_together(start, task.wide_start);
    if (lane() == 0 && task.rules.has_start) {
        cuatom_wide_add(&start, task.rules.start_number().real);
        cuatom_wide_settle(&start);
    }
    __syncwarp();
}

/* A warp's `unit` is a tile, or a part for each lane. */
template <class Source>
__device__ __forceinline__ void work_on(const Source &source, const Task &task, int64_t unit,
                                        bool scans) {
    const LineParts &work = task.work;
    const int64_t part = task.by_tiles ? unit : unit * WARP + lane();
    const bool exists = part < work.threads();
    const LineParts::Piece piece = work.piece(part);
    const int64_t share = task.by_tiles ? work.part_length / WARP : work.part_length;
    const int64_t from =
        piece.line * work.length + piece.begin + (task.by_tiles ? lane() * share : 0);
    const int64_t to = exists ? min(from + share, piece.line * work.length + piece.end) : 0;
    cuatom_wide &wide = lane_sums()[lane()].wide, &spare = lane_sums()[WARP].wide;
    const cuatom_wide *const carried =
        exists && scans && work.parts > 1 ? &task.sums[part].wide : nullptr;

    if (carried && !task.by_tiles)
        copy_alone(wide, *carried);
    else
        cuatom_wide_clear(&wide);
#pragma unroll 1
    for (int last = scans && !task.by_tiles; last <= int(scans); last++) {
        if (last)
            load_start(task, spare);
        Walker walker(task, last, wide, spare);
        walker.walk(source, from, to);
        if (last)
            break;
        cuatom_wide_settle(&wide);
        const unsigned heads = __ballot_sync(ALL_LANES, walker.has_head);
        if (task.by_tiles) {
            copy_together(spare, carried);
            scan_lane_sums(heads, spare);
        }
        if (!scans && exists && (!task.by_tiles || lane() == 0)) {
            copy_alone(task.sums[part].wide, task.by_tiles ? spare : wide);
            task.sums[part].has_head = task.by_tiles ? heads != 0 : walker.has_head;
        }
    }
}

template <class Source>
__global__ void __launch_bounds__(WARP)
    scan_widely(const __grid_constant__ Reading<Source, Task> reading) {
    const Task &task = reading.task;
    const Stages &stages = task.stages;
    const Doubts &doubts = task.rules.doubts;
    if (!doubts.are_raised())
        return;
    for (unsigned ticket = stages.draw(); ticket < stages.scanning; ticket = stages.draw()) {
        const bool scans = ticket >= stages.carrying;
        const unsigned unit = scans ? ticket - stages.carrying : ticket;
        if (!scans && ticket >= stages.summing)
            carry_through_parts(task, ticket - stages.summing);
        else if (!scans || !task.by_tiles || doubts.is_marked(unit))
            work_on(reading.source, task, unit, scans);
        stages.finish(ticket);
        if (scans && task.by_tiles && lane() == 0)
            doubts.unmark(unit);
    }
    if (arrives_last(stages.finished_blocks, gridDim.x) && lane() == 0)
        *doubts.raised = *stages.drawn = *stages.done = 0;
}

LineParts tiles_as_parts(const Gpu &gpu, const cuatom_scan_job &job) {
    const int64_t count = job.field.x.along.count * job.field.x.across.count;
    const int slot_bytes = cuatom_type_size(job.out.type);
    const Tiling tiling = tile_scan(gpu, count, slot_bytes, !Inputs::of(job).are_stored());
    return {count, 1, tiling.tiles, int64_t(tiling.warps) * WARP * slab_row(slot_bytes)};
}

} // namespace

cuatom_status scan_reals(Workspace &workspace, const cuatom_scan_job &job) {
    Task task{};
    Doubts doubts;
    task.by_tiles = !scans_bundles(workspace, job) && !scans_across(workspace, job);
    task.work =
        task.by_tiles ? tiles_as_parts(workspace, job) : wide_parts(workspace, job.field.x, 1);
    const LineParts &work = task.work;
    const bool has_parts = work.parts > 1, keeps_sums = task.by_tiles && job.in_place;
    WideSource any;
    CUATOM_TRY(any.prepare(workspace, Inputs::of(job)));
    CUATOM_TRY(open_doubts(workspace, task.by_tiles ? work.parts : 0, doubts));
    if (has_parts)
        CUATOM_TRY(scratch(workspace, work.threads(), task.sums));
    if (keeps_sums)
        doubts.sums = has_parts ? task.sums : &workspace.control->gathered;

    const auto units = unsigned(task.by_tiles ? work.parts : divide_up(work.threads(), WARP));
    const unsigned summing = has_parts && !keeps_sums ? units : 0;
    const unsigned carrying = summing + (has_parts ? unsigned(work.lines) * WORD_GROUPS : 0);
    unsigned *const counter = workspace.control->counter;
    task.stages = {summing, carrying, carrying + units, counter, counter + 1, counter + 2};
    task.line_length = job.field.x.along.count;
    task.out = LinesOut::of(job.out);
    task.rules = ScanRules::of(workspace, job, doubts);
    task.wide_start = job.wide_start;
    return close_doubts(workspace, any.use([&](const auto &source) {
        CUATOM_TRY(scan(workspace, job, doubts));
        return launch_wide<scan_widely<std::decay_t<decltype(source)>>>(workspace, units, source,
                                                                        task);
    }));
}

} // namespace cuatom
