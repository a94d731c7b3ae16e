/* windows.c - one-sided communication. Each rank works on its partner's memory, all at once. */
#include "bench.h"

typedef struct {
    MPI_Win win;
    char *own;
    int partner;
} Window;

/* Making and freeing the window are not timed. */
static Window open_window(size_t bytes)
{
    Window w = {.partner = rank ^ 1};
    pause_clock();
    MPI_Win_allocate((MPI_Aint)bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w.own, &w.win);
    memset(w.own, 0, bytes);
    return w;
}

/* The put of zeros takes the lock and the page faults, which only a first access pays. */
static Window open_passively(int bytes)
{
    Window w = open_window(bytes);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, w.win);
    MPI_Put(memset(receive_buffer(bytes), 0, bytes), bytes, MPI_BYTE, w.partner, 0, bytes, MPI_BYTE,
            w.win);
    MPI_Win_flush(w.partner, w.win);
    resume_clock();
    return w;
}

/* Afterwards the window's own memory can be checked. */
static void end_passively(Window w)
{
    pause_clock();
    MPI_Win_unlock_all(w.win);
    MPI_Win_fence(0, w.win);
}

static int close_window(Window w)
{
    MPI_Win_free(&w.win);
    resume_clock();
    return 1;
}

static int put(Batch batch)
{
    char *data = send_buffer(batch.bytes);
    Window w = open_passively(batch.bytes);
    FOR_EACH_REPEAT (serial, batch) {
        fill(data, batch.bytes, stamp_of(serial, rank));
        MPI_Put(data, batch.bytes, MPI_BYTE, w.partner, 0, batch.bytes, MPI_BYTE, w.win);
        MPI_Win_flush(w.partner, w.win);
    }
    end_passively(w);
    check(w.own, batch.bytes, stamp_of(batch.serial + batch.repeats - 1, w.partner));
    return close_window(w);
}

static int fetch_and_add(Batch batch)
{
    int64_t one = 1, before;
    Window w = open_passively(sizeof one);
    FOR_EACH_REPEAT (serial, batch) {
        MPI_Fetch_and_op(&one, &before, MPI_INT64_T, w.partner, 0, MPI_SUM, w.win);
        MPI_Win_flush(w.partner, w.win);
        if ((uint64_t)before != serial - batch.serial)
            wrong_data();
    }
    end_passively(w);
    return close_window(w);
}

/* The terms are whole numbers, so their sums are exact. */
static int accumulate(Batch batch)
{
    int count = batch.bytes / (int)sizeof(double);
    double *terms = (double *)send_buffer(batch.bytes), repeats = (double)batch.repeats;
    Window w = open_passively(batch.bytes);
    FOR_EACH_REPEAT (serial, batch) {
        fill_doubles(terms, count, (double)(serial - batch.serial), 1);
        MPI_Accumulate(terms, count, MPI_DOUBLE, w.partner, 0, count, MPI_DOUBLE, MPI_SUM, w.win);
        MPI_Win_flush(w.partner, w.win);
    }
    end_passively(w);
    check_doubles((double *)w.own, count, repeats * (repeats - 1) / 2, repeats);
    return close_window(w);
}

/* Epochs use the window's halves by turns, so that one can be read while the other is written. */
static int fence(Batch batch)
{
    char *data = send_buffer(batch.bytes);
    Window w = open_window(2 * (size_t)batch.bytes);
    MPI_Win_fence(0, w.win);
    resume_clock();
    FOR_EACH_REPEAT (serial, batch) {
        MPI_Aint half = (MPI_Aint)(serial % 2) * batch.bytes;
        fill(data, batch.bytes, stamp_of(serial, rank));
        MPI_Put(data, batch.bytes, MPI_BYTE, w.partner, half, batch.bytes, MPI_BYTE, w.win);
        MPI_Win_fence(0, w.win);
        check(w.own + half, batch.bytes, stamp_of(serial, w.partner));
    }
    pause_clock();
    return close_window(w);
}

const Case window_cases[] = {
    {"put", put}, {"fetch-add", fetch_and_add}, {"accumulate", accumulate}, {"fence", fence}, {0},
};
