/* hints.c - the info hints of communicators. Those that are not understood are dropped. */
#include "mpir/comm/internal.h"
#include "mpir/session.h"

#include <stdio.h>
#include <string.h>

#define MEMORY_KINDS_KEY "mpi_memory_alloc_kinds"
#define ASSERTED_KINDS_KEY "mpi_assert_memory_alloc_kinds"
#define DEFAULT_MEMORY_KINDS "mpi,system"

static const char *const assertions[] = {
    "mpi_assert_no_any_tag",       "mpi_assert_no_any_source",
    "mpi_assert_exact_length",     "mpi_assert_strict_persistent_collective_ordering",
    "mpi_assert_allow_overtaking",
};

static const char *const memory_kinds[] = {
    "mpi", "system", "mpi:alloc_mem", "mpi:win_allocate", "mpi:win_allocate_shared",
};

/* Whether a comma-separated list has the item, blanks aside. */
static bool list_has(const char *list, const char *item, size_t length)
{
    for (size_t span; *list; list += span) {
        list += strspn(list, ", ");
        span = strcspn(list, ", ");
        if (span == length && memcmp(list, item, length) == 0)
            return true;
    }
    return false;
}

int hints_set_memory_kinds(MPIR_Info *hints, const MPIR_Info *info)
{
    const char *asked = MPIR_Info_value(info, MEMORY_KINDS_KEY);
    char granted[MPI_MAX_INFO_VAL] = DEFAULT_MEMORY_KINDS;
    for (size_t i = 0; asked && i < MPIU_LENGTH(memory_kinds); i++) {
        const char *kind = memory_kinds[i];
        size_t used = strlen(granted);
        if (list_has(asked, kind, strlen(kind)) && !list_has(granted, kind, strlen(kind)))
            snprintf(granted + used, sizeof granted - used, ",%s", kind);
    }
    return MPIR_Info_set(hints, MEMORY_KINDS_KEY, granted);
}

static bool has_only_known_kinds(const char *list)
{
    size_t items = 1, known = 0;
    for (const char *c = list; *c; c++)
        items += *c == ',';
    for (size_t i = 0; i < MPIU_LENGTH(memory_kinds); i++)
        known += list_has(list, memory_kinds[i], strlen(memory_kinds[i]));
    return known == items;
}

int hints_record(MPIR_Comm *comm, const char *key, const char *value)
{
    if (!comm->hints)
        MPIR_TRY(MPIR_Info_create(&comm->hints));
    return MPIR_Info_set(comm->hints, key, value);
}

int MPIR_Comm_set_info(MPIR_Comm *comm, const MPIR_Info *info)
{
    for (size_t i = 0; i < MPIU_LENGTH(assertions); i++) {
        const char *value = MPIR_Info_value(info, assertions[i]);
        if (value && list_has(value, "true", strlen("true")))
            MPIR_TRY(hints_record(comm, assertions[i], "true"));
        else if (value && list_has(value, "false", strlen("false")))
            MPIR_TRY(hints_record(comm, assertions[i], "false"));
    }
    const char *kinds = MPIR_Info_value(info, ASSERTED_KINDS_KEY);
    if (kinds && has_only_known_kinds(kinds))
        MPIR_TRY(hints_record(comm, ASSERTED_KINDS_KEY, kinds));
    return MPI_SUCCESS;
}

static int describe(const MPIR_Comm *comm, MPIR_Info *used)
{
    for (size_t i = 0; i < MPIU_LENGTH(assertions); i++)
        MPIR_TRY(MPIR_Info_set(used, assertions[i], "false"));
    MPIR_TRY(hints_set_memory_kinds(used, comm->session ? comm->session->hints : NULL));
    return MPIR_Info_merge(used, comm->hints);
}

int MPIR_Comm_get_info(const MPIR_Comm *comm, MPIR_Info **out)
{
    MPIR_Info *used;
    MPIR_TRY(MPIR_Info_create(&used));
    return MPIR_Info_finish(used, describe(comm, used), out);
}
