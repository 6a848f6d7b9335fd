#!/bin/bash
# Usage: installed.sh PACKAGE...
# `make installcheck`: programs outside the tree build on each installed package, and run. A Makefile
# and fpm find it through pkg-config, and CMake through find_package.
set -euo pipefail
top=$(cd "${srcdir:?}" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp "$top"/tests/build/user/* "$top"/examples/mpi/taylor_green{.f90,_c.c} "$scratch"
cd "$scratch"
unset MAKEFLAGS

# prints TEXT COMMAND...
prints() {
    echo "${*: -1}"
    "${@:2}" >printed
    grep -F -- "$1" printed || { cat printed && echo "wanted '$1'" && exit 1; }
}

# try LANGUAGE PROGRAM TEXT [LAUNCHER...]: each build of the program prints the text.
try() {
    make -s "$2"
    prints "${@:3}" "./$2"
    [[ -n $cmake ]] || return 0
    [[ -d cmake-$1 ]] || cmake -S . -B "cmake-$1" -DLANGUAGE="$1" -Dcuatom_DIR="${cmakedir:?}" |
        sed -n '/cuatom::/p'
    make -s -C "cmake-$1" "$2" >/dev/null
    prints "${@:3}" "cmake-$1/$2"
}

try_fpm() {
    mkdir -p fpm/app
    cp fpm.toml fpm
    cp minimum.f90 fpm/app/main.f90
    FPM_FC=${fc[0]} FPM_FFLAGS="${fc[*]:1} $(pkg-config --cflags cuatom-fortran)" \
        FPM_LDFLAGS="$(pkg-config --libs-only-L cuatom) -Wl,-rpath,$(pkg-config --variable=libdir cuatom)" \
        env --chdir=fpm fpm install --prefix "$PWD/fpm"
    prints 10 fpm/bin/minimum
}

cmake=$(command -v cmake) || echo "skipped CMake: there is no cmake"
step="step 0.016362461737447"
for package; do
    case $package in
    cuatom) try C version "$(pkg-config --modversion cuatom)" ;;
    cuatom-fortran) try Fortran minimum 10 ;;
    cuatom-mpi) try C taylor_green_c "$step" "$top/scripts/mpirun" 2 ;;
    cuatom-mpi-fortran) try Fortran taylor_green "$step" "$top/scripts/mpirun" 2 ;;
    esac
    # A library that needs others would still find them if the installation were moved.
    [[ $package == cuatom ]] ||
        prints "\$ORIGIN" readelf --dynamic "$(pkg-config --variable=libdir cuatom)/lib${package//-/_}.so"
done

if [[ " $* " == *" cuatom-fortran "* ]]; then
    read -ra fc <<<"$FC"
    if command -v fpm >/dev/null; then try_fpm; else echo "skipped fpm: there is no fpm"; fi
    echo "The modules' source compiles in the order that is listed."
    mkdir modules && cd modules
    sed "s|^|${fortransrcdir:?}/|" "$fortransrcdir/order.txt" | xargs "${fc[@]}" -fsyntax-only
fi

if [[ -n $NVCC ]]; then
    echo '#include <cuatom_device.cuh>' >device.cu
    "$NVCC" -I"$(pkg-config --variable=includedir cuatom)" -c device.cu
fi
echo "The installed packages work: $*"
