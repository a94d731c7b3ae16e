#include "launch/stillness.h"

#include "launch/source_line.h"
#include "pmi/standstill.h"
#include "util/clock.h"

#include <stdlib.h>

enum {
    REVIEW_DELAY_MS = 50, /* so that one review serves many records */
    ABORT_LOOKUP_MS = 500,
    STALE_MS = 4 * MPIU_STANDSTILL_PERIOD_MS
};

static_assert(2 * sizeof(MPIU_Standstill) + 32 < MPIU_WIRE_LINE_MAX, "a record fits a line");

typedef struct {
    const Connection *connection;
    MPIU_Standstill record;
} Watched;

static const Uplink *uplink;
static Watched *watched; /* in order of rank */
static int count, capacity;
static int64_t told_since; /* of the standstill that the controller knows of, or 0 */
static bool has_described;

static void review(void);
static Timer next_review = {.expired = review};

void stillness_watch(const Connection *connection, const Uplink *given_uplink)
{
    uplink = given_uplink;
    if (count == capacity) {
        capacity = 2 * capacity + 1;
        watched = must_have(reallocarray(watched, capacity, sizeof *watched));
    }
    watched[count++] = (Watched){.connection = connection};
}

static int compare_ranks(const void *connection, const void *item)
{
    return ((const Connection *)connection)->rank - ((const Watched *)item)->connection->rank;
}

static Watched *find(const Connection *connection)
{
    return bsearch(connection, watched, count, sizeof *watched, compare_ranks);
}

const char *stillness_last_place(const Connection *connection)
{
    static char *place;
    MPIU_Standstill *record = &find(connection)->record;
    record->file[sizeof record->file - 1] = '\0';
    if (place || record->state != MPIU_RANK_RUNS || !*record->file)
        return "";
    char *line = source_line(record->file, record->address, &(int){ABORT_LOOKUP_MS});
    place = formatted(" at %s", line);
    free(line);
    return place;
}

bool stillness_hear(const Connection *connection, const char *hex)
{
    Watched *rank = find(connection);
    if (!next_review.running)
        timer_start(&next_review, REVIEW_DELAY_MS);
    rank->record = (MPIU_Standstill){.state = MPIU_RANK_RUNS};
    return !hex || MPIU_wire_from_hex(&rank->record, sizeof rank->record, hex);
}

/* Brings a record up to date with what the rank cannot tell by itself. */
static void refresh(Watched *rank, int64_t now)
{
    MPIU_Standstill *record = &rank->record;
    if (rank->connection->phase == PHASE_FINALIZED) {
        int state = rank->connection->watch.fd < 0 ? MPIU_RANK_EXITED : MPIU_RANK_FINALIZED;
        if (record->state != state)
            *record = (MPIU_Standstill){.since = now, .checked = INT64_MAX, .state = state};
    } else if (record->checked > now ||
               record->checked < now - (int64_t)STALE_MS * MPIU_MILLISECOND) {
        *record = (MPIU_Standstill){.state = MPIU_RANK_RUNS};
    }
}

/* Since when all have stood still, or 0. */
static int64_t survey(void)
{
    int64_t now = MPIU_now(), since = 0, checked = INT64_MAX;
    for (Watched *rank = watched; rank < watched + count; rank++) {
        refresh(rank, now);
        since = MPIU_MAX(since, rank->record.since);
        checked = MPIU_MIN(checked, rank->record.checked);
    }
    return since < checked ? since : 0;
}

static void send_up(int first, bool settled)
{
    for (Watched *rank = watched + first; rank < watched + count; rank++) {
        rank->record.is_settled = settled;
        uplink->standstill(rank->connection->rank, (char *)&rank->record, sizeof rank->record);
    }
}

static void review(void)
{
    if (has_described)
        return;
    int64_t since = survey();
    if (told_since && since != told_since)
        send_up(count - 1, false);
    if (since && since != told_since)
        send_up(0, true);
    told_since = since;
    if (since) /* records may simply stop coming */
        timer_start(&next_review, MPIU_STANDSTILL_PERIOD_MS);
}

void stillness_describe(void)
{
    has_described = true;
    survey();
    send_up(0, false);
}
