#include "util/limits.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_in(const char *folder, const char *name)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

void MPIU_cgroup_read(const char *folder, const char *name, double numbers[2])
{
    char text[64] = "";
    FILE *file = open_in(folder, name);
    if (file) {
        if (!fgets(text, sizeof text, file))
            text[0] = '\0';
        fclose(file);
    }
    char *rest;
    numbers[0] = (double)strtoll(text, &rest, 10);
    numbers[1] = (double)strtoll(rest, NULL, 10);
}

/* A group is held to the limits of its ancestors too. */
static double least_along(const char *group, const char *controller, bool version_1,
                          MPIU_Limit_reader *limit_in)
{
    char folder[PATH_MAX];
    size_t mount = (size_t)snprintf(folder, sizeof folder, "/sys/fs/cgroup%s%s",
                                    version_1 ? "/" : "", version_1 ? controller : "");
    snprintf(folder + mount, sizeof folder - mount, "%s", strcmp(group, "/") == 0 ? "" : group);

    double least = INFINITY;
    for (; strlen(folder) >= mount; *strrchr(folder, '/') = '\0')
        least = fmin(least, limit_in(folder, version_1));
    return least;
}

static bool lists(char *controllers, const char *controller)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), controller) == 0)
            return true;
    return false;
}

double MPIU_cgroup_least(const char *controller, MPIU_Limit_reader *limit_in)
{
    double least = INFINITY;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return least;

    /* Lines are id:controllers:path; version 2 lists no controllers. */
    char line[PATH_MAX];
    while (fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        char *path = line;
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        if (!path)
            continue;
        bool version_1 = controllers[0] != '\0';
        if (!version_1 || lists(controllers, controller))
            least = fmin(least, least_along(path, controller, version_1, limit_in));
    }
    fclose(groups);
    return least;
}

/* The number on the line that begins with `key`. */
static double field(const char *folder, const char *name, const char *key, double otherwise)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return otherwise;
    double value = otherwise;
    for (char line[128]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            value = (double)strtoll(line + strlen(key), NULL, 10);
    fclose(file);
    return value;
}

/* Cached files are not counted, since the kernel can drop them. */
static double memory_left_in(const char *folder, bool version_1)
{
    double limit[2];
    MPIU_cgroup_read(folder, version_1 ? "memory.limit_in_bytes" : "memory.max", limit);
    if (limit[0] <= 0)
        return INFINITY;
    return limit[0] - field(folder, "memory.stat", version_1 ? "total_rss " : "anon ", 0) -
           field(folder, "memory.stat", version_1 ? "total_shmem " : "shmem ", 0);
}

double MPIU_memory_left(void)
{
    const double kibibyte = 1024;
    return kibibyte * field("/proc", "meminfo", "SwapFree:", 0) +
           fmin(kibibyte * field("/proc", "meminfo", "MemAvailable:", INFINITY),
                MPIU_cgroup_least("memory", memory_left_in));
}
