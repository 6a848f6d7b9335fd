/* What scans compute. An element becomes a Term of its own width, which widens
 * to the Value that is carried along. */
#ifndef CUATOM_KERNELS_SCAN_SCAN_CUH
#define CUATOM_KERNELS_SCAN_SCAN_CUH

#include "kernels/device/fault.cuh"
#include "kernels/device/real_sum.cuh"
#include "kernels/scan/look_back.cuh"
#include "kernels/source/source.cuh"

namespace cuatom {

enum class ScanPass {
    fold,     /* only finds the folds of the parts of a line */
    rehearse, /* only finds out whether anything is in doubt */
    store,
    store_if_sure
};

/* The scalars of a cuatom_scan_job. */
struct ScanRules {
    int flip;
    bool exclusive, fortran, has_start, starts_from_zero;
    int start_type, total_type;
    cuatom_number start;
    const void *start_at;
    cuatom_estimate start_estimate;
    void *total;
    cuatom_fault *overflow;
    Doubts doubts;

    static ScanRules of(const Workspace &workspace, const cuatom_scan_job &job,
                        const Doubts &doubts) {
        ScanRules rules{};
        rules.flip = cuatom_flip(job.op);
        rules.exclusive = job.exclusive;
        rules.fortran = job.fortran;
        rules.has_start = job.has_start;
        rules.starts_from_zero = !job.has_start && !job.wide_start;
        rules.start_type = job.start_type;
        rules.total_type = job.total_type;
        rules.start = job.start;
        rules.start_at = job.start_at;
        rules.start_estimate = job.wide_start ? job.start_estimate : cuatom_estimate{};
        rules.total = job.total;
        rules.overflow = &workspace.faults[CUATOM_FAULT_OVERFLOW];
        rules.doubts = doubts;
        return rules;
    }

    bool need_rehearsal(const cuatom_scan_job &job) const { return job.in_place && doubts.raised; }

    __device__ bool calls_off(ScanPass pass) const {
        return pass == ScanPass::store_if_sure && doubts.are_raised();
    }

    /* For a result that cannot be trusted. */
    template <class Op>
    __device__ void fail() const {
        if constexpr (Op::estimates)
            doubts.raise();
        else
            raise(overflow, type_of(typename Op::Out()));
    }

    __device__ cuatom_number start_number() const {
        return start_at ? cuatom_load_number(start_at, start_type, 0) : start;
    }
};

/* Calls run(pass), for a kernel that cannot say where its doubts are. In place, it rehearses first,
 * since the wide scan must find the input as it was. */
template <class Launch>
cuatom_status store_scan(const cuatom_scan_job &job, const ScanRules &rules, Launch run) {
    if (!rules.need_rehearsal(job))
        return run(ScanPass::store);
    CUATOM_TRY(run(ScanPass::rehearse));
    return run(ScanPass::store_if_sure);
}

/* An operator has these, beside none() and join() for Values.
 *
 *   term(x, chosen), start()     what an element brings, and what a segment begins with
 *   row(value), value(row)       to and from the form that a thread keeps, with add(row, term)
 *   result(row, out)             false if it overflows, or if its rounding is open
 *   store_total(line, row)       the same */

/* Threads add with the care that terms of type `Depth` need. */
template <class T, class Depth = T>
struct RealScan {
    using In = T;
    using Out = T;
    using Term = T;
    using Value = cuatom_estimate;
    using Row = RealSum<Depth>;
    static constexpr bool is_sum = true, estimates = true;

    static __device__ Value none() { return {}; }
    static __device__ Value join(Value a, Value b) { return cuatom_join_estimates(a, b); }
    static __device__ Term term(T x, bool chosen, const ScanRules &) { return chosen ? x : T(); }
    static __device__ Value start(const ScanRules &rules) {
        return rules.has_start ? cuatom_estimate_of(rules.start_number().real)
                               : rules.start_estimate;
    }
    static __device__ Row row(Value value) { return Row(value); }
    static __device__ Value value(const Row &row) { return row.estimate(); }
    static __device__ void add(Row &row, Term term) { row.add(term); }
    static __device__ bool result(const Row &row, Out &out, const ScanRules &) {
        return row.round(out);
    }
    static __device__ bool store_total(int64_t line, const Row &row, const ScanRules &rules) {
        return Row::store_rounded(row.estimate(), rules.total, rules.total_type, line);
    }
};

/* For operators that lose nothing, and whose threads keep a Value. */
template <class Op, class Value>
struct PlainRows {
    using Row = Value;
    static constexpr bool estimates = false;

    static __device__ Row row(Value value) { return value; }
    static __device__ Value value(Row row) { return row; }
    static __device__ void add(Row &row, Value term) { row = Op::join(row, term); }

