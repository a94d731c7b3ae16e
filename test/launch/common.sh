# shellcheck shell=bash disable=SC2034 # the variables are for the tests
# What mpiexec's tests share.
# shellcheck source=../tools/common.sh
source "$SRCDIR/test/tools/common.sh"

unset SLURM_JOB_ID
actor=$BUILDDIR/test/launch/actor
exchange=$BUILDDIR/test/launch/exchange
guard=(timeout -k 5 "${TEST_TIMEOUT:-120}")

lines() {
    printf '%s\n' "$@"
}

# prints_sorted TEXT COMMAND...: for ranks that may print in any order.
prints_sorted() {
    run 0 "${@:2}"
    [[ $(LC_ALL=C sort <<<"$output") == "$1" ]] || fail "${*:2}: printed '$output', expected '$1'"
}

# ends STATUS TEXT ARGUMENT...: mpiexec says one thing, last, and it holds the text.
ends() {
    run "$1" "$MPIEXEC" "${@:3}"
    [[ $(grep -c '^mpiexec: ' <<<"$output") == 1 && ${output##*$'\n'} == "mpiexec: "*"$2"* ]] ||
        fail "${*:3}: printed '$output', expected one message with '$2'"
}

# What `actor hello` prints on that many ranks, sorted.
hellos() {
    seq -f "rank %g of $1, sum $(($1 * ($1 + 1) / 2))" 0 $(($1 - 1)) | LC_ALL=C sort
}

eventually() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "still false: $*"
        sleep 0.02
    done
}

# has_lines COUNT PATTERN FILE
has_lines() {
    [[ $(grep -sc "$2" "$3") == "$1" ]]
}

state_of() {
    sed 's/.*) \(.\).*/\1/' "/proc/$1/stat" 2>/dev/null || echo gone
}

# are_dead FILE: the processes in its lines "pid N". Whether init collects zombies is not our affair.
are_dead() {
    local pid
    grep -q '^pid ' "$1" || fail "$1 names no process"
    while read -r pid; do
        [[ $(state_of "$pid") == @(gone|Z) ]] || return 1
    done < <(sed -n 's/^pid //p' "$1")
}

# waits_for STATUS PID
waits_for() {
    local status=0
    echo "pid $2" >awaited
    eventually are_dead awaited
    wait "$2" || status=$?
    ((status == $1)) || fail "status $status, expected $1"
}
