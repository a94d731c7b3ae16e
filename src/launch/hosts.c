#include "launch/hosts.h"

#include "launch/values.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#define BLANKS " \t\r\n"

static int total_slots;

static bool is_this_host(const char *name)
{
    struct utsname self;
    uname(&self);
    size_t length = strlen(name);
    bool is_own_name = strncasecmp(name, self.nodename, length) == 0 &&
                       (self.nodename[length] == '\0' || self.nodename[length] == '.');
    return is_own_name || strcasecmp(name, "localhost") == 0 || strcmp(name, "127.0.0.1") == 0;
}

/* "name", "name:N" or "name slots=N"; or only blanks. */
static void add_host(const char *where, char *entry)
{
    char *rest, *count = strtok_r(entry, BLANKS, &rest);
    if (!count)
        return;
    const char *name = strsep(&count, ":");
    if (!is_this_host(name))
        die(STATUS_USAGE, "%s: '%s' is not this host, and mpiexec starts ranks only here", where,
            name);

    for (char *value; (value = strtok_r(NULL, BLANKS, &rest));) {
        const char *field = strsep(&value, "=");
        if (value && strcmp(field, "slots") == 0)
            count = value;
        else if (strcmp(field, "max_slots") != 0 && strcmp(field, "max-slots") != 0)
            die(STATUS_USAGE, "%s: expected slots=N, not '%s'", where, field);
    }
    total_slots += count ? parse_count(where, count) : 1;
    if (total_slots > RANKS_MAX)
        die(STATUS_USAGE, "%s: the hosts have more than %d slots", where, RANKS_MAX);
}

int hosts_add_list(const char *option, char *list)
{
    int before = total_slots;
    while (list)
        add_host(option, strsep(&list, ","));
    if (total_slots == before)
        die(STATUS_USAGE, "%s names no host", option);
    return total_slots;
}

int hosts_add_file(const char *path)
{
    int before = total_slots;
    FILE *file = fopen(path, "re");
    char line[1024];
    for (int number = 1; file && fgets(line, sizeof line, file); number++) {
        char *where = formatted("%s:%d", path, number);
        if (!strchr(line, '\n') && !feof(file))
            die(STATUS_USAGE, "%s: not a line of under %zu characters", where, sizeof line - 1);
        line[strcspn(line, "#")] = '\0';
        add_host(where, line);
        free(where);
    }
    if (!file || ferror(file))
        die(STATUS_USAGE, "cannot read the host file %s: %s", path, strerror(errno));
    fclose(file);
    if (total_slots == before)
        die(STATUS_USAGE, "%s names no host", path);
    return total_slots;
}
