/* job.h - what the user asked for. Plain data, the same for the controller and every proxy. */
#pragma once

#include "launch/support.h"

enum {
    RANKS_MAX = 1000000
};

typedef struct {
    enum {
        INHERIT_UNSAID, /* as the enclosing scope says; in the end, all */
        INHERIT_ALL,
        INHERIT_LISTED
    } inherit;
    Strings listed;      /* names */
    Strings assignments; /* NAME=value; a later one wins */
} Environment;

/* One of the colon-separated parts of the command line. */
typedef struct {
    int ranks;
    char **argv;
    const char *directory;   /* or NULL */
    const char *search_path; /* tried before PATH, or NULL */
    Environment environment;
} Program;

typedef enum {
    LEVEL_UNSAID,
    LEVEL_NONE,
    LEVEL_HWTHREAD,
    LEVEL_CORE,
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_NUMA,
    LEVEL_PACKAGE
} Level;

typedef struct {
    Level bind_to;
    int width;    /* objects of that level per rank; 0 if unsaid */
    Level map_by; /* ranks are dealt to the objects of this level in turn */
    int run;      /* that many at a time; 0 if unsaid */
    bool report;
} Placement;

typedef enum {
    LABEL_NONE,
    LABEL_RANK,
    LABEL_TAG
} Label;

typedef enum {
    LAUNCHER_UNSAID,
    LAUNCHER_SSH, /* or any command that takes a host and then words for a shell there */
    LAUNCHER_SLURM,
    LAUNCHER_FORK /* every host is really this one */
} Launcher_kind;

/* How proxies get to other hosts. */
typedef struct {
    Launcher_kind kind;
    Strings command;
    int fanout;  /* proxies that one process starts */
    int timeout; /* seconds of silence after which a host is lost */
} Launcher;

typedef struct {
    const char *name; /* of its key-value store */
    int size, universe_size;
    Program *programs; /* in order of rank */
    int program_count;
    Environment environment; /* of all programs; their own comes on top */
    Placement placement;
    Label label;
    bool merge_output; /* a rank's stderr is its stdout */

    Strings hosts;               /* those with ranks, in the order of their first */
    int *host_of;                /* by rank */
    const char *mapping;         /* the same, as PMI describes it */
    int this_host;               /* the controller's, or -1; not told to proxies */
    int time_limit;              /* in seconds, or 0; not told to proxies */
    const char *time_limit_name; /* of the option or variable */
    Launcher launcher;

    /* For the jobs that ranks spawn. */
    Strings spawn_options; /* the hosts, and how to reach them */
    int next_slot;         /* the first of those hosts' slots that this job leaves */
    bool spawns_here;      /* they are all this host; not told to proxies */
} Job;

static inline bool job_is_local(const Job *job)
{
    return job->hosts.count == 1 && job->this_host == 0;
}

/* The index of the rank's program. */
static inline int job_appnum(const Job *job, int rank)
{
    int appnum = 0;
    while ((rank -= job->programs[appnum].ranks) >= 0)
        appnum++;
    return appnum;
}

static inline bool job_runs_on(const Job *job, int appnum, int host)
{
    int rank = 0;
    for (int i = 0; i < appnum; i++)
        rank += job->programs[i].ranks;
    for (int end = rank + job->programs[appnum].ranks; rank < end; rank++)
        if (job->host_of[rank] == host)
            return true;
    return false;
}

/* A rank's two kinds of output. */
typedef enum {
    CHANNEL_OUT,
    CHANNEL_ERR,
    CHANNELS
} Channel;
