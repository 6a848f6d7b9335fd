!> Allocation, copies, contexts and devices.
module test_resources
    use, intrinsic :: iso_c_binding, only: c_associated, c_intptr_t, c_null_ptr
    use, intrinsic :: iso_fortran_env, only: int64, real32, real64
    use cuatom, only: CUATOM_CPU, CUATOM_ERROR_ARGUMENT, CUATOM_ERROR_DATA, CUATOM_MEMORY_HOST, &
        CUATOM_MEMORY_MANAGED, CUATOM_MEMORY_PINNED, CUATOM_OP_MIN, CUATOM_SUCCESS, &
        cuatom_allocate, cuatom_context, cuatom_context_create, cuatom_context_destroy, &
        cuatom_context_handle, cuatom_copy, cuatom_deallocate, cuatom_device_count, &
        cuatom_device_name, cuatom_device_of, cuatom_get_async, cuatom_get_device, &
        cuatom_get_scratch_bytes, cuatom_get_stream, cuatom_inclusive_scan, cuatom_minloc, &
        cuatom_minval, cuatom_reduce, cuatom_reserve, cuatom_scatter_add, cuatom_set_async, &
        cuatom_set_device, cuatom_set_stream, cuatom_sum, cuatom_synchronize, cuatom_version, &
        cuatom_view
    use testing, only: check, check_failure, download, message, release_uploads, scene, side, &
        status, upload
    implicit none(type, external)
    private
    public :: run_resources

