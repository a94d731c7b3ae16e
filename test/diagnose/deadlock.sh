#!/usr/bin/env bash
# What is said of programs that hang, and that nothing is said of correct ones.
# shellcheck source=../launch/common.sh
source "$SRCDIR/test/launch/common.sh"
# shellcheck source=common.sh
source "$SRCDIR/test/diagnose/common.sh"

# scene RANKS SCENE [BARRIERS]: its name is those words, joined by dots.
scene() {
    play "$(IFS=. && echo "$*")" "$MPIEXEC" -n "$1" "$scenes" "${@:2}"
}

limit=$((TEST_LATENESS + 1))
correct=(late_sender late_receiver slow_token threads_send_late returns late_child)
for name in ring sends wrong_tag wrong_comm many_requests nonblocking exits threads_all_wait \
    kinds no_root all_roots file fence locks; do
    scene 2 $name
done
for name in "${correct[@]}" reversed finalizes; do
    scene 3 "$name"
done
for name in kinds no_root all_roots absent finalizes; do
    scene 3 $name 100
done
scene 2 counts 100
scene 2 no_count
scene 1 bad_argument
scene 20 ring
scene 14 own_tags
play far_locks env DCMF_RANKS_PER_NODE=1 "$MPIEXEC" -n 2 "$scenes" locks
play alone "$scenes" ring
play bare env PATH=/nowhere "$MPIEXEC" -n 2 "$scenes" ring
play timeout "$MPIEXEC" --timeout $limit -n 3 "$scenes" one_computes
play signal timeout -s TERM $limit "$MPIEXEC" -n 3 "$scenes" one_computes
play server "$MPIEXEC" --timeout $limit -n 2 "$scenes" server
play check "$MPIEXEC" --check -n 2 "$scenes" wrong_tag
play check_early "$MPIEXEC" --check -n 3 "$scenes" early_return
play check_dup "$MPIEXEC" --check -n 2 "$scenes" lone_dup
play off env DCMF_DEADLOCK=0 MPIEXEC_TIMEOUT=$limit "$MPIEXEC" -n 2 "$scenes" ring
play report env DCMF_DEADLOCK=1 MPIEXEC_TIMEOUT=$limit "$MPIEXEC" -n 2 "$scenes" ring
play doubt env DCMF_DEADLOCK_PATIENCE=0 "$MPIEXEC" -n 2 "$scenes" threads_send_late
wait

for name in "${correct[@]}"; do
    saw "3.$name" 0
done

ended="mpiexec: deadlock: no rank can go on, so the job was ended"
place_of() {
    command -v addr2line >/dev/null || { echo "scenes+0x" && return; }
    echo "scenes.c:$(sed -n "/the line of $1/=" "$SRCDIR/test/diagnose/scenes.c")"
}
saw 1.bad_argument 6 "aborted the job with status 6 at " "$(place_of bad_argument)"
saw 2.ring 1 "$ended" "rank 0: MPI_Recv at " "rank 1: MPI_Recv at " "$(place_of ring)" \
    "cycle: 0 -> 1 -> 0" "waits for rank "{0,1}" to send with tag 9 on MPI_COMM_WORLD"
saw bare 1 "rank 0: MPI_Recv at $(realpath "$scenes")+0x"
saw alone 1 "deadlock: the job's only rank is blocked in MPI_Recv"
saw 2.threads_all_wait 1 "$ended" "rank 1: MPI_Recv"
saw 2.sends 1 "rank 0: MPI_Send" "waits for rank 1 to receive 4194304 bytes with tag 3"
saw 2.wrong_tag 1 "rank 0: MPI_Probe" "waits for any rank to send with tag 8" \
    "near miss: rank 1 has sent 4 bytes with tag 7 on MPI_COMM_WORLD"
saw 2.wrong_comm 1 "rank 0: MPI_Wait " "waits for rank 1 to send with tag 5 on %s?[2J?solver" \
    "near miss: rank 1 has sent 4 bytes with tag 5 on MPI_COMM_WORLD"
