#include "util/cpus.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first two numbers in a file. Missing ones, and "max", are 0. */
static void read_numbers(const char *folder, const char *name, double numbers[2])
{
    char path[PATH_MAX + 32], text[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file) {
        if (!fgets(text, sizeof text, file))
            text[0] = '\0';
        fclose(file);
    }
    char *rest;
    numbers[0] = (double)strtoll(text, &rest, 10);
    numbers[1] = (double)strtoll(rest, NULL, 10);
}

static double quota_in(const char *folder, bool version_1)
{
    double quota[2], period[2];
    read_numbers(folder, version_1 ? "cpu.cfs_quota_us" : "cpu.max", quota);
    if (quota[0] <= 0)
        return INFINITY;
    if (!version_1)
        return quota[0] / quota[1];
    read_numbers(folder, "cpu.cfs_period_us", period);
    return quota[0] / period[0];
}

/* A group is held to the quotas of its ancestors too. */
static double quota_along(const char *group, bool version_1)
{
    const char *mount = version_1 ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup";
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", mount, strcmp(group, "/") == 0 ? "" : group);

    double tightest = INFINITY;
    for (; strlen(folder) >= strlen(mount); *strrchr(folder, '/') = '\0')
        tightest = fmin(tightest, quota_in(folder, version_1));
    return tightest;
}

static bool lists_cpu(char *controllers)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    return false;
}

double MPIU_cpu_quota(void)
{
    double tightest = INFINITY;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return tightest;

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
        if (!version_1 || lists_cpu(controllers))
            tightest = fmin(tightest, quota_along(path, version_1));
    }
    fclose(groups);
    return tightest;
}
