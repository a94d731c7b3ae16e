# shellcheck shell=bash disable=SC2034,SC2154 # launch/common.sh comes first, and the tests after
# Jobs that hang are mostly asleep, so they all run side by side.
scenes=$BUILDDIR/test/diagnose/scenes

# Seconds in which a job starts and its deadlock is found. Correct programs are as late.
export TEST_LATENESS=4
[[ $CFLAGS != *-fsanitize* && ${TEST_BIG-} != 1 ]] || TEST_LATENESS=10

# play NAME COMMAND...: starts it. `wait` for it before `saw`.
play() {
    {
        local status=0
        "${guard[@]}" "${@:2}" >"$1.out" 2>&1 </dev/null || status=$?
        echo $status >"$1.status"
    } &
}

# saw NAME STATUS TEXT...: its output has each text, or is empty if there is none.
saw() {
    local text
    output=$(<"$1.out")
    [[ $(<"$1.status") == "$2" ]] || fail "$1: status $(<"$1.status"), expected $2, after: $output"
    (($# > 2)) || [[ -z $output ]] || fail "$1: expected silence, got: $output"
    for text in "${@:3}"; do
        output_has "$text"
    done
}
