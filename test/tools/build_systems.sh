#!/usr/bin/env bash
# CMake and Meson find a moved install tree, even with another MPI on the system.
# shellcheck source=common.sh
source "$SRCDIR/test/tools/common.sh"

for tool in cmake meson ninja; do
    command -v $tool >/dev/null || skip "$tool is missing (Debian: cmake meson)"
done
[[ $CFLAGS != *-fsanitize* ]] || skip "the probes of a build system cannot link a sanitized library"
unset CC CFLAGS PKG_CONFIG_PATH
cp -a "$STAGED" tree
cp "$SRCDIR/examples/ring.c" .

check_ring() {
    prints "The token came back as 1" tree/bin/mpiexec -n 2 "$1"
    run 0 ldd "$1"
    output_has "libmpi.so.12 => $scratch/tree/"
}

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 4.4)
project(ring C)
find_package(MPI 5.0 REQUIRED)
message("found ${MPIEXEC_EXECUTABLE} with [${MPI_C_COMPILE_OPTIONS}]")
add_executable(ring ring.c)
target_link_libraries(ring MPI::MPI_C)
END
try_cmake() {
    run 0 env "$2" cmake -G Ninja -B "$1" . "${@:3}"
    output_has "found $scratch/tree/bin/mpiexec with ["
    [[ ${output#* with \[} != *@(-O|-flto)*\]* ]] || fail "flags are exported: $output"
    run 0 ninja -C "$1"
    check_ring "$1/ring"
}
try_cmake on-path PATH="$scratch/tree/bin:$PATH"
try_cmake at-home MPI_HOME="$scratch/tree"
try_cmake no-wrapper CMAKE_PREFIX_PATH="$scratch/tree" -DMPI_SKIP_COMPILER_WRAPPER=ON

# Meson would prefer Open MPI's pkg-config file to any wrapper.
export PKG_CONFIG_LIBDIR=$scratch
cat >meson.build <<'END'
project('ring', 'c')
executable('required', 'ring.c', dependencies: dependency('mpi', language: 'c'))
executable('optional', 'ring.c', dependencies: dependency('mpi', language: 'c', required: false))
END
run 0 env PATH="$scratch/tree/bin:$PATH" meson setup by-meson
run 0 ninja -C by-meson
check_ring by-meson/required
check_ring by-meson/optional

[[ -e tree/bin/mpifort ]] || exit 0
cp "$SRCDIR/examples/sum.f90" .
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 4.4)
project(sum Fortran)
find_package(MPI 5.0 REQUIRED)
message("has ${MPI_Fortran_HAVE_F77_HEADER} ${MPI_Fortran_HAVE_F90_MODULE} ${MPI_Fortran_HAVE_F08_MODULE}")
add_executable(sum sum.f90)
target_link_libraries(sum MPI::MPI_Fortran)
END
run 0 env PATH="$scratch/tree/bin:$PATH" FC="$(tree/bin/mpifort --showme:command)" \
    cmake -G Ninja -B fortran .
output_has "has TRUE TRUE TRUE"
run 0 ninja -C fortran
prints "The ranks add up to 1" tree/bin/mpiexec -n 2 fortran/sum
run 0 env PKG_CONFIG_LIBDIR="$(tree/bin/mpicc --showme:libdirs)/pkgconfig" pkg-config --libs mpi-fort
output_has "-lmpifort -lmpi"
