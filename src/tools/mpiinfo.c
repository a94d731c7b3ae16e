/* mpiinfo.c - prints the version, the topology, the providers of libfabric and the settings. */
#include "adi/ofi/library.h"
#include "util/error.h"
#include "util/settings.h"

#include <hwloc.h>
#include <inttypes.h>
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: mpiinfo [OPTION]...\n"
    "Describes Meridian MPI and this machine. With no option, prints the first four parts.\n"
    "  --version    the library's version, its MPI version and its ABI\n"
    "  --topology   packages, memory, caches and cores, and the CPUs that may be used\n"
    "  --providers  libfabric's providers of reliable datagrams\n"
    "  --settings   each DCMF_* variable with its current value, default and meaning\n"
    "  --markdown   the settings as a reference page\n"
    "  --help       this text\n";

static void print_usage(void)
{
    fputs(usage, stdout);
}

static void print_version(void)
{
    printf("Meridian MPI %s\n  MPI %d.%d in MPICH's ABI (libmpi.so.12)\n", MERIDIAN_MPI_VERSION,
           MPI_VERSION, MPI_SUBVERSION);
}

static void print_level(hwloc_topology_t topology, hwloc_obj_type_t type)
{
    int count = hwloc_get_nbobjs_by_type(topology, type);
    if (count <= 0)
        return;
    printf("  %-9s %d", hwloc_obj_type_string(type), count);
    const union hwloc_obj_attr_u *first = hwloc_get_obj_by_type(topology, type, 0)->attr;
    if (type == HWLOC_OBJ_NUMANODE)
        printf(" of %" PRIu64 " MiB", (uint64_t)first->numanode.local_memory >> 20);
    else if (hwloc_obj_type_is_cache(type))
        printf(" of %" PRIu64 " KiB", (uint64_t)first->cache.size >> 10);
    putchar('\n');
}

static void print_allowed_cpus(hwloc_topology_t topology)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    char *list;
    if (cpus && hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_PROCESS) == 0 &&
        hwloc_bitmap_list_asprintf(&list, cpus) >= 0) {
        printf("  This process may use CPUs %s\n", list);
        free(list);
    }
    hwloc_bitmap_free(cpus);
}

static void print_topology(void)
{
    static const hwloc_obj_type_t levels[] = {
        HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE,
        HWLOC_OBJ_L1CACHE, HWLOC_OBJ_CORE,     HWLOC_OBJ_PU};
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0) {
        perror("mpiinfo: hwloc cannot read the topology");
        exit(1);
    }
    puts("Topology");
    for (size_t i = 0; i < MPIU_LENGTH(levels); i++)
        print_level(topology, levels[i]);
    print_allowed_cpus(topology);
    hwloc_topology_destroy(topology);
}

static bool same_provider(const struct fi_info *one, const struct fi_info *other)
{
    return one->ep_attr->type == other->ep_attr->type &&
           strcmp(one->fabric_attr->prov_name, other->fabric_attr->prov_name) == 0;
}

/* A provider makes one offer for each interface and address. */
static void print_each_provider_once(const struct fi_info *offers)
{
    for (const struct fi_info *offer = offers; offer; offer = offer->next) {
        const struct fi_info *first = offers;
        while (first != offer && !same_provider(first, offer))
            first = first->next;
        if (first == offer && offer->ep_attr->type == FI_EP_RDM)
            printf("  %s\n", offer->fabric_attr->prov_name);
    }
}

static void print_providers(void)
{
    char cause[MPI_MAX_ERROR_STRING];
    if (MPIR_error_message(ofi_shielding_signals(ofi_library_load), cause)) {
        printf("Providers\n  none: %s\n", cause);
        return;
    }

    uint32_t version = ofi_library.version();
    printf("Providers (libfabric %u.%u)\n", FI_MAJOR(version), FI_MINOR(version));
    struct fi_info *offers;
    if (ofi_library.getinfo(OFI_API_VERSION, NULL, NULL, 0, NULL, &offers) != 0) {
        puts("  none");
        return;
    }
    print_each_provider_once(offers);
    ofi_library.freeinfo(offers);
}

