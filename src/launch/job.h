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
    bool report;
} Placement;

typedef enum {
    LABEL_NONE,
    LABEL_RANK,
    LABEL_TAG
} Label;

typedef struct {
    int size;
    Program *programs; /* in order of rank */
    int program_count;
    Environment environment; /* of all programs; their own comes on top */
    Placement placement;
    Label label;
} Job;

/* The index of the rank's program. */
static inline int job_appnum(const Job *job, int rank)
{
    int appnum = 0;
    while ((rank -= job->programs[appnum].ranks) >= 0)
        appnum++;
    return appnum;
}

/* A rank's two kinds of output. */
typedef enum {
    CHANNEL_OUT,
    CHANNEL_ERR,
    CHANNELS
} Channel;
