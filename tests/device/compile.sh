#!/bin/bash
# The device header compiles for every architecture with no flag, keeps volatile accesses, and
# refuses what it cannot do with one readable error. Needs no GPU.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
top=${srcdir:-.}

compile() {
    "${NVCC:-nvcc}" -I"$top/include" -o "$scratch/out" "$@"
}

# write_kernel PARAMETERS BODY
write_kernel() {
    printf '#include <cuatom_device.cuh>\n__global__ void k(%s) { %s }\n' "$1" "$2" >"$scratch/k.cu"
}

# refused MESSAGE ARGUMENT...: the first error holds the message.
refused() {
    echo "refused: $1"
    if compile "${@:2}" >"$scratch/log" 2>&1 || [[ $(grep -m1 error "$scratch/log") != *"$1"* ]]; then
        cat "$scratch/log"
        exit 1
    fi
}

strict=(--Werror=all-warnings -Wno-deprecated-gpu-targets '-Xcompiler=-Wall,-Wextra,-Wshadow,-Werror')
echo "no flags; C++14"
compile -c "$top/tests/device/every_form.cu"
compile -cuda -std=c++14 "${strict[@]}" "$top/tests/device/situations.cu"
architectures=$("${NVCC:-nvcc}" --list-gpu-code)
for architecture in $architectures; do
    echo "$architecture"
    compile -cubin -arch="$architecture" "${strict[@]}" "$top/tests/device/every_form.cu"
done

echo "volatile accesses are neither merged nor dropped"
write_kernel 'volatile float2 *p' 'for (int i = 0; i < 2; i++)
    cuatom::store_volatile(p, cuatom::load_volatile(p));'
compile -ptx "$scratch/k.cu"
test "$(grep -c 'ld\.volatile' "$scratch/out")" = 4
test "$(grep -c 'st\.volatile' "$scratch/out")" = 4

write_kernel 'cuatom::located<double> *p' 'cuatom::atomic_minloc(p, 1.0, 2);'
refused 'compile with -arch=sm_90' -ptx -arch=sm_80 "$scratch/k.cu"
write_kernel 'cuatom::located<double> *p' 'cuatom::block_atomic_maxloc(p, 1.0, 2);'
refused 'in a second pass' -ptx -arch=sm_89 "$scratch/k.cu"
for type in short float2 'const double'; do
    write_kernel "$type *p" 'cuatom::atomic_min(p, *p);'
    refused 'a target that is not const and is a double' -ptx "$scratch/k.cu"
done
write_kernel 'float *p' 'struct cell { float x, mass; }; cuatom::load_volatile((cell *)p);'
refused 'take vectors such as float2' -ptx "$scratch/k.cu"
refused 'is for CUDA source' -c -x c++ "$scratch/k.cu"
