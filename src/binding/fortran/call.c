/* call.c - what a call holds while it runs, and the strings and arrays that it converts there. */
#include "binding/fortran/held.h"

#include <stdlib.h>

const char MPIF_no_memory[] = "no memory to convert a Fortran argument";

void *MPIF_hold(MPIF_Call *call, size_t bytes)
{
    MPIF_Held *held = malloc(sizeof *held + bytes);
    if (!held) {
        call->problem = MPIF_no_memory;
        return NULL;
    }
    held->next = call->held;
    held->datatype = MPI_DATATYPE_NULL;
    held->shape.dims = 0;
    call->held = held;
    return held->memory;
}

int MPIF_fail(const MPIF_Call *call, const char *name, MPIR_Owner_kind kind, MPI_Fint owner)
{
    int error_class = call->problem == MPIF_no_memory ? MPI_ERR_NO_MEM : MPI_ERR_BUFFER;
    return MPIR_F_fail(name, error_class, call->problem, kind, owner);
}

static void follow_request(MPIR_Observer *observer, MPIR_Observed event)
{
    MPIF_Held *next = MPIU_CONTAINER(observer, MPIF_Held, observer);
    for (MPIF_Held *held; (held = next);) {
        next = held->next;
        if (event == MPIR_OBSERVED_GONE)
            free(held);
        else if (held->shape.dims)
            (event == MPIR_OBSERVED_STARTING ? MPIF_copy_in : MPIF_copy_out)(held);
    }
}

void MPIF_release(MPIF_Call *call, const MPI_Request *request)
{
    bool has_copy = false;
    for (MPIF_Held *held = call->held; held; held = held->next) {
        has_copy |= held->shape.dims > 0;
        if (held->datatype != MPI_DATATYPE_NULL)
            PMPI_Type_free(&held->datatype);
    }
    MPIR_Observer *observer = &call->held->observer;
    if (request && has_copy) {
        observer->tell = follow_request;
        MPIR_F_observe(*request, observer);
    } else {
        follow_request(observer, MPIR_OBSERVED_DONE);
        follow_request(observer, MPIR_OBSERVED_GONE);
    }
}

MPI_Aint *MPIF_widen(MPIF_Call *call, const MPI_Fint values[], int count)
{
    MPI_Aint *wide = MPIF_hold(call, MPIU_MAX(count, 0) * sizeof *wide);
    for (int i = 0; wide && i < count; i++)
        wide[i] = values[i];
    return wide;
}

/* Strings */

static size_t trimmed_length(const char *text, size_t length)
{
    while (length && text[length - 1] == ' ')
        length--;
    return length;
}

char *MPIF_string(MPIF_Call *call, const char *text, size_t length)
{
    length = trimmed_length(text, length);
    char *string = MPIF_hold(call, length + 1);
    if (string)
        *(char *)mempcpy(string, text, length) = '\0';
    return string;
}

char *MPIF_stripped(MPIF_Call *call, const char *text, size_t length)
{
    char *string = MPIF_string(call, text, length);
    return string ? string + strspn(string, " ") : NULL;
}

void MPIF_give_string(char *text, size_t length, const char *from)
{
    size_t used = strnlen(from, length);
    memset(mempcpy(text, from, used), ' ', length - used);
}

bool MPIF_is_root(int root, MPI_Comm comm)
{
    int rank;
    return comm != MPI_COMM_NULL && !PMPI_Comm_rank(comm, &rank) && rank == root;
}

/* A list that ends with NULL, of strings that start `step` bytes apart. */
static char **list(MPIF_Call *call, const char *text, size_t length, size_t step, size_t count)
{
    char **strings = MPIF_hold(call, (count + 1) * sizeof *strings);
    for (size_t i = 0; strings && i <= count; i++)
        strings[i] = i < count ? MPIF_stripped(call, text + i * step, length) : NULL;
    return strings;
}

static char **list_until_blank(MPIF_Call *call, const char *text, size_t length, size_t step)
{
    size_t count = 0;
    while (trimmed_length(text + count * step, length))
        count++;
    return list(call, text, length, step, count);
}

char **MPIF_commands(MPIF_Call *call, const char *text, size_t length, int count)
{
    return list(call, text, length, length, MPIU_MAX(count, 0));
}

char **MPIF_argv(MPIF_Call *call, const char *text, size_t length)
{
    if (text == &mpiprivc_.argv_null || text == &MPIF_f08_argv_null)
        return MPI_ARGV_NULL;
    return list_until_blank(call, text, length, length);
}

/* Row i of the array belongs to command i. */
char ***MPIF_argvs(MPIF_Call *call, const char *text, size_t length, int count)
{
    if (text == &mpiprivc_.argvs_null || text == &MPIF_f08_argvs_null || count <= 0)
        return MPI_ARGVS_NULL;
    char ***lists = MPIF_hold(call, count * sizeof *lists);
    for (int i = 0; lists && i < count; i++)
        lists[i] = list_until_blank(call, text + i * length, length, count * length);
    return lists;
}
