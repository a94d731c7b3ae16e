#!/usr/bin/env bash
# Standard input, whole lines, prompts, and readers that are slow or gone.
# shellcheck disable=SC2016 # the ranks' shells expand what is quoted
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"

mpiexec=("${guard[@]}" "$MPIEXEC")

# Neither a finished job nor a filter that outlives its rank is cut short by a late reader.
read_late() {
    "${mpiexec[@]}" sh -c "$2" 2>&1 | { sleep 3 && cmp - <(seq "$1"); }
}
read_late 30000 'seq 30000' &
late_readers=($!)
read_late 300000 'seq 300000 &' &
late_readers+=($!)

seq 200000 >numbers
"${mpiexec[@]}" -n 2 "$actor" read 200000 <numbers &
seq 200000 | "${mpiexec[@]}" -n 2 "$actor" read 200000
waits_for 0 $!
[[ $(lines kept | { "${mpiexec[@]}" true && cat; }) == kept ]] || fail "unread input was consumed"
"${mpiexec[@]}" -n 2 sh -c 'cat && echo' <&- >&- 2>&-

# are_whole RANKS LINES LABEL: checks what `actor write` prints. In the label, R is the rank.
are_whole() {
    awk -v ranks="$1" -v each="$2" -v label="$3" '
        {
            line = substr($0, length(label) + 1)
            rank = substr(line, 1, 1)
            if (!(rank in filler)) {
                filler[rank] = sprintf("%187s", "")
                gsub(/ /, sprintf("%c", 97 + rank), filler[rank])
                prefix[rank] = label
                sub(/R/, rank, prefix[rank])
            }
            if ($0 != sprintf("%s%d %9d %s", prefix[rank], rank, seen[rank]++, filler[rank])) {
                print "line " NR " is " $0
                exit 1
            }
        }
        END { if (NR != ranks * each) { print NR " lines"; exit 1 } }'
}

"${mpiexec[@]}" -n 4 "$actor" write 5000 >file
are_whole 4 5000 '' <file
"${mpiexec[@]}" -n 4 -l "$actor" write 5000 | are_whole 4 5000 '[R] '
"${mpiexec[@]}" -n 4 --tag-output "$actor" write 5000 | {
    sleep 1.5
    are_whole 4 5000 '[1,R]<stdout>: '
}

# The answer is written only after the prompt has come.
mkfifo questions answers
"${mpiexec[@]}" -n 2 "$actor" prompt 1000 >questions <answers &
{
    IFS= read -r -N 6 -t 60 text || true
    [[ $text == 'size? ' ]] || fail "no prompt, but '$text'"
    echo 5
    read -r text
    [[ $text == 5 ]] || fail "the answer came back as '$text'"
    are_whole 2 1000 '' >&2
} <questions >answers
waits_for 0 $!

# A rank that leaves its line unfinished holds up the others only for a while.
"${mpiexec[@]}" -l sh -c 'printf "size? "; until [ -e seen ]; do sleep 0.02; done; echo 5' : \
    sh -c 'until [ -s log ]; do sleep 0.02; done; echo other' >log &
eventually grep -q other log
touch seen
waits_for 0 $!
[[ $(<log) == "$(lines '[0] size? ' '[1] other' '[0] 5')" ]] || fail "$(<log)"

# Lines far longer than any buffer stay whole too, even when the reader is slow.
"${mpiexec[@]}" -n 3 sh -c 'for _ in 1 2; do head -c 700000 /dev/zero | tr "\0" $PMI_RANK; echo; done' |
    { sleep 1.5 && cat; } >file
[[ $(tr -s 012 <file | sort | paste -sd ' ') == '0 0 1 1 2 2' ]] || fail "long lines were mixed"
(($(wc -c <file) == 6 * 700001)) || fail "long lines lost bytes"

head -c 3000000 /dev/urandom >binary
"${mpiexec[@]}" cat binary | cmp - binary
prints xxx "$MPIEXEC" -n 3 printf x
prints "$(seq 200)" "$MPIEXEC" sh -c 'for i in $(seq 1 2 200); do echo $i; echo $((i + 1)) >&2; done'
"${mpiexec[@]}" --tag-output sh -c 'echo a; echo b >&2' >out 2>err
[[ $(<out) == '[1,0]<stdout>: a' && $(<err) == '[1,0]<stderr>: b' ]] || fail "$(cat out err)"

status=0
"${mpiexec[@]}" -n 2 yes 2>err | head -n 1 >out || status=$?
[[ $status == 141 && $(<out) == y && ! -s err ]] || fail "closed stdout: $status $(<err)"
run 1 sh -c '"$MPIEXEC" -n 2 echo lost >/dev/full'
output_has "cannot write the job's output: No space left"

# With nobody reading, ranks are held back rather than buffered, and a signal still works.
mkfifo stalled
exec 3<>stalled
"$MPIEXEC" -n 2 sh -c 'echo pid $$ >>pids; head -c 50000000 /dev/zero; touch flooded' >stalled &
eventually has_lines 2 pid pids
sleep 0.5
kill -TERM $!
waits_for 143 $!
are_dead pids || fail "a rank is left"
[[ ! -e flooded ]] || fail "the ranks were not held back"

"${guard[@]}" python3 "$SRCDIR/test/launch/terminal.py" "$MPIEXEC" "$actor"
for reader in "${late_readers[@]}"; do
    waits_for 0 "$reader"
done
