FORTRAN_TESTS = test/fortran/native.sh test/fortran/prebuilt.sh
if HAVE_FORTRAN
TESTS += $(FORTRAN_TESTS)
endif
EXTRA_DIST += $(FORTRAN_TESTS) test/fortran/chapters.f90 test/fortran/common.sh \
	test/fortran/expect.f90 test/fortran/f08.F90 test/fortran/header.f test/fortran/module.f90 \
	test/fortran/sections.F90 test/fortran/side.c
