#!/usr/bin/env bash
# Host lists, host files and configuration files, and which rank goes where.
# shellcheck disable=SC2016 # the ranks' shells expand what is quoted
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"

mock=(-launcher-exec "'$SRCDIR/test/launch/mock-ssh'")
where=(sh -c 'echo $PMI_RANK ${MOCK_HOST-here}')

# places HOSTS ARGUMENT...: the ranks, in order, are on these hosts.
places() {
    run 0 "$MPIEXEC" "${mock[@]}" "${@:2}" "${where[@]}"
    local found
    found=$(sort -n <<<"$output" | cut -d ' ' -f 2 | paste -sd ' ')
    [[ $found == "$1" ]] || fail "${*:2}: the ranks are on '$found', expected '$1'"
}

refuses() {
    ends 2 "$1" "${mock[@]}" "${@:2}" true
}

places 'a b' -hosts a,b
places 'a a b' -H a:2,b
places 'a a b a a' -n 5 -host a:2 -host b
places 'a' -n 1 -hosts a,b
places 'a b a' -hosts a,b,A
places 'a here here b' -hosts "a,localhost,$(uname -n),b"
places 'n08 n09 n10 n3 x' -hosts 'n[08-10,3],x'
places 'me@a me@a fe80::1' -hosts me@a:2,fe80::1
for flag in '-ppn 2' '-N 2' '-npernode 2' '--map-by ppr:2:node'; do
    read -ra words <<<"$flag"
    places 'a a b b' -hosts a:5,b,a "${words[@]}"
done
places 'a a b b a' -hosts a,b -ppn 2 -n 5
places 'a a a b' -hosts a:3,b --map-by slot
places 'a a b' -hosts a:2,b --map-by core
places 'a b c a c a' -hosts a:2,b,c:2,a --map-by node
places 'a b a b a' -hosts a,b -ppn 2 --map-by node -n 5
HWLOC_SYNTHETIC='pack:2 core:4 pu:1' places 'a a a a b b b b' -hosts a,b --map-by ppr:2:socket

places 'b a a' -n 1 -host b "${where[@]}" : -n 2 -host a
places 'b b a' -host b:2 "${where[@]}" : -host a
places 'a b a' -H a,b -n 1 "${where[@]}" : -n 2
places 'a z b c' -hosts a,b,c "${where[@]}" : -host z "${where[@]}" : -n 2
places 'z a b' -hosts a,b -host z "${where[@]}" : -n 2

for text in 'a:2\nb\n' 'a\na\nb' '# ours\r\n\r\n\ta  slots=2 # two\r\nb\tslots=1\r\n' 'a:2\rb\r' \
    '\xef\xbb\xbfa slots = 2 max_slots=4\nb max-slots=1\n' 'head slots=0\na cpu=2\nb:1 slots=1\n' \
    'a\xc2\xa0Slots=2\n  b : 1  \n' 'a 2\nb 1\n'; do
    printf %b "$text" >hosts
    places 'a a b' -f hosts
done

while IFS='|' read -r text message; do
    printf 'good\n%b\n' "$text" >hosts
    refuses "$message" -f hosts
done <<'END'
a slots=x|hosts:2: 'x' is not a number of slots
a:|hosts:2: '' is not a number of slots
a:-1|'-1' is not a number of slots
a:2 slots=3|given as both 2 and 3
a slots=3 max_slots=2|max_slots=2 is less than the 3 slots
a b|hosts:2: expected slots=N, max_slots=N or user=NAME after the host, not 'b'
a,b|'a,b' is not a host name
4|'4' is not a host name
a[2-1]|is not a range
a[1|is not a range
a[0-999999999]|more than 1000000 slots
a\0|save it as UTF-8
END
lines 'a slots=1 max_slots=2' >hosts
places 'a a' -f hosts -n 2
refuses "more ranks on a than its max_slots=2" -f hosts -n 3
: >hosts
refuses "hosts names no host" -f hosts
refuses "cannot read the host file absent" -f absent
refuses "cannot read the host file .: Is a directory" -f .
refuses "expected ppr:N:node" --map-by ppr:2
refuses "'pbs' is not one of" -launcher pbs

rm starts
for name in -oProxyCommand=x -v 'a;b' '$(b)' '`b`' 'a|b' "a'" 'a*' me@-v -l@a 'a user=-v' a@b@c; do
    refuses "is not a" -hosts "good,$name"
done
[[ ! -e starts ]] || fail "a command was run for a bad list"

export SLURM_JOB_ID=1 SLURM_JOB_NODELIST='r[1-2]n[09-10],x' SLURM_JOB_CPUS_PER_NODE='1(x4),2'
SLURM_TASKS_PER_NODE='2,1(x3),1' places 'r1n09 r1n09 r1n10 r2n09 r2n10 x'
SLURM_TASKS_PER_NODE=1 places 'r1n09 r1n10 r2n09 r2n10 x x'
places 'r1n09 r1n09 r1n10' -ppn 2 -n 3
places 'x' -hosts x
SLURM_JOB_CPUS_PER_NODE='1(x6)' refuses "a count for each node"
SLURM_JOB_NODELIST=$(uname -n) SLURM_TASKS_PER_NODE=2 places 'here here' -launcher slurm
unset SLURM_JOB_ID

printf '%s\r\n' '# a job' '-genv A "x y"' '' "-n 1 -host a sh -c 'echo \$MOCK_HOST \$A' # first" \
    "-n 2 -host b \\" "  printf '<%s>' 'c \"d' e\\ f '' \"#\\\"\"" >config
prints_sorted "$(lines '[0] a x y' '['{1,2}'] <c "d><e f><><#">')" \
    "$MPIEXEC" "${mock[@]}" -configfile config -l
refuses "'true' follows -configfile" -configfile config
lines "-n 1 echo 'open" >config
ends 2 "a quote is not closed" -configfile config
lines '-configfile config' >config
ends 2 "only once" -configfile config

# What PMI tells the ranks. The last is too irregular for a PMI value, and is left out.
mapping=(bash -c '((PMI_RANK)) || { echo cmd=get key=PMI_process_mapping >&$PMI_FD
    head -n 1 <&$PMI_FD; }')
maps() {
    prints "cmd=get_result $1" "$MPIEXEC" -launcher fork "${@:2}" "${mapping[@]}"
}
maps 'rc=0 value=(vector,(0,3,2))' -hosts a,b,c -ppn 2
maps 'rc=0 value=(vector,(0,3,1))' -hosts a,b,c -n 8
maps 'rc=0 value=(vector,(0,1,2),(1,2,1),(1,1,3))' -hosts a:2,b,c,b:3
maps 'rc=-1 msg=key_not_found' -hosts "$(printf 'a,b:2,%.0s' {1..70})c"

# Without the mapping, ranks compare their hosts' names.
prints_sorted "$(hellos 211)" "$MPIEXEC" -launcher fork -hosts "$(printf 'a,b:2,%.0s' {1..70})c" \
    "$actor" hello
