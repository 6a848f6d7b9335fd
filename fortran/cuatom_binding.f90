!> cuatom.h, as Fortran sees it.
!>
!> A dummy argument that holds an address has TARGET, here and in every other
!> module. Without it gfortran takes INTENT(IN) to cover the memory pointed to,
!> and goes on using the values that a result had before the call.
module cuatom_binding
    use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int, c_int32_t, c_int64_t, &
        c_null_ptr, c_ptr, c_size_t
    implicit none(type, external)
    private

    integer, parameter, public :: CUATOM_SUCCESS = 0, CUATOM_ERROR_ARGUMENT = 1, &
        CUATOM_ERROR_MEMORY = 2, CUATOM_ERROR_NO_DEVICE = 3, CUATOM_ERROR_DEVICE = 4, &
        CUATOM_ERROR_DATA = 5, CUATOM_ERROR_MPI = 6
    integer, parameter, public :: CUATOM_CPU = -1
    integer, parameter, public :: CUATOM_MEMORY_AUTO = 0, CUATOM_MEMORY_HOST = 1, &
        CUATOM_MEMORY_DEVICE = 2, CUATOM_MEMORY_MANAGED = 3, CUATOM_MEMORY_PINNED = 4
    integer, parameter, public :: CUATOM_OP_MIN = 1, CUATOM_OP_MAX = 2, CUATOM_OP_SUM = 3

    integer, parameter, public :: max_rank = 7, max_variables = 3
    integer(c_int32_t), parameter, public :: type_absent = 0, type_f64 = 1, type_f32 = 2, &
        type_i32 = 3, type_i64 = 4, type_i8 = 5, type_unknown = -1
    integer(c_int32_t), parameter, public :: flag_invert_mask = 1, flag_absolute = 2, &
        flag_above = 4, flag_at_least = 8, flag_below = 16, flag_at_most = 32, flag_fortran = 64, &
        flag_along_dim = 128, flag_per_dim = 256, flag_accumulate = 512, flag_exclusive = 1024, &
        flag_reverse = 2048
    integer(c_int32_t), parameter, public :: bins_even = 1, bins_log = 2, bins_even_auto = 3, &
        bins_log_auto = 4, bins_given = 5, bins_integer = 6, bins_keys = 7

    !> An array as it lies in memory. A blank one stands for an absent argument.
    type, bind(c), public :: cuatom_view
        type(c_ptr) :: data = c_null_ptr
        integer(c_int32_t) :: type = type_absent
        integer(c_int32_t) :: rank = 0
        integer(c_int64_t) :: extent(max_rank) = 0
        integer(c_int64_t) :: stride(max_rank) = 0
    end type cuatom_view

    type, bind(c), public :: c_options
        integer(c_int32_t) :: size = 0
        integer(c_int32_t) :: flags = flag_fortran
        type(c_ptr) :: mask = c_null_ptr
        real(c_double) :: lower = 0, upper = 0
        integer(c_int64_t) :: dim = 0
        type(c_ptr) :: weights = c_null_ptr, segments = c_null_ptr, start = c_null_ptr
    end type c_options

    type, bind(c), public :: c_axis
        integer(c_int32_t) :: size = 0
        integer(c_int32_t) :: binning = bins_even_auto
        integer(c_int64_t) :: bins = 0
        real(c_double) :: lo = 0, hi = 0
        integer(c_int64_t) :: integer_lo = 0, integer_hi = 0
        type(c_ptr) :: edges = c_null_ptr, outside = c_null_ptr
    end type c_axis

    ! These two have no initial values, because they can lie in device memory.
    type, bind(c), public :: cuatom_extremum
        real(c_double) :: value
        integer(c_int64_t) :: integer
        integer(c_int64_t) :: index
        integer(c_int64_t) :: subscript(max_rank)
    end type cuatom_extremum

    type, bind(c), public :: cuatom_extrema_record
        type(cuatom_extremum) :: min, max
        integer(c_int64_t) :: count, nans
    end type cuatom_extrema_record

    public :: c_strlen, c_error_message, c_version, c_context_create, c_context_destroy, &
        c_set_stream, c_get_stream, c_set_async, c_get_async, c_synchronize, c_reserve, &
        c_get_scratch_bytes, c_device_count, c_device_name, c_set_device, c_get_device, &
        c_device_of, c_allocate, c_free, c_copy, c_reduce, c_extrema, c_histogram, c_scan, &
        c_scatter, c_pack, c_bin_particles

    interface
        integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
            import
            implicit none(type, external)
            type(c_ptr), value :: text
        end function c_strlen

        type(c_ptr) function c_error_message() bind(c, name="cuatom_error_message")
            import
            implicit none(type, external)
        end function c_error_message

        type(c_ptr) function c_version() bind(c, name="cuatom_version")
            import
            implicit none(type, external)
        end function c_version

        integer(c_int) function c_context_create(ctx) bind(c, name="cuatom_context_create")
            import
            implicit none(type, external)
            type(c_ptr), intent(inout) :: ctx
        end function c_context_create

        integer(c_int) function c_context_destroy(ctx) bind(c, name="cuatom_context_destroy")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx
        end function c_context_destroy

        integer(c_int) function c_set_stream(ctx, stream) bind(c, name="cuatom_set_stream")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx, stream
        end function c_set_stream

        integer(c_int) function c_get_stream(ctx, stream) bind(c, name="cuatom_get_stream")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx
            type(c_ptr), intent(inout) :: stream
        end function c_get_stream

        integer(c_int) function c_set_async(ctx, async) bind(c, name="cuatom_set_async")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx
            integer(c_int), value :: async
        end function c_set_async

        integer(c_int) function c_get_async(ctx, async) bind(c, name="cuatom_get_async")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx
            integer(c_int), intent(inout) :: async
        end function c_get_async

        integer(c_int) function c_synchronize(ctx) bind(c, name="cuatom_synchronize")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx
        end function c_synchronize

        integer(c_int) function c_reserve(ctx, bytes) bind(c, name="cuatom_reserve")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx
            integer(c_int64_t), value :: bytes
        end function c_reserve

        integer(c_int) function c_get_scratch_bytes(ctx, bytes) &
            bind(c, name="cuatom_get_scratch_bytes")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx
            integer(c_int64_t), intent(inout) :: bytes
        end function c_get_scratch_bytes

        integer(c_int) function c_device_count(count) bind(c, name="cuatom_device_count")
            import
            implicit none(type, external)
            integer(c_int), intent(inout) :: count
        end function c_device_count

        integer(c_int) function c_device_name(device, name, size) bind(c, name="cuatom_device_name")
            import
            implicit none(type, external)
            integer(c_int), value :: device
            integer(c_int64_t), value :: size
            character(kind=c_char), intent(inout) :: name(size)
        end function c_device_name

        integer(c_int) function c_set_device(ctx, device) bind(c, name="cuatom_set_device")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx
            integer(c_int), value :: device
        end function c_set_device

        integer(c_int) function c_get_device(ctx, device) bind(c, name="cuatom_get_device")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx
            integer(c_int), intent(inout) :: device
        end function c_get_device

        integer(c_int) function c_device_of(ctx, address, device) bind(c, name="cuatom_device_of")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx, address
            integer(c_int), intent(inout) :: device
        end function c_device_of

        integer(c_int) function c_allocate(ctx, memory, bytes, address) &
            bind(c, name="cuatom_allocate")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx
            integer(c_int), value :: memory
            integer(c_int64_t), value :: bytes
            type(c_ptr), intent(inout) :: address
        end function c_allocate

        integer(c_int) function c_free(ctx, address) bind(c, name="cuatom_free")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx, address
        end function c_free

        integer(c_int) function c_copy(ctx, to, from, bytes) bind(c, name="cuatom_copy")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx, to, from
            integer(c_int64_t), value :: bytes
        end function c_copy

        integer(c_int) function c_reduce(ctx, op, x, options, value, index) &
            bind(c, name="cuatom_reduce")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx, value, index
            integer(c_int), value :: op
            type(cuatom_view), intent(in), target :: x
            type(c_options), intent(in), target :: options
        end function c_reduce

        integer(c_int) function c_extrema(ctx, fields, x, options, records) &
            bind(c, name="cuatom_extrema")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx, records
            integer(c_int64_t), value :: fields
            type(cuatom_view), intent(in), target :: x(fields)
            type(c_options), intent(in), target :: options(fields)
        end function c_extrema

        integer(c_int) function c_histogram(ctx, variables, x, axes, options, counts) &
            bind(c, name="cuatom_histogram")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx
            integer(c_int), value :: variables
            type(cuatom_view), intent(in), target :: x(variables), counts
            type(c_axis), intent(in), target :: axes(variables)
            type(c_options), intent(in), target :: options
        end function c_histogram

        integer(c_int) function c_scan(ctx, op, x, options, out, total) bind(c, name="cuatom_scan")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx, total
            integer(c_int), value :: op
            type(cuatom_view), intent(in), target :: x, out
            type(c_options), intent(in), target :: options
        end function c_scan

        integer(c_int) function c_scatter(ctx, op, x, slot, options, table, index) &
            bind(c, name="cuatom_scatter")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx, index
            integer(c_int), value :: op
            type(cuatom_view), intent(in), target :: x, slot, table
            type(c_options), intent(in), target :: options
        end function c_scatter

        integer(c_int) function c_pack(ctx, x, options, values, indices, count) &
            bind(c, name="cuatom_pack")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx, x, values, indices, count
            type(c_options), intent(in), target :: options
        end function c_pack

        integer(c_int) function c_bin_particles(ctx, key, bins, options, counts, offsets, &
            permutation) bind(c, name="cuatom_bin_particles")
            import
            implicit none(type, external)
            type(c_ptr), value :: ctx, counts, offsets
            type(cuatom_view), intent(in), target :: key, permutation
            integer(c_int64_t), value :: bins
            type(c_options), intent(in), target :: options
        end function c_bin_particles
    end interface
end module cuatom_binding
