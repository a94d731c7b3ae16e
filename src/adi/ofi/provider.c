#include "adi/ofi/provider.h"

#include "adi/node.h"
#include "adi/ofi/route.h"
#include "util/error.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum {
    UNUSABLE,
    LAST_RESORT,
    LAYERED_TCP,
    NET,
    TCP,
    HARDWARE
} Merit;

static struct fi_info *offers, *best;

bool provider_is(const struct fi_info *offer, const char *name)
{
    return strcmp(offer->fabric_attr->prov_name, name) == 0;
}

static bool rests_on(const struct fi_info *offer, const char *core)
{
    const char *name = offer->fabric_attr->prov_name;
    return strcspn(name, ";") == strlen(core) && strncmp(name, core, strlen(core)) == 0;
}

static bool runs_over_ip(const struct fi_info *offer)
{
    return rests_on(offer, "tcp") || rests_on(offer, "net") || rests_on(offer, "udp") ||
           rests_on(offer, "sockets");
}

static Merit merit_of(const struct fi_info *offer)
{
    if (rests_on(offer, "shm") || rests_on(offer, "sm2"))
        return UNUSABLE;
    if (provider_is(offer, "tcp"))
        return TCP;
    if (provider_is(offer, "net"))
        return NET;
    if (provider_is(offer, "tcp;ofi_rxm"))
        return LAYERED_TCP;
    /* psm3 also offers itself over plain sockets. */
    bool is_emulated = rests_on(offer, "psm3") && access("/dev/infiniband", F_OK) != 0;
    return runs_over_ip(offer) || is_emulated ? LAST_RESORT : HARDWARE;
}

static int ask_for_offers(void)
{
    MPIR_TRY(ofi_library_load());
    struct fi_info *hints = ofi_library.dupinfo(NULL);
    if (!hints)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory to ask libfabric for providers");
    hints->caps = FI_MSG | FI_TAGGED;
    hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_ASYNC_IOV;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    if (ofi_library.getinfo(OFI_API_VERSION, NULL, NULL, 0, hints, &offers))
        offers = NULL;
    ofi_library.freeinfo(hints);
    return MPI_SUCCESS;
}

static const struct sockaddr *address_of(const struct fi_info *offer)
{
    return provider_is(offer, best->fabric_attr->prov_name) ? offer->src_addr : NULL;
}

static void list_interfaces(Route_interfaces *own)
{
    *own = (Route_interfaces){0};
    for (const struct fi_info *offer = offers; offer; offer = offer->next)
        if (address_of(offer))
            route_add_interface(own, address_of(offer), offer->domain_attr->name);
}

int provider_offer(void)
{
    MPIR_TRY(ofi_shielding_signals(ask_for_offers));
    best = NULL;
    for (struct fi_info *offer = offers; offer; offer = offer->next)
        if (merit_of(offer) > (best ? merit_of(best) : UNUSABLE))
            best = offer;
    if (!best) {
        const char *wanted = getenv("FI_PROVIDER");
        return MPIR_Error(MPI_ERR_OTHER,
                          "libfabric has no usable provider on %s with FI_PROVIDER %s%s; mpiinfo "
                          "lists the providers, and a network interface must be up",
                          route_host_name(), wanted ? "set to " : "unset", wanted ? wanted : "");
    }

    if (!runs_over_ip(best) || !MPID_placement.many_hosts)
        return MPI_SUCCESS;
    Route_interfaces own;
    list_interfaces(&own);
    return route_offer(&own);
}

int provider_choose(const struct sockaddr *own_address, struct fi_info **chosen)
{
    const struct fi_info *choice = best;
    if (runs_over_ip(best)) {
        Route_interfaces own;
        Route_address address = route_loopback();
        list_interfaces(&own);
        if (MPID_placement.many_hosts)
            MPIR_TRY(route_find(&own, &address));
        for (const struct fi_info *offer = offers; offer; offer = offer->next) {
            if (address_of(offer) &&
                route_same_host(address_of(offer), own_address ? own_address : &address.any)) {
                choice = offer;
                break;
            }
        }
    }
    *chosen = ofi_library.dupinfo(choice);
    return *chosen ? MPI_SUCCESS : MPIR_Error(MPI_ERR_NO_MEM, "no memory for a provider's offer");
}

bool provider_is_on_loopback(const struct fi_info *offer)
{
    Route_address loopback = route_loopback();
    return runs_over_ip(offer) && offer->src_addr &&
           route_same_host(offer->src_addr, &loopback.any);
}

void provider_forget(void)
{
    route_close();
    ofi_library.freeinfo(offers);
    offers = best = NULL;
}
