#!/usr/bin/env bash
# The command line: counts, several programs, variables, directories, hosts, and mistakes.
# shellcheck disable=SC2016 # the ranks' shells expand what is quoted
# shellcheck source=common.sh
source "$SRCDIR/test/launch/common.sh"

rank=(printenv PMI_RANK)
prints 0 "$MPIEXEC" "${rank[@]}"
for flags in '-n 2' '-np 2' '--np 2' '--np=2' '-c 2' '-n 2 --' '-ppn 2' '-N 2' '-H localhost:2' \
    "-hosts localhost,$(uname -n)" '-host localhost -n 2' \
    '--oversubscribe --allow-run-as-root --mca btl self -n 2'; do
    read -ra words <<<"$flags"
    prints_sorted "$(lines 0 1)" "$MPIEXEC" "${words[@]}" "${rank[@]}"
done
for text in 'localhost:2\n' '# ours\r\n\r\n\tlocalhost  slots=2 # two\r\n' 'localhost\nlocalhost'; do
    printf %b "$text" >hosts
    for flag in -f -hostfile --hostfile -machinefile; do
        prints_sorted "$(lines 0 1)" "$MPIEXEC" "$flag" hosts "${rank[@]}"
    done
done

prints_sorted "$(lines 'rank 0 of 3, program 0, a' 'rank '{1,2}' of 3, program 1, b c')" \
    "$MPIEXEC" "$actor" appnum a : -n 2 "$actor" appnum 'b c'
prints '<-n><><$x "*><a:b>' "$MPIEXEC" printf '<%s>' -n '' '$x "*' a:b
prints_sorted "$(lines '[0] 0/2' '[1] 1/2')" "$MPIEXEC" -l -n 2 \
    sh -c 'echo $MPI_LOCALRANKID/$MPI_LOCALNRANKS'

show=(sh -c 'echo "$PMI_RANK ${A-} ${B-} ${C-}"')
export A=outer B=outer
prints_sorted "$(lines '0 own all x=y' '1 all all x=y')" \
    "$MPIEXEC" -env A own -genv A all -genv B=all -x C=x=y "${show[@]}" : "${show[@]}"
prints_sorted "$(lines '0   ' '1  outer ' '2 outer outer ')" \
    "$MPIEXEC" -genvnone "${show[@]}" : -envlist B,C "${show[@]}" : -envall "${show[@]}"
prints '0 outer outer ' "$MPIEXEC" -genvlist A -x B -x C "${show[@]}"
prints $'a b\n$c' "$MPIEXEC" -env A $'a b\n$c' printenv A
run 1 "$MPIEXEC" -n 2 --bind-to hwthread printenv HWLOC_PLUGINS_PATH

mkdir one two
printf 'echo "$PMI_RANK ${PWD##*/}"\n' >here # no "#!", as in a shell
chmod +x here
cp here one/there
prints_sorted "$(lines '0 one' '1 two' '2 one')" \
    "$MPIEXEC" -gwdir two -wdir one ./here : here : -wd one ./there
prints "0 two" "$MPIEXEC" -path nowhere:one -wdir two there
prints "$scratch/one" "$MPIEXEC" -wdir one printenv PWD

# An installed mpiexec offers the library beside it, through whatever link it is called.
mkdir -p tree/bin tree/lib
cp "$MPIEXEC" tree/bin
ln -s tree/bin/mpiexec link
run 1 ./link printenv LD_LIBRARY_PATH
touch tree/lib/libmpi.so.12
prints "$scratch/tree/lib" ./link printenv LD_LIBRARY_PATH
prints "/mine:$scratch/tree/lib" ./link -x LD_LIBRARY_PATH=/mine printenv LD_LIBRARY_PATH
prints 0 "$STAGED/bin/mpirun" "${rank[@]}"

run 0 "$MPIEXEC" --help
output_has "--bind-to LEVEL"
run 0 "$MPIEXEC" --version
output_has "Meridian MPI"

ends 2 "no program"
ends 2 "no program" -n 2 true :
ends 2 "unknown option '--frobnicate'" --frobnicate true
ends 2 "-n needs a value" -n
ends 2 "-env needs a value" -env A
ends 2 "-l takes no value" -l=1 true
ends 2 "does not name a variable" -x =1 true
for count in 0 -1 2x '' 1000001 99999999999999999999; do
    ends 2 "-n: '$count' is not a number" -n "$count" true
done
ends 2 "at most 1000000 ranks" -n 1000000 true : true
ends 1 "directory 'absent': No such file" -wdir absent true
ends 1 "directory 'here': Not a directory" -wdir here true
ends 127 "cannot run 'absent': not found" touch started : -n 3 absent
[[ ! -e started ]] || fail "a part of the job started"
ends 127 "cannot run './absent': No such file" ./absent
ends 126 "cannot run './hosts': Permission denied" ./hosts
ends 126 "cannot run './one': Is a directory" ./one
echo '#!/absent' >here
ends 127 "(./here) cannot be run: its interpreter is missing" -n 3 ./here
