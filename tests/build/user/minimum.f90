program minimum
    use cuatom, only: cuatom_minval
    implicit none(type, external)

    print "(i0)", cuatom_minval([30, 10, 20])
end program minimum
