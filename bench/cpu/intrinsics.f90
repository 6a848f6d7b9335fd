! The compiler's own reductions, as peers for the C benchmark.
module bench_cpu_intrinsics
    use, intrinsic :: iso_c_binding, only: c_double, c_int64_t
    implicit none(type, external)
    private
    public :: intrinsic_minval, intrinsic_minloc

contains

    real(c_double) function intrinsic_minval(x, n) bind(c)
        integer(c_int64_t), value, intent(in) :: n
        real(c_double), intent(in) :: x(n)
        intrinsic_minval = minval(x)
    end function intrinsic_minval

    integer(c_int64_t) function intrinsic_minloc(x, n) bind(c)
        integer(c_int64_t), value, intent(in) :: n
        real(c_double), intent(in) :: x(n)
        intrinsic_minloc = minloc(x, dim=1, kind=c_int64_t)
    end function intrinsic_minloc

end module bench_cpu_intrinsics
