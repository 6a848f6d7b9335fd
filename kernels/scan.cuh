/* What scans compute. An element becomes a Term of its own width, which widens
 * to the 8-byte Value that is carried along. */
#ifndef CUATOM_KERNELS_SCAN_CUH
#define CUATOM_KERNELS_SCAN_CUH

#include "ledger.cuh"
#include "source.cuh"

namespace cuatom {

/* The scalars of a cuatom_scan_job. */
struct ScanRules {
    int flip;
    bool exclusive, fortran, has_start;
    int start_type, total_type;
    cuatom_number start;
    const void *start_at;
    void *total;

    static ScanRules of(const cuatom_scan_job &job) {
        return {cuatom_flip(job.op), job.exclusive, job.fortran,  job.has_start, job.start_type,
                job.total_type,      job.start,     job.start_at, job.total};
    }

    template <class Op>
    __device__ typename Op::Value first_value() const {
        if (!has_start)
            return Op::none();
        return Op::of_number(start_at ? cuatom_load_number(start_at, start_type, 0) : start, *this);
    }

    template <class Op>
    __device__ void report_total(int64_t line, typename Op::Value value) const {
        cuatom_store_number(total, total_type, line, Op::number(value, *this));
    }
};

template <class T, class Wider = T>
struct SumScan {
    using In = T;
    using Out = Wider;
    using Term = T;
    using Value = std::conditional_t<is_real<T>, double, uint64_t>;
    static constexpr bool is_sum = true;

    static __device__ Term term(T x, bool chosen, const ScanRules &) { return chosen ? x : T(); }
    static __device__ Value none() { return 0; }
    static __device__ Value join(Value a, Value b) { return a + b; }
    static __device__ Value of_number(cuatom_number x, const ScanRules &) {
        return bit_cast<Value>(x);
    }
    static __device__ cuatom_number number(Value sum, const ScanRules &) {
        return bit_cast<cuatom_number>(sum);
    }
};

template <class T>
struct BestScan {
    using In = T;
    using Out = T;
    using Term = Key<T>;
    using Value = int64_t;
    static constexpr bool is_sum = false;

    static __device__ Term term(T x, bool chosen, const ScanRules &rules) {
        return chosen ? key_of(x, rules.flip) : NO_KEY<T>;
    }
    static __device__ Value none() { return NO_KEY<T>; }
    static __device__ Value join(Value a, Value b) { return b < a ? b : a; }
    static __device__ Value of_number(cuatom_number x, const ScanRules &rules) {
        return key_of(value_of<T>(x), rules.flip);
    }
    static __device__ cuatom_number number(Value key, const ScanRules &rules) {
        return cuatom_key_number(key, type_of(T()), rules.flip, rules.fortran);
    }
};

/* Takes `term` into `running`, and gives the element's result. */
template <class Op>
__device__ typename Op::Out advance(typename Op::Value &running, typename Op::Term term,
                                    const ScanRules &rules) {
    const auto before = running;
    running = Op::join(running, typename Op::Value(term));
    return value_of<typename Op::Out>(Op::number(rules.exclusive ? before : running, rules));
}

/* Calls `body` with the job's operator. */
template <class Body>
cuatom_status with_scan_operator(const cuatom_scan_job &job, Body body) {
    if (job.out.type != job.field.x.type)
        return body(SumScan<int32_t, int64_t>());
    return with_type(job.field.x.type, [&](auto zero) {
        using T = decltype(zero);
        return job.op == CUATOM_SUM ? body(SumScan<T>()) : body(BestScan<T>());
    });
}

/* A thread to a line, for lines that interleave in memory and for empty ones. */
cuatom_status scan_across(Workspace &workspace, const cuatom_scan_job &job);

} // namespace cuatom

#endif
