/* statistics.c - gathers what DCMF_STATISTICS prints, as numbered values and as events. */
#include "adi/adi.h"
#include "coll/memory.h"
#include "coll/report.h"
#include "mpir/tool/internal.h"

#include <ctype.h>
#include <strings.h>

enum {
    QUEUE_STATISTICS = 5,
    KEPT_STATISTICS = 3,
    FIRST_TALLY = QUEUE_STATISTICS + KEPT_STATISTICS,
    MEASURES = 3,
    TALLIES = COLL_KINDS + MPIR_PROTOCOLS - 1 /* each collective, then each protocol but AUTO */
};

static uint64_t tallies[TALLIES][MEASURES];

static Tool_statistic of_queues(int index)
{
    MPID_Queue_statistics now = MPID_queue_statistics();
    const Tool_statistic all[QUEUE_STATISTICS] = {
        {{"unexpected_messages"},
         "Messages that arrived before their receive.",
         MPI_T_PVAR_CLASS_COUNTER,
         TOOL_QUEUES,
         now.unexpected},
        {{"unexpected_queue_length"},
         "Messages that are waiting for a receive.",
         MPI_T_PVAR_CLASS_LEVEL,
         TOOL_QUEUES,
         now.waiting},
        {{"unexpected_queue_length"},
         "Most messages that waited for a receive at once.",
         MPI_T_PVAR_CLASS_HIGHWATERMARK,
         TOOL_QUEUES,
         now.waiting},
        {{"messages_passed_over"},
         "Unexpected messages that a search moved to the hash table.",
         MPI_T_PVAR_CLASS_COUNTER,
         TOOL_QUEUES,
         now.messages_passed},
        {{"receives_passed_over"},
         "Posted receives that a search moved to the hash table.",
         MPI_T_PVAR_CLASS_COUNTER,
         TOOL_QUEUES,
         now.receives_passed}};
    return all[index];
}

static Tool_statistic of_kept_memory(int index)
{
    static const Coll_kind kinds[KEPT_STATISTICS] = {COLL_ALLREDUCE, COLL_REDUCE, COLL_ALLTOALLV};
    Tool_statistic kept = {.help = "Bytes of scratch memory that are kept for the next call.",
                           MPI_T_PVAR_CLASS_LEVEL,
                           TOOL_COLLECTIVES,
                           coll_memory_kept(kinds[index])};
    snprintf(kept.name.text, sizeof kept.name, "%s_memory", coll_kind_names[kinds[index]]);
    return kept;
}

static Tool_statistic of_calls(int tally, int measure)
{
    static const struct {
        const char *name, *help;
        int var_class;
    } measures[MEASURES] = {
        {"calls", "Collective calls that have ended.", MPI_T_PVAR_CLASS_COUNTER},
        {"bytes", "The sum of the larger buffer of each call.", MPI_T_PVAR_CLASS_AGGREGATE},
        {"time", "Seconds from the start of each call to its end.", MPI_T_PVAR_CLASS_TIMER}};
    Tool_statistic calls = {.help = measures[measure].help,
                            measures[measure].var_class,
                            TOOL_COLLECTIVES,
                            tallies[tally][measure]};
    bool is_kind = tally < COLL_KINDS;
    snprintf(calls.name.text, sizeof calls.name, "%s%s_%s", is_kind ? "" : "protocol_",
             is_kind ? coll_kind_names[tally] : MPIR_protocol_names[tally - COLL_KINDS + 1],
             measures[measure].name);
    for (char *letter = calls.name.text; *letter; letter++)
        *letter = (char)tolower(*letter);
    return calls;
}

int tool_statistic_count(void)
{
    return FIRST_TALLY + TALLIES * MEASURES;
}

Tool_statistic tool_statistic(int index)
{
    if (index < QUEUE_STATISTICS)
        return of_queues(index);
    if (index < FIRST_TALLY)
        return of_kept_memory(index - QUEUE_STATISTICS);
    return of_calls((index - FIRST_TALLY) / MEASURES, (index - FIRST_TALLY) % MEASURES);
}

static void see_unexpected(MPID_Status message)
{
    tool_level_rose(MPID_queue_statistics().waiting);
    tool_raise(TOOL_UNEXPECTED_MESSAGE,
               (Tool_event_data){{message.source, message.tag, (int64_t)message.bytes}});
}

static void add_call(uint64_t tally[MEASURES], size_t bytes, int64_t nanoseconds)
{
    tally[0]++;
    tally[1] += bytes;
    tally[2] += nanoseconds;
}

static void see_collective(Coll_kind kind, const char *protocol, size_t bytes, int64_t nanoseconds)
{
    int keyword = MPIR_PROTOCOLS - 1;
    while (keyword > MPIR_PROTOCOL_MPICH && strncasecmp(protocol, MPIR_protocol_names[keyword],
                                                        strlen(MPIR_protocol_names[keyword])) != 0)
        keyword--;
    add_call(tallies[kind], bytes, nanoseconds);
    add_call(tallies[COLL_KINDS + keyword - 1], bytes, nanoseconds);

    /* The event names each by its first performance variable. */
    tool_raise(TOOL_COLLECTIVE,
               (Tool_event_data){{FIRST_TALLY + (int64_t)kind * MEASURES,
                                  FIRST_TALLY + (int64_t)(COLL_KINDS + keyword - 1) * MEASURES,
                                  (int64_t)bytes, nanoseconds}});
}

void tool_watch(Tool_category category)
{
    static Coll_watcher watcher = {.see = see_collective};
    if (category == TOOL_COLLECTIVES)
        coll_watch(&watcher);
    else
        MPID_on_unexpected = see_unexpected;
}
