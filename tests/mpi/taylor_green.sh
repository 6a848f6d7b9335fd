#!/bin/sh
# The main example gives the same, known results on 1 to 4 ranks, on the GPU and
# the CPU, and in both languages.
set -eu
# shellcheck source=tests/mpi/examples.sh
. "${srcdir:-.}/tests/mpi/examples.sh"

# Leaves out what has to differ, and the cell and bars that only Fortran prints.
results() {
    sed -e 1d -e 's/ from cell.*//; s/ on rank.*//; s/%.*//' "$1"
}

for ranks in 1 2 3 4; do
    launch "$ranks.log" "$ranks" taylor_green
    # The fastest cell, at x = 0 and y = z = pi/2, allows a step of pi/192.
    grep -q "step 0.016362461737447 from cell (1, 17, 17) on rank $((ranks / 4))" "$ranks.log" ||
        fail "time step on $ranks ranks"
    [ "$(results "$ranks.log")" = "$(results 1.log)" ] || fail "histogram on $ranks ranks"
done
grep -q " 100.0%" 1.log || fail "cumulative distribution"
launch c.log 3 taylor_green_c
[ "$(results c.log)" = "$(results 1.log)" ] || fail "the C twin"

if grep -q "back end: CUDA" 1.log; then
    export CUDA_VISIBLE_DEVICES=
    launch cpu.log 2 taylor_green
    grep -q "back end: CPU" cpu.log || fail "hiding the GPU"
    [ "$(results cpu.log)" = "$(results 1.log)" ] || fail "the CPU's results"
elif [ "${CUATOM_REQUIRE_GPU-}" = 1 ]; then
    fail "no GPU"
fi
cat 4.log
