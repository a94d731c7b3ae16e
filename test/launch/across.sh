# shellcheck shell=bash disable=SC2016,SC2154 # ranks expand what is quoted; common.sh sets the rest
# What must hold across the hosts n1, n2 and n3, however they are reached. The test sets `launch`
# to mpiexec's options for that.

# start_job PROCESSES ARGUMENT...: returns when that many have printed their "pid" line in `log`.
start_job() {
    : >log
    "$MPIEXEC" "${launch[@]}" "${@:2}" >>log 2>&1 &
    job=$!
    eventually has_lines "$1" '^pid ' log
}

# A rank that names its proxy in the file HOST.proxy, given the hosts in order, and then waits.
idler=(sh -c 'echo $PPID >n$((PMI_RANK + 1)).proxy; sleep 600 & echo pid $!; wait')

text_arrives_unchanged() {
    local odd=$'-a b\t"c\' $(d) `e` \\n\n\r*;!\xff\x01é @mpi-link@1 ' long
    long=$(seq 20000)
    mkdir -p "./$odd"
    (
        cd "./$odd" || exit
        umask 027
        export ODD=$odd LONG=$long EMPTY=''
        timeout 120 "$MPIEXEC" "${launch[@]}" -hosts n1,n2,n3 -genv SET "$odd" sh -c \
            'printf "<%s>" "$@" "$ODD" "$SET" "$LONG" "${EMPTY-unset}" "$(pwd -P)" "$(umask)" \
                >../seen.$PMI_RANK' - "$odd" '' </dev/null
    )
    printf '<%s>' "$odd" '' "$odd" "$odd" "$long" '' "$scratch/$odd" 0027 >expected
    for seen in seen.{0,1,2}; do
        cmp expected "$seen"
    done
}

# are_numbered TOTAL: labelled lines "RANK line N", each whole and in its rank's order.
are_numbered() {
    awk -v total="$1" '$0 != "[" $2 "] " $2 " line " ++seen[$2] { exit 1 } END { exit NR != total }' ||
        fail "lines were mixed or lost"
}

streams_arrive_whole() {
    head -c 1500000 /dev/urandom >binary
    "${guard[@]}" "$MPIEXEC" "${launch[@]}" -hosts n3,n2,n1 cat <binary >copy
    cmp binary copy

    "${guard[@]}" "$MPIEXEC" "${launch[@]}" -hosts n1,n2,n3 -ppn 2 -l </dev/null \
        sh -c 'seq -f "$PMI_RANK line %g" 20000' | are_numbered 120000
}

pmi_works() {
    prints_sorted "$(lines 'rank '{0..4}' of 5, program 0, universe 6, hosts 0 1 2 0 1')" \
        "$MPIEXEC" "${launch[@]}" -hosts n1,n2,n3 -ppn 2 --map-by node -n 5 "$exchange"
}

failures_name_their_host() {
    ends 7 "rank 2 (sh) on n3 exited with status 7" "${launch[@]}" -hosts n1,n2,n3 \
        sh -c '[ $PMI_RANK != 2 ] || { echo last words; exit 7; }; exec sleep 600'
    output_has "last words"
    ends 127 "on n2: cannot run 'absent': not found" "${launch[@]}" -host n1 sleep 600 : \
        -host n2 absent
}

signals_arrive_once() {
    start_job 3 -hosts n1,n2,n3 sh -c 'trap "echo USR1" USR1; trap "echo INT; exit" INT
        echo pid $$; while :; do sleep 0.05; done 2>/dev/null'
    kill -USR1 "$job"
    eventually has_lines 3 USR1 log
    kill -INT "$job"
    waits_for 130 "$job"
    { are_dead log && has_lines 3 INT log && has_lines 3 USR1 log; } || fail "$(<log)"
}

losses_end_the_job() {
    start_job 3 -hosts n1,n2,n3 "${idler[@]}"
    kill -KILL "$(<n2.proxy)"
    waits_for 1 "$job"
    has_lines 1 '^mpiexec: lost .*\bn2\b' log || fail "$(<log)"
    eventually are_dead log

    start_job 3 -hosts n1,n2,n3 "${idler[@]}"
    sed 's/^/pid /' n?.proxy >>log
    kill -KILL "$job"
    waits_for 137 "$job"
    eventually are_dead log
}
