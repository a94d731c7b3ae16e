#!/usr/bin/env bash
# Generates C structs, and checks that the datatype of each has the footprint that the compiler
# gives the struct. Arguments are flags for the compiler.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
read -ra cc <<<"$CC $*"

if ! echo '#include <errno.h>
int main(void) { return 0; }' | "${cc[@]}" -x c - -o "$work/probe" || ! "$work/probe"; then
    echo "skipped: '${cc[*]}' cannot build programs that run here"
    exit 77
fi

types=(ShortInt DoubleInt LongDoubleInt)
known=('PAIR(ShortInt, MPI_SHORT_INT)' 'PAIR(DoubleInt, MPI_DOUBLE_INT)'
    'PAIR(LongDoubleInt, MPI_LONG_DOUBLE_INT)')
for basic in char:CHAR short:SHORT int:INT long:LONG 'long long:LONG_LONG' float:FLOAT \
    double:DOUBLE 'long double:LONG_DOUBLE' bool:C_BOOL wchar_t:WCHAR int64_t:INT64_T \
    MPI_Aint:AINT 'float _Complex:C_COMPLEX' 'double _Complex:C_DOUBLE_COMPLEX' \
    'long double _Complex:C_LONG_DOUBLE_COMPLEX'; do
    types+=("${basic%:*}")
    known+=("BASIC(${basic%:*}, MPI_${basic#*:})")
done
letter=3 predefined=${#types[@]}

# Writes a struct of the types with these numbers, which later structs can use as a member.
emit() {
    local name=S${#types[@]} fields='' members='' number length
    for number; do
        length=$((RANDOM % 4 ? 1 : 2 + RANDOM % 2))
        members+=", MEMBER($name, m${#fields}, $length, ${known[number]})"
        fields+="${types[number]} m${#fields}[$length]; "
    done
    echo "typedef struct { $fields} $name;"
    echo "Known known_$name [[maybe_unused]] = CHECK($name$members);"
    types+=("$name")
    known+=("known_$name")
}

RANDOM=1
{
    for ((i = 0; i < predefined; i++)); do
        emit $i $letter
        emit $letter $i
        emit $letter $i $letter
    done
    for ((i = 0; i < 150; i++)); do
        numbers=()
        for ((m = RANDOM % 5; m >= 0; m--)); do
            numbers+=($((RANDOM % (RANDOM % 4 ? predefined : ${#types[@]}))))
        done
        emit "${numbers[@]}"
    done
} >"$work/structs.inc"

"${cc[@]}" -std=gnu23 -Wall -Wextra -D_GNU_SOURCE -ffunction-sections -Wl,--gc-sections -pthread \
    -I"$work" -I"$BUILDDIR/include" -I"$SRCDIR/include" -I"$SRCDIR/src" -o "$work/padding" \
    "$SRCDIR"/test/mpi/datatype/padding.c "$SRCDIR"/src/mpir/datatype/*.c \
    "$SRCDIR"/src/util/{buffer,error,pool,settings}.c
"$work/padding"
