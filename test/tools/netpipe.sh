#!/usr/bin/env bash
# Debian's NetPIPE, built for MPICH, passes its integrity check on our installed library.
# shellcheck source=common.sh
source "$SRCDIR/test/tools/common.sh"

command -v NPmpich2 >/dev/null || skip "NPmpich2 is missing (Debian: netpipe-mpich2)"
[[ $CFLAGS != *-fsanitize* ]] || skip "a prebuilt program cannot load a sanitized library"
lib=$("$STAGED/bin/mpicc" --showme:libdirs)

# Plain, with receives posted early, and with synchronous sends. (-z hangs on MPICH too.)
for mode in "" -a -S; do
    run 0 "$STAGED/bin/mpiexec" -n 2 env LD_LIBRARY_PATH="$lib" LD_DEBUG=libs \
        LD_DEBUG_OUTPUT="$scratch/loader" NPmpich2 -i -n 5 -u 4194304 ${mode:+"$mode"}
    [[ $output != *failed* ]] || fail "$output"
    (($(grep -c "Integrity check passed" <<<"$output") >= 40)) || fail "too few sizes: $output"
done

loaded=$(sed -n 's|.*calling init: \(.*/libmpi[^/]*\)$|\1|p' loader.*)
[[ $(grep -cF "$lib/" <<<"$loaded") == 6 && $(wc -l <<<"$loaded") == 6 ]] ||
    fail "the 6 ranks loaded: $loaded"