[[ $output != *"tag 55"* ]] || fail "blames a request that is not waited for: $output"
saw 2.many_requests 1 "rank 0: MPI_Waitany" "and 17 more"
saw 2.nonblocking 1 "waits for rank 1 to take part in nonblocking barrier on MPI_COMM_WORLD"
saw 2.file 1 "rank 0: MPI_File_close at " "cycle: 0 -> 1 -> 0"
saw 2.fence 1 "rank 0: MPI_Win_fence at " "cycle: 0 -> 1 -> 0"
for name in 2.locks far_locks; do
    saw $name 1 "rank "{0,1}": MPI_Win_lock at " "waits for the lock on rank "{0,1}" in a window"
    [[ $output != *" tag "* ]] || fail "shows a message of the library's own: $output"
done
saw 3.reversed 1 "ranks 0-2: MPI_Recv" "waits for rank 2 to send with any tag on communicator"

saw 20.ring 1 "ranks 0-19: MPI_Recv" "waits for its rank + 1 to send" "(20 ranks) -> 0"
(($(wc -l <<<"$output") == 4)) || fail "like ranks are not grouped: $output"
saw 14.own_tags 1 "waits for rank 12 to send with tag 11" "ranks 12-13: MPI_Recv"

saw 3.finalizes 1 "rank 0 has called MPI_Finalize, while ranks 1-2 wait for it"
saw 3.finalizes.100 15 "MPI_Bcast: rank 0 is in MPI_Finalize or MPI_Barrier"
saw 2.exits 1 "rank 0: finalized and exited" "rank 0 has called MPI_Finalize, while rank 1 waits"

saw 2.kinds 1 "mismatch on MPI_COMM_WORLD:" "rank 0 called MPI_Barrier" \
    "rank 1 called MPI_Allreduce for 4 bytes"
saw 3.kinds.100 15 "is in MPI_Allreduce"
saw 2.no_root 1 "rank 0 called MPI_Bcast with root 1" "rank 1 called MPI_Bcast with root 0"
saw 3.no_root.100 1 "rank 2 called MPI_Bcast with root 0" "cycle: 0 -> 1 -> 2 -> 0"
saw 2.all_roots 0 "mismatch on MPI_COMM_WORLD: rank 0 never took rank 1's part of bcast with root 1"
saw 3.all_roots.100 7 "gave another root"
saw 2.counts.100 1 "rank 0 called bcast with root 0 for 4 bytes" \
    "rank 1 called MPI_Bcast with root 0 for 4000 bytes"
saw 2.no_count 1 "rank 0 has gone on from the call where rank 1 waits for it in MPI_Allreduce"
saw 3.absent.100 1 "ranks 1-2: MPI_Allreduce" "waits for rank 0 to take part on MPI_COMM_WORLD"
[[ $output != *mismatch* ]] || fail "sees a mismatch where there is none: $output"

picture=("rank 0: not waiting for another rank" "ranks 1-2: MPI_Recv" "waits for rank 0 to send with tag 4")
saw timeout 124 "the job was ended after $limit s, as --timeout asks" "${picture[@]}"
saw signal 124 "the job was ended by signal 15" "${picture[@]}"
saw server 124 "as --timeout asks" "rank 1: MPI_Comm_accept"
saw check 1 "rank 0: MPI_Send at " "a program that needs buffering is not portable"
saw check_early 1 "rank 2: MPI_Bcast at " "waits for rank 1 to take part" "cycle: 0 -> 2 -> 1 -> 0"
[[ $output != *mismatch* ]] || fail "$output"
saw check_dup 1 "rank 1: MPI_Comm_dup at "
saw off 124 "as MPIEXEC_TIMEOUT asks" "cycle: 0 -> 1 -> 0"
[[ $output != *deadlock:* ]] || fail "$output"
saw report 124 "deadlock: no rank can go on. The job runs on" "as MPIEXEC_TIMEOUT asks"
saw doubt 0 "possible deadlock" "another thread may still call MPI" "rank 1: MPI_Recv"
has_lines 1 "possible deadlock" doubt.out || fail "$output"
