/* session.c - sessions and their process sets. */
#include "mpir/session.h"

#include "mpir/comm/internal.h"
#include "mpir/pt2pt.h"
#include "mpir/runtime.h"
#include "pmi/pmi.h"

#include <stdio.h>
#include <string.h>

MPIU_Pool MPIR_session_pool = MPIU_POOL(MPIR_Session, MPI_SESSION_NULL, 0);

void MPIR_Session_delete_internal(MPIR_Session *session)
{
    MPIR_Errhandler_release(session->errhandler);
    MPIR_Info_release(session->hints);
    MPIU_pool_put(&MPIR_session_pool, &session->object);
}

/* Every level is supported, so a session gets the one that it asks for. */
static int set_thread_level(MPIR_Info *hints, const MPIR_Info *info)
{
    static const char *const levels[] = {"MPI_THREAD_MULTIPLE", "MPI_THREAD_SERIALIZED",
                                         "MPI_THREAD_FUNNELED", "MPI_THREAD_SINGLE"};
    const char *asked = MPIR_Info_value(info, "thread_level");
    for (size_t i = 0; i < MPIU_LENGTH(levels); i++)
        if (!asked || strcmp(asked, levels[i]) == 0)
            return MPIR_Info_set(hints, "thread_level", levels[i]);
    return MPIR_Error(MPI_ERR_INFO_VALUE,
                      "thread_level is \"%s\", not a name such as \"MPI_THREAD_MULTIPLE\"", asked);
}

static int start(MPIR_Session *session, const MPIR_Info *info)
{
    MPIR_TRY(MPIR_Info_create(&session->hints));
    MPIR_TRY(set_thread_level(session->hints, info));
    MPIR_TRY(hints_set_memory_kinds(session->hints, info));
    return MPIR_runtime_acquire();
}

int MPIR_Session_init(const MPIR_Info *info, MPIR_Errhandler *errhandler, MPIR_Session **out)
{
    MPIR_TRY(MPIR_Errhandler_check_kind(errhandler, MPIR_OWNER_SESSION));
    MPIR_Session *session = MPIU_pool_take_zeroed(&MPIR_session_pool);
    if (!session)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for a session");
    session->errhandler = MPIR_Errhandler_hold(errhandler);

    int err = start(session, info);
    if (err)
        MPIR_Session_release(session);
    else
        *out = session;
    return err;
}

int MPIR_Session_finalize(MPIR_Session *session)
{
    MPIR_TRY(MPIR_Bsend_buffer_close(&session->send_buffer));
    MPIR_TRY(comm_close_send_buffers(session));
    comm_settle_session(session);
    MPID_send_answers();
    MPIR_runtime_release();
    MPIR_Session_release(session);
    return MPI_SUCCESS;
}

int MPIR_Session_get_info(const MPIR_Session *session, MPIR_Info **out)
{
    return MPIR_Info_dup(session->hints, out);
}

/* ---- Process sets. All sessions have the same ones. */

enum {
    PSET_WORLD,
    PSET_SELF,
    PSETS
};

static const char *const pset_names[PSETS] = {"mpi://WORLD", "mpi://SELF"};

bool session_find_pset(const char *name, Pset *pset)
{
    if (strcasecmp(name, pset_names[PSET_WORLD]) == 0)
        *pset = (Pset){0, MPIU_job.size};
    else if (strcasecmp(name, pset_names[PSET_SELF]) == 0)
        *pset = (Pset){MPIU_job.rank, 1};
    else
        return false;
    return true;
}

static int require_pset(const char *name, Pset *pset)
{
    if (session_find_pset(name, pset))
        return MPI_SUCCESS;
    return MPIR_Error(MPI_ERR_ARG, "the session has no process set named \"%s\"", name);
}

int MPIR_Session_get_num_psets([[maybe_unused]] const MPIR_Session *session,
                               [[maybe_unused]] const MPIR_Info *info, int *count)
{
    *count = PSETS;
    return MPI_SUCCESS;
}

int MPIR_Session_get_nth_pset([[maybe_unused]] const MPIR_Session *session,
                              [[maybe_unused]] const MPIR_Info *info, int n, int *length,
                              char *name)
{
    if (n < 0 || n >= PSETS)
        return MPIR_Error(MPI_ERR_ARG, "n is %d, but the session has %d process sets", n, PSETS);
    if (*length < 0 || (*length > 0 && !name))
        return MPIR_Error(MPI_ERR_ARG, "pset_len is %d%s", *length,
                          name ? "" : " and pset_name is NULL");
    MPIR_string_out(pset_names[n], name, length);
    return MPI_SUCCESS;
}

int MPIR_Session_get_pset_info([[maybe_unused]] const MPIR_Session *session, const char *name,
                               MPIR_Info **out)
{
    Pset pset;
    MPIR_TRY(require_pset(name, &pset));
    char size[16];
    snprintf(size, sizeof size, "%d", pset.size);

    MPIR_Info *info;
    MPIR_TRY(MPIR_Info_create(&info));
    return MPIR_Info_finish(info, MPIR_Info_set(info, "mpi_size", size), out);
}

int MPIR_Group_from_session_pset(MPIR_Session *session, const char *name, MPIR_Group **out)
{
    Pset pset;
    MPIR_TRY(require_pset(name, &pset));
    return MPIR_Group_of_peers(pset.first, pset.size, session, out);
}
