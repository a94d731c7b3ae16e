#!/usr/bin/env bash
# Signals reach each rank once, and no process or file outlives the job.
# shellcheck disable=SC2016 # the ranks' shells expand what is quoted
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"

mkdir tmp
export TMPDIR=$scratch/tmp

# start PROCESSES ARGUMENT...: returns when that many have printed their "pid" line.
start() {
    : >log
    "$MPIEXEC" "${@:2}" >>log 2>&1 &
    job=$!
    eventually has_lines "$1" '^pid ' log
}

start 3 -n 3 "$actor" block
while read -r pid; do
    ! grep -E "/dev/shm|$TMPDIR" "/proc/$pid/maps" || fail "a rank maps a file that could stay"
done < <(sed -n 's/^pid //p' log)
kill -USR1 $job
eventually has_lines 3 SIGUSR1 log
kill -INT $job
eventually has_lines 3 SIGINT log
kill -INT $job
waits_for 130 $job
{ are_dead log && has_lines 3 SIGINT log && has_lines 3 SIGUSR1 log; } || fail "$(<log)"

# Each rank is a script with a helper, and the MPI program is its child.
wrapped=(-n 3 sh -c 'sleep 600 & echo pid $!; "$0" block; true' "$actor")
for signal in TERM HUP KILL; do
    start 6 "${wrapped[@]}"
    kill -$signal $job
    waits_for $((128 + $(kill -l $signal))) $job
    [[ $signal != KILL ]] || eventually are_dead log
    are_dead log || fail "SIG$signal left a process"
done

trap '' HUP
start 3 -n 3 "$actor" block
kill -HUP $job
kill -TERM $job
waits_for 143 $job
trap - HUP

# Daemons are found too, and what is about to finish gets the time.
ends 0 "processes that the ranks left running" -n 2 sh -c '
    setsid sh -c "sleep 600 & echo pid \$!; echo pid \$\$; wait" &
    (sleep 0.2; echo finished) &'
echo "$output" >log
{ are_dead log && has_lines 4 pid log && has_lines 2 finished log; } || fail "$output"

# A child that mpiexec inherits from the shell is not the job's.
run 0 bash -c 'exec "$MPIEXEC" echo spared > >(sort >sorted)'
eventually has_lines 1 spared sorted
[[ -z $output && -z $(ls -A tmp) ]] || fail "$output $(ls -A tmp)"
