/* What the kernels for long lines and for short ones share on the host. */
#ifndef CUATOM_KERNELS_REDUCE_REDUCE_CUH
#define CUATOM_KERNELS_REDUCE_REDUCE_CUH

#include "kernels/reduce/lines.cuh"
#include "kernels/reduce/results.cuh"

namespace cuatom {

/* Stands for a fold where only its type matters. */
template <class Fold>
struct Folding {
    using Type = Fold;
};

/* Calls body(Folding, source) with the job's fold, for the source's elements. */
template <bool has_tiny_lines = false, class Source, class Body>
cuatom_status with_fold(const cuatom_reduce_job &job, const Source &source, Body body) {
    using T = typename Source::Element;
    constexpr Terms terms = has_tiny_lines     ? Terms::few
                            : Source::COMPUTES ? Terms::computed
                                               : Terms::any;
    const cuatom_operator op = cuatom_operator_of(job.report.op);
    if (op.fold == CUATOM_FOLD_SUM)
        return body(Folding<SumFold<T, terms>>(), source);
    if (op.fold == CUATOM_FOLD_BEST)
        return body(Folding<BestFold<T>>(), source);
    return cuatom_refuse("a %s has no kernel for this layout", op.name);
}

/* The same with a source for any lines. */
template <class Body>
cuatom_status with_fold_of_lines(Workspace &workspace, const cuatom_reduce_job &job,
                                 const Inputs &inputs, Body body) {
    return with_type(job.field.x.type, [&](auto zero) {
        using T = decltype(zero);
        if (job.field.places)
            return with_source<Reordered<Stored<T, LINES>>, Reordered<Computed<Wide<T>>>>(
                workspace, inputs, [&](const auto &source) {
                    return body(Folding<BestFold<ElementOf<decltype(source)>>>(), source);
                });
        return with_source<Stored<T, LINES>, Computed<Wide<T>>>(
            workspace, inputs, [&](const auto &source) { return with_fold(job, source, body); });
    });
}

/* A thread or a few to a line, for short lines and for interleaved ones. */
cuatom_status reduce_by_teams(Workspace &workspace, const cuatom_reduce_job &job,
                              const Teams &teams, const Results &results);

cuatom_status reduce_tiny(Workspace &workspace, const cuatom_reduce_job &job,
                          const Results &results);

} // namespace cuatom

#endif
