# Programs outside the tree, each built on one target of the installed package. The project has one
# LANGUAGE, so that a target which needs the other is noticed.
cmake_minimum_required(VERSION 3.13)
project(user ${LANGUAGE})
find_package(cuatom 0.2 REQUIRED)

function(program source part)
  if(cuatom_${part}_FOUND)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE cuatom::${part} ${ARGN})
  endif()
endfunction()

if(LANGUAGE STREQUAL "C")
  program(version.c cuatom)
  program(taylor_green_c.c mpi m)
else()
  program(minimum.f90 fortran)
  program(taylor_green.f90 mpi_fortran)
endif()
