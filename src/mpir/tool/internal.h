/* internal.h - what the parts of MPI_T share. */
#pragma once

#include "mpir/tool.h"
#include "util/error.h"

#include <uthash.h>

#define STORE(output, value) \
    do { \
        if (output) \
            *(output) = (value); \
    } while (0)

/* The standard's way to return a name or description. */
void tool_string_out(const char *string, char *buffer, int *length);

/* ---- Handles, which are addresses. Each is looked up before use, so a bad one is an error. */

typedef enum {
    TOOL_ENUM,
    TOOL_CVAR,
    TOOL_SESSION,
    TOOL_PVAR,
    TOOL_REGISTRATION
} Tool_kind;

/* The first member of whatever has a handle. */
typedef struct {
    void *address;
    Tool_kind kind;
    UT_hash_handle hh;
} Tool_object;

/* Zeroed, or NULL. The last MPI_T_finalize deletes what is left. */
void *tool_new(Tool_kind kind, size_t bytes);
void *tool_find(Tool_kind kind, const void *handle);
void tool_delete(void *object);

/* The oldest object of the kind that is newer than `previous`, which may be NULL. */
void *tool_next(Tool_kind kind, const void *previous);

/* ---- Enumerations */

typedef struct {
    char text[64];
} Tool_name;

struct MPIR_T_enum_s {
    Tool_object object;
    const void *owner;
    Tool_name name;
    int count;
    struct {
        int value;
        Tool_name name;
    } items[];
};

/* The owner's enumeration, made empty with room for so many items if it has none. NULL if memory
 * has run out. */
MPI_T_enum tool_enum(const void *owner, const char *name, int room);
void tool_enum_add(MPI_T_enum enumeration, int value, const char *name);

/* ---- What there is to control and observe */

typedef enum {
    TOOL_SETTINGS = 1,
    TOOL_QUEUES,
    TOOL_COLLECTIVES,
    TOOL_CATEGORIES
} Tool_category;

typedef struct {
    Tool_name name;
    const char *help;
    int var_class;
    Tool_category category;
    uint64_t value; /* since it was first watched; nanoseconds for a timer */
} Tool_statistic;

int tool_statistic_count(void);
Tool_statistic tool_statistic(int index);

/* Starts to gather a category's statistics and raise its events, which costs a little ever after.
 */
void tool_watch(Tool_category category);

/* Tells the high-water marks how many unexpected messages are waiting now. */
void tool_level_rose(uint64_t level);

typedef enum {
    TOOL_UNEXPECTED_MESSAGE,
    TOOL_COLLECTIVE,
    TOOL_EVENT_TYPES
} Tool_event_type;

enum {
    TOOL_MOST_ELEMENTS = 4
};

typedef struct {
    int64_t elements[TOOL_MOST_ELEMENTS];
} Tool_event_data;

/* Queues an event for the next poll. Safe inside the device, and on its helper thread. */
void tool_raise(Tool_event_type type, Tool_event_data data);
Tool_category tool_event_category(int type);

/* Runs the callbacks of queued events now, releasing the lock. */
void tool_deliver_events(void);
