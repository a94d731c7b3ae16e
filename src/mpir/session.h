/* session.h - sessions and their process sets.
 *
 * A session keeps the runtime active until it is finalized. Its groups hold it for longer.
 */
#pragma once

#include "mpir/group.h"

struct MPIR_Errhandler;
struct MPIR_Info;

typedef struct MPIR_Session {
    MPIU_Object object;
    struct MPIR_Errhandler *errhandler;
    struct MPIR_Bsend_buffer *send_buffer; /* the buffered sends' */
    struct MPIR_Info *hints;               /* what MPI_Session_get_info reports */
    struct MPIR_Comm *lingering;           /* freed by the user, but still in use */
} MPIR_Session;

MPIU_EXTERN MPIU_Pool MPIR_session_pool;

/* Works before the runtime has started. */
MPIU_INLINE MPIR_Session *MPIR_Session_find(MPI_Session handle)
{
    return MPIU_pool_find(&MPIR_session_pool, handle);
}

/* Hold and release accept NULL. */
MPIU_INLINE MPIR_Session *MPIR_Session_hold(MPIR_Session *session)
{
    if (session)
        MPIU_object_hold(&session->object);
    return session;
}

void MPIR_Session_delete_internal(MPIR_Session *session);

MPIU_INLINE void MPIR_Session_release(MPIR_Session *session)
{
    if (session && MPIU_object_drop(&session->object))
        MPIR_Session_delete_internal(session);
}

int MPIR_Session_init(const struct MPIR_Info *info, struct MPIR_Errhandler *errhandler,
                      MPIR_Session **out);
/* Drops the reference, as a free does. */
int MPIR_Session_finalize(MPIR_Session *session);
int MPIR_Session_get_info(const MPIR_Session *session, struct MPIR_Info **out);
int MPIR_Session_get_num_psets(const MPIR_Session *session, const struct MPIR_Info *info,
                               int *count);
int MPIR_Session_get_nth_pset(const MPIR_Session *session, const struct MPIR_Info *info, int n,
                              int *length, char *name);
int MPIR_Session_get_pset_info(const MPIR_Session *session, const char *name,
                               struct MPIR_Info **out);
int MPIR_Group_from_session_pset(MPIR_Session *session, const char *name, MPIR_Group **out);
