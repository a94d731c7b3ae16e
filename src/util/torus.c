/* torus.c - cutting hosts into nodes, and laying those out in an order of the axes. */
#include "util/torus.h"

#include "util/error.h"
#include "util/hash.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int axes[MPIU_AXES]; /* the fastest first */
    bool spreads;        /* T is last */
} Order;

static int out_of_memory(const MPIU_Torus *torus)
{
    return MPIR_Error(MPI_ERR_NO_MEM, "no memory for the places of %d ranks", torus->ranks);
}

static bool parse_order(const char *text, Order *order)
{
    char letters[5], more;
    if (sscanf(text, "%4s %c", letters, &more) != 1 || strlen(letters) != 4)
        return false;
    order->spreads = toupper((unsigned char)letters[3]) == 'T';
    if (!order->spreads && toupper((unsigned char)letters[0]) != 'T')
        return false;

    unsigned seen = 0;
    for (int i = 0; i < MPIU_AXES; i++) {
        order->axes[i] = toupper((unsigned char)letters[i + !order->spreads]) - 'X';
        if (order->axes[i] >= 0 && order->axes[i] < MPIU_AXES)
            seen |= 1u << order->axes[i];
    }
    return seen == (1u << MPIU_AXES) - 1;
}

/* Sets each rank's node and T. */
static int cut_hosts(const MPIU_Torus_plan *plan, bool spreads, MPIU_Torus *torus)
{
    int host_count = 1;
    for (int rank = 0; rank < plan->ranks; rank++)
        host_count = MPIU_MAX(host_count, MPIU_plan_host(plan, rank) + 1);
    struct {
        int ranks, seated, first_seat;
    } *hosts = calloc(host_count, sizeof *hosts);
    int *node_of_seat = calloc(plan->ranks, sizeof *node_of_seat); /* seats go host by host */
    if (!hosts || !node_of_seat) {
        free(hosts);
        free(node_of_seat);
        return out_of_memory(torus);
    }
    for (int rank = 0; rank < plan->ranks; rank++)
        hosts[MPIU_plan_host(plan, rank)].ranks++;
    for (int host = 1; host < host_count; host++)
        hosts[host].first_seat = hosts[host - 1].first_seat + hosts[host - 1].ranks;

    int places = plan->ranks_per_node ? plan->ranks_per_node : plan->ranks;
    for (int rank = 0; rank < plan->ranks; rank++) {
        int host = MPIU_plan_host(plan, rank), seat = hosts[host].seated++;
        int parts = (hosts[host].ranks - 1) / places + 1;
        int t = spreads ? seat / parts : seat % places;
        int *node = &node_of_seat[hosts[host].first_seat + (spreads ? seat % parts : seat - t)];
        if (t == 0)
            *node = torus->nodes++;
        torus->sites[rank] = (MPIU_Site){*node, {[MPIU_T] = t}};
    }
    free(hosts);
    free(node_of_seat);
    return MPI_SUCCESS;
}

/* The box of exactly that many nodes with the shortest edges in all, longest axis first. */
static void most_cubic(int nodes, int extent[])
{
    int64_t shortest = INT64_MAX;
    for (int z = 1; z <= nodes / z / z; z++) {
        for (int y = z; nodes % z == 0 && y <= nodes / z / y; y++) {
            int x = nodes / z / y;
            if (x * y * z == nodes && (int64_t)x + y + z <= shortest) {
                shortest = (int64_t)x + y + z;
                memcpy(extent, (int[]){x, y, z}, MPIU_AXES * sizeof *extent);
            }
        }
    }
}

static void choose_shape(const MPIU_Torus_plan *plan, MPIU_Torus *torus)
{
    const int *asked = plan->extent;
    if ((int64_t)asked[0] * asked[1] * asked[2] >= torus->nodes)
        return;
    most_cubic(torus->nodes, torus->extent);
    if (asked[0] && plan->complaints)
        fprintf(plan->complaints,
                "Invalid DCMF_TORUS option\n  Valid values: shapes with room for the job's %d "
                "nodes. Using %dx%dx%d for \"%dx%dx%d\".\n",
                torus->nodes, torus->extent[0], torus->extent[1], torus->extent[2], asked[0],
                asked[1], asked[2]);
}

