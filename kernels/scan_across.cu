/* Scans lines side by side, a thread to each. When there are too few to fill
 * the GPU they are cut into parts, whose sums a first pass finds. */
#include <cmath>

#include "scan.cuh"

namespace cuatom {
namespace {

constexpr int THREADS = 256, BLOCKS_PER_MULTIPROCESSOR = 4;

struct Task {
    Lines lines;
    Array segments, out;
    Walk segments_across, out_across;
    ScanRules rules;
    int parts;
    int64_t part_length;
    bool sums_only;
    void *sums;
};

/* Where a line's segments start. */
struct SegmentReader {
    const Array &array;
    char *line;
    int previous = 0;

    __device__ void start_at(int64_t i) {
        int flag[ITEMS];
        load_flags(array, array.walk.spaced(line, max(i - 1, 0L), 0, ALL_ITEMS), flag);
        previous = flag[0];
    }

    __device__ unsigned heads(int64_t first, unsigned exists) {
        int flag[ITEMS];
        load_flags(array, array.walk.spaced(line, first, 1, exists), flag);
        unsigned bits = 0;
#pragma unroll
        for (int k = 0; k < ITEMS; k++) {
            bits |= unsigned(flag[k] != previous) << k;
            previous = flag[k];
        }
        return bits & exists;
    }
};

template <class Op>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    scan_lines(const __grid_constant__ Task task) {
    using In = typename Op::In;
    const Lines &lines = task.lines;
    const int64_t thread = int64_t(blockIdx.x) * THREADS + threadIdx.x;
    if (thread >= lines.count * task.parts)
        return;
    const int64_t part = task.parts > 1 ? unsigned(thread) / unsigned(lines.count) : 0;
    const int64_t line = thread - part * lines.count;
    const int64_t begin = part * task.part_length,
                  end = min(begin + task.part_length, lines.length);

    auto *const sums = static_cast<Run<Op> *>(task.sums);
    const auto start = task.sums_only ? Op::none() : task.rules.first_value<Op>();
    Run<Op> run = Run<Op>::none();
    for (int64_t earlier = 0; !task.sums_only && earlier < part; earlier++)
        run = Run<Op>::join(run, sums[earlier * lines.count + line]);
    run.value = Op::join(start, run.value);

    const FieldSource<In> source = lines.line<In>(line);
    SegmentReader segments{task.segments, task.segments.data + task.segments_across.offset(line)};
    if (task.segments.type && begin < end)
        segments.start_at(begin);
    const int64_t out_stride = task.out.walk.stride;
    char *out = task.out.data + task.out_across.offset(line) + begin * out_stride;
    for (int64_t first = begin; first < end; first += ITEMS) {
        Batch<In> batch;
        source.fetch_spaced(batch, first, 1, end);
        const unsigned exists = batch.wanted;
        const unsigned heads = task.segments.type ? segments.heads(first, exists) : 0;
        const unsigned chosen = batch.select(lines.field);
        run.has_head |= heads != 0;
#pragma unroll
        for (int k = 0; k < ITEMS; k++, out += out_stride) {
            run.value = has(heads, k) ? start : run.value;
            const auto result = advance<Op>(
                run.value, Op::term(batch.item[k], has(chosen, k), task.rules), task.rules);
            if (has(exists, k) && !task.sums_only)
                store(out, result);
        }
    }
    if (task.sums_only)
        sums[thread] = run;
    else if (task.rules.total && end == lines.length)
        task.rules.report_total<Op>(line, run.value);
}

/* A thread folds the sums of all the parts before its own, which limits their number. */
int64_t part_length(const Workspace &workspace, const Lines &lines) {
    const int64_t resident =
        int64_t(workspace.multiprocessors) * BLOCKS_PER_MULTIPROCESSOR * THREADS;
    const int64_t parts = std::min(resident / lines.count, int64_t(std::sqrt(lines.length)) / 2);
    return std::max<int64_t>(1, parts < 4 ? lines.length : divide_up(lines.length, parts));
}

} // namespace

cuatom_status scan_across(Workspace &workspace, const cuatom_scan_job &job) {
    Task task{Lines::of(job.field),
              Array::of(job.segments),
              Array::of(job.out),
              Walk::of(job.segments.across),
              Walk::of(job.out.across),
              ScanRules::of(job),
              1,
              0,
              false,
              nullptr};
    task.part_length = part_length(workspace, task.lines);
    task.parts = int(std::max<int64_t>(1, divide_up(task.lines.length, task.part_length)));
    const int64_t threads = task.lines.count * task.parts;
    const Grid grid{divide_up(threads, THREADS), THREADS};
    return with_scan_operator(job, [&](auto op) {
        using Op = decltype(op);
        if (task.parts > 1) {
            Run<Op> *sums = nullptr;
            CUATOM_TRY(scratch(workspace, threads, sums));
            task.sums = sums;
            task.sums_only = true;
            CUATOM_TRY(launch(workspace, scan_lines<Op>, grid, task));
            task.sums_only = false;
        }
        return launch(workspace, scan_lines<Op>, grid, task);
    });
}

} // namespace cuatom
