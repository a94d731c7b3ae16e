#!/usr/bin/env bash
# mpiexec --simulate: SMPI's worked examples, shared links, virtual order, and the machine file.
# shellcheck source=test/tools/common.sh
source "$SRCDIR/test/tools/common.sh"
unset "${!DCMF_@}"
scenes=$BUILDDIR/test/model/scenes
machines=$SRCDIR/src/model/machines

# play SCENE RANKS LINE...: on the machine that the lines describe.
play() {
    printf '%s\n' "${@:3}" >machine
    run 0 "$MPIEXEC" --simulate machine -n "$2" "$scenes" "$1"
}

play overheads 2 'os = 1024:3e-6:5e-10;0:1e-6:1e-9' 'ois = 7e-6' 'or = 0:2e-6:0'
play transfer 2 'latency = 10e-6' 'bandwidth = 125e6' \
    'lat-factor = 0:2.015;257:1.953;732:1.950;1426:1.611' \
    'bw-factor = 0:.812;257:.338;732:.342;1426:.609'
play growing_polls 2 'iprobe = 1e-4' 'test = 1e-5'
play even_polls 2 'iprobe = 1e-4' 'test = 1e-5' 'grow-injected-times = no'
play computing 3 'compute-scale = 2.941176'
(($(nproc) < 2)) || play side_by_side 2 'compute-scale = 1' 'ranks-per-node = 2' 'node-latency = 10e-6'
play thresholds 2 'latency = 1e-3' 'iprobe = 10e-3' 'async-small-thresh = 100' \
    'send-is-detached-thresh = 1000'
output_has 'Predicted time: 0.014000000 s, for 2 ranks on 2 nodes' # MPI_Finalize has a barrier
output_has 'overhead      0.005000000 s  35.7%'
output_has 'waiting       0.009000000 s  64.3%'
play overlap 2 'latency = 1' 'bandwidth = 1e6' 'wtime = 5'
play switched 4 'bandwidth = 1e6'
play torus 6 'bandwidth = 1e6' 'torus = 6x1x1' 'hop-latency = 1'
play nodes 4 'bandwidth = 1e6' 'ranks-per-node = 2' 'node-duplex-bandwidth = 4e6'
for ranks in 5 12 24; do
    play tangle $ranks 'bandwidth = 1e6' 'duplex-bandwidth = 1.5e6' 'async-small-thresh = 65536'
done
play throng 9 'bandwidth = 1e6' 'async-small-thresh = 65536'
play order 5 'wtime = 1e-3'
output_has 'Messages between nodes are free'
play free_loops 2 'latency = 0.25'
play flood 2 'bandwidth = 1e6' 'async-small-thresh = 1000'
play other_jobs 2 'format = 1'

# Other chapters' tests hold too, on nodes of two ranks.
grep -v ^ranks-per-node "$machines/cluster.machine" >pairs
for run in pt2pt/completion:2 rma/windows:4 io/representations:3; do
    DCMF_RANKS_PER_NODE=2 run 0 "$MPIEXEC" --simulate pairs -n "${run#*:}" \
        "$BUILDDIR/test/mpi/${run%:*}.mpi"
done

# Lockboxes and the special networks have their own costs.
play collectives 2 'ranks-per-node = 2' 'node-latency = 1'
output_has 'barrier 1.0,'
DCMF_BARRIER=GI DCMF_BCAST=TREE play collectives 2 'latency = 100' 'gi-latency = 3' \
    'tree-bandwidth = 1e5'
output_has 'barrier 3.0, bcast 10.0.'

# The algorithms are those of a real run with such nodes.
DCMF_VERBOSE=1 play collectives 2 'ranks-per-node = 2'
simulated=$(grep -i dcmf <<<"$output" || true)
if (($(nproc) >= 2)); then
    DCMF_VERBOSE=1 run 0 "$MPIEXEC" -n 2 "$scenes" collectives
    [[ $simulated && $simulated == "$(grep -i dcmf <<<"$output")" ]] || fail "$simulated / $output"
fi

