/* caller.c - the blocked call is found on the stack, so no call has to say that it has begun. */
#include "mpir/diagnose/internal.h"
#include "util/clock.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum {
    MOST_FRAMES = 64
};

typedef struct {
    const char *call; /* NULL unless the function is exported under a name of MPI's */
    const struct link_map *object;
    uintptr_t address;
} Frame;

static thread_local const char *watched_call;

void MPIR_diagnose_name_call(const char *name)
{
    watched_call = name;
}

static Frame frame_at(const char *return_address)
{
    Dl_info info;
    struct link_map *object;
    if (!dladdr1(return_address - 1, &info, (void **)&object, RTLD_DL_LINKMAP))
        return (Frame){0};
    const char *name = info.dli_sname ? info.dli_sname : "";
    name += *name == 'P' || *name == 'p';
    bool is_call = strncasecmp(name, "MPI_", 4) == 0 || strncasecmp(name, "MPIX_", 5) == 0;
    return (Frame){is_call ? name : NULL, object, (uintptr_t)return_address - 1 - object->l_addr};
}

/* A Fortran binding or a profiling tool, between the program and the library. */
static bool is_wrapper(Frame frame)
{
    return frame.call || strstr(frame.object->l_name, "/libmpifort.") ||
           strstr(frame.object->l_name, "/libmpichfort.");
}

static void record_place(Frame frame, MPIU_Standstill *record)
{
    record->address = frame.address;
    if (*frame.object->l_name)
        snprintf(record->file, sizeof record->file, "%s", frame.object->l_name);
    else if (readlink("/proc/self/exe", record->file, sizeof record->file - 1) < 0)
        *record->file = '\0';
}

/* A call that is running an error handler has left the stack, so has no name. */
void caller_find(MPIU_Standstill *record)
{
    void *stack[MOST_FRAMES];
    int depth = backtrace(stack, MOST_FRAMES);
    const struct link_map *library = frame_at((const char *)caller_find + 1).object;
    const char *call = watched_call;
    bool has_entered = false; /* a sanitizer's frames come first */
    for (int at = 0; at < depth; at++) {
        Frame frame = frame_at(stack[at]);
        call = call ? call : frame.call;
        has_entered |= frame.object == library;
        if (has_entered && frame.object && frame.object != library && !is_wrapper(frame)) {
            record_place(frame, record);
            break;
        }
    }
    snprintf(record->call, sizeof record->call, "%s", call ? call : "an MPI call");
}

void MPIR_diagnose_abort(void)
{
    MPIU_Standstill record = {.state = MPIU_RANK_RUNS, .since = INT64_MAX, .checked = MPIU_now()};
    if (!MPIU_pmi_takes_standstills())
        return;
    caller_find(&record);
    MPIU_pmi_tell_standstill(&record);
}
