#include "launch/layout.h"

#include "launch/slurm.h"

#include <assert.h>
#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#define uthash_malloc(size) allocate(1, size)
#include <uthash.h>

typedef struct {
    char *name, *key;
    int number; /* in the job, once it has a rank */
    int ranks;
    int64_t max_ranks; /* 0 if there is no limit */
    int slots_left;    /* while a round is being dealt */
    UT_hash_handle hh;
} Host;

/* The order in which a list's slots are taken. It starts over when they run out. */
typedef struct {
    Host **slots;
    int count, next;
} Round;

static Host *known;

/* This host has the empty key, whatever it is called. */
static Host *find_host(char *name)
{
    char *key = formatted("%s", host_is_this_one(name) ? "" : name);
    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);

    Host *host;
    HASH_FIND_STR(known, key, host);
    if (host) {
        free(key);
        return host;
    }
    host = allocate(1, sizeof *host);
    *host = (Host){.name = name, .key = key};
    HASH_ADD_KEYPTR(hh, known, key, strlen(key), host);
    return host;
}

static void take_slots(Round *round, Host *host, int slots)
{
    for (; slots && host->slots_left; slots--, host->slots_left--)
        round->slots[round->count++] = host;
}

/* One slot from each host that has any left, until none has. */
static void take_in_turn(Round *round, Host **hosts, int count)
{
    while (count) {
        int kept = 0;
        for (int i = 0; i < count; i++) {
            take_slots(round, hosts[i], 1);
            if (hosts[i]->slots_left)
                hosts[kept++] = hosts[i];
        }
        count = kept;
    }
}

static Round plan_round(const Host_list *list, const Layout *layout)
{
    int each = layout->ranks_per_host, host_count = 0;
    Host **hosts = allocate(list->count, sizeof(Host *));
    for (int i = 0; i < list->count; i++) {
        Host *host = find_host(list->entries[i].name);
        if (!host->slots_left)
            hosts[host_count++] = host;
        host->slots_left = each ? each : host->slots_left + list->entries[i].slots;
        host->max_ranks += list->entries[i].max_slots;
    }
    if ((int64_t)each * host_count > RANKS_MAX)
        die(STATUS_USAGE, "the hosts have more than %d slots", RANKS_MAX);

    Round round = {.slots = allocate(each ? each * host_count : list->slots, sizeof(Host *))};
    if (layout->by_host)
        take_in_turn(&round, hosts, host_count);
    else
        for (int i = 0; i < list->count; i++)
            take_slots(&round, find_host(list->entries[i].name),
                       each ? each : list->entries[i].slots);
    free(hosts);
    return round;
}

/* What to call this host elsewhere. */
static char *own_name(void)
{
    struct utsname self;
    uname(&self);
    const char *node = getenv("SLURMD_NODENAME");
    return formatted("%s", node ? node : self.nodename);
}

static void place_rank(Job *job, Host *host)
{
    if (host->ranks++ == 0) {
        host->number = job->hosts.count;
        if (!*host->key)
            job->this_host = host->number;
        strings_append(&job->hosts, *host->key ? host->name : own_name());
    }
    if (host->max_ranks && host->ranks > host->max_ranks)
        die(STATUS_USAGE, "the job needs more ranks on %s than its max_slots=%jd", host->name,
            (intmax_t)host->max_ranks);
    job->host_of[job->size++] = host->number;
}

static void place_program(Job *job, const Program *program, Round *round)
{
    if (program->ranks > RANKS_MAX - job->size)
        die(STATUS_USAGE, "a job has at most %d ranks", RANKS_MAX);
    assert(round->count > 0);
    job->host_of = must_have(reallocarray(job->host_of, job->size + program->ranks, sizeof(int)));
    for (int i = 0; i < program->ranks; i++)
        place_rank(job, round->slots[round->next++ % round->count]);
}

/* The length of the shortest pattern that repeats to give the values: Knuth, Morris and Pratt. */
static int period_of(const int values[], int count)
{
    int *border = allocate(count, sizeof *border);
    for (int i = 1, length = 0; i < count; i++) {
        while (length && values[i] != values[length])
            length = border[length - 1];
        border[i] = length += values[i] == values[length];
    }
    int period = count - border[count - 1];
    free(border);
    return period;
}

