!> What the fragments across ranks take for granted besides.
module mpi_model
    use cuatom_mpi, only: cuatom_mpi_block, cuatom_mpi_extrema_record, cuatom_mpi_scalar
    implicit none(type, external)
    public

    type(cuatom_mpi_block) :: tile
    type(cuatom_mpi_extrema_record) :: found(2)
    type(cuatom_mpi_scalar) :: scalars(2)
end module mpi_model
