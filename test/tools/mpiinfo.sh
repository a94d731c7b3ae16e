#!/usr/bin/env bash
# mpiinfo's parts, and that doc/settings.md is what the settings table gives.
# shellcheck source=common.sh
source "$SRCDIR/test/tools/common.sh"
mpiinfo=$BUILDDIR/src/tools/mpiinfo

run 0 "$mpiinfo" --version
output_has "MPI 5.0"

run 0 env HWLOC_SYNTHETIC="package:2 l2:3(size=524288) core:1 pu:2" "$mpiinfo" --topology
output_has "Package   2"
output_has "L2Cache   6 of 512 KiB"
output_has "Core      6"
output_has "PU        12"

run 0 env DCMF_RZV=3072k DCMF_RINGS=many "$mpiinfo" --settings
output_has "DCMF_EAGER=3M  (default "
output_has "also DCMF_RZV, DCMF_RVZ)"
output_has "Invalid DCMF_RINGS option"

# libfabric's own leaks are not ours to report.
run 0 env ASAN_OPTIONS=detect_leaks=0 FI_PROVIDER=tcp "$mpiinfo"
[[ $output == "Meridian MPI "*Topology*"Providers (libfabric "*$'\n  tcp'*Settings* ]] ||
    fail "a part is missing: $output"
run 0 env ASAN_OPTIONS=detect_leaks=0 FI_PROVIDER=absent "$mpiinfo" --providers
output_has "  none"
: >libfabric.so.1
run 0 env LD_LIBRARY_PATH="$scratch" "$mpiinfo" --providers
output_has "  none: cannot load libfabric: $scratch/libfabric.so.1"

run 2 "$mpiinfo" --nonsense
output_has "unknown option --nonsense"

"$mpiinfo" --markdown | diff "$SRCDIR/doc/settings.md" - ||
    fail "doc/settings.md is out of date: run 'make settings-page'"
