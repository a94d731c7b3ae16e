! mpif.h in fixed form: special arguments, and the calls of MPI 1.
      program header
      implicit none
      include 'mpif.h'
      integer e, rank, size, n(2), key, dup, pair, extent, requests(2)
      integer which, places(2), status(MPI_STATUS_SIZE), known
      integer(MPI_ADDRESS_KIND) where(1), wide
      logical flag
      external add_state

      call MPI_Init(e)
      call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
      call MPI_Comm_size(MPI_COMM_WORLD, size, e)
      n = [1, rank]
      call MPI_Allreduce(MPI_IN_PLACE, n, 2, MPI_INTEGER, MPI_SUM,
     &     MPI_COMM_WORLD, e)
      call expect(all(n .eq. [size, size*(size-1)/2]), 'in place')

      n = rank + 5
      call MPI_Get_address(n, where, e)
      call MPI_Type_create_hindexed(1, [2], where, MPI_INTEGER, pair, e)
      call MPI_Type_commit(pair, e)
      call MPI_F_sync_reg(n)
      call MPI_Bcast(MPI_BOTTOM, 1, pair, 0, MPI_COMM_WORLD, e)
      call MPI_F_sync_reg(n)
      call expect(all(n .eq. 5), 'MPI_BOTTOM')
      call MPI_Type_free(pair, e)

      call MPI_Type_hindexed(2, [1, 1], [-8, 12], MPI_INTEGER, pair, e)
      call MPI_Type_extent(pair, extent, e)
      call expect(extent .eq. 24, 'displacements as default integers')
      call MPI_Type_free(pair, e)

      requests(1) = MPI_REQUEST_NULL
      call MPI_Irecv(n, 2, MPI_INTEGER, 0, 7, MPI_COMM_SELF,
     &     requests(2), e)
      call MPI_Send([3, 4], 2, MPI_INTEGER, 0, 7, MPI_COMM_SELF, e)
      call MPI_Waitany(2, requests, which, status, e)
      call expect(which .eq. 2 .and. status(MPI_TAG) .eq. 7, 'index 2')
      call MPI_Waitany(2, requests, which, status, e)
      call expect(which .eq. MPI_UNDEFINED, 'no index')
      call MPI_Ibarrier(MPI_COMM_SELF, requests(2), e)
      MPI_STATUSES_IGNORE = 9
      call MPI_Waitsome(2, requests, which, places,
     &     MPI_STATUSES_IGNORE, e)
      call expect(which .eq. 1 .and. places(1) .eq. 2, 'indices')
      call expect(all(MPI_STATUSES_IGNORE .eq. 9), 'statuses ignored')
      call c_knows(MPI_STATUS_IGNORE, known)
      call expect(known .eq. 1, 'MPI_F_STATUS_IGNORE')

      call MPI_Attr_get(MPI_COMM_WORLD, MPI_TAG_UB, which, flag, e)
      call expect(flag .and. which .eq. huge(0), 'MPI_TAG_UB')
      call MPI_Keyval_create(add_state, MPI_NULL_DELETE_FN, key, 10, e)
      call MPI_Attr_put(MPI_COMM_WORLD, key, -17, e)
      call MPI_Comm_dup(MPI_COMM_WORLD, dup, e)
      call MPI_Comm_get_attr(dup, key, wide, flag, e)
      call expect(flag .and. wide .eq. -7, 'an old value, widened')
      call c_reads(dup, key, 4, wide)
      call expect(wide .eq. -7, 'C reads an int')
      call MPI_Comm_free(dup, e)
      call expect(MPI_Wtime() .gt. 0 .and. MPI_Wtick() .lt. 1, 'time')
      call MPI_Finalize(e)
      end

      subroutine add_state(comm, key, state, value, copy, keep, e)
      implicit none
      integer comm, key, state, value, copy, e
      logical keep
      copy = value + state
      keep = .true.
      e = 0
      end
