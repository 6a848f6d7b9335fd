/* Scans lines side by side, a thread to each. */
#include "kernels/scan/scan.cuh"
#include "kernels/source/even.cuh"

namespace cuatom {
namespace {

struct Task {
    int64_t length, lines;
    LinesOut out;
    ScanRules rules;
    ScanPass pass;

    __device__ bool stores() const { return pass != ScanPass::rehearse; }
    __device__ bool fills_block() const { return (blockIdx.x + 1LL) * BLOCK_THREADS <= lines; }
};

template <class Op>
__device__ void finish_line(const Task &task, int64_t line, const typename Op::Row &running,
                            bool failed) {
    if (task.rules.total)
        failed |= !Op::store_total(line, running, task.rules);
    if (failed)
        task.rules.fail<Op>();
}

template <class Op, class Source>
__global__ void __launch_bounds__(BLOCK_THREADS, BLOCKS_PER_MULTIPROCESSOR)
    scan_lines(const __grid_constant__ Reading<Source, Task> reading) {
    const Task &task = reading.task;
    const int64_t line = int64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x;
    if (line >= task.lines || task.rules.calls_off(task.pass))
        return;
    auto running = Op::row(Op::start(task.rules));
    auto way = reading.source.line(line).in_order(0, task.length);
    const int64_t out_stride = task.out.array.walk.stride;
    char *out = task.out.line(line);
    bool failed = false;
    for (int64_t first = 0; first < task.length; first += ITEMS) {
        if (task.fills_block())
            keep_in_step();
        way.read(first, [&](const auto &batch) {
            each_item([&](int k) {
                const auto term = Op::term(batch.item[k], has(batch.chosen, k), task.rules);
                if (has(batch.heads, k))
                    running = Op::row(Op::start(task.rules));
                const auto result =
                    advance<Op>(running, term, task.rules, has(batch.exists, k), failed);
                if (has(batch.exists, k) && task.stores())
                    store(out, result);
                out += out_stride;
            });
        });
    }
    finish_line<Op>(task, line, running, failed);
}

/* The same for a plain sum. It needs so few registers that more lines advance together, which keeps
 * memory's pages open. */
template <class Op, class Source>
__global__ void __launch_bounds__(BLOCK_THREADS)
    sum_whole_lines(const __grid_constant__ Reading<Source, Task> reading) {
    const Task &task = reading.task;
    const int64_t line = int64_t(blockIdx.x) * BLOCK_THREADS + threadIdx.x;
    if (line >= task.lines || task.rules.calls_off(task.pass))
        return;
    const bool all_alike = task.fills_block();
    auto way = reading.source.line(line).row();
    char *out = task.out.line(line);
    auto running = Op::row(Op::start(task.rules));
    bool failed = false;
    for (int left = int(task.length); left > 0; left -= Source::BATCH) {
        if (all_alike)
            keep_in_step();
        way.read(task.length - left, left, [&](const auto &batch) {
            each_item<Source::BATCH>([&](int k) {
                const auto result =
                    advance<Op>(running, batch.item[k], task.rules, k < left, failed);
                if (k < left && (!Op::estimates || task.stores()))
                    __stcs(global<typename Op::Out>(out), result);
                out += task.out.array.walk.stride;
            });
        });
    }
    finish_line<Op>(task, line, running, failed);
}

template <auto entry, class Source>
cuatom_status run_passes(Workspace &workspace, const Source &source, const cuatom_scan_job &job,
                         const ScanRules &rules) {
    const cuatom_operand &x = job.field.x;
    const auto run = [&](ScanPass pass) {
        return launch_reader<entry>(
            workspace, {divide_up(x.across.count, BLOCK_THREADS), BLOCK_THREADS}, source,
            Task{x.along.count, x.across.count, LinesOut::of(job.out), rules, pass});
    };
    return store_scan(job, rules, run);
}

} // namespace

cuatom_status scan_across(Workspace &workspace, const cuatom_scan_job &job,
                          const ScanRules &rules) {
    return with_scan_operator(job, [&](auto op) {
        using Op = decltype(op);
        return with_source<Stored<typename Op::In, LINES | SEGMENTS>>(
            workspace, Inputs::of(job), [&](const auto &source) {
                return run_passes<scan_lines<Op, std::decay_t<decltype(source)>>>(workspace, source,
                                                                                  job, rules);
            });
    });
}

cuatom_status scan_even_lines(Workspace &workspace, const cuatom_scan_job &job,
                              const ScanRules &rules) {
    return with_sum_operator(job, [&](auto op) {
        using Op = decltype(op);
        using Source = Even<typename Op::In>;
        return with_this_source<Source>(workspace, Inputs::of(job), [&](const Source &source) {
            return run_passes<sum_whole_lines<Op, Source>>(workspace, source, job, rules);
        });
    });
}

} // namespace cuatom
