#include "util/cpus.h"

#include "util/limits.h"

#include <math.h>

static double quota_in(const char *folder, bool version_1)
{
    double quota[2], period[2];
    MPIU_cgroup_read(folder, version_1 ? "cpu.cfs_quota_us" : "cpu.max", quota);
    if (quota[0] <= 0)
        return INFINITY;
    if (!version_1)
        return quota[0] / quota[1];
    MPIU_cgroup_read(folder, "cpu.cfs_period_us", period);
    return quota[0] / period[0];
}

double MPIU_cpu_quota(void)
{
    return MPIU_cgroup_least("cpu", quota_in);
}
