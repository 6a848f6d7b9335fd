!> Wall-clock timing for the Fortran benchmarks.
module stopwatch
    use, intrinsic :: iso_fortran_env, only: int64, real64
    implicit none(type, external)
    private
    public :: microseconds, median

contains

    real(real64) function microseconds()
        integer(int64) :: ticks, rate

        call system_clock(ticks, rate)
        microseconds = real(ticks, real64)/real(rate, real64)*1.0e6_real64
    end function microseconds

    pure real(real64) function median(times)
        real(real64), intent(in) :: times(:)
        integer :: i

        median = minval(times, [(2*count(times <= times(i)) > size(times), i=1, size(times))])
    end function median
end module stopwatch
