# shellcheck shell=bash
# Builds the Fortran programs in a folder of their own, and runs them on the staged libraries.
set -euo pipefail
here=$SRCDIR/test/fortran
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Usage: try SOURCE COMPILER [OPTION]...
try() {
    echo "== $1"
    "${@:2}" "$here/$1" expect.o side.o -o program "${libraries[@]}"
    for nodes in 3 2; do
        DCMF_RANKS_PER_NODE=$nodes LD_LIBRARY_PATH=$STAGED/lib timeout -k 5 "${TEST_TIMEOUT:-120}" \
            "$MPIEXEC" -n 3 ./program </dev/null
    done
}

libraries=()
$FC -c "$here/expect.f90"
$CC -I"$STAGED/include" -c "$here/side.c"
