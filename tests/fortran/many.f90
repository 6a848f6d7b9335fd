!> Several results in one pass, lists of boxes, and accumulators.
module test_many
    use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
    use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
    ! allow(use-all)
    use cuatom
    ! allow(use-all)
    use cuatom_operators
    use testing, only: check, check_failure, message, nan, random, random_mask, random_values, &
        release_uploads, same, scene, side, status, trials, upload
    implicit none(type, external)
    private
    public :: run_many

    integer, parameter :: nx = 6, ny = 5, nz = 4

contains

    subroutine run_many()
        integer :: trial

        do trial = 1, trials(20)
            write (scene, "(a, i0)") "several results, trial ", trial
            call compare_results()
            call compare_levels()
            call compare_lists()
            call release_uploads()
        end do
        scene = "several results"
        call keep_requests()
        call leave_results_on_their_side()
        call take_odd_lists()
        call refuse_requests()
        call keep_sums()
        call release_uploads()
    end subroutine run_many

    function random_field(specials) result(field)
        logical, intent(in) :: specials
        real(real64) :: field(nx, ny, nz)

        field = reshape(random_values(size(field), specials), shape(field))
    end function random_field

    subroutine compare_results()
        real(real64) :: a(nx, ny, nz), b(nx, ny, nz)
        logical :: wet(nx, ny, nz)
        type(cuatom_expression) :: div, vol, q
        type(cuatom_view) :: mask, keys
        type(cuatom_result) :: r(8)
        real(real64), pointer :: there(:, :, :)
        logical, pointer :: wet_there(:, :, :)
        integer(int32), pointer :: keys_there(:)

        a = random_field(.false.)
        b = random_field(.true.)
        wet = reshape(random_mask(size(wet), random(0, 100)), shape(wet))
        there => upload(a)
        div = cuatom_expression(there) - 3
        vol = cuatom_view(there)
        there => upload(b)
        q = cuatom_view(there)
        wet_there => upload(wet)
        mask = cuatom_view(wet_there)
        keys_there => upload([huge(0), 5, huge(0)])
        keys = cuatom_view(keys_there)

        call cuatom_reduce_many([cuatom_max_of(abs(div)), cuatom_sum_of(div*vol), &
            cuatom_count_of(q > 0), cuatom_min_of(q, wet_there), cuatom_sum_of(vol, mask=q > 0), &
            cuatom_sum_of(keys), cuatom_max_of(vol, mask=.false.), &
            cuatom_min_of(vol, filter=cuatom_filter(q < 0, absolute=.true., above=2))], r)
        call check(r(1)%value == maxval(abs(a - 3)) .and. all(r(1)%subscript(:3) &
            == maxloc(abs(a - 3))) .and. r(1)%box == 1 .and. r(1)%owner == -1, "a maximum")
        call check(r(2)%value == sum((a - 3)*a), "a sum")
        call check(r(3)%integer == count(b > 0) .and. r(3)%value == count(b > 0), "a count")
        call check(same(r(4)%value, minval(b, wet)) .and. all(r(4)%subscript(:3) &
            == minloc(b, wet)) .and. r(4)%nans == count(wet .and. ieee_is_nan(b)), "a view's mask")
        call check(r(5)%value == sum(a, b > 0), "a computed mask")
        call check(r(6)%integer == 2_int64*huge(0) + 5, "another type and shape")
        call check(r(7)%value == -huge(a) .and. r(7)%index == 0 .and. r(7)%box == 0, "no element")
        call check(r(8)%value == minval(abs(a), b < 0 .and. abs(a) > 2), "a filter")
    end subroutine compare_results

    subroutine compare_levels()
        real(real64) :: a(nx, ny, nz)
        real(real64), pointer :: there(:, :, :)
        type(cuatom_expression) :: w
        type(cuatom_result) :: levels(nz, 2), haloed(0:nz + 1, 2), rows(ny)
        integer :: k

        a = random_field(.false.)
        there => upload(a)
        w = cuatom_view(there)
        call cuatom_reduce_many([cuatom_sum_of(w**2), cuatom_max_of(w, w < 0)], levels, per=3)
        haloed%value = 7
        call cuatom_reduce_many([cuatom_sum_of(w**2), cuatom_max_of(w, w < 0)], haloed(1:nz, :), 3)
        do k = 1, nz
            call check(levels(k, 1)%value == sum(a(:, :, k)**2), "a sum per level")
            call check(levels(k, 2)%value == maxval(a(:, :, k), a(:, :, k) < 0) .and. &
                all(levels(k, 2)%subscript(:2) == maxloc(a(:, :, k), a(:, :, k) < 0)), &
                "a maximum per level")
        end do
        call check(all(haloed(1:nz, :)%value == levels%value) .and. all(haloed(1:nz, :)%index &
            == levels%index) .and. all(haloed(::nz + 1, :)%value == 7), "results with gaps")
        call cuatom_reduce_many([cuatom_count_of(w)], rows, per=2)
        call check(all(rows%integer == sum(count(a /= 0, 1), 2)), "one request per level")
    end subroutine compare_levels

    !> A vector is cut at random, so the intrinsics on the whole give the answers.
    subroutine compare_lists()
        integer, parameter :: n = 200
        real(real64) :: a(n), total
        logical :: wet(n), odd(n)
        real(real64), pointer :: there(:)
        logical, pointer :: wet_there(:)
        type(cuatom_view), allocatable, target :: boxes(:), masks(:)
        type(cuatom_expression), allocatable, target :: doubled(:), negative(:)
        type(cuatom_accumulator) :: kept
        type(cuatom_result) :: r(5)
        integer :: first(13), b, count_of_boxes

        a = random_values(n, .false.)
        wet = random_mask(n, 60)
        wet(n) = .true.
        there => upload(a)
        wet_there => upload(wet)
        count_of_boxes = random(1, size(first) - 1)
        allocate (boxes(count_of_boxes), masks(count_of_boxes), doubled(count_of_boxes), &
            negative(count_of_boxes))
        first(1) = 1
        do b = 1, size(boxes)
            first(b + 1) = merge(n + 1, min(first(b) + random(0, 40), n + 1), b == size(boxes))
            boxes(b) = cuatom_view(there(first(b):first(b + 1) - 1))
            masks(b) = cuatom_view(wet_there(first(b):first(b + 1) - 1))
            doubled(b) = 2*boxes(b)
            negative(b) = boxes(b) < 0
            odd(first(b):first(b + 1) - 1) = mod(b, 2) == 1
        end do

        call check(cuatom_minval(boxes) == minval(a), "minval of a list")
        call check(cuatom_maxval(doubled, masks) == 2*maxval(a, wet), "maxval of expressions")
        call check(cuatom_sum(boxes, negative) == sum(a, a < 0), "a list of computed masks")
        call check(cuatom_count(negative, mask=.true.) == count(a < 0), "count of a list")
        call check(cuatom_count(masks, negative) == count(wet .and. a < 0), "a masked count")
        call check(cuatom_sum(doubled, .false.) == 0, "a list's scalar mask")
        call check(cuatom_sum(boxes, masks, cuatom_filter(invert=.true., absolute=.true.)) &
            == sum(abs(a), .not. wet), "a list's filter")
        total = cuatom_sum(boxes(::2), masks(::2))
        call check(total == sum(a, odd .and. wet), "a section of a list")
        call check(cuatom_sum(doubled(::2)) == 2*sum(a, odd), "a section of expressions")

        call cuatom_reduce_many([cuatom_min_of(boxes), cuatom_max_of(doubled, masks), &
            cuatom_count_of(negative(::2)), cuatom_sum_of(boxes(size(boxes):1:-1), &
            negative(size(boxes):1:-1)), cuatom_sum_of(boxes(1))], r)
        call check(first(r(1)%box) + r(1)%subscript(1) - 1 == minloc(a, 1), "a box")
        call check(first(r(2)%box) + r(2)%subscript(1) - 1 == maxloc(a, 1, wet), "a masked box")
        call check(r(3)%integer == count(a < 0 .and. odd), "a request on a section")
        call check(r(4)%value == sum(a, a < 0), "a request on a reversed list")
        call check(r(5)%value == sum(a(:first(2) - 1)), "a request on one box")

        call cuatom_accumulate(kept, boxes)
        call cuatom_accumulate(kept, doubled, masks)
        call check(cuatom_sum(kept) == sum(a) + 2*sum(a, wet), "accumulated lists")
    end subroutine compare_lists

    type(cuatom_request) function request_for(x, k) result(request)
        type(cuatom_view), intent(in) :: x
        integer, intent(in) :: k

        request = cuatom_sum_of(x*k, filter=cuatom_filter(mask=x > mod(k, 3)))
    end function request_for

    !> Requests outlive the expressions that they were made of, and are copied like numbers.
    subroutine keep_requests()
        real(real64), pointer :: there(:)
        type(cuatom_request), allocatable :: requests(:), copies(:)
        type(cuatom_result) :: r(256)
        type(cuatom_view), target :: boxes(1)
        integer, parameter :: above(0:2) = [6, 5, 3]
        integer :: k

        there => upload([1.0_real64, 2.0_real64, 3.0_real64])
        allocate (requests(size(r)))
        requests(:) = [(request_for(cuatom_view(there), k), k=1, size(r))]
        allocate (copies, source=requests)
        requests(:) = cuatom_count_of(cuatom_view(there) < 0)
        deallocate (requests)
        call cuatom_reduce_many(copies, r)
        call check(all(r%value == [(k*above(mod(k, 3)), k=1, size(r))]), "kept requests")
        call cuatom_reduce_many(copies(5:1:-2), r(1:5:2))
        call check(all(r(:5)%value == [15, 6, 18, 20, 5]), "sections of requests and results")
        call cuatom_reduce_many(copies(:0), r(:0))

        boxes(1) = cuatom_view(there)
        copies(1) = cuatom_sum_of(boxes)
        boxes(1) = cuatom_view(there(2:))
        call cuatom_reduce_many(copies(:1), r(:1))
        call check(r(1)%value == 5, "a request refers to its list")
    end subroutine keep_requests

    subroutine leave_results_on_their_side()
        real(real64), pointer :: there(:, :)
        type(cuatom_result), pointer :: results(:, :)
        type(cuatom_result) :: here(3, 2)
        type(cuatom_context) :: ctx
        type(cuatom_view) :: x

        there => upload(reshape([1.0_real64, 2.0_real64, 4.0_real64, 8.0_real64], [2, 2]))
        x = cuatom_view(there)
        call cuatom_context_create(ctx)
        call cuatom_allocate(results, [3, 2], memory=side)
        call cuatom_copy(results, here) ! one is never written
        call cuatom_set_async(side /= CUATOM_MEMORY_HOST, ctx)
        call cuatom_reduce_many([cuatom_sum_of(x), cuatom_min_of(x)], results(2:, :), 2, ctx)
        call cuatom_reduce_many([cuatom_max_of(x)], results(1:1, 1), ctx=ctx)
        call check(cuatom_sum([x, x], ctx=ctx) == 30, "a function waits")
        call cuatom_synchronize(ctx)
        call cuatom_copy(here, results)
        call check(all(here(:, 1)%value == [8, 3, 12]) .and. all(here(2:, 2)%value == [1, 4]), &
            "results on the data's side")
        call cuatom_deallocate(results)
        call cuatom_context_destroy(ctx)
    end subroutine leave_results_on_their_side

    subroutine take_odd_lists()
        type :: patch
            type(cuatom_view) :: density, energy
        end type patch
        type(patch), target :: patches(2)
        type(cuatom_view), target :: none(0)
        type(cuatom_expression), target :: no_expressions(0)
        type(cuatom_result) :: r(2)
        real(real32), pointer :: single(:)
        integer(int64), pointer :: wide(:)
        real(real64) :: value
        integer :: last

        call check(cuatom_minval(none) == huge(value), "minval of no boxes")
        call check(cuatom_maxval(no_expressions, none) == -huge(value), "maxval of no boxes")
        call check(cuatom_sum(none, .true., cuatom_filter(invert=.true.)) == 0, "sum of no boxes")
        call check(cuatom_count(no_expressions) == 0, "count of no boxes")
        call cuatom_reduce_many([cuatom_min_of(none), cuatom_sum_of(no_expressions)], r)
        call check(r(1)%box == 0 .and. r(2)%value == 0, "requests on no boxes")

        single => upload([1.0_real32, 2.0_real32**30, 4.0_real32, 8.0_real32])
        patches(1) = patch(cuatom_view(single(1:1)), cuatom_view(single(3:3)))
        patches(2) = patch(cuatom_view(single(2:2)), cuatom_view(single(4:4)))
        call check(cuatom_sum(patches%density) == 2**30 + 1, "real32 boxes")
        call check(cuatom_sum(patches%energy) == 12, "a list of members")
        ! gfortran cannot point to members. What matters is that it never gives the wrong ones.
        do last = 1, 2
            call cuatom_reduce_many([cuatom_sum_of(patches(:last)%energy)], r(:1), errmsg=message, &
                stat=status)
            if (status == CUATOM_SUCCESS) then
                call check(r(1)%value == merge(4, 12, last == 1), "a request on members")
            else
                call check_failure(CUATOM_ERROR_ARGUMENT, "a list is a member of structures")
            end if
        end do

        wide => upload([2_int64**53, 1_int64])
        value = cuatom_sum([cuatom_view(wide(:1)), cuatom_view(wide(2:))], errmsg=message, &
            stat=status)
        call check_failure(CUATOM_ERROR_ARGUMENT, "cuatom_sum: this integer result does not fit")
    end subroutine take_odd_lists

    subroutine refuse_requests()
        type(cuatom_request), save :: unset(1)
        type(cuatom_view), pointer :: nowhere(:)
        type(cuatom_view), target :: boxes(2)
        type(cuatom_result) :: r(2), levels(2, 3)
        real(real64), pointer :: there(:)
        type(cuatom_view) :: x

        there => upload([1.0_real64, 2.0_real64, 3.0_real64])
        x = cuatom_view(there)
        boxes = x
        nowhere => null()
        r%value = 7
        call refuse(cuatom_sum_of(x + cuatom_view(there(2:))), "extents 3 and 2")
        call refuse(cuatom_sum_of(x, mask=1), "mask has the wrong type")
        call refuse(cuatom_sum_of(x, x > 0, cuatom_filter(x < 0)), "filter holds a mask too")
        call refuse(cuatom_sum_of(x, filter=cuatom_filter(above="1")), "a bound in filter")
        call refuse(cuatom_sum_of(boxes, boxes(:1)), "a list of the same length")
        call refuse(cuatom_sum_of(boxes, x > 0), "a list of the same length")
        call refuse(cuatom_sum_of(nowhere), "a list is not allocated")
        call refuse(cuatom_sum_of(boxes, nowhere), "a list is not allocated")
        call cuatom_reduce_many(unset, r(:1), errmsg=message, stat=status)
        call check_failure(CUATOM_ERROR_ARGUMENT, "one of the requests has no value")
        call cuatom_reduce_many([cuatom_sum_of(x)], r, errmsg=message, stat=status)
        call check_failure(CUATOM_ERROR_ARGUMENT, "results")
        call cuatom_reduce_many([cuatom_sum_of(x), cuatom_min_of(x)], levels, 1, errmsg=message, &
            stat=status)
        call check_failure(CUATOM_ERROR_ARGUMENT, "one column for each request")
        call check(all(r%value == 7), "a refusal leaves the results alone")

    contains

        subroutine refuse(second, words)
            type(cuatom_request), intent(in) :: second
            character(*), intent(in) :: words

            call cuatom_reduce_many([cuatom_min_of(x), second], r, errmsg=message, stat=status)
            call check(index(message, "cuatom_reduce_many: request 2") == 1, trim(message))
            call check_failure(CUATOM_ERROR_ARGUMENT, words)
        end subroutine refuse
    end subroutine refuse_requests

    subroutine keep_sums()
        real(real64), parameter :: large = 2.0_real64**200, small = 2.0_real64**(-200)
        type(cuatom_accumulator) :: total, initial, budgets(3)
        real(real64), pointer :: rho(:, :)
        logical, pointer :: wet(:, :)
        integer(int64), pointer :: wide(:)
        real(real64) :: value

        call check(cuatom_sum(total) == 0, "an accumulator starts at zero")
        rho => upload(reshape([large, 1.0_real64, 2.0_real64, 4.0_real64], [2, 2]))
        wet => upload(reshape([.false., .true., .false., .true.], [2, 2]))
        call cuatom_accumulate(initial, rho)
        total = initial
        call cuatom_accumulate(total, small)
        call check(cuatom_sum(total) == large, "rounded once")
        call check(cuatom_sum(total - initial) == small, "nothing is lost")
        call check(cuatom_sum(-total + initial + initial - total) == -2*small, "+ and -")

        total = cuatom_accumulator()
        call cuatom_accumulate(total, rho, wet)
        call cuatom_accumulate(total, cuatom_view(rho)*10, mask=cuatom_view(rho) < 3)
        call cuatom_accumulate(total, cuatom_view(rho), filter=cuatom_filter(at_most=1))
        call cuatom_accumulate(total, rho, .false.)
        call cuatom_accumulate(total, 100)
        call cuatom_accumulate(total, 0.5_real32, mask=.true.)
        call check(cuatom_sum(total) == 136.5_real64, "arrays, views, expressions and scalars")

        wide => upload([huge(0_int64), huge(0_int64)])
        call cuatom_accumulate(budgets(1), wide)
        call cuatom_accumulate(budgets(2), nan())
        budgets(3) = total
        call check(all(same(cuatom_sum(budgets), [2.0_real64**64, nan(), 136.5_real64])), "several")
        call check(all(cuatom_sum(budgets(::2) - budgets(1)) == [0.0_real64, -2.0_real64**64]), &
            "differences of several")

        call cuatom_accumulate(total, rho, wet(:1, :), errmsg=message, stat=status)
        call check_failure(CUATOM_ERROR_ARGUMENT, "cuatom_accumulate: ")
        call check(cuatom_sum(total) == 136.5_real64, "a refusal leaves the total alone")
        value = cuatom_sum(total, .true., errmsg=message, stat=status)
        call check_failure(CUATOM_ERROR_ARGUMENT, "an accumulator takes no mask")
        value = cuatom_minval(total, errmsg=message, stat=status)
        call check_failure(CUATOM_ERROR_ARGUMENT, "has the wrong type")
    end subroutine keep_sums
end module test_many
