#!/usr/bin/env bash
# The library exports what its header declares and nothing of its own, and the header is portable.
set -euo pipefail
export LC_ALL=C

library=$BUILDDIR/.libs/libmpi.so.12
includes=(-I"$BUILDDIR/include" -I"$SRCDIR/include")

exported() {
    nm -D --defined-only "$library" | awk -v types="$1" '$2 ~ types { print $3 }' | sort
}

declared() {
    $CC "${includes[@]}" -E -P - <<<'#include <mpi.h>' |
        sed -nE '/^typedef/d; s/^\w+ \*?(MPI_\w+)\(.*/\1/p' | sort
}

echo "Each declared call is a weak symbol, and each weak symbol has a strong twin"
(($(declared | wc -l) == 700))
diff <(declared) <(exported W | grep -v '^MPIX_')
diff <(exported W) <(exported T | sed -n 's/^PMPI/MPI/p')

echo "All else belongs to the ABI"
diff <(exported '[^W]' | grep -v '^PMPI') - <<'END'
MPIR_Dup_fn
MPIR_F08_MPI_STATUSES_IGNORE_OBJ
MPIR_F08_MPI_STATUS_IGNORE_OBJ
MPIR_F_fail
MPIR_F_lend_dialect
MPIR_F_observe
MPI_F08_STATUSES_IGNORE
MPI_F08_STATUS_IGNORE
MPI_F_STATUSES_IGNORE
MPI_F_STATUS_IGNORE
MPI_T_PVAR_ALL_HANDLES
MPI_UNWEIGHTED
MPI_WEIGHTS_EMPTY
END

echo "The library calls none of its exported functions, and lacks none of its own"
diff <(readelf -rW "$library" | grep -E ' P?MPIX?_[A-Z](_?[a-z])') /dev/null
diff <(nm -D --undefined-only "$library" | grep MPI) /dev/null

echo "Sonames"
[[ $(readelf -d "$library") == *'soname: [libmpi.so.12]'* ]]
[[ $(readelf -d "$BUILDDIR/.libs/libmpicxx.so.12") == *'soname: [libmpicxx.so.12]'* ]]

echo "The headers are C89 and C++98"
strictly=("${includes[@]}" -pedantic -Wall -Wextra -Werror -fsyntax-only)
$CC -std=c89 -Wstrict-prototypes "${strictly[@]}" -x c - <<<'#include <mpix.h>'
if command -v c++ >/dev/null; then
    c++ -std=c++98 "${strictly[@]}" -x c++ - <<<'#include <mpix.h>'
fi

echo "The standard ABI exports its own function for each call in its header, and only functions"
library=$BUILDDIR/.libs/libmpi_abi.so.1
includes=(-I"$BUILDDIR/include/mpi_abi" -I"$SRCDIR/include/mpi_abi")
diff <(declared) <(exported W | grep -v '^MPIX_')
diff <(exported W) <(exported '[^W]' | sed 's/^PMPI/MPI/')
diff <(nm "$library" | awk '$3 ~ /^P?MPIX?_/ && $2 ~ /[TW]/ { exported[$1] = $3 }
    $3 ~ /^MPIB_MPIX?_/ { namesakes[$1] }
    END { for (a in namesakes) if (a in exported) print exported[a] }') /dev/null
$CC -std=c89 -Wstrict-prototypes "${includes[@]}" -pedantic -Wall -Wextra -Werror -fsyntax-only \
    -x c - <<<'#include <mpix.h>'
