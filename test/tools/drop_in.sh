#!/usr/bin/env bash
# mpiexec --drop-in, on programs whose DT_RPATH names a stand-in for another MPI library.
# shellcheck source=common.sh
source "$SRCDIR/test/tools/common.sh"
read -ra c_options <<<"$CFLAGS"

cp -a "$STAGED" "moved tree"
PATH="$scratch/moved tree/bin:$PATH"
mkdir other
cat >other.c <<'END'
#include <unistd.h>
int MPI_Init(void) { _exit(9); }
void MPI_Comm_rank(void) {} void MPI_Comm_size(void) {} void MPI_Finalize(void) {}
void MPI_Send(void) {} void MPI_Recv(void) {} void MPI_Sendrecv(void) {}
END
run 0 cc -fPIC -c other.c
run 0 mpicc "${c_options[@]}" -c "$SRCDIR/examples/ring.c"

# link PROGRAM SONAME...
link() {
    for soname in "${@:2}"; do
        run 0 cc -shared other.o -Wl,-soname,"$soname" -o "other/$soname"
    done
    local libraries=("${@:2}")
    run 0 cc "${c_options[@]}" ring.o -o "$1" -Wl,--no-as-needed "${libraries[@]/#/other/}" \
        -Wl,--disable-new-dtags,-rpath,"$scratch/other"
}

link for-open-mpi libmpi.so.40
run 126 mpiexec -n 2 ./for-open-mpi
output_has "for-open-mpi' needs libmpi.so.40, so it was built for Open MPI's own ABI"
run 127 mpiexec --drop-in -n 2 sh -c ./for-open-mpi
output_has "needs libmpi.so.40, so it was built for Open MPI's own ABI"
run 0 cc -shared -o other/libsolver.so -Wl,--no-as-needed,-rpath,"$scratch/other" other/libmpi.so.40
run 0 cc -x c <(echo 'int main(void) { return 0; }') -o through-solver -Lother \
    -Wl,--no-as-needed,-rpath,"$scratch/other" -lsolver
run 126 mpiexec -n 2 ./through-solver
output_has "through-solver' needs libmpi.so.40"
[[ $CFLAGS != *-fsanitize* ]] || skip "sanitizers do not work under an audit module"

fortran=()
[[ ! -e $(mpicc --showme:libdirs | tr -d '"')/libmpifort.so.12 ]] ||
    fortran=(libmpifort.so.12 libmpichfort.so.12)
link for-mpich libmpi.so.12
link for-debian "${fortran[@]}" libmpichcxx.so.12 libmpich.so.12
link for-mvapich libmpicxx.so.0 libmpi.so.0
right="The token came back as 3"
for program in ./for-{mpich,debian,mvapich}; do
    run 9 mpiexec -n 3 "$program"
    prints "$right" mpiexec --drop-in -n 3 "$program"
    run 0 mpiexec --drop-in -n 1 env LD_TRACE_LOADED_OBJECTS=1 "$program"
    [[ $output != *"$scratch/other"* ]] || fail "$program loads: $output"
done
prints "$right" mpiexec --drop-in -genvnone -n 3 /bin/sh -c ./for-debian
prints "$right" mpiexec --drop-in -launcher-exec "$SRCDIR/test/launch/mock-ssh" \
    -hosts one:2,two:1 ./for-debian
prints 0 mpiexec --drop-in -n 1 sh -c 'grep -c libmpi /proc/$$/maps || true'

command -v python3 >/dev/null || exit 0
prints "Meridian MPI" mpiexec --drop-in -n 1 python3 -c '
import ctypes, sys
text = ctypes.create_string_buffer(8192)
ctypes.CDLL(sys.argv[1]).MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
print(text.value.decode()[:12])' "$scratch/other/libmpich.so.12"

mv "moved tree" a:b
run 1 a:b/bin/mpiexec --drop-in ./for-mpich
output_has "--drop-in needs a path with no ':'"
