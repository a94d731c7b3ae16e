#!/usr/bin/env bash
# On i386 a double aligns to 4 bytes within a struct, and a long double has 12.
# A GCC that was built without 32-bit libraries borrows those of Debian's gcc-multilib.
shopt -s nullglob
libraries=(/usr/lib/gcc/*/*/32 /usr/lib32)
exec bash "$SRCDIR/test/mpi/datatype/padding.sh" -m32 "${libraries[@]/#/-B}"
