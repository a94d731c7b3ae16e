! Files, windows and spawned jobs, whose arguments need conversions of their own.
module representation
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
contains
  ! Integers go to the file with the state added.
  subroutine add_state(user, datatype, count, file, position, state, e)
    type(c_ptr), value :: user, file
    type(MPI_Datatype) :: datatype
    integer :: count, e
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: state
    integer, pointer :: from(:), to(:)
    call c_f_pointer(user, from, [position + count])
    call c_f_pointer(file, to, [count])
    to = from(position + 1:) + int(state)
    e = MPI_SUCCESS
  end subroutine

  subroutine four_bytes(datatype, extent, state, e)
    type(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, state
    integer :: e
    extent = 4
    e = MPI_SUCCESS
  end subroutine
end module

program chapters
  use representation
  implicit none
  integer :: rank, ranks
  type(MPI_Comm) :: parent

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Comm_get_parent(parent)
  if (parent == MPI_COMM_NULL) then
    call files
    call windows
    call spawn
  else
    call child
  end if
  call MPI_Finalize()

contains

  subroutine files
    integer(MPI_OFFSET_KIND) :: start
    integer, asynchronous :: got(2, 3)
    character(20) :: name
    type(MPI_File) :: file
    type(MPI_Datatype) :: etype, filetype
    start = 12 * rank
    name = 'numbers'
    call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL)
    call MPI_Register_datarep('shifted', MPI_CONVERSION_FN_NULL, add_state, four_bytes, &
        100_MPI_ADDRESS_KIND)
    call MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file)
    call MPI_File_set_view(file, start, MPI_INTEGER, MPI_INTEGER, 'shifted', MPI_INFO_NULL)
    call MPI_File_write(file, [1, 2, rank], 3, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_get_view(file, start, etype, filetype, name)
    call expect(name == 'shifted' .and. start == 12 * rank, 'the view')

    got = 0
    call MPI_File_read_at_all_begin(file, 0_MPI_OFFSET_KIND, got(2, :), 3, MPI_INTEGER)
    call MPI_File_read_at_all_end(file, got(2, :), MPI_STATUS_IGNORE)
    call expect(all([got] == [0, 101, 0, 102, 0, 100 + rank]), 'converted when written only')
    call MPI_File_close(file)
    call expect(file == MPI_FILE_NULL, 'a closed file')
    call MPI_Barrier(MPI_COMM_WORLD)
    if (rank == 0) call MPI_File_delete('numbers', MPI_INFO_NULL)
  end subroutine

  subroutine windows
    integer(MPI_ADDRESS_KIND) :: value, address
    integer, asynchronous :: given(2, 3), got(2, 3)
    integer, pointer, asynchronous :: mine(:)
    integer :: code, class
    logical :: found
    type(c_ptr) :: base
    type(MPI_Win) :: win
    call MPI_Win_allocate(12_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win)
    call c_f_pointer(base, mine, [3])
    call MPI_Get_address(mine, address)
    call MPI_Win_get_attr(win, MPI_WIN_BASE, value, found)
    call expect(found .and. value == address, 'MPI_WIN_BASE')
    call MPI_Win_get_attr(win, MPI_WIN_SIZE, value, found)
    call expect(found .and. value == 12, 'MPI_WIN_SIZE')

    mine = 0
    got = 0
    given = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    address = 0
    call MPI_Win_fence(0, win)
    call MPI_Accumulate(given(2, :), 3, MPI_INTEGER, 0, address, 3, MPI_INTEGER, MPI_SUM, win)
    call MPI_Win_fence(0, win)
    call MPI_Get(got(1, 3:1:-1), 3, MPI_INTEGER, 0, address, 3, MPI_INTEGER, win)
    call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN)
    call MPI_Put(given(1, :), 1, MPI_2INTEGER, 0, address, 1, MPI_2INTEGER, win, code)
    call MPI_Win_fence(0, win)
    call expect(all([got] == [6, 0, 4, 0, 2, 0] * ranks), 'sections in one-sided calls')
    call MPI_Error_class(code, class)
    call expect(class == MPI_ERR_BUFFER, "a pair across a gap goes to the window's handler")
    call MPI_Win_free(win)
  end subroutine

  ! Away from the root the lists have no end.
  subroutine spawn
    character(12) :: commands(2), arguments(2, 3)
    type(MPI_Comm) :: children
    commands = './program'
    arguments = 'x'
    if (rank == 0) then
      arguments(1, :) = [character(12) :: ' two words', 'more', '']
      arguments(2, :) = [character(12) :: 'other', '', 'unseen']
    end if
    call MPI_Comm_spawn_multiple(2, commands, arguments, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], &
        0, MPI_COMM_WORLD, children, MPI_ERRCODES_IGNORE)
    call MPI_Comm_disconnect(children)
  end subroutine

  subroutine child
    character(20) :: first
    integer :: length
    call get_command_argument(1, first, length)
    call expect(first == merge('two words', 'other    ', rank == 0), "a child's argument")
    call expect(length == len_trim(first) .and. command_argument_count() == 2 - rank, 'no more')
    call MPI_Comm_disconnect(parent)
  end subroutine
end program
