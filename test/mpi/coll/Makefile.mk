EXTRA_DIST += test/mpi/coll/forms.h test/mpi/coll/lockbox.h test/mpi/coll/model.h
MPI_TESTS += \
	test/mpi/coll/arithmetic.mpi \
	test/mpi/coll/crowded.mpi \
	test/mpi/coll/errors.mpi \
	test/mpi/coll/large_count.mpi \
	test/mpi/coll/lockbox_gi.mpi \
	test/mpi/coll/lockbox_model.mpi \
	test/mpi/coll/lockbox_pool.mpi \
	test/mpi/coll/lockbox_requests.mpi \
	test/mpi/coll/model.mpi \
	test/mpi/coll/neighbors.mpi \
	test/mpi/coll/protocols.mpi \
	test/mpi/coll/reports.mpi \
	test/mpi/coll/threads_and_overlap.mpi \
	test/mpi/coll/threads_lockbox.mpi

check_PROGRAMS += test/mpi/coll/chosen
TESTS += test/mpi/coll/tune.sh
EXTRA_DIST += test/mpi/coll/tune.sh test/mpi/coll/format-1.table
