# Programs outside the tree, each built on one installed package.
cmake_minimum_required(VERSION 3.13)
project(user C)
find_package(PkgConfig REQUIRED)

pkg_check_modules(cuatom REQUIRED IMPORTED_TARGET cuatom)
add_executable(version version.c)
target_link_libraries(version PkgConfig::cuatom)

pkg_check_modules(cuatom_fortran IMPORTED_TARGET cuatom-fortran)
if(cuatom_fortran_FOUND)
  enable_language(Fortran)
  add_executable(minimum minimum.f90)
  target_link_libraries(minimum PkgConfig::cuatom_fortran)
endif()

pkg_check_modules(cuatom_mpi IMPORTED_TARGET cuatom-mpi)
if(cuatom_mpi_FOUND)
  find_package(MPI REQUIRED COMPONENTS C)
  add_executable(taylor_green_c taylor_green_c.c)
  target_link_libraries(taylor_green_c PkgConfig::cuatom_mpi MPI::MPI_C m)
endif()

pkg_check_modules(cuatom_mpi_fortran IMPORTED_TARGET cuatom-mpi-fortran)
if(cuatom_mpi_fortran_FOUND)
  find_package(MPI REQUIRED COMPONENTS Fortran)
  add_executable(taylor_green taylor_green.f90)
  target_link_libraries(taylor_green PkgConfig::cuatom_mpi_fortran MPI::MPI_Fortran)
endif()
