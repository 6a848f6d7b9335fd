#!/bin/bash
# Usage: installed.sh PACKAGE...
# `make installcheck`: programs outside the tree build on each installed pkg-config package, from a
# Makefile and from CMake, and run.
set -euo pipefail
top=$(cd "${srcdir:?}" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$top"/tests/build/user/* "$top"/examples/mpi/taylor_green{.f90,_c.c} "$scratch"
cd "$scratch"
unset MAKEFLAGS

# try PROGRAM TEXT [LAUNCHER...]: each build of the program prints the text.
try() {
    local directory
    make -s "$1"
    for directory in "${builds[@]}"; do
        echo "$directory/$1"
        "${@:3}" "$directory/$1" >printed
        grep -F -- "$2" printed || { cat printed && echo "wanted '$2'" && exit 1; }
    done
}

builds=(.)
if command -v cmake >/dev/null; then
    cmake -S . -B cmake --log-level=WARNING \
        -DMPI_C_COMPILER="$MPICC" -DMPI_Fortran_COMPILER="$MPIFC" --no-warn-unused-cli
    make -s -C cmake
    builds+=(cmake)
else
    echo "There is no cmake, so only the Makefile is tried."
fi

step="step 0.016362461737447"
for package; do
    case $package in
    cuatom) try version "$(pkg-config --modversion cuatom)" ;;
    cuatom-fortran) try minimum 10 ;;
    cuatom-mpi) try taylor_green_c "$step" "$top/scripts/mpirun" 2 ;;
    cuatom-mpi-fortran) try taylor_green "$step" "$top/scripts/mpirun" 2 ;;
    esac
done

if [[ " $* " == *" cuatom-fortran "* ]]; then
    echo "The modules' source compiles in the order that is listed."
    read -ra fc <<<"$FC"
    mkdir modules && cd modules
    sed "s|^|${fortransrcdir:?}/|" "$fortransrcdir/order.txt" | xargs "${fc[@]}" -fsyntax-only
fi

if [[ -n $NVCC ]]; then
    echo '#include <cuatom_device.cuh>' >device.cu
    "$NVCC" -I"$(pkg-config --variable=includedir cuatom)" -c device.cu
fi
echo "The installed packages work: $*"
