#!/usr/bin/env bash
# Programs of all three kinds compile against our files with no warning, and run.
# shellcheck source=common.sh
source "$SRCDIR/test/fortran/common.sh"

read -ra compiler <<<"$FC $(grep -oE -- '-f(no-)?sanitize[^ ]*' <<<"$CFLAGS" | xargs)"
compiler+=(-O2 -Wall -Wno-unused-dummy-argument -Werror -I"$STAGED/include")
libraries=(-L"$STAGED/lib" -lmpifort -lmpi)
try header.f "${compiler[@]}"
try module.f90 "${compiler[@]}"
try f08.F90 "${compiler[@]}" -std=f2018
try sections.F90 "${compiler[@]}" -std=f2018
try chapters.f90 "${compiler[@]}" -std=f2018

echo "== mpif.h in free form"
printf '%s\n' "include 'mpif.h'" end >free.f90
"${compiler[@]}" -std=f2008 -fsyntax-only free.f90

echo "== A missing ierror does not compile"
printf '%s\n' 'use mpi' 'call MPI_Barrier(MPI_COMM_WORLD)' end >wrong.f90
[[ $("${compiler[@]}" -fsyntax-only wrong.f90 2>&1) == *'Missing actual argument'*ierror* ]]
