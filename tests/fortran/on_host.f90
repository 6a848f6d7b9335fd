program on_host
    use cuatom, only: CUATOM_MEMORY_HOST
    use suite, only: run_suite
    implicit none(type, external)

    call run_suite(CUATOM_MEMORY_HOST)
end program on_host
