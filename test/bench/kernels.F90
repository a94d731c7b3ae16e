! kernels.F90 - the cases of fortran.c, through the binding that BINDING_mpif, _mpi or _f08 names.
! Each gives how many wrong values have arrived.
module kernels
#if defined BINDING_f08
    use mpi_f08
#define REQUEST type(MPI_Request)
#elif defined BINDING_mpi
    use mpi
#define REQUEST integer
#else
#define REQUEST integer
#endif
    use, intrinsic :: iso_c_binding
    implicit none
#ifdef BINDING_mpif
    include 'mpif.h'
#endif
contains

    ! With a stride, the messages are array sections.
    integer(c_int) function ping_pong(out, in, count, stride, rank, first, last) &
            bind(C, name='fortran_ping_pong') result(wrong)
        integer(c_int), value :: count, stride, rank, first, last
        real(c_double) :: out(stride, count), in(stride, count)
        integer :: serial, way, error
        wrong = 0
        do serial = first, last
            do way = 0, 1
                if (way == mod(rank, 2)) then
                    out(1, :) = serial + way
                    if (stride == 1) then
                        call MPI_Send(out, count, MPI_DOUBLE_PRECISION, ieor(rank, 1), 0, &
                                      MPI_COMM_WORLD, error)
                    else
                        call MPI_Send(out(1:1, :), count, MPI_DOUBLE_PRECISION, ieor(rank, 1), 0, &
                                      MPI_COMM_WORLD, error)
                    end if
                    cycle
                else if (stride == 1) then
                    call MPI_Recv(in, count, MPI_DOUBLE_PRECISION, ieor(rank, 1), 0, &
                                  MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
                else
                    call MPI_Recv(in(1:1, :), count, MPI_DOUBLE_PRECISION, ieor(rank, 1), 0, &
                                  MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
                end if
                wrong = wrong + differing(in(1, :), serial + way)
            end do
        end do
    end function

    ! Both ranks send a window of numbers, each as a message.
    integer(c_int) function windows(out, in, length, rank, first, last) &
            bind(C, name='fortran_windows') result(wrong)
        integer(c_int), value :: length, rank, first, last
        real(c_double), asynchronous :: out(length), in(length)
        REQUEST :: requests(2 * length)
        integer :: serial, i, error
        wrong = 0
        do serial = first, last
            out = serial
            do i = 1, length
                call MPI_Irecv(in(i), 1, MPI_DOUBLE_PRECISION, ieor(rank, 1), 0, MPI_COMM_WORLD, &
                               requests(i), error)
            end do
            do i = 1, length
                call MPI_Isend(out(i), 1, MPI_DOUBLE_PRECISION, ieor(rank, 1), 0, MPI_COMM_WORLD, &
                               requests(length + i), error)
            end do
            call MPI_Waitall(2 * length, requests, MPI_STATUSES_IGNORE, error)
            wrong = wrong + differing(in, serial)
        end do
    end function

    integer(c_int) function sums(out, in, count, ranks, first, last) &
            bind(C, name='fortran_sums') result(wrong)
        integer(c_int), value :: count, ranks, first, last
        real(c_double) :: out(count), in(count)
        integer :: serial, error
        wrong = 0
        do serial = first, last
            out = serial
            call MPI_Allreduce(out, in, count, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
            wrong = wrong + differing(in, ranks * serial)
        end do
    end function

    integer function differing(values, expected)
        real(c_double), intent(in) :: values(:)
        integer, intent(in) :: expected
        differing = count(values /= expected)
    end function
end module
