#!/usr/bin/env bash
# Whole jobs: singletons, separate launches, other launchers, and how connected jobs end.
# shellcheck source=../../launch/common.sh
source "$SRCDIR/test/launch/common.sh"

errand=$BUILDDIR/test/mpi/dynamic/errand
err_other=15 err_name=33 # MPI_ERR_OTHER and MPI_ERR_NAME
export DCMF_NAME_DIR=$PWD/names
unset DCMF_RANKS_PER_NODE

# A singleton finds the mpiexec of its library's installation.
# shellcheck disable=SC2086 # these are lists of words
$CC $CFLAGS -I"$STAGED/include" "$SRCDIR/test/mpi/dynamic/errand.c" -o alone \
    -L"$STAGED/lib" -Wl,-rpath,"$STAGED/lib" -lmpi
run 0 ./alone spawn 2 meet disconnect end meet disconnect
output_has 'are 3 on 1 nodes'
run 7 ./alone spawn 2 abort 7 end wait

# mpiexec stays for spawned jobs, and has their status. Only connected jobs end together.
run 5 "$MPIEXEC" -n 2 "$errand" spawn 2 exit 5 end say parent
"$MPIEXEC" "$errand" spawn 1 disconnect await go say late end disconnect say early >log &
eventually has_lines 1 early log
touch go
waits_for 0 $!
has_lines 1 late log || fail "a child that outlived its parent was not heard"
run 7 "$MPIEXEC" -n 2 "$errand" spawn 2 abort 7 end wait
run 8 "$MPIEXEC" -n 2 "$errand" spawn 2 wait end abort 8
run 137 "$MPIEXEC" -n 2 "$errand" spawn 2 crash end wait
output_has 'a connected job has failed'
"$MPIEXEC" "$errand" spawn 1 disconnect abort 9 end disconnect await on say survived >log 2>&1 &
eventually has_lines 1 'aborted the job' log
touch on
waits_for 9 $!
has_lines 1 survived log || fail "a disconnected job's abort ended its parent"

# Once disconnected, a job is on its own again, and so can be found deadlocked.
run 1 "$MPIEXEC" "$errand" spawn 1 disconnect end disconnect wait
output_has deadlock

slowly=()

# serve STEP...: starts a job that publishes a port, and then does the steps.
serve() {
    rm -f server
    "${slowly[@]}" "$MPIEXEC" -n 2 "$errand" serve ocean "$@" >server 2>&1 &
    eventually has_lines 1 '^pid ' server
}

serve meet disconnect
run 0 "$MPIEXEC" -n 3 "$errand" call ocean meet disconnect
waits_for 0 $!
[[ $output$(<server) == *'are 5 on 1 nodes'* ]] || fail "printed '$output' and '$(<server)'"
serve wait
run 6 "$errand" call ocean abort 6
waits_for 6 $!

# The same while the server has yet to return from MPI_Comm_accept, as the caller has its CPU.
one_cpu=(taskset -c "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)")
slowly=("${one_cpu[@]}" nice -n 19)
serve wait
run 6 "${one_cpu[@]}" "$errand" call ocean abort 6
waits_for 6 $!
serve wait
run 137 "${one_cpu[@]}" "$errand" call ocean crash
waits_for 1 $!
slowly=()

# A first message to another node is dropped if its receiver has forgotten the sender, or has ended.
apart=(env DCMF_RANKS_PER_NODE=1 DCMF_CONNECT_TIMEOUT=1000 "$MPIEXEC" -n 2 "$errand" spawn 2)
run 0 "${apart[@]}" free touch freed await over end await freed post 8 finalize touch over
run 0 "${apart[@]}" finalize touch gone end await gone post 1000000

# The name of a job that was killed is gone with it.
serve
kill -KILL "$(sed -n 's/^pid //p' server)"
waits_for 137 $!
run $err_name "$errand" call ocean
output_has 'no running job has published "ocean"'
chmod g+w names
run $err_name "$errand" call ocean
output_has 'other users can write'
chmod g-w names

serve
DCMF_BCAST=BINOM run $err_other "$errand" call ocean
output_has 'differ in a DCMF_ setting'
waits_for $err_other $!

# This launcher knows no more than a job needs to start, not even how to abort.
run 1 python3 "$SRCDIR/test/launch/strict_server.py" 1 '' "$errand" spawn 1 end
output_has "launcher cannot start more processes"

isolated=(unshare -rnu sh -c 'ip link set lo up && hostname localhost && exec "$@"' -)
if hydra=$(command -v mpiexec.hydra) && "${isolated[@]}" true; then
    run 0 "${isolated[@]}" "$hydra" -n 2 "$errand" spawn 3 meet say 'a b' disconnect end meet disconnect
    output_has 'are 5 on 1 nodes'
    output_has 'a b'
fi
