#!/usr/bin/env bash
# How a job ends: its exit status, its one message, and the ranks' last output.
# shellcheck disable=SC2016 # the ranks' shells expand what is quoted
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"

for _ in {1..200}; do
    run 3 "$MPIEXEC" -n 2 "$actor" exit 3
done

for code in 42:42 256:1 -1:255 0:0; do
    ends "${code#*:}" "rank 1 ($actor) aborted the job" -n 3 "$actor" abort "${code%:*}"
    output_has "last words"
done
ends 139 "rank 1 ($actor) was killed by signal 11" -n 3 "$actor" crash
output_has "last words"
ends 1 "rank 1 ($actor) exited with status 0 without calling MPI_Finalize" -n 3 "$actor" desert 0
output_has "last words"
ends 1 "rank 1 (sh) exited with status 0 without calling MPI_Finalize" \
    -n 2 sh -c '"$0" desert 5; true' "$actor"
ends 1 "rank 1 (true) exited without calling MPI_Init" "$actor" hello : true

MPIEXEC_TIMEOUT=1 ends 124 "after 1 s, as MPIEXEC_TIMEOUT asks" -n 2 sleep 600
MPIEXEC_TIMEOUT=soon ends 2 "MPIEXEC_TIMEOUT: 'soon' is not a number" true
for limit in '' 0 -1 1000000; do
    MPIEXEC_TIMEOUT=$limit run 0 "$MPIEXEC" sleep 0.2
done

run 7 "$MPIEXEC" -n 2 "$actor" fail-late 7
[[ $output == "outlived rank 1" ]] || fail "$output"

# The first failure counts, not what it causes. A rank that ignores SIGTERM is killed.
ends 5 "rank 1 (sh) exited with status 5" \
    sh -c 'trap "echo cleaned up; exit 6" TERM; touch a; sleep 600 & wait' : \
    sh -c 'until [ -e a ] && [ -e b ]; do sleep 0.02; done; printf unfinished; exit 5' : \
    sh -c 'trap "" TERM; touch b; sleep 600'
output_has "cleaned up"
output_has "unfinished"
ends 9 "exited with status 9" sh -c 'seq 100000; exit 9'
[[ ${output%$'\n'*} == "$(seq 100000)" ]] || fail "output was lost"

ends 1 "is not a PMI-1 request" bash -c 'echo nonsense >&$PMI_FD; sleep 600'
ends 1 "is not a PMI-1 request" bash -c 'printf cmd=%5000s >&$PMI_FD; sleep 600'
ends 1 "'dance', which is not supported" bash -c 'echo cmd=dance >&$PMI_FD; sleep 600'
ends 1 "entered a PMI barrier twice" sleep 600 : bash -c 'yes cmd=barrier_in 2>&- >&$PMI_FD'
ends 1 "does not read the replies" bash -c 'yes cmd=get_appnum 2>&- >&$PMI_FD'
