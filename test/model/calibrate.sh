#!/usr/bin/env bash
# mpicalibrate's files, and the examples' results on the machine that it has measured.
# shellcheck source=test/tools/common.sh
source "$SRCDIR/test/tools/common.sh"
unset "${!DCMF_@}"
calibrate=$BUILDDIR/src/calibrate/mpicalibrate

run 0 "$MPIEXEC" -n 2 "$calibrate" --seconds 0.1 here
output_has '100%'
output_has 'Within a node, exchange'
grep -q '^node-os = .*;0:' here || fail "$(cat here)"
python3 -c 'import xml.dom.minidom as dom; dom.parse("here.svg")'

for example in halo cg transpose; do
    run 0 "$MPIEXEC" -n 6 "$BUILDDIR/examples/$example" 24 30
    real=${output%%, in *}
    for machine in here "$SRCDIR/src/model/machines/bluegene-p.machine"; do
        run 0 "$MPIEXEC" --simulate "$machine" -n 6 "$BUILDDIR/examples/$example" 24 30
        output_has "$real, in "
        output_has 'Predicted time'
    done
done
[[ $real == '0 elements wrong' ]] || fail "$real"

run 2 "$MPIEXEC" -n 1 "$calibrate"
output_has 'needs two ranks'
run 2 "$MPIEXEC" -n 2 "$calibrate" --seconds soon
output_has "not 'soon'"
run 1 "$MPIEXEC" -n 2 "$calibrate" nowhere/file
output_has 'cannot write nowhere/file: No such file'
