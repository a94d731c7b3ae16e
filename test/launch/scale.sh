#!/usr/bin/env bash
# Many jobs at once, many ranks, and few descriptors.
# shellcheck disable=SC2016 # the ranks' shells expand what is quoted
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"

long=$scratch/$(printf 'x%.0s' {1..200})
mkdir tmp "$long"
mkdir -m 555 read-only
for folder in "$scratch/tmp" "$long" "$scratch/read-only"; do
    seq 200 | TMPDIR=$folder "${guard[@]}" xargs -n 1 -P 10 "$MPIEXEC" -n 2 "$actor" broadcast
    [[ -z $(ls -A "$folder") ]] || fail "files are left in $folder"
done

# mpiexec raises its own soft limit, and the ranks get the user's.
run 0 bash -c 'ulimit -Sn 64; "$MPIEXEC" -n 300 sh -c "ulimit -Sn" 2>err'
[[ $(uniq -c <<<"$output") == *" 300 64" && ! -s err ]] || fail "$output $(<err)"
run 1 bash -c 'ulimit -n 64; "$MPIEXEC" -n 100 true'
output_has "the hard limit (ulimit -Hn) is 64"

# Under a sanitizer, that many ranks need several GiB.
ranks=260
[[ $CFLAGS != *-fsanitize* ]] || ranks=40
prints_sorted "$(hellos $ranks)" bash -c 'ulimit -n 1024; "$MPIEXEC" -n "$1" "$0" hello 2>err' \
    "$actor" $ranks
