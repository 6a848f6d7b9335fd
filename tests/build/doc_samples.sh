#!/bin/bash
# The manual's samples compile and run, and print what their "prints" comments say. A sample is a
# whole program, or C with such a comment, which becomes the body of main.
set -euo pipefail
shopt -s nullglob

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset CUATOM_EXACT
export LD_LIBRARY_PATH=$PWD/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
read -ra cc <<<"${CC:-cc}"
read -ra fc <<<"${FC:-gfortran}"

awk -v work="$work" '
    /^```(c|fortran)$/ { suffix = /c$/ ? "c" : "f90"; line = FNR; text = ""; next }
    !suffix { next }
    !/^```/ { text = text $0 "\n"; next }
    {
        page = FILENAME
        sub(/.*\//, "", page)
        file = work "/" page "-" line "." suffix
        if (text ~ /int main\(|end program/)
            printf "%s", text >file
        else if (text ~ /\/\* prints /)
            printf "#include <cuatom.h>\n#include <math.h>\n#include <stdio.h>\n" \
                "int main(void) {\n%s}\n", text >file
        close(file)
        suffix = ""
    }' "${srcdir:?}/README.md" "$srcdir"/docs/*.md

samples=("$work"/*.c)
((${#samples[@]})) || { echo "no samples were found" && exit 1; }
[[ ! -e .libs/libcuatom_fortran.so ]] || samples+=("$work"/*.f90)

for sample in "${samples[@]}"; do
    echo "== ${sample##*/}"
    if [[ $sample == *.c ]]; then
        "${cc[@]}" -std=c99 -Wall -Wextra -Werror -I"$srcdir/include" "$sample" \
            -L.libs -lcuatom -o "$work/sample"
    else
        "${fc[@]}" -Imod "$sample" -L.libs -lcuatom_fortran -lcuatom -o "$work/sample"
    fi
    printed=$("$work/sample")
    promised=$(sed -n 's|.*/\* prints \(.*\) \*/$|\1|p' "$sample")
    [[ -z $promised ]] || diff <(echo "$promised") <(echo "$printed")
done
