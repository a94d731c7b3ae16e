/* events.c - event types, their one source, and the delivery of events to callbacks.
 *
 * Events arise where no callback may run, so they wait in one queue for the next poll. One thread
 * at a time delivers them, in order.
 */
#include "adi/adi.h"
#include "mpir/tool/internal.h"
#include "util/clock.h"

enum {
    SAFETY_LEVELS = MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE + 1,
    MOST_QUEUED = 4096
};

static const struct {
    const char *name, *help;
    Tool_category category;
    int count;
    const char *elements[TOOL_MOST_ELEMENTS];
} types[TOOL_EVENT_TYPES] = {
    [TOOL_UNEXPECTED_MESSAGE] = {"unexpected_message",
                                 "A message arrived before its receive.",
                                 TOOL_QUEUES,
                                 3,
                                 {"source", "tag", "bytes"}},
    [TOOL_COLLECTIVE] = {"collective",
                         "A collective call ended. Its kind and its protocol are given as the "
                         "indices of the performance variables that count their calls.",
                         TOOL_COLLECTIVES,
                         4,
                         {"kind", "protocol", "bytes", "nanoseconds"}}};

struct MPIR_T_event_instance_s {
    Tool_event_type type;
    int64_t time;
    uint64_t number;
    Tool_event_data data;
};

typedef struct {
    MPI_T_event_cb_function *function;
    void *user_data;
} Callback;

struct MPIR_T_event_registration_s {
    Tool_object object;
    Tool_event_type type;
    const MPIR_Dialect *dialect;
    Callback callbacks[SAFETY_LEVELS];
    MPI_T_event_dropped_cb_function *on_dropped;
    MPI_Count dropped;
    uint64_t next_event; /* it has had, or was made after, those before */
    bool is_freed;       /* but may yet be in a callback */
    MPI_T_event_free_cb_function *on_freed;
    void *freed_data;
};

static struct MPIR_T_event_instance_s queue[MOST_QUEUED];
static uint64_t raised, delivered;
static bool is_delivering;

static bool is_type(int index)
{
    return index >= 0 && index < TOOL_EVENT_TYPES;
}

Tool_category tool_event_category(int type)
{
    return types[type].category;
}

/* ---- Delivery */

/* Callbacks run without the lock, and so may do anything, unless they could meet other threads. */
static MPI_T_cb_safety safety_needed(void)
{
    return MPID_lock_is_contended() ? MPI_T_CB_REQUIRE_THREAD_SAFE : MPI_T_CB_REQUIRE_NONE;
}

static MPI_T_cb_safety spelled(MPI_T_event_registration registration, MPI_T_cb_safety safety)
{
    int (*spell)(int) = registration->dialect->spell_safety;
    return spell ? (MPI_T_cb_safety)spell(safety) : safety;
}

static Callback weakest_callback(MPI_T_event_registration registration, MPI_T_cb_safety safety)
{
    while (safety < SAFETY_LEVELS - 1 && !registration->callbacks[safety].function)
        safety++;
    return registration->callbacks[safety];
}

static void report_dropped(MPI_T_event_registration registration)
{
    MPI_T_event_dropped_cb_function *on_dropped = registration->on_dropped;
    MPI_Count count = registration->dropped;
    if (!count || !on_dropped)
        return;
    MPI_T_cb_safety safety = safety_needed();
    void *user_data = weakest_callback(registration, safety).user_data;
    registration->dropped = 0;
    safety = spelled(registration, safety);
    MPID_unlock();
    on_dropped(count, registration, 0, safety, user_data);
    MPID_lock();
}

/* The list of registrations may change in any callback, so each search starts anew. */
static MPI_T_event_registration next_recipient(MPI_T_event_instance event)
{
    MPI_T_event_registration next = NULL;
    while ((next = tool_next(TOOL_REGISTRATION, next)))
        if (next->type == event->type && next->next_event <= event->number && !next->is_freed)
            break;
    return next;
}

static void deliver(MPI_T_event_instance event)
{
    for (MPI_T_event_registration registration; (registration = next_recipient(event));) {
        registration->next_event = event->number + 1;
        MPI_T_cb_safety safety = safety_needed();
        Callback callback = weakest_callback(registration, safety);
        if (!callback.function) {
            registration->dropped += weakest_callback(registration, 0).function != NULL;
            continue;
        }
        safety = spelled(registration, safety);
        MPID_unlock();
        callback.function(event, registration, safety, callback.user_data);
        MPID_lock();
    }
}

