#!/usr/bin/env bash
# How quickstart gets its packages, with stand-ins for the system's commands; what ours refuses.
# shellcheck source=common.sh
source "$SRCDIR/test/tools/common.sh"

stand_in() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}
PATH=$scratch:$PATH
stand_in dpkg-query 'case $* in *hwloc*) echo " config-files" ;; *uthash*) exit 1 ;;
    *) echo " installed" ;; esac'
stand_in apt-get "echo \"\$*\" >>'$scratch/asked'"
stand_in sudo 'exit 1'

stand_in id 'echo 1000'
run 1 "$SRCDIR/quickstart" --build-dir "$scratch/build"
output_has "sudo apt-get install libhwloc-dev uthash-dev"
[[ ! -e asked && ! -e build ]] || fail "quickstart went on without its packages"

stand_in id 'echo 0'
prints "" "$SRCDIR/.ci/install-packages" gcc make
[[ ! -e asked ]] || fail "apt-get ran with nothing missing"
prints "Installing missing packages: uthash-dev" "$SRCDIR/.ci/install-packages" gcc uthash-dev
[[ $(<asked) == *update*install*" --no-remove uthash-dev" ]] || fail "apt-get got: $(<asked)"

run 1 "$SRCDIR/quickstart" chek
output_has "what is 'chek'?"
run 1 "$SRCDIR/quickstart" --prefix="$scratch/a b"
output_has "whose name has a space"

mkdir -p tree/bin
run 0 cc -x c <(echo 'int main(void) { return 0; }') -o tree/bin/tool \
    -Wl,-rpath,"\$ORIGIN:/compiler/lib"
run 1 "$SRCDIR/packaging/make-deb" tree 1.0
output_has "/compiler/lib]"
output_has "a package cannot rely on these folders"
