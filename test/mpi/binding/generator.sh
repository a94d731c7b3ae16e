#!/usr/bin/env bash
# doc/unbuilt.md is current. The generator leaves unchanged outputs alone and names a bad row.
set -euo pipefail

page=$BUILDDIR/src/binding/generated/unbuilt.md
[[ -e $page ]] || page=$SRCDIR/src/binding/generated/unbuilt.md
diff "$SRCDIR/doc/unbuilt.md" "$page" || {
    echo "doc/unbuilt.md is stale: run 'make update-unbuilt'"
    exit 1
}
command -v python3 >/dev/null || exit 77

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p top/src/binding/api
ln -s "$SRCDIR/include" top/include
ln -s "$SRCDIR"/src/binding/{constants.def,fortran,manual.def} top/src/binding/

generate() {
    printf '# A table\n%s\n' "$1" >top/src/binding/api/one.def
    PYTHONPATH=$SRCDIR/src/binding python3 -B -m generator top 1.0 2>&1
}

generate 'Barrier(comm) unbuilt'
touch -d 2001-01-01 include/mpi.h src/binding/generated/one.c
generate 'Barrier(comm)'
[[ $(date -r include/mpi.h +%Y) == 2001 && $(date -r src/binding/generated/one.c +%Y) != 2001 ]]

refuses() {
    local output
    if output=$(generate "$1") || [[ $output != *"one.def:2: $2"* ]]; then
        echo "'$1' gave '$output', expected '$2'"
        exit 1
    fi
}

refuses 'Barrier comm' "expected 'Name(parameters) flags'"
refuses 'Barrier(kom)' "unknown kind 'kom'"
refuses 'Barrier(comm sometimes)' "unknown modifier 'sometimes'"
refuses 'Barrier(comm) warm' "unknown flag 'warm'"
refuses 'Send(buf:data, count)' "no count and datatype follow 'buf'"
refuses 'Dance(comm)' "manual.def does not say what Dance does"
