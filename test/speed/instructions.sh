#!/usr/bin/env bash
# Holds the commonest calls to a budget of instructions, which repeats where times do not.
# The budgets are for GCC 16 and the default flags on x86-64, with about 5% to spare.
# shellcheck source=../tools/common.sh
source "$SRCDIR/test/tools/common.sh"

declare -A budgets=([send]=145 [recv]=245 [isend]=198 [irecv]=417 [put]=170 [barrier]=133
    [bcast]=200 [allreduce]=294 [allgather]=312 [alltoall]=324 [iallreduce]=1280)
calls=("${!budgets[@]}")
program=$BUILDDIR/test/speed/calls

# Waking a sleeper takes instructions too, and on a busy machine a rank that yields soon sleeps.
DCMF_SPIN=1000000000 run 0 "$MPIEXEC" -n 1 valgrind -q --tool=callgrind --combine-dumps=yes \
    --callgrind-out-file=counts '--toggle-collect=counted_*' "${calls[@]/#/--dump-after=counted_}" \
    "$program" : -n 1 "$program"

over=
while read -r call least; do
    printf '%-11s %4d instructions, of %4d\n' "$call" "$least" "${budgets[$call]}"
    ((least > 0 && least <= budgets[$call])) || over+=" $call"
    unset "budgets[$call]"
done < <(awk '/^desc: Trigger/ { call = sub(/.*counted_/, "") ? $0 : "" }
    /^totals:/ && call && (!(call in least) || $2 < least[call]) { least[call] = $2 }
    END { for (call in least) print call, least[call] }' counts | sort)
((${#budgets[@]} == 0)) || fail "not counted: ${!budgets[*]}"
[[ -z $over ]] || fail "over budget:$over"
