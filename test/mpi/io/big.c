/* big.c - one write of more bytes than Linux moves in one call. */
// ranks: 1
#include "files.h"

enum {
    COUNT = 268435455,
    TAIL = 1024
};

int main(void)
{
    skip_unless_big();
    start_files(MPI_THREAD_SINGLE);
    long *data = zeroed(COUNT, sizeof(long)), tail[TAIL];
    for (long i = 0; i < COUNT; i++)
        data[i] = i;
    MPI_File file = open_with("", SCRATCH, NULL);
    MPI_Status status;
    MPI_Offset size;
    OK(MPI_File_write(file, data, COUNT, MPI_LONG, &status));
    EXPECT_EQ(count_of(&status, MPI_LONG), COUNT);
    OK(MPI_File_get_size(file, &size));
    EXPECT_EQ(size, COUNT * sizeof(long));
    OK(MPI_File_read_at(file, size - (MPI_Offset)sizeof tail, tail, TAIL, MPI_LONG, &status));
    for (int i = 0; i < TAIL; i++)
        EXPECT_EQ(tail[i], COUNT - TAIL + i);
    OK(MPI_File_close(&file));
    free(data);
    return end_files();
}