static void finish_freeing(MPI_T_event_registration registration)
{
    MPI_T_event_free_cb_function *on_freed = registration->on_freed;
    if (on_freed) {
        MPI_T_cb_safety safety = spelled(registration, safety_needed());
        void *user_data = registration->freed_data;
        MPID_unlock();
        on_freed(registration, safety, user_data);
        MPID_lock();
    }
    if (tool_find(TOOL_REGISTRATION, registration))
        tool_delete(registration);
}

/* Runs one callback that no event carries. False if none is due. */
static bool settle_one(void)
{
    for (MPI_T_event_registration each = NULL; (each = tool_next(TOOL_REGISTRATION, each));) {
        if (each->dropped && each->on_dropped)
            report_dropped(each);
        else if (each->is_freed)
            finish_freeing(each);
        else
            continue;
        return true;
    }
    return false;
}

void tool_deliver_events(void)
{
    if (is_delivering)
        return;
    is_delivering = true;
    do {
        for (; delivered < raised; delivered++)
            deliver(&queue[delivered % MOST_QUEUED]);
    } while (settle_one());
    is_delivering = false;
}

static void deliver_at_poll(MPID_Task *task [[maybe_unused]])
{
    tool_deliver_events();
}

void tool_raise(Tool_event_type type, Tool_event_data data)
{
    bool is_full = raised - delivered == MOST_QUEUED, is_wanted = false;
    for (MPI_T_event_registration each = NULL; (each = tool_next(TOOL_REGISTRATION, each));) {
        if (each->type == type && weakest_callback(each, 0).function) {
            is_wanted = true;
            each->dropped += is_full;
        }
    }
    if (!is_wanted || is_full)
        return;
    queue[raised % MOST_QUEUED] = (struct MPIR_T_event_instance_s){type, MPIU_now(), raised, data};
    raised++;
    static MPID_Task task = {.run = deliver_at_poll};
    MPID_defer(&task);
}

/* ---- The source and the types */

int MPIR_T_source_get_num(int *num)
{
    *num = 1;
    return MPI_SUCCESS;
}

static int no_hints(MPIR_Info **info)
{
    return MPIR_Info_create(info) ? MPI_T_ERR_MEMORY : MPI_SUCCESS;
}

int MPIR_T_source_get_info(int index, char *name, int *name_len, char *desc, int *desc_len,
                           MPI_T_source_order *ordering, MPI_Count *ticks_per_second,
                           MPI_Count *max_ticks, MPIR_Info **info)
{
    if (index != 0)
        return MPI_T_ERR_INVALID_INDEX;
    tool_string_out("process", name, name_len);
    tool_string_out("This process, on the host's monotonic clock.", desc, desc_len);
    STORE(ordering, MPI_T_SOURCE_ORDERED);
    STORE(ticks_per_second, MPIU_SECOND);
    STORE(max_ticks, INT64_MAX);
    return no_hints(info);
}

int MPIR_T_source_get_timestamp(int index, MPI_Count *timestamp)
{
    if (index != 0)
        return MPI_T_ERR_INVALID_INDEX;
    *timestamp = MPIU_now();
    return MPI_SUCCESS;
}

int MPIR_T_event_get_num(int *num)
{
    *num = TOOL_EVENT_TYPES;
    return MPI_SUCCESS;
}

int MPIR_T_event_get_index(const char *name, int *index)
{
    for (int i = 0; is_type(i); i++) {
        if (strcmp(types[i].name, name) == 0) {
            *index = i;
            return MPI_SUCCESS;
        }
    }
    return MPI_T_ERR_INVALID_NAME;
}

