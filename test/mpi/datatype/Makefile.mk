MPI_TESTS += \
	test/mpi/datatype/edges.mpi \
	test/mpi/datatype/exchange.mpi \
	test/mpi/datatype/operations.mpi \
	test/mpi/datatype/random_types.mpi \
	test/mpi/datatype/resume.mpi
test_mpi_datatype_resume_mpi_LDADD = $(libmpi_la_OBJECTS) libcore.la
test_mpi_datatype_resume_mpi_DEPENDENCIES = $(libmpi_la_OBJECTS) libcore.la

TESTS += test/mpi/datatype/padding.sh test/mpi/datatype/padding_32bit.sh
EXTRA_DIST += test/mpi/datatype/model.h test/mpi/datatype/padding.c \
	test/mpi/datatype/padding.sh test/mpi/datatype/padding_32bit.sh
