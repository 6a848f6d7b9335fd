#!/bin/bash
# The pack's `run` counts passes, failures, skips and hangs, and obeys its options.
set -euo pipefail

pack=$(mktemp -d -t 'a pack.XXXXXX')
trap 'rm -rf "$pack"' EXIT
mkdir "$pack/lists" "$pack/scripts"
cp "${srcdir:?}/scripts/pack-run" "$pack/run"
cp "$srcdir/scripts/start" "$pack/scripts"
cd "$pack"
unset CUATOM_REQUIRE_GPU CUATOM_START_UNDER
touch lists/{examples,sanitizer,bench}

add_test() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
    echo "$1" >>lists/tests
}

# expect STATUS TEXT ARGUMENT...
expect() {
    local status=0 output
    output=$(./run "${@:3}" 2>&1) || status=$?
    [[ $status == "$1" && $output == *"$2"* ]] && return
    printf 'run %s: wanted status %s and "%s", got %s and:\n%s\n' "${*:3}" "$1" "$2" $status "$output"
    exit 1
}

add_test passes 'env | grep -x CUATOM_REQUIRE_GPU=1'
add_test fails 'echo the reason; exit 3'
add_test skips 'exit 77'
add_test hangs 'sleep 60'

expect 1 "1 passed, 2 failed, 1 skipped" --timeout=2 --jobs 4 --logs "my logs"
grep "timed out after 2 s" "my logs/tests.log"
expect 0 "1 passed, 0 failed, 1 skipped" tests pass skip
expect 1 "the reason" fails
expect 1 "exit status 3" fails
expect 2 "no program matches" bench
expect 2 "positive number" --jobs none

# In place of compute-sanitizer, a script that finds a fault only as initcheck.
mkdir bin
cat >bin/compute-sanitizer <<'END'
#!/bin/sh
test "$2" != initcheck
END
chmod +x bin/compute-sanitizer
PATH=$pack/bin:$PATH
echo passes >lists/sanitizer
expect 1 "3 passed, 1 failed" sanitizer
expect 1 "FAIL: passes under initcheck" sanitizer --tools initcheck
expect 0 "2 passed, 0 failed" sanitizer --tools="MemCheck, synccheck,memcheck"
expect 2 "not 'leakcheck'" --tools memcheck,leakcheck
expect 2 "not ','" --tools ,
