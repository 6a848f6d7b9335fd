/* Scans lines that interleave in the input or the output, in bundles. A line whose elements are out
 * of order in memory is cut into such lines. */
#include "kernels/scan/chains.cuh"
#include "kernels/scan/rows.cuh"

namespace cuatom {
namespace {

template <class Op>
struct Task {
    Chains<Op> chains;
    Array out;
    int in_side, out_side;
    ScanRules rules;
    ScanPass pass;
};

template <class Op, class Source>
__global__ void __launch_bounds__(with_registers(TILE_WARPS, Source::COMPUTES) * WARP,
                                  TILES_PER_MULTIPROCESSOR)
    scan_bundle(const __grid_constant__ Reading<Source, Task<Op>> reading) {
    using Term = typename Op::Term;
    using Slot = Word<typename Op::Out>;
    using B = Bundle<Slot>;
    const Task<Op> &task = reading.task;
    const Bundles &plan = task.chains.plan;
    const ScanRules &rules = task.rules;
    if (rules.calls_off(task.pass))
        return;
    const B bundle(plan, task.chains.take_tile());
    bundle.load(
        reading.source, task.in_side,
        [&](const auto &batch, int k) {
            return bit_cast<Word<Term>>(Op::term(batch.item[k], has(batch.chosen, k), rules));
        },
        [](const auto &batch) { return batch.heads; });

    const RowScan<Op, B, Rows::of_bundle> row(bundle.seat().row(), B::own_marks(), rules);
    const Run<Op> before =
        task.chains.before_row(bundle.seat().line, bundle.step(), {row.sum, B::own_marks() != 0});
    if (task.pass == ScanPass::fold)
        return;

    const typename B::Seat own = bundle.seat();
    const Marks marks{B::own_marks(), 0, plan.are_cuts ? 0 : own.line};
    const int64_t end = (plan.are_cuts ? plan.lines : own.line + 1) * plan.length;
    const bool ends_line = own.left() > 0 && own.left() <= B::ROW && own.first + own.count == end;
    if (!row.finish(before.value, own.left(), marks, rules, ends_line))
        rules.fail<Op>();
    if (task.pass != ScanPass::rehearse)
        bundle.store(task.out, task.out_side);
}

template <class Op, class Source>
cuatom_status scan_with(Workspace &workspace, const Source &source, const cuatom_scan_job &job,
                        const ScanRules &rules) {
    Task<Op> task{};
    const Bundles &plan = task.chains.plan = bundles_of(workspace, job);
    task.out = Array::of(job.out, true);
    task.in_side = plan.side_for(job.field.x);
    task.out_side = plan.side_for(job.out);
    task.rules = rules;
    const auto run = [&](ScanPass pass) {
        task.pass = pass;
        if (pass == ScanPass::store_if_sure)
            task.chains.repeat();
        return launch_reader<scan_bundle<Op, Source>, TILES_PER_MULTIPROCESSOR>(
            workspace, task.chains.grid(), source, task);
    };
    CUATOM_TRY(task.chains.open(workspace, rules.need_rehearsal(job),
                                [&] { return run(ScanPass::fold); }));
    return store_scan(job, rules, run);
}

} // namespace

cuatom_status scan_bundles(Workspace &workspace, const cuatom_scan_job &job,
                           const ScanRules &rules) {
    Inputs inputs = Inputs::of(job);
    inputs.joined = true;
    return with_scan_operator(job, [&](auto op) {
        using Op = decltype(op);
        return with_source<Stored<typename Op::In, SEGMENTS>>(
            workspace, inputs,
            [&](const auto &source) { return scan_with<Op>(workspace, source, job, rules); });
    });
}

} // namespace cuatom
