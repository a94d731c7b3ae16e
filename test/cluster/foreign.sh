# shellcheck shell=bash disable=SC2154 # the variables are common.sh's
# What must hold under every launcher that is not ours. Source it after cluster.sh.

needs_pmix() {
    grep -q 'define HAVE_PMIX' "$BUILDDIR/config.h" || skip "built without libpmix (libpmix-dev)"
}

# fails COMMAND...: launchers differ in the status that they give. Leaves the output in $output.
fails() {
    local status=0
    output=$("${guard[@]}" "$@" 2>&1 </dev/null) || status=$?
    ((status != 0 && status != 124)) || fail "$*: status $status, after: $output"
}

# ranks_print TEXT COMMAND...: ignores what the launcher has to say.
ranks_print() {
    run 0 "${@:2}"
    [[ $(grep '^rank ' <<<"$output" | LC_ALL=C sort) == "$1" ]] ||
        fail "${*:2}: printed '$output', expected '$1'"
}

# runs_jobs HOSTS LAUNCHER...: the launcher starts 4 ranks, on the hosts numbered as in "0 0 1 1".
runs_jobs() {
    run 0 "${@:2}" "$exchange"
    has_lines 4 "^rank [0-3] of 4, .*, hosts $1\$" - <<<"$output" || fail "${*:2}: printed $output"
    ranks_print "$(hellos 4)" "${@:2}" "$actor" sessions
    ranks_print "$(hellos 4)" "${@:2}" "$actor" signals
    fails "${@:2}" "$actor" abort 42
    fails "${@:2}" "$exchange" fatal
}
