#!/usr/bin/env bash
# mpicc, mpicxx and pkg-config, from an install tree that was moved to an awkward place.
# shellcheck source=common.sh
source "$SRCDIR/test/tools/common.sh"
read -ra c_options <<<"$CFLAGS"

cp -a "$STAGED" plain
include=$scratch/plain/include lib=$(plain/bin/mpicc --showme:libdirs)
[[ $lib == "$scratch"/plain/* ]] || fail "the library's folder is $lib"
link="-L$lib -Wl,-rpath,$lib -Wl,--enable-new-dtags"

PATH=$scratch/plain/bin:$PATH
for query in -show -showme --showme -link-info -link_info; do
    prints "cc -I$include $link -lmpi" mpicc $query
done
prints "c++ -I$include $link a.cc -lmpi" mpicxx -show a.cc
prints "cc -I$include" mpicc -compile-info
prints "cc -I$include -c a.c" mpicc -c -show a.c
prints "cc -I$include $link a.c -Xlinker -E -lmpi" mpicc -show a.c -Xlinker -E
prints "-I$include" mpicc -show-compile-info
prints "-I$include" mpicc --showme:compile
prints "$link -lmpi" mpicc -show-link-info
prints "$link -lmpi" mpicc --showme:link
prints "$include" mpicc -showme:incdirs
prints mpi mpicc --showme:libs
prints "mpicc: $(mpiinfo --version | sed -n 1p)" mpicc --showme:version
prints "ccache gcc" env MPICH_CC="ccache gcc" OMPI_CC=other mpicc --showme:command
prints other env MPICH_CC=gcc OMPI_CXX=other mpicxx --showme:command
prints clang env MPICH_CC=gcc mpicc -cc=clang --showme:command
run 2 mpicc --showme:nonsense
output_has "unknown query -showme:nonsense"
run 2 mpicc
run 0 mpicc -v
run 1 mpicc absent.c
ln -s plain/bin/mpicxx renamed
prints "c++ -I$include" ./renamed -compile-info

# Arguments reach the compiler unchanged, directly and through -show.
cat >words <<'END'
#!/bin/sh
shift
printf '[%s]' "$@"
END
chmod +x words
# shellcheck disable=SC1003,SC2016
awkward=(-c '-DA="b c"' "it's" '' '*' '$(touch made)' '`touch made`' 'back\' $'new\nline' '-I a b')
prints "$(printf '[%s]' "${awkward[@]}")" mpicc -cc=./words "${awkward[@]}"
prints "$output" sh -c "$(mpicc -cc=./words -show "${awkward[@]}")"
[[ ! -e made ]] || fail "an argument was run as a command"

run 0 env CC=mpicc MPICH_CC=mpicc mpicc "${c_options[@]}" "$SRCDIR/examples/pi.c" -o pi
prints "pi is about 3.141592654" mpiexec -n 3 ./pi
run 0 mpicxx "${c_options[@]}" -Wall -Wextra -Werror -x c++ "$SRCDIR/examples/ring.c" -o ring
prints "The token came back as 10" mpiexec -n 5 ./ring

for alias in mpic++ mpiCC; do
    prints "c++ -I$include" $alias -compile-info
done
prints "cc -I$include/mpi_abi $link -lmpi_abi" mpicc -mpi-abi -show
prints "c++ -I$include/mpi_abi $link -lmpi_abi" mpicxx_abi -show
run 0 mpicc -mpi-abi "${c_options[@]}" -Wall -Wextra -Werror "$SRCDIR/examples/ring.c" -o ring
prints "The token came back as 10" mpiexec -n 5 ./ring
run 0 ldd ./ring
output_has "libmpi_abi.so.1 => $lib/"
cp -a "$lib" another
run 0 env LD_LIBRARY_PATH="$scratch/another" ldd ./ring
output_has "libmpi_abi.so.1 => $scratch/another/"
run 0 env PKG_CONFIG_LIBDIR="$lib/pkgconfig" pkg-config --cflags --libs mpi_abi
output_has "include/mpi_abi "
output_has -lmpi_abi

for package in meridian-mpi mpi mpi-cxx mpich mpi-c; do
    run 0 env PKG_CONFIG_LIBDIR="$lib/pkgconfig" pkg-config --cflags --libs $package
    output_has "$scratch/plain"
done
read -ra flags <<<"$output"
run 0 cc "${c_options[@]}" "$SRCDIR/examples/ring.c" "${flags[@]}" -o ring
prints "The token came back as 1" mpiexec -n 2 ./ring
run 0 env LD_LIBRARY_PATH="$scratch/another" ldd ./ring
output_has "libmpi.so.12 => $scratch/another/"

# Moved again, with only the compiler on PATH.
moved="$scratch/it's moved, \"here\""
mv plain "$moved"
mkdir bare
for tool in cc as ld; do
    ln -s "$(command -v $tool)" bare/
done
run 0 env PATH="$scratch/bare" "$moved/bin/mpicc" "${c_options[@]}" "$SRCDIR/examples/hello.c" -o hello
run 0 "$moved/bin/mpiexec" -n 2 ./hello
output_has "Hello from rank 0 of 2 on "
output_has "Hello from rank 1 of 2 on "
run 0 ldd ./hello
output_has "libmpi.so.12 => $moved/"
for tool in mpicalibrate mpiinfo mpitune; do
    run 0 "$moved/bin/$tool" --help
done

[[ -e $moved/bin/mpifort ]] || exit 0
prints other env MPICH_F90=other OMPI_FC=third "$moved/bin/mpif90" --showme:command
prints "mpifort mpi" "$moved/bin/mpif77" --showme:libs
run 2 "$moved/bin/mpifort" -mpi-abi a.f90
output_has "-mpi-abi is for C and C++"
run 0 "$moved/bin/mpifort" "${c_options[@]}" "$SRCDIR/examples/sum.f90" -o sum
prints "The ranks add up to 3" "$moved/bin/mpiexec" -n 3 ./sum
run 0 ldd ./sum
output_has "libmpi.so.12 => $moved/"