/* Prints the names of a list from the `first` to the `last`, counted from 0. */
static void print_names(const char *names, int first, int last, const char *quote)
{
    MPIU_Word name = {names, 0};
    for (int i = 0; i <= last && MPIU_next_word(&name); i++)
        if (i >= first)
            printf("%s%s%s%s", i > first ? ", " : "", quote, MPIR_cvar_variable(name).text, quote);
}

static void print_settings(void)
{
    MPIR_settings_load(stderr);
    puts("Settings");
    for (const MPIR_Cvar *cvar = MPIR_cvar_table; cvar->value; cvar++) {
        printf("  ");
        print_names(cvar->variables, 0, 0, "");
        printf("=%s  (default %s; %s", MPIR_cvar_format(cvar, *cvar->value).text, cvar->initial,
               MPIR_cvar_range(cvar).text);
        if (strchr(cvar->variables, ' '))
            printf("; also ");
        print_names(cvar->variables, 1, INT_MAX, "");
        printf(")\n      %s\n", cvar->help);
    }
    printf("  Accepted, and do nothing: ");
    print_names(MPIR_ignored_variables, 0, INT_MAX, "");
    putchar('\n');
}

static void print_markdown(void)
{
    puts("# Settings\n\n"
         "<!-- Written by `make settings-page` from src/util/settings.def. -->\n\n"
         "Settings are environment variables. `mpiinfo --settings` shows their current values.\n\n"
         "Sizes take K, M and G, as powers of 1024. Switches take 0 or 1, no or yes, off or on.\n"
         "Keywords match in either case and in the order shown, and only the letters shown as\n"
         "capitals count: `RING` is RIng and `Rx` is Rect. `NO` before a keyword other than Mpich\n"
         "rules that protocol out. Where a setting has several names, the first one that is set\n"
         "wins. A bad value is reported, and the default is used. A job stops at the start if its\n"
         "ranks differ in a setting marked =.\n\n"
         "| Variable | Default | Values | | Meaning |\n"
         "|---|---|---|---|---|");
    for (const MPIR_Cvar *cvar = MPIR_cvar_table; cvar->value; cvar++) {
        printf("| ");
        print_names(cvar->variables, 0, INT_MAX, "`");
        printf(" | %s | %s |%s| %s |\n", cvar->initial, MPIR_cvar_range(cvar).text,
               cvar->agreed ? " = " : " ", cvar->help);
    }
    puts("\nThese belong to Blue Gene's hardware or later releases. They are accepted, and do "
         "nothing:");
    print_names(MPIR_ignored_variables, 0, INT_MAX, "`");
    puts(".");
}

static const struct {
    const char *option;
    void (*print)(void);
    bool by_default;
} parts[] = {
    {"--version", print_version, true},     {"--topology", print_topology, true},
    {"--providers", print_providers, true}, {"--settings", print_settings, true},
    {"--markdown", print_markdown, false},  {"--help", print_usage, false},
};

int main(int argc, char **argv)
{
    bool wanted[MPIU_LENGTH(parts)] = {false};
    for (int i = 1; i < argc; i++) {
        size_t part = 0;
        while (part < MPIU_LENGTH(parts) && strcmp(argv[i], parts[part].option) != 0)
            part++;
        if (part == MPIU_LENGTH(parts)) {
            fprintf(stderr, "mpiinfo: unknown option %s\n%s", argv[i], usage);
            return 2;
        }
        wanted[part] = true;
    }
    for (size_t part = 0; part < MPIU_LENGTH(parts); part++)
        if (wanted[part] || (argc == 1 && parts[part].by_default))
            parts[part].print();
    if (fflush(stdout) != 0) {
        perror("mpiinfo: cannot write");
        return 1;
    }
    return 0;
}
