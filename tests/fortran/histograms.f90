!> Histograms and key counts, against COUNT and SUM under masks.
module test_histograms
    use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
    use cuatom, only: cuatom_axis, cuatom_bincount, cuatom_filter, cuatom_histogram, cuatom_view
    use testing, only: check, download, nan, random_mask, random_values, release_uploads, scene, &
        upload
    implicit none(type, external)
    private
    public :: run_histograms

    integer, parameter :: nx = 61, ny = 47
    real(real64) :: host(nx, ny), host_weights(nx, ny)
    logical :: wet(nx, ny)
    real(real64), pointer :: a(:, :) => null(), weights(:, :) => null()

contains

    subroutine run_histograms()
        scene = "histograms"
        host = reshape(random_values(size(host), .false.), shape(host))
        host = host - minval(host)
        host_weights = reshape(random_values(size(host), .false.), shape(host))/4
        wet = reshape(random_mask(size(wet), 60), shape(wet))
        a => upload(host)
        weights => upload(host_weights)
        call even_bins()
        call other_edges()
        call integers()
        call joint()
        call release_uploads()
    end subroutine run_histograms

    elemental logical function between(x, lo, hi, last)
        real(real64), intent(in) :: x, lo, hi
        logical, intent(in) :: last

        between = x >= lo .and. (x < hi .or. (last .and. x == hi))
    end function between

    function in_bin(x, edges, k)
        real(real64), intent(in) :: x(:, :), edges(:)
        integer, intent(in) :: k
        logical :: in_bin(size(x, 1), size(x, 2))

        in_bin = between(x, edges(k), edges(k + 1), k == size(edges) - 1)
    end function in_bin

    function tally(x, edges, mask)
        real(real64), intent(in) :: x(:, :), edges(:)
        logical, intent(in) :: mask(:, :)
        integer :: tally(size(edges) - 1), k

        tally = [(count(mask .and. in_bin(x, edges, k)), k=1, size(tally))]
    end function tally

    subroutine even_bins()
        real(real64), parameter :: even(5) = [2, 6, 10, 14, 18]
        integer(int64) :: counts(4), once(4), outside(3)
        integer(int64), pointer :: there(:)
        real(real64) :: edges(5), sums(4)
        integer :: k

        call cuatom_histogram(a, 2.0_real64, 18.0_real64, once, edges=edges, outside=outside)
        call check(all(once == tally(host, even, host == host)), "even bins")
        call check(all(edges == even), "their edges")
        call check(all(outside == [count(host < 2), count(host > 18), 0]), "samples outside")
        counts = once
        call cuatom_histogram(a, 2, 18.0, counts, accumulate=.true., outside=outside)
        call check(all(counts == 2*once) .and. outside(1) == 2*count(host < 2), "accumulated")
        call cuatom_histogram(upload(real(host, real32)), 2, 18, counts)
        call check(all(counts == once), "real32 samples with integer bounds")
        call cuatom_histogram(cuatom_view(a), 2, 18, counts(4:1:-1))
        call check(all(counts(4:1:-1) == once), "a view, into a section")

        there => upload(counts)
        call cuatom_histogram(a(nx:1:-3, 2:), 2, 18, there, mask=upload(wet(nx:1:-3, 2:)))
        call check(all(download(there) == tally(host(nx:1:-3, 2:), even, wet(nx:1:-3, 2:))), &
            "a masked section, left in place")
        call cuatom_histogram(a, 2, 18, sums, weights, filter=cuatom_filter(below=11))
        call check(all(sums == [(sum(host_weights, in_bin(host, even, k) .and. host < 11), k=1, &
            4)]), "weights")
        call cuatom_histogram(upload([49.0_real64, nan()]), 0, 98, counts(:2), outside=outside)
        call check(all(counts(:2) == [0, 1]) .and. outside(3) == 1, "a sample on an edge, and NaN")
    end subroutine even_bins

    subroutine other_edges()
        real(real64), parameter :: given(5) = [-1.0_real64, 3.0_real64, 3.0_real64, 7.5_real64, &
            19.0_real64]
        integer(int64) :: counts(4)
        real(real64) :: edges(5)

        call cuatom_histogram(a, counts=counts, given_edges=given, edges=edges)
        call check(all(counts == tally(host, given, host == host)) .and. all(edges == given), &
            "given edges")
        call cuatom_histogram(a, counts=counts, given_edges=upload(given + 1))
        call check(all(counts == tally(host, given + 1, host == host)), &
            "edges on the samples' side")
        call cuatom_histogram(a, 1, 16, counts, log=.true., edges=edges)
        call check(all(abs(edges - [1, 2, 4, 8, 16]) < 1.0e-13_real64), "logarithmic edges")
        call check(all(counts == tally(host, edges, host == host)), "logarithmic bins")
        call cuatom_histogram(a, counts=counts, edges=edges)
        call check(all(edges == [0, 5, 10, 15, 20]), "the data's range")
        call check(all(counts == tally(host, edges, host == host)), "bins over it")
        call cuatom_histogram(a, counts=counts, log=.true., edges=edges)
        call check(edges(1) == 1 .and. edges(5) == 20 .and. sum(counts) == count(host > 0), &
            "the positive data's range")
    end subroutine other_edges

    subroutine integers()
        integer(int64), parameter :: far = 2_int64**60
        integer(int64) :: counts(4), outside(3)
        integer(int32), pointer :: keys(:, :)
        real(real64) :: sums(2)
        integer :: k

        call cuatom_histogram(upload([-1999999999, 0, 1999999999]), -2000000000, 2000000000, counts)
        call check(all(counts == [1, 0, 1, 1]), "a width beyond int32")
        call cuatom_histogram(upload(far + [0, 1, 1, 4]), far, far + 4, counts)
        call check(all(counts == [1, 2, 0, 1]), "integers that no double holds")
        keys => upload(int(host))
        call cuatom_histogram(keys, 0.5, 2.5, sums, weights)
        call check(all(sums == [(sum(host_weights, host == k), k=1, 2)]), "integers in real bounds")
        call cuatom_bincount(keys, counts, outside=outside)
        call check(all(counts == [(count(host == k), k=1, 4)]), "keys count from 1")
        call check(all(outside == [count(host == 0), count(host > 4), 0]), "keys outside")
        call cuatom_bincount(upload(int(host, int64)), counts, upload(wet), accumulate=.true.)
        call check(all(counts == [(count(host == k) + count(wet .and. host == k), k=1, 4)]), &
            "masked keys, accumulated")
    end subroutine integers

    subroutine joint()
        real(real64), target :: given(3)
        integer(int64) :: counts(4, 2), cube(4, 2, 2), outside(3, 2)
        real(real64) :: sums(4, 2), edges(5, 2), other(nx, ny)
        type(cuatom_view) :: variables(3)
        type(cuatom_axis) :: axes(3)
        logical :: inside(nx, ny)
        integer :: i, j

        given = [1, 4, 17]
        other = host(nx:1:-1, :)
        variables = [cuatom_view(a), cuatom_view(a(nx:1:-1, :)), cuatom_view(a)]
        axes = [cuatom_axis(), cuatom_axis(given_edges=given), cuatom_axis(0, 24)]
        call cuatom_histogram(variables(:2), axes(:2), counts, edges=edges, outside=outside)
        call check(all(edges(:, 1) == [0, 5, 10, 15, 20]) .and. all(edges(:3, 2) == given), &
            "joint edges")
        call check(all(outside(:, 2) == [count(other < 1), count(other > 17), 0]), "joint outside")
        call cuatom_histogram(variables(:2), axes(:2), sums, cuatom_view(weights), &
            cuatom_view(upload(wet)))
        call cuatom_histogram(variables, axes, cube)
        do j = 1, 2
            do i = 1, 4
                inside = in_bin(host, edges(:, 1), i) .and. in_bin(other, given, j)
                call check(counts(i, j) == count(inside), "two variables")
                call check(sums(i, j) == sum(host_weights, inside .and. wet), "two, weighted")
                call check(all(cube(i, j, :) == [count(inside .and. host < 12), &
                    count(inside .and. host >= 12)]), "three variables")
            end do
        end do
    end subroutine joint
end module test_histograms