static int run_length(const int values[], int start, int end)
{
    int length = 0;
    while (start + length < end && values[start + length] == values[start])
        length++;
    return length;
}

/* In the form of pmi/mapping.h, without Hydra's additions, which other clients do not know. */
static char *describe_mapping(const Job *job)
{
    char *text;
    size_t size;
    FILE *out = must_have(open_memstream(&text, &size));
    int end = job->hosts.count == 1 ? job->size : period_of(job->host_of, job->size);
    fputs("(vector", out);
    for (int rank = 0; rank < end;) {
        int first = job->host_of[rank], each = run_length(job->host_of, rank, end), hosts = 0;
        for (; run_length(job->host_of, rank, end) == each && job->host_of[rank] == first + hosts;
             rank += each)
            hosts++;
        fprintf(out, ",(%d,%d,%d)", first, hosts, each);
    }
    fputs(")", out);
    fclose(out);
    return must_have(text);
}

static void choose_common_hosts(Layout *layout)
{
    char here[] = "localhost";
    if (slurm_has_allocated()) {
        slurm_list_hosts(&layout->common);
    } else if (layout->own[0].count) {
        layout->common = layout->own[0];
        layout->own[0] = (Host_list){0};
    } else {
        hostlist_add(&layout->common, here);
    }
}

static int own_cpus(void)
{
    cpu_set_t inherited;
    return sched_getaffinity(0, sizeof inherited, &inherited) == 0 ? CPU_COUNT(&inherited) : 0;
}

static void pass_hosts_on(const Layout *layout, Job *job)
{
    const Host_list *list = layout->common.count ? &layout->common : &layout->own[0];
    Strings *options = &job->spawn_options;
    job->spawns_here = job_is_local(job);
    for (int i = 0; i < list->count; i++)
        job->spawns_here &= host_is_this_one(list->entries[i].name);
    for (const Host_entry *entry = list->entries; entry < list->entries + list->count; entry++) {
        bool is_renamed = !job->spawns_here && host_is_this_one(entry->name);
        char *name = is_renamed ? own_name() : formatted("%s", entry->name);
        strings_append(options, formatted("-hosts=%s slots=%d", name, entry->slots));
        free(name);
    }
    if (layout->ranks_per_host)
        strings_append(options, formatted("-ppn=%d", layout->ranks_per_host));
    if (layout->by_host)
        strings_append(options, "--map-by=node");
}

void layout_apply(Layout *layout, Job *job)
{
    bool first_has_own = layout->own[0].count, needs_common = false;
    for (int i = 0; i < job->program_count; i++)
        needs_common |= !layout->own[i].count;
    if (needs_common && !layout->common.count)
        choose_common_hosts(layout);

    job->this_host = -1;
    Round common = needs_common ? plan_round(&layout->common, layout) : (Round){0};
    common.next = common.count ? layout->first_slot % common.count : 0;
    for (int i = 0; i < job->program_count; i++) {
        Program *program = &job->programs[i];
        Round own = layout->own[i].count ? plan_round(&layout->own[i], layout) : (Round){0};
        Round *round = own.count ? &own : &common;
        bool takes_all = job->program_count == 1 || own.count || (i == 0 && first_has_own);
        if (!program->ranks)
            program->ranks = takes_all ? round->count : 1;
        place_program(job, program, round);
        job->universe_size = MPIU_MAX(job->universe_size, round->count);
        free(own.slots);
    }
    if (job_is_local(job))
        job->universe_size = MPIU_MAX(job->universe_size, own_cpus());
    if (layout->universe_size)
        job->universe_size = layout->universe_size;
    job->universe_size = MPIU_MAX(job->universe_size, job->size);
    job->next_slot = common.count ? common.next % common.count : job->programs[0].ranks;
    pass_hosts_on(layout, job);
    free(common.slots);
    job->mapping = describe_mapping(job);
}