# Without computation, neither load nor the number of CPUs changes anything.
for name in bluegene-p cluster; do
    grep -v ^compute-scale "$machines/$name.machine" >"$name"
    command=("$MPIEXEC" --simulate "$name" -n 9 "$scenes" medley)
    for copy in 1 2; do
        timeout "${TEST_TIMEOUT:-120}" "${command[@]}" >"copy$copy" 2>&1 &
    done
    run 0 taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" "${command[@]}"
    wait
    for copy in 1 2; do
        [[ $(sort "copy$copy") == "$(sort <<<"$output")" ]] || fail "$(cat "copy$copy") / $output"
    done
done

# A profile has the virtual times, and changes none of them.
printf '%s\n' 'latency = 1' 'ois = 0.25' 'or = 0.125' 'wtime = 100' 'async-small-thresh = 99' >slow
run 0 "$MPIEXEC" --simulate slow -n 2 "$scenes" profiled
prints "$output" "$MPIEXEC" --simulate slow --profile page.html -n 2 "$scenes" profiled
output=$(grep 'id="profile"' page.html)
output_has '"simulated":true'
output_has '["MPI_Isend",1,8,250000000,0]'
output_has '["MPI_Recv",1,8,1375000000,1250000000]'
grep -Eq '\["barrier [^"]*",[0-9]+,0,[0-9]+[05]00000,0\]' page.html || fail "$output"
run 0 "$MPIEXEC" --simulate bluegene-p --profile page.html -n 9 "$scenes" medley
prints "$output" "$MPIEXEC" --simulate bluegene-p -n 9 "$scenes" medley

if [[ ${TEST_BIG:-} == 1 ]]; then
    ! output=$("$MPIEXEC" --simulate pairs -n 2 "$scenes" stuck 2>&1) || fail 'ended by itself'
    output_has 'deadlock'
fi

# ---- The file, as people save it and as they get it wrong
printf '\xef\xbb\xbf# A remark\r\n\r\n SMPI/Lat_Factor = "732:1.95;" # why\r\n' >saved
printf 'bw-factor=0.342\rlatency\xc2\xa0=\t1e-5\nasync_small_thres = 0\nbandwidth = 125e6' >>saved
run 0 "$MPIEXEC" --simulate saved -n 2 "$scenes" transfer

# refused CAUSE LINE...
refused() {
    printf '%s\n' '# first' "${@:2}" >bad
    run 2 "$MPIEXEC" --simulate bad -n 2 "$scenes" transfer
    output_has "bad, line $#: $1"
}
refused 'there is no key "latenzy"' 'latenzy = 1'
refused '"latency 1" is not of the form key = value' 'latency 1'
refused 'latency has "10us", but takes seconds' 'latency = 10us'
refused 'latency has "1,5"' 'latency = 1,5'
refused 'latency has "-1"' 'latency = -1'
refused 'latency has "nan"' 'latency = nan'
refused 'bandwidth has "0"' 'bandwidth = 0'
refused 'os has "0:1"' 'os = 0:1;5:1:1'
refused 'os has two segments for the same sizes' 'os = 5:1:1;5:2:2'
refused 'os has more than 64 segments' "os = $(printf '%d:1:1;' {0..64})"
refused 'bw-factor has a factor of 0' 'bw-factor = 0:0'
refused 'torus has "8x0"' 'torus = 8x0'
refused 'ranks-per-node has "2.5"' 'ranks-per-node = 2.5'
refused 'test was set on line 2 already' 'test = 1' 'test = 2'
refused 'format 2 needs a later release' 'format = 2'
refused 'async-small-thresh must not exceed' 'async-small-thresh = 65537'
refused 'the line is longer than' "# $(printf '%9000s' '')"
run 2 "$MPIEXEC" --simulate missing "$scenes" transfer
output_has 'cannot read the machine file missing: No such file'

echo 'torus = 2x1x1' >small
! output=$("$MPIEXEC" --simulate small -n 3 "$scenes" transfer 2>&1) || fail 'ran on too few nodes'
output_has 'has room for 2 ranks, not 3'
