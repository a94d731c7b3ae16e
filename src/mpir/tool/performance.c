/* performance.c - the statistics as performance variables, with a value for each handle. */
#include "mpir/tool/internal.h"
#include "util/clock.h"

struct MPIR_T_pvar_session_s {
    Tool_object object;
};

struct MPIR_T_pvar_handle_s {
    Tool_object object;
    MPI_T_pvar_session session;
    int index, var_class;
    bool running;
    uint64_t value; /* of a running sum: less the statistic's own */
};

static bool is_index(int index)
{
    return index >= 0 && index < tool_statistic_count();
}

/* Levels always run, and cannot be set. */
static bool is_level(int var_class)
{
    return var_class == MPI_T_PVAR_CLASS_LEVEL;
}

static bool is_mark(MPI_T_pvar_handle handle)
{
    return handle->var_class == MPI_T_PVAR_CLASS_HIGHWATERMARK;
}

static uint64_t statistic_of(MPI_T_pvar_handle handle)
{
    return tool_statistic(handle->index).value;
}

static uint64_t value_of(MPI_T_pvar_handle handle)
{
    return handle->value + (handle->running && !is_mark(handle) ? statistic_of(handle) : 0);
}

static void set(MPI_T_pvar_handle handle, uint64_t value, bool running)
{
    uint64_t now = running ? statistic_of(handle) : 0;
    handle->value = is_mark(handle) ? MPIU_MAX(value, now) : value - now;
    handle->running = running;
}

static void start(MPI_T_pvar_handle handle)
{
    set(handle, value_of(handle), true);
}

static void stop(MPI_T_pvar_handle handle)
{
    set(handle, value_of(handle), false);
}

static void reset(MPI_T_pvar_handle handle)
{
    set(handle, is_mark(handle) ? statistic_of(handle) : 0, handle->running);
}

void tool_level_rose(uint64_t level)
{
    for (MPI_T_pvar_handle handle = NULL; (handle = tool_next(TOOL_PVAR, handle));)
        if (is_mark(handle) && handle->running)
            handle->value = MPIU_MAX(handle->value, level);
}

static int check(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    if (!tool_find(TOOL_SESSION, session))
        return MPI_T_ERR_INVALID_SESSION;
    return tool_find(TOOL_PVAR, handle) && handle->session == session ? MPI_SUCCESS
                                                                      : MPI_T_ERR_INVALID_HANDLE;
}

/* Acts on one handle or on all of a session. `refusal` is the error for a level. */
static int change(MPI_T_pvar_session session, MPI_T_pvar_handle handle,
                  void (*action)(MPI_T_pvar_handle), int refusal)
{
    if (handle == MPI_T_PVAR_ALL_HANDLES && tool_find(TOOL_SESSION, session)) {
        for (handle = NULL; (handle = tool_next(TOOL_PVAR, handle));)
            if (handle->session == session && !is_level(handle->var_class))
                action(handle);
        return MPI_SUCCESS;
    }
    MPIR_TRY(check(session, handle));
    if (is_level(handle->var_class))
        return refusal;
    action(handle);
    return MPI_SUCCESS;
}

int MPIR_T_pvar_get_num(int *num)
{
    *num = tool_statistic_count();
    return MPI_SUCCESS;
}

int MPIR_T_pvar_get_index(const char *name, int var_class, int *index)
{
    for (int i = 0; is_index(i); i++) {
        Tool_statistic statistic = tool_statistic(i);
        if (statistic.var_class == var_class && strcmp(statistic.name.text, name) == 0) {
            *index = i;
            return MPI_SUCCESS;
        }
    }
    return MPI_T_ERR_INVALID_NAME;
}

