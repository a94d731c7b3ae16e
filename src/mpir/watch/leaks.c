/* leaks.c - names the calls whose handles were never freed. */
#include "mpir/watch/internal.h"

/* An object's memory stays with its pool, so it is safe to look at for ever. */
typedef struct {
    const MPIU_Object *object;
    const char *call; /* the last that handed it out */
    UT_hash_handle hh;
} Origin;

static Origin *origins;

void leaks_add(const MPIU_Object *object, const char *call)
{
    Origin *origin;
    HASH_FIND_PTR(origins, &object, origin);
    if (!origin) {
        origin = watch_allocate(sizeof *origin);
        origin->object = object;
        HASH_ADD_PTR(origins, object, origin);
    }
    origin->call = call;
}

static int by_call(const Origin *one, const Origin *other)
{
    return strcmp(one->call, other->call);
}

void MPIR_watch_report_leaks(void)
{
    HASH_SORT(origins, by_call);
    int leaked = 0;
    Origin *origin = origins;
    HASH_CLEAR(hh, origins); /* which leaves them linked */
    for (Origin *next; origin; origin = next) {
        next = origin->hh.next;
        leaked += !origin->object->predefined && origin->object->key == origin->object->handle;
        if (leaked && (!next || by_call(origin, next) != 0)) {
            fprintf(stderr, "Meridian MPI: rank %d: --check: %d handle%s from %s never freed\n",
                    MPIU_job.rank, leaked, leaked > 1 ? "s" : "", origin->call);
            leaked = 0;
        }
        free(origin);
    }
}
