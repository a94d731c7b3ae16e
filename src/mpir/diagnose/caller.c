/* caller.c - the blocked call is found on the stack, so no call has to say that it has begun. */
#include "mpir/diagnose/internal.h"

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
    return frame.object && (frame.call || strstr(frame.object->l_name, "/libmpifort.") ||
                            strstr(frame.object->l_name, "/libmpichfort."));
}

static void record_place(Frame frame, MPIU_Standstill *record)
{
    record->address = frame.address;
    if (*frame.object->l_name)
        snprintf(record->file, sizeof record->file, "%s", frame.object->l_name);
    else if (readlink("/proc/self/exe", record->file, sizeof record->file - 1) < 0)
        *record->file = '\0';
}

void caller_find(MPIU_Standstill *record)
{
    void *stack[MOST_FRAMES];
    int depth = backtrace(stack, MOST_FRAMES), at = 0;
    Frame frame = {0};
    while (at < depth && !frame.call)
        frame = frame_at(stack[at++]);
    snprintf(record->call, sizeof record->call, "%s", frame.call ? frame.call : "an MPI call");
    while (at < depth && is_wrapper(frame))
        frame = frame_at(stack[at++]);
    if (frame.object && *record->call == 'M' && !is_wrapper(frame))
        record_place(frame, record);
}
