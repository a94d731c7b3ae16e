#!/usr/bin/env bash
# Memory per rank and the instructions of an empty poll, as the node fills up. Needs valgrind.
# shellcheck source=../launch/common.sh
source "$SRCDIR/test/launch/common.sh"

job=("$BUILDDIR/test/diagnose/machine" footprint)
declare -A memory instructions
echo "ranks  KiB per rank  instructions per empty MPI_Iprobe"
for ranks in 2 32 256; do
    run 0 "$MPIEXEC" -n $ranks "${job[@]}"
    memory[$ranks]=$output
    run 0 "$MPIEXEC" -n 1 valgrind -q --tool=callgrind --toggle-collect='poll_1000_times*' \
        --callgrind-out-file=counts "${job[@]}" : -n $((ranks - 1)) "${job[@]}"
    instructions[$ranks]=$(($(sed -n 's/^totals: //p' counts) / 1000))
    printf '%5d  %12d  %d\n' $ranks "${memory[$ranks]}" "${instructions[$ranks]}"
done
((memory[256] < 4096 && instructions[2] > 0 && instructions[256] * 10 < instructions[32] * 11)) ||
    fail "they are not bounded"
