#!/usr/bin/env bash
# A correct program has no error and no leak under valgrind, with none of its own suppressions.
# shellcheck source=../launch/common.sh
source "$SRCDIR/test/launch/common.sh"

command -v valgrind >/dev/null || skip "needs valgrind"
[[ $CFLAGS != *-fsanitize* ]] || skip "the sanitizer does this"
checked=(valgrind -q --error-exitcode=9 --leak-check=full --default-suppressions=no)
soak=("$BUILDDIR/test/diagnose/soak" 0 1000)
run 0 "$MPIEXEC" -n 1 "${checked[@]}" "${soak[@]}" : -n 1 "${soak[@]}"
[[ $output != *==* ]] || fail "$output"
