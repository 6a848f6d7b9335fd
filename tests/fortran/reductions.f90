!> Filters, views, results left in place, atomics and extrema.
module test_reductions
    use, intrinsic :: iso_c_binding, only: c_bool, c_f_pointer, c_loc, c_ptr
    use, intrinsic :: iso_fortran_env, only: int8, int32, int64, real32, real64
    use cuatom, only: CUATOM_OP_MAX, CUATOM_OP_MIN, CUATOM_OP_SUM, cuatom_allocate, &
        cuatom_atomic_max, cuatom_atomic_min, cuatom_copy, cuatom_deallocate, cuatom_extrema, &
        cuatom_extrema_record, cuatom_filter, cuatom_maxloc, cuatom_maxval, cuatom_minloc, &
        cuatom_minval, cuatom_reduce, cuatom_sum, cuatom_view
    use testing, only: check, download, infinity, nan, random_mask, random_values, &
        release_uploads, same, scene, side, upload
    implicit none(type, external)
    private
    public :: run_reductions

    integer, parameter :: nx = 37, ny = 11, nz = 6
    real(real64) :: host(nx, ny, nz)
    logical :: wet(nx, ny, nz)
    real(real64), pointer :: a(:, :, :) => null()

contains

    subroutine run_reductions()
        scene = "reductions"
        host = reshape(random_values(size(host), .false.), shape(host))
        host = host - minval(host) - 12
        wet = reshape(random_mask(size(wet), 30), shape(wet))
        a => upload(host)
        call special_values()
        call masks_and_filters()
        call results_in_place()
        call atomics()
        call several_fields()
        call raw_addresses()
        call members()
        call release_uploads()
    end subroutine run_reductions

    subroutine special_values()
        real(real64) :: minus_zero
        real(real64), pointer :: x(:)

        minus_zero = sign(0.0_real64, -1.0_real64)
        x => upload([0.0_real64, minus_zero, 0.0_real64])
        call check(sign(1.0_real64, cuatom_minval(x)) < 0, "-0 is the minimum of the zeros")
        call check(sign(1.0_real64, cuatom_maxval(x(2:))) > 0, "+0 is their maximum")
        call check(cuatom_minloc(x, 1) == 1, "the first zero is the location")
        x => upload([nan(), nan(), infinity()])
        call check(cuatom_minval(x) == infinity() .and. cuatom_minloc(x, 1) == 3, "NaN, NaN, Inf")
        call check(same(cuatom_maxval(x(:2)), nan()) .and. cuatom_maxloc(x(:2), 1) == 1, "all NaN")
        call check(cuatom_minval(x(3:1)) == huge(x) .and. cuatom_maxval(x(3:1)) == -huge(x), "none")
        call check(all(cuatom_minval(a(:, 5:2, :), 2) == huge(a)), "empty lines")
        call check(all(cuatom_maxloc(a(:, 5:2, :), 2) == 0), "locations on empty lines")
    end subroutine special_values

    subroutine masks_and_filters()
        type(cuatom_view) :: masks(4)
        type(cuatom_filter) :: filter
        integer :: m

        masks(1) = cuatom_view(upload(wet))
        masks(2) = cuatom_view(upload(logical(wet, c_bool)))
        masks(3) = cuatom_view(upload(merge(-7_int8, 0_int8, wet)))
        masks(4) = cuatom_view(upload(merge(256_int32, 0_int32, wet)))
        do m = 1, size(masks)
            call check(cuatom_sum(a, filter=cuatom_filter(masks(m))) == sum(host, wet), &
                "a mask's type")
            filter = cuatom_filter(masks(m), invert=.true.)
            call check(all(cuatom_sum(a, 2, filter=filter) == sum(host, 2, .not. wet)), "inverted")
        end do
        call check(cuatom_sum(a, upload(wet), cuatom_filter(invert=.true.)) == sum(host, &
            .not. wet), "invert applies to mask= too")
        call check(cuatom_minval(a, filter=cuatom_filter(above=0)) == minval(host, host > 0), &
            "above")
        call check(cuatom_minval(a, filter=cuatom_filter(at_least=2.0)) == 2, "at_least")
        call check(cuatom_maxval(a, filter=cuatom_filter(below=-3.0_real64)) == -4, "below")
        call check(cuatom_maxval(a, filter=cuatom_filter(at_most=-3_int64)) == -3, "at_most")
        filter = cuatom_filter(masks(2), absolute=.true., above=1, below=11)
        call check(all(cuatom_maxloc(a, filter=filter) == maxloc(abs(host), wet &
            .and. abs(host) > 1 .and. abs(host) < 11)), "all at once")
    end subroutine masks_and_filters

    subroutine results_in_place()
        real(real64), pointer :: value, plane(:, :), levels(:)
        integer(int64), pointer :: subscripts(:), places(:, :), level_places(:)
        integer(int64), target :: wide
        real(real64) :: found
        integer :: k

        call cuatom_allocate(value, side)
        subscripts => upload([0_int64, 0_int64, 0_int64])
        call cuatom_reduce(a, CUATOM_OP_MAX, value, subscripts, mask=upload(wet))
        call cuatom_copy(found, value)
        call check(found == maxval(host, wet), "a value left in place")
        call check(all(download(subscripts) == maxloc(host, wet)), "subscripts left in place")
        call cuatom_reduce(a(2:1, :, :), CUATOM_OP_MIN, value, subscripts)
        call cuatom_copy(found, value)
        call check(found == huge(found), "HUGE left in place")
        call check(all(download(subscripts) == 0), "0 left in place")
        call cuatom_deallocate(value)

        plane => upload(host(:, 1, :))
        places => upload(int(host(:, 1, :), int64))
        call cuatom_reduce(a, CUATOM_OP_MIN, plane(nx:1:-1, :), places, dim=2)
        call check(all(download(plane(nx:1:-1, :)) == minval(host, 2)), &
            "values along dim, reversed")
        call check(all(download(places) == minloc(host, 2)), "locations along dim")

        levels => upload(host(1, 1, :))
        level_places => upload(int(host(1, 1, :), int64))
        call cuatom_reduce(a, CUATOM_OP_MAX, levels, level_places, per=3)
        call check(all(download(levels) == [(maxval(host(:, :, k)), k=1, nz)]), "values per level")
        call check(all(download(level_places) == [(maxloc([host(:, :, k)], 1), k=1, nz)]), &
            "places per level")
        call cuatom_reduce(a(:, 4, :), CUATOM_OP_SUM, levels, dim=1)
        call check(all(download(levels) == sum(host(:, 4, :), 1)), "a matrix along dim")

        wide = 0
        call cuatom_reduce(cuatom_view(upload([huge(1), 1, 5])), CUATOM_OP_SUM, cuatom_view(wide))
        call check(wide == 2_int64**31 + 5, "int32 into int64")
    end subroutine results_in_place

    subroutine atomics()
        real(real64), pointer :: targets(:)

        targets => upload([nan(), -100.0_real64, -100.0_real64, 0.5_real64])
        call cuatom_atomic_min(a, targets(1))
        call cuatom_atomic_min(a, targets(2))
        call cuatom_atomic_max(a(2::3, :, 2), targets(3), mask=upload(wet(2::3, :, 2)))
        call cuatom_atomic_max(cuatom_view(a), cuatom_view(targets(4)), &
            filter=cuatom_filter(absolute=.true.))
        call check(all(download(targets) == [minval(host), -100.0_real64, &
            maxval(host(2::3, :, 2), wet(2::3, :, 2)), 12.0_real64]), "atomics")
    end subroutine atomics

    subroutine several_fields()
        type(cuatom_extrema_record) :: records(40)
        type(cuatom_extrema_record), pointer :: there(:)
        integer(int64), pointer :: big(:)
        integer :: i

        big => upload([3_int64, huge(0_int64) - 1, -9_int64])
        call cuatom_allocate(there, [3], memory=side)
        call cuatom_extrema([cuatom_view(a), cuatom_view(big), cuatom_view(a(:, :, 2))], there, &
            [cuatom_filter(cuatom_view(upload(wet)), absolute=.true.), cuatom_filter(), &
            cuatom_filter(above=99)])
        call cuatom_copy(records(:3), there)
        call cuatom_deallocate(there)
        call check(records(1)%max%value == maxval(abs(host), wet), "the first field's value")
        call check(all(records(1)%max%subscript(:3) == maxloc(abs(host), wet)), "its subscripts")
        call check(records(2)%max%integer == huge(0_int64) - 1, "an exact integer")
        call check(records(2)%min%index == 3 .and. records(2)%count == 3, "its index and count")
        call check(records(3)%min%value == huge(a) .and. records(3)%min%index == 0, &
            "nothing selected")

        call cuatom_extrema([(cuatom_view(a(mod(i, nx) + 1, 1, :)), i=1, 40)], records)
        call check(all(records%min%value == [(minval(host(mod(i, nx) + 1, 1, :)), i=1, 40)]), &
            "40 fields")
    end subroutine several_fields

    subroutine raw_addresses()
        type(cuatom_view) :: view
        real(real32), pointer :: singles(:)
        integer(int32), pointer :: whole(:)

        view = cuatom_view(c_loc(a), [nx, ny, nz], mold=0.0_real64)
        call check(cuatom_minval(view) == minval(host), "minval of an address")
        call check(all(cuatom_maxloc(view, cuatom_view(upload(wet))) == maxloc(host, wet)), &
            "maxloc of an address")
        call check(cuatom_sum(cuatom_view(c_loc(a), [int(nx, int64)], 0.0_real64)) == sum(host(:, &
            1, 1)), "an int64 shape")
        singles => upload([2.0**24, 1.0, -0.5])
        call check(cuatom_minval(cuatom_view(singles)) == -0.5, "a real32 view")
        call check(cuatom_sum(cuatom_view(singles)) == 2.0_real64**24 + 0.5, "its sum is real64")
        whole => upload([huge(1), -4, 6])
        call check(cuatom_minval(cuatom_view(whole)) == -4, "an int32 view")
        call check(cuatom_sum(cuatom_view(whole)) == 2.0_real64**31 + 1, "its sum does not wrap")
        call check(cuatom_maxval(cuatom_view(upload([2_int64**60, 7_int64]))) == 2.0_real64**60, &
            "an int64 view")
    end subroutine raw_addresses

    subroutine members()
        type :: particle
            real(real64) :: position(2)
            integer(int32) :: cell
            real(real32) :: charge
        end type particle
        type(particle), target :: particles(nx, ny)
        complex(real64), target :: waves(nx)
        type(particle), pointer :: p(:, :)
        complex(real64), pointer :: z(:)
        type(c_ptr) :: address

        particles%position(1) = host(:, :, 1)
        particles%position(2) = host(:, :, 2)
        particles%cell = int(host(:, :, 3))
        particles%charge = real(host(:, :, 4), real32)
        call cuatom_allocate(address, size(particles)*storage_size(particles)/8, side)
        call cuatom_copy(address, c_loc(particles), size(particles)*storage_size(particles)/8)
        call c_f_pointer(address, p, shape(particles))
        call check(cuatom_sum(cuatom_view(p, p(1, 1)%position(2))) == sum(host(:, :, 2)), &
            "a member")
        call check(cuatom_sum(cuatom_view(p, member=p(1, 1)%charge)) == sum(host(:, :, 4)), &
            "a real32 member")
        call check(all(cuatom_minloc(cuatom_view(p(30:3:-2, 2:), &
            p(30, 2)%cell)) == minloc(host(30:3:-2, 2:, 3))), "a member in a section")
        call check(cuatom_sum(cuatom_view(p(5:2, :), p(5, 1)%cell)) == 0, &
            "a member in an empty section")

        waves = cmplx(host(:, 1, 1), host(:, 2, 1), real64)
        call cuatom_copy(address, c_loc(waves), size(waves)*storage_size(waves)/8)
        call c_f_pointer(address, z, shape(waves))
        call check(cuatom_sum(cuatom_view(z, z(1)%re)) == sum(host(:, 1, 1)), "real parts")
        call check(cuatom_sum(cuatom_view(z(2::2), z(2)%im)) == sum(host(2::2, 2, 1)), &
            "imaginary parts")
        call cuatom_deallocate(address)
    end subroutine members
end module test_reductions
