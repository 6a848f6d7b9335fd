!> Two beams of plasma particles, caught in a wave: bins the particles into cells, deposits their
!> charge, and draws their weighted distribution in phase space. Uses a GPU if there is one.
program particles
    use, intrinsic :: iso_fortran_env, only: int32, int64, real64
    use cuatom, only: cuatom_allocate, cuatom_axis, cuatom_bin_particles, cuatom_copy, &
        cuatom_deallocate, cuatom_device_name, cuatom_get_device, cuatom_histogram, &
        cuatom_scatter_add, cuatom_view
    implicit none(type, external)

    integer, parameter :: n = 200000, cells = 64, speeds = 21
    real(real64), parameter :: length = 8*atan(1.0_real64), fastest = 2.5_real64

    real(real64), allocatable :: host_x(:), host_v(:), host_weight(:)
    integer(int32), allocatable :: host_cell(:), host_order(:)
    real(real64), pointer :: x(:), v(:), weight(:), charge(:)
    integer(int32), pointer :: cell(:), order(:)
    integer(int64) :: counts(cells), offsets(cells + 1)
    real(real64) :: phase_space(cells, speeds), host_charge(cells)

    call make_beams()
    call cuatom_allocate(x, [n])
    call cuatom_allocate(v, [n])
    call cuatom_allocate(weight, [n])
    call cuatom_allocate(cell, [n])
    call cuatom_allocate(order, [n])
    call cuatom_allocate(charge, [cells])
    call cuatom_copy(x, host_x)
    call cuatom_copy(v, host_v)
    call cuatom_copy(weight, host_weight)
    call cuatom_copy(cell, host_cell)
    host_charge = 0
    call cuatom_copy(charge, host_charge)

    ! Cell c holds the particles order(offsets(c):offsets(c + 1) - 1).
    call cuatom_bin_particles(cell, counts, offsets, order)
    call cuatom_scatter_add(weight, cell, charge)
    call cuatom_histogram([cuatom_view(x), cuatom_view(v)], &
                          [cuatom_axis(0, length), cuatom_axis(-fastest, fastest)], &
                          phase_space, weights=cuatom_view(weight))

    call cuatom_copy(host_order, order)
    call cuatom_copy(host_charge, charge)
    print "(i0, 2a)", n, " particles on ", cuatom_device_name(cuatom_get_device())
    print "(i0, a, i0, a)", minval(counts), " to ", maxval(counts), " in a cell"
    call draw()
    call verify_results()

    call cuatom_deallocate(x)
    call cuatom_deallocate(v)
    call cuatom_deallocate(weight)
    call cuatom_deallocate(cell)
    call cuatom_deallocate(order)
    call cuatom_deallocate(charge)

contains

    !> A quiet start: multiples of irrational numbers spread more evenly than random ones.
    subroutine make_beams()
        real(real64) :: along, across
        integer :: p

        allocate (host_x(n), host_v(n), host_weight(n), host_cell(n), host_order(n))
        do p = 1, n
            along = length*modulo(p*sqrt(2.0_real64), 1.0_real64)
            across = 2*modulo(p*sqrt(3.0_real64), 1.0_real64) - 1
            host_x(p) = along + 0.3_real64*sin(along)
            host_v(p) = (-1)**p*(1 - 0.7_real64*cos(along)) + 0.6_real64*across
            host_weight(p) = exp(-4*across**2)
        end do
        host_cell(:) = min(int(host_x/length*cells) + 1, cells)
    end subroutine make_beams

    subroutine draw()
        character(*), parameter :: shades = " .:-=+*#%@"
        integer :: shade(cells), row, c

        print "(a)", "weight in phase space: position across, velocity up"
        do row = speeds, 1, -1
            shade = 1 + nint((len(shades) - 1)*phase_space(:, row)/maxval(phase_space))
            print "(*(a))", "|", (shades(shade(c):shade(c)), c=1, cells), "|"
        end do
    end subroutine draw

    subroutine verify_results()
        real(real64), parameter :: tolerance = 1.0e-10_real64
        integer :: c

        do c = 1, cells
            associate (members => host_order(offsets(c):offsets(c + 1) - 1))
                if (size(members) /= count(host_cell == c)) error stop "a cell's count is wrong"
                if (any(host_cell(members) /= c)) error stop "a particle is in the wrong cell"
                if (abs(sum(host_weight(members))/host_charge(c) - 1) > tolerance) then
                    error stop "a cell's charge is wrong"
                end if
            end associate
        end do
        if (any(abs(sum(phase_space, dim=2)/host_charge - 1) > tolerance)) then
            error stop "the histogram disagrees with the charge"
        end if
    end subroutine verify_results
end program particles