  private:
    PlainRows() = default;
    friend Op;
};

/* Integers are carried in twice the width of their outputs, so that a prefix is the true one. */
template <class Out>
using Carried = std::conditional_t<sizeof(Out) == 4, int64_t, cuatom_i128>;

template <class T, class Wider = T>
struct IntegerScan : PlainRows<IntegerScan<T, Wider>, Carried<Wider>> {
    using In = T;
    using Out = Wider;
    using Term = T;
    using Value = Carried<Wider>;
    static constexpr bool is_sum = true;

    static __device__ Value none() { return 0; }
    static __device__ Value join(Value a, Value b) {
        return Value(cuatom_u128(a) + cuatom_u128(b));
    }
    static __device__ Term term(T x, bool chosen, const ScanRules &) { return chosen ? x : T(); }
    static __device__ Value start(const ScanRules &rules) {
        return rules.has_start ? rules.start_number().integer : 0;
    }
    static __device__ bool result(Value sum, Out &out, const ScanRules &) {
        out = Out(sum);
        return Out(sum >> 8 * sizeof out) == out >> (8 * sizeof out - 1);
    }
    static __device__ bool store_total(int64_t line, Value sum, const ScanRules &rules) {
        require_fit(sum, rules.total_type, rules.overflow);
        cuatom_store_number(rules.total, rules.total_type, line, bit_cast<cuatom_number>(sum));
        return true;
    }
};

template <class T>
struct BestScan : PlainRows<BestScan<T>, int64_t> {
    using In = T;
    using Out = T;
    using Term = Key<T>;
    using Value = int64_t;
    static constexpr bool is_sum = false;

    static __device__ Value none() { return NO_KEY<T>; }
    static __device__ Value join(Value a, Value b) { return b < a ? b : a; }
    static __device__ Term term(T x, bool chosen, const ScanRules &rules) {
        return chosen ? key_of(x, rules.flip) : NO_KEY<T>;
    }
    static __device__ Value start(const ScanRules &rules) {
        return rules.has_start ? key_of(value_of<T>(rules.start_number()), rules.flip) : none();
    }
    static __device__ bool result(Value key, Out &out, const ScanRules &rules) {
        out = value_of_key<T>(key, rules.flip, rules.fortran);
        return true;
    }
    static __device__ bool store_total(int64_t line, Value key, const ScanRules &rules) {
        cuatom_store_number(rules.total, rules.total_type, line,
                            cuatom_key_number(key, type_of(T()), rules.flip, rules.fortran));
        return true;
    }
};

/* Takes `term` into `running`, and gives the element's result. Sets `failed` if there is none that
 * can be trusted, and it is `wanted`. */
template <class Op>
__device__ typename Op::Out advance(typename Op::Row &running, typename Op::Term term,
                                    const ScanRules &rules, bool wanted, bool &failed) {
    typename Op::Out out;
    if constexpr (Op::estimates) {
        if (!rules.exclusive)
            Op::add(running, term);
        failed |= both(wanted, !Op::result(running, out, rules));
        if (rules.exclusive)
            Op::add(running, term);
    } else {
        const auto before = running;
        Op::add(running, term);
        failed |= both(wanted, !Op::result(rules.exclusive ? before : running, out, rules));
    }
    return out;
}

/* These call `body` with the job's operator. */

template <class Body>
cuatom_status with_sum_operator(const cuatom_scan_job &job, Body body) {
    if (job.out.type != job.field.x.type)
        return body(IntegerScan<int32_t, int64_t>());
    return with_type(job.out.type, [&](auto zero) {
        using T = decltype(zero);
        return body(std::conditional_t<is_real<T>, RealScan<T>, IntegerScan<T>>());
    });
}

template <class Body>
cuatom_status with_scan_operator(const cuatom_scan_job &job, Body body) {
    if (cuatom_is_sum(job.op))
        return with_sum_operator(job, body);
    return with_type(job.out.type, [&](auto zero) { return body(BestScan<decltype(zero)>()); });
}

/* Where a scan's lines go. */
struct LinesOut {
    Array array;
    Walk across;

    static LinesOut of(const cuatom_operand &out) { return {Array::of(out), Walk::of(out.across)}; }
    __device__ char *line(int64_t j) const { return array.data + across.offset(j); }
};

cuatom_status scan_bundles(Workspace &workspace, const cuatom_scan_job &job,
                           const ScanRules &rules);

/* A thread to a line. */
cuatom_status scan_across(Workspace &workspace, const cuatom_scan_job &job, const ScanRules &rules);
cuatom_status scan_even_lines(Workspace &workspace, const cuatom_scan_job &job,
                              const ScanRules &rules);

} // namespace cuatom

#endif