static int follow_order(const MPIU_Torus_plan *plan, const Order *order, MPIU_Torus *torus)
{
    MPIR_TRY(cut_hosts(plan, order->spreads, torus));
    choose_shape(plan, torus);
    for (MPIU_Site *site = torus->sites; site < torus->sites + torus->ranks; site++) {
        for (int i = 0, rest = site->node; i < MPIU_AXES; rest /= torus->extent[order->axes[i++]])
            site->at[order->axes[i]] = rest % torus->extent[order->axes[i]];
    }
    return MPI_SUCCESS;
}

int MPIU_torus_create(const MPIU_Torus_plan *plan, MPIU_Torus *out)
{
    MPIU_Torus torus = {.ranks = plan->ranks, .sites = calloc(plan->ranks, sizeof(MPIU_Site))};
    if (!torus.sites)
        return out_of_memory(&torus);
    memcpy(torus.extent, plan->extent, sizeof plan->extent);

    Order order = {{0, 1, 2}, false};
    bool is_order = !plan->mapping || !*plan->mapping || parse_order(plan->mapping, &order);
    int err = is_order ? follow_order(plan, &order, &torus) : MPIU_torus_read_map(plan, &torus);
    if (err) {
        MPIU_torus_destroy(&torus);
        return err;
    }
    for (int rank = 0; rank < torus.ranks; rank++)
        for (int axis = 0; axis <= MPIU_T; axis++)
            torus.extent[axis] = MPIU_MAX(torus.extent[axis], torus.sites[rank].at[axis] + 1);
    *out = torus;
    return MPI_SUCCESS;
}

void MPIU_torus_destroy(MPIU_Torus *torus)
{
    free(torus->sites);
    free(torus->by_site);
    *torus = (MPIU_Torus){0};
}

uint64_t MPIU_torus_digest(const MPIU_Torus *torus)
{
    uint64_t digest = 0;
    for (int rank = 0; rank < torus->ranks; rank++)
        digest = MPIU_hash_ints(digest, torus->sites[rank].at, MPIU_AXES + 1);
    return digest;
}

/* ---- From coordinates to rank */

static int compare_coordinates(const int one[], const int other[])
{
    for (int axis = 0; axis <= MPIU_T; axis++)
        if (one[axis] != other[axis])
            return one[axis] < other[axis] ? -1 : 1;
    return 0;
}

static int compare_ranks(const void *one, const void *other, void *all_sites)
{
    const MPIU_Site *sites = all_sites;
    int a = *(const int *)one, b = *(const int *)other;
    int order = compare_coordinates(sites[a].at, sites[b].at);
    return order ? order : a - b;
}

int MPIU_torus_index(MPIU_Torus *torus)
{
    if (torus->by_site)
        return MPI_SUCCESS;
    torus->by_site = malloc(torus->ranks * sizeof *torus->by_site);
    if (!torus->by_site)
        return out_of_memory(torus);
    for (int rank = 0; rank < torus->ranks; rank++)
        torus->by_site[rank] = rank;
    qsort_r(torus->by_site, torus->ranks, sizeof *torus->by_site, compare_ranks, torus->sites);
    return MPI_SUCCESS;
}

typedef struct {
    const MPIU_Site *sites;
    const int *at;
} Query;

static int compare_query(const void *key, const void *rank)
{
    const Query *query = key;
    return compare_coordinates(query->at, query->sites[*(const int *)rank].at);
}

int MPIU_torus_rank_at(const MPIU_Torus *torus, const int at[MPIU_AXES + 1])
{
    const int *rank = bsearch(&(Query){torus->sites, at}, torus->by_site, torus->ranks,
                              sizeof *torus->by_site, compare_query);
    return rank ? *rank : -1;
}
