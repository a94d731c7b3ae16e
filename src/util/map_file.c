/* map_file.c - reads the file that BG_MAPPING names: a row of x y z t for each rank in turn. */
#include "util/error.h"
#include "util/settings.h"
#include "util/torus.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum {
    COLUMNS = MPIU_AXES + 1,
    LONGEST_LINE = 4096
};

static const char column_names[] = "xyzt";

typedef struct {
    const MPIU_Torus_plan *plan;
    MPIU_Torus *torus;
    int rows;
    int *lines;           /* of each row */
    int axis_of[COLUMNS]; /* by column */
} Map;

#define FAULT(map, line, format, ...) \
    MPIR_Error(MPI_ERR_OTHER, "BG_MAPPING: %s, line %d: " format, (map)->plan->mapping, line, \
               __VA_ARGS__)

/* Cuts a line into fields and counts them, but for empty ones at the end. Keeps the first COLUMNS.
 * Blanks never make an empty field; a spreadsheet's separators do. */
static int split(char *text, char *fields[COLUMNS])
{
    static const char blanks[] = " \t\r\n\"";
    int count = 0, filled = 0;
    text[strcspn(text, "#")] = '\0';
    for (char *cell, *rest; (cell = strsep(&text, ",;|"));) {
        char *field = strtok_r(cell, blanks, &rest);
        do {
            if (count < COLUMNS)
                fields[count] = field;
            count++;
            if (field)
                filled = count;
        } while (field && (field = strtok_r(NULL, blanks, &rest)));
    }
    return filled;
}

/* A heading names the four columns, in any order. */
static bool take_heading(Map *map, char *const fields[COLUMNS])
{
    int axis_of[COLUMNS];
    unsigned seen = 0;
    for (int column = 0; column < COLUMNS; column++) {
        const char *name = strchr(column_names, tolower((unsigned char)fields[column][0]));
        if (!name || fields[column][1])
            return false;
        axis_of[column] = (int)(name - column_names);
        seen |= 1u << axis_of[column];
    }
    if (seen != (1u << COLUMNS) - 1)
        return false;
    memcpy(map->axis_of, axis_of, sizeof axis_of);
    return true;
}

static int take_coordinate(Map *map, int line, int axis, const char *field)
{
    char *rest, name = column_names[axis];
    double value = strtod(field, &rest); /* numpy.savetxt writes 1 as 1.000e+00 */
    if (*rest || !(value >= 0 && value < MPIR_MOST_EXTENT) || value != (int)value)
        return FAULT(map, line, "%c is \"%.20s\", but must be a whole number from 0 to %d", name,
                     field, MPIR_MOST_EXTENT - 1);

    int limit = axis == MPIU_T ? map->plan->ranks_per_node : map->plan->extent[axis];
    if (limit && value >= limit)
        return FAULT(map, line, "%c is %.0f, but %s allows only 0 to %d", name, value,
                     axis == MPIU_T ? "DCMF_RANKS_PER_NODE" : "DCMF_TORUS", limit - 1);
    map->torus->sites[map->rows].at[axis] = (int)value;
    return MPI_SUCCESS;
}

/* Taken for a remark, #N/A or #REF! would shift all later ranks. */
static bool is_error_cell(const char *text)
{
    char last[2];
    return strncmp(text, "#N/A", 4) == 0 || sscanf(text, "#%*[A-Z/0]%1[!?]", last) == 1;
}

static int take_line(Map *map, int line, char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);

    if (is_error_cell(text))
        return FAULT(map, line, "%.*s is a spreadsheet's error value",
                     (int)strcspn(text, ",;\t\r\n"), text);

    char *fields[COLUMNS];
    int count = split(text, fields);
    for (int column = 0; column < MPIU_MIN(count, COLUMNS); column++)
        if (!fields[column])
            return FAULT(map, line, "field %d is empty", column + 1);
    if (count == 0 || (count == COLUMNS && map->rows == 0 && take_heading(map, fields)))
        return MPI_SUCCESS;
    if (count != COLUMNS)
        return FAULT(map, line,
                     "expected the 4 fields x y z t but found %d; a remark must start with #",
                     count);
    for (int column = 0; column < COLUMNS; column++)
        MPIR_TRY(take_coordinate(map, line, map->axis_of[column], fields[column]));
    map->lines[map->rows++] = line;
    return MPI_SUCCESS;
}