int MPIR_T_event_get_info(int index, char *name, int *name_len, int *verbosity,
                          MPIR_Datatype *datatypes[], MPI_Aint displacements[], int *num_elements,
                          MPI_T_enum *enumeration, MPIR_Info **info, char *desc, int *desc_len,
                          int *bind)
{
    if (!is_type(index))
        return MPI_T_ERR_INVALID_INDEX;
    int count = types[index].count;
    MPI_T_enum elements = tool_enum(&types[index], types[index].name, count);
    if (!elements)
        return MPI_T_ERR_MEMORY;
    while (elements->count < count)
        tool_enum_add(elements, elements->count, types[index].elements[elements->count]);

    for (int i = 0; num_elements && i < MPIU_MIN(count, *num_elements); i++) {
        datatypes[i] = MPIR_Datatype_builtin(MPI_COUNT);
        if (displacements)
            displacements[i] = i * (MPI_Aint)sizeof(MPI_Count);
    }
    tool_string_out(types[index].name, name, name_len);
    tool_string_out(types[index].help, desc, desc_len);
    STORE(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    STORE(num_elements, count);
    STORE(enumeration, elements);
    STORE(bind, MPI_T_BIND_NO_OBJECT);
    return no_hints(info);
}

/* ---- Registrations. No hint has any effect, so none is kept. */

static int check(MPI_T_event_registration registration, MPI_T_cb_safety safety)
{
    if (!tool_find(TOOL_REGISTRATION, registration) || registration->is_freed)
        return MPI_T_ERR_INVALID_HANDLE;
    return (unsigned)safety < SAFETY_LEVELS ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

int MPIR_T_event_handle_alloc(int index, void *object [[maybe_unused]],
                              MPIR_Info *info [[maybe_unused]],
                              MPI_T_event_registration *registration, const MPIR_Dialect *dialect)
{
    if (!is_type(index))
        return MPI_T_ERR_INVALID_INDEX;
    if (!(*registration = tool_new(TOOL_REGISTRATION, sizeof **registration)))
        return MPI_T_ERR_OUT_OF_HANDLES;
    (*registration)->type = index;
    (*registration)->dialect = dialect;
    (*registration)->next_event = raised;
    tool_watch(types[index].category);
    return MPI_SUCCESS;
}

int MPIR_T_event_handle_free(MPI_T_event_registration registration, void *user_data,
                             MPI_T_event_free_cb_function *function)
{
    tool_deliver_events();
    MPIR_TRY(check(registration, 0));
    registration->is_freed = true;
    registration->on_freed = function;
    registration->freed_data = user_data;
    tool_deliver_events();
    return MPI_SUCCESS;
}

int MPIR_T_event_register_callback(MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                   MPIR_Info *info [[maybe_unused]], void *user_data,
                                   MPI_T_event_cb_function *function)
{
    MPIR_TRY(check(registration, safety));
    registration->callbacks[safety] = (Callback){function, function ? user_data : NULL};
    return MPI_SUCCESS;
}

int MPIR_T_event_set_dropped_handler(MPI_T_event_registration registration,
                                     MPI_T_event_dropped_cb_function *function)
{
    MPIR_TRY(check(registration, 0));
    registration->on_dropped = function;
    return MPI_SUCCESS;
}

int MPIR_T_event_callback_get_info(MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                   MPIR_Info **info)
{
    MPIR_TRY(check(registration, safety));
    return no_hints(info);
}

int MPIR_T_event_callback_set_info(MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                   MPIR_Info *info [[maybe_unused]])
{
    return check(registration, safety);
}

int MPIR_T_event_handle_get_info(MPI_T_event_registration registration, MPIR_Info **info)
{
    return MPIR_T_event_callback_get_info(registration, 0, info);
}

int MPIR_T_event_handle_set_info(MPI_T_event_registration registration, MPIR_Info *info)
{
    return MPIR_T_event_callback_set_info(registration, 0, info);
}

/* ---- Instances, which are valid only in their callback */

static int check_instance(MPI_T_event_instance event, const void *output)
{
    if (delivered == raised || event != &queue[delivered % MOST_QUEUED])
        return MPI_T_ERR_INVALID_HANDLE;
    return output ? MPI_SUCCESS : MPI_T_ERR_INVALID;
}

int MPIR_T_event_read(MPI_T_event_instance event, int element, void *buffer)
{
    MPIR_TRY(check_instance(event, buffer));
    if (element < 0 || element >= types[event->type].count)
        return MPI_T_ERR_INVALID_INDEX;
    memcpy(buffer, &event->data.elements[element], sizeof(MPI_Count));
    return MPI_SUCCESS;
}

int MPIR_T_event_copy(MPI_T_event_instance event, void *buffer)
{
    MPIR_TRY(check_instance(event, buffer));
    memcpy(buffer, event->data.elements, types[event->type].count * sizeof(MPI_Count));
    return MPI_SUCCESS;
}

int MPIR_T_event_get_source(MPI_T_event_instance event, int *source)
{
    MPIR_TRY(check_instance(event, source));
    *source = 0;
    return MPI_SUCCESS;
}

int MPIR_T_event_get_timestamp(MPI_T_event_instance event, MPI_Count *timestamp)
{
    MPIR_TRY(check_instance(event, timestamp));
    *timestamp = event->time;
    return MPI_SUCCESS;
}
