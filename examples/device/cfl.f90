!> The time step of a compressible flow, from the CUDA kernel in cfl_kernel.cu.
program cfl
    use, intrinsic :: ieee_arithmetic, only: ieee_is_nan, ieee_quiet_nan, ieee_value
    use, intrinsic :: iso_c_binding, only: c_double, c_int, c_int64_t, c_loc, c_ptr
    use cuatom, only: cuatom_allocate, cuatom_copy, cuatom_deallocate, cuatom_device_count
    implicit none(type, external)

    type, bind(C) :: grid_type
        integer(c_int) :: cells(3), halo
        real(c_double) :: spacing(3)
    end type grid_type

    interface
        integer(c_int) function lower_cfl_limit(grid, u, v, w, c, courant, dt, broken) bind(C)
            import :: c_double, c_int, c_ptr, grid_type
            implicit none(type, external)
            type(grid_type), intent(in) :: grid
            type(c_ptr), value, intent(in) :: u, v, w, c, dt, broken
            real(c_double), value, intent(in) :: courant
        end function lower_cfl_limit
    end interface

    integer, parameter :: nx = 70, ny = 45, nz = 33, halo = 2, first = 1 - halo
    integer, parameter :: u = 1, v = 2, w = 3, c = 4
    real(c_double), parameter :: courant = 0.8_c_double
    real(c_double), parameter :: spacing(3) = 2*acos(-1.0_c_double)/[nx, ny, nz]
    real(c_double), allocatable :: flow(:, :, :, :)
    real(c_double) :: dt, expected
    integer(c_int64_t) :: broken

    if (cuatom_device_count() == 0) then
        print "(a)", "This example needs a GPU."
        stop 77, quiet = .true.
    end if

    call set_up_vortex()
    call step_on_gpu()
    expected = step_on_host()
    print "(a, es22.15, a, i0, a)", "GPU:  dt =", dt, ", ", broken, " broken cell"
    print "(a, es22.15)", "host: dt =", expected
    if (.not. abs(dt - expected) <= 4*epsilon(expected)*expected) error stop "dt differs"
    if (broken /= 1) error stop "the broken cell was miscounted"

contains

    !> A Taylor-Green vortex with one broken cell, inside a halo that must not count.
    subroutine set_up_vortex()
        real(c_double) :: x, y, z
        integer :: i, j, k

        allocate (flow(first:nx + halo, first:ny + halo, first:nz + halo, 4), source=1e9_c_double)
        do k = 1, nz
            do j = 1, ny
                do i = 1, nx
                    x = i*spacing(1)
                    y = j*spacing(2)
                    z = k*spacing(3)
                    flow(i, j, k, u) = sin(x)*cos(y)*cos(z)
                    flow(i, j, k, v) = -cos(x)*sin(y)*cos(z)
                    flow(i, j, k, w) = 0
                    flow(i, j, k, c) = sqrt(4 + (cos(2*x) + cos(2*y))*(cos(2*z) + 2)/16)
                end do
            end do
        end do
        flow(5, 6, 7, c) = ieee_value(x, ieee_quiet_nan)
    end subroutine set_up_vortex

    subroutine step_on_gpu()
        real(c_double), pointer :: flow_d(:, :, :, :), dt_d
        integer(c_int64_t), pointer :: broken_d

        call cuatom_allocate(flow_d, shape(flow))
        call cuatom_allocate(dt_d)
        call cuatom_allocate(broken_d)
        call cuatom_copy(flow_d, flow)
        call cuatom_copy(dt_d, huge(dt))
        call cuatom_copy(broken_d, 0_c_int64_t)

        if (lower_cfl_limit(grid_type([nx, ny, nz], halo, spacing), c_loc(flow_d(1, 1, 1, u)), &
            c_loc(flow_d(1, 1, 1, v)), c_loc(flow_d(1, 1, 1, w)), c_loc(flow_d(1, 1, 1, c)), &
            courant, c_loc(dt_d), c_loc(broken_d)) /= 0) error stop "the kernel did not start"

        call cuatom_copy(dt, dt_d)
        call cuatom_copy(broken, broken_d)
        call cuatom_deallocate(flow_d)
        call cuatom_deallocate(dt_d)
        call cuatom_deallocate(broken_d)
    end subroutine step_on_gpu

    real(c_double) function step_on_host() result(step)
        real(c_double), allocatable :: rate(:, :, :)
        integer :: n

        allocate (rate(nx, ny, nz), source=0.0_c_double)
        do n = u, w
            rate = rate + (abs(flow(1:nx, 1:ny, 1:nz, n)) + flow(1:nx, 1:ny, 1:nz, c))/spacing(n)
        end do
        step = courant/maxval(rate, mask=.not. ieee_is_nan(rate))
    end function step_on_host

end program cfl
