#!/usr/bin/env bash
# Programs of all three kinds that were built with Debian's MPICH run on our libraries.
mpifort.mpich -fsyntax-only -x f95 -ffree-form - <<<'use mpi; end' || exit 77 # libmpich-dev
[[ $CFLAGS != *-fsanitize* ]] || exit 77 # the programs lack the sanitizer's runtime
FC=mpifort.mpich # ours may write modules that theirs cannot read
# shellcheck source=common.sh
source "$SRCDIR/test/fortran/common.sh"

try header.f mpifort.mpich -w
try module.f90 mpifort.mpich -w
try f08.F90 mpifort.mpich -DMPICH_4
try sections.F90 mpifort.mpich -w -DMPICH_4
try chapters.f90 mpifort.mpich -w

echo "== They loaded our libraries"
loaded=$(LD_LIBRARY_PATH=$STAGED/lib ldd ./program | awk '/libmpi/ { print $3 }')
[[ $loaded == *libmpichfort* ]]
diff <(grep -v "^$STAGED/" <<<"$loaded") /dev/null

echo "== Every procedure of the standard has each name that it has there"
names() {
    nm -D --defined-only "$1" | awk '{ print $3 }' | LC_ALL=C sort
}
theirs=$(ldd ./program | awk '/libmpichfort/ { print $3 }')
diff /dev/null <(LC_ALL=C comm -23 <(names "$theirs") <(names "$STAGED/lib/libmpifort.so.12") |
    grep -iE '^p?mpir?_[a-z]{2}' | grep -viE 'delete_error|^P?MPI_Status_[cf][0-9]+[cf][0-9]*$')
