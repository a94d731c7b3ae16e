#!/usr/bin/env bash
# Jobs across hosts that are all this machine, behind a stand-in for ssh.
# shellcheck disable=SC2016 # the ranks' shells expand what is quoted
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"
# shellcheck source=across.sh
source "$SRCDIR/test/launch/across.sh"

mock=(-launcher-exec "'$SRCDIR/test/launch/mock-ssh'")
launch=("${mock[@]}" -launcher-fanout 1) # a chain, so that relays carry everything

text_arrives_unchanged
streams_arrive_whole
pmi_works
failures_name_their_host
signals_arrive_once
losses_end_the_job

# A relay takes the hosts below it along. A scheduler's signal to a proxy ends the job in order.
start_job 3 -hosts n1,n2,n3 "${idler[@]}"
kill -KILL "$(awk '$1 == "n2" { pid = $3 } END { print pid }' starts)"
waits_for 1 "$job"
has_lines 1 'lost the proxy on n2' log || fail "$(<log)"
eventually are_dead log
start_job 3 -hosts n1,n2,n3 "${idler[@]}"
kill -TERM "$(<n3.proxy)"
waits_for 143 "$job"
{ has_lines 1 'on n3: the proxy got signal 15' log && are_dead log; } || fail "$(<log)"

# Time spent suspended is not silence.
start_job 3 -launcher-timeout 2 -hosts n1,n2,n3 sh -c 'echo pid $$; until [ -e go ]; do sleep 0.1; done'
kill -STOP "$job"
sleep 2.5
kill -CONT "$job"
touch go
waits_for 0 "$job"

lines '#!/bin/sh' "exec '$MPIEXEC' -launcher fork -host n1 \"\$@\"" >remotely
chmod +x remotely
"${guard[@]}" python3 "$SRCDIR/test/launch/terminal.py" ./remotely "$actor"

# Each of many ranks reads the key of a rank on another host, which has exited by then if it is odd.
rm starts
hosts=150
[[ $CFLAGS != *-fsanitize* ]] || hosts=40
run 0 "$MPIEXEC" "${mock[@]}" -launcher-fanout 4 -hosts "h[1-$hosts]" bash -c '
    ask() { echo "cmd=$*" >&$PMI_FD; read -r reply <&$PMI_FD; }
    ask put key=of-$PMI_RANK value=$MOCK_HOST
    ask barrier_in
    ((PMI_RANK % 2)) && { echo $$ >gone.$PMI_RANK; exit; }
    peer=$((PMI_SIZE - 1 - PMI_RANK))
    until [[ -s gone.$peer && ! -e /proc/$(<gone.$peer) ]]; do sleep 0.2; done
    ask get key=of-$peer
    [[ $reply == *" value=h$((peer + 1))" ]] && echo right'
has_lines $((hosts / 2)) right - <<<"$output" || fail "$output"
awk -v hosts=$hosts 'seen[$1]++ || ++started[$2] > 4 { exit 1 } END { exit NR != hosts }' starts ||
    fail "not a tree: $(<starts)"

# A path that the remote shell must be given in quotes.
odd="$scratch/it's \$(a) \\b!"
mkdir "$odd"
cp "$MPIEXEC" "$odd"
prints n1 "$odd/mpiexec" "${mock[@]}" -host n1 printenv MOCK_HOST

mkdir folder
(cd folder && ends 1 "on n1: cannot run in the directory '$scratch/folder'" -host n1 \
    -launcher-exec "sh -c 'rm -r \"\$PWD\"; cd /; exec \"\$@\"'" true)

# Login scripts talk before the proxy starts, without ending their line, and while it runs.
lines 'echo Welcome; echo warning >&2; head -c 100000 /dev/zero; printf "no newline"' \
    '(for _ in $(seq 200); do printf "tick "; sleep 0.001; done) 2>&- &' >n2.login
prints "$(seq 100000)" "$MPIEXEC" "${launch[@]}" -host n1 true : -host n2 seq 100000

lines 'echo "no route to $host" >&2; exit 255' >n2.login
ends 1 "cannot start the proxy on n2: $SRCDIR/test/launch/mock-ssh exited with status 255: no route" \
    "${launch[@]}" -hosts n1,n2,n3 sleep 600
ends 1 "cannot run 'absent'" -launcher-exec absent -host n1 true
lines 'echo "@mpi-link@1 xxxxxxxxxxxxxxxxxxxxxxxx"; exec sleep 600' >n2.login
ends 1 "on n2: it sent something that is not a valid message" "${mock[@]}" -hosts n1,n2 sleep 600
lines 'echo "@mpi-link@0 "; exec sleep 600' >n2.login
ends 1 "on n2: it sent something that is not a valid message" "${mock[@]}" -hosts n1,n2 sleep 600
lines 'echo Password:; exec sleep 600' >n2.login
ends 1 "on n2: no answer for 2 s (see -launcher-timeout): Password:" "${mock[@]}" \
    -launcher-timeout 2 -host n2 true
rm n2.login

# With nobody reading, remote ranks are held back, and the news of a failure still gets through.
mkfifo stalled
exec 3<>stalled
"$MPIEXEC" "${launch[@]}" -hosts n1,n2,n3 sh -c 'echo pid $$ >>pids
    head -c 5000000 /dev/zero; touch flooded' >stalled 3<&- &
job=$!
eventually has_lines 3 pid pids
sleep 0.5
kill -KILL "$(sed -n '$s/pid //p' pids)"
eventually are_dead pids
[[ ! -e flooded ]] || fail "the ranks were not held back"
exec 3<&-
waits_for 137 $job

# Lines stay whole when a slow link holds more than a second's worth of them.
lines 'import os, time' 'while data := os.read(0, 4096):' '    os.write(1, data)' \
    '    time.sleep(0.004)' >slow.py
"${guard[@]}" "$MPIEXEC" -launcher-exec "sh -c '\"\$@\" | python3 slow.py'" -host n1:24 -l \
    sh -c 'seq -f "$PMI_RANK line %g" 7000 >numbers.$PMI_RANK; exec cat numbers.$PMI_RANK' \
    </dev/null | are_numbered 168000

# The writer of input that rank 0 does not read is held back.
{ head -c 5000000 /dev/zero && touch flooded; } | "$MPIEXEC" "${mock[@]}" -host n1 sleep 0.3 || true
[[ ! -e flooded ]] || fail "the input was not held back"
