#!/usr/bin/env bash
# Where ranks are bound: on machines that hwloc makes up, and really on this one.
# shellcheck disable=SC2016 # the ranks' shells expand what is quoted
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"

# places 'CPUS OF EACH RANK' OPTION...
places() {
    run 0 env HWLOC_SYNTHETIC="$machine" "$MPIEXEC" --report-bindings "${@:2}" true
    local got
    got=$(sed 's/.* is not bound/-/; s/.* CPUs //' <<<"$output" | paste -sd ' ')
    [[ $got == "$1" ]] || fail "${*:2}: got '$got', expected '$1'"
}

machine='package:2 numa:1 l3:1 core:2 pu:2'
places '-' -n 1
places '- - -' -n 3
places '0-1 2-3 4-5 6-7' -n 4
places '- - - - -' -n 5
places '0 1 2 3 4 5 6 7' -n 8
places '0 0 1 1 2 2 3 3 4 4 5 5 6 6 7 7' -n 16
places '- - - -' -n 4 --bind-to none
places '- -' -n 2 --map-by node:OVERSUBSCRIBE
places '0-1' -n 1 -bind-to core
places '0-1 2-3 4-5 6-7 0-1' -n 5 --bind-to core:overload-allowed
places '0 1 2' -n 3 --bind-to hwthread
places '0-3 4-7' -n 2 -bind-to core:2
places '0-3 4-7' -n 2 --map-by slot:PE=2
for level in socket package numa l3cache; do
    places '0-3 4-7 0-3' -n 3 --bind-to "$level"
    places '0-3 4-7' -n 2 --map-by "$level"
    places '0-1 4-5 2-3 6-7' -n 4 --map-by "$level" --bind-to core
done
places '0-3 0-3 4-7 4-7' --map-by ppr:2:socket
places '0-1 2-3 4-5 6-7' --map-by ppr:2:socket:PE=1
places '0-1 2-3 4-5 6-7' --map-by ppr:1:core
places '0-3 0-3 4-7' -n 3 --map-by core --bind-to socket
HWLOC_SYNTHETIC=$machine ends 2 "to 3 of core: it has 2" --map-by socket:pe=3 true
HWLOC_SYNTHETIC=$machine ends 2 "by l2cache: this machine reports none" --bind-to l2cache true
ends 2 "'board' is not one of none, hwthread" --bind-to board true
ends 2 "unknown qualifier 'span'" --map-by core:span true

mask=(sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status)
all=$("${mask[@]}")
last=${all##*[,-]}
prints "$all" "$MPIEXEC" "${mask[@]}"
prints "$(lines "$all" "$all")" "$MPIEXEC" -n 2 --bind-to none "${mask[@]}"
for level in none hwthread core socket; do
    prints "$(lines "$last" "$last")" taskset -c "$last" "$MPIEXEC" -n 2 --bind-to $level "${mask[@]}"
done
prints "$(lines "$last" "$last")" taskset -c "$last" "$MPIEXEC" -n 2 "${mask[@]}"

cpus=$(python3 -c 'import os; print(len(os.sched_getaffinity(0)))')
run 0 "$MPIEXEC" -n "$cpus" "${mask[@]}"
[[ $(sort -u <<<"$output" | grep -cx '[0-9]*') == "$cpus" ]] || fail "not a CPU each: $output"
