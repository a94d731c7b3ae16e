/* info.h - info objects: string values by key, in the order of insertion.
 *
 * All of it works before the runtime has started and after it has ended.
 */
#pragma once

#include "util/pool.h"

#include <mpi.h>

typedef struct MPIR_Info {
    MPIU_Object object;
    struct MPIR_Info_entry *entries;
} MPIR_Info;

MPIR_Info *MPIR_Info_find(MPI_Info handle);

/* Hold and release accept NULL. */
MPIU_INLINE MPIR_Info *MPIR_Info_hold(MPIR_Info *info)
{
    if (info)
        MPIU_object_hold(&info->object);
    return info;
}

void MPIR_Info_release(MPIR_Info *info);

/* Ends the filling of a new object: stores it in `*out`, or releases it if `err` is an error. */
int MPIR_Info_finish(MPIR_Info *info, int err, MPIR_Info **out);

/* The value, valid until the key changes. NULL if there is no such key, or `info` is NULL. */
const char *MPIR_Info_value(const MPIR_Info *info, const char *key);

/* Sets every key of `from`, which may be NULL, in `to`. */
int MPIR_Info_merge(MPIR_Info *to, const MPIR_Info *from);

/* MPI's way to return a string: `*length` comes in as the buffer's size, and goes out as the size
 * that the whole string needs, terminator included. */
void MPIR_string_out(const char *string, char *buffer, int *length);

int MPIR_Info_create(MPIR_Info **out);
int MPIR_Info_create_env(int argc, char *argv[], MPIR_Info **out);
/* The copy of NULL is empty. */
int MPIR_Info_dup(const MPIR_Info *info, MPIR_Info **out);
int MPIR_Info_free(MPIR_Info *info);
int MPIR_Info_set(MPIR_Info *info, const char *key, const char *value);
int MPIR_Info_delete(MPIR_Info *info, const char *key);
int MPIR_Info_get(const MPIR_Info *info, const char *key, int valuelen, char *value, int *flag);
int MPIR_Info_get_string(const MPIR_Info *info, const char *key, int *buflen, char *value,
                         int *flag);
int MPIR_Info_get_valuelen(const MPIR_Info *info, const char *key, int *valuelen, int *flag);
int MPIR_Info_get_nkeys(const MPIR_Info *info, int *nkeys);
int MPIR_Info_get_nthkey(const MPIR_Info *info, int n, char *key);
