#!/usr/bin/env bash
# The layer check accepts includes that go down, and names those that do not.
# shellcheck source=common.sh
source "$SRCDIR/test/tools/common.sh"
check=(python3 "$SRCDIR/.ci/check-layers.py" src)

mkdir -p src/adi/shm src/stray
run 1 "${check[@]}"
output_has "no source files"

printf '#include %s\n' '"adi/adi.h"' '"util/pool.h"' '<mpi.h>' '<sys/mman.h>' >src/adi/shm/ring.c
prints "" "${check[@]}"

printf '%s\n' '#include "mpir/comm.h"' ' # include <coll/coll.h>' '#include "../mpir/comm.h"' \
    >src/adi/shm/ring.h
touch src/stray/clock.c
run 1 "${check[@]}"
output_has "src/adi/shm/ring.h:1: adi may not include mpir/comm.h"
output_has "src/adi/shm/ring.h:2: adi may not include coll/coll.h"
output_has "src/adi/shm/ring.h:3: write ../mpir/comm.h as"
output_has "the layer stray is not in"
