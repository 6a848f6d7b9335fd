#!/bin/bash
# Each library exports exactly what its header or module declares, and every symbol has a version.
# The version scripts are in abi/.
set -euo pipefail
read -ra fc <<<"${FC:-gfortran}"

symbols() {
    nm -D --defined-only ".libs/$1.so" | awk '$2 != "A" { print $3 }'
}

# The compiler's descriptions of types are left out.
exported() {
    symbols "$1" | sed -E '/@CUATOM_PRIVATE_|_MOD___/d; s/@.*//' | sort
}

in_header() {
    sed -nE 's/^[a-z][a-z_ ]*[ *](cuatom_[a-z0-9_]+)\(.*/\1/p' "${srcdir:?}/include/$1.h" | sort
}

in_module() {
    printf 'use %s\nend\n' "$1" |
        "${fc[@]}" -Imod -ffree-form -fsyntax-only -fdump-fortran-original -x f95 - |
        awk -F "['()]" '/symtree:/ { name = $4 } /MODULE-PROC/ { print "__" $3 "_MOD_" name }' |
        grep "^__$1" | sort -u
}

for library in .libs/libcuatom*.so; do
    library=$(basename "$library" .so)
    if symbols "$library" | grep -v @; then
        echo "$library exports these without a version"
        exit 1
    fi
    echo "$library: < is only declared, > is only exported"
    name=${library#lib}
    if [[ $name != *_fortran ]]; then
        diff <(in_header "$name") <(exported "$library")
    elif [[ $("${fc[@]}" --version) == "GNU Fortran"* ]]; then
        diff <(in_module "${name%_fortran}") <(exported "$library")
    fi
done
exported libcuatom | grep -x cuatom_minloc_f64
