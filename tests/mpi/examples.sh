# Shared by the tests of the examples, which run in a directory of their own.
# shellcheck shell=sh
mpirun=$(cd "${srcdir:-.}" && pwd)/scripts/mpirun
examples=$PWD/examples/mpi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

# launch LOG RANKS EXAMPLE [ARGUMENT...]
launch() {
    log=$1 ranks=$2 example=$3
    shift 3
    "$mpirun" "$ranks" "$examples/$example" "$@" >"$log"
}

fail() {
    echo "FAIL: $1"
    tail -n 40 ./*.log
    exit 1
}
