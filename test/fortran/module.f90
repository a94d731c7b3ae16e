! `use mpi`: buffers of any type, strings, attributes across languages, callbacks and tools.
module callbacks
  use mpi
  implicit none
  integer :: seen_owner = 0, seen_code = 0
  integer(MPI_ADDRESS_KIND) :: deleted = 0
contains
  subroutine note_error(owner, code)
    integer :: owner, code
    seen_owner = owner
    seen_code = code
  end subroutine

  subroutine note_delete(comm, key, value, state, e)
    integer :: comm, key, e
    integer(MPI_ADDRESS_KIND) :: value, state
    deleted = value + state
    e = MPI_SUCCESS
  end subroutine
end module

program with_module
  use callbacks
  implicit none
  integer :: e, rank

  call MPI_Init(e)
  call MPI_Comm_rank(comm=MPI_COMM_WORLD, rank=rank, ierror=e)
  call buffers
  call strings
  call attributes
  call errors
  call graphs
  call tools
  call MPI_Finalize(e)

contains

  subroutine buffers
    character(8) :: text
    real(8) :: number
    integer :: grid(2, 3), bytes
    text = merge('meridian', '        ', rank == 0)
    number = merge(2.5d0, 0d0, rank == 0)
    grid = reshape([1, 2, 3, 4, 5, 6], [2, 3]) * merge(1, 0, rank == 0)
    call MPI_Bcast(text, 8, MPI_CHARACTER, 0, MPI_COMM_WORLD, e)
    call MPI_Bcast(number, 1, MPI_REAL8, 0, MPI_COMM_WORLD, e)
    call MPI_Bcast(grid, 6, MPI_INTEGER, 0, MPI_COMM_WORLD, e)
    call expect(text == 'meridian' .and. abs(number - 2.5d0) < tiny(number), 'text and number')
    call expect(all(pack(grid, .true.) == [1, 2, 3, 4, 5, 6]), 'a matrix')
    call MPI_Sizeof(number, bytes, e)
    call expect(bytes == 8, 'MPI_Sizeof')
  end subroutine

  subroutine strings
    character(MPI_MAX_OBJECT_NAME) :: name
    character(6) :: value
    integer :: info, length
    logical :: found
    call MPI_Comm_set_name(MPI_COMM_WORLD, ' all  ', e)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, e)
    call expect(name == ' all' .and. length == 4, 'a name keeps its leading blank')

    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  key ', '  a value  ', e)
    call MPI_Info_get(info, 'key', 6, value, found, e)
    call expect(found .and. value == 'a valu', 'a value that fills its variable')
    call MPI_Info_get(info, 'other', 6, value, found, e)
    call expect(.not. found .and. value == 'a valu', 'no value')
    length = 0
    call MPI_Info_get_string(info, 'key', length, value, found, e)
    call expect(length == 7 .and. value == 'a valu', 'only the length')
    length = 3
    call MPI_Info_get_string(info, 'key', length, value, found, e)
    call expect(length == 7 .and. value == 'a v', 'three letters')
    call MPI_Info_free(info, e)
  end subroutine

  subroutine attributes
    integer(MPI_ADDRESS_KIND), parameter :: big = 2_8**40 + 3, state = 100
    integer(MPI_ADDRESS_KIND) :: value, address
    integer :: key, c_key, first, second
    integer, save :: cell = 41
    logical :: found
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_delete, key, state, e)
    call c_makes_key(c_key)
    call MPI_Comm_dup(MPI_COMM_WORLD, first, e)
    call MPI_Comm_set_attr(first, c_key, big, e)
    call c_sets(first, key, cell)
    call MPI_Comm_dup(first, second, e)
    call MPI_Comm_free(first, e)

    call MPI_Get_address(cell, address, e)
    call expect(deleted == address + state, 'a Fortran callback sees the address that C set')
    call MPI_Comm_get_attr(second, key, value, found, e)
    call expect(found .and. value == address, 'Fortran reads the address')
    call c_reads(second, key, 4, value)
    call expect(value == 41, 'C reads its own pointer')
    call MPI_Comm_get_attr(second, c_key, value, found, e)
    call expect(found .and. value == big, 'an integer that C has copied')
    call c_reads(second, c_key, 8, value)
    call expect(value == big, 'C reads an MPI_Aint')
    call MPI_Comm_free(second, e)
  end subroutine

  subroutine errors
    integer :: handler, class, code
    call MPI_Comm_create_errhandler(note_error, handler, e)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, e)
    call MPI_Errhandler_free(handler, e)
    call MPI_Send(rank, 1, MPI_INTEGER, 0, -5, MPI_COMM_WORLD, code)
    call MPI_Error_class(code, class, e)
    call expect(class == MPI_ERR_TAG, 'ierror')
    call expect(seen_owner == MPI_COMM_WORLD .and. seen_code == code, 'a handler')
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL, e)

    call MPI_File_create_errhandler(note_error, handler, e)
    call MPI_File_set_errhandler(MPI_FILE_NULL, handler, e)
    call MPI_Errhandler_free(handler, e)
    call MPI_File_call_errhandler(MPI_FILE_NULL, MPI_ERR_IO, e)
    call expect(seen_owner == MPI_FILE_NULL .and. seen_code == MPI_ERR_IO, "a file's handler")
    call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN, e)
  end subroutine

  subroutine graphs
    integer :: graph, sources, targets
    logical :: weighted
    call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], &
        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph, e)
    call MPI_Dist_graph_neighbors_count(graph, sources, targets, weighted, e)
    call expect(.not. weighted, 'MPI_UNWEIGHTED')
    call MPI_Comm_free(graph, e)
  end subroutine

  subroutine tools
    integer :: seen(2)
    call MPI_Barrier(MPI_COMM_WORLD, e)
    call PMPI_Barrier(MPI_COMM_WORLD, e)
    call calls_seen(seen)
    call expect(all(seen == 1), 'a tool in C sees each MPI_ call once, and no PMPI_ call')
  end subroutine
end program
