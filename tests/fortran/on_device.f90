program on_device
    use cuatom, only: CUATOM_MEMORY_DEVICE, cuatom_device_count
    use suite, only: run_suite
    use testing, only: setting_is
    implicit none(type, external)

    if (cuatom_device_count() == 0) then
        if (setting_is("CUATOM_REQUIRE_GPU", "1")) error stop "a GPU is required, but there is none"
        print "(a)", "skipped: there is no GPU"
        stop 77, quiet=.true.
    end if
    call run_suite(CUATOM_MEMORY_DEVICE)
end program on_device
