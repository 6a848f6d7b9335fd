!> Scales an OpenACC array by its largest value. The two kernels and the reduction between them
!> share one async queue, and the maximum never leaves the GPU.
program openacc_queue
    use, intrinsic :: iso_c_binding, only: c_int, c_ptr
    use, intrinsic :: iso_fortran_env, only: real64
    use cuatom, only: CUATOM_CPU, CUATOM_OP_MAX, cuatom_context, cuatom_context_create, &
        cuatom_context_destroy, cuatom_device_count, cuatom_device_name, cuatom_device_of, &
        cuatom_reduce, cuatom_set_async, cuatom_set_device, cuatom_set_stream, cuatom_view
    implicit none(type, external)

    interface
        ! gfortran's openacc module lacks it.
        type(c_ptr) function acc_get_cuda_stream(queue) bind(c)
            import
            implicit none(type, external)
            integer(c_int), value :: queue
        end function acc_get_cuda_stream
    end interface

    integer, parameter :: n = 1000, queue = 1
    real(real64), allocatable :: field(:, :)
    real(real64) :: largest(1)
    type(cuatom_context) :: ctx
    character(1) :: gpu_required
    integer :: device

    ! Before the first directive, so that OpenACC joins the CUDA context that libraries use.
    if (cuatom_device_count() > 0) call cuatom_set_device(0)
    call cuatom_context_create(ctx)
    allocate (field(0:n + 1, 0:n + 1))
    call fill_and_scale(field, largest)
    call cuatom_context_destroy(ctx)

    print "(2a)", "ran on ", cuatom_device_name(device)
    print "(a, f0.1)", "scaled by ", largest
    if (largest(1) /= 2*n .or. field(n, n) /= 1) error stop "the maximum is wrong"
    call get_environment_variable("CUATOM_REQUIRE_GPU", gpu_required)
    if (gpu_required == "1" .and. device == CUATOM_CPU) error stop "OpenACC did not use the GPU"

contains

    !> The arrays are explicit-shape dummies because gfortran 12's host_data takes no allocatables.
    subroutine fill_and_scale(u, peak)
        real(real64), intent(out), target :: u(0:n + 1, 0:n + 1), peak(1)
        integer :: i, j

        !$acc data copyout(u, peak)
        !$acc parallel loop collapse(2) async(queue)
        do j = 0, n + 1
            do i = 0, n + 1
                u(i, j) = i + j
            end do
        end do
#ifdef _OPENACC
        ! A queue has a stream only once it has had work.
        call cuatom_set_stream(acc_get_cuda_stream(queue), ctx)
#endif

        !$acc host_data use_device(u, peak)
        device = cuatom_device_of(cuatom_view(u))
        call cuatom_set_async(device /= CUATOM_CPU, ctx)
        call cuatom_reduce(u(1:n, 1:n), CUATOM_OP_MAX, peak(1), ctx=ctx)
        !$acc end host_data

        !$acc parallel loop collapse(2) async(queue)
        do j = 1, n
            do i = 1, n
                u(i, j) = u(i, j)/peak(1)
            end do
        end do
        !$acc wait(queue)
        !$acc end data
    end subroutine fill_and_scale
end program openacc_queue
