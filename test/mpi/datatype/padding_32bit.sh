#!/usr/bin/env bash
# On i386 a double aligns to 4 bytes within a struct, and a long double has 12.
exec bash "$SRCDIR/test/mpi/datatype/padding.sh" -m32
