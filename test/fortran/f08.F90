! `use mpi_f08`: handles, large counts, callbacks and tools. With MPICH_4, only what that one has.
module callbacks
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  integer :: wrapped = 0, frees = 0
contains
  subroutine first_of(in, inout, count, datatype)
    type(c_ptr), value :: in, inout
    integer :: count
    type(MPI_Datatype) :: datatype
    integer, pointer :: a(:), b(:)
    call c_f_pointer(in, a, [count])
    call c_f_pointer(inout, b, [count])
    if (datatype == MPI_INTEGER) b = a
  end subroutine

  subroutine query(state, status, e)
    integer(MPI_ADDRESS_KIND) :: state
    type(MPI_Status) :: status
    integer :: e
    call MPI_Status_set_elements(status, MPI_INTEGER, int(state), e)
  end subroutine

  subroutine release(state, e)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: e
    frees = frees + 1
    e = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, complete, e)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: e
    e = merge(MPI_ERR_OTHER, MPI_SUCCESS, complete)
  end subroutine
end module

subroutine MPI_Barrier_f08(comm, ierror)
  use callbacks, only: wrapped, MPI_Comm, PMPI_Barrier
  type(MPI_Comm), intent(in) :: comm
  integer, optional, intent(out) :: ierror
  wrapped = wrapped + 1
  call PMPI_Barrier(comm, ierror)
end subroutine

program f08
  use callbacks
  implicit none
  integer :: rank, n(4), seen(2), old_status(MPI_STATUS_SIZE), key
  integer(MPI_COUNT_KIND) :: bytes
  integer(MPI_ADDRESS_KIND) :: state, value
  integer, pointer :: memory(:)
  logical :: found
  type(c_ptr) :: address, detached
  type(MPI_Datatype) :: long, copy
  type(MPI_Op) :: op
  type(MPI_Request) :: request
  type(MPI_Status) :: status

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call expect(MPI_COMM_WORLD /= MPI_COMM_SELF .and. MPI_SUM == MPI_SUM, 'comparisons')

  n = rank + 1
  call MPI_Op_create(first_of, .false., op)
  call MPI_Allreduce(MPI_IN_PLACE, n, 4_MPI_COUNT_KIND, MPI_INTEGER, op, MPI_COMM_WORLD)
  call expect(all(n == 1), 'an operation, in place, with a large count')
  call MPI_Op_free(op)

  call MPI_Type_contiguous(2_MPI_COUNT_KIND**33, MPI_INTEGER, long)
  call MPI_Type_size(long, bytes)
  call expect(bytes == 2_MPI_COUNT_KIND**35, 'a large size')
  state = 0
  call MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, key, state)
  call MPI_Type_set_attr(long, key, bytes)
  call MPI_Type_dup(long, copy)
  call MPI_Type_get_attr(copy, key, value, found)
  call expect(found .and. value == bytes, 'a predefined callback')
  call MPI_Type_free(long)
  call MPI_Type_free(copy)
  call expect(copy == MPI_DATATYPE_NULL, 'a freed handle')

  state = 3
  call MPI_Grequest_start(query, release, cancel, state, request)
  state = 4
  call MPI_Cancel(request)
  call MPI_Grequest_complete(request)
  call MPI_Wait(request, status)
  call MPI_Get_count(status, MPI_INTEGER, n(1))
  call expect(n(1) == 3 .and. frees == 1, 'a generalised request keeps the value of its state')

  call MPI_Alloc_mem(1000_MPI_ADDRESS_KIND, MPI_INFO_NULL, address)
  call c_f_pointer(address, memory, [250])
  call MPI_Buffer_attach(memory, 1000)
  call MPI_Bsend(buf=rank, count=1, datatype=MPI_INTEGER, dest=0, tag=6, comm=MPI_COMM_SELF)
  call MPI_Probe(0, 6, MPI_COMM_SELF, status)
  call MPI_Recv(n, 1, MPI_INTEGER, 0, 6, MPI_COMM_SELF, MPI_STATUS_IGNORE)
  call MPI_F_sync_reg(n)
  call MPI_Buffer_detach(detached, n(2))
  call expect(c_associated(address, detached) .and. all(n(:2) == [rank, 1000]), 'the buffer')
  call MPI_Free_mem(memory)
  call MPI_Status_f082f(status, old_status, key)
  call expect(old_status(MPI_TAG) == 6, 'a converted status')
  call MPI_Sizeof(cmplx(1, 1, 8), n(1))
  call expect(n(1) == 16, 'MPI_Sizeof')

#ifndef MPICH_4
  call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)
  call MPI_Buffer_detach(detached, n(2))
  call expect(c_associated(detached, c_loc(MPI_BUFFER_AUTOMATIC)), 'MPI_BUFFER_AUTOMATIC')
  block
    logical :: true, false
    call MPI_Abi_get_fortran_booleans(4, true, false, found)
    call expect(found .and. true .and. .not. false, 'the logical values')
  end block
#endif

  call MPI_Barrier(MPI_COMM_WORLD)
  call calls_seen(seen)
  call expect(wrapped == 1 .and. seen(1) == 0, 'a tool in both languages sees a call once')
  call MPI_Finalize()
end program
