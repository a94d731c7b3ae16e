/* categories.c - one root, with a category each for the settings, the queues and the collectives.
 */
#include "mpir/tool/internal.h"

static const struct {
    const char *name, *help;
} categories[TOOL_CATEGORIES] = {
    {"meridian", "All of Meridian MPI."},
    [TOOL_SETTINGS] = {"settings", "The DCMF_ variables."},
    [TOOL_QUEUES] = {"queues", "The matching of messages with receives."},
    [TOOL_COLLECTIVES] = {"collectives", "Calls, bytes and time by collective and by protocol."}};

/* One sort of member: how many there are in all, and the category of each. */
typedef struct {
    int (*count)(int *num);
    int (*category)(int index);
} Sort;

static int parent_of(int index)
{
    return index == 0 ? -1 : 0;
}

static int category_of_cvar(int index [[maybe_unused]])
{
    return TOOL_SETTINGS;
}

static int category_of_pvar(int index)
{
    return (int)tool_statistic(index).category;
}

static int category_of_event(int index)
{
    return (int)tool_event_category(index);
}

static const Sort subcategories = {MPIR_T_category_get_num, parent_of},
                  cvars = {MPIR_T_cvar_get_num, category_of_cvar},
                  pvars = {MPIR_T_pvar_get_num, category_of_pvar},
                  events = {MPIR_T_event_get_num, category_of_event};

/* Lists the first `room` members, and counts them all. */
static int members(int category, Sort sort, int room, int indices[], int *count)
{
    if (category < 0 || category >= TOOL_CATEGORIES)
        return MPI_T_ERR_INVALID_INDEX;
    int total, found = 0;
    sort.count(&total);
    for (int i = 0; i < total; i++)
        if (sort.category(i) == category && found++ < room)
            indices[found - 1] = i;
    STORE(count, found);
    return MPI_SUCCESS;
}

int MPIR_T_category_changed(int *update_number)
{
    *update_number = 0; /* they never do */
    return MPI_SUCCESS;
}

int MPIR_T_category_get_num(int *num)
{
    *num = TOOL_CATEGORIES;
    return MPI_SUCCESS;
}

int MPIR_T_category_get_index(const char *name, int *index)
{
    for (int i = 0; i < TOOL_CATEGORIES; i++) {
        if (strcmp(categories[i].name, name) == 0) {
            *index = i;
            return MPI_SUCCESS;
        }
    }
    return MPI_T_ERR_INVALID_NAME;
}

int MPIR_T_category_get_info(int index, char *name, int *name_len, char *desc, int *desc_len,
                             int *num_cvars, int *num_pvars, int *num_categories)
{
    MPIR_TRY(members(index, cvars, 0, NULL, num_cvars));
    MPIR_TRY(members(index, pvars, 0, NULL, num_pvars));
    MPIR_TRY(members(index, subcategories, 0, NULL, num_categories));
    tool_string_out(categories[index].name, name, name_len);
    tool_string_out(categories[index].help, desc, desc_len);
    return MPI_SUCCESS;
}

int MPIR_T_category_get_num_events(int index, int *num_events)
{
    return members(index, events, 0, NULL, num_events);
}

int MPIR_T_category_get_categories(int index, int len, int indices[])
{
    return members(index, subcategories, len, indices, NULL);
}

int MPIR_T_category_get_cvars(int index, int len, int indices[])
{
    return members(index, cvars, len, indices, NULL);
}

int MPIR_T_category_get_pvars(int index, int len, int indices[])
{
    return members(index, pvars, len, indices, NULL);
}

int MPIR_T_category_get_events(int index, int len, int indices[])
{
    return members(index, events, len, indices, NULL);
}