int MPIR_T_pvar_get_info(int index, char *name, int *name_len, int *verbosity, int *var_class,
                         MPIR_Datatype **datatype, MPI_T_enum *enumeration, char *desc,
                         int *desc_len, int *bind, int *readonly, int *continuous, int *atomic)
{
    if (!is_index(index))
        return MPI_T_ERR_INVALID_INDEX;
    Tool_statistic statistic = tool_statistic(index);
    tool_string_out(statistic.name.text, name, name_len);
    tool_string_out(statistic.help, desc, desc_len);
    *datatype = MPIR_Datatype_builtin(
        statistic.var_class == MPI_T_PVAR_CLASS_TIMER ? MPI_DOUBLE : MPI_UNSIGNED_LONG_LONG);
    STORE(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    STORE(var_class, statistic.var_class);
    STORE(enumeration, MPI_T_ENUM_NULL);
    STORE(bind, MPI_T_BIND_NO_OBJECT);
    STORE(readonly, is_level(statistic.var_class));
    STORE(continuous, is_level(statistic.var_class));
    STORE(atomic, !is_level(statistic.var_class));
    return MPI_SUCCESS;
}

int MPIR_T_pvar_session_create(MPI_T_pvar_session *session)
{
    *session = tool_new(TOOL_SESSION, sizeof **session);
    return *session ? MPI_SUCCESS : MPI_T_ERR_OUT_OF_SESSIONS;
}

int MPIR_T_pvar_session_free(MPI_T_pvar_session *session)
{
    if (!tool_find(TOOL_SESSION, *session))
        return MPI_T_ERR_INVALID_SESSION;
    for (MPI_T_pvar_handle next, handle = tool_next(TOOL_PVAR, NULL); handle; handle = next) {
        next = tool_next(TOOL_PVAR, handle);
        if (handle->session == *session)
            tool_delete(handle);
    }
    tool_delete(*session);
    *session = MPI_T_PVAR_SESSION_NULL;
    return MPI_SUCCESS;
}

int MPIR_T_pvar_handle_alloc(MPI_T_pvar_session session, int index, void *object [[maybe_unused]],
                             MPI_T_pvar_handle *handle, int *count)
{
    if (!tool_find(TOOL_SESSION, session))
        return MPI_T_ERR_INVALID_SESSION;
    if (!is_index(index))
        return MPI_T_ERR_INVALID_INDEX;
    MPI_T_pvar_handle made = tool_new(TOOL_PVAR, sizeof *made);
    if (!made)
        return MPI_T_ERR_OUT_OF_HANDLES;
    Tool_statistic statistic = tool_statistic(index);
    made->session = session;
    made->index = index;
    made->var_class = statistic.var_class;
    made->running = is_level(statistic.var_class);
    if (!made->running) {
        tool_watch(statistic.category);
        reset(made);
    }
    *handle = made;
    *count = 1;
    return MPI_SUCCESS;
}

int MPIR_T_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle *handle)
{
    MPIR_TRY(check(session, *handle));
    tool_delete(*handle);
    *handle = MPI_T_PVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

int MPIR_T_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return change(session, handle, start, MPI_T_ERR_PVAR_NO_STARTSTOP);
}

int MPIR_T_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return change(session, handle, stop, MPI_T_ERR_PVAR_NO_STARTSTOP);
}

int MPIR_T_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    return change(session, handle, reset, MPI_T_ERR_PVAR_NO_WRITE);
}

int MPIR_T_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf)
{
    MPIR_TRY(check(session, handle));
    if (!buf)
        return MPI_T_ERR_INVALID;
    if (handle->var_class == MPI_T_PVAR_CLASS_TIMER)
        *(double *)buf = (double)value_of(handle) / MPIU_SECOND;
    else
        *(unsigned long long *)buf = value_of(handle);
    return MPI_SUCCESS;
}

int MPIR_T_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf)
{
    MPIR_TRY(MPIR_T_pvar_read(session, handle, buf));
    return MPIR_T_pvar_reset(session, handle);
}

int MPIR_T_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf)
{
    MPIR_TRY(check(session, handle));
    if (is_level(handle->var_class))
        return MPI_T_ERR_PVAR_NO_WRITE;
    if (!buf)
        return MPI_T_ERR_INVALID;
    if (handle->var_class != MPI_T_PVAR_CLASS_TIMER) {
        set(handle, *(const unsigned long long *)buf, handle->running);
        return MPI_SUCCESS;
    }
    double nanoseconds = *(const double *)buf * MPIU_SECOND;
    if (!(nanoseconds >= 0 && nanoseconds < 0x1p63))
        return MPI_T_ERR_INVALID;
    set(handle, (uint64_t)nanoseconds, handle->running);
    return MPI_SUCCESS;
}
