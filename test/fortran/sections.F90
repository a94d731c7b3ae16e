! Array sections as buffers. Fortran's own assignment is the model of what a call must do.

subroutine MPI_Issend_f08ts(buf, count, datatype, dest, tag, comm, request, ierror)
  use mpi_f08, ours => MPI_Issend_f08ts
  type(*), dimension(..), intent(in), asynchronous, target :: buf
  integer, intent(in) :: count, dest, tag
  type(MPI_Datatype), intent(in) :: datatype
  type(MPI_Comm), intent(in) :: comm
  type(MPI_Request), intent(out) :: request
  integer, optional, intent(out) :: ierror
  call PMPI_Issend(buf, count, datatype, dest, tag + size(buf), comm, request, ierror)
end subroutine

program sections
  use mpi_f08
  implicit none
  integer, asynchronous :: a(20, 3), b(20, 3)
  integer :: model(20, 3), rank, ranks, i
  type(MPI_Request) :: requests(2)
  type(MPI_Comm) :: self

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  self = MPI_COMM_SELF
  a = reshape([(i, i = 1, 60)], [20, 3])
  call expect(MPI_SUBARRAYS_SUPPORTED, 'MPI_SUBARRAYS_SUPPORTED')
  call rows
  call every_count
  call straddling_items
  call long_and_odd
  call components
  call collectives
  call refusals
  call MPI_Finalize()

contains

  subroutine rows
    integer :: got(30)
    call MPI_Sendrecv(a(::2, :), 30, MPI_INTEGER, 0, 0, got, 30, MPI_INTEGER, 0, 0, self, &
        MPI_STATUS_IGNORE)
    call expect(all(got == [(i, i = 1, 59, 2)]), 'every second row')
    call MPI_Isend(a(1:7:3, :), 9, MPI_INTEGER, 0, 0, self, requests(1))
    call MPI_Recv(got, 9, MPI_INTEGER, 0, 0, self, MPI_STATUS_IGNORE)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call expect(all(got(:9) == [1, 4, 7, 21, 24, 27, 41, 44, 47]), 'rows 1, 4 and 7')
  end subroutine

  ! Three dimensions, one of them backwards, and counts that end anywhere in them.
  subroutine every_count
    integer, asynchronous :: cube(5, 6, 4)
    integer :: wanted(5, 6, 4), count, got
    type(MPI_Status) :: status
    do count = 0, 24
      cube = 0
      wanted = 0
      wanted(2:3, 6:1:-2, :) = reshape([(i, i = 1, count)], [2, 3, 4], pad=[0])
      call MPI_Irecv(cube(2:3, 6:1:-2, :), count, MPI_INTEGER, 0, 0, self, requests(1))
      call MPI_Send(a, count, MPI_INTEGER, 0, 0, self)
      call MPI_Wait(requests(1), status)
      call MPI_Get_count(status, MPI_INTEGER, got)
      call expect(got == count .and. all(cube == wanted), 'part of a section')
    end do
  end subroutine

  subroutine straddling_items
    type(MPI_Status) :: status
    logical :: flag
    b = 0
    model = 0
    call MPI_Irecv(b(3, :), 1, MPI_2INTEGER, 0, 0, self, requests(1))
    b(3, 3) = -1
    call MPI_Isend(a(5, :), 1, MPI_2INTEGER, 0, 0, self, requests(2))
    call c_waits(requests(1)%MPI_VAL)
    call MPI_Wait(requests(2), MPI_STATUS_IGNORE)
    model(3, :) = [5, 25, -1]
    call expect(all(b == model), 'a pair across a gap, completed by C, beside a new element')

    call MPI_Irecv(b(3, :), 1, MPI_2INTEGER, 0, 0, self, requests(1))
    call MPI_Cancel(requests(1))
    call MPI_Wait(requests(1), status)
    call MPI_Test_cancelled(status, flag)
    call expect(flag .and. all(b == model), 'a cancelled receive')
  end subroutine

  subroutine long_and_odd
    real(8), save :: x(2, 5000)
    character(3) :: words(4)
    x(1, :) = [(i, i = 1, 5000)]
    x(2, :) = 0
    call MPI_Sendrecv(x(1, :), 5000, MPI_REAL8, 0, 0, x(2, 5000:1:-1), 5000, MPI_REAL8, 0, 0, self, &
        MPI_STATUS_IGNORE)
    call expect(all(nint(x(2, :)) == [(i, i = 5000, 1, -1)]), 'a long section, reversed')
    words = ['one', '...', 'two', '...']
    call MPI_Sendrecv(words(1::2), 5, MPI_CHARACTER, 0, 0, words(2::2), 5, MPI_CHARACTER, 0, 0, &
        self, MPI_STATUS_IGNORE)
    call expect(all(words == ['one', 'one', 'two', 'tw.']), 'strings')
  end subroutine

  ! Through the tool above, which adds the section's size to the tag.
  subroutine components
#if __GNUC__ >= 12 && !defined MPICH_4
    type :: point
      complex :: z
      integer :: id
    end type
    type(point), asynchronous :: from(3), to(3)
    from = [(point(cmplx(i, -i), i), i = 1, 3)]
    to = point(0, 7)
    call MPI_Irecv(to%z, 3, MPI_COMPLEX, 0, 3, self, requests(1))
    call MPI_Issend(from(3:1:-1)%z, 3, MPI_COMPLEX, 0, 0, self, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call expect(all(nint(aimag(to%z)) == [-3, -2, -1] .and. to%id == 7), 'components')
#endif
  end subroutine

  subroutine collectives
    integer :: round
    b = 0
    model = 0
    call MPI_Allgather(rank, 1, MPI_INTEGER, b(::2, 1), 1, MPI_INTEGER, MPI_COMM_WORLD)
    model(:2 * ranks:2, 1) = [(i, i = 0, ranks - 1)]
    call MPI_Iallreduce(a(4, :), b(20, :), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    model(20, :) = ranks * a(4, :)
    call expect(all(b == model), 'a gather and a nonblocking sum')

    call MPI_Allreduce_init(b(18, :), b(16, :), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, &
        MPI_INFO_NULL, requests(1))
    do round = 1, 3
      b(18, :) = [1, 2, 3] * round
      call MPI_Start(requests(1))
      call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
      call expect(all(b(16, :) == [1, 2, 3] * round * ranks), 'each start reads the section')
    end do
    b = 0
    call MPI_Request_free(requests(1))
    call expect(all(b == 0), 'freeing writes nothing')
  end subroutine

  subroutine refusals
    integer :: code, class
    call MPI_Comm_set_errhandler(self, MPI_ERRORS_RETURN)
    call MPI_Send(a(1, :), 4, MPI_INTEGER, 0, 0, self, code)
    call MPI_Error_class(code, class)
    call expect(class == MPI_ERR_BUFFER, 'a count past the end')
    call MPI_Psend_init(a(1, :), 3, 1_MPI_COUNT_KIND, MPI_INTEGER, 0, 0, self, MPI_INFO_NULL, &
        requests(1), code)
    call MPI_Error_class(code, class)
    call expect(class == MPI_ERR_BUFFER, 'partitions with gaps')
  end subroutine
end program
