!> When a directive comes before any libcuatom call, gfortran's OpenACC makes a CUDA context of its
!> own. Its arrays and its queue's stream must work all the same.
program openacc_first
    use, intrinsic :: iso_c_binding, only: c_int, c_ptr
    use, intrinsic :: iso_fortran_env, only: real64
    use cuatom, only: CUATOM_CPU, cuatom_device_of, cuatom_inclusive_scan, cuatom_maxval, &
        cuatom_set_stream, cuatom_view
    use testing, only: check, finish, setting_is
    implicit none(type, external)

    interface
        type(c_ptr) function acc_get_cuda_stream(queue) bind(c)
            import
            implicit none(type, external)
            integer(c_int), value :: queue
        end function acc_get_cuda_stream
    end interface

    integer, parameter :: n = 100000
    real(real64), allocatable :: ones(:)
    integer :: device

    allocate (ones(n))
    call count_up(ones)
    call finish()
    if (device == CUATOM_CPU) then
        if (setting_is("CUATOM_REQUIRE_GPU", "1")) error stop "OpenACC did not use the GPU"
        print "(a)", "skipped: OpenACC has no GPU"
        stop 77, quiet=.true.
    end if

contains

    subroutine count_up(x)
        real(real64), intent(out), target :: x(n)
        integer :: i

        !$acc data copyout(x)
        !$acc parallel loop async(1)
        do i = 1, n
            x(i) = 1
        end do
#ifdef _OPENACC
        call cuatom_set_stream(acc_get_cuda_stream(1))
#endif
        !$acc host_data use_device(x)
        device = cuatom_device_of(cuatom_view(x))
        call cuatom_inclusive_scan(x, x)
        call check(cuatom_maxval(x(:n - 1)) == n - 1, "the library sees OpenACC's work")
        !$acc end host_data
        !$acc parallel loop async(1)
        do i = 1, n
            x(i) = x(i) - i
        end do
        !$acc wait(1)
        !$acc end data
        call check(all(x == 0), "OpenACC sees the library's work")
    end subroutine count_up
end program openacc_first