/* Rows after the job's last rank are not read, so one file serves smaller jobs too. */
static int read_rows(Map *map, FILE *file)
{
    char text[LONGEST_LINE + 2];
    for (int line = 1; map->rows < map->plan->ranks && fgets(text, sizeof text, file); line++) {
        if (!strchr(text, '\n') && !feof(file))
            return FAULT(map, line, "not plain text (ASCII or UTF-8) in lines of up to %d bytes",
                         LONGEST_LINE);
        MPIR_TRY(take_line(map, line, text));
    }
    if (ferror(file))
        return MPIR_Error(MPI_ERR_OTHER, "BG_MAPPING: cannot read %s: %s", map->plan->mapping,
                          strerror(errno));
    if (map->rows < map->plan->ranks)
        return MPIR_Error(MPI_ERR_OTHER, "BG_MAPPING: %s places %d ranks, but the job has %d",
                          map->plan->mapping, map->rows, map->plan->ranks);
    return MPI_SUCCESS;
}

/* ---- Nodes */

static bool share_node(const MPIU_Site *one, const MPIU_Site *other)
{
    return memcmp(one->at, other->at, MPIU_AXES * sizeof *one->at) == 0;
}

/* Sets each site's `node` to one rank of that node, the same for all. */
static int group_ranks(const Map *map)
{
    MPIU_Site *sites = map->torus->sites;
    const int *by_site = map->torus->by_site;
    sites[by_site[0]].node = by_site[0];
    for (int i = 1; i < map->rows; i++) {
        int rank = by_site[i], before = by_site[i - 1];
        bool shared = share_node(&sites[rank], &sites[before]);
        sites[rank].node = shared ? sites[before].node : rank;
        if (shared && sites[rank].at[MPIU_T] == sites[before].at[MPIU_T])
            return FAULT(map, map->lines[rank], "rank %d has the same place as rank %d on line %d",
                         rank, before, map->lines[before]);
        if (shared && MPIU_plan_host(map->plan, rank) != MPIU_plan_host(map->plan, before))
            return FAULT(map, map->lines[rank],
                         "rank %d is in the node of rank %d, but was started on another host", rank,
                         before);
    }
    return MPI_SUCCESS;
}

/* Without virtual nodes, ranks of one host share memory and so must share a node. */
static int check_hosts_are_whole(const Map *map)
{
    int hosts = 1, err = MPI_SUCCESS;
    for (int rank = 0; rank < map->rows; rank++)
        hosts = MPIU_MAX(hosts, MPIU_plan_host(map->plan, rank) + 1);
    const MPIU_Site *sites = map->torus->sites, **firsts = calloc(hosts, sizeof(MPIU_Site *));
    if (!firsts)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for %d hosts", hosts);
    for (int rank = 0; rank < map->rows && !err; rank++) {
        const MPIU_Site **first = &firsts[MPIU_plan_host(map->plan, rank)];
        if (!*first)
            *first = &sites[rank];
        if (!share_node(*first, &sites[rank]))
            err = FAULT(map, map->lines[rank],
                        "rank %d is not in the node of rank %d, but was started on its host; set "
                        "DCMF_RANKS_PER_NODE to cut hosts into nodes",
                        rank, (int)(*first - sites));
    }
    free(firsts);
    return err;
}

static void number_nodes(MPIU_Torus *torus, int numbers[])
{
    memset(numbers, -1, torus->ranks * sizeof *numbers);
    for (MPIU_Site *site = torus->sites; site < torus->sites + torus->ranks; site++) {
        if (numbers[site->node] < 0)
            numbers[site->node] = torus->nodes++;
        site->node = numbers[site->node];
    }
}

static int read_map(Map *map, FILE *file)
{
    MPIR_TRY(read_rows(map, file));
    MPIR_TRY(MPIU_torus_index(map->torus));
    MPIR_TRY(group_ranks(map));
    if (!map->plan->ranks_per_node)
        MPIR_TRY(check_hosts_are_whole(map));
    number_nodes(map->torus, map->lines); /* which no message needs any more */
    return MPI_SUCCESS;
}

int MPIU_torus_read_map(const MPIU_Torus_plan *plan, MPIU_Torus *torus)
{
    FILE *file = fopen(plan->mapping, "re");
    if (!file)
        return MPIR_Error(MPI_ERR_OTHER,
                          "BG_MAPPING is \"%s\", which is neither an order of XYZ with T first or "
                          "last, nor a file: %s",
                          plan->mapping, strerror(errno));
    Map map = {plan, torus, 0, calloc(plan->ranks, sizeof(int)), {0, 1, 2, MPIU_T}};
    int err = map.lines ? read_map(&map, file)
                        : MPIR_Error(MPI_ERR_NO_MEM, "no memory to read %s", plan->mapping);
    free(map.lines);
    fclose(file);
    return err;
}
