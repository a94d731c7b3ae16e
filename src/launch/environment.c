#include "launch/environment.h"

#include "launch/drop_in.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Either argument is a name or an assignment. */
static bool same_name(const char *a, const char *b)
{
    size_t length = strcspn(a, "=");
    return strncmp(a, b, length) == 0 && (b[length] == '=' || b[length] == '\0');
}

static char **find(const Strings *list, const char *name)
{
    for (int i = 0; i < list->count; i++)
        if (same_name(name, list->items[i]))
            return &list->items[i];
    return NULL;
}

void environment_set(Strings *variables, char *assignment)
{
    char **existing = find(variables, assignment);
    if (existing)
        *existing = assignment;
    else
        strings_append(variables, assignment);
}

const char *environment_lookup(const Strings *variables, const char *name)
{
    char **found = find(variables, name);
    return found ? *found + strlen(name) + 1 : NULL;
}

static bool is_tied_to_host(const char *variable)
{
    static const char *const patterns[] = {"HOSTNAME=*",        "HOST=*",        "DISPLAY=*",
                                           "XAUTHORITY=*",      "SSH_*",         "KRB5CCNAME=*",
                                           "XDG_RUNTIME_DIR=*", "XDG_SESSION_*", "DBUS_SESSION_*"};
    for (size_t i = 0; i < MPIU_LENGTH(patterns); i++)
        if (fnmatch(patterns[i], variable, 0) == 0)
            return true;
    return false;
}

void environment_adopt(const Strings *variables, bool keep_own)
{
    for (int i = 0; i < variables->count; i++) {
        const char *variable = variables->items[i], *equals = strchr(variable, '=');
        if (!equals || is_tied_to_host(variable))
            continue;
        char *name = must_have(strndup(variable, equals - variable));
        setenv(name, equals + 1, !keep_own);
        free(name);
    }
}

/* Lets programs built against another MPICH-ABI library find ours. It goes last, because the
 * folder may hold other libraries, which must not hide those that the user chose. */
static void offer_library(Strings *variables)
{
    char *folder = drop_in_library_folder();
    if (folder && !strpbrk(folder, ":;")) {
        const char *path = environment_lookup(variables, "LD_LIBRARY_PATH");
        bool extend = path && *path;
        environment_set(variables, formatted("LD_LIBRARY_PATH=%s%s%s", extend ? path : "",
                                             extend ? ":" : "", folder));
    }
    free(folder);
}

static void assign_all(Strings *variables, const Strings *assignments)
{
    for (int i = 0; i < assignments->count; i++)
        environment_set(variables, assignments->items[i]);
}

void environment_build(Strings *variables, const Environment *global, const Environment *local)
{
    const Environment *rule = local->inherit == INHERIT_UNSAID ? global : local;
    for (char **variable = environ; *variable; variable++)
        if (strchr(*variable, '=') &&
            (rule->inherit != INHERIT_LISTED || find(&rule->listed, *variable)))
            strings_append(variables, *variable);

    assign_all(variables, &global->assignments);
    assign_all(variables, &local->assignments);
    offer_library(variables);
}
