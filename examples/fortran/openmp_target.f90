!> Finds the shallowest wet cell of arrays that OpenMP keeps on the GPU.
program openmp_target
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use cuatom, only: CUATOM_CPU, cuatom_device_count, cuatom_device_name, cuatom_device_of, &
        cuatom_minloc, cuatom_minval, cuatom_set_device, cuatom_view
    implicit none(type, external)

    integer, parameter :: n = 1000
    real(real64), allocatable :: depths(:, :)
    logical, allocatable :: wet_cells(:, :)
    real(real64) :: shallowest
    integer(int64) :: cell(2)
    character(1) :: gpu_required
    integer :: device

    ! Before the first directive, so that OpenMP joins the CUDA context that libraries use.
    if (cuatom_device_count() > 0) call cuatom_set_device(0)
    allocate (depths(0:n + 1, 0:n + 1), wet_cells(0:n + 1, 0:n + 1))
    call fill_and_search(depths, wet_cells)

    print "(2a)", "ran on ", cuatom_device_name(device)
    print "(a, f0.1, a, i0, a, i0, a)", "the shallowest wet cell holds ", shallowest, " at (", &
        cell(1), ", ", cell(2), ")"
    if (shallowest /= 1 .or. any(cell /= [300, 690])) error stop "the minimum is wrong"
    call get_environment_variable("CUATOM_REQUIRE_GPU", gpu_required)
    if (gpu_required == "1" .and. device == CUATOM_CPU) error stop "OpenMP did not use the GPU"

contains

    subroutine fill_and_search(depth, wet)
        real(real64), intent(out), target :: depth(0:n + 1, 0:n + 1)
        logical, intent(out) :: wet(0:n + 1, 0:n + 1)
        integer :: i, j

        !$omp target data map(alloc: depth, wet)
        !$omp target teams distribute parallel do collapse(2)
        do j = 0, n + 1
            do i = 0, n + 1
                depth(i, j) = abs(i - 300) + abs(j - 700) - 9 ! a pyramid of an island
                wet(i, j) = depth(i, j) > 0
            end do
        end do

        !$omp target data use_device_addr(depth, wet)
        device = cuatom_device_of(cuatom_view(depth))
        shallowest = cuatom_minval(depth(1:n, 1:n), mask=wet(1:n, 1:n))
        cell = cuatom_minloc(depth(1:n, 1:n), mask=wet(1:n, 1:n))
        !$omp end target data
        !$omp end target data
    end subroutine fill_and_search
end program openmp_target