contains

    subroutine run_resources()
        scene = "resources"
        call bounds()
        call copies()
        call devices()
        call contexts()
        if (side /= CUATOM_MEMORY_HOST) call asynchronous_results()
        call release_uploads()
    end subroutine run_resources

    subroutine bounds()
        real(real64), pointer :: haloed(:, :, :)
        real(real32), pointer :: far(:)

        call cuatom_allocate(haloed, [6, 5, 4], lower=[-1, 0, 1], memory=side)
        call check(all(lbound(haloed) == [-1, 0, 1]) .and. all(ubound(haloed) == [6, 5, 4]), &
            "bounds")
        call cuatom_deallocate(haloed)
        call check(.not. associated(haloed), "deallocation nullifies")
        call cuatom_deallocate(haloed, stat=status)
        call check(status == CUATOM_SUCCESS, "a null pointer is left alone")

        call cuatom_allocate(haloed, [3, -2, 3], memory=side)
        call check(associated(haloed) .and. size(haloed) == 0, "an empty array")
        call check(cuatom_sum(haloed) == 0, "its sum")
        call cuatom_deallocate(haloed)

        call cuatom_allocate(far, [2_int64**40 + 1], [2_int64**40], side)
        call cuatom_copy(far, [2.0, 1.0])
        call check(lbound(far, 1, int64) == 2_int64**40 .and. cuatom_minloc(far, 1) == 2, &
            "int64 bounds")
        call cuatom_deallocate(far)
    end subroutine bounds

    subroutine copies()
        integer :: host(5, 4, 3), expected(5, 4, 3), i
        integer, pointer :: a(:, :, :)

        host = reshape([(i, i=1, size(host))], shape(host))
        a => upload(0*host)
        expected = 0
        call cuatom_copy(a(2:4, 2:3, :), host(3:5, 4:1:-2, :))
        expected(2:4, 2:3, :) = host(3:5, 4:1:-2, :)
        call cuatom_copy(a(5:1:-1, 1, 1:1), host(:, 2, 3:3))
        expected(5:1:-1, 1, 1:1) = host(:, 2, 3:3)
        call cuatom_copy(a(:, 4, 2:1), host(:, 1, 3:1))
        call check(all(download(a) == expected), "copies between sections")
    end subroutine copies

    subroutine devices()
        integer, pointer :: a(:)
        integer :: device

        call check(verify(cuatom_version(), "0123456789.") == 0, "the version's letters")
        call check(len(cuatom_version()) >= 5, "its length")
        device = cuatom_device_of(cuatom_view(upload([1])))
        call check(device == CUATOM_CPU .eqv. side == CUATOM_MEMORY_HOST, "where a call runs")
        call check(len(cuatom_device_name(device)) > 0, "a device's name")
        call check(index(cuatom_device_name(device), achar(0)) == 0, "its end")
        call cuatom_allocate(a, [1])
        call check(cuatom_device_of(cuatom_view(a)) == cuatom_get_device(), "the default memory")
        call cuatom_deallocate(a)
        call check(cuatom_get_device() == CUATOM_CPU .eqv. cuatom_device_count() == 0, "the count")
        if (device /= CUATOM_CPU) call cuatom_set_device(device)
        call cuatom_set_device(9999, errmsg=message, stat=status)
        call check(status /= CUATOM_SUCCESS .and. index(message, "GPU") > 0, "no such device")
    end subroutine devices

    subroutine contexts()
        type(cuatom_context) :: ctx
        integer, pointer :: a(:)

        a => upload([5, 2, 8])
        call cuatom_context_create(ctx)
        call check(c_associated(cuatom_context_handle(ctx)), "a context has a handle")
        call cuatom_set_stream(c_null_ptr, ctx)
        call cuatom_set_stream(0_c_intptr_t, ctx)
        call check(.not. c_associated(cuatom_get_stream(ctx)), "the default stream")
        call cuatom_reserve(3000000, ctx)
        call check(cuatom_get_scratch_bytes(ctx) >= 3000000, "reserved scratch")

        call cuatom_set_async(.true., ctx)
        call check(.not. cuatom_get_async(), "the default context is another")
        call check(cuatom_minval(a, ctx=ctx) == 2, "a function waits in an asynchronous context")
        call check(cuatom_get_async(ctx), "and leaves it asynchronous")
        call cuatom_synchronize(ctx)
        call cuatom_context_destroy(ctx)

        call cuatom_set_async(.true.)
        call cuatom_context_destroy(ctx)
        call check(cuatom_get_async(), "destroying twice spares the default context")
        call cuatom_context_destroy()
        call check(.not. cuatom_get_async(), "which can be reset")
    end subroutine contexts

    subroutine asynchronous_results()
        integer(c_intptr_t), parameter :: per_thread_stream = 2
        type(cuatom_context) :: ctx
        real(real64), pointer :: x(:), lowest, managed(:)
        real(real64) :: unreachable

        x => upload([4.0_real64, -1.0_real64, 6.0_real64])
        call cuatom_context_create(ctx)
        call cuatom_set_stream(per_thread_stream, ctx)
        call check(transfer(cuatom_get_stream(ctx), 0_c_intptr_t) == per_thread_stream, "a stream")
        call cuatom_set_async(.true., ctx)
        call cuatom_allocate(lowest, CUATOM_MEMORY_PINNED)
        call cuatom_inclusive_scan(x, x, ctx=ctx)
        call cuatom_reduce(x, CUATOM_OP_MIN, lowest, ctx=ctx)
        call cuatom_synchronize(ctx)
        call check(lowest == 3, "a result in pinned memory")
        call cuatom_reduce(x, CUATOM_OP_MIN, unreachable, ctx=ctx, errmsg=message, stat=status)
        call check_failure(CUATOM_ERROR_ARGUMENT, "asynchronous")
        call cuatom_scatter_add(x(:1), upload([7]), x(2:), ctx=ctx)
        call cuatom_synchronize(ctx, message, status)
        call check_failure(CUATOM_ERROR_DATA, "slot")
        call cuatom_deallocate(lowest)
        call cuatom_context_destroy(ctx)

        unreachable = cuatom_minval(x, [.true., .true., .true.], errmsg=message, stat=status)
        call check_failure(CUATOM_ERROR_ARGUMENT, "same side")

        call cuatom_allocate(managed, [2], memory=CUATOM_MEMORY_MANAGED)
        managed(:) = [8, 9]
        call check(cuatom_sum(managed) == 17, "managed memory")
        call cuatom_deallocate(managed)
    end subroutine asynchronous_results
end module test_resources
