!> Fails without `stat`, for error_stop.sh. An `errmsg` alone does not catch a failure.
program uncaught
    use cuatom, only: cuatom_minval
    implicit none(type, external)
    character(80) :: message
    integer :: lowest

    lowest = cuatom_minval([3, 1, 2], dim=2, errmsg=message)
    print "(a, i0)", "went on with ", lowest
end program uncaught
